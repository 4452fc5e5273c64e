"""Everything that the page shows of one dialogue, as JSON."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from cirplant_core import CirplantError, Dialogue
from cirplant_core.collection.near_copies import stacks
from cirplant_core.datasets import Pair
from cirplant_core.dialogue.actions import Results
from cirplant_core.dialogue.filters import in_force
from cirplant_core.dialogue.labels import labels_in_force
from cirplant_core.dialogue.picture_ids import current_ids
from cirplant_core.dialogue.requests import notes_of
from cirplant_core.errors import DatabaseUnavailable
from cirplant_core.search.cutoff import good_matches
from cirplant_core.search.inputs import clean_sentence

from .annotations import offers, subset_view
from .library_routes import filters_view
from .service import SearchService
from .standings import WHOLE_DEPTH, place_of_target, standings
from .tiles import Tile, stacked_tiles, tile
from .trail import picture_tile, spoken, trail_view

PAGE = 12
_MOST_FILLS = 4


def _results(service: SearchService, talk: Dialogue, *, more: bool) -> Results:
    """Before a sentence, the reference's look-alikes. Enough that stacking leaves a full page."""
    history, collection = talk.history, talk.collection
    if history.reference is None and history.step.sentence is None:
        return Results(pictures=list(history.pins), has_more=False)
    results = talk.results(max(PAGE, len(history.pins)))

    def tiles() -> int:
        return len(stacks(collection, current_ids(collection, results.pictures)))

    wanted = tiles() + PAGE if more else PAGE
    for attempt in range(_MOST_FILLS):
        room, short = service.limits.results - len(results.pictures), wanted - tiles()
        if not results.has_more or min(room, short) <= 0:
            break
        results = talk.results(len(results.pictures) + min(room, short * 2**attempt))
    return results


def _offer(talk: Dialogue, pair: Pair) -> dict[str, Any]:
    """The pair that is being asked comes with its target, and where the composer puts that."""
    offer = asdict(pair) | {"asked": clean_sentence(pair.sentence) == talk.history.step.sentence}
    if offer["asked"] and pair.target in talk.collection:
        with suppress(CirplantError):  # The results meet the same error, and show it.
            offer["place"] = place_of_target(talk, pair)
            offer["target_picture"] = tile(talk.collection, pair.target or "")
    return offer


def _passed_over(talk: Dialogue, results: Results, tiles: list[Tile]) -> int:
    """How many of the tiles were on show at the last "None of these", if it brought any others."""
    count = 0 if results.pinned else max(results.declined_after, default=0)
    earlier = set(current_ids(talk.collection, results.pictures[:count]))
    return next((place for place, each in enumerate(tiles) if each["id"] not in earlier), 0)


def _good_matches(talk: Dialogue, results: Results, tiles: list[Tile]) -> int | None:
    step = talk.history.step
    if results.named and not results.pinned:
        named = set(current_ids(talk.collection, results.pictures[: results.named]))
        return next((place for place, each in enumerate(tiles) if each["id"] not in named), None)
    if step.choice or results.pinned or results.declined_after or not results.understood:
        return None
    names = [each["id"] for each in tiles]
    shown = talk.history.reference is not None
    return good_matches(talk.collection, talk.composer, step.words, names, has_reference=shown)


def _labels(talk: Dialogue) -> list[dict[str, str]]:
    standing = labels_in_force(talk.history).items() if talk.reads_filters else ()
    return [
        {"key": key, "text": str(label), "kind": label.kind, "role": label.role}
        for key, label in standing
        if label.role != "place"
    ]


def view(
    service: SearchService, talk: Dialogue, *, more: bool = False, beside: str | None = None
) -> Any:
    try:
        results = _results(service, talk, more=more)
        suggestions = talk.on_offer() if results.pictures else []
    except DatabaseUnavailable:
        raise
    except CirplantError as error:  # Such as a missing reference. The trail is still of use.
        results, suggestions = Results(has_more=False, notices=[str(error)]), []
    collection, history, registry = talk.collection, talk.history, service.composers
    turns, pins, notices = trail_view(talk), talk.pinned, list(results.notices)
    names = current_ids(collection, results.pictures)
    if (key := registry.key_of(history.settings.composer)) is None:
        key = registry.key_of(talk.composer.name)
        notices.append(
            f"This dialogue's composer is not on offer, so {talk.composer.title} ranks it."
        )
    composers = [talk.composer]
    with suppress(CirplantError):  # A link may name a composer that this server does not have.
        composers += [registry.get(beside)] if beside and beside != key else []
    hidden = service.studies.secrets() if collection.dataset else None
    tiles = [tile(collection, n) for n in names] if pins else stacked_tiles(collection, names)
    settings = history.settings.model_dump(exclude={"when", "place"})
    folder = collection.resolve_folder(settings["folder"]) or settings["folder"]
    return {
        "id": talk.id,
        "step": history.head,
        "version": len(history.entries),
        **turns,
        "can_undo": history.can_undo,
        "can_redo": history.can_redo,
        "reference": turns["trail"][-1]["picture"],
        "sentence": spoken(history.step.sentence),
        "typed_at": history.since_typing()[0],
        "tapped": history.step.choice is not None,
        "suggestions": [
            {"text": each.text, "example": tile(collection, each.example)} for each in suggestions
        ],
        "results": tiles,
        "passed_over": _passed_over(talk, results, tiles),
        "good_matches": _good_matches(talk, results, tiles),
        "count": len(names),
        "has_more": results.has_more and len(results.pictures) < service.limits.results,
        "notices": notices,
        "notes": [note._asdict() for note in notes_of(history).notes],
        "labels": _labels(talk),
        "understood": [part.model_dump() for part in results.understood],
        "rejected": [picture_tile(talk, picture) for picture in history.step.marks.rejected],
        "pins": [tile(collection, name) for name in pins],
        "standings": [standings(talk, each) for each in composers if pins],
        "whole_depth": WHOLE_DEPTH,
        "offers": [_offer(talk, pair) for pair in offers(talk, hidden)] if hidden else [],
        "subset": subset_view(collection, pins, hidden) if hidden and pins else None,
        "filters": filters_view(in_force(history), results.tally) if talk.reads_filters else None,
        "settings": settings | {"composer": key, "folder": folder},
    }
