"""The files of microscopy, registration and stitching tools."""
