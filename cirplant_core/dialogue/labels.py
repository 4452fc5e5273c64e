"""Which of the labels that the sentences matched are still in force."""

import re
from functools import partial

from ..language.reader import understand
from ..language.subjects import subject_of
from ..language.words import stems
from ..search.labels import Label
from .history import History
from .steps import Step

_ADDS = re.compile(r"^(?:and|with|plus|\+)|\b(?:add|also|too|as well|together)\b", re.I)


def label_key(step: int, number: int) -> str:
    return f"{step}.label{number}"


def is_label_key(key: str) -> bool:
    return ".label" in key


def _is_overruled(label: Label, later: Step, own: list[Label]) -> bool:
    if label.role == "place":
        return bool(later.filtering and later.filtering.place is not None)
    if any(stems(label.text) & stems(each.text) for each in own if each.field == label.field):
        return True
    if label.role in ("only", "without"):
        return False
    wording = understand(later.words).wording
    gone = stems(" ".join((*wording.removed, *wording.replaced)))
    if stems(label.text) & gone or (label.field == "people" and "people" in wording.removed):
        return True
    has_rival = any(each.field == label.field and each.role == label.role for each in own)
    # After "Marta", "a horse" may be beside her. After "Tulips", it is a new search.
    topic = subject_of(later.words, any_thing=True)
    moves_on = topic is not None and (topic.is_announced or label.field != "people")
    return moves_on or (has_rival and not _ADDS.search(later.sentence or ""))


def _after(history: History, standing: dict[str, Label], numbers: list[int]) -> dict[str, Label]:
    for number in numbers:
        if (step := history.steps[number]).sentence is None or step.choice:
            continue
        own = list(step.filtering.labels if step.filtering else ())
        standing = {key: old for key, old in standing.items() if not _is_overruled(old, step, own)}
        standing |= {label_key(number, place): label for place, label in enumerate(own)}
    return standing


def labels_in_force(history: History, *, before_head: bool = False) -> dict[str, Label]:
    """By their chips' keys."""
    if history.settings.memory and not history.pins:
        end = history.step.parent if before_head else history.head
        standing = history.folded("labels", end, partial(_after, history), dict[str, Label]())
    else:
        standing = _after(history, {}, history.since_typing()[: -1 if before_head else None])
    forgotten = history.step.marks.forgotten
    return {
        key: label
        for key, label in standing.items()
        if key not in forgotten and (not history.pins or label.role in ("named", "tagged"))
    }
