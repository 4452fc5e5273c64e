"""Each pair's candidates in a composer's order, with the reference left out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..collection import Features, dataset_features
from ..composers import Composer
from ..datasets import Dataset, Pair
from ..index import VectorIndex, inner
from ..progress import Meter, OnProgress

DEPTH = 50
_BATCH = 256


class Ranking(NamedTuple):
    pair: Pair
    best: list[str]  # The first DEPTH of the whole gallery.
    subset: list[str]


def _order(pair: Pair, names: Sequence[str], scores: np.ndarray) -> list[str]:
    """Among equal scores, whatever would earn credit goes last."""

    def key(place: int) -> tuple[float, bool, float]:
        name = names[place]
        return -scores[place], name == pair.target, pair.soft_targets.get(name, 0)

    scores = np.nan_to_num(scores, nan=-np.inf)
    depth = min(DEPTH + 1, len(names))
    contenders = np.flatnonzero(scores >= np.partition(scores, -depth)[-depth]).tolist()
    ranked = (names[place] for place in sorted(contenders, key=key))
    return [name for name in ranked if name != pair.reference][:DEPTH]


def features_for(
    dataset: Dataset,
    composer: Composer,
    *,
    model: str | None = None,
    progress: OnProgress | None = None,
) -> Features:
    """A checkpoint's own features, unless the user named a source or a model."""
    source = composer.source if model else composer.source_beside(None)
    return dataset_features(dataset, source, model=model, progress=progress)


def rank(
    dataset: Dataset, features: Features, composer: Composer, progress: OnProgress | None = None
) -> Iterator[Ranking]:
    """Every image is scored, as the app does for a subset, so no index is approximate here."""
    gallery = composer.gallery(features)
    pools: dict[str | None, tuple[Sequence[str], np.ndarray]] = {}
    meter = Meter(f"Ranking with {composer.title}", len(dataset.pairs), progress)
    for start in range(0, len(dataset.pairs), _BATCH):
        pairs = dataset.pairs[start : start + _BATCH]
        references = features.index.vectors([pair.reference for pair in pairs])
        queries = composer.queries(features, references, [pair.sentence for pair in pairs])
        for pair, query in zip(pairs, queries, strict=True):
            if pair.category not in pools:
                names = dataset.galleries.get(pair.category or "", gallery.names)
                pools[pair.category] = names, gallery.vectors(names)
            names, vectors = pools[pair.category]
            best = _order(pair, names, inner(vectors, query))
            yield Ranking(pair, best, _in_subset(pair, gallery, query))
        meter.advance(len(pairs))


def _in_subset(pair: Pair, gallery: VectorIndex, query: np.ndarray) -> list[str]:
    if not pair.candidates:
        return []
    return _order(pair, pair.candidates, inner(gallery.vectors(pair.candidates), query))
