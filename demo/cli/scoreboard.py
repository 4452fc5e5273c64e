"""What `evaluate` prints. One or two composers fit a screen, and the report has the rest."""

import textwrap
from collections.abc import Mapping, Sequence

from cirplant_core.evaluation import (
    INTEGRAL,
    Comparison,
    Details,
    DialogueScores,
    Estimate,
    Summary,
    Table,
    without_memory,
)

from .output import printable, table

_COLUMNS = 80
_LETTERS = "AB"  # They stand in for names that are too long for the screen.
_SIGNIFICANCE_LEVEL = 0.05
Titles = Mapping[str, str]  # What each composer is called in the tables, by its name.


def scoreboard(details: Details) -> str:
    """The main scores, and whether each composer is better than the others."""
    names = list(details.findings.runs)
    lines = _lines(details, {name: name for name in names})
    if max(map(len, lines)) > _COLUMNS and len(names) <= len(_LETTERS):
        letters = dict(zip(names, _LETTERS, strict=False))
        legend = [_shortened(f"{letters[name]}: {printable(name)}") for name in names]
        lines = legend + _lines(details, letters)
    return "\n".join(lines)


def _shortened(line: str) -> str:
    """A path's middle tells the least."""
    if len(line) <= _COLUMNS:
        return line
    start = line[: _COLUMNS // 4] + "..."
    return start + line[len(start) - _COLUMNS :]


def _lines(details: Details, titles: Titles) -> list[str]:
    summary = details.findings.summary
    blocks = [_scores(summary, details.dialogues, titles)]
    tests = _paired_tests(summary, details.dialogues, titles)
    if tests:
        blocks += ["", tests]
    if summary.people:
        blocks.append(_beside_people(summary.people, titles))
    subsets = summary.overall.clusters
    if subsets > 1:
        blocks.append(f"In brackets: 95% intervals, from resampling {subsets:,} whole subsets.")
    return [line.rstrip() for line in "\n".join(blocks).split("\n")]


def _main_figures(summary: Summary) -> list[str]:
    """Those that papers on this dataset report."""
    if summary.headline[0].startswith("map@"):
        return ["map@5", "map@10", "map@25", "map@50", "recall@1", "recall@10"]
    usual = ["recall@1", "recall@5", "recall@10", "recall@50", "recall_subset@1", "cirr_average"]
    first_composers_figures = next(iter(summary.overall.rows.values()))
    return [figure for figure in usual if figure in first_composers_figures]


def _scores(summary: Summary, dialogues: DialogueScores | None, titles: Titles) -> str:
    scores = summary.overall
    rows = [["", *titles.values(), "chance"]]
    for figure in _main_figures(summary):
        chance = f"{summary.chance[figure]:.2f}" if figure in summary.chance else ""
        rows.append([figure, *_cells(scores, list(titles), figure), chance])
    if dialogues:
        found = _found_figure(dialogues)
        forgetful = [without_memory(name) for name in titles]
        rows.append([found, *_cells(dialogues.table, list(titles), found), ""])
        rows.append(["  with memory off", *_cells(dialogues.table, forgetful, found), ""])
        rows.append([INTEGRAL, *_cells(dialogues.table, list(titles), INTEGRAL), ""])
    counts = {"pairs": scores.pairs, "gallery": summary.gallery}
    if summary.missing:
        counts["missing from gallery"] = summary.missing
    for label, count in counts.items():
        same_for_each = [f"{count:,}"] * len(titles)
        rows.append([label, *same_for_each, ""])
    return table(rows)


def _found_figure(dialogues: DialogueScores) -> str:
    return f"found by turn {dialogues.turns}"


def _beside_people(scores: Table, titles: Titles) -> str:
    """People and the composers, on the pairs that a study has judged."""
    (figure,) = next(iter(scores.rows.values()))
    shares = [
        f"{printable(titles.get(name, name))} {figures[figure].value:.1f}"
        for name, figures in scores.rows.items()
    ]
    return textwrap.fill(f"{figure} on {scores.pairs:,} judged: {', '.join(shares)}.", _COLUMNS)


def _paired_tests(summary: Summary, dialogues: DialogueScores | None, titles: Titles) -> str:
    """A few rows for each two composers that are compared. Empty if there is one composer."""
    tested = list(dict.fromkeys(["recall@1", *summary.headline]))
    rows = []
    for comparison in summary.overall.comparisons:
        rows.append(["Paired test", f"{titles[comparison.a]} - {titles[comparison.b]}", "p", ""])
        rows += [_test_row(comparison, figure, titles) for figure in tested]
        if dialogues:
            rows += _dialogue_test_rows(dialogues, comparison, titles)
    return table(rows) if rows else ""


def _dialogue_test_rows(
    dialogues: DialogueScores, of: Comparison, titles: Titles
) -> list[list[str]]:
    """The test between the same two composers as in `of`."""
    return [
        _test_row(comparison, _found_figure(dialogues), titles)
        for comparison in dialogues.table.comparisons
        if (comparison.a, comparison.b) == (of.a, of.b)
    ]


def _test_row(comparison: Comparison, figure: str, titles: Titles) -> list[str]:
    difference = comparison.figures[figure]
    verdict = "not clear"
    if difference.p is not None and difference.p < _SIGNIFICANCE_LEVEL:
        better = comparison.a if difference.value > 0 else comparison.b
        verdict = f"{titles[better]} is better"
    p = "n/a" if difference.p is None else f"{difference.p:.4f}"
    return [figure, _cell(difference, sign="+"), p, verdict]


def _cells(scores: Table, rows: Sequence[str], figure: str) -> list[str]:
    digits = 2 if figure == INTEGRAL else 1
    return [_cell(scores.rows[row].get(figure), interval_digits=digits) for row in rows]


def _cell(estimate: Estimate | None, *, sign: str = "", interval_digits: int = 1) -> str:
    """Such as "41.25 (38.0 to 44.1)". With `sign` "+", positive numbers show theirs too."""
    if estimate is None:
        return ""
    value = f"{estimate.value:{sign}.2f}"
    if not estimate.interval:
        return value
    low, high = estimate.interval
    return f"{value} ({low:{sign}.{interval_digits}f} to {high:{sign}.{interval_digits}f})"
