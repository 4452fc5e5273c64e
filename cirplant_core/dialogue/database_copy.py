"""Copying dialogues, written pairs and stars between the home and PostgreSQL. It only ever adds."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Table, delete, insert, select, update

from ..errors import CirplantError, DatabaseUnavailable, log
from ..progress import Meter, OnProgress
from ..storage import content_hash, home_folder
from ..storage.database import Database, Schema
from .migrations import MIGRATIONS
from .store import (
    FILE_NAME,
    SCHEMA_NAME,
    dialogues,
    entries,
    pairs,
    results,
    stars,
    unexpired,
    uploads,
)


class _DialogueRows(NamedTuple):
    """One dialogue's own row, and its rows in the other tables."""

    head: dict[str, Any]
    parts: dict[Table, list[dict[str, Any]]]

    @property
    def log(self) -> list[str]:
        return [row["entry"] for row in self.parts[entries]]


def copy_dialogues(url: str, *, inward: bool, progress: OnProgress | None = None) -> Counter[str]:
    """Copy to the database at `url` if `inward`, or else from it to the home.

    Returns how many were added, by kind: "dialogue", "written pair" and "star".
    """
    shared = Database(Schema(url, SCHEMA_NAME), MIGRATIONS)
    added = Counter[str]()
    if inward and not any(home_folder().glob(f"{FILE_NAME}*")):
        return added
    own = Database(home_folder() / FILE_NAME, MIGRATIONS)
    source = own if inward else shared
    target = shared if inward else own
    ids = source.rows(select(dialogues.c.id).where(unexpired(dialogues)))
    meter = Meter("Copying dialogues", len(ids), progress)
    for (id,) in ids:
        whole = _read(source, id)
        if whole:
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


def _read(source: Database, id: str) -> _DialogueRows | None:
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
    return _DialogueRows(heads[0]._asdict(), parts) if heads else None


def _merge(whole: _DialogueRows, id: str, target: Database) -> bool:
    """Store the dialogue in the target, and return whether that lacked any of it.

    A log only grows, so of two copies the longer holds the other, unless both went on.
    """
    version = target.value(select(dialogues.c.version).where(dialogues.c.id == id))
    query = select(entries.c.entry).where(entries.c.dialogue == id).order_by(entries.c.number)
    ours = whole.log
    theirs = [entry for (entry,) in target.rows(query)]
    common = 0
    while common < min(len(ours), len(theirs)) and ours[common] == theirs[common]:
        common += 1
    if version is None:
        target.write(insert(dialogues).values(whole.head | {"id": id}))
    elif common == len(ours):
        return False
    elif common < len(theirs):
        # Named after where they part, so that a second run finds it again.
        branch = f"{id}-{content_hash(ours[common].encode())[:8]}"
        is_new = _merge(whole, branch, target)
        if is_new:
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
