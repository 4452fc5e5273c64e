"""The ledger's tables: the migrations that make them, and their shape after the last one."""

from sqlalchemy import BigInteger, Column, Double, MetaData, Table, Text

MIGRATIONS = [
    """
    CREATE TABLE participants (
        id TEXT PRIMARY KEY, study_id TEXT NOT NULL, session_id TEXT NOT NULL, joined REAL NOT NULL
    );
    CREATE TABLE trials (
        participant TEXT NOT NULL REFERENCES participants ON DELETE CASCADE,
        pair INTEGER NOT NULL,
        token TEXT NOT NULL UNIQUE,
        reference TEXT NOT NULL,
        shown TEXT NOT NULL,
        expected INTEGER,
        held_until REAL,
        choice TEXT,
        seconds REAL,
        answered REAL,
        flagged INTEGER NOT NULL,
        surplus INTEGER NOT NULL,
        PRIMARY KEY (participant, pair)
    );
    CREATE INDEX trials_by_pair ON trials (pair);
    CREATE TABLE withdrawn (digest TEXT PRIMARY KEY);
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)
    """
]

_metadata = MetaData()
participants = Table(
    "participants",
    _metadata,
    Column("id", Text, primary_key=True),
    Column("study_id", Text),
    Column("session_id", Text),
    Column("joined", Double),
)
trials = Table(
    "trials",
    _metadata,
    Column("participant", Text, primary_key=True),
    Column("pair", BigInteger, primary_key=True),
    Column("token", Text),
    Column("reference", Text),
    Column("shown", Text),
    Column("expected", BigInteger),
    Column("held_until", Double),
    Column("choice", Text),
    Column("seconds", Double),
    Column("answered", Double),
    Column("flagged", BigInteger),
    Column("surplus", BigInteger),
)
withdrawn = Table("withdrawn", _metadata, Column("digest", Text, primary_key=True))
facts = Table("facts", _metadata, Column("name", Text, primary_key=True), Column("value", Text))
