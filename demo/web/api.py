"""The API for programs, through `gradio_client`. docs/api.md describes it."""

import base64
import binascii
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

from cirplant_core import CirplantError, Dialogue
from cirplant_core.dialogue import Page, Seen, moves
from cirplant_core.search import clean_sentence
from cirplant_core.storage import validate

from ..answers import ChipAnswer, SuggestionAnswer, chip_answers, suggestion_answers
from .service import SearchService

_PROGRAM_TOKEN = ""  # The owner of dialogues made here. No page can present an empty token.


class HitAnswer(TypedDict):
    id: str
    score: float


class Answer(TypedDict):
    """What every endpoint but `pin` returns."""

    dialogue: str  # The id to give in the next call.
    reference: str | None  # None for an upload, or for words alone.
    pinned: list[str]
    chips: list[ChipAnswer]
    hits: list[HitAnswer]  # The best first.
    notices: list[str]
    suggestions: list[SuggestionAnswer]


class PinAnswer(TypedDict):
    dialogue: str
    pinned: list[str]


class Api:
    """The endpoints. Gradio publishes their signatures and docstrings as the API's schema.

    It does not hold a caller to the type hints, so each argument is checked here.
    """

    service: SearchService  # Set once the collection is open. Calls are held until then.

    def endpoints(self) -> list[Callable[..., Any]]:
        return [self.search, self.turn, self.pin, self.choose, self.drop, self.like]

    def search(self, text: str = "", image: str = "", k: int = 12) -> dict[str, Any]:
        """Start a dialogue from words, an image (an id or a data: URL) or both."""
        with self._errors_for_gradio(), self.service.queue.turn():
            k = self._check_request(k, text=text, image=image)
            talk = self.service.start(
                _PROGRAM_TOKEN, _parse_reference(image), moves.Configure(), is_grid=False
            )
            say = moves.Say(sentence=clean_sentence(text))
            return dict(self._apply(talk, say, k=k))

    def turn(
        self, dialogue: str, text: str = "", pick: str = "", k: int = 12, reword: bool = False
    ) -> dict[str, Any]:
        """Add to the goal or correct it, after an optional pick. Or reword the last sentence."""
        with self._open_to_change(dialogue) as talk:
            k = self._check_request(k, text=text, image=pick)
            made: list[moves.Move] = []
            if pick:
                made.append(moves.Pick(picture=talk.pictures.picture(pick)))
            sentence = clean_sentence(text)
            made.append(moves.Say(sentence=sentence, reword=validate(reword, bool, "reword")))
            return dict(self._apply(talk, *made, k=k))

    def choose(self, dialogue: str, suggestion: str, k: int = 12) -> dict[str, Any]:
        """Add one of the last answer's suggestions, by its text, to the goal."""
        with self._open_to_change(dialogue) as talk:
            validate(suggestion, str, "suggestion")
            k = self._check_request(k, text=suggestion)
            return dict(self._apply(talk, moves.Tap(phrase=suggestion), k=k))

    def drop(self, dialogue: str, chip: str, k: int = 12) -> dict[str, Any]:
        """Take one of the last answer's chips, by its key, out of the goal."""
        with self._open_to_change(dialogue) as talk:
            validate(chip, str, "chip")
            k = self._check_request(k)
            return dict(self._apply(talk, moves.Drop(key=chip), k=k))

    def like(self, dialogue: str, id: str, k: int = 12) -> dict[str, Any]:
        """Add a second picture that the result should resemble."""
        with self._open_to_change(dialogue) as talk:
            validate(id, str, "id")
            k = self._check_request(k)
            like = moves.Like(picture=talk.pictures.picture(id))
            return dict(self._apply(talk, like, k=k))

    def pin(self, dialogue: str, ids: list[str] | None = None, around: str = "") -> dict[str, Any]:
        """Pin these ids, or the six around one image. With neither, unpin."""
        with self._open_to_change(dialogue) as talk:
            self.service.check_length(talk, adds_step=False)
            if around:
                validate(around, str, "around")
                talk.pin(self.service.collection.subset_around(around))
            elif ids:
                talk.pin(validate(ids, list[str], "ids"))
            else:
                talk.unpin()
            return dict(PinAnswer(dialogue=talk.id, pinned=talk.pinned))

    @contextmanager
    def _errors_for_gradio(self) -> Iterator[None]:
        """Turn our errors into the one kind whose message Gradio passes to the caller."""
        import gradio as gr  # Here, since it takes seconds, and a wrong folder is refused before.

        try:
            yield
        except CirplantError as error:
            raise gr.Error(self.service.redact(str(error)), print_exception=False) from error

    @contextmanager
    def _open_to_change(self, dialogue: str) -> Iterator[Dialogue]:
        with self._errors_for_gradio():
            validate(dialogue, str, "dialogue")
            with self.service.open_to_change(
                _PROGRAM_TOKEN, dialogue, Seen(), is_grid=False
            ) as talk:
                yield talk

    def _check_request(self, k: int, *, text: str = "", image: str = "") -> int:
        """Check the arguments that endpoints share. Returns `k`, which may have come as text."""
        validate(text, str, "text")
        validate(image, str, "image")
        k = validate(k, int, "k")
        limits = self.service.limits
        if not 1 <= k <= limits.results:
            raise CirplantError(f"k is {k}. Ask for 1 to {limits.results} results.")
        limits.check_sentence(text)
        return k

    def _apply(self, talk: Dialogue, *made: moves.Move, k: int) -> Answer:
        self.service.check_length(talk, adds_step=True)
        return self._answer(talk, talk.apply(*made, k=k))

    def _answer(self, talk: Dialogue, page: Page) -> Answer:
        return Answer(
            dialogue=talk.id,
            reference=talk.reference,
            pinned=talk.pinned,
            chips=chip_answers(page),
            hits=[HitAnswer(id=hit.id, score=hit.score) for hit in page.hits],
            notices=[self.service.redact(notice) for notice in talk.notices],
            suggestions=suggestion_answers(talk, page),
        )


def _parse_reference(image: str) -> str | bytes | None:
    """A picture's id as it is, a data: URL as the file's bytes, and nothing as None."""
    if not image.startswith("data:"):
        return image or None
    encoded = image.partition(",")[2]
    try:
        return base64.b64decode(encoded, validate=True)
    except (binascii.Error, ValueError) as error:
        raise CirplantError("The image is not a base64 data: URL. Encode it again.") from error
