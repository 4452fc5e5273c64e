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
from ..datasets import Pair, assign_splits, cirr_files
from ..errors import CirplantError
from ..search.inputs import MAX_SENTENCE, clean_sentence
from ..storage import to_csv
from .archives import NOTES_NAME, zip_member
from .pictures import Picture, current_id, picture_of
from .store import StoredPair, Visitor, dialogue_store

SPLIT = "train"
TABLE_NAME = "pairs.csv"


class _PairJson(BaseModel):
    """A pair as the database holds it."""

    reference: Picture
    target: Picture
    members: list[Picture]
    sentence: str


class WrittenPair(NamedTuple):
    pair: Pair  # With today's ids. A picture that has gone keeps its old one.
    as_written: Pair
    gone: tuple[str, ...] = ()  # Its reference, its target or both. It returns if they do.
    gone_candidates: tuple[str, ...] = ()


class PairArchive(NamedTuple):
    zip: bytes
    notes: list[str]  # On what it leaves out.


class Listing(NamedTuple):
    written: list[WrittenPair]  # Oldest first.
    hidden: int  # By an open study.

    @property
    def pairs(self) -> list[Pair]:
        return [each.pair for each in self.written if not each.gone]


def _pairs_in(collection: Collection, rows: Sequence[StoredPair]) -> Iterator[WrittenPair]:
    """The pairs that were written in this collection, or whose pictures it has had."""
    # The pairs of one subset share their pictures, and each look-up is a query.
    id_of = cache(partial(current_id, collection))
    for row in rows:
        is_own = row.collection == collection.key
        try:
            written = _PairJson.model_validate_json(row.text)
        except ValidationError:
            if is_own:  # It is listed, so that it can be deleted.
                damaged = Pair(row.id, "?", "This pair is damaged.", "?")
                yield WrittenPair(damaged, damaged, ("?",))
            continue
        is_own = is_own or any(collection.has_held(each.hash) for each in written.members)
        if is_own or id_of(written.reference) or id_of(written.target):
            yield _with_current_ids(collection, row.id, written, id_of)


def _with_current_ids(
    collection: Collection, number: int, written: _PairJson, id_of: Callable[[Picture], str | None]
) -> WrittenPair:
    def last_id(picture: Picture) -> str:
        return id_of_missing(collection, picture.hash, picture.id)

    members = tuple(each.id or "" for each in written.members)
    then = Pair(
        number, written.reference.id or "", written.sentence, written.target.id or "", members
    )
    was_reference = last_id(written.reference)
    was_target = last_id(written.target)
    reference = id_of(written.reference)
    target = id_of(written.target)
    if target == reference:  # One was deleted, and the other is its copy.
        if target == was_target:
            reference = None
        else:
            target = None
    now = replace(
        then,
        reference=reference or was_reference,
        target=target or was_target,
        members=tuple(sorted(set(filter(None, map(id_of, written.members))))),
    )
    gone = []
    if not reference:
        gone.append(was_reference)
    if not target:
        gone.append(was_target)
    gone_candidates = (last_id(each) for each in written.members if not id_of(each))
    return WrittenPair(now, then, tuple(gone), tuple(gone_candidates))


def lasting_pairs(collection: Collection) -> list[Pair]:
    """Return every owner's pairs that never expire and still have their pictures.

    Those that the collection's dataset has already, as it does if it is their export, are left out.
    """
    dataset_pairs = collection.dataset.pairs if collection.dataset else ()
    known = {(pair.reference, pair.sentence, pair.target) for pair in dataset_pairs}
    written = _pairs_in(collection, dialogue_store().lasting_pairs())
    whole = [each.pair for each in written if not each.gone]
    return [pair for pair in whole if (pair.reference, pair.sentence, pair.target) not in known]


def _note(pair: Pair, files: Sequence[str], *, is_left_out: bool) -> str:
    what = "is left out" if is_left_out else "has fewer candidates"
    return (
        f"The pair “{pair.sentence}”, from {pair.reference} to {pair.target}, {what}. "
        f"Gone, changed or offline: {', '.join(files)}."
    )


