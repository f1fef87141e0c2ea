"""Finding every object in an image, and following each through a video."""
