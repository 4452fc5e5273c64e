"""Finding a picture by turns: say what should differ, pick a result, go on from there."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from ..collection import Collection
from ..composers import Composer, open_composer, reopen_composer
from ..datasets import Location
from ..errors import CirplantError
from ..index import Hit
from ..ranking.phrases.vocabulary import is_ready, known
from ..search import Reference
from ..search.inputs import check_request, checked_box, clean_sentence
from . import actions as a
from .export import exported
from .filters import saying
from .history import History
from .picture import Picture
from .picture_ids import current_id, current_ids, is_about, picture_of
from .rework import repeating, taking_back
from .store import Visitor
from .stored_dialogue import StoredDialogue
from .suggestions import Suggestion

MAX_PINS = 100
MAX_EXPIRING = 2000  # Of the dialogues that have a lifetime, the oldest beyond this count go early.
SUGGESTIONS = 8
_REMEMBERED_SHOWN = 48


def going_on(now: History) -> list[a.Action]:
    """More results before any sentence are those of the empty one."""
    return [a.Say(sentence="")] if now.step.sentence is None else []


class Dialogue(StoredDialogue):
    """Every change is on disk when its method returns, and one that fails changes nothing.

    Several threads and processes may work on one dialogue: each method goes on from the latest
    change. Members that docs/python.md leaves out are internal.
    """

    def __init__(
        self,
        collection: Collection,
        reference: Reference = None,
        *,
        composer: Location | Composer | None = None,
        memory: bool = True,
        dates_and_places: bool = True,
        lifetime: float | None = None,
        _visitor: Visitor | None = None,
        _settings: a.Settings | None = None,
    ) -> None:
        self._attach(collection, secrets.token_urlsafe(16))
        self.reads_filters = dates_and_places
        if lifetime is not None:
            _visitor = Visitor("", lifetime)
            self._store.expire(MAX_EXPIRING - 1)
        self._composer = open_composer(composer, on=collection.location)
        picture = self.admit(reference)
        settings = _settings or a.Settings(composer=self._composer.name, memory=memory)
        start = a.Start(collection=collection.key, picture=picture, settings=settings)
        self._store.create(self.id, a.LogEntry(step=0, actions=[start]), self._unsaved, _visitor)
        self._unsaved.clear()
        self.history, _, self.owner = self._store.load(self.id)

    @classmethod
    def resume(
        cls, collection: Collection, id: str, *, composer: Location | Composer | None = None
    ) -> "Dialogue":
        talk = cls.__new__(cls)
        talk._attach(collection, id)
        talk.history, _, talk.owner = talk._store.load(id)
        if not is_about(collection, talk.history):
            raise CirplantError("This dialogue is about another collection. Open that one.")
        stored, on = talk.history.settings.composer, collection.location
        talk._composer = open_composer(composer, on=on) if composer else reopen_composer(stored, on)
        return talk

    @property
    def reference(self) -> str | None:
        """The reference's id. None for an upload, a missing picture or words alone."""
        return current_id(self.collection, self.history.reference)

    @property
    def pinned(self) -> list[str]:
        return current_ids(self.collection, self.history.pins)

    def say(self, sentence: str, k: int = 12, *, weight: float | None = None) -> list[Hit]:
        """The best k for this turn. A second call before a pick rewords the turn."""
        check_request(k, weight)
        weighing = [] if weight is None else [a.Configure(weight=weight)]
        return self.act(lambda now: [*weighing, self.saying(now, sentence)], k=k)

    def more(self, k: int = 12) -> list[Hit]:
        """The next page of this turn's results."""
        check_request(k)
        return self.act(going_on, k=k)

    def shown(self, k: int = 12) -> list[str]:
        """The ids of the best k where the dialogue stands, as after a pick, a pin or an undo."""
        check_request(k)
        results = self.results(k)
        self.notices = [*results.notices, *filter(None, [results.tally])]
        return current_ids(self.collection, results.pictures)[:k]

    def suggestions(self, k: int = SUGGESTIONS) -> list[Suggestion]:
        """Up to k phrases that best split the pictures which may still be the wanted one."""
        check_request(k)
        self.collection.catch_up()
        return self._suggested(self.history, k)

    def decline(self, k: int = 12) -> list[Hit]:
        """None of the eight suggestions fits: the next k hits with that in mind, and others."""
        check_request(k)
        return self.act(lambda now: [*going_on(now), *self.declining(now)], k=k)

    def choose(self, suggestion: Suggestion | str, k: int = 12) -> list[Hit]:
        """Add a suggestion, or its text, to what was said. It is a turn, with the best k hits."""
        check_request(k)
        if isinstance(suggestion, Suggestion):
            phrase, after = suggestion.text, suggestion._after
        else:
            phrase, after = suggestion, None
        return self.act(lambda now: [self.choosing(now, phrase, after)], k=k)

    def pick(self, id: str) -> None:
        """Make this image the next reference."""
        self.act(lambda now: [self.picking(now, picture_of(self.collection, id))])

    def point(self, box: Sequence[float] | None) -> None:
        """Mean only this part of the reference: left, top, right and bottom, each from 0 to 1."""
        self.act(lambda now: self.pointing(now, box))

    def undo(self) -> None:
        """Take back the last `say`, `choose`, `decline` or `pick`."""
        self.act(lambda _: [a.TakeBack()])

    def pin(self, ids: Iterable[str]) -> None:
        """From now on rank exactly these, less the reference."""
        pin = self.pinning([ids] if isinstance(ids, str) else ids)
        self.act(lambda _: [pin])

    def unpin(self) -> None:
        self.act(lambda _: [a.Pin(pictures=[])])

    def reject(self, id: str) -> None:
        """Not this one: leave it out from now on, and its close look-alikes sink."""
        self.act(lambda _: [a.Reject(picture=picture_of(self.collection, id))])

    def export(self) -> dict[str, Any]:
        """The turns that lead to where the dialogue stands, as JSON values."""
        return exported(self.collection, self.history, self.composer.title)

    def saying(self, now: History, sentence: str, about: Picture | None = None) -> a.Say:
        """`about` is the reference, if it is being picked in the same entry."""
        reference = current_id(self.collection, about or now.reference)
        sentence, searcher = clean_sentence(sentence), self._searcher(now)
        indexing = bool(self.collection.progress or self.collection.updater.texts.is_behind)
        return saying(searcher, now, sentence, reference, indexing=indexing, picks=bool(about))

    def _suggested(self, now: History, k: int = SUGGESTIONS) -> list[Suggestion]:
        step, shown = self._shown or (None, None)
        if now is not self.history or step != now.head:
            shown = self._stored_results(now)
        return self.current_turn(now).suggestions(shown, k)

    def on_offer(self) -> list[Suggestion]:
        """For a front end, which must not wait while a new encoder reads the phrases."""
        return self._suggested(self.history) if is_ready(self.collection.encoder) else []

    def choosing(self, now: History, phrase: str, after: Sequence[str] | None = None) -> a.Choose:
        """`after` are the suggestions listed before it. Without, the list is made anew."""
        if not isinstance(phrase, str) or not known([phrase]):
            raise CirplantError(
                f"{repr(phrase)[:60]} is no suggestion. Choose one that was offered, or say it."
            )
        if now.pins:
            raise CirplantError("Suggestions are off while pictures are pinned. Unpin them first.")
        if any(choice.phrase == phrase for choice in now.choices().values()):
            raise CirplantError(f"“{phrase}” has been chosen already. Choose another suggestion.")
        if after is None:
            after = next((each._after for each in self._suggested(now) if each.text == phrase), ())
        shown = self._stored_results(now) or a.Results()
        among = tuple(shown.pictures[:_REMEMBERED_SHOWN])
        return a.Choose(phrase=phrase, passed=tuple(known(after)), among=among)

    def declining(self, now: History, phrases: Iterable[str] | None = None) -> list[a.Action]:
        """Without `phrases`, those on offer. Declining the same ones again does nothing."""
        offered = (each.text for each in self._suggested(now)) if phrases is None else phrases
        new = tuple(phrase for phrase in known(offered) if phrase not in now.passed_phrases())
        return [a.Decline(phrases=new)] if new else []

    def picking(self, now: History, picture: Picture) -> a.Pick:
        """Only after a sentence, and outside a pin, does passing over the others say anything."""
        said = now.step.sentence is not None and picture.id
        shown = self._stored_results(now) if said else None
        among = shown.pictures[:_REMEMBERED_SHOWN] if shown and not shown.pinned else []
        return a.Pick(picture=picture, among=among)

    def pointing(self, now: History, box: Sequence[float] | None) -> list[a.Action]:
        """The sentence and the taps, if there are any yet, are said again of the part."""
        if now.reference is None:
            raise CirplantError("There is no reference to point at. Choose a picture first.")
        part = now.reference.model_copy(update={"box": None if box is None else checked_box(box)})
        return [*taking_back(now), a.Pick(picture=part), *repeating(now, len(now.steps) + 1)]

    def pinning(self, ids: Iterable[str]) -> a.Pin:
        if not 1 <= len(names := dict.fromkeys(ids)) <= MAX_PINS:
            raise CirplantError(f"Pin between 1 and {MAX_PINS} images, not {len(names)}.")
        return a.Pin(pictures=list(dict.fromkeys(picture_of(self.collection, n) for n in names)))
