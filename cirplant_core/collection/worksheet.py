"""Mined subsets as a CSV to fill with sentences, with a contact sheet for each."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from ..datasets.subset_split import VAL_SHARE, assign_splits, check_share
from ..errors import CirplantError
from ..progress import OnProgress
from ..storage.files import replacing
from ..storage.spreadsheets import to_csv
from ..subsets import NINE_PAIRS, SIZE, mine_all
from .collection import Collection

_HEADER = ["subset", "step", "reference", "sentence", "target"]
_HEADER += [*(f"candidate {number}" for number in range(1, SIZE - 1)), "folder", "split"]
_CELL, _CAPTION = 320, 26


def write_worksheet(
    collection: Collection,
    out: Path,
    *,
    seed: int = 0,
    val_share: float = VAL_SHARE,
    progress: OnProgress | None = None,
) -> int:
    """Returns the number of subsets."""
    check_share(val_share)
    table = out / "pairs.csv"
    if table.exists():
        raise CirplantError(f"{table} exists and may hold your sentences. Choose another --out.")
    if collection.roots.hold(out):
        raise CirplantError(f"{out} is inside the photo folder. Choose another --out.")
    subsets = list(mine_all(collection.index, seed=seed, progress=progress))
    if not subsets:
        raise CirplantError(
            f"{collection.name} has no six pictures that are alike yet distinct. Add more."
        )
    folder = collection.location if collection.source.is_dir() else os.fspath(collection.root)
    if folder != folder.rstrip():
        folder += os.sep  # Or the space that ends its name would be taken for padding.
    rows, splits = [], assign_splits(subsets, val_share, seed)
    for number, six in enumerate(subsets, 1):
        with replacing(out / "sheets" / f"{number}.jpg") as draft:
            _sheet(collection, six).save(draft, quality=85)
        # The reader takes a space at the start of a cell for padding.
        cells = [f"./{name}" if name.startswith(" ") else name for name in six]
        for start, end in NINE_PAIRS:
            others = [name for place, name in enumerate(cells) if place not in (start, end)]
            step = f"{start + 1} to {end + 1}"
            pair = [cells[start], "", cells[end], *others]
            rows.append([number, step, *pair, folder, splits[number - 1]])
    with replacing(table) as draft:
        draft.write_bytes(to_csv(_HEADER, rows))
    return len(subsets)


def _sheet(collection: Collection, six: Sequence[str]) -> Image.Image:
    sheet = Image.new("RGB", (3 * _CELL, 2 * (_CELL + _CAPTION)), "white")
    for place, name in enumerate(six):
        left, top = place % 3 * _CELL, place // 3 * (_CELL + _CAPTION)
        picture = Image.open(io.BytesIO(collection.thumbnail(name)))
        sheet.paste(ImageOps.pad(picture, (_CELL - 8, _CELL), color="white"), (left + 4, top))
        caption = f"{place + 1}  {' '.join(name[-34:].split())}"
        ImageDraw.Draw(sheet).text((left + 6, top + _CELL + 3), caption, "black", font_size=15)
    return sheet
