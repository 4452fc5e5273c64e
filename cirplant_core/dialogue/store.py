"""Every read and write of dialogues, uploads, written pairs and stars. None can be rebuilt."""

import threading
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache
from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    LargeBinary,
    MetaData,
    Table,
    Text,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from ..collection.fingerprint import Fingerprint
from ..errors import CirplantError, DatabaseUnavailable
from ..storage import database_url, home_folder
from ..storage.database import Database, Schema
from .history import History
from .migrations import MIGRATIONS
from .moves import LogEntry
from .pictures import Picture
from .search import Results

FILE_NAME = "dialogues.sqlite"
SCHEMA_NAME = "cirplant_dialogues"
_DELETED_PAIRS_STAY = 24 * 3600
_STARS_PER_DIALOGUE = 10
_REPLAYED_ENTRIES = 4096  # Of the dialogues in use, about so many entries are kept in memory.

# The tables, as they are after the last migration.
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


class Visitor(NamedTuple):
    """Whose a dialogue is, and for how many seconds it is kept; None is for good."""

    token: str
    lifetime: float | None = None

    @property
    def expires(self) -> float | None:
        return None if self.lifetime is None else time.time() + self.lifetime


class DialogueRecord(NamedTuple):
    history: History
    version: int
    owner: str | None


class StoredPair(NamedTuple):
    id: int
    text: str
    collection: str


class Star(NamedTuple):
    picture: Picture
    collection: str  # The key of the one in which it was starred.


class ResultsAtStep(NamedTuple):
    step: int
    results: Results


