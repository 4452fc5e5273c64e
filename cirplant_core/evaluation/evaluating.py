"""`evaluate`, from what a researcher asks for to the scores. The command is a layer over it."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..composers import WEIGHT, Composer
from ..datasets import CIRCO, HELD_OUT, SAMPLE, Dataset, Location, check_in_gallery, open_dataset
from ..errors import CirplantError, log
from ..progress import OnProgress
from ..search import check_request
from ..storage import make_folder, read_json, validate
from .ablation import TermNames, checked_terms
from .cautions import cautions
from .dialogues import MOST_TURNS, DialogueScores, pair_chains, score_dialogues
from .entries import Composers, Entry, by_name, entries_of, open_composers
from .export import (
    RankRow,
    composer_json,
    rank_rows,
    write_circo_submission,
    write_ranks,
    write_submission,
)
from .findings import Findings, Run, examine
from .gallery import Gallery
from .metrics import NO_TARGETS, Scores
from .ranked_pairs import rank


class Judged(Protocol):
    """What studies know of a dataset's pairs."""

    @property
    def shares(self) -> Mapping[int, float]: ...
    @property
    def open_studies(self) -> Sequence[str]: ...


class Details(NamedTuple):
    """What the terminal's tables and the report are drawn from."""

    pairs: Dataset  # As they were read, whereas the gallery's go by its own ids.
    gallery: Gallery
    findings: Findings
    dialogues: DialogueScores | None


class Evaluation(dict[str, Any]):
    """The object that `cirplant evaluate --json` prints.

    Attributes:
        ranks: A dictionary for each pair and composer, with the columns of `--ranks`.
        warnings: Whatever a reader should know before trusting the scores.
        files: The paths that were written.
        details: Internal. None for a test split, whose targets only its server knows.
    """

    def __init__(self, scores: Scores) -> None:
        super().__init__(json.loads(json.dumps(scores)))  # So intervals are lists, as when printed.
        self.ranks: list[RankRow] = []
        self.warnings: list[str] = []
        self.files: list[Path] = []
        self.details: Details | None = None


def evaluate(
    dataset: Location,
    composers: Composers = None,
    *,
    split: str | None = None,
    gallery: Location | None = None,
    weight: float | None = None,
    without: TermNames = None,
    ablate: TermNames = None,
    turns: int | None = None,
    only: Location | Iterable[int] | None = None,
    features: Location | None = None,
    images: Location | None = None,
    model: Location | None = None,
    ranks: Location | None = None,
    submission: Location | None = None,
    progress: OnProgress | None = None,
    _judged: Callable[[Dataset], Judged] | None = None,
    _report: Path | None = None,
) -> Evaluation:
    """Score composers on a dataset's pairs, side by side. See docs/evaluation.md.

    Args:
        dataset: A path, or "sample".
        composers: A name or an instance, a list of them, or a dictionary that names them.
        split: By default, the pairs that are held out from training.
        gallery: A folder, all of whose photos are ranked.
        weight: From 0 for the picture to 1 for the words.
        without: Terms that every composer does without.
        ablate: Terms to leave out one at a time, each beside the composer that has it.
        turns: Also simulate dialogues this long.
        only: The ids of the pairs to use, or a JSON file of them.
        features: An .npz file of image features, "pkl", or a ResNet's name.
        images: The dataset's images, if they are not in their usual place.
        model: A CLIP or SigLIP model's Hub name or folder.
        ranks: A CSV file to write each pair's ranks to.
        submission: A folder to write the files for CIRR's or CIRCO's server to.
        progress: Is given a named tuple (stage, done, total, seconds_left) now and then.
        _report: A file that the caller will write. It is checked, and misses are explained for it.
    """
    dataset = _as_text(dataset, "dataset") or ""
    gallery = _as_text(gallery, "gallery")
    features = _as_text(features, "features")
    images = _as_text(images, "images")
    model = _as_text(model, "model")
    ranks_file = _as_path(ranks, "ranks")
    submission_folder = _as_path(submission, "submission")

    # Mistakes are refused first, and not after an hour of ranking.
    named = by_name(composers)
    left_out = checked_terms(without)
    ablated = checked_terms(ablate)
    _check_options(weight, turns, left_out, ablated)
    pairs = _open_pairs(dataset, split, images, only, gallery, features)
    if submission_folder:
        columns = len(named) * (1 + len(ablated))
        _check_submission(pairs, columns, gallery, is_whole=only is None)
        make_folder(submission_folder)
    has_targets = any(pair.target for pair in pairs.pairs)
    needs_targets = _report or ranks_file or turns or not submission_folder
    if needs_targets and not has_targets:
        raise CirplantError(NO_TARGETS)
    if turns:
        pair_chains(pairs, turns)  # Raises if the pairs make no dialogue so long.
    _check_outputs(pairs, [path for path in (_report, ranks_file) if path])

    # Rank.
    opened = open_composers(named, pairs, gallery, features)
    if weight is None:
        weight = WEIGHT
    else:
        _warn_of_unused_weight(opened)
    if gallery or _ranks_in_origin(pairs, features, for_submission=bool(submission_folder)):
        among = Gallery.in_folder(pairs, gallery, model, progress)
    else:
        among = Gallery(pairs, model)
    runs = {
        entry.name: _run(entry, among, weight, progress, explain_misses=bool(_report))
        for entry in entries_of(opened, left_out, ablated)
    }
    files = _write_submission(pairs, runs, submission_folder) if submission_folder else []

    # Score.
    if has_targets:
        judged = _judged(pairs) if _judged else None
        result = _score(
            pairs, among, runs, judged.shares if judged else {}, turns, weight, progress
        )
        if ranks_file and judged and judged.open_studies:
            log.warning(
                "The ranks hold the answers of a study that is still open (%s). Keep them from "
                "the participants.",
                ", ".join(judged.open_studies),
            )
    else:
        said_left_out = {"without": left_out} if left_out else {}
        result = Evaluation({"pairs": len(pairs.pairs), **said_left_out})
    for warning in result.warnings:
        log.warning("%s", warning)
    if ranks_file:
        write_ranks(result.ranks, ranks_file)
        files.append(ranks_file)
    result.files = files
    return result


