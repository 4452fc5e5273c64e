"""CIRCO's official layout: several right targets for a query, among COCO's unlabeled images."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ..errors import CirplantError
from ..storage import read_json
from .pairs import CIRCO, Dataset, Pair, below_root, choose_split, single_spaced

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
    """Whether the file is CIRCO's. Other datasets also have an annotations/val.json."""
    with suppress(OSError), path.open("rb") as file:
        return b'"reference_img_id"' in file.read(4096)
    return False


def splits(folder: Path) -> list[str]:
    """Return the names of CIRCO's splits in a folder. Another kind of folder has none."""
    return sorted(path.stem for path in folder.glob("annotations/*.json") if _holds_queries(path))


def read(folder: Path, split: str | None, images: Path | None) -> Dataset:
    """Read one split. `images` is the folder of images, if it is not in its usual place."""
    split = choose_split(folder / "annotations", splits(folder), split)
    root = images or folder / _COCO / "unlabeled2017"
    listing = _find_listing(folder, root)
    paths = {
        str(image.id): below_root(image.file_name, str(listing))
        for image in read_json(listing, _Listing).images
    }
    queries = folder / "annotations" / f"{split}.json"
    pairs: dict[int, Pair] = {}
    for number, query in enumerate(read_json(queries, list[_CircoQuery]), 1):
        pair = _pair(query)
        where = f"{queries}, entry {number} (id {query.id})"
        if pair.id in pairs:
            raise CirplantError(f"{where}: an earlier entry has this id. Fetch the file again.")
        for image in pair.pictures:
            if image not in paths:
                raise CirplantError(
                    f"{where}: the image {image} is not in {listing.name}. Fetch both files again."
                )
        pairs[pair.id] = pair
    return Dataset(CIRCO, folder, split, list(pairs.values()), root, paths)


def _find_listing(folder: Path, image_root: Path) -> Path:
    """COCO's list of images is in CIRCO's folder, or beside the images."""
    usual = folder / _COCO / _LISTING
    for path in (usual, image_root.parent / _LISTING):
        if path.is_file():
            return path
    raise CirplantError(
        f"{usual} is missing, and it lists the images that CIRCO ranks. Download COCO's "
        "2017 unlabeled image info, and unpack it there."
    )


def _pair(query: _CircoQuery) -> Pair:
    answers = [query.target_img_id, *query.gt_img_ids]
    targets = dict.fromkeys(str(image) for image in answers if image is not None)
    pair = Pair(
        id=query.id,
        reference=str(query.reference_img_id),
        sentence=single_spaced(query.relative_caption),
        labels={"aspect": tuple(query.semantic_aspects)} if query.semantic_aspects else {},
    )
    return pair.with_targets(list(targets))
