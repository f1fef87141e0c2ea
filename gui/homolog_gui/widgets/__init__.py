"""Widgets that show what they are given and change no data."""
