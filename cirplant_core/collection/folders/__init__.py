"""A collection's folders: which files count, and when they change."""
