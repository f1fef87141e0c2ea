"""Keeps the user's work on disk: autosave, drafts of unsaved projects, and locks."""
