"""The weighted sum that turns terms into log-odds. `python -m tools.fit_weights` fits it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np

from ..composers import WEIGHT
from ..composers.evidence import Evidence, Terms

FILE = Path(__file__).with_name("weights.toml")
# "collection" and "subset" are for the sum, and "same goal" for the sum inside the term so named.
Table = Literal["collection", "subset", "same goal"]
WEIGHTS: dict[str, dict[str, float]] = tomllib.loads(FILE.read_text("utf-8"))

_OF_PICTURES = frozenset(
    {"likeness", "tied", "part", "edit", "same count", "large likeness"}
    | {"likeness after a tap", "likeness again", "start", "trail", "circling", "picks"}
)
# A composer has already applied the slider to its query, and the rest belong to neither side.
_UNSLID = frozenset(
    {"query", "subset query", "blend", "blend without", "latest"}
    | {"same goal", "rejected", "passed over", "tapped", "read past", "named"}
)
_MOST_BY_PICTURES = 3


def weights_for(table: Table, evidence: Evidence | None, slider: float) -> dict[str, float]:
    """The person's slider scales what the words count and what the pictures count."""
    weights = WEIGHTS[table]
    if evidence:
        weights = WEIGHTS["set by hand"] | weights | dict(evidence.own_weights.get(table, {}))
    by_pictures = min((1 - slider) / (1 - WEIGHT), _MOST_BY_PICTURES)
    by_words = min(slider / WEIGHT, 1)
    scales = dict.fromkeys(_OF_PICTURES, by_pictures) | dict.fromkeys(_UNSLID, 1.0)
    return {name: value * scales.get(name, by_words) for name, value in weights.items()}


def weighted_sum(terms: Terms, weights: Mapping[str, float]) -> np.ndarray:
    """A term that has no weight is left out."""
    weighed = (weights.get(name, 0) * values.astype(float) for name, values in terms.items())
    return np.asarray(sum(weighed))


def per_deviation(evidence: Evidence, weights: Mapping[str, float]) -> float:
    """About how many log-odds one standard deviation of the composer's score is worth."""
    return sum(abs(weights.get(name, 0)) for name in evidence.queries)
