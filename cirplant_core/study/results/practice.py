"""The end of the practice study: the only place where a participant is shown targets."""

from collections.abc import Callable
from dataclasses import dataclass

from ...datasets import Pair
from ...errors import CirplantError
from ..design import Item
from ..study import Study
from .report import counted


@dataclass(frozen=True)
class Miss:
    """`chosen` and `target` are places, from 1, in the trial that `token` names."""

    token: str
    sentence: str
    chosen: int
    target: int


@dataclass(frozen=True)
class Review:
    items: list[Item]  # Those that were scored.
    misses: list[Miss]
    withheld: int  # Answers that were not scored, since an open study asks about their pictures.


def review(study: Study, participant: str, hidden: Callable[[Pair], bool]) -> Review:
    if not study.design.practice:
        raise CirplantError("Only the practice study shows its targets. Ask the researcher.")
    items = {item.id: item for item in study.design.items}
    answers, scored, misses = counted(study.ledger.answers(participant)), [], []
    for row in answers:
        item = items[row.pair]
        if hidden(item.as_pair()):
            continue
        scored.append(item)
        if row.choice != item.target:
            chosen, target = (row.candidates.index(x or "") + 1 for x in (row.choice, item.target))
            misses.append(Miss(row.token, item.sentence, chosen, target))
    return Review(scored, misses, len(answers) - len(scored))
