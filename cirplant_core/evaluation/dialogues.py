"""Simulated dialogues and their scores, with memory on and off. See docs/evaluation.md.

A simulated person follows a *chain* of a dataset's pairs, in which each target is the next pair's
reference. They say each sentence in turn, and pick the best picture that they are shown.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ..collection import Features
from ..composers import WEIGHT, Composer
from ..datasets import Dataset, Pair
from ..dialogue import Dialogue, moves
from ..encoders import TextImageEncoder, unit
from ..errors import CirplantError
from ..index import Hit, VectorIndex
from ..progress import Meter, OnProgress
from ..search import clean_sentence
from .findings import Run
from .ranked_pairs import first_place
from .statistics import Clusters, Comparison, Figure, Figures, Table, tabulate

PAGE = 12
MOST_TURNS = 10
INTEGRAL = "best-rank integral"
_READING_DEPTHS = (100, 1000)  # How many results have been read after each request for more.
DEEPEST = _READING_DEPTHS[-1]


def pair_chains(dataset: Dataset, turns: int) -> list[list[Pair]]:
    """One chain of `turns` pairs from each pair that can start one."""
    chains = [_longest_chain(dataset, [pair], turns) for pair in dataset.pairs if pair.target]
    longest = max(map(len, chains), default=0)
    if longest < turns:
        raise CirplantError(
            f"{dataset} has no chain of {turns} pairs, in which each one's target is the next "
            f"one's reference. Its longest has {longest}: ask for at most --turns {longest}."
        )
    return [chain for chain in chains if len(chain) == turns]


def _longest_chain(dataset: Dataset, start: list[Pair], turns: int) -> list[Pair]:
    """Extend `start` to at most `turns` pairs, meeting no picture twice."""
    last = start[-1]
    met = {start[0].reference}
    for pair in start:
        met.update(pair.targets)
    onward = dataset.by_reference.get(last.target or "", [])
    same_subset_first = sorted(onward, key=lambda pair: pair.cluster != last.cluster)
    best = start
    for pair in same_subset_first:
        if len(best) == turns:
            break
        if pair.target and met.isdisjoint(pair.targets) and pair.category == last.category:
            extended = _longest_chain(dataset, [*start, pair], turns)
            best = max(best, extended, key=len)
    return best


class Talker(Protocol):
    """What a simulated person needs of a dialogue."""

    def say(self, sentence: str, k: int) -> list[Hit]: ...
    def pick(self, id: str) -> None: ...
    def pin(self, ids: Iterable[str]) -> None: ...


class SimulatedDialogue:
    """A dialogue for a dataset's sentences, which stores nothing and needs only features."""

    def __init__(
        self,
        features: Features,
        composer: Composer,
        reference: str | None,
        *,
        memory: bool = True,
        weight: float = WEIGHT,
    ) -> None:
        self._talk = Dialogue.in_memory(features, composer, reference, memory=memory, weight=weight)
        self._hits: list[Hit] = []

    def say(self, sentence: str, k: int) -> list[Hit]:
        """Return the best k pictures for a sentence that is taken as plain words.

        Its writer saw no numbered results, so "number 3" is something in the picture.
        """
        sentence = clean_sentence(sentence)
        page = self._talk.apply(moves.Say(sentence=sentence, words=sentence), k=k)
        self._hits = page.hits
        return self._hits

    def pick(self, id: str) -> None:
        self._talk.pick(id)

    def pin(self, ids: Iterable[str]) -> None:
        self._talk.pin(ids)

    def place_of(self, right: Sequence[str], within: int = DEEPEST) -> int | None:
        """The place of the first right answer in this turn's results. None if beyond `within`."""
        names = [hit.id for hit in self._hits]
        # Ask a copy for more, as a person would, so that the first page stays as it was.
        copy = self._talk.draft()
        for depth in _READING_DEPTHS:
            if len(names) < min(depth, within) and not first_place(names, right):
                names += [hit.id for hit in copy.more(depth - len(names))]
        return first_place(names[:within], right)


class Line(NamedTuple):
    sentence: str
    wants: str  # The picture that the sentence was written to lead to.


# Given a page's ids and the picture that is wanted, returns the picture to pick.
Choose = Callable[[list[str], str], str]


def replay(talk: Talker, lines: Sequence[Line], choose: Choose) -> Iterator[list[str]]:
    """Yield each turn's results. A pick is made only when the next turn is asked for."""
    for number, line in enumerate(lines, 1):
        page = [hit.id for hit in talk.say(line.sentence, PAGE)]
        yield page
        if number < len(lines):
            talk.pick(choose(page, line.wants))


class DialogueOutcome(NamedTuple):
    """How one simulated dialogue went, with a value for each turn."""

    ranks: list[int]  # Of the chain's last target, or more than DEEPEST if it is too far down.
    steps: list[bool]  # Whether that turn's own target was on the page.


