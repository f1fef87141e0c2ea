"""Descriptors of images, each under a versioned id that models store."""

from homolog.features.registry import AUTOMATIC, BUILT_IN, FEATURES, PRETRAINED, Features

__all__ = ["AUTOMATIC", "BUILT_IN", "FEATURES", "PRETRAINED", "Features"]
