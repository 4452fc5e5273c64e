"""Results for other programs: JSON values, a CSV of ranks, and the test servers' files."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..datasets import CIRR_VERSION
from ..errors import CirplantError
from ..storage import atomic_write, to_csv, write_json
from .dialogues import DialogueScores, without_memory
from .findings import PEOPLE, Findings
from .metrics import Scores, nest_scores
from .ranked_pairs import RankedPair
from .statistics import Estimate, Table

_CSV_TOP = 5
_SERVER_DEPTHS = {"recall": 50, "recall_subset": 3}
_SERVER_MAX_BYTES = 5_000_000
RankRow = dict[str, Any]  # By column. The columns depend on the dataset's labels.


def composer_json(name: str, findings: Findings, dialogues: DialogueScores | None) -> Scores:
    """What `cirplant evaluate --json` prints for the composer with this name."""
    summary = findings.summary
    scores = _compared_row(summary.overall, name)
    scores["gallery"] = summary.gallery
    scores["chance"] = summary.chance
    scores["breakdown"] = {}
    for label, tables in summary.breakdown.items():
        scores["breakdown"][label] = {value: _row(table, name) for value, table in tables.items()}
    scores["needs_both"] = {}
    for figure, needs_both in summary.needs_both.items():
        scores["needs_both"][figure] = {
            "solved_by": _estimates(needs_both.solved_by),
            "rest": _compared_row(needs_both.rest, name),
        }
    if findings.runs[name].without:
        scores["without"] = findings.runs[name].without
    if summary.missing:
        scores["missing_from_gallery"] = summary.missing
    if summary.people:
        scores[PEOPLE] = _row(summary.people, PEOPLE)
        scores[PEOPLE]["composer"] = _compared_row(summary.people, name)
    if dialogues:
        scores["dialogues"] = _dialogues(dialogues, name)
    return scores


def _row(table: Table, row: str) -> Scores:
    estimates = table.rows[row]
    scores = nest_scores({figure: estimate.value for figure, estimate in estimates.items()})
    scores["pairs"] = table.pairs
    scores["subsets"] = table.clusters
    scores["intervals"] = {figure: estimate.interval for figure, estimate in estimates.items()}
    return scores


def _compared_row(table: Table, row: str) -> Scores:
    return _row(table, row) | _comparisons(table, [row])


def _comparisons(table: Table, rows: Collection[str]) -> Scores:
    """The comparisons that involve these rows. With none, the key is left out too."""
    comparisons = [asdict(each) for each in table.comparisons if each.a in rows or each.b in rows]
    return {"comparisons": comparisons} if comparisons else {}


def _estimates(estimates: Mapping[str, Estimate]) -> Scores:
    return {name: asdict(estimate) for name, estimate in estimates.items()}


def _dialogues(dialogues: DialogueScores, name: str) -> Scores:
    table = dialogues.table
    scores = {
        "count": table.pairs,
        "turns": dialogues.turns,
        "page": dialogues.page,
        "memory_on": _estimates(table.rows[name]),
        "memory_off": _estimates(table.rows[without_memory(name)]),
    }
    return scores | _comparisons(table, [name, without_memory(name)])


def rank_rows(findings: Findings) -> list[RankRow]:
    """A row for each pair and composer."""
    label_names = list(dict.fromkeys(name for labels in findings.labels for name in labels))
    rows = []
    for number, pair in enumerate(findings.dataset.pairs):
        question = [pair.reference, pair.sentence, "|".join(pair.targets), pair.cluster]
        about_pair = _cells_about_pair(findings, number, label_names)
        for name, run in findings.runs.items():
            ranking = run.rankings[number]
            ranks = [ranking.place, ranking.subset_place]
            top = (ranking.best + [""] * _CSV_TOP)[:_CSV_TOP]
            rows.append([pair.id, name, *question, *ranks, *top, *about_pair])
    header = _csv_header(findings, label_names)
    return [dict(zip(header, row, strict=True)) for row in rows]


def write_ranks(rows: Sequence[RankRow], path: Path) -> None:
    content = to_csv(list(rows[0]), [list(row.values()) for row in rows])
    with atomic_write(path) as draft:
        draft.write_bytes(content)


def _csv_header(findings: Findings, label_names: Sequence[str]) -> list[str]:
    header = ["pair", "composer", "reference", "sentence", "target", "subset"]
    header += ["rank", "subset_rank"]
    header += [f"top_{place}" for place in range(1, _CSV_TOP + 1)]
    for single_input in findings.alone:
        prefix = single_input.replace(" ", "_")
        header += [f"{prefix}_rank", f"{prefix}_subset_rank"]
    if findings.people:
        header.append(PEOPLE)
    label_columns = [f"label {name}" if name in header else name for name in label_names]
    return header + label_columns


def _cells_about_pair(findings: Findings, number: int, label_names: Sequence[str]) -> list[object]:
    """The last cells of a row, which are the same for every composer."""
    cells: list[object] = []
    for ranks_of_pairs in findings.alone.values():
        ranks = ranks_of_pairs[number]
        cells += [ranks.gallery, ranks.subset]
    if findings.people:
        pair = findings.dataset.pairs[number]
        cells.append(findings.people.get(pair.id))
    labels = findings.labels[number]
    cells += ["|".join(labels.get(name, ())) for name in label_names]
    return cells


def server_file(metric: str, answers: Mapping[int, Sequence[str]]) -> bytes:
    """A file for CIRR's test server. `answers` holds each pair's ranked ids, by pair id."""
    content: dict[str, object] = {"version": CIRR_VERSION, "metric": metric}
    for pair_id, ranked in answers.items():
        content[str(pair_id)] = list(ranked[: _SERVER_DEPTHS[metric]])
    # Indented, test1's recall file would pass the limit.
    text = json.dumps(content, separators=(",", ":"))
    if len(text) >= _SERVER_MAX_BYTES:
        raise CirplantError(f"The {metric} file would pass the server's 5 MB. Use --split test1.")
    return text.encode()


def write_submission(rankings: Sequence[RankedPair], folder: Path) -> list[Path]:
    """Write the two files that CIRR's test server takes, and return their paths."""
    in_gallery = {ranking.pair.id: ranking.best for ranking in rankings}
    in_subset = {ranking.pair.id: ranking.subset for ranking in rankings}
    files = {
        folder / "recall.json": server_file("recall", in_gallery),
        folder / "recall_subset.json": server_file("recall_subset", in_subset),
    }
    for path, content in files.items():
        with atomic_write(path) as draft:
            draft.write_bytes(content)
    return list(files)


def write_circo_submission(rankings: Sequence[RankedPair], folder: Path) -> list[Path]:
    """Write the one file that CIRCO's test server takes, and return its path in a list.

    It maps each query's id, as a string, to its first 50 images' ids, as numbers.
    """
    answers = {str(ranking.pair.id): list(map(int, ranking.best)) for ranking in rankings}
    path = folder / "circo.json"
    write_json(path, answers)
    return [path]
