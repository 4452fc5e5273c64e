"""A dialogue for a dataset's sentences, which stores nothing and needs only features."""

from collections.abc import Iterable, Sequence

from ..collection import Features
from ..composers import WEIGHT, Composer
from ..dialogue import Dialogue, moves
from ..index import Hit
from ..search.inputs import clean_sentence
from .ranked_pairs import first_place

_DEPTHS = (100, 1000)
DEEPEST = _DEPTHS[-1]


class SimulatedDialogue:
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
        """Its writer saw no numbered results, so "number 3" is something in the picture."""
        sentence = clean_sentence(sentence)
        self._hits = self._talk.apply(moves.Say(sentence=sentence, words=sentence), k=k).hits
        return self._hits

    def pick(self, id: str) -> None:
        self._talk.pick(id)

    def pin(self, ids: Iterable[str]) -> None:
        self._talk.pin(ids)

    def place_of(self, right: Sequence[str], within: int = DEEPEST) -> int | None:
        """How far down this turn's results one must read, if no further than `within`."""
        names = [hit.id for hit in self._hits]
        reading_on = self._talk.draft()
        for depth in _DEPTHS:  # As a person asks for more, so that the first page stays as it was.
            if len(names) < min(depth, within) and not first_place(names, right):
                names += [hit.id for hit in reading_on.more(depth - len(names))]
        return first_place(names[:within], right)