def _table(pairs: Sequence[Pair]) -> bytes:
    """A CSV of the pairs, with a split for each subset. It names pictures by their ids."""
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
        self._collection = collection
        self._owner = owner
        self._hidden = hidden
        self._store = dialogue_store()

    def add(self, members: Sequence[str], reference: str, target: str, sentence: str) -> None:
        """Store a pair, unless it is there already. `members` are the ids of its subset."""
        if reference == target or not {reference, target} <= set(members):
            raise CirplantError("Choose a reference and another, the target, among the pinned.")
        if not 0 < len(" ".join(sentence.split())) <= MAX_SENTENCE:
            raise CirplantError(f"Write the sentence, in at most {MAX_SENTENCE} characters.")
        held = {name: picture_of(self._collection, name) for name in members}
        pair = _PairJson(
            reference=held[reference],
            target=held[target],
            members=[held[name] for name in sorted(held)],
            sentence=clean_sentence(sentence),
        )
        # It may be stored already, under its pictures' earlier names.
        member_ids = {each.id for each in pair.members}
        new = (pair.reference.id, pair.sentence, pair.target.id, member_ids)
        for stored in _pairs_in(self._collection, self._store.pairs(self._owner)):
            old = stored.pair
            if (old.reference, old.sentence, old.target, set(old.members)) == new:
                return
        self._store.add_pair(self._collection.key, self._owner, pair.model_dump_json())

    def remove(self, number: int) -> None:
        self._store.set_pair_deleted(self._owner, number, deleted=True)

    def restore(self, number: int) -> None:
        self._store.set_pair_deleted(self._owner, number, deleted=False)

    def listing(self) -> Listing:
        """Return the pairs, with their subsets numbered from 1, and how many are hidden."""
        subsets: dict[tuple[str, ...], int] = {}
        shown = []
        hidden = 0
        for each in _pairs_in(self._collection, self._store.pairs(self._owner)):
            if not each.gone:
                subset = subsets.setdefault(each.pair.members, len(subsets) + 1)
                each = each._replace(pair=replace(each.pair, subset=subset))
            # A study knows the pictures by the ids that they had when it was made.
            if self._hidden(each.pair) or self._hidden(each.as_written):
                hidden += 1
            else:
                shown.append(each)
        return Listing(shown, hidden)

    def archive(self) -> PairArchive:
        """A zip of a whole CIRR folder that opens as it is, and notes on what it leaves out."""
        listing = self.listing()
        paths: dict[str, str] = {}  # In the zip, by id.
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name in sorted({name for pair in listing.pairs for name in pair.members}):
                data = self._bytes(name)
                if data is not None:
                    paths[name] = f"{SPLIT}/{len(paths):05}.jpg"
                    jpeg = images.web_copy_of_bytes(data)
                    archive.writestr(zip_member(f"img_raw/{paths[name]}"), jpeg)
            whole, notes = _exportable(listing, readable=paths)
            if not whole:
                why = " ".join(notes[:3]) or "Write one in Compare first."
                raise CirplantError(f"There is no pair to export. {why}")
            for file, value in cirr_files(whole, paths, SPLIT).items():
                archive.writestr(zip_member(file), json.dumps(value, indent=1))
            archive.writestr(zip_member(TABLE_NAME), _table(whole))
            if notes:
                archive.writestr(zip_member(NOTES_NAME), "\n".join(notes) + "\n")
        return PairArchive(packed.getvalue(), notes)

    def _bytes(self, name: str) -> bytes | None:
        """From a copy, if its own drive is away."""
        collection = self._collection
        copy = collection.is_offline(name) and collection.find(collection.hash_of(name))
        return collection.unchanged_bytes(copy or name)


def _exportable(listing: Listing, readable: Container[str]) -> tuple[list[Pair], list[str]]:
    """The pairs, less the candidates that cannot be read, and notes on all that is left out."""
    whole = []
    notes = []
    for written in listing.written:
        pair = written.pair
        unreadable = [name for name in (pair.reference, pair.target or "") if name not in readable]
        if written.gone or unreadable:
            notes.append(_note(pair, written.gone or unreadable, is_left_out=True))
            continue
        members = tuple(name for name in pair.members if name in readable)
        whole.append(replace(pair, members=members))
        unreadable = [name for name in pair.members if name not in readable]
        if written.gone_candidates or unreadable:
            notes.append(_note(pair, [*written.gone_candidates, *unreadable], is_left_out=False))
    lost = len(listing.written) - len(whole)
    if lost:
        notes.insert(0, f"Pairs left out for want of their reference or target: {lost}.")
    if listing.hidden:
        notes.insert(0, f"Pairs left out until the study that uses them closes: {listing.hidden}.")
    return whole, notes
