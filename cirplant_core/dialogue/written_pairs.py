"""Pairs that people write with a subset in view, and their export in CIRR's layout."""

import io
import json
import zipfile
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from .. import images
from ..collection import Collection
from ..collection.anonymous import id_of_missing
from ..datasets import Pair, cirr
from ..datasets.subset_split import assign_splits
from ..errors import CirplantError
from ..search.inputs import MAX_SENTENCE, clean_sentence
from ..storage.spreadsheets import to_csv
from .archives import NOTES_NAME, member
from .picture import Picture
from .picture_ids import current_id, picture_of
from .store import StoredPair, Visitor, dialogue_store

SPLIT = "train"
TABLE_NAME = "pairs.csv"


class _Written(BaseModel):
    reference: Picture
    target: Picture
    members: list[Picture]
    sentence: str


class WrittenPair(NamedTuple):
    pair: Pair  # With today's ids. A picture that has gone keeps its old one.
    as_written: Pair
    gone: tuple[str, ...] = ()  # Its reference, its target or both. It returns if they do.
    gone_candidates: tuple[str, ...] = ()


class Listing(NamedTuple):
    written: list[WrittenPair]  # Oldest first.
    hidden: int  # By an open study.

    @property
    def pairs(self) -> list[Pair]:
        return [each.pair for each in self.written if not each.gone]


def _placed(collection: Collection, rows: Sequence[StoredPair]) -> Iterator[WrittenPair]:
    """Those that are this collection's: they were written in it, or it has had their pictures."""
    id_of = cache(partial(current_id, collection))
    for row in rows:
        is_own = row.collection == collection.key
        try:
            written = _Written.model_validate_json(row.text)
        except ValidationError:
            if is_own:  # It is listed, so that it can be deleted.
                damaged = Pair(row.id, "?", "This pair is damaged.", "?")
                yield WrittenPair(damaged, damaged, ("?",))
            continue
        is_own = is_own or any(collection.has_held(each.hash) for each in written.members)
        if is_own or id_of(written.reference) or id_of(written.target):
            yield _as_it_is_now(collection, row.id, written, id_of)


def _as_it_is_now(
    collection: Collection, number: int, written: _Written, id_of: Callable[[Picture], str | None]
) -> WrittenPair:
    def last_id(picture: Picture) -> str:
        return id_of_missing(collection, picture.hash, picture.id)

    members = tuple(each.id or "" for each in written.members)
    then = Pair(
        number, written.reference.id or "", written.sentence, written.target.id or "", members
    )
    was_reference = last_id(written.reference)
    was_target = last_id(written.target)
    reference, target = id_of(written.reference), id_of(written.target)
    if target == reference:  # One was deleted, and the other is its copy.
        reference, target = (None, target) if target == was_target else (reference, None)
    now = replace(
        then,
        reference=reference or was_reference,
        target=target or was_target,
        members=tuple(sorted(set(filter(None, map(id_of, written.members))))),
    )
    gone = (old for old, new in ((was_reference, reference), (was_target, target)) if not new)
    gone_candidates = (last_id(each) for each in written.members if not id_of(each))
    return WrittenPair(now, then, tuple(gone), tuple(gone_candidates))


def lasting_pairs(collection: Collection) -> list[Pair]:
    """Less those that the collection's dataset has already, as it does if it is their export."""
    dataset, rows = collection.dataset, dialogue_store().lasting_pairs()
    known = {(p.reference, p.sentence, p.target) for p in (dataset.pairs if dataset else ())}
    whole = (each.pair for each in _placed(collection, rows) if not each.gone)
    return [p for p in whole if (p.reference, p.sentence, p.target) not in known]


def _note(pair: Pair, files: Sequence[str], *, is_left_out: bool) -> str:
    what = "is left out" if is_left_out else "has fewer candidates"
    return (
        f"The pair “{pair.sentence}”, from {pair.reference} to {pair.target}, {what}. "
        f"Gone, changed or offline: {', '.join(files)}."
    )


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
        # It may be stored already, under its pictures' earlier names.
        same = pair.reference.id, pair.sentence, pair.target.id, {each.id for each in pair.members}
        stored = _placed(self._collection, self._store.pairs(self._owner))
        if all((p.reference, p.sentence, p.target, set(p.members)) != same for p, *_ in stored):
            self._store.add_pair(self._collection.key, self._owner, pair.model_dump_json())

    def remove(self, number: int) -> None:
        self._store.set_pair_deleted(self._owner, number, deleted=True)

    def restore(self, number: int) -> None:
        self._store.set_pair_deleted(self._owner, number, deleted=False)

    def listing(self) -> Listing:
        subsets, shown, hidden = dict[tuple[str, ...], int](), [], 0
        for each in _placed(self._collection, self._store.pairs(self._owner)):
            if not each.gone:
                subset = subsets.setdefault(each.pair.members, len(subsets) + 1)
                each = each._replace(pair=replace(each.pair, subset=subset))
            # A study knows the pictures by the ids that they had when it was made.
            if self._hidden(each.pair) or self._hidden(each.as_written):
                hidden += 1
            else:
                shown.append(each)
        return Listing(shown, hidden)

    def archive(self) -> tuple[bytes, list[str]]:
        """A zip of a whole CIRR folder that opens as it is, and notes on what it leaves out."""
        listing, paths, packed = self.listing(), dict[str, str](), io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name in sorted({name for pair in listing.pairs for name in pair.members}):
                if (data := self._bytes(name)) is not None:
                    paths[name] = f"{SPLIT}/{len(paths):05}.jpg"
                    jpeg = images.web_copy_of_bytes(data)
                    archive.writestr(member(f"img_raw/{paths[name]}"), jpeg)
            whole, notes = _exportable(listing, paths)
            if not whole:
                why = " ".join(notes[:3]) or "Write one in Compare first."
                raise CirplantError(f"There is no pair to export. {why}")
            for file, value in cirr.layout(whole, paths, SPLIT).items():
                archive.writestr(member(file), json.dumps(value, indent=1))
            archive.writestr(member(TABLE_NAME), _table(whole))
            if notes:
                archive.writestr(member(NOTES_NAME), "\n".join(notes) + "\n")
        return packed.getvalue(), notes

    def _bytes(self, name: str) -> bytes | None:
        """From a copy, if its own drive is away."""
        collection = self._collection
        copy = collection.is_offline(name) and collection.find(collection.hash_of(name))
        return collection.unchanged_bytes(copy or name)


def _exportable(listing: Listing, readable: Container[str]) -> tuple[list[Pair], list[str]]:
    """The pairs, less the candidates that cannot be read, and notes on all that is left out."""
    whole, notes = [], []
    for pair, _, gone, gone_candidates in listing.written:
        if lacking := gone or [n for n in (pair.reference, pair.target or "") if n not in readable]:
            notes.append(_note(pair, lacking, is_left_out=True))
            continue
        whole.append(replace(pair, members=tuple(n for n in pair.members if n in readable)))
        if lacking := [*gone_candidates, *(n for n in pair.members if n not in readable)]:
            notes.append(_note(pair, lacking, is_left_out=False))
    if lost := len(listing.written) - len(whole):
        notes.insert(0, f"Pairs left out for want of their reference or target: {lost}.")
    if hidden := listing.hidden:
        notes.insert(0, f"Pairs left out until the study that uses them closes: {hidden}.")
    return whole, notes
