"""Copying dialogues, written pairs and stars between the home and PostgreSQL. It only ever adds."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from sqlalchemy import Table, delete, insert, select, update

from ..errors import CirplantError, DatabaseUnavailable, log
from ..progress import Meter, OnProgress
from ..storage.database import Database, Schema
from ..storage.files import content_hash, home
from .migrations import MIGRATIONS
from .schema import dialogues, entries, pairs, results, stars, uploads
from .store import FILE_NAME, SCHEMA_NAME, unexpired


class _Whole(NamedTuple):
    """One dialogue's rows."""

    head: dict[str, Any]
    parts: dict[Table, list[dict[str, Any]]]

    @property
    def log(self) -> list[str]:
        return [row["entry"] for row in self.parts[entries]]


def copy_dialogues(url: str, *, inward: bool, progress: OnProgress | None = None) -> Counter[str]:
    """Counts what the other side lacked."""
    shared, added = Database(Schema(url, SCHEMA_NAME), MIGRATIONS), Counter[str]()
    if inward and not any(home().glob(f"{FILE_NAME}*")):
        return added
    own = Database(home() / FILE_NAME, MIGRATIONS)
    source, target = (own, shared) if inward else (shared, own)
    ids = source.rows(select(dialogues.c.id).where(unexpired(dialogues)))
    meter = Meter("Copying dialogues", len(ids), progress)
    for (id,) in ids:
        if whole := _read(source, id):
            with target.transaction():
                added["dialogue"] += _merge(whole, id, target)
        meter.advance()
    kept_pairs = select(pairs).where(pairs.c.deleted.is_(None), unexpired(pairs))
    found = source.rows(kept_pairs.order_by(pairs.c.id))
    added["written pair"] = _add_missing(found, target, pairs, ("collection", "owner", "pair"))
    found = source.rows(select(stars).where(unexpired(stars)).order_by(stars.c.id))
    added["star"] = _add_missing(found, target, stars, ("owner", "hash"))
    target.checkpoint()
    return added


def _read(source: Database, id: str) -> _Whole | None:
    """None if it has just expired, or is damaged."""

    def rows_of(table: Table) -> list[dict[str, Any]]:
        query = select(table).where(table.c.dialogue == id).order_by(*table.primary_key)
        return [row._asdict() for row in source.rows(query)]

    try:
        with source.transaction():
            heads = source.rows(select(dialogues).where(dialogues.c.id == id))
            parts = {table: rows_of(table) for table in (entries, results, uploads)}
    except DatabaseUnavailable:
        raise
    except CirplantError as error:
        log.warning("The dialogue %s cannot be read, and was not copied. %s", id, error)
        return None
    # SQLite lets damage leave bytes where text should be.
    if not all(isinstance(row["entry"], str) for row in parts[entries]):
        log.warning("The dialogue %s is damaged, and was not copied.", id)
        return None
    return _Whole(heads[0]._asdict(), parts) if heads else None


def _merge(whole: _Whole, id: str, target: Database) -> bool:
    """A log only grows, so of two copies the longer holds the other, unless both went on."""
    version = target.value(select(dialogues.c.version).where(dialogues.c.id == id))
    query = select(entries.c.entry).where(entries.c.dialogue == id).order_by(entries.c.number)
    ours, theirs = whole.log, [entry for (entry,) in target.rows(query)]
    common = sum(takewhile(bool, (a == b for a, b in zip(ours, theirs, strict=False))))
    if version is None:
        target.write(insert(dialogues).values(whole.head | {"id": id}))
    elif common == len(ours):
        return False
    elif common < len(theirs):
        # Named after where they part, so that a second run finds it again.
        branch = f"{id}-{content_hash(ours[common].encode())[:8]}"
        if is_new := _merge(whole, branch, target):
            log.warning("The dialogue %s went on apart on each side. See also %s.", id, branch)
        return is_new
    else:  # A server that is in the midst of a turn must start it again.
        target.write(update(dialogues).where(dialogues.c.id == id).values(version=version + 1))
    for table, rows in whole.parts.items():
        target.write(delete(table).where(table.c.dialogue == id))
        for row in rows:
            target.write(insert(table).values(row | {"dialogue": id}))
    return True


def _add_missing(rows: Sequence[Any], target: Database, table: Table, by: Sequence[str]) -> int:
    """Each side numbers its own rows, so they are told apart by these columns."""
    added = 0
    for row in rows:
        values = {name: value for name, value in row._asdict().items() if name != "id"}
        same = select(table.c.id).where(*(table.c[name] == values[name] for name in by))
        with target.transaction():
            if target.value(same) is None:
                target.write(insert(table).values(values))
                added += 1
    return added
