"""The files that CIRR's and CIRCO's test servers take."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..datasets.cirr import VERSION
from ..errors import CirplantError
from ..storage.files import replacing, write_json
from .ranked_pairs import RankedPair

DEPTHS = {"recall": 50, "recall_subset": 3}
_MAX_BYTES = 5_000_000


def server_file(metric: str, answers: Mapping[int, Sequence[str]]) -> bytes:
    body = {str(pair): list(ranked[: DEPTHS[metric]]) for pair, ranked in answers.items()}
    # Indented, test1's recall file would pass the limit.
    text = json.dumps({"version": VERSION, "metric": metric, **body}, separators=(",", ":"))
    if len(text) >= _MAX_BYTES:
        raise CirplantError(f"The {metric} file would pass the server's 5 MB. Use --split test1.")
    return text.encode()


def write_submission(rankings: Sequence[RankedPair], folder: Path) -> list[Path]:
    files = {
        folder / "recall.json": server_file("recall", {r.pair.id: r.best for r in rankings}),
        folder / "recall_subset.json": server_file(
            "recall_subset", {r.pair.id: r.subset for r in rankings}
        ),
    }
    for path, content in files.items():
        with replacing(path) as draft:
            draft.write_bytes(content)
    return list(files)


def write_circo_submission(rankings: Sequence[RankedPair], folder: Path) -> list[Path]:
    """Each query's id, as a string, to its first 50 images' ids, as numbers."""
    answers = {str(each.pair.id): [*map(int, each.best)] for each in rankings}
    write_json(folder / "circo.json", answers)
    return [folder / "circo.json"]
