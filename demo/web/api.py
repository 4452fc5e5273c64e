"""The API for programs, through `gradio_client`. docs/api.md describes it."""

import base64
import binascii
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from cirplant_core import CirplantError, Dialogue
from cirplant_core.dialogue import Page, Seen, moves
from cirplant_core.search.inputs import clean_sentence
from cirplant_core.storage.files import checked

from .service import SearchService

_PROGRAMS = ""  # The owner of dialogues made here. No page can present it.


def _reference(image: str) -> str | bytes | None:
    if not image.startswith("data:"):
        return image or None
    try:
        return base64.b64decode(image.partition(",")[2], validate=True)
    except (binascii.Error, ValueError) as error:
        raise CirplantError("The image is not a base64 data: URL. Encode it again.") from error


def _answer(service: SearchService, talk: Dialogue, page: Page) -> dict[str, Any]:
    offered = talk.on_offer(page)
    return {
        "dialogue": talk.id,
        "reference": talk.reference,
        "pinned": talk.pinned,
        "chips": [{"key": chip.key, "kind": chip.kind, "text": chip.text} for chip in page.chips],
        "hits": [hit._asdict() for hit in page.hits],
        "notices": list(map(service.told, talk.notices)),
        "suggestions": [{"text": each.text, "example": each.example} for each in offered],
    }


class Api:
    """Gradio does not hold a caller to the type hints, so each argument is checked here."""

    service: SearchService  # Set once the collection is open. Calls are held until then.

    def endpoints(self) -> list[Callable[..., Any]]:
        return [self.search, self.turn, self.pin, self.choose, self.drop, self.like]

    @contextmanager
    def _messages(self) -> Iterator[None]:
        import gradio as gr  # Here, since it takes seconds, and a wrong folder is refused before.

        try:
            yield
        except CirplantError as error:
            raise gr.Error(self.service.told(str(error)), print_exception=False) from error

    @contextmanager
    def _changing(self, id: str) -> Iterator[Dialogue]:
        with (
            self._messages(),
            self.service.changing(
                _PROGRAMS, checked(id, str, "dialogue"), Seen(), is_grid=False
            ) as talk,
        ):
            yield talk

    def _check(self, text: object, other: object, k: object) -> tuple[str, str, int]:
        values = checked(text, str, "text"), checked(other, str, "image"), checked(k, int, "k")
        if not 1 <= values[2] <= self.service.limits.results:
            raise CirplantError(f"k is {k}. Ask for 1 to {self.service.limits.results} results.")
        self.service.check_sentence(values[0])
        return values

    def _apply(self, talk: Dialogue, *made: moves.Move, k: int) -> dict[str, Any]:
        self.service.check_length(talk, grows=True)
        return _answer(self.service, talk, talk.apply(*made, k=k))

    def search(self, text: str = "", image: str = "", k: int = 12) -> dict[str, Any]:
        """Start a dialogue from words, an image (an id or a data: URL) or both."""
        with self._messages(), self.service.queue.turn():
            text, image, k = self._check(text, image, k)
            talk = self.service.start(
                _PROGRAMS, _reference(image), moves.Configure(), is_grid=False
            )
            return self._apply(talk, moves.Say(sentence=clean_sentence(text)), k=k)

    def turn(
        self, dialogue: str, text: str = "", pick: str = "", k: int = 12, reword: bool = False
    ) -> dict[str, Any]:
        """Add to the goal or correct it, after an optional pick. Or reword the last sentence."""
        with self._changing(dialogue) as talk:
            text, pick, k = self._check(text, pick, k)
            picking = [moves.Pick(picture=talk.pictures.picture(pick))] if pick else []
            say = moves.Say(sentence=clean_sentence(text), reword=checked(reword, bool, "reword"))
            return self._apply(talk, *picking, say, k=k)

    def choose(self, dialogue: str, suggestion: str, k: int = 12) -> dict[str, Any]:
        """Add one of the last answer's suggestions, by its text, to the goal."""
        with self._changing(dialogue) as talk:
            suggestion, _, k = self._check(checked(suggestion, str, "suggestion"), "", k)
            return self._apply(talk, moves.Tap(phrase=suggestion), k=k)

    def drop(self, dialogue: str, chip: str, k: int = 12) -> dict[str, Any]:
        """Take one of the last answer's chips, by its key, out of the goal."""
        with self._changing(dialogue) as talk:
            _, chip, k = self._check("", checked(chip, str, "chip"), k)
            return self._apply(talk, moves.Drop(key=chip), k=k)

    def like(self, dialogue: str, id: str, k: int = 12) -> dict[str, Any]:
        """Add a second picture that the result should resemble."""
        with self._changing(dialogue) as talk:
            _, id, k = self._check("", checked(id, str, "id"), k)
            return self._apply(talk, moves.Like(picture=talk.pictures.picture(id)), k=k)

    def pin(self, dialogue: str, ids: list[str] | None = None, around: str = "") -> dict[str, Any]:
        """Pin these ids, or the six around one image. With neither, unpin."""
        with self._changing(dialogue) as talk:
            self.service.check_length(talk, grows=False)
            if around:
                talk.pin(self.service.collection.subset_around(checked(around, str, "around")))
            elif ids:
                talk.pin(checked(ids, list[str], "ids"))
            else:
                talk.unpin()
            return {"dialogue": talk.id, "pinned": talk.pinned}
