"""Mined subsets as a CSV to fill with sentences, with a contact sheet for each."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from ..datasets import VAL_SHARE, assign_splits, check_share
from ..errors import CirplantError
from ..progress import OnProgress
from ..storage import atomic_write, to_csv
from ..subsets import NINE_PAIRS, SIZE, mine_all
from .collection import Collection

_CANDIDATE_COLUMNS = [f"candidate {number}" for number in range(1, SIZE - 1)]
_HEADER = [
    "subset",
    "step",
    "reference",
    "sentence",
    "target",
    *_CANDIDATE_COLUMNS,
    "folder",
    "split",
]
_CELL_SIDE = 320
_CAPTION_HEIGHT = 26


def write_worksheet(
    collection: Collection,
    out: Path,
    *,
    seed: int = 0,
    val_share: float = VAL_SHARE,
    progress: OnProgress | None = None,
) -> int:
    """Write pairs.csv and a folder of sheets into `out`, and return the number of subsets.

    `val_share` is the share of the subsets that go to the validation split.
    """
    check_share(val_share)
    table = out / "pairs.csv"
    if table.exists():
        raise CirplantError(f"{table} exists and may hold your sentences. Choose another --out.")
    if collection.roots.contain(out):
        raise CirplantError(f"{out} is inside the photo folder. Choose another --out.")
    subsets = list(mine_all(collection.index, seed=seed, progress=progress))
    if not subsets:
        raise CirplantError(
            f"{collection.name} has no six pictures that are alike yet distinct. Add more."
        )

    folder = _folder_cell(collection)
    splits = assign_splits(subsets, val_share, seed)
    rows = []
    for number, (subset, split) in enumerate(zip(subsets, splits, strict=True), 1):
        with atomic_write(out / "sheets" / f"{number}.jpg") as draft:
            _contact_sheet(collection, subset).save(draft, quality=85)
        # The table's reader takes a space at the start of a cell for padding.
        ids = [f"./{name}" if name.startswith(" ") else name for name in subset]
        for reference, target in NINE_PAIRS:
            others = [name for place, name in enumerate(ids) if place not in (reference, target)]
            step = f"{reference + 1} to {target + 1}"
            rows.append([number, step, ids[reference], "", ids[target], *others, folder, split])
    with atomic_write(table) as draft:
        draft.write_bytes(to_csv(_HEADER, rows))
    return len(subsets)


def _folder_cell(collection: Collection) -> str:
    folder = collection.location if collection.source.is_dir() else os.fspath(collection.root)
    if folder != folder.rstrip():
        folder += os.sep  # Or the space that ends its name would be taken for padding.
    return folder


def _contact_sheet(collection: Collection, subset: Sequence[str]) -> Image.Image:
    """The six pictures in two rows, each above its number and the end of its id."""
    row_height = _CELL_SIDE + _CAPTION_HEIGHT
    sheet = Image.new("RGB", (3 * _CELL_SIDE, 2 * row_height), "white")
    pen = ImageDraw.Draw(sheet)
    for place, name in enumerate(subset):
        row, column = divmod(place, 3)
        left = column * _CELL_SIDE
        top = row * row_height
        thumbnail = Image.open(io.BytesIO(collection.thumbnail(name)))
        padded = ImageOps.pad(thumbnail, (_CELL_SIDE - 8, _CELL_SIDE), color="white")
        sheet.paste(padded, (left + 4, top))
        short_name = " ".join(name[-34:].split())
        caption = f"{place + 1}  {short_name}"
        pen.text((left + 6, top + _CELL_SIDE + 3), caption, "black", font_size=15)
    return sheet
