"""Databases with numbered migrations, shared safely by threads, processes and servers."""

from .cache import CacheDatabase
from .durable import Database, Schema, checkpoint_all
from .migrations import Migration

__all__ = ["CacheDatabase", "Database", "Migration", "Schema", "checkpoint_all"]
