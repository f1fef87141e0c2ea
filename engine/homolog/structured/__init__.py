"""Structured prediction, free of images: losses, kernel ridge and the latent SSVM."""
