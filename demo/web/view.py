"""Everything that the page shows of one dialogue, as JSON."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from cirplant_core import Chip, CirplantError, Dialogue
from cirplant_core.datasets import Pair
from cirplant_core.dialogue import Page
from cirplant_core.search.cutoff import good_matches
from cirplant_core.search.inputs import clean_sentence

from .annotations import offers, subset_view
from .library_routes import filters_view
from .service import SearchService
from .standings import WHOLE_DEPTH, place_of_target, standings
from .tiles import Tile, stacked_tiles, tile
from .trail import picture_tile, spoken, trail_view

PAGE = 12


def _offer(talk: Dialogue, page: Page, pair: Pair) -> dict[str, Any]:
    """The pair that is being asked comes with its target, and where the composer puts that."""
    offer = asdict(pair) | {"asked": clean_sentence(pair.sentence) == talk.history.step.sentence}
    if offer["asked"] and pair.target in talk.collection:
        with suppress(CirplantError):  # The results meet the same error, and show it.
            offer["place"] = place_of_target(talk, page, pair)
            offer["target_picture"] = tile(talk.collection, pair.target or "")
    return offer


def _good_matches(talk: Dialogue, page: Page, tiles: list[Tile]) -> int | None:
    """How many of the tiles stand before the line that marks where the good matches end."""
    results = page.results
    names = [each["id"] for each in tiles]
    if page.goal.pins or not tiles:
        return None
    if results.named:
        named = set(talk.pictures.ids(results.pictures[: results.named]))
        return next((place for place, name in enumerate(names) if name not in named), None)
    request = page.search.request
    if request.taps or request.likes or results.declined or not talk.composer.shares_words:
        return None
    sentence = request.turn.sentence
    has_reference = page.goal.reference is not None
    return good_matches(
        talk.collection, talk.composer, sentence, names, has_reference=has_reference
    )


def _chip(talk: Dialogue, page: Page, chip: Chip) -> dict[str, Any]:
    return {
        "key": chip.key,
        "kind": chip.kind,
        "role": chip.label.role if chip.label and chip.kind == "label" else chip.role,
        "lead": chip.lead,
        "text": chip.text,
        "is_earlier": chip.is_wish and chip.round < page.goal.round,
        "is_latest": chip.turn == page.goal.turn > 0,
        "label_kind": chip.label and chip.label.kind,
        "picture": picture_tile(talk, chip.picture),
    }


def _suggestions(talk: Dialogue, page: Page) -> list[dict[str, Any]]:
    offered = talk.on_offer(page) if page.results.pictures else []
    return [{"text": each.text, "example": tile(talk.collection, each.example)} for each in offered]


def view(service: SearchService, talk: Dialogue, page: Page, *, beside: str | None = None) -> Any:
    collection = talk.collection
    history = talk.history
    goal = page.goal
    results = page.results
    pins = talk.pinned
    notices = list(map(service.told, page.notices))
    key = service.composers.key_of(goal.settings.composer)
    if key is None:
        key = service.composers.key_of(talk.composer.name)
        notices.append(
            f"This dialogue's composer is not on offer, so {talk.composer.title} ranks it."
        )
    composers = [talk.composer]
    with suppress(CirplantError):  # A link may name a composer that this server does not have.
        composers += [service.composers.get(beside)] if beside and beside != key else []
    hidden = service.studies.secrets() if collection.dataset else None
    names = talk.pictures.ids(results.pictures)
    tiles = [tile(collection, name) for name in names] if pins else stacked_tiles(collection, names)
    declined = [] if pins else talk.pictures.ids(history.behaviour.declined)
    settings = goal.settings.model_dump(include={"weight", "memory"})
    return {
        "id": talk.id,
        "step": history.head,
        "version": len(history.entries),
        **trail_view(talk),
        "can_undo": history.can_undo,
        "can_redo": history.can_redo,
        "reference": picture_tile(talk, goal.reference),
        # What was last typed, if it can still be reworded.
        "sentence": spoken(history.step.sentence) if history.step.is_typed else None,
        "wanted": page.wanted,
        "chips": [_chip(talk, page, chip) for chip in page.chips],
        "has_set_aside": bool(pins) and len(goal.chips) < len(goal.all_chips),
        "suggestions": _suggestions(talk, page),
        "results": tiles,
        "declined": stacked_tiles(collection, declined),
        "good_matches": _good_matches(talk, page, tiles),
        "count": len(names),
        "has_more": results.has_more and len(names) + len(declined) < service.limits.results,
        "notices": notices,
        "pins": [tile(collection, name) for name in pins],
        "standings": [standings(service, talk, page, each) for each in composers if pins],
        "whole_depth": WHOLE_DEPTH,
        "offers": [_offer(talk, page, pair) for pair in offers(talk, hidden)] if hidden else [],
        "subset": subset_view(collection, pins, hidden) if hidden and pins else None,
        "filters": filters_view(goal.where, results.tally)
        if goal.settings.dates_and_places
        else None,
        "settings": settings
        | {"composer": key, "folder": talk.pictures.folder(goal.settings.folder)},
    }
