"""Fits the ranker's weights to simulated dialogues: `python -m tools.fit_weights FLICKR BOXES`.

It replays the "fitted" half of every kind of task with the shipped weights, fits new ones to all
the pages at once, and writes them. The pages depend on the weights, so run it until they settle.
With `--ablate` it writes nothing, and prints what each weight is worth. With `--only`, the other
weights stay as they are.
"""

import json
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.common import (
    PAGE,
    add_boxes_argument,
    flickr_parser,
    hide_warnings,
    open_with_parts,
    table,
)
from benchmarks.dialogue import tasks
from benchmarks.dialogue.boxes import Boxes, tasks_on
from benchmarks.dialogue.people import Page
from benchmarks.flickr import Flickr
from cirplant_core import Collection, Dialogue
from cirplant_core.composers import open_composer
from cirplant_core.ranking import Ranker, Scope
from cirplant_core.ranking.terms import SAME_GOAL, Table
from cirplant_core.ranking.weights import FILE, WEIGHTS, shipped_weights
from cirplant_core.training.weight_fitter import (
    Objective,
    RankedTurn,
    Weight,
    WeightFitter,
    Weights,
)


class Kind(NamedTuple):
    """How one kind of task counts in a fit."""

    share: float
    page_size: int = PAGE  # 1 where only the first result is judged.
    stakes: tuple[float, ...] = (1.0,)  # How much each turn counts. The last serves for the rest.


# In a hunt, an early miss can be made good later, and a last one cannot.
_HUNT_STAKES = (0.5, 0.8, 1.8)
KINDS: dict[Table, dict[str, Kind]] = {
    "collection": {
        "near": Kind(1.5, stakes=_HUNT_STAKES),
        "far": Kind(3, stakes=_HUNT_STAKES),
        "detour": Kind(2.5, stakes=_HUNT_STAKES),
        "approaches": Kind(2, page_size=1, stakes=_HUNT_STAKES),
        "terse": Kind(2.5),
        "changes": Kind(1.5),
        "wandering": Kind(2),
        "swaps": Kind(1),
        "swaps of who": Kind(1),
        "removals": Kind(1),
        "walks": Kind(0.5, page_size=1),
        "near by tapping": Kind(1.5, stakes=_HUNT_STAKES),
        "far by tapping": Kind(2, stakes=_HUNT_STAKES),
        "follow-up": Kind(0.5),
        "change after a pick": Kind(0.5),
        "words alone": Kind(0.5, stakes=_HUNT_STAKES),
        "after a pick": Kind(0.5),
        "removal and pick": Kind(0.5),
        "captions": Kind(1, page_size=1),
        "small things": Kind(1),
        "large things": Kind(1),
        "sides": Kind(1),
        "pointing": Kind(0.5),
        "no people": Kind(0.2),
        "no thing": Kind(0.3),
    },
    "subset": {
        "terse pinned": Kind(2, page_size=1),
        "changes pinned": Kind(1, page_size=1),
        "walks pinned": Kind(0.7, page_size=1),
        "captions pinned": Kind(1.5, page_size=1),
    },
}
_PENALTIES = {"collection": 5e-4, "subset": 4e-3}
_MISS_COST = 3.0
_HOPELESS_CHANCE = 2e-3  # A target that is less likely may have a sentence that is nonsense.
_STEPS = 80
_STEPS_TO_REFIT = 12

# A page is fitted on its best pictures, and on samples of the other candidates and of the rest.
_BEST = 150
_SAMPLED_CANDIDATES = 30
_SAMPLED_OTHERS = 20

_HEADER = "# Log-odds for each unit of a term. `python -m tools.fit_weights` writes this file.\n"


class Example(NamedTuple):
    """One page of one simulated dialogue."""

    dialogue: str  # Its kind, and its number among those of its kind.
    turn: RankedTurn


def replay(photos: Collection, name: str, kind: Kind, runs: Sequence[tasks.Task]) -> list[Example]:
    """The pages of one kind's dialogues. Their importances sum to the kind's share."""
    composer = open_composer()
    start = partial(Dialogue.in_memory, photos, composer)
    rng = np.random.default_rng(0)
    examples = []
    for number, task in enumerate(runs):
        for page in task(start):
            turn = _ranked_turn(page, kind, rng)
            if turn:
                examples.append(Example(f"{name} {number}", turn))
    return _scale_importances(examples, kind.share)


def _ranked_turn(page: Page, kind: Kind, rng: np.random.Generator) -> RankedTurn | None:
    """None if the pictures are all right or all wrong, since such a page teaches nothing."""
    search = page.talk.search()
    ranker = search.ranker
    stands_for = _sample_pictures(ranker, search.scope, page, rng)
    left_out = ranker.left_out(search.scope) | set(page.unjudged)
    names = [name for name in stands_for if name not in left_out]
    is_right = np.array([name in page.right for name in names])
    if is_right.all() or not is_right.any():
        return None
    rows = ranker.gallery.rows(names)
    return RankedTurn(
        terms=ranker.terms(search.scope, rows, ranker.gallery.at(rows)),
        is_right=is_right,
        stands_for=np.array([stands_for[name] for name in names]),
        importance=kind.stakes[min(page.turn, len(kind.stakes) - 1)],
        page_size=kind.page_size,
        wants_many=len(page.right) > 1,
    )


