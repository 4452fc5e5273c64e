"""Builds the benchmarks' folder from Flickr8k: `python -m benchmarks.flickr FLICKR8K OUT`.

FLICKR8K holds the unpacked download: Flickr8k.token.txt and Flicker8k_Dataset from the original,
or captions.txt and Images from Kaggle. OUT gets half of the photos, with their captions, the hunts
that are cut from those, and the model-labelled sentences.
"""

import argparse
import csv
import hashlib
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from .folder import Hunt
from .hunts import cut_hunts

SENTENCE_FILES = ("terse.csv", "changes.csv", "approaches.json")
_ORIGINAL_CAPTIONS = "flickr8k.token.txt"
_KAGGLE_CAPTIONS = "captions.txt"
# The original spells its folder "Flicker", inside an archive that is spelt "Flickr".
_PHOTO_FOLDERS = ("flicker8k_dataset", "flickr8k_dataset", "images")
_LAYOUTS = (
    "Give the folder that holds Flickr8k.token.txt and Flicker8k_Dataset (the original), "
    "or captions.txt and Images (from Kaggle)."
)
_SEARCH_DEPTH = 3  # Programs that unpack an archive often add a folder or two around it.
_JPEG_QUALITY = 85
_FEWEST_PHOTOS = 2  # A hunt needs a start and a goal.
# The SHA-256 of the dialogues.json on which the figures in docs/figures.md were measured.
_PUBLISHED_HUNTS = "cf10250cd23040a022dcb10e000e7c3649edfd8eb07f9e06fabbb906c0777808"


class BuildError(Exception):
    """The folder cannot be built. The message says why, and what to do."""


class Caption(NamedTuple):
    photo: str
    text: str


def _find(download: Path, names: Sequence[str]) -> Iterator[Path]:
    """The files and folders with one of the lower-case names, the least nested first."""
    for depth in range(_SEARCH_DEPTH):
        for path in sorted(download.glob("*/" * depth + "*")):
            # The original archive has a shadow copy of every folder under __MACOSX.
            if path.name.lower() in names and "__MACOSX" not in path.relative_to(download).parts:
                yield path


def _not_found(what: str, download: Path) -> BuildError:
    archives = sorted(path.name for path in download.glob("*.zip"))
    remedy = f"Unpack {' and '.join(archives)} there first. " if archives else ""
    return BuildError(f"{download} has no {what} of Flickr8k. {remedy}{_LAYOUTS}")


def _find_captions(download: Path) -> Path:
    for path in _find(download, [_ORIGINAL_CAPTIONS, _KAGGLE_CAPTIONS]):
        if path.is_file():
            return path
    raise _not_found("captions", download)


def _find_photos(download: Path) -> Path:
    for path in _find(download, _PHOTO_FOLDERS):
        if any(path.glob("*.jpg")):
            return path
    raise _not_found("photos", download)


def _parse_original(path: Path, lines: list[str]) -> Iterator[Caption]:
    for number, line in enumerate(lines, 1):
        fields = line.split(maxsplit=1)
        if not fields:
            continue
        if len(fields) != 2 or "#" not in fields[0]:
            raise BuildError(f"Line {number} of {path} is not 'PHOTO#N CAPTION'. {_LAYOUTS}")
        yield Caption(photo=fields[0].partition("#")[0], text=fields[1])


def _parse_kaggle(path: Path, lines: list[str]) -> Iterator[Caption]:
    rows = csv.reader(lines)
    if next(rows, None) != ["image", "caption"]:
        raise BuildError(f"{path} does not start with the line 'image,caption'. {_LAYOUTS}")
    for row in rows:
        if not row:
            continue
        if len(row) != 2:
            raise BuildError(f"Line {rows.line_num} of {path} is not 'PHOTO,CAPTION'. {_LAYOUTS}")
        yield Caption(photo=row[0], text=row[1])


def _is_wanted(photo: str) -> bool:
    """Whether the photo is in the benchmarks' half, which its name alone decides."""
    # The original also has captions for "2258277193_586949ec62.jpg.1", which is no photo.
    if not photo.endswith(".jpg"):
        return False
    return hashlib.sha256(photo.encode()).digest()[0] % 2 == 0


