"""What the pictures' parts cost, beside the same work without them."""

import shutil
import time
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from cirplant_core import Collection, Composer, Dialogue, images
from cirplant_core.composers.relative.composer import Relative
from cirplant_core.encoders.clip import DEFAULT_MODEL, ClipEncoder
from cirplant_core.storage import home_folder

from ..common import scratch_home, wall_seconds
from ..parts import WithoutParts
from .figures import Figures
from .workspace import Workspace

_COLLECTION_SIZE = 100_000
_INDEXING_ROUNDS = 5
_DIALOGUES = 40
_TURNS = 3


class _PerPicture(NamedTuple):
    seconds: float
    stored_bytes: float


def cost(workspace: Workspace, runs: int) -> list[Figures]:
    """Indexing 64 of the Flickr photos, and turns among 100,000 synthetic pictures."""
    folder = workspace.folder / "parts"
    folder.mkdir(exist_ok=True)
    for path in workspace.paths[::64]:
        shutil.copy(path, folder)
    with_parts = ClipEncoder(DEFAULT_MODEL)
    without_parts = ClipEncoder(DEFAULT_MODEL)
    without_parts.part_type = None
    for encoder in (with_parts, without_parts):
        encoder.encode_with_parts([images.load(path, 224) for path in workspace.paths[:8]])
    photos = Collection.open(workspace.synthetic_collection(_COLLECTION_SIZE))

    results = []
    for _ in range(runs):
        ratios = []
        for _ in range(_INDEXING_ROUNDS):
            ours = _index(folder, with_parts)
            plain = _index(folder, without_parts)
            ratios.append(ours.seconds / plain.seconds)
        figures = {
            "indexing, with / without, ×": median(ratios),
            "more on disk for a picture, kB": (ours.stored_bytes - plain.stored_bytes) / 1000,
        }
        results.append(figures | _turns(workspace, photos))
    return results


def _index(folder: Path, encoder: ClipEncoder) -> _PerPicture:
    count = len(list(folder.iterdir()))
    with scratch_home():
        seconds = wall_seconds(partial(Collection.open, folder, model=encoder))
        stored = sum(path.stat().st_size for path in home_folder().rglob("*") if path.is_file())
    return _PerPicture(seconds / count, stored / count)


def _turns(workspace: Workspace, photos: Collection) -> Figures:
    """The two composers take turns, each with sentences that the encoder has not seen."""
    composers: dict[str, Composer] = {"with": Relative(), "without": WithoutParts()}
    first_turns: dict[str, list[float]] = {name: [] for name in composers}
    later_turns: dict[str, list[float]] = {name: [] for name in composers}
    for row in Random(0).sample(range(len(photos)), _DIALOGUES):
        for name, composer in composers.items():
            # A short wish with no reference has the most pictures' parts read.
            short = next(each for each in workspace.sentences if len(each.split()) <= 3)
            first_turns[name].append(wall_seconds(Dialogue(photos, composer=composer).say, short))
            talk = Dialogue(photos, photos.index.names[row], composer=composer)
            for turn, sentence in enumerate(islice(workspace.sentences, _TURNS)):
                began = time.perf_counter()
                hits = talk.say(sentence)
                if turn > 0:
                    later_turns[name].append(time.perf_counter() - began)
                talk.pick(hits[0].id)
    figures = {}
    for title, seconds in [("a later turn", later_turns), ("a short wish alone", first_turns)]:
        ours = median(seconds["with"])
        figures[f"{title}, ms"] = 1000 * ours
        figures[f"{title}, with / without, ×"] = ours / median(seconds["without"])
    return figures