def _sample_pictures(
    ranker: Ranker, scope: Scope, page: Page, rng: np.random.Generator
) -> dict[str, float]:
    """The pictures to fit on, each with the number of pictures that it stands for."""
    if scope.within is not None:
        return dict.fromkeys(scope.within, 1.0)
    ranking = ranker.rank(scope, _BEST)
    stands_for = {hit.id: 1.0 for hit in ranking.hits}
    if len(page.right) == 1:
        stands_for |= dict.fromkeys(page.right, 1.0)
    every_name = ranker.gallery.names
    candidates = {every_name[row] for row in ranking.rows} - stands_for.keys()
    others = set(every_name) - candidates - stands_for.keys()
    for pool, size in ((candidates, _SAMPLED_CANDIDATES), (others, _SAMPLED_OTHERS)):
        sample = rng.permutation(sorted(pool))[:size].tolist()
        stands_for |= {name: len(pool) / len(sample) for name in sample}
    return stands_for


def _scale_importances(examples: Sequence[Example], total: float) -> list[Example]:
    factor = total / sum(example.turn.importance for example in examples)
    return [
        Example(dialogue, turn._replace(importance=factor * turn.importance))
        for dialogue, turn in examples
    ]


class TableFit:
    """The fit of one table to its examples. `weights` is the result.

    If `only` names any terms, just their weights are fitted.
    """

    def __init__(self, name: Table, examples: Sequence[Example], only: Sequence[str]) -> None:
        self._examples = _scale_importances(examples, 1)
        turns = [example.turn for example in self._examples]
        tables: list[Table] = [name]
        if any(SAME_GOAL in turn.terms for turn in turns):
            tables.append(SAME_GOAL)

        start: dict[Weight, float] = {}
        fixed: dict[Weight, float] = {}
        for table_name in tables:
            for term, value in shipped_weights(table_name).items():
                is_fitted = term in WEIGHTS[table_name] and (term in only or not only)
                (start if is_fitted else fixed)[Weight(table_name, term)] = value

        objective = Objective(
            penalty=_PENALTIES[name],
            rests_at_start=False,
            miss_cost=_MISS_COST,
            hopeless_chance=_HOPELESS_CHANCE,
        )
        self._fitter = WeightFitter(name, turns, objective, fixed=fixed)
        self.weights = self._fitter.fit(start, _STEPS)

    def worth(self, left_out: Weight) -> float:
        """By how many standard errors the loss grows without one weight, after a refit."""
        others = {weight: value for weight, value in self.weights.items() if weight != left_out}
        refitted = self._fitter.fit(others, _STEPS_TO_REFIT)
        growth = self._fitter.losses(refitted) - self._fitter.losses(self.weights)
        importances = np.array([example.turn.importance for example in self._examples])
        mean_growth = growth @ importances
        # The turns of one dialogue are not independent, so they count as one sample.
        dialogues = [example.dialogue for example in self._examples]
        _, dialogue_numbers = np.unique(dialogues, return_inverse=True)
        by_dialogue = np.bincount(dialogue_numbers, (growth - mean_growth) * importances)
        standard_error = float(np.linalg.norm(by_dialogue))
        return float(mean_growth / max(standard_error, 1e-9))


def print_worths(fit: TableFit) -> None:
    rows = {
        f"{weight.table}: {weight.term}": [f"{value:.1f}", f"{fit.worth(weight):.1f}"]
        for weight, value in fit.weights.items()
    }
    print(table(["weight", "fitted", "its worth, in standard errors"], rows), flush=True)


def weights_file_text(fitted: Weights) -> str:
    """The shipped file, with the fitted weights in place of its own."""
    lines = [_HEADER]
    for name, shipped in WEIGHTS.items():
        lines.append(f"\n[{json.dumps(name)}]\n")
        for term, shipped_value in shipped.items():
            value = fitted.get(Weight(name, term), shipped_value)
            lines.append(f"{json.dumps(term)} = {round(value, 1)}\n")
    return "".join(lines)


def main() -> None:
    parser = flickr_parser(__doc__)
    add_boxes_argument(parser)
    parser.add_argument("--only", nargs="+", default=[], metavar="TERM", help="fit these alone")
    parser.add_argument("--ablate", action="store_true", help="print each weight's worth instead")
    options = parser.parse_args()
    hide_warnings()
    flickr = Flickr(options.flickr)
    photos = open_with_parts(flickr.images)
    sample = open_with_parts("sample")
    boxes = Boxes(options.boxes)
    sources = [
        (photos, tasks.on_flickr(flickr, photos, "fitted")),
        (sample, tasks.on_sample("fitted")),
        (open_with_parts(boxes.images), tasks_on(boxes, boxes.kinds("fitted"))),
    ]

    fitted: dict[Weight, float] = {}
    for table_name, kinds in KINDS.items():
        examples = []
        for name, kind in kinds.items():
            collection, by_kind = next(source for source in sources if name in source[1])
            pages = replay(collection, name, kind, by_kind[name])
            print(f"{name}: {len(pages)} pages", flush=True)
            examples += pages
        fit = TableFit(table_name, examples, options.only)
        if options.ablate:
            print_worths(fit)
        fitted |= fit.weights
    if not options.ablate:
        FILE.write_text(weights_file_text(fitted), "utf-8")


if __name__ == "__main__":
    main()
