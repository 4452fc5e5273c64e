"""A dialogue's turns as the page lists them: those so far, those gone back from, and the others."""

from typing import Any

from cirplant_core import Dialogue
from cirplant_core.dialogue import Picture, moves
from cirplant_core.language.reader import is_spelt_out, understand

from .tiles import Tile, tile

_LISTED = 30  # Turns on each side of this one. Going to another turn lists those around it.


def spoken(sentence: str | None) -> str | None:
    """One that was spelt out as "change: red; remove: snow" is shown as "red, no snow"."""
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
    if name := talk.pictures.id_of(picture):
        return tile(talk.collection, name)
    return {"id": talk.pictures.id_of_missing(picture), "missing": True}


def _stop(talk: Dialogue, number: int) -> dict[str, Any]:
    step = talk.history.steps[number]
    liked = step.move.picture if isinstance(step.move, moves.Like) else None
    is_standing = any(chip.text == step.sentence for chip in talk.history.goal.said)
    is_recent = step.state.goal.round == talk.history.goal.round and number <= talk.history.head
    return {
        "step": number,
        "picture": picture_tile(talk, liked or step.reference),
        "sentence": "like this too" if liked else spoken(step.sentence),
        "tapped": step.is_tapped or bool(liked),
        "removed": step.is_tapped and is_recent and not is_standing,
    }


def _branch(talk: Dialogue, end: int) -> dict[str, Any]:
    history = talk.history
    sentences = (history.steps[number].sentence for number in history.turns(end, _LISTED))
    return {
        "step": end,
        "picture": picture_tile(talk, history.steps[end].reference),
        "sentences": [spoken(sentence) for sentence in sentences if sentence][-3:],
    }


def trail_view(talk: Dialogue) -> dict[str, Any]:
    """`later` is the rest of the newest branch that goes on from here.

    `earlier` and `latest` are steps to go to, where there are more turns than are listed.
    """
    history = talk.history
    head = history.head
    ends = history.other_branches()
    turns = history.turns(most=_LISTED + 1)
    onward = next((end for end in ends if end > head and head in history.path(end)), None)
    later = [number for number in history.turns(onward) if number > head] if onward else []
    return {
        "earlier": turns[0] if len(turns) > _LISTED else None,
        "trail": [_stop(talk, number) for number in turns[-_LISTED:]],
        "later": [_stop(talk, number) for number in later[:_LISTED]],
        "latest": onward if len(later) > _LISTED else None,
        "branches": [_branch(talk, end) for end in ends if end != onward],
    }
