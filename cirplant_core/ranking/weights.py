"""The weighted sum that turns terms into log-odds. `python -m tools.fit_weights` fits the weights."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..composers import WEIGHT
from ..composers.evidence import Terms

FILE = Path(__file__).with_name("weights.toml")
# By table: "collection" or "subset" for the sum, and "goal" for the sum inside its term "goal".
WEIGHTS: dict[str, dict[str, float]] = tomllib.loads(FILE.read_text("utf-8"))

_OF_PICTURES = frozenset(
    (
        *("likeness", "resemblance", "tied", "kept", "near copy", "surroundings", "same subject"),
        *("same count", "same scene", "large likeness", "start", "picks", "trail"),
    )
)
# The composer has applied the slider to the first three, and the rest depend on neither side.
_UNSLID = frozenset(("query", "blend", "blend without", "goal", "rejected", "passed over"))
_MOST_BY_PICTURES = 3


def slid(weights: Mapping[str, float], slider: float) -> dict[str, float]:
    """The person's slider scales what the words count and what the pictures count."""
    by_pictures = min((1 - slider) / (1 - WEIGHT), _MOST_BY_PICTURES)
    scales = dict.fromkeys(_OF_PICTURES, by_pictures) | dict.fromkeys(_UNSLID, 1.0)
    return {name: value * scales.get(name, slider / WEIGHT) for name, value in weights.items()}


def weighted_sum(terms: Terms, weights: Mapping[str, float]) -> np.ndarray:
    """A term that has no weight is left out."""
    weighed = (weights.get(name, 0) * values.astype(float) for name, values in terms.items())
    return np.asarray(sum(weighed))
