"""A dialogue as JSON values, which also read back as a dataset of pairs."""

from itertools import zip_longest
from typing import Any

from ..collection import Collection
from ..collection.anonymous import id_of_missing
from . import moves
from .chips import sentence_of
from .history import History, Step
from .picture import Picture
from .picture_ids import current_id, current_ids


def exported(collection: Collection, history: History, composer: str) -> dict[str, Any]:
    def named(role: str, picture: Picture | None) -> dict[str, Any]:
        name = current_id(collection, picture)
        if picture and picture.id and not name:
            name = id_of_missing(collection, picture.hash, picture.id)
        part = {f"{role}_box": list(picture.box)} if picture and picture.box else {}
        return {role: name, f"{role}_hash": picture and picture.hash} | part

    def turn(step: Step, following: Step | None) -> dict[str, Any]:
        goal = step.state.goal
        has_pick = following and following.state.goal.round != goal.round
        fields = named("reference", step.reference) | {"sentence": step.sentence}
        before = history.steps[step.parent or 0]
        if step.sentence and before.sentence and before.state.goal.round == goal.round:
            wishes = [chip for chip in goal.said if chip.is_wish and chip.round == goal.round]
            fields["goal"] = sentence_of(wishes).plain
        if step.is_tapped:
            fields["suggested"] = True
        if isinstance(step.move, moves.Like):
            fields |= named("like", step.move.picture)
        return fields | named("pick", following.reference if following and has_pick else None)

    steps = [history.steps[number] for number in history.turns()]
    turns = [turn(step, following) for step, following in zip_longest(steps, steps[1:])]
    if len(steps) > 1 and isinstance(steps[-1].move, moves.Pick):
        turns.pop()  # The turn before it names that picture as its pick.
    return {
        "format": "cirplant-dialogue",
        "version": 1,
        "collection": collection.locations if collection.locations[1:] else collection.location,
        "composer": composer,
        "pinned": current_ids(collection, history.goal.pins),
        "turns": turns,
    }
