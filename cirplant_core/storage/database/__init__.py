"""Databases with numbered migrations, shared safely by threads, processes and servers."""

from ..home import DATABASE_URL_VARIABLE
from .address import connection_settings
from .cache import CacheDatabase
from .durable import Database, Schema, checkpoint_all
from .migrations import BLOB, INTEGER, REAL, TEXT, Migration, add_column, create_tables
from .server_access import server_state

__all__ = [
    "BLOB",
    "DATABASE_URL_VARIABLE",
    "INTEGER",
    "REAL",
    "TEXT",
    "CacheDatabase",
    "Database",
    "Migration",
    "Schema",
    "add_column",
    "checkpoint_all",
    "connection_settings",
    "create_tables",
    "server_state",
]
