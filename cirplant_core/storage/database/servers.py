"""State that several servers share through the database: secrets, and the API's replies."""

import time
from typing import NamedTuple

from sqlalchemy import Column, Index, MetaData, Table, delete, insert, select, update

from .durable import Database, Schema
from .migrations import REAL, TEXT, create_tables

_UNCLAIMED_REPLY_SECONDS = 600  # How long a reply that nobody fetches is kept.

_metadata = MetaData()
_settings = Table(
    "settings",
    _metadata,
    Column("name", TEXT, primary_key=True),
    Column("value", TEXT, nullable=False),
)
_replies = Table(
    "replies",
    _metadata,
    Column("call", TEXT, primary_key=True),
    Column("caller", TEXT, nullable=False),
    Column("heard", REAL, nullable=False),
    Column("reply", TEXT),
    Index("replies_by_caller", "caller"),
)
MIGRATIONS = [create_tables(_settings, _replies)]


class Call(NamedTuple):
    """A call to the API, which one server works on and any server may answer."""

    id: str
    heard: float  # When the server that works on it last gave a sign of life.
    reply: str | None  # None until the work is done.


class ServerState:
    """The settings and the API calls that the servers on the database at `url` share."""

    def __init__(self, url: str) -> None:
        self._database = Database(Schema(url, "cirplant_servers"), MIGRATIONS)

    def value(self, name: str) -> str | None:
        """Return a setting's value, or None if no server has proposed one."""
        return self._database.value(select(_settings.c.value).where(_settings.c.name == name))

    def first_value(self, name: str, proposed: str) -> str:
        """Propose a setting's value, and return the one that any server proposed first."""
        with self._database.transaction():
            stored = self.value(name)
            if stored is None:
                self._database.write(insert(_settings).values(name=name, value=proposed))
        return stored or proposed

    def add_call(self, call: str, caller: str) -> None:
        """Record a new call, and delete the old ones whose replies nobody fetched."""
        now = time.time()
        is_unclaimed = _replies.c.heard < now - _UNCLAIMED_REPLY_SECONDS
        new_row = insert(_replies).values(call=call, caller=caller, heard=now, reply=None)
        with self._database.transaction():
            self._database.write(delete(_replies).where(is_unclaimed))
            self._database.write(new_row)

    def update_call(self, call: str, reply: str | None) -> None:
        """Store a call's reply. Without one, only record that its server is still working."""
        statement = update(_replies).where(_replies.c.call == call)
        self._database.write(statement.values(heard=time.time(), reply=reply))

    def calls_of(self, caller: str) -> list[Call]:
        """Return a caller's calls, whether or not they have a reply yet."""
        query = select(_replies).where(_replies.c.caller == caller)
        return [Call(row.call, row.heard, row.reply) for row in self._database.rows(query)]

    def remove_calls(self, calls: list[str]) -> None:
        """Delete the calls with these ids."""
        self._database.write(delete(_replies).where(_replies.c.call.in_(calls)))
