"""Which annotated pairs would give away an answer of a study."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ..datasets import Pair
from .design import Item


def _words(sentence: str) -> str:
    return " ".join(sentence.casefold().split())


def with_whole_subsets(pairs: Sequence[Pair], hidden: Callable[[Pair], bool]) -> set[int]:
    """The ids of the hidden pairs and of the rest of their subsets, whose gaps would show them."""
    found = [pair for pair in pairs if hidden(pair)]
    ids, subsets = {pair.id for pair in found}, {pair.subset for pair in found} - {None}
    return ids | {pair.id for pair in pairs if pair.subset in subsets}


class UnknownSecrets:
    """Those of a study whose design cannot be read: any pair might be one of its own."""

    def hides(self, pair: Pair) -> bool:
        return True


class Secrets:
    """Never reads an item's target: what is hidden would otherwise point to it."""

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
        """Subsets overlap, so a pair from another one can still join two of an item's pictures."""
        sentence, sixes = _words(pair.sentence), self._sixes.get(pair.reference, ())
        return (
            (sentence, pair.reference) in self._asked
            or (sentence, pair.target) in self._answers
            or any(pair.target in six or six == set(pair.members) for six in sixes)
        )
