"""Images: references, sources, the pyramid and the caches."""
