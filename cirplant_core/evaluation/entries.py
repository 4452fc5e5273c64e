"""The columns of an evaluation: each is a composer, perhaps with some terms left out."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..composers import CIRPLANT, DEFAULT, Composer, has_checkpoint, open_composer, taught_location
from ..datasets import Dataset, Location, locate, location_of
from ..errors import CirplantError

OneComposer = Location | Composer
Composers = OneComposer | Iterable[OneComposer] | Mapping[str, OneComposer] | None


class Entry(NamedTuple):
    name: str  # Such as "relative" or "relative without hub".
    composer: Composer
    without: tuple[str, ...]


def by_name(composers: Composers) -> dict[str, OneComposer]:
    """The composers as they were given, each under the name that the results will use."""
    if composers is None:
        return {DEFAULT: DEFAULT}
    if isinstance(composers, Mapping):
        named = {str(name): composer for name, composer in composers.items()}
    elif isinstance(composers, Iterable) and not isinstance(composers, str):
        named = _named(list(composers))
    else:
        named = _named([composers])
    if not named:
        raise CirplantError(f"There is no composer to evaluate. Name one, such as {DEFAULT!r}.")
    return named


def _named(composers: Sequence[OneComposer]) -> dict[str, OneComposer]:
    """A repeat counts once. Two instances of one class become "name" and "name 2"."""
    named: dict[str, OneComposer] = {}
    for composer in composers:
        if composer in named.values():
            continue
        own_name = composer.name if isinstance(composer, Composer) else str(composer)
        name = own_name
        number = 1
        while name in named:
            number += 1
            name = f"{own_name} {number}"
        named[name] = composer
    return named


def open_composers(
    named: Mapping[str, OneComposer], pairs: Dataset, gallery: str | None, features: str | None
) -> dict[str, Composer]:
    location = _location_of_cirplant(pairs, gallery) if CIRPLANT in named.values() else ""
    composers = {}
    for name, given in named.items():
        composer = open_composer(given, features=features, on=location)
        if composer is given and features:
            composer = copy.copy(composer)  # The caller's own instance must not change.
            composer.feature_source = os.fspath(features)
        composers[name] = composer
    return composers


def _location_of_cirplant(pairs: Dataset, gallery: str | None) -> str:
    """The collection whose CIRPLANT is meant: the gallery if it has one, or else the pairs'."""
    origin = pairs.origin.locations[0] if pairs.origin else location_of(pairs.source)
    pairs_location = taught_location(origin, pairs.image_folder)
    if gallery is None:
        return pairs_location
    gallery_location = location_of(locate(gallery))
    if has_checkpoint(pairs_location) and not has_checkpoint(gallery_location):
        return pairs_location
    return gallery_location


def entries_of(
    composers: Mapping[str, Composer], without: tuple[str, ...], ablate: Sequence[str]
) -> list[Entry]:
    """Each composer less the terms of `without`, and then also less each of `ablate` in turn."""
    variants = [without, *((*without, term) for term in ablate)]
    entries = []
    for name, composer in composers.items():
        for terms in variants:
            title = f"{name} without {' and '.join(terms)}" if terms else name
            entries.append(Entry(title, composer, terms))
    return entries
