"""What `evaluate` prints: tables of text, and warnings about scores that could mislead."""

from collections.abc import Sequence

from cirplant_core.datasets import TRAINING, Dataset
from cirplant_core.evaluation import (
    INTEGRAL,
    MOST_LABEL_VALUES,
    WORDS_ALONE,
    Comparison,
    DialogueScores,
    Estimate,
    Gallery,
    Summary,
    Table,
    labels_with_too_many_values,
)

from .output import table

_FEW_SUBSETS = 10  # With fewer, an interval is rough.
_SIGNIFICANCE_LEVEL = 0.05


def cautions(among: Gallery, summary: Summary) -> list[str]:
    """Whatever a reader should know before trusting the scores, a sentence or two for each."""
    dataset = among.dataset
    warnings = []
    if dataset.kind == "pairs" and among.collection is None:
        warnings.append(
            f"The gallery is only the {summary.gallery:,} pictures that the pairs name, where "
            f"chance scores Recall@5 {summary.chance['recall@5']:.1f}. Rank a whole folder with "
            "--gallery FOLDER."
        )
    training_pairs = _count_training_pairs(dataset)
    if training_pairs:
        warnings.append(
            f"Training pairs, which flatter a composer trained on them: {training_pairs:,}."
        )
    if dataset.kind == "pairs" and dataset.split:
        warnings.append(
            f"Only the rows of the split {dataset.split} are scored. --split all takes all."
        )
    if len(dataset.galleries) > 1:
        sizes = ", ".join(f"{name} {len(ids):,}" for name, ids in dataset.galleries.items())
        warnings.append(f"Each category is ranked in its own part of the gallery: {sizes}.")
    if summary.missing:
        warnings.append(
            f"Gallery images that are missing, such as {min(dataset.dead_links)!r}: "
            f"{summary.missing:,}. No pair names them, so the scores are without them, and may be "
            "a little higher than with the whole gallery."
        )
    pairs_with_filters = among.count_pairs_with_filters()
    if pairs_with_filters:
        warnings.append(
            "Sentences whose date or place the app would filter by, but which is taken as words "
            f"here, so that they score lower: {pairs_with_filters:,}."
        )
    labels = labels_with_too_many_values(dataset.pairs)
    if labels:
        warnings.append(f"No breakdown by {', '.join(labels)}: over {MOST_LABEL_VALUES} values.")
    without_target = len(dataset.pairs) - summary.overall.pairs
    if without_target:
        warnings.append(f"Pairs left out because they have no target: {without_target:,}.")
    subsets = summary.overall.clusters
    if subsets == 1:
        warnings.append("These pairs are one subset, and an interval or a test needs several.")
    elif subsets < _FEW_SUBSETS:
        warnings.append(f"With only {subsets} independent subsets, the intervals are rough.")
    return warnings


def _count_training_pairs(dataset: Dataset) -> int:
    count = 0
    for pair in dataset.pairs:
        splits = (dataset.split, *pair.labels.get("split", ()))
        if any(split in TRAINING for split in splits):
            count += 1
    return count


def scoreboard(summary: Summary, dialogues: DialogueScores | None) -> str:
    """All the scores as text. Each section below returns its paragraphs."""
    paragraphs = [
        *_overall_section(summary),
        *_breakdown_section(summary),
        *_needs_both_section(summary),
    ]
    if summary.people:
        paragraphs += _people_section(summary.people)
    if dialogues:
        paragraphs += _dialogues_section(dialogues)
    lines = "\n\n".join(paragraphs).split("\n")
    return "\n".join(line.rstrip() for line in lines)


def _overall_section(summary: Summary) -> list[str]:
    scores = summary.overall
    composers = list(scores.rows)
    rows = [["", *composers, "chance"]]
    for figure in _figures_in(scores):
        chance = f"{summary.chance[figure]:.2f}" if figure in summary.chance else ""
        rows.append([figure, *_cells(scores, figure), chance])
    counts = {"pairs": scores.pairs, "gallery": summary.gallery}
    if summary.missing:
        counts["missing from gallery"] = summary.missing
    for label, count in counts.items():
        same_for_each = [f"{count:,}"] * len(composers)
        rows.append([label, *same_for_each, ""])

    paragraphs = [table(rows)]
    if scores.clusters > 1:
        paragraphs.append(
            f"In brackets: 95% intervals, from resampling {scores.clusters:,} whole subsets."
        )
    tested = list(dict.fromkeys(["recall@1", *summary.headline]))
    return paragraphs + _paired_tests(scores.comparisons, tested)


