"""Pairs as tensors: which are held out, and how the rest are dealt into batches."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ..collection import Features
from ..datasets import Dataset, Pair
from ..encoders.feature_maps import FeatureMapEncoder
from ..errors import CirplantError

HELD_OUT_SHARE = 0.1
_HELD_OUT_MOST = 1000
_MOST_DISTRACTORS = 15
_SORTED_BATCHES = 8
_READ_AT_ONCE = 256
NONE = -1


def hold_out(dataset: Dataset, seed: int, share: float) -> tuple[list[Pair], Dataset]:
    """Pairs to train on, and others to validate on. A subset is never split between them."""
    groups: dict[object, list[Pair]] = {}
    for pair in dataset.pairs:
        if pair.target:
            groups.setdefault(pair.reference if pair.subset is None else pair.subset, []).append(
                pair
            )
    total = sum(map(len, groups.values()))
    if total < 3:
        raise CirplantError(
            f"Training needs at least 3 pairs with a target and {dataset} has {total}. Choose a "
            "split with targets, or add pairs."
        )
    kept = list(groups.values())
    if len(kept) < 3:
        kept = [[pair] for group in kept for pair in group]
    random.Random(seed).shuffle(kept)
    held: list[Pair] = []
    while len(held) < min(share * total, _HELD_OUT_MOST) and len(kept) > 2:
        held += kept.pop()
    return [pair for group in kept for pair in group], replace(dataset, pairs=held)


def _positives(pair: Pair) -> list[str]:
    """As the authors' code finds them: the subset's members that are marked as the same image."""
    if pair.members and pair.soft_targets:
        return [name for name in pair.candidates if pair.soft_targets.get(name) == 1]
    return [pair.target or ""]


def _stacked(features: Features, names: Sequence[str], device: torch.device) -> torch.Tensor:
    """Feature maps stay in the 16 bits that they are stored in, since they take gigabytes."""
    kind = torch.float16 if isinstance(features.encoder, FeatureMapEncoder) else torch.float32
    stacked = torch.empty(len(names), features.index.width, dtype=kind, device=device)
    for start in range(0, len(names), _READ_AT_ONCE):
        rows = slice(start, start + _READ_AT_ONCE)
        stacked[rows] = torch.from_numpy(features.index.vectors(names[rows]))
    return stacked


def by_length(
    rows: list[int], sentences: Sequence[str], size: int, rng: random.Random
) -> list[list[int]]:
    """The rows, shuffled, in batches whose sentences are of like length, to pad little."""
    rng.shuffle(rows)
    batches = []
    for start in range(0, len(rows), size * _SORTED_BATCHES):
        pool = rows[start : start + size * _SORTED_BATCHES]
        pool.sort(key=lambda row: len(sentences[row]))
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return batches


class Examples:
    """Only the pairs' references and targets are ever seen, even as negatives."""

    def __init__(self, pairs: Sequence[Pair], features: Features, device: torch.device) -> None:
        names = sorted({name or "" for pair in pairs for name in (pair.reference, pair.target)})
        place = {name: number for number, name in enumerate(names)}
        distractors = np.full((len(pairs), _MOST_DISTRACTORS), NONE)
        for row, pair in zip(distractors, pairs, strict=True):
            wrong = [
                n for n in pair.candidates if n != pair.target and pair.soft_targets.get(n, 0) <= 0
            ]
            seen = [place[name] for name in wrong if name in place][:_MOST_DISTRACTORS]
            row[: len(seen)] = seen
        self.features = _stacked(features, names, device)
        self.references = torch.tensor([place[pair.reference] for pair in pairs], device=device)
        self.targets = torch.tensor([place[pair.target or ""] for pair in pairs], device=device)
        self.distractors = torch.tensor(distractors, device=device)  # The subset's wrong answers.
        self.positives = [[place[n] for n in _positives(pair) if n in place] for pair in pairs]
        self.sentences = [pair.sentence for pair in pairs]
        self._categories = [pair.category for pair in pairs]

    def batches(self, size: int, rng: random.Random) -> list[list[int]]:
        """One epoch. A batch holds one category."""
        batches = []
        for category in dict.fromkeys(self._categories):
            rows = [row for row, own in enumerate(self._categories) if own == category]
            batches += by_length(rows, self.sentences, size, rng)
        rng.shuffle(batches)
        return batches

    def drawn_batches(self, size: int, rng: random.Random) -> list[list[int]]:
        """An epoch of the authors' code: as many pairs as there are images, with replacement."""
        rows_of: dict[str | None, list[int]] = {}
        for row, category in enumerate(self._categories):
            rows_of.setdefault(category, []).append(row)
        categories = rng.choices(self._categories, k=max(1, len(self.features) // size))
        return [rng.choices(rows_of[category], k=size) for category in categories]
