"""The terms that tapped and declined suggestions add."""

from collections.abc import Sequence

import numpy as np

from ..composers.evidence import Evidence, Terms, deviations, softplus
from .phrases.presence import Presence
from .phrases.vocabulary import numbered
from .request import Taps

_NOTICED = 0.7  # The chance that a person who reads past a true phrase would have tapped it.
_FITS_FROM = 2.5  # The clarity at which a picture is taken to show a phrase.
# A tap shows that the sentence's best matches were not it, so those terms count anew.
_REWEIGHED = ("caption", "likeness")
_STILL_SHOWS = 0.7  # Of the score that the results on show had for the sentence.


def toward_taps(taps: Taps) -> np.ndarray:
    """A query in the collection's own space, whose scores are the tapped phrases' log-odds."""
    return Presence(taps.features).toward(numbered(taps.chosen))


def tap_terms(taps: Taps, names: Sequence[str], so_far: Terms) -> Terms:
    presence, chosen = Presence(taps.features), numbered(taps.chosen)
    numbers, count, shown = [*chosen, *numbered(taps.passed)], len(chosen), set(taps.shown)
    clarity = presence.clarity(names, numbers)
    chance = presence.chance(clarity, numbers)
    fits = (clarity[:, :count] >= _FITS_FROM).all(axis=1)
    terms = {
        "tapped": np.log(chance[:, :count]).sum(axis=1),
        "read past": np.log1p(-_NOTICED * chance[:, count:]).sum(axis=1),
        # A result that was on show and fits the phrase keeps its place.
        "passed over": np.array([name in shown for name in names]) & ~fits,
    }
    again = (name for name in _REWEIGHED if taps.chosen and name in so_far)
    return terms | {f"{name} after a tap": so_far[name] for name in again}


def straying(evidence: Evidence, vectors: np.ndarray, shown: Sequence[str]) -> np.ndarray:
    """Near 0 for a picture that shows the sentence's subject as those on show did, else less."""
    gallery, words = evidence.gallery, evidence.words
    usual = max(float(deviations(gallery, gallery.vectors(shown), words).mean()), 1)
    return -softplus(10 * (_STILL_SHOWS - deviations(gallery, vectors, words) / usual))