class _Replayed(NamedTuple):
    history: History
    last_entry: str  # As it is stored.

    def weight(self) -> int:
        """Its share of the cache, which is capped so that even a very long dialogue is kept."""
        return min(len(self.history.entries), _REPLAYED_ENTRIES // 2)


class DamagedDialogue(CirplantError):
    """A stored dialogue's log cannot be replayed."""


def unexpired(table: Table) -> Any:
    """Return the condition that selects the table's rows whose time is not up."""
    return or_(table.c.expires.is_(None), table.c.expires > time.time())


class DialogueStore:
    """The database, which is a SQLite file or a PostgreSQL schema. Threads may share it."""

    def __init__(self, place: Path | Schema) -> None:
        self._database = Database(place, MIGRATIONS)
        self._replayed = LRUCache[str, _Replayed](_REPLAYED_ENTRIES, _Replayed.weight)
        self._replayed_lock = threading.Lock()

    def create(
        self, id: str, start: LogEntry, jpegs: Mapping[str, bytes], visitor: Visitor | None
    ) -> None:
        with self._database.transaction():
            self._add_dialogue(id, visitor)
            self.write(id, 0, history=History([start]), jpegs=jpegs)

    def _add_dialogue(self, id: str, visitor: Visitor | None) -> None:
        whose = {"owner": visitor.token, "expires": visitor.expires} if visitor else {}
        self._database.write(insert(dialogues).values(id=id, version=0, unconverted="", **whose))

    def copy(
        self, id: str, new_id: str, visitor: Visitor, history: History, *, with_results: bool
    ) -> None:
        """Stores `history` anew. Of the uploads and results of `id`, only its own come along."""
        hashes = [step.reference.hash for step in history.steps if step.reference]
        held: dict[Table, Any] = {uploads: uploads.c.hash.in_(hashes)}
        if with_results:
            held[results] = results.c.step < len(history.steps)
        with self._database.transaction():
            self._add_dialogue(new_id, visitor)
            for number, entry in enumerate(history.entries):
                self._database.write(
                    insert(entries).values((new_id, number, entry.model_dump_json()))
                )
            for table, is_held in held.items():
                rows = self._database.rows(select(table).where(table.c.dialogue == id, is_held))
                for row in rows:
                    self._database.write(insert(table).values((new_id, *row[1:])))

    def load(self, id: str) -> DialogueRecord:
        """Replay a dialogue's log. Raises if there is none with this id, or it is damaged."""
        # The version is read first. If a write comes between, ours is then refused as stale.
        query = select(dialogues.c.version, dialogues.c.owner).where(dialogues.c.id == id)
        found = id.isascii() and self._database.rows(query.where(unexpired(dialogues)))
        if not found:
            raise CirplantError(
                "There is no dialogue with this id. Check the link; it may also have expired."
            )
        (row,) = found
        try:
            return DialogueRecord(self._history(id), row.version, row.owner)
        except DatabaseUnavailable:
            raise
        except (ValueError, CirplantError) as error:
            raise DamagedDialogue(
                "This dialogue is damaged and cannot be opened. The others are not affected. "
                "Start a new one, or restore the dialogues from a backup."
            ) from error

    def _log(self, id: str, first: int) -> list[str]:
        query = select(entries.c.entry).where(entries.c.dialogue == id, entries.c.number >= first)
        return [text for (text,) in self._database.rows(query.order_by(entries.c.number))]

    def _history(self, id: str) -> History:
        """A log only grows, so only the entries since the last load are read."""
        with self._replayed_lock:
            known = self._replayed.get(id)
        texts = self._log(id, len(known.history.entries) - 1) if known else []
        # The entry that was read last may differ or be gone, after a backup has been restored.
        if known and texts[:1] == [known.last_entry]:
            history = known.history.copy()
            for text in texts[1:]:
                history.add(LogEntry.model_validate_json(text))
        else:
            texts = self._log(id, 0)
            history = History(map(LogEntry.model_validate_json, texts))
        with self._replayed_lock:
            self._replayed[id] = _Replayed(history, texts[-1])
        return history.copy()

    def results(self, id: str, step: int) -> Results | None:
        query = select(results.c.results).where(results.c.dialogue == id, results.c.step == step)
        try:
            return Results.model_validate_json(self._database.value(query) or "")
        except ValueError:  # None yet, or damaged. Either way they can be ranked afresh.
            return None

    def write(
        self,
        id: str,
        version: int,
        *,
        history: History | None = None,
        shown: ResultsAtStep | None = None,
        jpegs: Mapping[str, bytes] | None = None,
    ) -> bool:
        """Add a history's last entry, a step's results, or both. False if `version` is stale."""
        write = self._database.write
        with self._database.transaction():
            current = update(dialogues).where(dialogues.c.id == id, dialogues.c.version == version)
            if not write(current.values(version=version + 1)):
                return False
            if history:
                number = len(history.entries) - 1
                write(insert(entries).values((id, number, history.entries[-1].model_dump_json())))
            if shown:
                write(delete(results).where(results.c.dialogue == id, results.c.step == shown.step))
                write(insert(results).values((id, shown.step, shown.results.model_dump_json())))
            for digest, jpeg in (jpegs or {}).items():
                write(delete(uploads).where(uploads.c.dialogue == id, uploads.c.hash == digest))
                write(insert(uploads).values((id, digest, jpeg)))
        return True

    def upload(self, id: str, digest: str) -> bytes:
        query = select(uploads.c.jpeg).where(uploads.c.dialogue == id, uploads.c.hash == digest)
        jpeg = self._database.value(query)
        if jpeg is None:
            raise CirplantError("This dialogue has no such upload.")
        return bytes(jpeg)

    def count_of(self, visitor: Visitor) -> int:
        """Count the visitor's dialogues that have a lifetime and are still within it."""
        query = select(func.count()).where(dialogues.c.owner == visitor.token)
        return int(self._database.value(query.where(dialogues.c.expires > time.time())))

    def expire(self, keep_most: int) -> None:
        """Delete what is past its time, and the oldest beyond a count. Without expiry it stays."""
        now = time.time()
        with self._database.transaction():
            self._database.write(delete(pairs).where(pairs.c.deleted < now - _DELETED_PAIRS_STAY))
            for table, most in ((dialogues, 1), (pairs, 1), (stars, _STARS_PER_DIALOGUE)):
                expiring = select(table.c.id).where(table.c.expires.is_not(None))
                excess = expiring.order_by(table.c.expires.desc()).offset(most * keep_most)
                self._database.write(
                    delete(table).where(or_(table.c.expires < now, table.c.id.in_(excess)))
                )

    def _kept_pairs(self, *conditions: Any) -> Sequence[StoredPair]:
        """Of every collection: folders are added and moved, so only its pictures place a pair."""
        query = select(pairs.c.id, pairs.c.pair, pairs.c.collection).order_by(pairs.c.id)
        kept = pairs.c.deleted.is_(None), unexpired(pairs)
        return [StoredPair(*row) for row in self._database.rows(query.where(*kept, *conditions))]

    def add_pair(self, collection: str, owner: Visitor, pair: str) -> None:
        """Saving the same pair again changes nothing."""
        row = {"collection": collection, "owner": owner.token, "expires": owner.expires}
        with self._database.transaction():
            if not self._kept_pairs(pairs.c.owner == owner.token, pairs.c.pair == pair):
                self._database.write(insert(pairs).values(pair=pair, **row))

    def set_pair_deleted(self, owner: Visitor, id: int, *, deleted: bool) -> None:
        own = pairs.c.owner == owner.token, pairs.c.id == id
        when = time.time() if deleted else None
        self._database.write(update(pairs).where(*own).values(deleted=when))

    def pairs(self, owner: Visitor) -> Sequence[StoredPair]:
        return self._kept_pairs(pairs.c.owner == owner.token)

    def lasting_pairs(self) -> Sequence[StoredPair]:
        """Of every owner but a public server's visitors, whose pairs expire."""
        return self._kept_pairs(pairs.c.expires.is_(None))

    def star(self, owner: Visitor, star: Star, replaced: Sequence[str]) -> None:
        """`replaced` are the hashes under which the picture was starred until now."""
        picture = star.picture
        row = {
            "owner": owner.token,
            "expires": owner.expires,
            "collection": star.collection,
            "hash": picture.hash,
            "name": picture.id,
            "fingerprint": picture.fingerprint.model_dump_json() if picture.fingerprint else None,
        }
        with self._database.transaction():
            self.unstar(owner, [picture.hash, *replaced])
            self._database.write(insert(stars).values(row))

    def unstar(self, owner: Visitor, hashes: Sequence[str]) -> None:
        with self._database.transaction():
            for digest in hashes:
                own = stars.c.owner == owner.token, stars.c.hash == digest
                self._database.write(delete(stars).where(*own))

    def stars(self, owner: Visitor) -> list[Star]:
        """Oldest first."""
        query = select(stars).where(stars.c.owner == owner.token, unexpired(stars))
        return [
            Star(Picture(id=row.name, hash=row.hash, fingerprint=_fingerprint(row)), row.collection)
            for row in self._database.rows(query.order_by(stars.c.id))
        ]


class MemoryStore:
    """Holds one dialogue for as long as the program does: a draft, or a simulated person's.

    What it lacks, it reads from the store of the dialogue that it is a draft of, if any.
    """

    def __init__(self, history: History, original: "DialogueStore | MemoryStore | None" = None):
        self._history = history
        self._original = original
        self._steps = len(history.steps)  # Later ones of the original are not this one's.
        self._results: dict[int, Results] = {}

    def load(self, id: str) -> DialogueRecord:
        return DialogueRecord(self._history.copy(), 0, None)

    def results(self, id: str, step: int) -> Results | None:
        if step in self._results or self._original is None or step >= self._steps:
            return self._results.get(step)
        return self._original.results(id, step)

    def upload(self, id: str, digest: str) -> bytes:
        assert self._original
        return self._original.upload(id, digest)

    def write(
        self,
        id: str,
        version: int,
        *,
        history: History | None = None,
        shown: ResultsAtStep | None = None,
        jpegs: Mapping[str, bytes] | None = None,
    ) -> bool:
        self._history = history or self._history
        if shown:
            self._results[shown.step] = shown.results
        return True


def _fingerprint(star: Any) -> Fingerprint | None:
    try:
        return Fingerprint.model_validate_json(star.fingerprint or "")
    except ValueError:  # None, or damaged. The hash still finds the picture.
        return None


@lru_cache(maxsize=4)
def _store_at(place: Path | Schema) -> DialogueStore:
    return DialogueStore(place)


def dialogue_store() -> DialogueStore:
    """Return the store in the database that the user has named, or else the one in the home."""
    url = database_url()
    return _store_at(Schema(url, SCHEMA_NAME) if url else home_folder() / FILE_NAME)