def _as_text(location: Location | None, keyword: str) -> str | None:
    if not isinstance(location, str | os.PathLike | None):
        raise CirplantError(f"{keyword} is {location!r}. Give a path or a name.")
    return None if location is None else os.fspath(location)


def _as_path(location: Location | None, keyword: str) -> Path | None:
    text = _as_text(location, keyword)
    return Path(text).expanduser() if text else None


def _check_options(
    weight: float | None, turns: int | None, without: Sequence[str], ablate: Sequence[str]
) -> None:
    check_request(1, weight)
    if turns is not None and not (isinstance(turns, Integral) and 1 <= turns <= MOST_TURNS):
        raise CirplantError(f"turns is {turns!r}. Give a whole number from 1 to {MOST_TURNS}.")
    if turns and (without or ablate):
        # A dialogue's memory and its choice of candidates would still use the term.
        raise CirplantError("A term cannot be left out of dialogues. Leave out --turns.")
    for term in ablate:
        if term in without:
            raise CirplantError(f"--without and --ablate both name {term!r}. Give it to one.")


def _open_pairs(
    dataset: str,
    split: str | None,
    images: str | None,
    only: Location | Iterable[int] | None,
    gallery: str | None,
    features: str | None,
) -> Dataset:
    if not dataset:
        raise CirplantError(f"There is no dataset. Give its path, or {SAMPLE!r}.")
    # The ids of a table's pairs already say which rows are meant.
    if not split and (only is None or dataset == SAMPLE):
        split = HELD_OUT
    if gallery and not features:
        check_in_gallery(dataset, split, images, gallery)
    pairs = open_dataset(
        dataset, split=split, images=images, needs_images=not (features or gallery)
    )
    if only is None:
        return pairs
    if isinstance(only, str | os.PathLike):
        ids = read_json(Path(only).expanduser(), list[int])
    else:
        ids = validate(only, list[int], "only")
    if not ids:
        raise CirplantError("--only lists no pairs. Give the ids of some, or leave it out.")
    return pairs.only(ids)


def _check_submission(pairs: Dataset, columns: int, gallery: str | None, *, is_whole: bool) -> None:
    if columns > 1:
        raise CirplantError(
            "A submission holds one composer's answers. Give one --composer, and no --ablate."
        )
    if gallery is not None:
        raise CirplantError("A test server ranks its own dataset's images. Leave out --gallery.")
    if not is_whole and pairs.kind == CIRCO:
        raise CirplantError("CIRCO's server wants every query. Leave out --only.")


def _check_outputs(pairs: Dataset, paths: Sequence[Path]) -> None:
    if len({path.resolve() for path in paths}) < len(paths):
        raise CirplantError("--report and --ranks name the same file. Give each its own.")
    for path in paths:
        if path.resolve() == pairs.source:
            raise CirplantError(f"{path} holds the pairs themselves. Name another file.")
        if path.is_dir():
            raise CirplantError(f"{path} is a folder. Name a file to write.")
        if not os.access(make_folder(path.parent), os.W_OK):
            raise CirplantError(f"Cannot write in {path.parent}. Name a file somewhere else.")


def _warn_of_unused_weight(composers: Mapping[str, Composer]) -> None:
    for name, composer in composers.items():
        if not composer.weighs:
            log.warning("%s has no weight to set, so --weight does not change its ranks.", name)


def _ranks_in_origin(pairs: Dataset, features: str | None, *, for_submission: bool) -> bool:
    """Whether the pairs are exported dialogues, to be ranked in the collection they came from."""
    # A file of features seldom covers that whole collection.
    has_feature_file = (features or "").lower().endswith(".npz")
    return bool(pairs.origin) and not for_submission and not has_feature_file


def _run(
    entry: Entry,
    among: Gallery,
    weight: float,
    progress: OnProgress | None,
    *,
    explain_misses: bool,
) -> Run:
    features = among.features(entry.composer, progress)
    rankings = rank(
        among.dataset,
        features,
        entry.composer,
        progress,
        weight=weight,
        without=entry.without,
        explain_misses=explain_misses,
    )
    return Run(entry.composer, features, list(rankings), entry.without)


def _write_submission(pairs: Dataset, runs: Mapping[str, Run], folder: Path) -> list[Path]:
    (run,) = runs.values()
    if pairs.kind == CIRCO:
        return write_circo_submission(run.rankings, folder)
    return write_submission(run.rankings, folder)


def _score(
    pairs: Dataset,
    among: Gallery,
    runs: Mapping[str, Run],
    people: Mapping[int, float],
    turns: int | None,
    weight: float,
    progress: OnProgress | None,
) -> Evaluation:
    findings = examine(among.dataset, runs, people, progress)
    dialogues = None
    if turns:
        chains = pair_chains(among.dataset, turns)
        dialogues = score_dialogues(among.dataset, chains, runs, weight, progress)
    scores = {name: composer_json(name, findings, dialogues) for name in runs}
    result = Evaluation(scores if len(scores) > 1 else next(iter(scores.values())))
    result.ranks = rank_rows(findings)
    result.warnings = cautions(among, findings)
    result.details = Details(pairs, among, findings, dialogues)
    return result
