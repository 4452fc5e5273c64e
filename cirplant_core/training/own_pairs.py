"""The pairs that a person wrote about their collection, and that may be learnt from."""

from ..collection import Collection
from ..datasets import TRAINING, Pair
from ..dialogue import lasting_pairs

_MOST_PAIRS = 5000


def own_pairs(collection: Collection) -> list[Pair]:
    """The pairs of a CSV's training split, and then those that were written in Compare.

    A benchmark's pairs, and the rows that a CSV holds out, are only for scoring.
    """
    pairs: list[Pair] = []
    dataset = collection.dataset
    if dataset and dataset.kind == "pairs":
        pairs += [pair for pair in dataset.pairs if _is_for_training(pair)]
    pairs += lasting_pairs(collection)
    usable = [pair for pair in pairs if _is_usable(pair, collection)]
    return usable[-_MOST_PAIRS:]


def _is_for_training(pair: Pair) -> bool:
    return all(split in TRAINING for split in pair.labels.get("split", ()))


def _is_usable(pair: Pair, collection: Collection) -> bool:
    return bool(pair.target) and all(name in collection for name in pair.pictures)
