"""A dialogue as JSON values, which also read back as a dataset of pairs."""

from typing import Any

from ..collection import Collection
from .history import History
from .picture_ids import current_id, current_ids


def exported(collection: Collection, history: History, composer: str) -> dict[str, Any]:
    def picture(number: int | None, role: str) -> dict[str, Any]:
        held = None if number is None else history.steps[number].picture
        name = (current_id(collection, held) or held.id) if held else None
        part = {f"{role}_box": list(held.box)} if held and held.box else {}
        return {role: name, f"{role}_hash": held.hash if held else None} | part

    turns = [
        picture(turn.reference, "reference")
        | {"sentence": history.sentence(turn)}
        | ({"suggested": True} if history.steps[turn.said or 0].choice else {})
        | picture(turn.pick, "pick")
        for number, turn in enumerate(history.turns())
        if turn.said or turn.pick or not number
    ]
    return {
        "format": "cirplant-dialogue",
        "version": 1,
        "collection": collection.locations if collection.locations[1:] else collection.location,
        "composer": composer,
        "pinned": current_ids(collection, history.pins),
        "turns": turns,
    }
