"""What the studies say about a dataset's pairs."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from ...datasets import Dataset, Pair
from ...errors import CirplantError, log
from ..storage.locations import study_names
from ..study import Study
from .report import votes_of


class Judged(NamedTuple):
    shares: dict[int, float]  # By pair id: the share of its judges who chose a right answer.
    open_studies: list[str]  # Those still running, whose answers these pairs would give away.


def _question(pair: Pair) -> tuple[str, str, str | None]:
    """Not its id, which changes when a CSV gains a row."""
    return pair.reference, pair.sentence, pair.target


def judged(dataset: Dataset) -> Judged:
    """Votes count only where people chose among the pair's own candidates."""
    asked = defaultdict(list)
    for pair in dataset.pairs:
        if pair.target:
            asked[_question(pair)].append(pair)
    marks, still_open = defaultdict[int, list[bool]](list), []
    for name in study_names():
        try:
            study = Study.open(name)
            items = [] if study.design.practice else study.design.items
            shared = [(i, pair) for i in items for pair in asked.get(_question(i.as_pair()), ())]
            votes = votes_of(study.ledger.answers()) if shared else {}
            still_open += [name] if shared and not study.closed else []
        except CirplantError as error:
            log.warning("The study %s cannot be read, so its judges are left out. %s", name, error)
            continue
        alike = [(item, pair) for item, pair in shared if {*item.candidates} == {*pair.candidates}]
        for item, pair in alike:
            marks[pair.id] += [choice in pair.targets for choice in votes.get(item.id, ())]
        if votes and len(alike) < len(shared):
            log.warning(
                "The study %s offered other candidates for %d of these pairs, so its judges are "
                "left out there. `cirplant study report %s --composer ...` compares on those.",
                *(name, len(shared) - len(alike), name),
            )
    return Judged({pair: fmean(own) for pair, own in marks.items() if own}, still_open)
