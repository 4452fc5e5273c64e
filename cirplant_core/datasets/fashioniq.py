"""FashionIQ's official layout."""

from pathlib import Path

from pydantic import BaseModel

from ..errors import CirplantError
from ..storage.files import read_json
from .pairs import Dataset, Pair, below_root, choose_split, first_present

CATEGORIES = ("dress", "shirt", "toptee")
_SUFFIXES = (".png", ".jpg", ".jpeg")


class _FashionIqPair(BaseModel):
    candidate: str  # FashionIQ's word for the reference.
    captions: list[str]
    target: str | None = None


def splits(folder: Path) -> list[str]:
    files = (path for kind in CATEGORIES for path in folder.glob(f"captions/cap.{kind}.*.json"))
    return sorted({path.name.split(".")[2] for path in files})


def read(folder: Path, split: str | None, images: Path | None) -> Dataset:
    split = choose_split(folder / "captions", splits(folder), split)
    root = images or folder / "images"
    pairs: list[Pair] = []
    galleries, paths = {}, {}
    for category in CATEGORIES:
        captions = folder / "captions" / f"cap.{category}.{split}.json"
        if not captions.exists():
            continue
        listing = folder / "image_splits" / f"split.{category}.{split}.json"
        gallery = dict.fromkeys(read_json(listing, list[str]))
        galleries[category] = list(gallery)
        for image in gallery:
            name = below_root(image, str(listing))
            paths[image] = first_present(root, _possible_paths(name))
        for number, entry in enumerate(read_json(captions, list[_FashionIqPair]), 1):
            for image in filter(None, (entry.candidate, entry.target)):
                if image not in gallery:
                    raise CirplantError(
                        f"{captions}, entry {number}: the image {image!r} is not in "
                        f"{listing.name}. Correct it or fetch the file again."
                    )
            sentence = " and ".join(filter(None, (" ".join(c.split()) for c in entry.captions)))
            pairs.append(
                Pair(len(pairs), entry.candidate, sentence, entry.target, category=category)
            )
    return Dataset("fashioniq", folder, split, pairs, root, paths, galleries).without_dead_links()


def _possible_paths(name: str) -> list[str]:
    """Everyone downloads the images in their own way. One image may be in two categories."""
    folders = ["", *(f"{category}/" for category in CATEGORIES)]
    return [f"{folder}{name}{suffix}" for folder in folders for suffix in _SUFFIXES]
