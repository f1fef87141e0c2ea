"""Descriptors of images, each under a versioned id that models store."""
