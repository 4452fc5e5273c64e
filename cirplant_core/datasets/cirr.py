"""CIRR's official layout, read and written."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..errors import CirplantError
from ..storage.files import checked, read_json
from .pairs import Dataset, Pair, below_root, choose_split, first_present

VERSION = "rc2"
NOTES = {"0": "Preserved", "1": "Changed but irrelevant", "2": "Viewpoint", "3": "Background"}
_NOT_APPLICABLE = ("[c]", "[cr0]", "[cr1]")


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


def splits(folder: Path) -> list[str]:
    return sorted(path.name.split(".")[2] for path in folder.glob(f"captions/cap.{VERSION}.*.json"))


def read(folder: Path, split: str | None, images: Path | None) -> Dataset:
    split = choose_split(folder / "captions", splits(folder), split)
    listing = folder / "image_splits" / f"split.{VERSION}.{split}.json"
    paths = {
        image: below_root(path, f"{listing}, {image}")
        for image, path in read_json(listing, dict[str, str]).items()
    }
    notes = _read_notes(folder / "captions_ext" / f"cap.ext.{VERSION}.{split}.json")
    captions = folder / "captions" / f"cap.{VERSION}.{split}.json"
    pairs: dict[int, Pair] = {}
    for number, raw in enumerate(read_json(captions, list[dict[str, Any]]), 1):
        where = f"{captions}, entry {number} (pairid {raw.get('pairid')})"
        entry = checked(raw, _CirrPair, where)
        pair = Pair(
            id=entry.pairid,
            reference=entry.reference,
            sentence=" ".join(entry.caption.split()),
            target=entry.target_hard,
            members=tuple(entry.img_set.members) if entry.img_set else (),
            subset=entry.img_set.id if entry.img_set else None,
            soft_targets=entry.target_soft,
            notes=notes.get(entry.pairid, {}),
        )
        if problem := _problem(pair, pairs, paths, listing.name):
            raise CirplantError(f"{where}: {problem}. Correct it or fetch the file again.")
        pairs[pair.id] = pair
    root = images or _image_root(folder, paths)
    found = {image: first_present(root, _possible_paths(path)) for image, path in paths.items()}
    return Dataset("cirr", folder, split, [*pairs.values()], root, found, listed_paths=paths)


def _image_root(folder: Path, paths: Mapping[str, str]) -> Path:
    """NLVR2's folders belong in img_raw, but much code expects them beside the annotations."""
    tops = {path.partition("/")[0] for path in paths.values()}
    is_beside = not (folder / "img_raw").exists() and any((folder / top).is_dir() for top in tops)
    return folder if is_beside else folder / "img_raw"


def _possible_paths(listed: str) -> list[str]:
    """The list has "train/34/a.png", but many copies of the images lack the numbered folders."""
    parts = listed.split("/")
    if len(parts) < 3 or not parts[-2].isdigit():
        return [listed]
    return [listed, "/".join([*parts[:-2], parts[-1]])]


def _problem(
    pair: Pair, earlier: Mapping[int, Pair], paths: Mapping[str, str], listing: str
) -> str:
    if pair.id in earlier:
        return "an earlier entry has this pairid"
    if pair.reference == pair.target:
        return "its target is its reference"
    if len(set(pair.members)) < len(pair.members):
        return "its img_set lists an image twice"
    for image in filter(None, (pair.reference, pair.target, *pair.members)):
        if image not in paths:
            return f"the image {image!r} is not in {listing}"
        if pair.members and image not in pair.members:
            return f"the image {image!r} is not among its img_set's members"
    return ""


def _read_notes(path: Path) -> dict[int, dict[str, str | None]]:
    if not path.exists():
        return {}
    return {
        entry.pairid: {
            NOTES[key]: None if text.startswith(_NOT_APPLICABLE) else text
            for key, text in entry.caption_extend.items()
            if key in NOTES
        }
        for entry in read_json(path, list[_Extension])
    }


def layout(pairs: Sequence[Pair], paths: Mapping[str, str], split: str) -> dict[str, Any]:
    """The annotation files for these pairs: path in the dataset's folder -> JSON value."""
    files = {
        f"captions/cap.{VERSION}.{split}.json": [_entry(pair) for pair in pairs],
        f"image_splits/split.{VERSION}.{split}.json": {i: f"./{p}" for i, p in paths.items()},
    }
    if extensions := [_extension(pair) for pair in pairs if pair.notes]:
        files[f"captions_ext/cap.ext.{VERSION}.{split}.json"] = extensions
    return files


def _entry(pair: Pair) -> dict[str, Any]:
    entry: dict[str, Any] = {"pairid": pair.id, "reference": pair.reference}
    if pair.target:
        soft = dict(pair.soft_targets) or {pair.target: 1.0}
        entry |= {"target_hard": pair.target, "target_soft": soft}
    image_set = None
    if pair.members:
        image_set = {"id": pair.subset, "members": list(pair.members)}
        image_set["reference_rank"] = pair.members.index(pair.reference)
        if pair.target:
            image_set["target_rank"] = pair.members.index(pair.target)
    return entry | {"caption": pair.sentence, "img_set": image_set}


def _extension(pair: Pair) -> dict[str, Any]:
    nothing = ["[c] None existed"] * 2 + ["[cr0] Nothing worth mentioning"] * 2
    notes = {key: pair.notes.get(name) or nothing[int(key)] for key, name in NOTES.items()}
    target = {"target_hard": pair.target} if pair.target else {}
    return {"pairid": pair.id, "reference": pair.reference, **target, "caption_extend": notes}
