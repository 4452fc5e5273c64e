"""Pairs that people write with a subset in view, and their export in CIRR's layout."""

import io
import json
import time
import zipfile
from collections.abc import Callable, Sequence

from pydantic import BaseModel

from .. import images
from ..collection import Collection
from ..datasets import Pair, cirr
from ..errors import CirplantError
from .dialogue import MAX_SENTENCE
from .ranker import present
from .store import Visitor, database
from .tree import Picture

SPLIT = "train"


class _Written(BaseModel):
    reference: Picture
    target: Picture
    members: list[Picture]
    sentence: str


class WrittenPairs:
    """One owner's pairs on one collection, less those that `hidden` marks."""

    def __init__(
        self, collection: Collection, owner: Visitor, hidden: Callable[[Pair], bool]
    ) -> None:
        self._collection, self._owner, self._hidden = collection, owner, hidden
        self._scope = (collection.key, owner.token)

    def add(self, members: Sequence[str], reference: str, target: str, sentence: str) -> None:
        sentence = " ".join(sentence.split())
        if reference == target or not {reference, target} <= set(members):
            raise CirplantError("Choose a reference and another, the target, among the pinned.")
        if not 0 < len(sentence) <= MAX_SENTENCE:
            raise CirplantError(f"Write the sentence, in at most {MAX_SENTENCE} characters.")
        held = {name: Picture(id=name, hash=self._collection.hash_of(name)) for name in members}
        pair = _Written(
            reference=held[reference],
            target=held[target],
            members=[held[name] for name in sorted(held)],
            sentence=sentence,
        ).model_dump_json()
        database().run(
            "INSERT INTO pairs (collection, owner, expires, pair) SELECT ?1, ?2, ?3, ?4 WHERE NOT "
            "EXISTS (SELECT 1 FROM pairs WHERE collection = ?1 AND owner = ?2 AND pair = ?4)",
            *self._scope,
            self._owner.expires,
            pair,
        )

    def remove(self, number: int) -> None:
        query = "DELETE FROM pairs WHERE collection = ? AND owner = ? AND id = ?"
        database().run(query, *self._scope, number)

    def all(self) -> list[Pair]:
        """A pair whose reference or target has gone is passed over until it comes back."""
        rows = database().run(
            "SELECT id, pair FROM pairs WHERE collection = ? AND owner = ? "
            "AND (expires IS NULL OR expires > ?) ORDER BY id",
            *self._scope,
            time.time(),
        )
        pairs = []
        subsets: dict[tuple[str, ...], int] = {}
        for number, text in rows:
            written = _Written.model_validate_json(text)
            now = {picture: present(self._collection, picture) for picture in written.members}
            reference, target = now[written.reference], now[written.target]
            if reference and target and reference != target:
                members = tuple(sorted(set(filter(None, now.values()))))
                subset = subsets.setdefault(members, len(subsets) + 1)
                pairs.append(Pair(number, reference, written.sentence, target, members, subset))
        return [pair for pair in pairs if not self._hidden(pair)]

    def archive(self) -> bytes:
        """A zip of a whole CIRR folder, with web-sized images, that opens as it is."""
        if not (pairs := self.all()):
            raise CirplantError("No pair has been saved yet. Write one in Compare first.")
        names = sorted({name for pair in pairs for name in pair.members})
        paths = {name: f"{SPLIT}/{number:05}.jpg" for number, name in enumerate(names)}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for file, value in cirr.layout(pairs, paths, SPLIT).items():
                archive.writestr(file, json.dumps(value, indent=1))
            for name, path in paths.items():
                archive.writestr(f"img_raw/{path}", images.web_copy(self._collection.path(name)))
        return packed.getvalue()
