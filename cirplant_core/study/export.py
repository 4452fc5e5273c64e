"""A study's answers as files."""

import json
import random
from datetime import UTC, datetime
from typing import NamedTuple

from ..errors import CirplantError
from ..evaluation import server_file
from ..storage import to_csv
from .design import CHOICES
from .report import votes_of
from .study import Study

EXPORT_FORMATS = {"csv": "csv", "jsonl": "jsonl", "server": "json"}  # format -> file suffix


class _Answer(NamedTuple):
    """One line of an export. The fields are its columns."""

    participant: str
    study_id: str
    session_id: str
    pair_id: int
    reference: str
    sentence: str
    shown: list[str]
    choice: str | None
    position: int  # Of the choice, from 1.
    target: str | None
    correct: bool | None
    seconds: float | None
    answered_at: str
    flagged: bool
    surplus: bool
    attention_check: bool


def export_answers(study: Study, format: str) -> bytes:
    """The content of a file in one of EXPORT_FORMATS."""
    if format == "csv":
        return to_csv(_Answer._fields, [_csv_row(answer) for answer in _answers(study)])
    if format == "jsonl":
        lines = [json.dumps(answer._asdict()) + "\n" for answer in _answers(study)]
        return "".join(lines).encode()
    if format == "server":
        return _votes_for_server(study)
    known = ", ".join(EXPORT_FORMATS)
    raise CirplantError(f"There is no format {format!r}. Use one of: {known}.")


def _answers(study: Study) -> list[_Answer]:
    people = {person.id: person for person in study.ledger.participants()}
    targets = {item.id: item.target for item in study.design.items}
    answers = []
    for row in study.ledger.answers():
        trial = study.trial_of(row)
        person = people[row.participant]
        target = targets[row.pair] if row.expected is None else trial.candidates[row.expected]
        when = datetime.fromtimestamp(row.answered or 0, UTC)
        answer = _Answer(
            participant=person.id,
            study_id=person.study_id,
            session_id=person.session_id,
            pair_id=row.pair,
            reference=row.reference,
            sentence=trial.sentence,
            shown=trial.candidates,
            choice=row.choice,
            position=row.chosen_place + 1,
            target=target,
            correct=row.choice == target if target else None,
            seconds=row.seconds,
            answered_at=when.isoformat(timespec="milliseconds"),
            flagged=bool(row.flagged),
            surplus=bool(row.surplus),
            attention_check=trial.is_check,
        )
        answers.append(answer)
    return answers


def _csv_row(answer: _Answer) -> list[object]:
    cells = answer._asdict()
    cells["shown"] = json.dumps(answer.shown, ensure_ascii=False)
    return list(cells.values())


def _votes_for_server(study: Study) -> bytes:
    """Each judged pair's candidates by votes. Ties fall in a seeded random order."""
    votes = votes_of(study.ledger.answers())
    rng = random.Random(study.design.settings.seed)
    ranked = {}
    for item in study.design.items:
        if item.id in votes:
            shuffled = rng.sample(item.candidates, CHOICES)
            ranked[item.id] = sorted(shuffled, key=votes[item.id].count, reverse=True)
    return server_file("recall_subset", ranked)
