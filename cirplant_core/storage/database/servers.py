"""What one server keeps to itself, and several must share: secrets, and the API's replies."""

import time
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Column, Index, MetaData, Table, delete, insert, select, update

from .durable import Database, Schema
from .migrations import REAL, TEXT, creating

_UNCLAIMED_REPLIES_STAY = 600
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
_MIGRATIONS = [creating(_settings, _replies)]


class Call(NamedTuple):
    id: str
    heard: float  # When the server that works on it last gave a sign of life.
    reply: str | None


class ServerState:
    def __init__(self, url: str) -> None:
        self._database = Database(Schema(url, "cirplant_servers"), _MIGRATIONS)

    def value(self, name: str) -> str | None:
        return self._database.value(select(_settings.c.value).where(_settings.c.name == name))

    def first_value(self, name: str, proposed: str) -> str:
        """The one that was proposed first, by whichever server."""
        with self._database.transaction():
            if (kept := self.value(name)) is None:
                self._database.write(insert(_settings).values((name, proposed)))
        return kept or proposed

    def add_call(self, call: str, caller: str) -> None:
        now, write = time.time(), self._database.write
        with self._database.transaction():
            write(delete(_replies).where(_replies.c.heard < now - _UNCLAIMED_REPLIES_STAY))
            write(insert(_replies).values((call, caller, now, None)))

    def update_call(self, call: str, reply: str | None) -> None:
        """Without a reply, this says that the work goes on."""
        same = update(_replies).where(_replies.c.call == call)
        self._database.write(same.values(heard=time.time(), reply=reply))

    def calls_of(self, caller: str) -> list[Call]:
        query = select(_replies.c.call, _replies.c.heard, _replies.c.reply)
        return [Call(*row) for row in self._database.rows(query.where(_replies.c.caller == caller))]

    def remove_calls(self, calls: list[str]) -> None:
        self._database.write(delete(_replies).where(_replies.c.call.in_(calls)))


@lru_cache(maxsize=4)
def server_state(url: str) -> ServerState:
    return ServerState(url)
