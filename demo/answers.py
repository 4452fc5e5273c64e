"""The parts of an answer that the web API and the MCP tools have in common."""

from typing import TypedDict

from cirplant_core import Dialogue
from cirplant_core.dialogue import Page


class ChipAnswer(TypedDict):
    """One thing that the search is looking for."""

    key: str  # What `drop` takes.
    kind: str
    text: str


class SuggestionAnswer(TypedDict):
    """A phrase that would narrow the results."""

    text: str  # What `choose` takes.
    example: str  # The id of a picture that it is true of.


def chip_answers(page: Page) -> list[ChipAnswer]:
    return [ChipAnswer(key=chip.key, kind=chip.kind, text=chip.text) for chip in page.chips]


def suggestion_answers(talk: Dialogue, page: Page) -> list[SuggestionAnswer]:
    return [SuggestionAnswer(text=each.text, example=each.example) for each in talk.on_offer(page)]
