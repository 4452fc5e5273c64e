"""What the closer look's regions say for or against a phrase, after `cirplant learn`."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...collection import Features
from ...encoders.closer import REGIONS
from ...encoders.detector import from_rows
from .vocabulary import numbered, phrases

_CONFIDENT = 0.8
_PROMINENT_SHARE = 0.08  # Of the area of the largest of its kind. Smaller ones are passers-by.
_MANY = 99
# Log-odds if the regions agree, and if they do not. Their counts add little to the encoder's.
_FOR_A_THING, _FOR_A_COUNT = (1.3, -0.8), (0.3, -0.3)
# COCO's ids.
_THINGS = {
    "bike": 2, "car": 3, "motorcycle": 4, "plane": 5, "bus": 6, "train": 7, "truck": 8, "boat": 9,
    "bench": 15, "bird": 16, "cat": 17, "dog": 18, "horse": 19, "sheep": 20, "cow": 21,
    "elephant": 22, "bear": 23, "zebra": 24, "giraffe": 25, "backpack": 27, "umbrella": 28,
    "suitcase": 33, "frisbee": 34, "ball": 37, "kite": 38, "skateboard": 41, "surfboard": 42,
    "bottle": 44, "cup": 47, "bowl": 51, "pizza": 59, "cake": 61, "chair": 62, "couch": 63,
    "bed": 65, "table": 67, "laptop": 73, "phone": 77, "book": 84, "clock": 85, "vase": 86,
    "teddy bear": 88,
}  # fmt: skip
_PERSON = 1
_PLURALS = {f"{thing}s": category for thing, category in _THINGS.items()} | dict.fromkeys(
    ("people", "men", "women", "boys", "girls", "children"), _PERSON
)
_NUMBERS = {"two": (2, 2), "three": (3, 3), "four": (4, 4), "group of": (4, _MANY)}


class _Claim(NamedTuple):
    category: int
    least: int
    most: int
    log_odds: tuple[float, float]


@cache
def _claims() -> dict[int, _Claim]:
    """By the phrase's number."""
    claims = {text: _Claim(kind, 1, _MANY, _FOR_A_THING) for text, kind in _THINGS.items()}
    for text, *_ in phrases():
        number, _, plural = text.rpartition(" ")
        if number in _NUMBERS and plural in _PLURALS:
            claims[text] = _Claim(_PLURALS[plural], *_NUMBERS[number], _FOR_A_COUNT)
    return dict(zip(numbered(claims), claims.values(), strict=True))


def detected(features: Features, names: Sequence[str]) -> np.ndarray | None:
    """Log-odds [pictures, phrases], which are 0 for a picture that has had no closer look."""
    look = features.closer_look
    if look is None or look.learnt is None:
        return None
    looked_at = look.index(features.index)
    if not (covered := [place for place, name in enumerate(names) if name in looked_at]):
        return None
    regions, _ = from_rows(looked_at.vectors(names[place] for place in covered)[:, REGIONS])
    areas = np.where(regions.confidence >= _CONFIDENT, regions.width * regions.height, 0)

    @cache
    def count(category: int) -> np.ndarray:
        own = np.where(regions.category == category, areas, 0)
        return np.asarray((own > _PROMINENT_SHARE * own.max(axis=1, keepdims=True)).sum(axis=1))

    log_odds, rows = np.zeros((len(names), len(phrases())), np.float32), np.array(covered)
    for number, claim in _claims().items():
        agrees = (claim.least <= count(claim.category)) & (count(claim.category) <= claim.most)
        log_odds[rows, number] = np.where(agrees, *claim.log_odds)
    return log_odds
