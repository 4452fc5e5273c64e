"""What a person was shown, picked and declined. The ranker uses it beside the goal."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from . import moves
from .goal import REMEMBERED_TURNS, Goal
from .pictures import Picture


class Picked(NamedTuple):
    round: int  # The one that this pick ended.
    reference: Picture | None
    pick: moves.Pick


@dataclass(frozen=True)
class Behaviour:
    picks: tuple[Picked, ...] = ()  # Since the goal was last revised.
    # These are since the last sentence or pick.
    taps: tuple[moves.Tap, ...] = ()
    declined_phrases: tuple[str, ...] = ()
    declined: tuple[Picture, ...] = ()  # The results that were on show at a decline.


def observe(behaviour: Behaviour, move: moves.Move, before: Goal, after: Goal) -> Behaviour:
    """Return the behaviour after a move, which turned the goal `before` into `after`."""
    match move:
        case moves.Pick():
            return _after_pick(behaviour, move, before)
        case moves.Say():
            if move.pick:
                behaviour = _after_pick(behaviour, move.pick, before)
            # A pick that was made toward a goal since revised says nothing now.
            is_revised = move.starts_over or _revises(move, before, after)
            return Behaviour(picks=() if is_revised else behaviour.picks)
        case moves.Tap():
            return replace(behaviour, taps=(*behaviour.taps, move))
        case moves.Decline():
            phrases = (*behaviour.declined_phrases, *(move.phrases or ()))
            declined = (*behaviour.declined, *move.among)
            return replace(behaviour, declined_phrases=phrases, declined=declined)
        case _:
            return behaviour


def _after_pick(behaviour: Behaviour, pick: moves.Pick, before: Goal) -> Behaviour:
    if pick.picture.is_part_or_whole_of(before.reference):
        return behaviour
    if pick.picture.id is None:
        return Behaviour()
    picks = (*behaviour.picks, Picked(before.round, before.reference, pick))
    return Behaviour(picks=picks[1 - REMEMBERED_TURNS :])


def _revises(say: moves.Say, before: Goal, after: Goal) -> bool:
    """Whether a sentence overruled something that was said before the last pick."""
    if any(chip.role == "replace" and chip.turn == after.turn for chip in after.said):
        return True
    standing = {chip.key for chip in after.said}
    for chip in before.said:
        is_earlier_wish = chip.is_wish and chip.round < after.round
        is_recent = chip.turn > after.turn - REMEMBERED_TURNS
        is_ended_by_pick = say.pick and chip.role in ("keep", "replace")
        if is_earlier_wish and is_recent and not is_ended_by_pick and chip.key not in standing:
            return True
    return False
