"""One match between a sentence and the labels, and what it does to a search."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from ...collection.catalogue.label_index import FIELDS, LabelSearch, Match
from .names import PEOPLE, roster_of, tagged_as
from .stored_matches import refolded

# "named" puts its pictures first, and "tagged" lifts them. "only" and "without" filter. "place"
# lets pictures that name a filter's place through it.
Role = Literal["named", "tagged", "only", "without", "place"]
Span = tuple[int, int]
_KINDS = {"keywords": "keyword", "folder": "album", "name": "file", "people": "person"}


class Label(BaseModel, frozen=True):
    """Dialogues store these."""

    role: Role
    field: str  # The first of the index's fields that has it.
    text: str
    match: Match

    @property
    def kind(self) -> str:
        """The field, as a person would call it."""
        return _KINDS.get(self.field, self.field)

    def __str__(self) -> str:
        if self.role == "without":
            return f"without {self.text}"
        is_plain = self.role == "only" or self.field == "people"
        return self.text if is_plain else f"{self.kind}: {self.text}"


def label_of(search: LabelSearch, role: Role, text: str, match: Match) -> Label | None:
    """None if no picture matches."""
    if not search.count(match):
        return None
    fields = (field for field in match.fields if search.count(match._replace(fields=(field,))))
    return Label(role=role, field=next(fields, "words"), text=text, match=match)


class Masks(NamedTuple):
    """By row of a snapshot. Each is None where no label has that role."""

    named: np.ndarray | None = None
    tagged: np.ndarray | None = None
    allowed: np.ndarray | None = None
    name_the_place: np.ndarray | None = None


def _mask(search: LabelSearch, label: Label) -> np.ndarray:
    match = refolded(label.match, label.text)
    if match.fields == PEOPLE:
        words = tuple(match.phrases[0].split())
        meant = roster_of(search).meant_by(words, strictly=label.role == "without")
        return search.mask(tagged_as(meant) if meant else match)
    if label.role == "place":
        # Where someone called Paris is tagged, the other labels that say "Paris" mean her too.
        return np.asarray(search.mask(match) & ~search.mask(match._replace(fields=PEOPLE)))
    return search.mask(match)


def label_masks(search: LabelSearch, labels: Sequence[Label]) -> Masks:
    def masks(role: Role) -> list[np.ndarray]:
        return [_mask(search, label) for label in labels if label.role == role]

    named, places = masks("named"), masks("place")
    # A name in a caption, or on a ticket, says less than a person's tag does.
    elsewhere = (
        search.mask(refolded(label.match, label.text)._replace(fields=FIELDS))
        for label in labels
        if label.role == "named" and label.match.fields != FIELDS
    )
    tagged, allowed = [*masks("tagged"), *elsewhere], masks("only") + [~m for m in masks("without")]
    return Masks(
        np.asarray(np.sum(named, axis=0, dtype=np.int8)) if named else None,
        np.asarray(np.mean(tagged, axis=0, dtype=np.float32)) if tagged else None,
        np.logical_and.reduce(allowed) if allowed else None,
        np.logical_and.reduce(places) if places else None,
    )
