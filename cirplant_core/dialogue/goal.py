"""All that a person wants at one moment, and the one step from a goal to the next."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import assert_never

from ..collection.folding import folded
from ..language.reader import understand
from ..language.subjects import subject_of
from ..language.words import stems
from ..ranking import Where
from ..search.labels import Label
from . import moves
from .chips import (
    ALONE,
    Chip,
    distinct,
    filter_chip,
    label_chip,
    picture_chip,
    subject_place,
    when_chip,
    wish,
    wishes_in,
)
from .moves import Settings, When
from .pictures import Picture
from .wishes import Change, change_of_subject, revised

REMEMBERED_TURNS = 8
# With these, a person or an album is wanted besides those that were named before.
_JOINS = re.compile(r"^(?:(?:and|with|plus)\b|\+)|\b(?:add|also|too|as well|together)\b", re.I)


@dataclass(frozen=True)
class Goal:
    """`chips` is what the page draws and what the ranker is given."""

    reference: Picture | None = None
    said: tuple[Chip, ...] = ()  # What came of sentences, taps and second pictures.
    turn: int = 0  # How many sentences and taps there have been.
    round: int = 0  # How many picks.
    # These three belong to the whole dialogue, and stay when a person goes back in it.
    rejected: tuple[Chip, ...] = ()
    pins: tuple[Picture, ...] = ()
    settings: Settings = Settings()  # noqa: RUF009

    @cached_property
    def all_chips(self) -> tuple[Chip, ...]:
        """With those that are set aside while pictures are pinned or memory is off."""
        # A date or a place that was said overrules the one that was set by hand.
        said_roles = {chip.role for chip in self.said}
        by_hand = [when_chip(self.settings.when), filter_chip("place", self.settings.place)]
        by_hand = [chip for chip in by_hand if chip.role not in said_roles]
        chips = [filter_chip("folder", self.settings.folder), *by_hand, *self.said]
        chips.sort(key=lambda chip: chip.kind == "like")
        chips += self.rejected
        is_allowed = self.settings.dates_and_places
        return tuple(chip for chip in chips if chip.text and (is_allowed or not _is_private(chip)))

    @cached_property
    def chips(self) -> tuple[Chip, ...]:
        """The chips that count in the ranking."""
        chips = self.all_chips
        if not self.settings.memory:
            typed = (chip.turn for chip in self.said if not (chip.is_tapped or chip.picture))
            since = max(typed, default=0)
            earlier = [chip for chip in self.said if chip.round < self.round or chip.turn < since]
            chips = tuple(chip for chip in chips if chip not in earlier)
        if self.pins:
            chips = tuple(chip for chip in chips if self._tells_pins_apart(chip))
        return chips

    def _tells_pins_apart(self, chip: Chip) -> bool:
        """Every pinned picture is to be ranked, and what led to them has nothing more to say."""
        if chip.label:
            return chip.round == self.round and chip.label.role in ("named", "tagged")
        return chip.kind == "like" or (chip.is_wish and chip.round == self.round)

    @property
    def current_wishes(self) -> list[Chip]:
        """Those that were said of this reference."""
        return [chip for chip in self.chips if chip.is_wish and chip.round == self.round]

    @property
    def earlier_wishes(self) -> list[Chip]:
        return [chip for chip in self.chips if chip.is_wish and chip.round < self.round]

    @property
    def labels(self) -> list[Label]:
        """A place that was said brings the label by which a picture may name that place."""
        return [chip.label for chip in self.chips if chip.label]

    def pictures(self, kind: str, role: str = "") -> list[Picture]:
        chips = (chip for chip in self.chips if (chip.kind, chip.role) == (kind, role))
        return [chip.picture for chip in chips if chip.picture]

    @property
    def where(self) -> Where:
        filters = {chip.role: chip for chip in self.chips if chip.kind == "filter"}
        when = filters["when"].when if "when" in filters else None
        folder = filters["folder"].text if "folder" in filters else ""
        place = filters["place"].text if "place" in filters else None
        return Where(folder=folder, place=place, **(when or When()).model_dump())

    def within(self, other: "Goal") -> "Goal":
        """With the other's rejections, pins and settings."""
        return replace(self, rejected=other.rejected, pins=other.pins, settings=other.settings)