def _read_captions(path: Path) -> dict[str, list[str]]:
    """The captions of each photo in the benchmarks' half."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise BuildError(f"{path} is not UTF-8 text. Download it again.") from error
    parse = _parse_original if path.name.lower() == _ORIGINAL_CAPTIONS else _parse_kaggle
    captions: dict[str, list[str]] = {}
    for caption in parse(path, lines):
        if Path(caption.photo).name != caption.photo:
            raise BuildError(f"{path} has a path, {caption.photo}, where a file name belongs.")
        if _is_wanted(caption.photo):
            captions.setdefault(caption.photo, []).append(caption.text.strip())
    if len(captions) < _FEWEST_PHOTOS:
        raise BuildError(f"{path} has captions for too few photos. Download it again.")
    return captions


def _copy_photo(source: Path, target: Path, side: int | None) -> None:
    try:
        with Image.open(source) as opened:
            photo = opened.convert("RGB")
    except OSError as error:
        raise BuildError(f"{source} cannot be read ({error}). Unpack it again.") from error
    if side is not None:
        photo = photo.resize((side, side), Image.Resampling.BICUBIC)
    photo.save(target, quality=_JPEG_QUALITY, optimize=True)


def _hunts_json(hunts_by_kind: dict[str, list[Hunt]]) -> bytes:
    entries: dict[str, list[object]] = {}
    for kind, hunts in hunts_by_kind.items():
        entries[kind] = []
        for hunt in hunts:
            turns = [turn._asdict() for turn in hunt.turns]
            entries[kind].append({"start": hunt.start, "turns": turns})
    return json.dumps(entries).encode()


def build(download: Path, out: Path, side: int | None = None) -> int:
    """Fills `out` from the Flickr8k in `download`, and returns how many photos it got.

    With a `side`, the photos are squeezed into squares of so many pixels.
    """
    if not download.is_dir():
        raise BuildError(f"{download} is not a folder. Unpack Flickr8k first. {_LAYOUTS}")
    captions = _read_captions(_find_captions(download))
    photos = _find_photos(download)
    missing = [name for name in captions if not (photos / name).is_file()]
    if missing:
        # One photo fewer would change every random draw, and so every hunt.
        raise BuildError(
            f"{photos} lacks {len(missing):,} of the {len(captions):,} photos that are needed, "
            f"such as {missing[0]}. Unpack all of Flickr8k again."
        )
    images = out / "images"
    if images.exists() and images.samefile(photos):
        raise BuildError(f"Building in {out} would overwrite Flickr8k. Give a new folder.")
    if images.exists() and any(path.name not in captions for path in images.iterdir()):
        raise BuildError(f"{images} holds other files, which would be ranked. Give a new folder.")

    images.mkdir(parents=True, exist_ok=True)
    for name in captions:
        _copy_photo(photos / name, images / name, side)
    for name in SENTENCE_FILES:
        shutil.copyfile(Path(__file__).with_name(name), out / name)
    (out / "dialogues.json").write_bytes(_hunts_json(cut_hunts(captions)))
    # Last, because the benchmarks take this file as the sign of a finished folder.
    (out / "captions.json").write_text(json.dumps(captions), "utf-8")
    return len(captions)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.flickr", description=__doc__)
    parser.add_argument("download", type=Path, metavar="FLICKR8K", help="the unpacked download")
    parser.add_argument("out", type=Path, metavar="OUT", help="the folder to build")
    parser.add_argument(
        "--side",
        type=int,
        metavar="PIXELS",
        help="squeeze the photos into squares; the published figures were measured at 224",
    )
    options = parser.parse_args(arguments)
    if options.side is not None and options.side < 1:
        parser.error("--side must be at least 1")
    try:
        count = build(options.download, options.out, options.side)
    except (BuildError, OSError) as error:
        raise SystemExit(str(error)) from error

    print(f"Built {options.out}, with {count:,} photos.")
    digest = hashlib.sha256((options.out / "dialogues.json").read_bytes()).hexdigest()
    if digest == _PUBLISHED_HUNTS:
        print("Its dialogues are those on which the published figures were measured.")
    else:
        print(
            "Its dialogues differ from those on which the published figures were measured, so "
            "this copy of Flickr8k has other photos or captions. Figures will differ too.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
