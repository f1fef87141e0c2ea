"""Descriptors of images, each under a versioned id that models store."""

from homolog.features.registry import BUILT_IN, FEATURES, Features

__all__ = ["BUILT_IN", "FEATURES", "Features"]
