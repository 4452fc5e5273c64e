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
from .metrics import Figures, chance, convention_of, figures_of
from .ranked_pairs import RankedPair
from .shortcuts import TargetRanks, ranks_alone
from .statistics import Clusters, Figure
from .tables import Estimate, Table, tabulate

PEOPLE = "people"
EITHER = "either"
_JUDGED_BY = "recall_subset@1"


class Run(NamedTuple):
    composer: Composer
    features: Features
    rankings: Sequence[RankedPair]


@dataclass(frozen=True)
class NeedsBoth:
    solved_by: dict[str, Estimate]  # The share that each input solves alone, and either.
    rest: Table


@dataclass(frozen=True)
class Summary:
    gallery: int
    missing: int  # Images that the gallery should have had. No pair names them.
    headline: Sequence[str]
    chance: dict[str, float]
    overall: Table
    breakdown: dict[str, dict[str, Table]]  # By label, and then by its value.
    needs_both: dict[str, NeedsBoth]  # By the figure that says what solving is.
    people: Table | None  # With the composers, on the pairs that people have judged.


@dataclass(frozen=True)
class Findings:
    """Each list is in the order of the dataset's pairs, all of which have a target."""

    dataset: Dataset
    runs: Mapping[str, Run]
    summary: Summary
    labels: Sequence[Labels]
    alone: Mapping[str, Sequence[TargetRanks]]
    people: Mapping[int, float]


# The products here are small, and idle BLAS threads would spin and slow the text encoder.
@threadpool_limits.wrap(limits=1, user_api="blas")
def examine(
    dataset: Dataset,
    runs: Mapping[str, Run],
    people: Mapping[int, float],
    progress: OnProgress | None = None,
) -> Findings:
    """`people` holds, by pair id, the share of a study's judges who chose a right answer."""
    dataset = replace(dataset, pairs=[pair for pair in dataset.pairs if pair.target])
    runs = {
        name: run._replace(rankings=[each for each in run.rankings if each.pair.target])
        for name, run in runs.items()
    }
    (depths, headline), pairs = convention_of(dataset), dataset.pairs
    figures = {name: figures_of(run.rankings, depths) for name, run in runs.items()}
    clusters, labels = Clusters([pair.cluster for pair in pairs]), labels_of(pairs)
    features = [run.features for run in runs.values()]
    alone, size = ranks_alone(dataset, features, progress), len(features[0].index)
    # Soft figures and those of categories are not broken down further.
    asked = [name for name in next(iter(figures.values())) if "@" in name and " " not in name]
    plain = {
        row: {name: figure for name, figure in own.items() if name in asked}
        for row, own in figures.items()
    }

    def group(label: str, value: str) -> Table:
        among = np.array([value in each.get(label, ()) for each in labels])
        return tabulate(plain, clusters, among, paired=False)

    summary = Summary(
        gallery=size,
        missing=len(dataset.dead_links),
        headline=headline,
        chance=chance(dataset, size, depths),
        overall=tabulate(figures, clusters, np.ones(len(pairs), bool)),
        breakdown={
            label: {value: group(label, value) for value in values}
            for label, values in groupings(labels).items()
        },
        needs_both={
            name: _needs_both(name, plain, alone, clusters)
            for name in headline
            if name.startswith("recall")
        },
        people=_beside_people(plain, [people.get(pair.id) for pair in pairs], clusters),
    )
    return Findings(dataset, runs, summary, labels, alone, people)


def _needs_both(
    name: str,
    figures: Mapping[str, Figures],
    alone: Mapping[str, Sequence[TargetRanks]],
    clusters: Clusters,
) -> NeedsBoth:
    rows = {row: {name: own[name]} for row, own in figures.items()}
    weights = next(iter(figures.values()))[name].weights
    solved = {half: np.array([each.solves(name) for each in own]) for half, own in alone.items()}
    either, applies = np.logical_or.reduce([*solved.values()]), weights > 0
    if len(solved) > 1:
        solved[EITHER] = either
    shares = {half: Figure(100.0 * marks, weights) for half, marks in solved.items()}
    solved_by = tabulate({name: shares}, clusters, applies).rows[name]
    return NeedsBoth(solved_by, tabulate(rows, clusters, applies & ~either))


def _beside_people(
    figures: Mapping[str, Figures], shares: Sequence[float | None], clusters: Clusters
) -> Table | None:
    if not (judged := np.array([share is not None for share in shares])).any():
        return None
    rows = {row: {_JUDGED_BY: own[_JUDGED_BY]} for row, own in figures.items()}
    values = np.array([100 * (share or 0.0) for share in shares])
    theirs = next(iter(rows.values()))[_JUDGED_BY]._replace(values=values)
    return tabulate({PEOPLE: {_JUDGED_BY: theirs}, **rows}, clusters, judged)