def _breakdown_section(summary: Summary) -> list[str]:
    """A table for each headline figure, with a row for each value of each label."""
    paragraphs = []
    for figure in summary.headline:
        rows = [[figure, "pairs", *summary.overall.rows]]
        for label, scores_by_value in summary.breakdown.items():
            for value, scores in scores_by_value.items():
                rows.append(_row(f"{label}: {value}", scores, figure))
        paragraphs.append(table(rows))
    return paragraphs


def _needs_both_section(summary: Summary) -> list[str]:
    """How many pairs the picture or the words solve alone, and the scores on the rest."""
    first = next(iter(summary.needs_both.values()))
    shortcuts = list(first.solved_by)
    solved_rows = [["Already solved, % of pairs", *shortcuts]]
    rest_rows = [["On the rest", "pairs", *summary.overall.rows]]
    for figure, split in summary.needs_both.items():
        shares = [_cell(share) for share in split.solved_by.values()]
        solved_rows.append([figure, *shares])
        rest_rows.append(_row(figure, split.rest, figure))
    paragraphs = [table(solved_rows), table(rest_rows)]
    if WORDS_ALONE not in shortcuts:
        paragraphs.append(
            "The words alone were not tried: these features come without a text encoder."
        )
    return paragraphs


def _people_section(scores: Table) -> list[str]:
    """People beside the composers, on the pairs that a study has judged."""
    (figure,) = _figures_in(scores)
    rows = [["Judged by people", "pairs", *scores.rows], _row(figure, scores, figure)]
    people = next(iter(scores.rows))
    with_people = [comparison for comparison in scores.comparisons if comparison.a == people]
    return [table(rows), *_paired_tests(with_people, [figure])]


def _dialogues_section(dialogues: DialogueScores) -> list[str]:
    scores = dialogues.table
    rows = [[f"{scores.pairs:,} dialogues", *scores.rows]]
    for figure in _figures_in(scores):
        rows.append([figure, *_cells(scores, figure)])
    legend = (
        f"Found, shown: the chain's last target is among the {dialogues.page} results. Step: "
        "that turn's own target is. A lower integral is better."
    )
    tested = [f"found by turn {dialogues.turns}", f"step on turn {dialogues.turns}", INTEGRAL]
    return [table(rows), legend, *_paired_tests(scores.comparisons, tested)]


def _paired_tests(comparisons: Sequence[Comparison], figures: Sequence[str]) -> list[str]:
    """One table of the differences in these figures, or nothing if there are none."""
    rows = []
    for comparison in comparisons:
        for figure in figures:
            if figure in comparison.figures:
                rows.append(_test_row(comparison, figure))
    if not rows:
        return []
    return [table([["Paired test", "", "difference", "p", ""], *rows])]


def _test_row(comparison: Comparison, figure: str) -> list[str]:
    difference = comparison.figures[figure]
    verdict = "not clear"
    if difference.p is not None and difference.p < _SIGNIFICANCE_LEVEL:
        # A lower integral is better, and a higher value of any other figure.
        a_is_better = difference.value <= 0 if figure == INTEGRAL else difference.value > 0
        verdict = f"{comparison.a if a_is_better else comparison.b} is better"
    return [
        f"{comparison.a} - {comparison.b}",
        figure,
        _cell(difference, sign="+", interval_digits=_interval_digits(figure)),
        "n/a" if difference.p is None else f"{difference.p:.4f}",
        verdict,
    ]


def _figures_in(scores: Table) -> list[str]:
    first_composers_figures = next(iter(scores.rows.values()))
    return list(first_composers_figures)


def _row(title: str, scores: Table, figure: str) -> list[str]:
    return [title, f"{scores.pairs:,}", *_cells(scores, figure)]


def _cells(scores: Table, figure: str) -> list[str]:
    """One figure for each composer."""
    digits = _interval_digits(figure)
    return [_cell(figures.get(figure), interval_digits=digits) for figures in scores.rows.values()]


def _cell(estimate: Estimate | None, *, sign: str = "", interval_digits: int = 1) -> str:
    """Such as "41.25 (38.0 to 44.1)". With `sign` "+", positive numbers show theirs too."""
    if estimate is None:
        return ""
    value = f"{estimate.value:{sign}.2f}"
    if not estimate.interval:
        return value
    low, high = estimate.interval
    return f"{value} ({low:{sign}.{interval_digits}f} to {high:{sign}.{interval_digits}f})"


def _interval_digits(figure: str) -> int:
    return 2 if figure == INTEGRAL else 1
