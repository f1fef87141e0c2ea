"""What a model found, for people to look at: pictures, overlays, tables and the report of a run."""
