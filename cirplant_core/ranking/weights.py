"""The log-odds that a unit of each term is worth. `python -m tools.fit_weights` fits them."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..composers import WEIGHT
from ..composers.evidence import Evidence, Terms
from .terms import TERMS, Side, Table

FILE = Path(__file__).with_name("weights.toml")
BY_HAND = "set by hand"  # For the terms that no simulated task exercises enough.
WEIGHTS: dict[str, dict[str, float]] = tomllib.loads(FILE.read_text("utf-8"))
_MOST_BY_PICTURES = 3


def shipped_weights(table: Table) -> dict[str, float]:
    """One for each term of the table. A term that has none is a KeyError."""
    known = WEIGHTS[BY_HAND] | WEIGHTS[table]
    return {term.name: known[term.name] for term in TERMS if table in term.tables}


def weights_for(table: Table, evidence: Evidence, slider: float) -> dict[str, float]:
    """The person's slider scales what the words count and what the pictures count."""
    weights = shipped_weights(table) | dict(evidence.own_weights.get(table, {}))
    scales = {
        Side.PICTURES: min((1 - slider) / (1 - WEIGHT), _MOST_BY_PICTURES),
        Side.WORDS: min(slider / WEIGHT, 1),
        Side.NEITHER: 1.0,
    }
    terms = (term for term in TERMS if table in term.tables)
    return {term.name: weights[term.name] * scales[term.side] for term in terms}


def weighted_terms(terms: Terms, weights: Mapping[str, float]) -> Terms:
    """In log-odds, those terms that count in the weights' table."""
    return {name: weights[name] * terms[name].astype(float) for name in weights if name in terms}


def weighted_sum(terms: Terms, weights: Mapping[str, float]) -> np.ndarray:
    return np.asarray(sum(weighted_terms(terms, weights).values()))


def per_deviation(evidence: Evidence, weights: Mapping[str, float]) -> float:
    """About how many log-odds one standard deviation of the composer's score is worth."""
    return sum(abs(weights[name]) for name in evidence.queries if name in weights)
