"""A dialogue's turns as the page lists them: those so far, those gone back from, and the others."""

from typing import Any

from cirplant_core import Dialogue
from cirplant_core.dialogue.picture import Picture
from cirplant_core.dialogue.picture_ids import current_id
from cirplant_core.dialogue.steps import Turn
from cirplant_core.language.reader import is_spelt_out, understand

from .tiles import Tile, tile

_LISTED = 30  # Turns on each side of this one. Going to another turn lists those around it.


def spoken(sentence: str | None) -> str | None:
    """A correction is stored as "change: red; remove: snow", and shown as "red, no snow"."""
    return understand(sentence).sentence if sentence and is_spelt_out(sentence) else sentence


def picture_tile(talk: Dialogue, picture: Picture | None) -> Tile | None:
    if picture is None:
        return None
    if picture.box:
        whole = picture_tile(talk, picture.model_copy(update={"box": None}))
        return (whole or {}) | {"box": picture.box}
    if picture.id is None:
        address = f"api/dialogues/{talk.id}/upload?hash={picture.hash}"
        return {"id": "your upload", "upload": True, "thumbnail": address, "image": address}
    if name := current_id(talk.collection, picture):
        return tile(talk.collection, name)
    return {"id": picture.id, "missing": True}


def _step_of(turn: Turn) -> int:
    return turn.said or turn.reference


def _stop(talk: Dialogue, turn: Turn) -> dict[str, Any]:
    history = talk.history
    tapped = history.steps[turn.said or 0].choice is not None
    return {
        "step": _step_of(turn),
        "picture": picture_tile(talk, history.steps[turn.reference].picture),
        "sentence": spoken(history.sentence(turn)),
        "tapped": tapped,
        "removed": tapped and f"{turn.said}.0" in history.step.marks.forgotten,
    }


def _branch(talk: Dialogue, end: int) -> dict[str, Any]:
    history, turns = talk.history, talk.history.last_turns(_LISTED, end)
    return {
        "step": end,
        "picture": picture_tile(talk, history.steps[turns[-1].reference].picture),
        "sentences": [spoken(said) for said in filter(None, map(history.sentence, turns))][-3:],
    }


def trail_view(talk: Dialogue) -> dict[str, Any]:
    """`later` is the rest of the newest branch that goes on from here.

    `earlier` and `latest` are steps to go to, where there are more turns than are listed.
    """
    history, head = talk.history, talk.history.head
    ends, turns = history.other_branches(), history.last_turns(_LISTED + 1)
    onward = next((end for end in ends if end > head and head in history.path(end)), None)
    later = [t for t in history.turns(onward) if _step_of(t) > head] if onward else []
    return {
        "earlier": _step_of(turns[0]) if len(turns) > _LISTED else None,
        "trail": [_stop(talk, turn) for turn in turns[-_LISTED:]],
        "later": [_stop(talk, turn) for turn in later[:_LISTED]],
        "latest": onward if len(later) > _LISTED else None,
        "branches": [_branch(talk, end) for end in ends if end != onward],
    }
