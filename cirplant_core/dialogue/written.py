"""Pairs that people write with a subset in view, and their export in CIRR's layout."""

import io
import json
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from .. import images
from ..collection import Collection
from ..datasets import Pair, cirr
from ..datasets.splitting import assign_splits
from ..errors import CirplantError
from ..search.question import MAX_SENTENCE, clean_sentence
from ..spreadsheets import to_csv
from .actions import Picture
from .pictures import current_id, current_ids, picture_of
from .store import StoredPair, Visitor, dialogue_store

SPLIT = "train"
NOTES_NAME = "left-out.txt"
TABLE_NAME = "pairs.csv"


class _Written(BaseModel):
    reference: Picture
    target: Picture
    members: list[Picture]
    sentence: str


class Listing(NamedTuple):
    pairs: list[Pair]
    hidden: int  # By an open study.
    missing: int  # Their reference or target has gone, and they return if it does.


def _as_it_is_now(collection: Collection, stored: StoredPair) -> Pair | None:
    try:
        written = _Written.model_validate_json(stored.text)
    except ValidationError:
        return None
    reference, target = (
        current_id(collection, each) for each in (written.reference, written.target)
    )
    if not (reference and target) or reference == target:
        return None
    members = tuple(sorted(current_ids(collection, written.members)))
    return Pair(stored.id, reference, written.sentence, target, members)


def lasting_pairs(collection: Collection) -> list[Pair]:
    rows = dialogue_store().lasting_pairs(collection.key)
    return [pair for row in rows if (pair := _as_it_is_now(collection, row))]


def _table(pairs: Sequence[Pair]) -> bytes:
    """The same pairs with a split for each subset. Its names are the ids of the folder round it."""
    subsets = list(dict.fromkeys(pair.members for pair in pairs))
    splits = dict(zip(subsets, assign_splits(subsets), strict=True))
    rows = []
    for pair in pairs:
        others = [name for name in pair.candidates if name != pair.target]
        rows.append([splits[pair.members], pair.reference, pair.sentence, pair.target, *others])
    candidates = (f"candidate {n}" for n in range(1, max(map(len, subsets)) - 1))
    return to_csv(["split", "reference", "sentence", "target", *candidates], rows)


class WrittenPairs:
    """One owner's pairs on one collection, less those that `hidden` marks."""

    def __init__(
        self, collection: Collection, owner: Visitor, hidden: Callable[[Pair], bool]
    ) -> None:
        self._collection, self._owner, self._hidden = collection, owner, hidden
        self._store = dialogue_store()

    def add(self, members: Sequence[str], reference: str, target: str, sentence: str) -> None:
        if reference == target or not {reference, target} <= set(members):
            raise CirplantError("Choose a reference and another, the target, among the pinned.")
        if not 0 < len(" ".join(sentence.split())) <= MAX_SENTENCE:
            raise CirplantError(f"Write the sentence, in at most {MAX_SENTENCE} characters.")
        held = {name: picture_of(self._collection, name) for name in members}
        pair = _Written(
            reference=held[reference],
            target=held[target],
            members=[held[name] for name in sorted(held)],
            sentence=clean_sentence(sentence),
        )
        self._store.add_pair(self._collection.key, self._owner, pair.model_dump_json())

    def remove(self, number: int) -> None:
        self._store.set_pair_deleted(self._collection.key, self._owner, number, deleted=True)

    def restore(self, number: int) -> None:
        self._store.set_pair_deleted(self._collection.key, self._owner, number, deleted=False)

    def listing(self) -> Listing:
        rows = self._store.pairs(self._collection.key, self._owner)
        subsets: dict[tuple[str, ...], int] = {}
        found, missing = [], 0
        for row in rows:
            if pair := _as_it_is_now(self._collection, row):
                subset = subsets.setdefault(pair.members, len(subsets) + 1)
                found.append(replace(pair, subset=subset))
            elif row.collection == self._collection.key:
                missing += 1
        pairs = [pair for pair in found if not self._hidden(pair)]
        return Listing(pairs, len(found) - len(pairs), missing)

    def archive(self) -> tuple[bytes, list[str]]:
        """A zip of a whole CIRR folder that opens as it is, and notes on what it leaves out."""
        pairs, hidden, missing = self.listing()
        notes, paths, packed = list[str](), dict[str, str](), io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name in sorted({name for pair in pairs for name in pair.members}):
                if (data := self._collection.unchanged_bytes(name)) is None:
                    notes.append(f"{name} has changed or moved since it was indexed.")
                    continue
                paths[name] = f"{SPLIT}/{len(paths):05}.jpg"
                jpeg = images.web_copy_of_bytes(data)
                archive.writestr(f"img_raw/{paths[name]}", jpeg)
            whole = [
                replace(pair, members=tuple(name for name in pair.members if name in paths))
                for pair in pairs
                if pair.reference in paths and pair.target in paths
            ]
            if lost := missing + len(pairs) - len(whole):
                notes.insert(0, f"Pairs left out for want of their reference or target: {lost}.")
            if hidden:
                notes.insert(0, f"Pairs left out until the study that uses them closes: {hidden}.")
            if not whole:
                why = " ".join(notes[:3]) or "Write one in Compare first."
                raise CirplantError(f"There is no pair to export. {why}")
            for file, value in cirr.layout(whole, paths, SPLIT).items():
                archive.writestr(file, json.dumps(value, indent=1))
            archive.writestr(TABLE_NAME, _table(whole))
            if notes:
                archive.writestr(NOTES_NAME, "\n".join(notes) + "\n")
        return packed.getvalue(), notes
