"""Images, descriptors and their caches."""
