"""A dialogue that ranks as the app's does, but stores nothing and needs only features."""

from collections.abc import Iterable, Sequence
from typing import cast

from ..collection import Collection, Features
from ..collection.catalogue.catalogue import FileRecord
from ..composers import WEIGHT, Composer
from ..dialogue import actions as a
from ..dialogue.dialogue import SUGGESTIONS
from ..dialogue.history import History
from ..dialogue.picture import Picture
from ..dialogue.suggestions import Suggestion
from ..dialogue.turn import CurrentTurn
from ..index import Hit
from ..search import Searcher
from ..search.inputs import clean_sentence
from .ranked_pairs import first_place

_DEPTHS = (100, 1000)
DEEPEST = _DEPTHS[-1]


class _Unchanging:
    """All that a turn asks of a collection. No file moves, so a name can serve as its hash."""

    progress = None

    def __init__(self, features: Features) -> None:
        self.encoder = features.encoder

    def entry(self, name: str) -> FileRecord:
        return FileRecord(name, name, 0, name)

    def fingerprint(self, name: str) -> None:
        return None

    def follow(self, digest: str, name: str, fingerprint: None) -> str:
        return name


def _picture(name: str) -> Picture:
    return Picture(id=name, hash=name)


def _no_upload(digest: str) -> bytes:
    raise KeyError(digest)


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
        settings = a.Settings(composer=composer.name, memory=memory, weight=weight)
        picture = _picture(reference) if reference else None
        start = a.Start(collection="", picture=picture, settings=settings)
        self._history = History([a.LogEntry(step=0, actions=[start])])
        self._searcher, self._shown = Searcher(features, composer), a.Results()

    def _do(self, action: a.Action) -> None:
        self._history.add(a.LogEntry(step=self._history.head, actions=[action]))

    def current_turn(self) -> CurrentTurn:
        collection = cast(Collection, _Unchanging(self._searcher.features()))
        return CurrentTurn(collection, self._searcher, self._history, _no_upload)

    @property
    def shown(self) -> list[str]:
        """The results of this turn so far, on all its pages."""
        return [picture.id or "" for picture in self._shown.pictures]

    def _page(self, earlier: a.Results | None, k: int) -> list[Hit]:
        hits, self._shown = self.current_turn().extend(earlier, k)
        return hits

    def say(self, sentence: str, k: int) -> list[Hit]:
        self._do(a.Say(sentence=clean_sentence(sentence)))
        return self._page(None, k)

    def more(self, k: int) -> list[Hit]:
        return self._page(self._shown, k)

    def suggestions(self) -> list[Suggestion]:
        return self.current_turn().suggestions(self._shown, SUGGESTIONS)

    def choose(self, suggestion: Suggestion, k: int) -> list[Hit]:
        among = tuple(self._shown.pictures)
        self._do(a.Choose(phrase=suggestion.text, passed=suggestion._after, among=among))
        return self._page(None, k)

    def decline(self, k: int) -> list[Hit]:
        self._do(a.Decline(phrases=tuple(each.text for each in self.suggestions())))
        return self.more(k)

    def pick(self, id: str) -> None:
        among = [] if self._shown.pinned else self._shown.pictures
        self._do(a.Pick(picture=_picture(id), among=among))
        self._shown = a.Results()

    def pin(self, ids: Iterable[str]) -> None:
        self._do(a.Pin(pictures=[*map(_picture, dict.fromkeys(ids))]))

    def place_of(self, right: Sequence[str], within: int = DEEPEST) -> int | None:
        """How far down this turn's results one must read, if no further than `within`."""
        shown, names, turn = self._shown, self.shown, self.current_turn()
        for depth in _DEPTHS:  # As a person asks for more, so that the first page stays as it was.
            if len(names) < min(depth, within) and shown.has_more and not first_place(names, right):
                hits, shown = turn.extend(shown, depth - len(names))
                names += [hit.id for hit in hits]
        return first_place(names[:within], right)
