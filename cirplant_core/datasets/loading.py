"""From a location that a user gave to the dataset that is there, whatever its layout."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from ..errors import CirplantError, log
from ..storage import DATASET_PREFIX, dataset_folder, trim_name
from . import circo, cirr, dialogues, fashioniq, own, table
from .pairs import SAMPLE, Dataset, Origin

Location = str | os.PathLike[str]  # A path, "sample", or an address on the Hub.
_Folders = tuple[str, ...]  # The folders of one collection, as a file of pairs names them.

_LAYOUTS = (cirr, fashioniq, circo)  # Each has `splits` and `read`.
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_TABLE_NAME = "pairs.csv"  # A folder with this file stands for the file.
_FIRST_ROWS = 1000  # How much of a long table is read for a quick answer.


def sample_folder() -> Path:
    """Return the sample's folder: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    if (package / SAMPLE).is_dir():
        return package / SAMPLE
    return package.parent / "assets" / SAMPLE


def locate(location: Location) -> Path:
    """Return the existing file or folder that a location names. One on the Hub is downloaded."""
    name = trim_name(os.fspath(location))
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


def _locate_if_given(location: Location | None) -> Path | None:
    return None if location is None else locate(location)


def location_of(path: Path) -> str:
    """Return a location from which `locate` gives this path."""
    return SAMPLE if path == sample_folder() else str(path)


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES and path.is_file()


def splits_of(path: Path) -> list[str]:
    """Return the splits of a table or of a published dataset. A plain folder has none."""
    if _is_table(path):
        return table.splits_in(path)
    return [split for layout in _LAYOUTS for split in layout.splits(path)]


def open_dataset(
    location: Location,
    *,
    split: str | None = None,
    images: Location | None = None,
    needs_images: bool = True,
) -> Dataset:
    """Return the dataset at a location, or raise a CirplantError if there is none.

    `split` may be HELD_OUT, for the pairs that nothing was meant to be trained on. `images` is the
    folder of images, if it is not the usual one. With `needs_images`, a long table is refused early
    if its images are missing.
    """
    path = locate(location)
    dataset = find_dataset(path, split, images, needs_images=needs_images)
    if dataset:
        splits = {name for pair in dataset.pairs for name in pair.labels.get("split", ())}
        if len(splits) > 1 and split != own.ALL:
            names = ", ".join(sorted(splits))
            log.warning("The splits %s are mixed. Choose one with --split.", names)
        return dataset
    if (path / _TABLE_NAME).exists():
        return open_dataset(
            path / _TABLE_NAME, split=split, images=images, needs_images=needs_images
        )
    if any(path.glob("*.json")):
        return _read_own_pairs(path, split, _locate_if_given(images))
    raise CirplantError(
        f"{path} is not a dataset: it has no captions/cap.rc2.SPLIT.json (CIRR), "
        "captions/cap.CATEGORY.SPLIT.json (FashionIQ) or annotations/SPLIT.json (CIRCO). Give such "
        "a folder, a CSV of pairs, exported dialogues, or 'sample'."
    )


def find_dataset(
    path: Path, split: str | None, images: Location | None, *, needs_images: bool = True
) -> Dataset | None:
    """Return the dataset at `path`, or None for a plain folder. See `open_dataset`."""
    root = _locate_if_given(images)
    if path.is_file():
        if needs_images and _is_table(path):
            _check_first_rows(path, split, root, gallery=None)
        return _read_own_pairs(path, split, root)
    if path == sample_folder():
        return _read_sample(path, "val" if split == own.HELD_OUT else split)
    if split == own.HELD_OUT:
        split = None  # A published dataset gives val by default.
    for layout in _LAYOUTS:
        if layout.splits(path):
            dataset: Dataset = layout.read(path, split, root)
            return dataset
    return None


def _read_sample(folder: Path, split: str | None) -> Dataset:
    """The sample has CIRR's layout. Without a split, it is opened whole."""
    if split:
        return replace(cirr.read(folder, split, None), kind=SAMPLE)
    val = cirr.read(folder, "val", None)
    train = cirr.read(folder, "train", None)
    images = {**val.images, **train.images}
    return replace(
        val,
        kind=SAMPLE,
        split=None,
        pairs=[*val.pairs, *train.pairs],
        images=dict(sorted(images.items())),
    )


def _read_own_pairs(path: Path, split: str | None, root: Path | None) -> Dataset:
    """Read a table, an exported dialogue, or a folder of those. `root` overrules their folders."""
    if path.is_dir() or path.suffix.lower() == ".json":
        files = sorted(path.glob("*.json")) if path.is_dir() else [path]
        exports = dialogues.read_exports(files)
        rows = exports.rows
        whole = _dialogue_dataset(path, exports, root)
    elif path.suffix.lower() in _TABLE_SUFFIXES:
        rows = table.rows_with_sentences(path)
        whole = _table_dataset(path, rows, root)
    else:
        raise CirplantError(
            f"{path} is neither a folder nor a table of pairs. Give a folder, or save the table "
            "as CSV UTF-8."
        )
    return own.one_split(whole, rows, split) if split else whole


