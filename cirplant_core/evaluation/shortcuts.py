"""Where the target comes when only the image, or only the words, are used."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..collection import Features
from ..composers import Composer
from ..composers.baselines import ImageOnly, TextOnly
from ..datasets import Dataset
from ..encoders import TextImageEncoder
from ..progress import Meter, OnProgress

IMAGE, WORDS = "image alone", "words alone"
_BATCH = 128
_TIE = 1e-6  # A matrix product may round the scores of two equal vectors differently.


class TargetRanks(NamedTuple):
    """Of the first right answer, from 1."""

    gallery: int
    subset: int | None

    def solves(self, figure: str) -> bool:
        """By a figure such as "recall@5" or "recall_subset@1"."""
        name, _, k = figure.partition("@")
        place = self.subset if name == "recall_subset" else self.gallery
        return place is not None and place <= int(k)


def ranks_alone(
    dataset: Dataset, features: Sequence[Features], progress: OnProgress | None
) -> dict[str, list[TargetRanks]]:
    """The best in any of these spaces, so that no composer is judged on its own failures alone."""
    spaces = {each.space: each for each in features}.values()
    reading = [each for each in spaces if isinstance(each.encoder, TextImageEncoder)]
    found = {}
    for name, half, among in ((IMAGE, ImageOnly(), spaces), (WORDS, TextOnly(), reading)):
        if in_each := [_target_ranks(dataset, space, half, progress) for space in among]:
            found[name] = [_best(ranks) for ranks in zip(*in_each, strict=True)]
    return found


def _best(ranks: Sequence[TargetRanks]) -> TargetRanks:
    in_subset = min(filter(None, (each.subset for each in ranks)), default=None)
    return TargetRanks(min(each.gallery for each in ranks), in_subset)


def _target_ranks(
    dataset: Dataset, features: Features, half: Composer, progress: OnProgress | None
) -> Iterator[TargetRanks]:
    """What `rank` gives for these two baselines, many times sooner, since no order is needed."""
    gallery = half.gallery(features)
    everything = np.arange(len(gallery))
    vectors = gallery.at(everything)
    categories = {category: gallery.rows(names) for category, names in dataset.galleries.items()}
    meter = Meter(f"Ranking with {half.title}", len(dataset.pairs), progress)
    for start in range(0, len(dataset.pairs), _BATCH):
        pairs = dataset.pairs[start : start + _BATCH]
        references = features.index.vectors(pair.reference for pair in pairs)
        queries = half.queries(features, references, [pair.sentence for pair in pairs])
        for pair, scores in zip(pairs, queries @ vectors.T, strict=True):
            right = gallery.rows(dataset.recalled(pair))
            ahead = scores >= scores[right].max() - _TIE
            ahead[right] = ahead[gallery.rows([pair.reference])] = False
            whole = ahead[categories.get(pair.category or "", everything)]
            subset = ahead[gallery.rows(pair.candidates)]
            yield TargetRanks(1 + int(whole.sum()), 1 + int(subset.sum()) if len(subset) else None)
        meter.advance(len(pairs))
