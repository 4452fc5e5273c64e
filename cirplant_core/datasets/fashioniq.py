"""FashionIQ's official layout, in which each category of garment has a gallery of its own."""

from pathlib import Path

from pydantic import BaseModel

from ..errors import CirplantError
from ..storage import read_json
from .pairs import FASHIONIQ, Dataset, Pair, below_root, choose_split, first_present, single_spaced

CATEGORIES = ("dress", "shirt", "toptee")
_SUFFIXES = (".png", ".jpg", ".jpeg")


class _FashionIqPair(BaseModel):
    candidate: str  # FashionIQ's word for the reference.
    captions: list[str]
    target: str | None = None

    def sentence(self) -> str:
        captions = [single_spaced(caption) for caption in self.captions]
        return " and ".join(caption for caption in captions if caption)


def splits(folder: Path) -> list[str]:
    """Return the names of FashionIQ's splits in a folder. Another kind of folder has none."""
    names = set()
    for category in CATEGORIES:
        for path in folder.glob(f"captions/cap.{category}.*.json"):
            names.add(path.name.split(".")[2])
    return sorted(names)


def read(folder: Path, split: str | None, images: Path | None) -> Dataset:
    """Read one split. `images` is the folder of images, if it is not in its usual place."""
    split = choose_split(folder / "captions", splits(folder), split)
    root = images or folder / "images"
    pairs: list[Pair] = []
    galleries = {}
    paths = {}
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
            for image in (entry.candidate, entry.target):
                if image and image not in gallery:
                    raise CirplantError(
                        f"{captions}, entry {number}: the image {image!r} is not in "
                        f"{listing.name}. Correct it or fetch the file again."
                    )
            pair = Pair(
                id=len(pairs),
                reference=entry.candidate,
                sentence=entry.sentence(),
                target=entry.target,
                category=category,
            )
            pairs.append(pair)
    dataset = Dataset(FASHIONIQ, folder, split, pairs, root, paths, galleries)
    return dataset.without_dead_links()


def _possible_paths(name: str) -> list[str]:
    """Everyone downloads the images in their own way. One image may be in two categories."""
    folders = ["", *(f"{category}/" for category in CATEGORIES)]
    return [f"{folder}{name}{suffix}" for folder in folders for suffix in _SUFFIXES]
