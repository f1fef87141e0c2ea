"""The current model, and every way in which it changes."""
