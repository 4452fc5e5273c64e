"""Which annotated pairs would give away an answer of a study."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ..datasets import Pair
from .design import Item


class Secrets:
    """Decides what to hide without reading the items' targets, so that the gaps reveal none."""

    def __init__(self, items: Iterable[Item]) -> None:
        # An item's *six* is its reference and its five candidates.
        self._sixes_by_picture = defaultdict[str, set[frozenset[str]]](set)
        self._references_by_sentence = defaultdict[str, set[str]](set)
        self._pictures_by_sentence = defaultdict[str, set[str]](set)
        for item in items:
            six = frozenset([item.reference, *item.candidates])
            sentence = _normalised(item.sentence)
            self._references_by_sentence[sentence].add(item.reference)
            self._pictures_by_sentence[sentence].update(six)
            for picture in six:
                self._sixes_by_picture[picture].add(six)

    def hides(self, pair: Pair) -> bool:
        """Whether the pair gives an answer away. One from an overlapping subset can do so too."""
        sentence = _normalised(pair.sentence)
        if pair.reference in self._references_by_sentence.get(sentence, ()):
            return True
        if pair.target in self._pictures_by_sentence.get(sentence, ()):
            return True
        sixes = self._sixes_by_picture.get(pair.reference, ())
        return any(pair.target in six or six == set(pair.members) for six in sixes)


class UnknownSecrets:
    """Hides every pair, for a study whose design cannot be read."""

    def hides(self, pair: Pair) -> bool:
        return True


def _normalised(sentence: str) -> str:
    return " ".join(sentence.casefold().split())


def with_whole_subsets(pairs: Sequence[Pair], is_hidden: Callable[[Pair], bool]) -> set[int]:
    """The ids of the hidden pairs and of the rest of their subsets, where a gap would show."""
    hidden = [pair for pair in pairs if is_hidden(pair)]
    hidden_subsets = {pair.subset for pair in hidden if pair.subset is not None}
    in_hidden_subsets = [pair for pair in pairs if pair.subset in hidden_subsets]
    return {pair.id for pair in hidden + in_hidden_subsets}
