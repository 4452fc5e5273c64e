"""Relative sentences, among all of Flickr's photos: `python -m benchmarks.sentences FLICKR_FOLDER`.

Every other subset was used to choose settings. The rest are reported, unless --half says otherwise.
"""

import argparse
import csv
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest import mock

from cirplant_core.composers.closer.weighing import WEIGHTS as CLOSER_WEIGHTS
from cirplant_core.composers.relative.weighing import WEIGHTS as DEFAULT_WEIGHTS

from cirplant_core import Collection, Searcher

from .common import PAGE, table

_LEFT_OUT = {
    "relative": {
        "the caption": ["caption"],
        "likeness": ["likeness", "resemblance", "kept"],
        "hubness": ["hub"],
        "views and comparisons": ["view", "scale", "comparison"],
        "counts": ["count", "recount", "same count"],
    },
    "cirplant": {
        "the large encoder": ["large words", "large likeness"],
        "the transformer and regions": ["numbers", "framing", "light", "same scene"],
    },
}


class Result(NamedTuple):
    kind: str
    first_of_subset: bool
    on_page: bool


def halves(path: Path) -> dict[str, list[dict[str, str]]]:
    subsets: dict[frozenset[str], list[dict[str, str]]] = {}
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            members = [row["reference"], row["target"], *row["candidates"].split("|")]
            subsets.setdefault(frozenset(members), []).append(row)
    parts = {"chosen-on": slice(0, None, 2), "held-out": slice(1, None, 2), "both": slice(None)}
    ordered = list(subsets.values())
    return {name: [row for each in ordered[part] for row in each] for name, part in parts.items()}


def results(searcher: Searcher, rows: Sequence[dict[str, str]]) -> Iterator[Result]:
    for row in rows:
        reference, sentence, target = row["reference"], row["sentence"], row["target"]
        page = searcher.search(reference, sentence, PAGE)
        subset = [*row["candidates"].split("|"), target]
        best, second = searcher.search(reference, sentence, 2, within=subset)
        is_first = best.id == target and best.score > second.score
        yield Result(row["kind"], is_first, any(hit.id == target for hit in page))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/, terse.csv and changes.csv")
    parser.add_argument("--pairs", default="terse.csv")
    parser.add_argument("--half", choices=["held-out", "chosen-on", "both"], default="held-out")
    parser.add_argument("--parts", action="store_true", help="also leave out each part in turn")
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    photos = Collection.open(options.folder / "images")
    photos.closer_look.cover(photos.index)
    rows = halves(options.folder / options.pairs)[options.half]
    kinds, lines = sorted({row["kind"] for row in rows}), {}

    def measure(composer: str) -> list[str]:
        found = list(results(Searcher(photos, composer), rows))
        overall = [fmean(r.first_of_subset for r in found), fmean(r.on_page for r in found)]
        by_kind = (fmean(r.first_of_subset for r in found if r.kind == kind) for kind in kinds)
        return [*(f"{100 * s:.1f}" for s in overall), *(f"{100 * s:.0f}" for s in by_kind)]

    lines["`blend`"] = measure("blend")
    for composer, weights in (("relative", DEFAULT_WEIGHTS), ("cirplant", CLOSER_WEIGHTS)):
        lines[f"`{composer}`"] = measure(composer)
        for part, names in _LEFT_OUT[composer].items() if options.parts else ():
            with mock.patch.dict(weights, dict.fromkeys(names, 0.0)):
                lines[f"without {part}"] = measure(composer)
    counts = (f"{kind} ({sum(row['kind'] == kind for row in rows)})" for kind in kinds)
    print(table([f"{len(rows)} pairs", "Rs@1", "R@12", *counts], lines))


if __name__ == "__main__":
    main()
