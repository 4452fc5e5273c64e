"""The full analysis of composers' rankings: scores, breakdowns and comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ..collection import Features
from ..composers import Composer
from ..datasets import Dataset
from ..progress import OnProgress
from .labels import Labels, groupings, labels_of
from .metrics import chance, convention_of, figures_of
from .ranked_pairs import RankedPair, TargetRanks, ranks_alone
from .statistics import Clusters, Estimate, Figure, Figures, Table, tabulate

PEOPLE = "people"  # The row of a study's judges.
EITHER = "either"  # The row of the pairs that the image or the words solve alone.
_HUMAN_FIGURE = "recall_subset@1"  # The one figure that a study measures.


class Run(NamedTuple):
    """One composer's answers to a dataset's pairs."""

    composer: Composer
    features: Features
    rankings: Sequence[RankedPair]
    without: tuple[str, ...] = ()  # The terms that were left out.


@dataclass(frozen=True)
class NeedsBoth:
    """How far the pairs need both the image and the words."""

    solved_by: dict[str, Estimate]  # The share that each input solves alone, and EITHER.
    rest: Table  # The composers on the pairs that neither solves.


@dataclass(frozen=True)
class Summary:
    """Every figure of an evaluation."""

    gallery: int  # How many pictures were ranked.
    missing: int  # Images that the gallery should have had. No pair names them.
    headline: Sequence[str]
    chance: dict[str, float]
    overall: Table
    breakdown: dict[str, dict[str, Table]]  # By label, and then by its value.
    needs_both: dict[str, NeedsBoth]  # By the figure that decides whether a pair is solved.
    people: Table | None  # With the composers, on the pairs that people have judged.


@dataclass(frozen=True)
class Findings:
    """A summary, and what is known of each pair.

    Each list is in the order of the dataset's pairs, all of which have a target.
    """

    dataset: Dataset
    runs: Mapping[str, Run]
    summary: Summary
    labels: Sequence[Labels]
    alone: Mapping[str, Sequence[TargetRanks]]  # By the input that was used alone.
    people: Mapping[int, float]


# The products here are small, and idle BLAS threads would spin and slow the text encoder.
@threadpool_limits.wrap(limits=1, user_api="blas")
def examine(
    dataset: Dataset,
    runs: Mapping[str, Run],
    people: Mapping[int, float],
    progress: OnProgress | None = None,
) -> Findings:
    """Analyse the `runs`, which are by composer name. Pairs without a target are left out.

    `people` holds, by pair id, the share of a study's judges who chose a right answer.
    """
    pairs = [pair for pair in dataset.pairs if pair.target]
    dataset = replace(dataset, pairs=pairs)
    runs = {name: _with_targets_only(run) for name, run in runs.items()}
    convention = convention_of(dataset)
    clusters = Clusters([pair.cluster for pair in pairs])
    labels = labels_of(pairs)
    features = [run.features for run in runs.values()]
    gallery_size = len(features[0].index)
    alone = ranks_alone(dataset, features, progress)

    figures = {name: figures_of(run.rankings, convention.depths) for name, run in runs.items()}
    plain_figures = {name: _plain_only(figures[name]) for name in runs}
    recalls = [figure for figure in convention.headline if figure.startswith("recall")]
    human_shares = [people.get(pair.id) for pair in pairs]
    summary = Summary(
        gallery=gallery_size,
        missing=len(dataset.dead_links),
        headline=convention.headline,
        chance=chance(dataset, gallery_size, convention.depths),
        overall=_overall(figures, runs, clusters, len(pairs)),
        breakdown=_breakdown(plain_figures, labels, clusters),
        needs_both={name: _needs_both(name, plain_figures, alone, clusters) for name in recalls},
        people=_beside_people(plain_figures, human_shares, clusters),
    )
    return Findings(dataset, runs, summary, labels, alone, people)


def _overall(
    rows: Mapping[str, Figures], runs: Mapping[str, Run], clusters: Clusters, pairs: int
) -> Table:
    table = tabulate(rows, clusters, np.ones(pairs, bool))
    comparisons = [
        each for each in table.comparisons if _differ_in_one_thing(runs[each.a], runs[each.b])
    ]
    return replace(table, comparisons=comparisons)


def _differ_in_one_thing(first: Run, second: Run) -> bool:
    """Either in their composers, or in that the second leaves out more."""
    if first.without == second.without:
        return True
    return first.composer is second.composer and set(first.without) < set(second.without)


def _with_targets_only(run: Run) -> Run:
    return run._replace(rankings=[ranking for ranking in run.rankings if ranking.pair.target])


def _plain_only(figures: Figures) -> Figures:
    """Leave out the average, the soft figures and each category's, which are not broken down."""
    return {name: figure for name, figure in figures.items() if "@" in name and " " not in name}


def _breakdown(
    rows: Mapping[str, Figures], all_labels: Sequence[Labels], clusters: Clusters
) -> dict[str, dict[str, Table]]:
    tables: dict[str, dict[str, Table]] = {}
    for label, values in groupings(all_labels).items():
        tables[label] = {}
        for value in values:
            has_value = np.array([value in labels.get(label, ()) for labels in all_labels])
            tables[label][value] = tabulate(rows, clusters, has_value, paired=False)
    return tables


def _needs_both(
    name: str,
    rows: Mapping[str, Figures],
    alone: Mapping[str, Sequence[TargetRanks]],
    clusters: Clusters,
) -> NeedsBoth:
    """Split the pairs by whether one input alone gets them right in the figure `name`."""
    first_row = next(iter(rows.values()))
    weights = first_row[name].weights
    applies = weights > 0
    solved = {}
    for single_input, ranks_of_pairs in alone.items():
        solved[single_input] = np.array([ranks.solves(name) for ranks in ranks_of_pairs])
    solved_by_either = np.logical_or.reduce(list(solved.values()))
    if len(solved) > 1:
        solved[EITHER] = solved_by_either
    shares = {solver: Figure(100.0 * marks, weights) for solver, marks in solved.items()}
    return NeedsBoth(
        solved_by=tabulate({name: shares}, clusters, applies).rows[name],
        rest=tabulate(_one_figure(rows, name), clusters, applies & ~solved_by_either),
    )


def _beside_people(
    rows: Mapping[str, Figures], human_shares: Sequence[float | None], clusters: Clusters
) -> Table | None:
    is_judged = np.array([share is not None for share in human_shares])
    if not is_judged.any():
        return None
    first_row = next(iter(rows.values()))
    percents = np.array([100 * (share or 0.0) for share in human_shares])
    human_figure = Figure(percents, first_row[_HUMAN_FIGURE].weights)
    with_people = {PEOPLE: {_HUMAN_FIGURE: human_figure}} | _one_figure(rows, _HUMAN_FIGURE)
    return tabulate(with_people, clusters, is_judged)


def _one_figure(rows: Mapping[str, Figures], name: str) -> dict[str, Figures]:
    return {row: {name: figures[name]} for row, figures in rows.items()}
