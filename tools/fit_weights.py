"""Fits the ranker's weights to simulated dialogues: `python -m tools.fit_weights FLICKR_FOLDER`.

It replays the "fitted" half of every kind of task with today's weights, fits new ones to all the
pages at once, and writes them. The pages depend on the weights, so run it until they settle.
"""

import argparse
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import softplus
from torch.nn.utils.rnn import pad_sequence

from benchmarks import tasks
from benchmarks.common import PAGE
from benchmarks.flickr import Flickr
from benchmarks.people import Page
from cirplant_core import Collection
from cirplant_core.composers import DEFAULT, open_composer
from cirplant_core.composers.evidence import Terms
from cirplant_core.evaluation.simulated_dialogue import SimulatedDialogue
from cirplant_core.ranking.weights import FILE, WEIGHTS

# How much each kind of task counts.
SHARES = {
    "near": 1.5, "far": 3, "detour": 2.5, "approaches": 2, "terse": 2, "changes": 1,
    "wandering": 1, "swaps": 0.5, "removals": 1, "walks": 0.5,
    "near by tapping": 1, "far by tapping": 1, "narrowing": 1,
}  # fmt: skip
PINNED_SHARES = {"terse pinned": 2, "changes pinned": 1, "walks pinned": 0.7}
_JUDGED_BY_FIRST = {"approaches", "walks", *PINNED_SHARES}
_HUNTS, _HUNT_STAKES = ("near", "far", "detour", "approaches"), (0.5, 0.8, 1.8)
_BEST, _SAMPLED = 150, (30, 20)  # Pictures in an example: the best, other candidates, and the rest.
_HOPELESS = 2e-3  # A target less likely than this is given up, as its sentence may be nonsense.
_MISS_COST, _SOFTNESS = 3.0, 0.7  # Of a right picture left off the page; the latter in log-odds.
_SHRINKAGE = {"collection": 5e-4, "subset": 4e-3}
_HEADER = "# Log-odds for each unit of a term. `python -m tools.fit_weights` writes this file.\n"


class Example(NamedTuple):
    terms: Terms
    goal: Terms
    is_right: np.ndarray
    stands_for: np.ndarray  # A sampled picture stands for the others like it that were left out.
    wants_many: bool
    turn: int


def example_of(page: Page, rng: np.random.Generator) -> Example | None:
    turn = page.talk.current_turn()
    ranker, scope = turn.ranker, turn.scope
    counts, everything = dict.fromkeys(scope.within or (), 1.0), ranker.gallery.names
    if scope.within is None:
        ranking = ranker.rank(scope, _BEST)
        counts = dict.fromkeys([hit.id for hit in ranking.hits], 1.0)
        counts |= dict.fromkeys(page.right, 1.0) if len(page.right) == 1 else {}
        others = {everything[row] for row in ranking.rows} - counts.keys()
        for pool, size in zip((others, {*everything} - others - {*counts}), _SAMPLED, strict=True):
            sampled = rng.permutation(sorted(pool))[:size].tolist()
            counts |= {name: len(pool) / len(sampled) for name in sampled}
    on_earlier_pages = {*page.talk.shown} - {*page.hits} if scope.within is None else set()
    gone = ranker.left_out(scope) | on_earlier_pages
    names = [name for name in counts if name not in gone]
    is_right = np.array([name in page.right for name in names])
    if is_right.all() or not is_right.any():
        return None
    terms, goal = ranker.terms_and_goal(scope, names, ranker.gallery.vectors(names))
    return Example(
        terms, goal, is_right, np.array([counts[n] for n in names]), len(page.right) > 1, page.turn
    )


def examples_of(photos: Collection, dialogues: Sequence[tasks.Task]) -> Iterator[Example]:
    composer, rng = open_composer(DEFAULT), np.random.default_rng(0)
    start = partial(SimulatedDialogue, composer.features_of(photos), composer)
    pages = (page for task in dialogues for page in task(start))
    return filter(None, (example_of(page, rng) for page in pages))


def _padded(arrays: Iterator[np.ndarray]) -> torch.Tensor:
    return pad_sequence([torch.tensor(each, dtype=torch.float32) for each in arrays], True)


def _columns(tables: Sequence[Terms], sizes: Sequence[int], names: Sequence[str]) -> torch.Tensor:
    """[examples, pictures, terms]"""
    pairs = zip(tables, map(np.zeros, sizes), strict=True)
    return _padded(
        np.stack([terms.get(name, zeros) for name in names], 1) for terms, zeros in pairs
    )


