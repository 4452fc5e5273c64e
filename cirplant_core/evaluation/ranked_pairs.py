"""Each pair's candidates in a composer's order, with the reference left out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..collection import Features, dataset_features
from ..composers import WEIGHT, Composer
from ..datasets import Dataset, Pair
from ..progress import Meter, OnProgress
from ..ranking import Ranker, Request, Scope, Turn
from ..ranking.references import evidence_on

DEPTH = 50
_BATCH = 256


class RankedPair(NamedTuple):
    pair: Pair
    best: list[str]  # The first DEPTH of the whole gallery.
    subset: list[str]
    place: int | None = None  # Of the first right answer in the gallery, from 1, if it is known.


def features_for(
    dataset: Dataset,
    composer: Composer,
    *,
    model: str | None = None,
    progress: OnProgress | None = None,
) -> Features:
    """A checkpoint's own features, unless the user named a source or a model."""
    source = (
        (composer.own_encoder or composer.feature_source) if model else composer.source_beside(None)
    )
    return dataset_features(dataset, source, model=model, progress=progress)


def first_place(ranked: Sequence[str], right: Sequence[str]) -> int | None:
    return next((place for place, name in enumerate(ranked, 1) if name in right), None)


def rank(
    dataset: Dataset,
    features: Features,
    composer: Composer,
    progress: OnProgress | None = None,
    *,
    weight: float = WEIGHT,
    to_the_end: bool = False,
) -> Iterator[RankedPair]:
    """Every image is scored, as the app does for a subset, so no index is approximate here.

    With `to_the_end`, a target's place is found even beyond DEPTH, which takes a second pass.
    """
    everything = Scope(within=features.index.names)
    galleries = {category: Scope(within=names) for category, names in dataset.galleries.items()}
    composer.gallery(features)  # A checkpoint refuses other features here, before it is fed them.
    composer.look_at(features, features.index.names, progress)
    depth = max(DEPTH, composer.rerank_depth) if composer.reranks else DEPTH
    meter = Meter(f"Ranking with {composer.title}", len(dataset.pairs), progress)
    for start in range(0, len(dataset.pairs), _BATCH):
        pairs = dataset.pairs[start : start + _BATCH]
        turns = [Turn(pair.reference, pair.sentence) for pair in pairs]
        evidence = evidence_on(composer, features, turns, weight)
        for pair, turn, own in zip(pairs, turns, evidence, strict=True):
            ranker = Ranker(composer, features, Request(turn, weight=weight))
            ranker.evidence = own
            whole = galleries.get(pair.category or "", everything)
            best, subset = (
                _ranked(ranker, scope, pair, depth)
                for scope in (whole, Scope(within=pair.candidates))
            )
            place = first_place(best, right := dataset.recalled(pair))
            if place is None and right and to_the_end:
                place = max(_place_far_down(ranker, whole, pair, right), len(best) + 1)
            yield RankedPair(pair, best[:DEPTH], subset[:DEPTH], place)
        meter.advance(len(pairs))


def _ranked(ranker: Ranker, scope: Scope, pair: Pair, k: int) -> list[str]:
    targets = pair.targets

    def credit(name: str) -> tuple[bool, bool, float]:
        """Among equal scores, whatever would earn credit goes last."""
        return name == pair.target, name in targets, pair.soft_targets.get(name, 0)

    return [hit.id for hit in ranker.rank(scope, k, credit).hits]


def _place_far_down(ranker: Ranker, scope: Scope, pair: Pair, right: Sequence[str]) -> int:
    """Counts the pictures that beat a target, which is far quicker than listing them in order."""
    gallery, (_, rows, scores) = ranker.gallery, ranker.rank(scope, 1)
    is_right = np.isin(rows, gallery.rows(right))
    is_rival = ~is_right & (rows != gallery.rows([pair.reference]))
    return 1 + int(np.sum(scores[is_rival] >= scores[is_right].max()))
