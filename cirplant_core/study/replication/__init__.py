"""Keeping a study the same here, in its stores and in the Spaces that run it."""
