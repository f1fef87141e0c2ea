"""Sizes past which Homolog refuses, before the memory is taken. docs/limits.md lists them."""

MAX_PIXELS = 500_000_000
MAX_KEYPOINTS = 5_000
MAX_MATCHED_POINTS = 2_000  # a side: time and memory grow with the product of the two
MAX_LABEL_FILE_BYTES = 500 * 2**20
MAX_MODEL_BYTES = 2**30
MAX_PROJECT_BYTES = 4 * 2**30
MAX_AUTOMATIC_PAIRS = 500
MAX_SERIES = 2_000
