"""Why the pictures on a page rank as they do. A page asks when someone looks, so no turn waits."""

from collections.abc import Sequence
from typing import TypedDict

from pydantic import BaseModel, Field

from cirplant_core import CirplantError, Dialogue
from cirplant_core.dialogue import Page, Seen, moves
from cirplant_core.search import Reason

from .routing import Routes
from .service import SearchService
from .view import PAGE_SIZE

_MOST_EXPLAINED = 8

Box = Sequence[float]  # Left, top, right and bottom, from 0 to 1.


class ShownView(BaseModel):
    """The view that a page has drawn. The answer is about that, whatever has happened since."""

    dialogue: str
    step: int
    version: int = Field(ge=1)


class ReasonsRequest(ShownView):
    ids: list[str] = Field(max_length=_MOST_EXPLAINED)
    for_compare: bool = False


class MarksRequest(ShownView):
    key: str  # Of a chip.


class ReasonView(TypedDict):
    text: str
    topic: str  # The same for every picture, whether this lifts or sinks it.
    chip: str | None  # The key of the chip that it is, if it is one.
    gain: float  # In log-odds. A negative one sank the picture.
    box: Box | None


def reason_routes(service: SearchService) -> Routes:
    routes = Routes()

    @routes.post("/reasons")
    def reasons(body: ReasonsRequest) -> dict[str, list[ReasonView]]:
        """By id, the largest gain first. A picture that has no explanation is left out."""
        with service.queue.turn():
            talk, page = _as_shown(service, body)
            # Any other picture may lie so deep that explaining it would rank the whole collection.
            results = talk.pictures.ids(page.results.pictures)
            names = [name for name in body.ids if name in results]
            if body.for_compare:
                page = _as_compare_ranks(talk, page)
            return _reasons_by_id(page, names)

    @routes.post("/marks")
    def marks(body: MarksRequest) -> dict[str, Box]:
        """By id, the part of each result that best fits the chip, where one can be told."""
        with service.queue.turn():
            talk, page = _as_shown(service, body)
            names = talk.pictures.ids(page.results.pictures)
            boxes = page.search.marks(body.key, names) if names else []
            return {name: box for name, box in zip(names, boxes, strict=True) if box}

    return routes


def _as_shown(service: SearchService, shown: ShownView) -> tuple[Dialogue, Page]:
    """A copy of the dialogue that is never stored, and its page."""
    talk = service.open(shown.dialogue).draft(shown.version)
    return talk, talk.apply(k=PAGE_SIZE, seen=Seen(shown.step, shown.version))


def _as_compare_ranks(talk: Dialogue, page: Page) -> Page:
    """Compare ranks by the reference and the wishes alone, with no second picture or label."""
    drops = [moves.Drop(key=chip.key) for chip in page.chips if not chip.is_wish]
    return talk.apply(*drops, k=0, seen=Seen(talk.history.head)) if drops else page


def _reasons_by_id(page: Page, names: list[str]) -> dict[str, list[ReasonView]]:
    if not names:
        return {}
    try:
        explanations = page.search.explain(names)
    except CirplantError:  # Nothing has been asked for, or a picture is no longer ranked.
        return {}
    chip_keys = {str(chip): chip.key for chip in page.chips if chip.is_wish}
    return {
        name: [_reason_view(reason, chip_keys.get(reason.text)) for reason in explanation.reasons]
        for name, explanation in zip(names, explanations, strict=True)
    }


def _reason_view(reason: Reason, chip_key: str | None) -> ReasonView:
    return ReasonView(
        text=reason.text,
        topic=reason.text if chip_key else reason.topic,
        chip=chip_key,
        gain=float(reason.gain),
        box=reason.box,
    )
