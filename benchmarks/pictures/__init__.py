"""The pictures of the manual, all taken from the samples."""
