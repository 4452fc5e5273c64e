"""Exported dialogues, whose finished turns are pairs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ..errors import CirplantError, log
from ..storage import content_hash, read_json
from .own import file_named
from .table import Row


class _Turn(BaseModel):
    reference: str | None
    sentence: str | None
    pick: str | None
    goal: str | None = None  # All that was wanted, where the sentence only added to that.
    reference_hash: str | None = None
    pick_hash: str | None = None


class _Export(BaseModel):
    format: Literal["cirplant-dialogue"]
    collection: str | list[str] = ""
    pinned: list[str] = []
    turns: list[_Turn]

    def folders(self) -> tuple[str, ...]:
        return (self.collection,) if isinstance(self.collection, str) else tuple(self.collection)


class Exports(NamedTuple):
    """What some exported dialogues hold between them."""

    rows: list[Row]
    collections: set[tuple[str, ...]]  # Each is one or more folders.
    hashes: dict[str, str]  # By image id.


def read_exports(files: Sequence[Path]) -> Exports:
    """Read the finished turns that start from an image of the collection."""
    exports = Exports(rows=[], collections=set(), hashes={})
    for file in files:
        export = read_json(file, _Export)
        if export.pinned:
            log.warning("%s had pictures pinned, but its pairs are taken without the pin.", file)
        for turn in export.turns:
            if not (turn.reference and turn.sentence and turn.pick):
                continue
            row = Row(
                line=len(exports.rows) + 1,
                reference=turn.reference,
                sentence=turn.goal or turn.sentence,
                targets=[turn.pick],
                candidates=[],
                group=file.name,
            )
            exports.rows.append(row)
            if any(export.folders()):
                exports.collections.add(export.folders())
            if turn.reference_hash:
                exports.hashes[turn.reference] = turn.reference_hash
            if turn.pick_hash:
                exports.hashes[turn.pick] = turn.pick_hash
    if not exports.rows:
        raise CirplantError(
            f"{files[0]} has no turn with a reference, a sentence and a pick. Export a longer one."
        )
    return exports


def find_files(folders: Sequence[Path], exports: Exports) -> dict[str, str]:
    """Return the whole path of each image that is found in a collection of several folders."""
    names = {name for row in exports.rows for name in (row.reference, *row.targets)}
    paths = {}
    for name in names:
        for file in _possible_files(folders, name):
            # Two folders may hold the same path, so the content decides where it is known.
            if _has_hash(file, exports.hashes.get(name)):
                paths[name] = os.fspath(file)
                break
    return paths


def _possible_files(folders: Sequence[Path], name: str) -> Iterator[Path]:
    """Such an id starts with a name for its folder, so each of its endings is tried in each."""
    parts = name.split("/")
    for start in range(len(parts)):
        ending = "/".join(parts[start:])
        for folder in folders:
            path = file_named(folder, ending)
            if path:
                yield folder / path


def _has_hash(file: Path, expected: str | None) -> bool:
    with suppress(OSError):
        return expected is None or content_hash(file.read_bytes()) == expected
    return False
