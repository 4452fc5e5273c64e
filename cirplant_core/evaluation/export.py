"""Findings for other programs: JSON values, and a CSV with a row for each pair and composer."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from ..storage.spreadsheets import to_csv
from .dialogues import DialogueScores, with_and_without_memory
from .findings import PEOPLE, Findings, Summary
from .metrics import Scores, nested
from .ranked_pairs import first_place
from .tables import Table

_LISTED = 5


def _scores(table: Table, row: str) -> Scores:
    own = table.rows[row]
    intervals = {name: each.interval for name, each in own.items()}
    values = nested({name: each.value for name, each in own.items()})
    return values | {"pairs": table.pairs, "subsets": table.clusters, "intervals": intervals}


def _comparisons(table: Table, rows: Collection[str]) -> dict[str, Any]:
    own = [asdict(each) for each in table.comparisons if each.a in rows or each.b in rows]
    return {"comparisons": own} if own else {}


def composer_json(name: str, summary: Summary, dialogues: DialogueScores | None) -> Scores:
    def compared(table: Table) -> Scores:
        return _scores(table, name) | _comparisons(table, [name])

    found = compared(summary.overall) | {
        "gallery": summary.gallery,
        "chance": summary.chance,
        "breakdown": {
            label: {value: _scores(table, name) for value, table in tables.items()}
            for label, tables in summary.breakdown.items()
        },
        "needs_both": {
            figure: {"solved_by": asdict(each)["solved_by"], "rest": compared(each.rest)}
            for figure, each in summary.needs_both.items()
        },
    }
    if summary.missing:
        found["missing_from_gallery"] = summary.missing
    if people := summary.people:
        found[PEOPLE] = _scores(people, PEOPLE) | {"composer": compared(people)}
    if dialogues:
        table, (on, off) = dialogues.table, with_and_without_memory(name)
        found["dialogues"] = {
            "count": table.pairs,
            "turns": dialogues.turns,
            "page": dialogues.page,
            "memory_on": {key: asdict(each) for key, each in table.rows[on].items()},
            "memory_off": {key: asdict(each) for key, each in table.rows[off].items()},
        } | _comparisons(table, [on, off])
    return found


def ranks_csv(findings: Findings) -> bytes:
    labels = list(dict.fromkeys(label for each in findings.labels for label in each))
    header = ["pair", "composer", "reference", "sentence", "target", "subset", "rank"]
    header += ["subset_rank", *(f"top_{place}" for place in range(1, _LISTED + 1))]
    for half in findings.alone:
        header += [f"{half.replace(' ', '_')}_{column}" for column in ("rank", "subset_rank")]
    header += [PEOPLE] if findings.people else []
    header += [f"label {label}" if label in header else label for label in labels]
    rows = []
    for number, pair in enumerate(findings.dataset.pairs):
        about: list[object] = [p for own in findings.alone.values() for p in own[number]]
        about += [findings.people.get(pair.id)] if findings.people else []
        about += ["|".join(findings.labels[number].get(label, ())) for label in labels]
        asked = [pair.reference, pair.sentence, "|".join(pair.targets), pair.cluster]
        for name, run in findings.runs.items():
            _, best, subset, place = run.rankings[number]
            top = (best + [""] * _LISTED)[:_LISTED]
            ranks = [place, first_place(subset, pair.targets)]
            rows.append([pair.id, name, *asked, *ranks, *top, *about])
    return to_csv(header, rows)
