"""CIRR's official layout, read and written."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..errors import CirplantError
from ..storage import read_json, validate
from .pairs import CIRR, Dataset, Pair, below_root, choose_split, first_present, single_spaced

VERSION = "rc2"

# The name of each auxiliary annotation, by CIRR's key for it.
_NOTE_NAMES = {"0": "Preserved", "1": "Changed but irrelevant", "2": "Viewpoint", "3": "Background"}
# What CIRR writes for an annotation that does not apply, and how all such texts begin.
_EMPTY_NOTES = {
    "0": "[c] None existed",
    "1": "[c] None existed",
    "2": "[cr0] Nothing worth mentioning",
    "3": "[cr0] Nothing worth mentioning",
}
_EMPTY_NOTE_MARKS = ("[c]", "[cr0]", "[cr1]")


class _ImageSet(BaseModel):
    id: int
    members: list[str]


class _CirrPair(BaseModel):
    pairid: int
    reference: str
    caption: str
    target_hard: str | None = None
    target_soft: dict[str, float] = {}
    img_set: _ImageSet | None


class _Extension(BaseModel):
    pairid: int
    caption_extend: dict[str, str]


def _captions_file(split: str) -> str:
    return f"captions/cap.{VERSION}.{split}.json"


def _listing_file(split: str) -> str:
    return f"image_splits/split.{VERSION}.{split}.json"


def _notes_file(split: str) -> str:
    return f"captions_ext/cap.ext.{VERSION}.{split}.json"


def splits(folder: Path) -> list[str]:
    """Return the names of CIRR's splits in a folder. Another kind of folder has none."""
    return sorted(path.name.split(".")[2] for path in folder.glob(_captions_file("*")))


def read(folder: Path, split: str | None, images: Path | None) -> Dataset:
    """Read one split. `images` is the folder of images, if it is not in its usual place."""
    split = choose_split(folder / "captions", splits(folder), split)
    listing = folder / _listing_file(split)
    listed_paths = {
        image: below_root(path, f"{listing}, {image}")
        for image, path in read_json(listing, dict[str, str]).items()
    }
    notes = _read_notes(folder / _notes_file(split))
    captions = folder / _captions_file(split)
    pairs: dict[int, Pair] = {}
    # Each entry is validated apart, so that a message can name its pairid.
    for number, unchecked in enumerate(read_json(captions, list[dict[str, Any]]), 1):
        where = f"{captions}, entry {number} (pairid {unchecked.get('pairid')})"
        entry = validate(unchecked, _CirrPair, where)
        pair = Pair(
            id=entry.pairid,
            reference=entry.reference,
            sentence=single_spaced(entry.caption),
            target=entry.target_hard,
            members=tuple(entry.img_set.members) if entry.img_set else (),
            subset=entry.img_set.id if entry.img_set else None,
            soft_targets=entry.target_soft,
            notes=notes.get(entry.pairid, {}),
        )
        problem = _problem(pair, pairs, listed_paths, listing.name)
        if problem:
            raise CirplantError(f"{where}: {problem}. Correct it or fetch the file again.")
        pairs[pair.id] = pair
    root = images or _image_root(folder, listed_paths)
    paths = {
        image: first_present(root, _possible_paths(path)) for image, path in listed_paths.items()
    }
    return Dataset(
        CIRR, folder, split, list(pairs.values()), root, paths, listed_paths=listed_paths
    )


def _image_root(folder: Path, paths: Mapping[str, str]) -> Path:
    """NLVR2's folders belong in img_raw, but much code expects them beside the annotations."""
    official = folder / "img_raw"
    top_folders = {path.partition("/")[0] for path in paths.values()}
    if not official.exists() and any((folder / top).is_dir() for top in top_folders):
        return folder
    return official


def _possible_paths(listed: str) -> list[str]:
    """The list has "train/34/a.png", but many copies of the images lack the numbered folders."""
    parts = listed.split("/")
    if len(parts) < 3 or not parts[-2].isdigit():
        return [listed]
    del parts[-2]
    return [listed, "/".join(parts)]


def _problem(
    pair: Pair, earlier: Mapping[int, Pair], paths: Mapping[str, str], listing: str
) -> str | None:
    """Return what is wrong with a pair, if anything. `listing` names the file that has `paths`."""
    if pair.id in earlier:
        return "an earlier entry has this pairid"
    if pair.reference == pair.target:
        return "its target is its reference"
    if len(set(pair.members)) < len(pair.members):
        return "its img_set lists an image twice"
    for image in filter(None, pair.pictures):
        if image not in paths:
            return f"the image {image!r} is not in {listing}"
        if pair.members and image not in pair.members:
            return f"the image {image!r} is not among its img_set's members"
    return None


def _read_notes(path: Path) -> dict[int, dict[str, str | None]]:
    """Return each pair's auxiliary annotations by name. One that does not apply is None."""
    if not path.exists():
        return {}
    notes = {}
    for entry in read_json(path, list[_Extension]):
        notes[entry.pairid] = {
            _NOTE_NAMES[key]: None if text.startswith(_EMPTY_NOTE_MARKS) else text
            for key, text in entry.caption_extend.items()
            if key in _NOTE_NAMES
        }
    return notes


def cirr_files(pairs: Sequence[Pair], paths: Mapping[str, str], split: str) -> dict[str, object]:
    """Return CIRR's annotation files for these pairs, as JSON values by their path in the dataset.

    `paths` gives each image's path below the folder of images.
    """
    files: dict[str, object] = {
        _captions_file(split): [_caption_entry(pair) for pair in pairs],
        _listing_file(split): {image: f"./{path}" for image, path in paths.items()},
    }
    notes = [_notes_entry(pair) for pair in pairs if pair.notes]
    if notes:
        files[_notes_file(split)] = notes
    return files


def _caption_entry(pair: Pair) -> dict[str, object]:
    entry: dict[str, object] = {"pairid": pair.id, "reference": pair.reference}
    if pair.target:
        entry["target_hard"] = pair.target
        entry["target_soft"] = dict(pair.soft_targets) or {pair.target: 1.0}
    entry["caption"] = pair.sentence
    entry["img_set"] = _image_set_entry(pair) if pair.members else None
    return entry


def _image_set_entry(pair: Pair) -> dict[str, object]:
    entry: dict[str, object] = {
        "id": pair.subset,
        "members": list(pair.members),
        "reference_rank": pair.members.index(pair.reference),
    }
    if pair.target:
        entry["target_rank"] = pair.members.index(pair.target)
    return entry


def _notes_entry(pair: Pair) -> dict[str, object]:
    entry: dict[str, object] = {"pairid": pair.id, "reference": pair.reference}
    if pair.target:
        entry["target_hard"] = pair.target
    entry["caption_extend"] = {
        key: pair.notes.get(name) or _EMPTY_NOTES[key] for key, name in _NOTE_NAMES.items()
    }
    return entry
