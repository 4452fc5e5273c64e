"""CIRCO's official layout: several right targets for a query, among COCO's unlabeled images."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ..errors import CirplantError
from ..storage.files import read_json
from .pairs import Dataset, Pair, below_root, choose_split

KIND = "circo"
_COCO = "COCO2017_unlabeled"
_LISTING = "annotations/image_info_unlabeled2017.json"


class _CircoQuery(BaseModel):
    id: int
    reference_img_id: int
    relative_caption: str
    target_img_id: int | None = None
    gt_img_ids: list[int] = []
    semantic_aspects: list[str] = []


class _Image(BaseModel):
    id: int
    file_name: str


class _Listing(BaseModel):
    images: list[_Image]


def _holds_queries(path: Path) -> bool:
    """Many a folder of photos has an annotations/val.json that is not CIRCO's."""
    with suppress(OSError), path.open("rb") as file:
        return b'"reference_img_id"' in file.read(4096)
    return False


def splits(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("annotations/*.json") if _holds_queries(path))


def read(folder: Path, split: str | None, images: Path | None) -> Dataset:
    split = choose_split(folder / "annotations", splits(folder), split)
    root = images or folder / _COCO / "unlabeled2017"
    locations = (folder / _COCO / _LISTING, root.parent / _LISTING)
    if not (listing := next((path for path in locations if path.is_file()), None)):
        raise CirplantError(
            f"{locations[0]} is missing, and it lists the images that CIRCO ranks. Download COCO's "
            "2017 unlabeled image info, and unpack it there."
        )
    paths = {
        str(image.id): below_root(image.file_name, str(listing))
        for image in read_json(listing, _Listing).images
    }
    queries = folder / "annotations" / f"{split}.json"
    pairs: dict[int, Pair] = {}
    for number, entry in enumerate(read_json(queries, list[_CircoQuery]), 1):
        pair, where = _pair(entry), f"{queries}, entry {number} (id {entry.id})"
        if pair.id in pairs:
            raise CirplantError(f"{where}: an earlier entry has this id. Fetch the file again.")
        if unknown := [name for name in pair.pictures if name not in paths]:
            raise CirplantError(
                f"{where}: the image {unknown[0]} is not in {listing.name}. Fetch both files again."
            )
        pairs[pair.id] = pair
    return Dataset(KIND, folder, split, [*pairs.values()], root, paths)


def _pair(entry: _CircoQuery) -> Pair:
    right = (entry.target_img_id, *entry.gt_img_ids)
    targets = [*dict.fromkeys(str(image) for image in right if image is not None)]
    labels = {"aspect": tuple(entry.semantic_aspects)} if entry.semantic_aspects else {}
    sentence = " ".join(entry.relative_caption.split())
    return Pair(entry.id, str(entry.reference_img_id), sentence, labels=labels).aimed_at(targets)
