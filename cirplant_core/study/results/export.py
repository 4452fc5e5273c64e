"""A study's answers as files."""

import json
import random
from datetime import UTC, datetime
from typing import Any

from ...errors import CirplantError
from ...evaluation import server_file
from ...storage.spreadsheets import to_csv
from ..study import Study
from .report import place_of, votes_of

FORMATS = {"csv": "csv", "jsonl": "jsonl", "server": "json"}  # format -> file suffix
_COLUMNS = (
    "participant study_id session_id pair_id reference sentence shown choice position target "
    "correct seconds answered_at flagged surplus attention_check"
).split()


def _records(study: Study) -> list[list[Any]]:
    people = {each.id: each for each in study.ledger.participants()}
    targets = {item.id: item.target for item in study.design.items}
    records = []
    for row in study.ledger.answers():
        trial, person = study.trial_of(row), people[row.participant]
        target = targets[row.pair] if row.expected is None else trial.candidates[row.expected]
        when = datetime.fromtimestamp(row.answered or 0, UTC).isoformat(timespec="milliseconds")
        records.append(
            [
                *(person.id, person.study_id, person.session_id),
                *(row.pair, row.reference, trial.sentence, trial.candidates),
                *(row.choice, place_of(row) + 1, target, target and row.choice == target),
                *(row.seconds, when, bool(row.flagged), bool(row.surplus), trial.is_check),
            ]
        )
    return records


def _votes_for_server(study: Study) -> bytes:
    """Each judged pair's candidates by votes. Ties fall in a seeded random order."""
    votes, rng = votes_of(study.ledger.answers()), random.Random(study.design.settings.seed)
    ranked = {
        item.id: sorted(rng.sample(item.candidates, 5), key=votes[item.id].count, reverse=True)
        for item in study.design.items
        if item.id in votes
    }
    return server_file("recall_subset", ranked)


def export(study: Study, format: str) -> bytes:
    if format not in FORMATS:
        raise CirplantError(f"There is no format {format!r}. Use one of: {', '.join(FORMATS)}.")
    if format == "server":
        return _votes_for_server(study)
    records = _records(study)
    if format == "jsonl":
        lines = (json.dumps(dict(zip(_COLUMNS, each, strict=True))) + "\n" for each in records)
        return "".join(lines).encode()
    rows = (
        [json.dumps(c, ensure_ascii=False) if isinstance(c, list) else c for c in r]
        for r in records
    )
    return to_csv(_COLUMNS, rows)
