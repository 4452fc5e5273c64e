"""The column types and helpers with which one migration serves both SQLite and PostgreSQL."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import CreateColumn

# Migration n takes a database from version n - 1 to n. Append new ones; never edit old ones.
Migration = Callable[[sa.Connection], None]

# These mean the same in both databases: 64 bits, and text in the order of its bytes.
INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
REAL = sa.Double[float]().with_variant(sa.REAL(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
BLOB = sa.LargeBinary()


def create_tables(*tables: sa.Table) -> Migration:
    """Return a migration that creates these tables and their indexes.

    Before you alter a table, give this migration a copy of its old definition.
    """

    def migrate(connection: sa.Connection) -> None:
        for table in tables:
            table.create(connection)

    return migrate


def add_column(connection: sa.Connection, table: str, column: sa.Column[Any]) -> None:
    """Add a column to an existing table, from within a migration."""
    definition = CreateColumn(column).compile(connection)
    connection.exec_driver_sql(f"ALTER TABLE {table} ADD COLUMN {definition}")
