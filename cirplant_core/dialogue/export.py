"""A dialogue as JSON values, which also read back as a dataset of pairs."""

from itertools import zip_longest
from typing import Any

from ..collection import Collection
from ..collection.anonymous import id_of_missing
from . import moves
from .chips import sentence_of
from .history import History, Step
from .pictures import Picture, current_id, current_ids


def export_dialogue(collection: Collection, history: History, composer: str) -> dict[str, Any]:
    """Return the turns that lead to the history's head. `composer` is the composer's title."""
    steps = [history.steps[number] for number in history.turns()]
    turns = [
        _turn_fields(collection, history, step, following)
        for step, following in zip_longest(steps, steps[1:])
    ]
    if len(steps) > 1 and isinstance(steps[-1].move, moves.Pick):
        turns.pop()  # The turn before it names that picture as its pick.
    has_several_folders = len(collection.locations) > 1
    return {
        "format": "cirplant-dialogue",
        "version": 1,
        "collection": collection.locations if has_several_folders else collection.location,
        "composer": composer,
        "pinned": current_ids(collection, history.goal.pins),
        "turns": turns,
    }


def _turn_fields(
    collection: Collection, history: History, step: Step, following: Step | None
) -> dict[str, Any]:
    goal = step.state.goal
    fields = _picture_fields(collection, "reference", step.reference)
    fields["sentence"] = step.sentence
    previous = history.steps[step.parent or 0]
    # After several sentences about one reference, the last does not say all that is wanted.
    if step.sentence and previous.sentence and previous.state.goal.round == goal.round:
        wishes = [chip for chip in goal.said if chip.is_wish and chip.round == goal.round]
        fields["goal"] = sentence_of(wishes).plain
    if step.is_tapped:
        fields["suggested"] = True
    if isinstance(step.move, moves.Like):
        fields |= _picture_fields(collection, "like", step.move.picture)
    pick = None
    if following and following.state.goal.round != goal.round:
        pick = following.reference
    return fields | _picture_fields(collection, "pick", pick)


def _picture_fields(collection: Collection, role: str, picture: Picture | None) -> dict[str, Any]:
    if picture is None:
        return {role: None, f"{role}_hash": None}
    name = current_id(collection, picture)
    if picture.id and not name:
        name = id_of_missing(collection, picture.hash, picture.id)
    fields: dict[str, Any] = {role: name, f"{role}_hash": picture.hash}
    if picture.box:
        fields[f"{role}_box"] = list(picture.box)
    return fields
