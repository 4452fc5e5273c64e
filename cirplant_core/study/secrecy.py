"""Which annotated pairs would give away an answer of a study."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ..datasets import Pair
from .design import Item


def _words(sentence: str) -> str:
    return " ".join(sentence.casefold().split())


def with_whole_subsets(pairs: Sequence[Pair], hidden: Callable[[Pair], bool]) -> set[int]:
    """The ids of the hidden pairs and their whole subsets, where a gap would reveal them."""
    found = [pair for pair in pairs if hidden(pair)]
    ids, subsets = {pair.id for pair in found}, {pair.subset for pair in found} - {None}
    return ids | {pair.id for pair in pairs if pair.subset in subsets}


class UnknownSecrets:
    """Hides every pair, for a study whose design cannot be read."""

    def hides(self, pair: Pair) -> bool:
        return True


class Secrets:
    """Decides what to hide without reading the targets, so that the gaps do not reveal them."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._sixes: dict[str, set[frozenset[str]]] = defaultdict(set)  # By each of their pictures.
        self._asked: set[tuple[str, str]] = set()  # A sentence and its reference.
        self._answers: set[tuple[str, str]] = set()  # A sentence and any of its six pictures.
        for item in items:
            six, sentence = frozenset([item.reference, *item.candidates]), _words(item.sentence)
            self._asked.add((sentence, item.reference))
            for picture in six:
                self._sixes[picture].add(six)
                self._answers.add((sentence, picture))

    def hides(self, pair: Pair) -> bool:
        """Whether the pair gives an answer away. One from an overlapping subset can do so too."""
        sentence, sixes = _words(pair.sentence), self._sixes.get(pair.reference, ())
        return (
            (sentence, pair.reference) in self._asked
            or (sentence, pair.target) in self._answers
            or any(pair.target in six or six == set(pair.members) for six in sixes)
        )
