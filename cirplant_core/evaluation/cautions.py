"""Warnings about scores that could mislead."""

from ..datasets import TRAINING, Dataset
from .findings import Findings
from .gallery import Gallery
from .labels import MOST_LABEL_VALUES, labels_with_too_many_values

_FEW_SUBSETS = 10  # With fewer, an interval is rough.


def cautions(among: Gallery, findings: Findings) -> list[str]:
    """Whatever a reader should know before trusting the scores, a sentence or two for each."""
    dataset = among.dataset
    summary = findings.summary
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
        names = repr(", ".join(labels))[1:-1]  # A table's control characters are escaped.
        warnings.append(f"No breakdown by {names}: over {MOST_LABEL_VALUES} values.")
    without_target = len(dataset.pairs) - summary.overall.pairs
    if without_target:
        warnings.append(f"Pairs left out because they have no target: {without_target:,}.")
    subsets = summary.overall.clusters
    if subsets == 1:
        warnings.append("These pairs are one subset, and an interval or a test needs several.")
    elif subsets < _FEW_SUBSETS:
        warnings.append(f"With only {subsets} independent subsets, the intervals are rough.")
    return warnings + _idle_ablations(findings)


def _count_training_pairs(dataset: Dataset) -> int:
    count = 0
    for pair in dataset.pairs:
        splits = (dataset.split, *pair.labels.get("split", ()))
        if any(split in TRAINING for split in splits):
            count += 1
    return count


def _idle_ablations(findings: Findings) -> list[str]:
    """An unchanged score would suggest that a term is worthless, when it was never tried."""
    warnings = []
    for name, run in findings.runs.items():
        lost = {term for ranking in run.rankings for term in ranking.lost}
        for term in run.without:
            if term not in lost:
                warnings.append(f"{name}: {term!r} would not have counted for any of these pairs.")
    return warnings
