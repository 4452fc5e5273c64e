"""The tables of dialogues, pairs and stars, as they are after the last migration."""

from sqlalchemy import BigInteger, Column, Double, LargeBinary, MetaData, Table, Text

_metadata = MetaData()
dialogues = Table(
    "dialogues",
    _metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text),
    Column("expires", Double),
    Column("version", BigInteger),  # Counts the writes, so that a stale one can be refused.
    Column("unconverted", Text),  # A format 1 tree that was too damaged to convert, or "".
)
entries = Table(
    "entries",
    _metadata,
    Column("dialogue", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("entry", Text),
)
results = Table(
    "results",
    _metadata,
    Column("dialogue", Text, primary_key=True),
    Column("step", BigInteger, primary_key=True),
    Column("results", Text),
)
uploads = Table(
    "uploads",
    _metadata,
    Column("dialogue", Text, primary_key=True),
    Column("hash", Text, primary_key=True),
    Column("jpeg", LargeBinary),
)
pairs = Table(
    "pairs",
    _metadata,
    Column("id", BigInteger, primary_key=True),
    Column("collection", Text),
    Column("owner", Text),
    Column("expires", Double),
    Column("pair", Text),
    Column("deleted", Double),  # When. The row stays a while, so that deleting can be undone.
)
stars = Table(
    "stars",
    _metadata,
    Column("id", BigInteger, primary_key=True),
    Column("owner", Text),
    Column("hash", Text),
    Column("collection", Text),  # Where it was starred, and its id there.
    Column("name", Text),
    Column("expires", Double),
    Column("fingerprint", Text),  # As JSON.
)
