"""The API for programs, through `gradio_client`. docs/api.md describes it."""

import base64
import binascii
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from cirplant_core import CirplantError, Dialogue, Hit
from cirplant_core.dialogue.actions import Action, Configure
from cirplant_core.dialogue.history import History
from cirplant_core.dialogue.pictures import picture_of
from cirplant_core.storage import checked

from .service import SearchService

_PROGRAMS = ""  # The owner of dialogues made here. No page can present it.


@contextmanager
def _messages() -> Iterator[None]:
    try:
        yield
    except CirplantError as error:
        raise gr.Error(str(error), print_exception=False) from error


def _reference(image: str) -> str | bytes | None:
    if not image.startswith("data:"):
        return image or None
    try:
        return base64.b64decode(image.partition(",")[2], validate=True)
    except (binascii.Error, ValueError) as error:
        raise CirplantError("The image is not a base64 data: URL. Encode it again.") from error


def _answer(talk: Dialogue, hits: list[Hit]) -> dict[str, Any]:
    return {
        "dialogue": talk.id,
        "reference": talk.reference,
        "pinned": talk.pinned,
        "hits": [hit._asdict() for hit in hits],
        "notices": talk.notices,
        "suggestions": [{"text": each.text, "example": each.example} for each in talk.on_offer()],
    }


def endpoints(service: SearchService) -> list[Callable[..., Any]]:
    """Gradio does not hold a caller to the type hints, so each argument is checked here."""

    def check(text: object, other: object, k: object) -> tuple[str, str, int]:
        values = checked(text, str, "text"), checked(other, str, "image"), checked(k, int, "k")
        if not 1 <= values[2] <= service.limits.results:
            raise CirplantError(f"k is {k}. Ask for 1 to {service.limits.results} results.")
        service.check_sentence(values[0])
        return values

    def answer(talk: Dialogue, text: str, k: int, pick: str = "") -> dict[str, Any]:
        def plan(now: History) -> list[Action]:
            service.check_length(now, grows=True)
            picked = picture_of(talk.collection, pick) if pick else None
            picking = [talk.picking(now, picked)] if picked else []
            return [*picking, talk.saying(now, text, picked)]

        return _answer(talk, talk.act(plan, k=k))

    def search(text: str = "", image: str = "", k: int = 12) -> dict[str, Any]:
        """Start a dialogue from words, an image (an id or a data: URL) or both."""
        with _messages(), service.queue.turn():
            text, image, k = check(text, image, k)
            return answer(service.start(_PROGRAMS, _reference(image), Configure()), text, k)

    def turn(dialogue: str, text: str = "", pick: str = "", k: int = 12) -> dict[str, Any]:
        """Pick the next reference and say what should differ. With no pick, reword the turn."""
        with _messages(), service.changing(_PROGRAMS, checked(dialogue, str, "dialogue")) as talk:
            text, pick, k = check(text, pick, k)
            return answer(talk, text, k, pick)

    def choose(dialogue: str, suggestion: str, k: int = 12) -> dict[str, Any]:
        """Add one of the last answer's suggestions, by its text, to what was said."""
        with _messages(), service.changing(_PROGRAMS, checked(dialogue, str, "dialogue")) as talk:
            suggestion, _, k = check(checked(suggestion, str, "suggestion"), "", k)
            service.check_length(talk.history, grows=True)
            return _answer(talk, talk.choose(suggestion, k))

    def pin(dialogue: str, ids: list[str] | None = None, around: str = "") -> dict[str, Any]:
        """Pin these ids, or the six around one image. With neither, unpin."""
        with _messages(), service.changing(_PROGRAMS, checked(dialogue, str, "dialogue")) as talk:
            service.check_length(talk.history, grows=False)
            if around:
                talk.pin(service.collection.subset_around(checked(around, str, "around")))
            elif ids:
                talk.pin(checked(ids, list[str], "ids"))
            else:
                talk.unpin()
            return {"dialogue": talk.id, "pinned": talk.pinned}

    return [search, turn, pin, choose]
