"""The specimen table in files: read from the user's own, and written beside or among the labels."""
