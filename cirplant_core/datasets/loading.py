"""CIRR, CIRCO, FashionIQ, CSV files and exported dialogues -> one type of annotated pair."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from ..errors import CirplantError, log
from ..storage.downloads import DATASET_PREFIX, dataset_folder, trimmed
from . import circo, cirr, dialogues, fashioniq, own, table
from .own import HELD_OUT as HELD_OUT
from .own import TRAINING as TRAINING
from .pairs import Dataset, Origin

Location = str | os.PathLike[str]
SAMPLE = "sample"
_LAYOUTS = (cirr, fashioniq, circo)
_TABLES = (".csv", ".tsv", ".txt")
_TABLE_NAME = "pairs.csv"
_FIRST_ROWS = 1000


def sample_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / SAMPLE if (package / SAMPLE).is_dir() else package.parent / "assets" / SAMPLE


def locate(location: Location) -> Path:
    name = trimmed(os.fspath(location))
    if name == SAMPLE and isinstance(location, str):
        path = sample_folder()
    elif name.startswith(DATASET_PREFIX):
        path = dataset_folder(name)
    else:
        path = Path(os.path.expanduser(name))
    if not name or not os.path.exists(path):
        raise CirplantError(
            f"{name!r} does not exist. Check the path, and that its drive is connected."
        )
    return path.resolve()


def location_of(path: Path) -> str:
    """The inverse of `locate`."""
    return SAMPLE if path == sample_folder() else str(path)


def splits_of(path: Path) -> list[str]:
    if path.suffix.lower() in _TABLES and path.is_file():
        return table.splits_in(path)
    return [split for layout in _LAYOUTS for split in layout.splits(path)]


def find_dataset(
    path: Path, split: str | None, images: Location | None, *, needs_images: bool = True
) -> Dataset | None:
    """The dataset at `path`, or None for a plain folder."""
    root = None if images is None else locate(images)
    if path.is_file():
        if needs_images and path.suffix.lower() in _TABLES:
            _check_first_rows(path, split, root, None)
        return _own_pairs(path, split, root)
    if split == HELD_OUT:  # A published dataset gives val by default.
        split = "val" if path == sample_folder() else None
    if path == sample_folder():
        return _sample(path, split)
    for layout in _LAYOUTS:
        if layout.splits(path):
            dataset: Dataset = layout.read(path, split, root)
            return dataset
    return None


def open_dataset(
    location: Location,
    *,
    split: str | None = None,
    images: Location | None = None,
    needs_images: bool = True,
) -> Dataset:
    """`split` may be HELD_OUT, for the pairs that nothing was meant to be trained on."""
    path = locate(location)
    if dataset := find_dataset(path, split, images, needs_images=needs_images):
        mixed = {name for pair in dataset.pairs for name in pair.labels.get("split", ())}
        if len(mixed) > 1 and split != own.ALL:
            names = ", ".join(sorted(mixed))
            log.warning("The splits %s are mixed. Choose one with --split.", names)
        return dataset
    if (path / _TABLE_NAME).exists():
        return open_dataset(
            path / _TABLE_NAME, split=split, images=images, needs_images=needs_images
        )
    if any(path.glob("*.json")):
        return _own_pairs(path, split, None if images is None else locate(images))
    raise CirplantError(
        f"{path} is not a dataset: it has no captions/cap.rc2.SPLIT.json (CIRR), "
        "captions/cap.CATEGORY.SPLIT.json (FashionIQ) or annotations/SPLIT.json (CIRCO). Give such "
        "a folder, a CSV of pairs, exported dialogues, or 'sample'."
    )


def _sample(folder: Path, split: str | None) -> Dataset:
    if split:
        return replace(cirr.read(folder, split, None), kind=SAMPLE)
    val, train = cirr.read(folder, "val", None), cirr.read(folder, "train", None)
    images = dict(sorted({**val.images, **train.images}.items()))
    return replace(val, kind=SAMPLE, split=None, pairs=[*val.pairs, *train.pairs], images=images)


def _own_pairs(path: Path, split: str | None, root: Path | None) -> Dataset:
    if path.is_dir() or path.suffix.lower() == ".json":
        exports = dialogues.read_exports(sorted(path.glob("*.json")) if path.is_dir() else [path])
        rows, whole = exports.rows, _dialogue_pairs(path, exports, root)
    elif path.suffix.lower() in _TABLES:
        rows = table.written(path, list(table.read_rows(path)))
        whole = _table_pairs(path, rows, root)
    else:
        raise CirplantError(
            f"{path} is neither a folder nor a table of pairs. Give a folder, or save the table "
            "as CSV UTF-8."
        )
    return own.one_split(whole, rows, split) if split else whole


def _table_pairs(path: Path, rows: Sequence[table.Row], root: Path | None) -> Dataset:
    (folder,) = [root] if root else _folders(path, {(r.folder,) for r in rows if r.folder})
    return _joined(path, rows, folder, _parts_of(folder), "line")


def image_folder_named_in(location: str) -> Path | None:
    """Where a file of pairs says that its pictures are. None if this is no such file."""
    path = Path(location)
    if location == SAMPLE or not path.is_file():
        return None
    return _image_folder_named_in(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=16)  # A server asks at every look at the collection.
def _image_folder_named_in(path: Path, version: int) -> Path | None:
    try:
        if path.suffix.lower() == ".json":
            named = dialogues.read_exports([path]).collections
        else:
            rows = islice(table.read_rows(path), _FIRST_ROWS)
            named = {(row.folder,) for row in rows if row.folder}
        return _folders(path, named)[0]
    except CirplantError:  # Whoever opens the pairs reports it.
        return None


def check_in_gallery(
    location: Location, split: str | None, images: Location | None, gallery: Location
) -> None:
    """For a table whose names may also be those of another folder's files."""
    path, folder = locate(location), locate(gallery)
    if path.suffix.lower() in _TABLES and path.is_file() and _is_plain(folder):
        _check_first_rows(path, split, None if images is None else locate(images), folder)