def _is_private(chip: Chip) -> bool:
    return chip.kind == "label" or (chip.kind == "filter" and chip.role != "folder")


def advance(goal: Goal, move: moves.StepMove | moves.Amendment | moves.Setting) -> Goal:
    """Return the goal after a move. It depends on nothing else, so a log always replays alike."""
    match move:
        case moves.Start():
            rejected = tuple(picture_chip("unlike", picture) for picture in move.rejected)
            return Goal(move.picture, rejected=rejected, pins=move.pins, settings=move.settings)
        case moves.Say():
            return _after_sentence(goal, move)
        case moves.Tap():
            goal = _next_turn(goal)
            return _adding(goal, replace(wish("change", move.phrase), is_tapped=True))
        case moves.Pick():
            return _after_pick(goal, move.picture)
        case moves.Like():
            return _after_like(goal, move.picture)
        case moves.Decline():
            return goal
        case moves.Drop():
            return _after_drop(goal, move.key)
        case moves.Edit():
            return _after_edit(goal, move)
        case moves.Forget():
            return _after_forgetting(goal, move)
        case moves.Point():
            part = goal.reference and goal.reference.model_copy(update={"box": move.box})
            return replace(goal, reference=part)
        case moves.Pin():
            return replace(goal, pins=move.pictures)
        case moves.Reject():
            goal = _without_marks_on(goal, move.picture)
            chip = replace(picture_chip("unlike", move.picture), role=ALONE if move.alone else "")
            return replace(goal, rejected=(*goal.rejected, chip))
        case moves.Configure():
            return _after_configuring(goal, move)
        case _:
            assert_never(move)


def _with_said(goal: Goal, chips: Iterable[Chip]) -> Goal:
    return replace(goal, said=tuple(distinct(chips)))


def _stamped(goal: Goal, chip: Chip) -> Chip:
    return replace(chip, turn=goal.turn, round=goal.round, said_of=goal.reference)


def _adding(goal: Goal, chip: Chip) -> Goal:
    return _with_said(goal, [*goal.said, _stamped(goal, chip)])


def _next_turn(goal: Goal) -> Goal:
    """Old wishes fade, but for the subject of the present search and for what is not wanted."""
    current = [chip for chip in goal.said if chip.is_wish and chip.round == goal.round]
    place = subject_place(current)
    subject = None if place is None else current[place]
    oldest = goal.turn + 1 - REMEMBERED_TURNS
    said = [
        chip for chip in goal.said if chip.kind != "want" or chip.turn > oldest or chip is subject
    ]
    return replace(goal, said=tuple(said), turn=goal.turn + 1)


def _without_marks_on(goal: Goal, picture: Picture) -> Goal:
    def others(chips: Iterable[Chip]) -> tuple[Chip, ...]:
        return tuple(chip for chip in chips if not (chip.picture and chip.picture.is_same(picture)))

    return replace(goal, said=others(goal.said), rejected=others(goal.rejected))


def _after_like(goal: Goal, picture: Picture) -> Goal:
    return _adding(_without_marks_on(goal, picture), picture_chip("like", picture))


def _after_pick(goal: Goal, picture: Picture) -> Goal:
    if picture.is_part_or_whole_of(goal.reference):
        return replace(goal, reference=picture)
    goal = _without_marks_on(goal, picture)
    said = [chip for chip in goal.said if _outlasts_pick(chip)]
    if picture.id is None:  # An upload is a new subject. Only the bounds of the search stay.
        said = [chip for chip in said if _is_bound(chip)]
    said = [_as_earlier(chip) for chip in said]
    return replace(goal, reference=picture, said=tuple(distinct(said)), round=goal.round + 1)


