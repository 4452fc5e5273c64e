"""How a composer does on a study's items."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ...collection.features import PAPER_ENCODER, has_pickles
from ...composers import Composer
from ...datasets import Dataset, open_dataset
from ...errors import CirplantError
from ...evaluation import features_for, rank, score
from ...progress import OnProgress
from ..design import Design, Item


class _StudyDataset(Dataset):
    def require_images(self, ids: Collection[str]) -> None:
        if missing := sum(not self.path(image).is_file() for image in ids):
            raise CirplantError(
                f"Scoring a composer needs the study's images, and {missing} of them are not in "
                f"{self.image_root}. A study that was pulled from a store comes without them. "
                "Copy that folder from the machine that created the study, or score the composer "
                "on the hosted Results page."
            )


def composer_score(
    folder: Path,
    design: Design,
    items: Sequence[Item],
    composer: Composer,
    progress: OnProgress | None = None,
) -> float | None:
    """RecallSubset@1 on these items, among the five candidates that people saw."""
    if not items:
        return None
    pairs = [item.as_pair() for item in items]
    dataset: Dataset = _StudyDataset("study", folder, None, pairs, folder / "images", design.images)
    original = replace(dataset, source=Path(design.dataset))
    if composer.source_beside(None) == PAPER_ENCODER and has_pickles(original):
        dataset = replace(open_dataset(design.dataset, split=design.split), pairs=pairs)
    features = features_for(dataset, composer, progress=progress)
    return float(score(list(rank(dataset, features, composer, progress)))["recall_subset@1"])