def _is_plain(folder: Path) -> bool:
    return folder.is_dir() and not splits_of(folder)


def _check_first_rows(
    path: Path, split: str | None, root: Path | None, gallery: Path | None
) -> None:
    """A long table whose images are elsewhere is refused before the rest of it is read."""
    # Often only the first row names the folder.
    head = list(islice((row for row in table.read_rows(path) if row.sentence), 1))
    rows = table.read_rows(path, partial(own.may_be_in, split))
    first = list(islice((row for row in rows if row.sentence), _FIRST_ROWS))
    if len(first) < _FIRST_ROWS:
        return
    start = _table_pairs(path, [*head, *first], root)
    names = [name for pair in start.pairs[1:] for name in pair.pictures]
    places = [*map(start.path, names), *(gallery / name for name in names if gallery)]
    if not any(map(os.path.isfile, places)):
        raise CirplantError(
            f"The images of the first {_FIRST_ROWS:,} rows of {start} are all missing, such as "
            f"{names[0]!r} at {start.path(names[0])}. Put them there, or name their folder with "
            "--images."
        )


def _folders(path: Path, named: set[tuple[str, ...]]) -> list[Path]:
    if len(named) > 1:
        raise CirplantError(f"{path} names several image folders. Choose one with --images.")
    beside = path if path.is_dir() else path.parent
    names = next(iter(named), (".",))
    return [locate(name if name == SAMPLE else beside / os.path.expanduser(name)) for name in names]


def _parts_of(root: Path) -> list[Dataset]:
    """The splits of the dataset in this folder, whose ids rows may use in place of paths."""
    splits = splits_of(root) if root.is_dir() else []
    return [part for split in splits if (part := find_dataset(root, split, None))]


def _joined(
    path: Path, rows: Sequence[table.Row], root: Path, parts: Sequence[Dataset], unit: str
) -> Dataset:
    known = {name: file for part in parts for name, file in part.images.items()}
    return own.join(path, rows, parts[0].image_root if parts else root, known, unit)


def _dialogue_pairs(path: Path, exports: dialogues.Exports, root: Path | None) -> Dataset:
    folders, split = [root] if root else _folders(path, exports.collections), None
    if len(folders) > 1:
        files = dialogues.files_among(folders, exports)
        dataset = own.join(path, exports.rows, folders[0], files, "turn")
    else:
        parts = _parts_of(folders[0])
        dataset = _joined(path, exports.rows, folders[0], parts, "turn")
        holding = [part.split for part in parts if dataset.images.keys() <= part.images.keys()]
        if parts and folders[0] != sample_folder():  # The app opens the sample whole.
            if not holding:
                return dataset
            split = holding[0]
    if not (root or exports.collections):
        return dataset
    return replace(dataset, origin=Origin([*map(location_of, folders)], split, exports.hashes))
