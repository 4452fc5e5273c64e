"""Scores for simulated dialogues, with memory on and off. docs/evaluation.md has the protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..datasets import Dataset, Pair
from ..encoders import TextImageEncoder, unit
from ..index import VectorIndex
from ..progress import Meter, OnProgress
from .findings import Run
from .metrics import Figures
from .simulated_dialogue import DEEPEST, SimulatedDialogue
from .simulated_user import PAGE, Line, replay
from .statistics import Clusters, Figure
from .tables import Table, tabulate

INTEGRAL = "best-rank integral"


@dataclass(frozen=True)
class DialogueScores:
    turns: int
    page: int
    table: Table


class DialogueOutcome(NamedTuple):
    """One value for each turn."""

    ranks: list[int]  # Of the goal, the chain's last target. Past DEEPEST where it cannot count.
    steps: list[bool]  # Whether that turn's own target was on the page.


def with_and_without_memory(name: str) -> tuple[str, str]:
    return name, f"{name}, memory off"


def follow(talk: SimulatedDialogue, chain: Sequence[Pair], eyes: VectorIndex) -> DialogueOutcome:
    """`eyes` holds the features by which the person sees which picture is most like another."""
    outcome = DialogueOutcome([], [])

    def choose(page: list[str], wanted: str) -> str:
        # A reference is never a result, so picking a later target would put it out of reach.
        later = {name for pair in chain[len(outcome.steps) :] for name in pair.targets}
        if wanted in page or not (offered := [name for name in page if name not in later]):
            return wanted
        seen = unit(eyes.vectors([wanted, *offered]) - eyes.mean)
        return offered[int(np.argmax(seen[1:] @ seen[0]))]

    lines = [Line(pair.sentence, pair.target or "") for pair in chain]
    for pair, page in zip(chain, replay(talk, lines, choose), strict=True):
        # Beyond the page, only a place better than the best so far changes any figure.
        within = max(PAGE, min([DEEPEST, *outcome.ranks]))
        outcome.ranks.append(talk.place_of(chain[-1].targets, within) or DEEPEST + 1)
        outcome.steps.append(any(name in page for name in pair.targets))
    return outcome


def dialogue_figures(outcomes: Sequence[DialogueOutcome]) -> Figures:
    ranks, steps = (np.array(part) for part in zip(*outcomes, strict=True))
    best, weights = np.minimum.accumulate(ranks, axis=1), np.ones(len(outcomes))
    marks = {"found by turn": best <= PAGE, "shown on turn": ranks <= PAGE, "step on turn": steps}
    figures = {
        f"{name} {turn}": Figure(100.0 * column, weights)
        for name, columns in marks.items()
        for turn, column in enumerate(columns.T, 1)
    }
    logs, spans = np.log(best), best.shape[1] - 1
    integral = np.trapezoid(logs, axis=1) / spans if spans else logs[:, 0]
    return figures | {INTEGRAL: Figure(integral, weights, is_percent=False)}


def score_dialogues(
    dataset: Dataset,
    chains: Sequence[Sequence[Pair]],
    runs: Mapping[str, Run],
    weight: float,
    progress: OnProgress | None = None,
) -> DialogueScores:
    # The same person talks to every composer, in whatever order they were named.
    spaces = (run.features for run in runs.values())
    eyes = min(spaces, key=lambda f: (not isinstance(f.encoder, TextImageEncoder), f.space)).index
    rows: dict[str, Figures] = {}
    for name, (composer, features, _) in runs.items():
        galleries = {
            category: replace(features, index=features.index.restricted(names))
            for category, names in dataset.galleries.items()
        }
        outcomes: dict[bool, list[DialogueOutcome]] = {True: [], False: []}
        meter = Meter(f"Dialogues with {composer.title}", len(chains), progress)
        for chain in chains:
            among, start = galleries.get(chain[0].category or "", features), chain[0].reference
            for memory, own in outcomes.items():  # Side by side, while the sentences are cached.
                talk = SimulatedDialogue(among, composer, start, memory=memory, weight=weight)
                own.append(follow(talk, chain, eyes))
            meter.advance()
        figures = map(dialogue_figures, outcomes.values())
        rows.update(zip(with_and_without_memory(name), figures, strict=True))
    clusters = Clusters([chain[0].cluster for chain in chains])
    table = tabulate(rows, clusters, np.ones(len(chains), bool))
    asked = [
        each
        for each in table.comparisons
        if {each.a, each.b} <= runs.keys() or (each.a, each.b) == with_and_without_memory(each.a)
    ]
    return DialogueScores(len(chains[0]), PAGE, replace(table, comparisons=asked))
