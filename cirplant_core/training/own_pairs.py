"""The pairs that a person wrote about their collection, and that may be learnt from."""

from ..collection import Collection
from ..datasets import Pair
from ..datasets.own import TRAINING
from ..dialogue.written_pairs import lasting_pairs

_MOST = 5000


def own_pairs(collection: Collection) -> list[Pair]:
    """Those written in Compare, and a CSV's. A benchmark's, and rows held out, are for scoring."""
    dataset = collection.dataset
    listed = dataset.pairs if dataset and dataset.kind == "pairs" else ()
    pairs = [
        *(p for p in listed if set(p.labels.get("split", ())) <= set(TRAINING)),
        *lasting_pairs(collection),
    ]
    whole = [pair for pair in pairs if pair.target and all(n in collection for n in pair.pictures)]
    return whole[-_MOST:]
