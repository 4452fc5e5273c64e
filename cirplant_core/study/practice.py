"""The practice study, which every server offers. Only it shows a participant the targets."""

from collections.abc import Callable
from dataclasses import dataclass

from ..datasets import SAMPLE, Pair
from ..errors import CirplantError
from .design import Item
from .report import counted_answers
from .study import Study

PRACTICE = "practice"


def create_practice_study() -> Study:
    return Study.create(
        PRACTICE,
        dataset=SAMPLE,
        # Other studies of the sample use val by default, and would leave practice there unscored.
        split="train",
        pairs=12,
        judges=1000,
        per_participant=6,
        checks=1,
        completion_code="PRACTICE",
        _practice=True,
    )


@dataclass(frozen=True)
class Miss:
    """A wrong answer. `chosen` and `target` are places, from 1, in the trial that `token` names."""

    token: str
    sentence: str
    chosen: int
    target: int


@dataclass(frozen=True)
class Review:
    items: list[Item]  # Those that were scored.
    misses: list[Miss]
    withheld: int  # Answers that were not scored, since an open study asks about their pictures.


def review_practice(study: Study, participant: str, is_hidden: Callable[[Pair], bool]) -> Review:
    """Mark a participant's practice answers, but for the pairs that `is_hidden` keeps secret."""
    if not study.design.practice:
        raise CirplantError("Only the practice study shows its targets. Ask the researcher.")
    items = {item.id: item for item in study.design.items}
    answers = counted_answers(study.ledger.answers(participant))
    scored = []
    misses = []
    for row in answers:
        item = items[row.pair]
        if is_hidden(item.as_pair()):
            continue
        scored.append(item)
        if row.choice != item.target:
            target_place = row.candidates.index(item.target or "")
            misses.append(Miss(row.token, item.sentence, row.chosen_place + 1, target_place + 1))
    return Review(scored, misses, withheld=len(answers) - len(scored))