def _outlasts_pick(chip: Chip) -> bool:
    """The picked picture itself shows what was to be kept, and lacks what was replaced."""
    if chip.role == "keep":
        return not any(part.needs_picture for part in understand(f"keep: {chip.text}").parts)
    return chip.role != "replace"


def _as_earlier(chip: Chip) -> Chip:
    """What was kept of one reference, or put in its subject's place, is just wanted of the next."""
    return chip.reworded(chip.text, "change") if chip.role in ("keep", "subject") else chip


def _is_bound(chip: Chip) -> bool:
    return chip.kind == "filter" or bool(chip.label and chip.label.role in ("only", "without"))


def _after_drop(goal: Goal, key: str) -> Goal:
    dropped = next((chip for chip in goal.all_chips if chip.key == key), None)
    if dropped is None:
        return goal
    if dropped.kind == "unlike" and dropped.picture:
        return _without_marks_on(goal, dropped.picture)
    if dropped.kind == "filter":
        lifted = {dropped.role: When() if dropped.role == "when" else ""}
        goal = replace(goal, settings=goal.settings.model_copy(update=lifted))
    return _with_said(goal, (chip for chip in goal.said if chip.key != key))


def _after_edit(goal: Goal, edit: moves.Edit) -> Goal:
    def edited(chip: Chip) -> Chip:
        role = "subject" if (chip.role, edit.role) == ("subject", "change") else edit.role
        return _stamped(goal, wish(role, edit.text))

    said = [edited(chip) if chip.key == edit.key and chip.is_wish else chip for chip in goal.said]
    return _with_said(goal, said)


def _after_forgetting(goal: Goal, forget: moves.Forget) -> Goal:
    """Migrated logs split sentences otherwise, so the words may be several chips or part of one."""
    said = [chip for chip in goal.said if chip.key != forget.key]
    kind = "want" if forget.wanted else "avoid"
    same_kind = [chip for chip in said if chip.kind == kind]
    within = [chip for chip in same_kind if f" {chip.text} " in f" {forget.words} "]
    around = [chip for chip in same_kind if forget.words and forget.words in chip.text]
    if around and not within:
        chip = around[-1]
        left = " ".join(chip.text.replace(forget.words, "").split())
        said[said.index(chip)] = chip.reworded(left)
    return _with_said(goal, (chip for chip in said if chip not in within))


def _after_configuring(goal: Goal, change: moves.Configure) -> Goal:
    """A filter that is set by hand ends the one of its kind that a sentence set."""
    roles = {role for role in ("when", "place") if getattr(change, role) is not None}
    ended = [chip for chip in goal.said if chip.kind == "filter" and chip.role in roles]
    latest = [chip for chip in ended if change.narrows and chip.turn == goal.turn]
    said = Goal(said=tuple(latest)).where
    if change.when and change.when != When():
        both = Where(**change.when.model_dump()).narrowed(said)
        when = When(after=both.after, before=both.before, month=both.month)
        change = change.model_copy(update={"when": when})
    if change.place:
        change = change.model_copy(update={"place": Where(place=change.place).narrowed(said).place})
    goal = _with_said(goal, (chip for chip in goal.said if chip not in ended))
    return replace(goal, settings=change.applied_to(goal.settings))


def _after_sentence(goal: Goal, say: moves.Say) -> Goal:
    if say.starts_over:
        goal = Goal(turn=goal.turn, round=goal.round + 1).within(goal)
    if say.stands_alone:
        goal = _with_said(goal, (chip for chip in goal.said if chip.round < goal.round))
    if say.pick:
        goal = _after_pick(goal, say.pick.picture)
    if say.description or say.filtering:
        goal = _after_words(_next_turn(goal), say)
    for picture in say.likes:
        goal = _after_like(goal, picture)
    return goal


