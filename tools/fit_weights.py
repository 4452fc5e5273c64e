"""Fits the ranker's weights to simulated dialogues: `python -m tools.fit_weights FLICKR_FOLDER`.

It replays the "fitted" half of every kind of task with today's weights, fits new ones to all the
pages at once, and writes them. The pages depend on the weights, so run it until they settle.
With `--ablate` it writes nothing, and prints what each weight is worth.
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
from benchmarks.common import PAGE, table
from benchmarks.flickr import Flickr
from benchmarks.people import Page
from cirplant_core import Collection, Dialogue
from cirplant_core.composers import DEFAULT, open_composer
from cirplant_core.composers.evidence import Terms
from cirplant_core.ranking.terms import SAME_GOAL, TERMS, Table
from cirplant_core.ranking.weights import FILE, WEIGHTS, shipped_weights

# How much each kind of task counts, for each table that is fitted.
SHARES: dict[Table, dict[str, float]] = {
    "collection": {
        "near": 1.5, "far": 3, "detour": 2.5, "approaches": 2, "terse": 2.5, "changes": 1.5,
        "wandering": 2, "swaps": 1, "swaps of who": 1, "removals": 1, "walks": 0.5,
        "near by tapping": 1.5, "far by tapping": 2,
        "follow-up": 0.5, "change after a pick": 0.5, "words alone": 0.5,
        "after a pick": 0.5, "removal and pick": 0.5,
    },
    "subset": {"terse pinned": 2, "changes pinned": 1, "walks pinned": 0.7},
}  # fmt: skip
_JUDGED_BY_FIRST = {"approaches", "walks", *SHARES["subset"]}
_HUNTS = ("near", "far", "detour", "approaches", "words")
_HUNT_STAKES = (0.5, 0.8, 1.8)
_BEST = 150  # An example has so many of the best pictures,
_SAMPLED = (30, 20)  # and so many of the other candidates and of the rest.
_HOPELESS = 2e-3  # A target less likely than this is given up, as its sentence may be nonsense.
_MISS_COST = 3.0  # Of a right picture that is left off the page.
_SOFTNESS = 0.7  # Of the page's edge, in log-odds.
_SHRINKAGE = {"collection": 5e-4, "subset": 4e-3}
_HEADER = "# Log-odds for each unit of a term. `python -m tools.fit_weights` writes this file.\n"


class Example(NamedTuple):
    kind: str
    dialogue: int  # Its number among those of its kind.
    turn: int
    terms: Terms
    is_right: np.ndarray
    stands_for: np.ndarray  # A sampled picture stands for the others like it that were left out.
    wants_many: bool


class Weight(NamedTuple):
    table: str
    term: str


def example_of(kind: str, dialogue: int, page: Page, rng: np.random.Generator) -> Example | None:
    search = page.talk.search()
    ranker, scope = search.ranker, search.scope
    everything = ranker.gallery.names
    counts = dict.fromkeys(scope.within or (), 1.0)
    if scope.within is None:
        ranking = ranker.rank(scope, _BEST)
        counts = dict.fromkeys([hit.id for hit in ranking.hits], 1.0)
        counts |= dict.fromkeys(page.right, 1.0) if len(page.right) == 1 else {}
        others = {everything[row] for row in ranking.rows} - counts.keys()
        for pool, size in zip((others, {*everything} - others - {*counts}), _SAMPLED, strict=True):
            sampled = rng.permutation(sorted(pool))[:size].tolist()
            counts |= {name: len(pool) / len(sampled) for name in sampled}
    gone = ranker.left_out(scope)
    names = [name for name in counts if name not in gone]
    is_right = np.array([name in page.right for name in names])
    if is_right.all() or not is_right.any():
        return None
    rows = ranker.gallery.rows(names)
    terms = ranker.terms(scope, rows, ranker.gallery.at(rows))
    stands_for = np.array([counts[name] for name in names])
    return Example(kind, dialogue, page.turn, terms, is_right, stands_for, len(page.right) > 1)


def examples_of(photos: Collection, kind: str, dialogues: Sequence[tasks.Task]) -> list[Example]:
    composer = open_composer(DEFAULT)
    rng = np.random.default_rng(0)
    start = partial(Dialogue.in_memory, composer.features_of(photos), composer)
    examples = (
        example_of(kind, number, page, rng)
        for number, task in enumerate(dialogues)
        for page in task(start)
    )
    return [example for example in examples if example]


def _padded(arrays: Iterator[np.ndarray]) -> torch.Tensor:
    return pad_sequence([torch.tensor(each, dtype=torch.float32) for each in arrays], True)


class Problem:
    """One table's examples as tensors. The fit makes the right pictures likely, and on the page."""

    def __init__(self, name: Table, by_kind: Mapping[str, Sequence[Example]]) -> None:
        self._name = name
        examples = [example for kind in SHARES[name] for example in by_kind[kind]]
        self._terms = [term.name for term in TERMS if term.name not in (SAME_GOAL, "latest")]
        self._values = _padded(self._columns(example) for example in examples)
        self._has_goal = torch.tensor([[float(SAME_GOAL in each.terms)] for each in examples])
        self._right = _padded(each.is_right for each in examples) > 0
        self._stands_for = _padded(each.stands_for for each in examples)
        self._many = torch.tensor([each.wants_many for each in examples])
        places = [[0 if each.kind in _JUDGED_BY_FIRST else PAGE - 1] for each in examples]
        self._last_place = torch.tensor(places)
        shares = torch.cat([SHARES[name][kind] * _stakes(by_kind[kind]) for kind in SHARES[name]])
        self._shares = shares / shares.sum()
        dialogues = [f"{each.kind} {each.dialogue}" for each in examples]
        self._dialogues = np.unique(dialogues, return_inverse=True)[1]
        self._tables: list[Table] = [name, SAME_GOAL] if self._has_goal.any() else [name]

    def _columns(self, example: Example) -> np.ndarray:
        absent = np.zeros(len(example.is_right))
        return np.stack([example.terms.get(name, absent) for name in self._terms], axis=1)

    def shipped(self) -> dict[Weight, float]:
        """Those that are fitted, which leaves out the ones that are set by hand."""
        return {Weight(name, term): w for name in self._tables for term, w in WEIGHTS[name].items()}

    def losses(self, weights: Mapping[Weight, torch.Tensor | float]) -> torch.Tensor:
        """For each example. A fitted weight that is not given is 0."""

        def weight(name: Table, term: str) -> torch.Tensor:
            by_hand = 0.0 if term in WEIGHTS[name] else shipped_weights(name).get(term, 0.0)
            return torch.as_tensor(weights.get(Weight(name, term), by_hand))

        own = torch.stack([weight(self._name, term) for term in self._terms])
        log_odds = self._values @ own
        if SAME_GOAL in self._tables:
            composers = {term.name for term in TERMS if term.values is None}
            latest = own * torch.tensor([term in composers for term in self._terms])
            goal = torch.stack([weight(SAME_GOAL, term) for term in self._terms])
            goal = goal + weight(SAME_GOAL, "latest") * latest
            log_odds = log_odds + self._has_goal * softplus(self._values @ goal)
        log_odds = log_odds.masked_fill(self._stands_for == 0, -1e4)
        chances = torch.softmax(log_odds + self._stands_for.clamp(min=1).log(), 1)
        rivals = log_odds.masked_fill(self._right & ~self._many[:, None], -1e4)
        edge = rivals.topk(int(self._last_place.max()) + 1).values.gather(1, self._last_place)
        on_page = torch.sigmoid((log_odds - edge) / _SOFTNESS)
        found = (on_page * self._right).sum(1)
        share = found / on_page.sum(1).clamp(min=0.1)
        missed = torch.where(self._many, 2 * (1 - share), 1 - found)
        return _MISS_COST * missed - torch.log((chances * self._right).sum(1) + _HOPELESS)

    def fit(self, start: Mapping[Weight, float], steps: int = 80) -> dict[Weight, float]:
        values = torch.tensor(list(start.values()), requires_grad=True)
        optimiser = torch.optim.LBFGS([values], max_iter=steps, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimiser.zero_grad()
            total = self.losses(dict(zip(start, values, strict=True))) @ self._shares
            total = total + _SHRINKAGE[self._name] * values.square().sum()
            total.backward()
            return total.detach()

        optimiser.step(loss)
        return dict(zip(start, values.tolist(), strict=True))

    def worth(self, weights: Mapping[Weight, float], left_out: Weight) -> float:
        """By how many standard errors the loss grows without one weight, after a refit."""
        others = self.fit({each: w for each, w in weights.items() if each != left_out}, steps=12)
        growth = (self.losses(others) - self.losses(weights)).numpy()
        shares = self._shares.numpy()
        mean = growth @ shares
        # The turns of one dialogue go together.
        error = np.linalg.norm(np.bincount(self._dialogues, (growth - mean) * shares))
        return float(mean / max(error, 1e-9))


def _stakes(examples: Sequence[Example]) -> torch.Tensor:
    """In a hunt, an early miss can be made good later, and a last one cannot."""
    by_turn = _HUNT_STAKES if examples[0].kind.split()[0] in _HUNTS else (1.0,)
    stakes = torch.tensor([by_turn[min(each.turn, len(by_turn) - 1)] for each in examples])
    return stakes / stakes.sum()


def write(fitted: Mapping[Weight, float]) -> None:
    lines = [_HEADER]
    for name, weights in WEIGHTS.items():
        lines.append(f"\n[{json.dumps(name)}]\n")
        for term, weight in weights.items():
            lines.append(
                f"{json.dumps(term)} = {round(fitted.get(Weight(name, term), weight), 1)}\n"
            )
    FILE.write_text("".join(lines), "utf-8")


def ablate(problem: Problem, fitted: Mapping[Weight, float]) -> None:
    rows = {
        f"{each.table}: {each.term}": [f"{value:.1f}", f"{problem.worth(fitted, each):.1f}"]
        for each, value in fitted.items()
    }
    print(table(["weight", "fitted", "its worth, in standard errors"], rows), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/, the captions and the dialogues")
    parser.add_argument("--ablate", action="store_true")
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    photos = Collection.open(options.folder / "images")
    sample = Collection.open("sample")
    on_sample = tasks.on_sample("fitted")
    dialogues = tasks.on_flickr(Flickr(options.folder), photos, "fitted") | on_sample
    fitted: dict[Weight, float] = {}
    for name, shares in SHARES.items():
        by_kind = {}
        for kind in shares:
            by_kind[kind] = examples_of(
                sample if kind in on_sample else photos, kind, dialogues[kind]
            )
            print(f"{kind}: {len(by_kind[kind])} pages", flush=True)
        problem = Problem(name, by_kind)
        weights = problem.fit(problem.shipped())
        if options.ablate:
            ablate(problem, weights)
        fitted |= weights
    if not options.ablate:
        write(fitted)


if __name__ == "__main__":
    main()
