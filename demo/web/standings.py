"""A composer's own ranking, with no memory or marks: for Compare, and for a pair's target."""

from typing import Any

from cirplant_core import CirplantError, Composer, Dialogue
from cirplant_core.datasets import Pair
from cirplant_core.dialogue import Page

from .service import SearchService

WHOLE_DEPTH = 5000  # How far down the whole collection a picture's rank is looked for.


def standings(
    service: SearchService, talk: Dialogue, page: Page, composer: Composer
) -> dict[str, Any]:
    """The pinned pictures' ranks among themselves and in the whole collection."""
    heading = {"title": composer.title, "description": composer.description}
    try:
        everything = page.search.ranked_by(composer, WHOLE_DEPTH)
        pinned = page.search.ranked_by(composer, len(talk.pinned), talk.pinned)
    except CirplantError as error:
        return heading | {"ranks": [], "problem": service.told(str(error))}
    whole = {hit.id: place for place, hit in enumerate(everything, 1)}
    return heading | {"ranks": [hit._asdict() | {"whole": whole.get(hit.id)} for hit in pinned]}


def place_of_target(talk: Dialogue, page: Page, pair: Pair) -> int | None:
    """Among the pinned if there are any. None is below WHOLE_DEPTH."""
    hits = page.search.ranked_by(talk.composer, WHOLE_DEPTH, talk.pinned or None)
    return next((place for place, hit in enumerate(hits, 1) if hit.id == pair.target), None)