def _table_dataset(path: Path, rows: Sequence[table.Row], root: Path | None) -> Dataset:
    folder = root or _image_folders(path, _folders_named_by(rows))[0]
    return _dataset_in_folder(path, rows, folder, _published_splits(folder), "line")


def _dialogue_dataset(path: Path, exports: dialogues.Exports, root: Path | None) -> Dataset:
    """Return the dialogues' pairs, with their origin if one collection holds all their images."""
    folders = [root] if root else _image_folders(path, exports.collections)
    split = None
    if len(folders) > 1:
        files = dialogues.find_files(folders, exports)
        dataset = own.dataset_from_rows(path, exports.rows, folders[0], files, "turn")
    else:
        published = _published_splits(folders[0])
        dataset = _dataset_in_folder(path, exports.rows, folders[0], published, "turn")
        # The app opens the sample whole, and any other dataset one split at a time.
        if published and folders[0] != sample_folder():
            holders = [each for each in published if dataset.images.keys() <= each.images.keys()]
            if not holders:
                return dataset
            split = holders[0].split
    if not (root or exports.collections):
        return dataset
    locations = [location_of(folder) for folder in folders]
    return replace(dataset, origin=Origin(locations, split, exports.hashes))


def _published_splits(folder: Path) -> list[Dataset]:
    """Return each split of the dataset in a folder. A plain folder has none."""
    if not folder.is_dir():
        return []
    datasets = [find_dataset(folder, split, None) for split in splits_of(folder)]
    return [dataset for dataset in datasets if dataset]


def _dataset_in_folder(
    path: Path, rows: Sequence[table.Row], folder: Path, published: Sequence[Dataset], unit: str
) -> Dataset:
    """If the folder holds a published dataset, the rows may give its ids in place of paths."""
    known = {name: file for dataset in published for name, file in dataset.images.items()}
    root = published[0].image_root if published else folder
    return own.dataset_from_rows(path, rows, root, known, unit)


def _folders_named_by(rows: Iterable[table.Row]) -> set[_Folders]:
    return {(row.folder,) for row in rows if row.folder}


def _image_folders(path: Path, collections: set[_Folders]) -> list[Path]:
    """Return the folders of the one collection that a file names, or else the file's own folder."""
    if len(collections) > 1:
        raise CirplantError(f"{path} names several image folders. Choose one with --images.")
    base = path if path.is_dir() else path.parent
    folders = []
    for name in next(iter(collections), (".",)):
        location = name if name == SAMPLE else base / os.path.expanduser(name)
        folders.append(locate(location))
    return folders


def image_folder_named_in(location: str) -> Path | None:
    """Return where a file of pairs says that its pictures are, or None if this is no such file."""
    path = Path(location)
    if location == SAMPLE or not path.is_file():
        return None
    return _image_folder_named_in(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=16)  # A server asks whenever a page reads the collection's state.
def _image_folder_named_in(path: Path, modified: int) -> Path | None:
    try:
        if path.suffix.lower() == ".json":
            collections = dialogues.read_exports([path]).collections
        else:
            collections = _folders_named_by(islice(table.read_rows(path), _FIRST_ROWS))
        return _image_folders(path, collections)[0]
    except CirplantError:  # Whoever opens the pairs reports it.
        return None


def check_in_gallery(
    location: Location, split: str | None, images: Location | None, gallery: Location
) -> None:
    """Refuse a long table whose first images are neither in its own folder nor in `gallery`."""
    path = locate(location)
    folder = locate(gallery)
    if _is_table(path) and folder.is_dir() and not splits_of(folder):
        _check_first_rows(path, split, _locate_if_given(images), gallery=folder)


def _check_first_rows(
    path: Path, split: str | None, root: Path | None, gallery: Path | None
) -> None:
    """Refuse a long table whose images are elsewhere, before the rest of it is read."""
    # The file's very first row is added, since often only that one names the folder.
    top_row = _first_with_sentences(table.read_rows(path), 1)
    wanted_rows = table.read_rows(path, partial(own.may_be_wanted, split))
    first_rows = _first_with_sentences(wanted_rows, _FIRST_ROWS)
    if len(first_rows) < _FIRST_ROWS:
        return
    dataset = _table_dataset(path, top_row + first_rows, root)
    names = [name for pair in dataset.pairs[1:] for name in pair.pictures]
    files = [dataset.path(name) for name in names]
    if gallery:
        files += [gallery / name for name in names]
    if not any(map(os.path.isfile, files)):
        raise CirplantError(
            f"The images of the first {_FIRST_ROWS:,} rows of {dataset} are all missing, such as "
            f"{names[0]!r} at {files[0]}. Put them there, or name their folder with --images."
        )


def _first_with_sentences(rows: Iterable[table.Row], count: int) -> list[table.Row]:
    return list(islice((row for row in rows if row.sentence), count))
