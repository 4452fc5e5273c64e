"""Every read and write of dialogues, uploads, written pairs and stars. None can be rebuilt."""

import threading
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache
from sqlalchemy import Table, delete, func, insert, or_, select, update

from ..collection.fingerprint import Fingerprint
from ..errors import CirplantError, DatabaseUnavailable
from ..storage.database import Database, Schema
from ..storage.files import database_url, home
from .history import History
from .migrations import MIGRATIONS
from .moves import LogEntry
from .picture import Picture
from .results import Results
from .schema import dialogues, entries, pairs, results, stars, uploads

FILE_NAME = "dialogues.sqlite"
SCHEMA_NAME = "cirplant_dialogues"
_DELETED_PAIRS_STAY = 24 * 3600
_STARS_PER_DIALOGUE = 10
_REPLAYED_ENTRIES = 4096  # Of the dialogues in use, about so many entries are kept in memory.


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


class DamagedDialogue(CirplantError):
    pass


def unexpired(table: Table) -> Any:
    return or_(table.c.expires.is_(None), table.c.expires > time.time())


class DialogueStore:
    def __init__(self, place: Path | Schema) -> None:
        self._database = Database(place, MIGRATIONS)
        self._replayed = LRUCache[str, tuple[History, str]](
            _REPLAYED_ENTRIES, lambda kept: min(len(kept[0].entries), _REPLAYED_ENTRIES // 2)
        )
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
        # The version is read first. If a write comes between, ours is then refused as stale.
        query = select(dialogues.c.version, dialogues.c.owner).where(dialogues.c.id == id)
        found = id.isascii() and self._database.rows(query.where(unexpired(dialogues)))
        if not found:
            raise CirplantError(
                "There is no dialogue with this id. Check the link; it may also have expired."
            )
        try:
            return DialogueRecord(self._history(id), *found[0])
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
            known, last = self._replayed.get(id, (None, ""))
        texts = self._log(id, len(known.entries) - 1) if known else []
        if known and texts[:1] == [last]:  # It is not, after a backup has been restored.
            history = known.copy()
            for text in texts[1:]:
                history.add(LogEntry.model_validate_json(text))
        else:
            history = History(map(LogEntry.model_validate_json, texts := self._log(id, 0)))
        with self._replayed_lock:
            self._replayed[id] = history, texts[-1]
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
        shown: tuple[int, Results] | None = None,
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
                write(delete(results).where(results.c.dialogue == id, results.c.step == shown[0]))
                write(insert(results).values((id, shown[0], shown[1].model_dump_json())))
            for digest, jpeg in (jpegs or {}).items():
                write(delete(uploads).where(uploads.c.dialogue == id, uploads.c.hash == digest))
                write(insert(uploads).values((id, digest, jpeg)))
        return True

    def upload(self, id: str, digest: str) -> bytes:
        query = select(uploads.c.jpeg).where(uploads.c.dialogue == id, uploads.c.hash == digest)
        if (jpeg := self._database.value(query)) is None:
            raise CirplantError("This dialogue has no such upload.")
        return bytes(jpeg)

    def count_of(self, visitor: Visitor) -> int:
        own = dialogues.c.owner == visitor.token, dialogues.c.expires > time.time()
        return int(self._database.value(select(func.count()).where(*own)))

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
        picture, row = star.picture, {"owner": owner.token, "expires": owner.expires}
        row |= {"collection": star.collection, "hash": picture.hash, "name": picture.id}
        row["fingerprint"] = picture.fingerprint.model_dump_json() if picture.fingerprint else None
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
        shown: tuple[int, Results] | None = None,
        jpegs: Mapping[str, bytes] | None = None,
    ) -> bool:
        self._history = history or self._history
        self._results.update([shown] if shown else [])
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
    url = database_url()
    return _store_at(Schema(url, SCHEMA_NAME) if url else home() / FILE_NAME)
