"""A simulated person, and the chains of a dataset's pairs that they follow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from ..datasets import Dataset, Pair
from ..errors import CirplantError
from ..index import Hit

PAGE = 12
MOST_TURNS = 10


class Talker(Protocol):
    def say(self, sentence: str, k: int) -> list[Hit]: ...
    def pick(self, id: str) -> None: ...
    def pin(self, ids: Iterable[str]) -> None: ...


class Line(NamedTuple):
    sentence: str
    wants: str  # The picture that it was written to lead to.


# Given a page and the picture that is wanted, says which to go on from.
Choose = Callable[[list[str], str], str]


def replay(talk: Talker, lines: Sequence[Line], choose: Choose) -> Iterator[list[str]]:
    """Each turn's page. The pick is made only when the next is asked for."""
    for number, line in enumerate(lines, 1):
        page = [hit.id for hit in talk.say(line.sentence, PAGE)]
        yield page
        if number < len(lines):
            talk.pick(choose(page, line.wants))


def chains(dataset: Dataset, turns: int) -> list[list[Pair]]:
    """One from each pair that starts any. A chain meets no picture twice."""

    def longest(chain: list[Pair]) -> list[Pair]:
        last, best = chain[-1], chain
        met = {chain[0].reference, *(name for pair in chain for name in pair.targets)}
        onward = dataset.by_reference.get(last.target or "", [])
        for pair in sorted(onward, key=lambda pair: pair.cluster != last.cluster):
            if len(best) == turns:
                break
            if pair.target and met.isdisjoint(pair.targets) and pair.category == last.category:
                best = max(best, longest([*chain, pair]), key=len)
        return best

    found = [longest([pair]) for pair in dataset.pairs if pair.target]
    if (most := max(map(len, found), default=0)) < turns:
        raise CirplantError(
            f"{dataset} has no chain of {turns} pairs, in which each one's target is the next "
            f"one's reference. Its longest has {most}: ask for at most --turns {most}."
        )
    return [chain for chain in found if len(chain) == turns]
