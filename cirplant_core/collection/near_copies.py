"""Which pictures are copies of one another, and which are frames of one burst.

Vectors only propose pairs: they hardly tell two receipts apart. The pixels decide.
"""

import io
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache, lru_cache
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache
from PIL import Image

from .. import images
from ..errors import CirplantError
from ..images import comparison
from ..images.comparison import WHOLE, Framing, PixelDifference, difference
from .collection import Collection

T = TypeVar("T")
LEAST_COSINE = 0.85
_BURST_COSINE = 0.96
_BURST_GAP = timedelta(seconds=5)
_DOUBTFUL = 2  # Thumbnails that differ by no more than this may still be of copies.
_FULL_COMPARISONS = 2  # For each picture, with those whose thumbnails are closest.
_LOOKED_AT = 5  # Of the pictures nearest to an outside file.
_READABLE_SIDE = 1200  # Small print on a page is still legible at this width.
# By content hash, since a page asks about the same pictures again and again.
_KNOWN: LRUCache[Hashable, Any] = LRUCache(8192)
_KNOWN_LOCK = threading.Lock()


class NearCopies:
    """With `thorough`, the full pictures are always compared.

    Without it, photos whose thumbnails agree everywhere are taken as copies, which a page can
    afford. Documents and screenshots are compared in full either way.
    """

    def __init__(self, collection: Collection, *, thorough: bool) -> None:
        self._collection, self._thorough = collection, thorough
        self._hash, self._info = cache(collection.hash_of), cache(collection.info)
        self._thumbnail = lru_cache(64)(self._read_thumbnail)
        self._original = lru_cache(1 + _FULL_COMPARISONS)(self._read_original)

    def groups(
        self, names: Iterable[str], candidates: Callable[[str], Iterable[str]]
    ) -> Iterator[tuple[str, str]]:
        """Each name with the first of its group, which has the most pixels.

        Each member is a copy of that first one. To be a copy of another member is not enough, or a
        blurred copy would join two different invoices.
        """
        first_by_hash: dict[str, str] = {}
        for name in sorted(names, key=self._largest_first):
            if (digest := self._hash(name)) not in first_by_hash:
                others = (first_by_hash.get(self._hash(each)) for each in candidates(name))
                first_by_hash[digest] = self._source_of(name, set(filter(None, others))) or name
            yield name, first_by_hash[digest]

    def _largest_first(self, name: str) -> tuple[int, str]:
        info = self._info(name)
        return -(info.width or 0) * (info.height or 0), name

    def are_burst(self, one: str, other: str) -> bool:
        """Screenshots are no burst, however quickly they followed one another."""
        gap = self._gap(one, other)
        if gap is None or gap > _BURST_GAP or self._info(one).camera != self._info(other).camera:
            return False
        if np.dot(*self._collection.index.vectors([one, other])) < _BURST_COSINE:
            return False
        try:
            is_photo = bool(self._info(one).camera) or not self._is_document(one)
            return is_photo and self._rough_framing(one, other) is not None
        except CirplantError:
            return False

    def _source_of(self, name: str, others: set[str]) -> str | None:
        """The closest of the others that this is a copy of. What cannot be read now is no copy."""
        likely, certain = [], list[tuple[PixelDifference, str]]()
        for other in others:
            with suppress(CirplantError):
                found = self._remembered(self._compare_thumbnails, other, name)
                if found and found.worst <= _DOUBTFUL and not self._is_another_shot(other, name):
                    likely.append((found, other))
        for found, other in sorted(likely)[:_FULL_COMPARISONS]:
            if certain and not self._thorough:
                break
            with suppress(CirplantError):
                if self._thorough or found.worst > 1 or self._is_document(other):
                    found = self._remembered(self._compare_originals, other, name)
                if found and found.worst <= 1:
                    certain.append((found, other))
        return min(certain)[1] if certain else None

    def _compare_thumbnails(self, one: str, other: str) -> PixelDifference | None:
        framing = self._rough_framing(one, other)
        return framing and difference(self._thumbnail(one), self._thumbnail(other), framing)

    def _compare_originals(self, one: str, other: str) -> PixelDifference | None:
        rough = self._remembered(self._compare_thumbnails, one, other)
        return rough and difference(self._original(one), self._original(other), rough.framing)

    def _rough_framing(self, one: str, other: str) -> Framing | None:
        return comparison.rough_framing(*(self._remembered(self._outline, n) for n in (one, other)))

    def _outline(self, name: str) -> np.ndarray:
        return comparison.outline(self._thumbnail(name))

    def _is_document(self, name: str) -> bool:
        def is_mostly_blank(name: str) -> bool:
            return comparison.is_mostly_blank(self._thumbnail(name))

        return self._remembered(is_mostly_blank, name)

    def _is_another_shot(self, one: str, other: str) -> bool:
        """A camera on a tripod takes pictures that differ only as an edit would make them."""

        def is_unaltered(one: str, other: str) -> bool:
            return comparison.is_unaltered(self._thumbnail(one), self._thumbnail(other))

        return bool(self._gap(one, other)) and not self._remembered(is_unaltered, one, other)

    def _gap(self, one: str, other: str) -> timedelta | None:
        """None unless both are dated to the second."""
        first, second = self._info(one), self._info(other)
        if first.taken and second.taken and first.precision == second.precision == "second":
            return abs(first.taken - second.taken)
        return None

    def _remembered(self, work: Callable[..., T], *names: str) -> T:
        key = work.__name__, *map(self._hash, names)
        with _KNOWN_LOCK:
            if key in _KNOWN:
                known: T = _KNOWN[key]
                return known
        found = work(*names)
        with _KNOWN_LOCK:
            _KNOWN[key] = found
        return found

    def _read_thumbnail(self, name: str) -> Image.Image:
        return Image.open(io.BytesIO(self._collection.thumbnail(name))).convert("RGB")

    def _read_original(self, name: str) -> Image.Image:
        if (data := self._collection.unchanged_bytes(name)) is None:
            raise CirplantError(f"{name} is offline, or has changed since it was indexed.")
        return images.decode(data, _READABLE_SIDE)