def _after_words(goal: Goal, say: moves.Say) -> Goal:
    standing = list(goal.said) if goal.settings.memory else []
    filters = [_stamped(goal, chip) for chip in _filters_in(say.filtering)]
    said = [_stamped(goal, chip) for chip in wishes_in(say.description)]
    change = _change_of_subject(goal, standing, filters, say)
    if change is Change.AFRESH:
        # Bounds and removals that have outlasted a pick were not meant for one search alone.
        lasting = (chip for chip in standing if _is_bound(chip) or chip.kind == "avoid")
        standing = [chip for chip in lasting if chip.round < goal.round]
    others = [chip for chip in standing if not chip.is_wish]
    others = [chip for chip in others if not _is_overruled(chip, filters, said, say, change)]
    wishes = [chip for chip in standing if chip.is_wish]
    wishes = revised(wishes, said, change, corrects=say.corrects)
    others = [chip for chip in others if not _has_lost_its_word(chip, standing, wishes)]
    return _with_said(goal, [*others, *filters, *wishes])


def _has_lost_its_word(chip: Chip, before: list[Chip], after: list[Chip]) -> bool:
    """A plain word lifts the pictures labelled with it only for as long as it is wanted."""
    if not (chip.label and chip.label.role == "tagged"):
        return False
    word = stems(chip.label.text)
    return word <= _wanted_stems(before) and not word <= _wanted_stems(after)


def _wanted_stems(chips: list[Chip]) -> set[str]:
    return stems(" ".join(chip.text for chip in chips if chip.kind == "want"))


def _filters_in(filtering: moves.Filtering | None) -> list[Chip]:
    if filtering is None:
        return []
    chips = [label_chip(label) for label in filtering.labels if label.role != "place"]
    if filtering.when:
        chips.append(when_chip(filtering.when))
    if filtering.place is not None:
        naming = next((label for label in filtering.labels if label.role == "place"), None)
        chips.append(replace(filter_chip("place", filtering.place), label=naming))
    return chips


def _is_person(chip: Chip) -> bool:
    return bool(chip.label and chip.label.is_wanted_person)


def _change_of_subject(
    goal: Goal, standing: list[Chip], filters: list[Chip], say: moves.Say
) -> Change:
    people = {chip.key for chip in standing if _is_person(chip)}
    named = {chip.key for chip in filters if _is_person(chip)}
    is_amendment = say.corrects or _JOINS.search(say.sentence) or "instead" in say.sentence.lower()
    current = [chip for chip in standing if chip.round == goal.round]
    if named and people and named.isdisjoint(people) and current and not is_amendment:
        return Change.AFRESH
    wishes = [chip for chip in standing if chip.is_wish]
    return change_of_subject(
        wishes,
        say.description,
        corrects=say.corrects,
        has_person=bool(people),
        is_picked=not current,
    )


def _is_overruled(
    chip: Chip, filters: list[Chip], said: list[Chip], say: moves.Say, change: Change
) -> bool:
    """Whether a sentence ends an earlier filter, label or second picture."""
    if chip.kind == "filter":
        return any(later.kind == "filter" and later.role == chip.role for later in filters)
    if chip.label is None:
        return False
    label = chip.label
    later = [each.label for each in filters if each.label and each.label.field == label.field]
    if any(_is_same_label(label, each) for each in later):
        return True
    if label.role in ("only", "without"):
        return False
    gone = " ".join(each.text for each in said if each.kind == "avoid")
    if stems(label.text) & stems(gone) or (label.field == "people" and "people" in gone.split()):
        return True
    # After "Marta", "a horse" may be beside her. After "Tulips", it is a new search.
    subject = subject_of(say.description, any_thing=True)
    if change is Change.SWAP or (subject and (subject.is_announced or label.field != "people")):
        return True
    has_rival = any(each.role == label.role for each in later)
    return has_rival and label.role == "named" and not _JOINS.search(say.sentence)


def _is_same_label(one: Label, other: Label) -> bool:
    """Two people may share a first name, where "tulip" and "Tulips" are one keyword."""
    if one.field == "people":
        return folded(one.text) == folded(other.text)
    return bool(stems(one.text) & stems(other.text))
