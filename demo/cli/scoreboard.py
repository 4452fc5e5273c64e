"""What `evaluate` prints: tables of text, and warnings about scores that could mislead."""

from collections.abc import Iterator, Sequence

from cirplant_core.datasets import TRAINING
from cirplant_core.evaluation.dialogues import INTEGRAL, DialogueScores
from cirplant_core.evaluation.findings import Summary
from cirplant_core.evaluation.gallery import Gallery
from cirplant_core.evaluation.labels import MOST_VALUES, with_too_many_values
from cirplant_core.evaluation.shortcuts import WORDS
from cirplant_core.evaluation.tables import Comparison, Estimate, Table

from .output import table

_FEW_SUBSETS = 10
_LEVEL = 0.05


def cautions(among: Gallery, summary: Summary) -> list[str]:
    dataset, found = among.dataset, []
    if dataset.kind == "pairs" and among.collection is None:
        found.append(
            f"The gallery is only the {summary.gallery:,} pictures that the pairs name, where "
            f"chance scores Recall@5 {summary.chance['recall@5']:.1f}. Rank a whole folder with "
            "--gallery FOLDER."
        )
    splits = ((dataset.split, *pair.labels.get("split", ())) for pair in dataset.pairs)
    if count := sum(any(name in TRAINING for name in own) for own in splits):
        found.append(f"Training pairs, which flatter a composer trained on them: {count:,}.")
    if dataset.kind == "pairs" and dataset.split:
        found.append(
            f"Only the rows of the split {dataset.split} are scored. --split all takes all."
        )
    if len(dataset.galleries) > 1:
        sizes = ", ".join(f"{name} {len(ids):,}" for name, ids in dataset.galleries.items())
        found.append(f"Each category is ranked in its own part of the gallery: {sizes}.")
    if summary.missing:
        found.append(
            f"Gallery images that are missing, such as {min(dataset.dead_links)!r}: "
            f"{summary.missing:,}. No pair names them, so the scores are without them, and may be "
            "a little higher than with the whole gallery."
        )
    if filtering := among.filtering_pairs():
        found.append(
            "Sentences whose date or place the app would filter by, but which is taken as words "
            f"here, so that they score lower: {filtering:,}."
        )
    if too_fine := with_too_many_values(dataset.pairs):
        found.append(f"No breakdown by {', '.join(too_fine)}: over {MOST_VALUES} values.")
    if untargeted := len(dataset.pairs) - summary.overall.pairs:
        found.append(f"Pairs left out because they have no target: {untargeted:,}.")
    if (count := summary.overall.clusters) == 1:
        found.append("These pairs are one subset, and an interval or a test needs several.")
    elif count < _FEW_SUBSETS:
        found.append(f"With only {count} independent subsets, the intervals are rough.")
    return found


def _cell(estimate: Estimate | None, sign: str = "", digits: int = 1) -> str:
    if estimate is None:
        return ""
    ends = " to ".join(f"{end:{sign}.{digits}f}" for end in estimate.interval or ())
    return f"{estimate.value:{sign}.2f}" + (f" ({ends})" if ends else "")


def _digits(figure: str) -> int:
    return 2 if figure == INTEGRAL else 1


def _figure_rows(scores: Table) -> list[list[str]]:
    return [
        [figure, *(_cell(own.get(figure), "", _digits(figure)) for own in scores.rows.values())]
        for figure in next(iter(scores.rows.values()))
    ]


def _tests(comparisons: Sequence[Comparison], figures: Sequence[str]) -> Iterator[str]:
    rows = []
    for each in comparisons:
        for figure in filter(each.figures.__contains__, figures):
            gap = each.figures[figure]
            a_leads = (gap.value > 0) != (figure == INTEGRAL)
            is_clear = gap.p is not None and gap.p < _LEVEL
            verdict = f"{each.a if a_leads else each.b} is better" if is_clear else "not clear"
            p = "n/a" if gap.p is None else f"{gap.p:.4f}"
            cells = [figure, _cell(gap, "+", _digits(figure)), p, verdict]
            rows.append([f"{each.a} - {each.b}", *cells])
    if rows:
        yield table([["Paired test", "", "difference", "p", ""], *rows])


def _overall(summary: Summary) -> Iterator[str]:
    scores, chance = summary.overall, summary.chance
    rows = [
        [name, *cells, f"{chance[name]:.2f}" if name in chance else ""]
        for name, *cells in _figure_rows(scores)
    ]
    counts = {"pairs": scores.pairs, "gallery": summary.gallery}
    if summary.missing:
        counts["missing from gallery"] = summary.missing
    rows += [[name, *[f"{count:,}"] * len(scores.rows), ""] for name, count in counts.items()]
    yield table([["", *scores.rows, "chance"], *rows])
    if scores.clusters > 1:
        yield f"In brackets: 95% intervals, from resampling {scores.clusters:,} whole subsets."
    yield from _tests(scores.comparisons, list(dict.fromkeys(["recall@1", *summary.headline])))


def _row(title: str, scores: Table, figure: str) -> list[str]:
    return [title, f"{scores.pairs:,}", *(_cell(own.get(figure)) for own in scores.rows.values())]


def _breakdown(summary: Summary) -> Iterator[str]:
    for figure in summary.headline:
        rows = [
            _row(f"{label}: {value}", scores, figure)
            for label, tables in summary.breakdown.items()
            for value, scores in tables.items()
        ]
        yield table([[figure, "pairs", *summary.overall.rows], *rows])


def _needs_both(summary: Summary) -> Iterator[str]:
    both = summary.needs_both
    halves = list(next(iter(both.values())).solved_by)
    shares = [[name, *map(_cell, each.solved_by.values())] for name, each in both.items()]
    yield table([["Already solved, % of pairs", *halves], *shares])
    rests = [_row(name, each.rest, name) for name, each in both.items()]
    yield table([["On the rest", "pairs", *summary.overall.rows], *rests])
    if WORDS not in halves:
        yield "The words alone were not tried: these features come without a text encoder."


def _sections(summary: Summary, dialogues: DialogueScores | None) -> Iterator[str]:
    yield from _overall(summary)
    yield from _breakdown(summary)
    yield from _needs_both(summary)
    if people := summary.people:
        (figure,) = next(iter(people.rows.values()))
        yield table([["Judged by people", "pairs", *people.rows], _row(figure, people, figure)])
        first = next(iter(people.rows))
        yield from _tests([each for each in people.comparisons if each.a == first], [figure])
    if dialogues:
        scores, last = dialogues.table, dialogues.turns
        yield table([[f"{scores.pairs:,} dialogues", *scores.rows], *_figure_rows(scores)])
        yield (
            f"Found, shown: the chain's last target is among the {dialogues.page} results. Step: "
            "that turn's own target is. A lower integral is better."
        )
        yield from _tests(
            scores.comparisons, [f"found by turn {last}", f"step on turn {last}", INTEGRAL]
        )


def scoreboard(summary: Summary, dialogues: DialogueScores | None) -> str:
    lines = "\n\n".join(_sections(summary, dialogues)).split("\n")
    return "\n".join(line.rstrip() for line in lines)
