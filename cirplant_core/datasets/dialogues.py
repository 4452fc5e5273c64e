"""Exported dialogues, whose finished turns are pairs."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ..errors import CirplantError, log
from ..storage.files import content_hash, read_json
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


class Exports(NamedTuple):
    rows: list[Row]
    collections: set[tuple[str, ...]]  # Each is one or more folders.
    hashes: dict[str, str]  # By image id.


def read_exports(files: Sequence[Path]) -> Exports:
    """The finished turns that start from an image of the collection."""
    found = Exports([], set(), {})
    for file in files:
        export = read_json(file, _Export)
        named = [export.collection] if isinstance(export.collection, str) else export.collection
        if export.pinned:
            log.warning("%s had pictures pinned, but its pairs are taken without the pin.", file)
        for turn in export.turns:
            if not (turn.reference and turn.sentence and turn.pick):
                continue
            number = len(found.rows) + 1
            found.rows.append(
                Row(
                    number,
                    turn.reference,
                    turn.goal or turn.sentence,
                    [turn.pick],
                    [],
                    group=file.name,
                )
            )
            if any(named):
                found.collections.add(tuple(named))
            hashes = {turn.reference: turn.reference_hash, turn.pick: turn.pick_hash}
            found.hashes.update({name: digest for name, digest in hashes.items() if digest})
    if not found.rows:
        raise CirplantError(
            f"{files[0]} has no turn with a reference, a sentence and a pick. Export a longer one."
        )
    return found


def files_among(folders: Sequence[Path], exports: Exports) -> dict[str, str]:
    """Each id's whole path, in a collection of several folders."""
    names = {name for row in exports.rows for name in (row.reference, *row.targets)}
    return {name: path for name in names if (path := _file(folders, name, exports.hashes))}


def _file(folders: Sequence[Path], name: str, hashes: Mapping[str, str]) -> str | None:
    # Such an id starts with a name for its folder, and two folders may hold the same path.
    parts = name.split("/")
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    found = [
        folder / path
        for ending in endings
        for folder in folders
        if (path := file_named(folder, ending))
    ]
    for file in found:
        with suppress(OSError):
            if name not in hashes or content_hash(file.read_bytes()) == hashes[name]:
                return os.fspath(file)
    return None