def follow_chain(
    talk: SimulatedDialogue, chain: Sequence[Pair], likeness_index: VectorIndex
) -> DialogueOutcome:
    """Replay one chain. The person judges how alike two pictures are by `likeness_index`."""
    outcome = DialogueOutcome(ranks=[], steps=[])

    def choose(page: list[str], wanted: str) -> str:
        # A reference is never a result, so picking a later target would put it out of reach.
        later_pairs = chain[len(outcome.steps) :]
        later_targets = {name for pair in later_pairs for name in pair.targets}
        offered = [name for name in page if name not in later_targets]
        if wanted in page or not offered:
            return wanted
        vectors = unit(likeness_index.vectors([wanted, *offered]) - likeness_index.mean)
        likeness_to_wanted = vectors[1:] @ vectors[0]
        return offered[int(np.argmax(likeness_to_wanted))]

    lines = [Line(pair.sentence, pair.target or "") for pair in chain]
    for pair, page in zip(chain, replay(talk, lines, choose), strict=True):
        # Beyond the page, only a place better than the best so far changes any figure.
        best_so_far = min([DEEPEST, *outcome.ranks])
        place = talk.place_of(chain[-1].targets, within=max(PAGE, best_so_far))
        outcome.ranks.append(place or DEEPEST + 1)
        outcome.steps.append(any(name in page for name in pair.targets))
    return outcome


def dialogue_figures(outcomes: Sequence[DialogueOutcome]) -> Figures:
    """Three figures for each turn, such as "found by turn 2", and INTEGRAL."""
    # These arrays have a row for each dialogue and a column for each turn.
    ranks = np.array([outcome.ranks for outcome in outcomes])
    best_ranks = np.minimum.accumulate(ranks, axis=1)
    successes = {
        "found by turn": best_ranks <= PAGE,
        "shown on turn": ranks <= PAGE,
        "step on turn": np.array([outcome.steps for outcome in outcomes]),
    }
    weights = np.ones(len(outcomes))
    figures = {}
    for name, by_turn in successes.items():
        for turn, succeeded in enumerate(by_turn.T, 1):
            figures[f"{name} {turn}"] = Figure(100.0 * succeeded, weights)

    log_ranks = np.log(best_ranks)
    spans = ranks.shape[1] - 1
    integral = np.trapezoid(log_ranks, axis=1) / spans if spans else log_ranks[:, 0]
    figures[INTEGRAL] = Figure(integral, weights, is_percent=False)
    return figures


@dataclass(frozen=True)
class DialogueScores:
    """The table has two rows for each composer: its name, and `without_memory` of its name."""

    turns: int
    page: int  # Results on each turn.
    table: Table


def without_memory(name: str) -> str:
    return f"{name}, memory off"


def score_dialogues(
    dataset: Dataset,
    chains: Sequence[Sequence[Pair]],
    runs: Mapping[str, Run],
    weight: float,
    progress: OnProgress | None = None,
) -> DialogueScores:
    """Follow every chain with each composer of `runs`, once with memory and once without."""
    likeness_index = _likeness_index(runs.values())
    rows: dict[str, Figures] = {}
    for name, run in runs.items():
        galleries = {
            category: replace(run.features, index=run.features.index.restricted(names))
            for category, names in dataset.galleries.items()
        }
        outcomes: dict[bool, list[DialogueOutcome]] = {True: [], False: []}  # By memory.
        meter = Meter(f"Dialogues with {run.composer.title}", len(chains), progress)
        for chain in chains:
            features = galleries.get(chain[0].category or "", run.features)
            for memory in (True, False):  # One after the other, while the sentences are cached.
                talk = SimulatedDialogue(
                    features, run.composer, chain[0].reference, memory=memory, weight=weight
                )
                outcomes[memory].append(follow_chain(talk, chain, likeness_index))
            meter.advance()
        rows[name] = dialogue_figures(outcomes[True])
        rows[without_memory(name)] = dialogue_figures(outcomes[False])

    def differs_in_one_thing(comparison: Comparison) -> bool:
        both_have_memory = comparison.a in runs and comparison.b in runs
        return both_have_memory or comparison.b == without_memory(comparison.a)

    clusters = Clusters([chain[0].cluster for chain in chains])
    table = tabulate(rows, clusters, np.ones(len(chains), bool))
    comparisons = list(filter(differs_in_one_thing, table.comparisons))
    return DialogueScores(len(chains[0]), PAGE, replace(table, comparisons=comparisons))


def _likeness_index(runs: Iterable[Run]) -> VectorIndex:
    """The same person must talk to every composer, in whatever order they were named."""
    spaces = [run.features for run in runs]
    spaces_with_text = [each for each in spaces if isinstance(each.encoder, TextImageEncoder)]
    return min(spaces_with_text or spaces, key=lambda features: features.space).index