def original_of(collection: Collection, data: bytes, name: str) -> str | None:
    """The picture of which an outside file is a smaller copy. `name` is tried first."""
    picture = images.decode(data, _READABLE_SIDE)

    def distance(each: str) -> float:
        if (original := collection.unchanged_bytes(each)) is None:
            return np.inf
        found = difference(images.decode(original, _READABLE_SIDE), picture, WHOLE)
        return found.overall if found.worst <= 1 else np.inf

    if name in collection and distance(name) < np.inf:
        return collection.entry(name).id
    vector = collection.encoder.encode_images([picture])[0]
    hits = collection.index.search(vector, _LOOKED_AT) if len(collection) else []
    distances = ((distance(hit.id), hit.id) for hit in hits if hit.score >= LEAST_COSINE)
    return min((each for each in distances if each[0] < np.inf), default=(0, None))[1]


def stacks(collection: Collection, names: Sequence[str]) -> list[list[str]]:
    """The names in their order, with copies and bursts gathered under the first of each.

    A dataset's images are told apart on purpose, so there only identical files stack.
    """
    if not names:
        return []
    vectors, row = collection.index.vectors(names), {name: n for n, name in enumerate(names)}
    alike = vectors @ vectors.T >= (np.inf if collection.dataset else LEAST_COSINE)

    def candidates(name: str) -> list[str]:
        return [other for other in compress(names, alike[row[name]]) if other != name]

    judge = NearCopies(collection, thorough=False)
    stack_of = dict(judge.groups(names, candidates))
    for name in names:
        for other in candidates(name):
            old, new = stack_of[name], stack_of[other]
            if old != new and judge.are_burst(name, other):
                stack_of = {each: new if top == old else top for each, top in stack_of.items()}
    gathered: dict[str, list[str]] = {}
    for name in names:
        gathered.setdefault(stack_of[name], []).append(name)
    return list(gathered.values())
