"""The ledger's tables, and the migration that makes them."""

from sqlalchemy import Column, ForeignKey, Index, MetaData, Table
from sqlalchemy.types import UserDefinedType

from ...storage.database.migrations import INTEGER, REAL, TEXT, creating


class _UniqueText(UserDefinedType[str]):
    """Has SQLite make this column's index before the primary key's, as in every stored ledger.

    A lost ledger is recovered by replaying its log over a new one, so their pages must agree.
    """

    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "TEXT UNIQUE"


_metadata = MetaData()
participants = Table(
    "participants",
    _metadata,
    Column("id", TEXT, primary_key=True),
    Column("study_id", TEXT, nullable=False),
    Column("session_id", TEXT, nullable=False),
    Column("joined", REAL, nullable=False),
)
trials = Table(
    "trials",
    _metadata,
    Column(
        "participant", TEXT, ForeignKey(participants.c.id, ondelete="CASCADE"), primary_key=True
    ),
    Column("pair", INTEGER, primary_key=True),
    Column("token", TEXT.with_variant(_UniqueText(), "sqlite"), nullable=False, unique=True),
    Column("reference", TEXT, nullable=False),
    Column("shown", TEXT, nullable=False),
    Column("expected", INTEGER),
    Column("held_until", REAL),
    Column("choice", TEXT),
    Column("seconds", REAL),
    Column("answered", REAL),
    Column("flagged", INTEGER, nullable=False),
    Column("surplus", INTEGER, nullable=False),
    Index("trials_by_pair", "pair"),
)
withdrawn = Table("withdrawn", _metadata, Column("digest", TEXT, primary_key=True))
facts = Table(
    "facts",
    _metadata,
    Column("name", TEXT, primary_key=True),
    Column("value", TEXT, nullable=False),
)

MIGRATIONS = [creating(participants, trials, withdrawn, facts)]
