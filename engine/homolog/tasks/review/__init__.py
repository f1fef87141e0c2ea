"""Checking one landmark or curve on many specimens at once.

`subjects` says which specimens to look at first, `framing` turns them all to one pose, and `oddness` finds
the crops that look unlike the rest.
"""
