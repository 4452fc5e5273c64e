"""The terms that tapped and declined suggestions add."""

from collections.abc import Sequence

import numpy as np

from ..composers.evidence import Terms
from .phrases.presence import Presence
from .phrases.vocabulary import numbered
from .request import Taps

_NOTICED = 0.7  # The chance that a person who reads past a true phrase would have tapped it.


def toward_taps(taps: Taps) -> np.ndarray:
    """A query in the collection's own space, whose scores are the tapped phrases' log-odds."""
    return Presence(taps.features).toward(numbered(taps.chosen))


def tap_terms(taps: Taps, names: Sequence[str]) -> Terms:
    presence, chosen = Presence(taps.features), numbered(taps.chosen)
    numbers = [*chosen, *numbered(taps.passed)]
    clarity = presence.clarity(names, numbers)
    chance = presence.chance(clarity, numbers)
    shown = set(taps.shown)
    fits = (clarity[:, : len(chosen)] >= 2.5).all(axis=1)
    return {
        "tapped": np.log(chance[:, : len(chosen)]).sum(axis=1),
        "tapped clarity": np.minimum(clarity[:, : len(chosen)], 3).sum(axis=1),
        "passed": np.log1p(-_NOTICED * chance[:, len(chosen) :]).sum(axis=1),
        "passed over": np.array([name in shown for name in names]) & ~fits,
    }