def _stakes(kind: str, examples: Sequence[Example]) -> torch.Tensor:
    """In a hunt, an early miss can be made good later, and a last one cannot."""
    by_turn = _HUNT_STAKES if kind.split()[0] in _HUNTS else (1.0,)
    stakes = torch.tensor([by_turn[min(each.turn, len(by_turn) - 1)] for each in examples])
    return stakes / stakes.sum()


def fit(
    by_kind: Mapping[str, Sequence[Example]], shares: Mapping[str, float], table: str
) -> dict[str, dict[str, float]]:
    """Makes the right pictures likely by softmax, and puts them on the page."""
    kinds = [kind for kind in shares for _ in by_kind[kind]]
    examples = [example for kind in shares for example in by_kind[kind]]
    share = torch.cat([shares[kind] * _stakes(kind, by_kind[kind]) for kind in shares])
    sizes = [len(each.is_right) for each in examples]
    elsewhere = {"same goal", *WEIGHTS[table]}
    by_hand = {name: w for name, w in WEIGHTS["set by hand"].items() if name not in elsewhere}
    terms = _columns([each.terms for each in examples], sizes, [*WEIGHTS[table], *by_hand])
    goal = _columns([each.goal for each in examples], sizes, [*WEIGHTS["same goal"]])
    has_goal = torch.tensor([[float(bool(each.goal))] for each in examples])
    right = _padded(each.is_right for each in examples) > 0
    stands_for = _padded(each.stands_for for each in examples)
    many = torch.tensor([each.wants_many for each in examples])
    last_place = torch.tensor([[0 if kind in _JUDGED_BY_FIRST else PAGE - 1] for kind in kinds])
    tables = [table, "same goal"] if has_goal.any() else [table]
    fitted = [torch.tensor([*WEIGHTS[name].values()], requires_grad=True) for name in tables]
    optimiser = torch.optim.LBFGS(fitted, max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        log_odds = terms @ torch.cat([fitted[0], torch.tensor([*by_hand.values()])])
        if has_goal.any():
            log_odds = log_odds + has_goal * softplus(goal @ fitted[1])
        log_odds = log_odds.masked_fill(stands_for == 0, -1e4)
        chance = (torch.softmax(log_odds + stands_for.clamp(min=1).log(), 1) * right).sum(1)
        rivals = log_odds.masked_fill(right & ~many[:, None], -1e4)
        threshold = rivals.topk(int(last_place.max()) + 1).values.gather(1, last_place)
        on_page = torch.sigmoid((log_odds - threshold) / _SOFTNESS)
        found = (on_page * right).sum(1)
        missed = torch.where(many, 2 * (1 - found / on_page.sum(1).clamp(min=0.1)), 1 - found)
        total = (_MISS_COST * missed - torch.log(chance + _HOPELESS)) @ share / share.sum()
        total = total + _SHRINKAGE[table] * torch.cat(fitted).square().sum()
        total.backward()
        return total.detach()

    optimiser.step(loss)
    rounded = ([round(weight, 1) for weight in each.tolist()] for each in fitted)
    return {n: dict(zip(WEIGHTS[n], w, strict=True)) for n, w in zip(tables, rounded, strict=True)}


def write(by_kind: Mapping[str, Sequence[Example]]) -> None:
    tables = WEIGHTS | fit(by_kind, SHARES, "collection") | fit(by_kind, PINNED_SHARES, "subset")
    lines = [_HEADER]
    for table, weights in tables.items():
        lines += [f"\n[{json.dumps(table)}]\n"]
        lines += [f"{json.dumps(name)} = {weight}\n" for name, weight in weights.items()]
    FILE.write_text("".join(lines), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/, the captions and the dialogues")
    folder = parser.parse_args().folder
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    photos, sample = Collection.open(folder / "images"), Collection.open("sample")
    on_sample = tasks.on_sample("fitted")
    dialogues = tasks.on_flickr(Flickr(folder), photos, "fitted") | on_sample
    by_kind = {}
    for kind in SHARES | PINNED_SHARES:
        by_kind[kind] = [*examples_of(sample if kind in on_sample else photos, dialogues[kind])]
        print(f"{kind}: {len(by_kind[kind])} pages", flush=True)
    write(by_kind)


if __name__ == "__main__":
    main()
