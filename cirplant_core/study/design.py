"""What a study asks, fixed when it is created: its settings, its items and their images."""

import math
import random
import secrets
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from .. import images
from ..collection import Collection
from ..collection.indexing.pack import PACK_NAME, copy_pack
from ..composers.collection_checkpoint import taught_location
from ..datasets import Dataset, Pair
from ..errors import CirplantError, log
from ..progress import Meter, OnProgress
from ..storage.files import content_hash, make_folder
from .lookalikes import Lookalikes

DESIGN_NAME = "study.json"
CHOICES = 5
_IMAGE_SIDE = 1024
INSTRUCTIONS = (
    "You will see a reference picture and a sentence that says what should be different.\n\n"
    "Choose the one of five pictures that the sentence leads to. If none fits well, choose the "
    "closest and tick “Poor pair”."
)
CONSENT = (
    "This study records which pictures you choose, how long each choice takes and your "
    "participant id. It does not record your IP address.\n\n"
    "Taking part is voluntary. You may stop at any time, and have your answers deleted by giving "
    "the researcher your participant id."
)


def _web_address(url: str) -> str:
    if url and not url.lower().startswith(("https://", "http://")):
        raise ValueError("must start with https://")
    return url


class Settings(BaseModel, extra="forbid"):
    judges: int = Field(3, ge=1)
    per_participant: int = Field(50, ge=1)
    checks: int = Field(2, ge=0, le=20)
    instructions: str = INSTRUCTIONS
    consent: str = CONSENT
    completion_code: str = Field(default_factory=lambda: secrets.token_hex(4).upper(), min_length=1)
    return_url: Annotated[str, AfterValidator(_web_address)] = ""
    one_per_subset: bool = True
    hold_minutes: float = Field(10, gt=0)
    seed: int = 0


class Item(BaseModel):
    id: int
    subset: int
    reference: str
    sentence: str
    target: str | None
    candidates: list[str]  # Sorted, so that their order does not reveal the target.

    def as_pair(self) -> Pair:
        members = (self.reference, *self.candidates)
        return Pair(self.id, self.reference, self.sentence, self.target, members, self.subset)


class Design(BaseModel):
    format: Literal[1] = 1
    uid: str = Field(default_factory=lambda: secrets.token_hex(16))
    practice: bool = False
    dataset: str
    image_folder: str | None = None  # Where the pictures were copied from, on this machine.
    kind: str
    split: str | None
    settings: Settings
    items: list[Item]
    images: dict[str, Annotated[str, Field(pattern=r"^\w+\.jpg$")]]  # id -> file in images/

    @property
    def taught_on(self) -> str:
        """The collection whose CIRPLANT is set beside the people."""
        return taught_location(self.dataset, self.image_folder)

    @property
    def most_per_participant(self) -> int:
        apart = self.settings.one_per_subset
        available = len({item.subset for item in self.items}) if apart else len(self.items)
        return min(self.settings.per_participant, available)

    @property
    def fewest_participants(self) -> int:
        judges, sizes = self.settings.judges, Counter(item.subset for item in self.items)
        deepest = max(sizes.values()) if self.settings.one_per_subset else 1
        return max(
            judges * deepest, math.ceil(judges * len(self.items) / self.most_per_participant)
        )


def choose_pairs(dataset: Dataset, count: int | None, rng: random.Random) -> list[Pair]:
    """A pair from each subset before a second from any, so that one person can judge many."""
    groups: dict[object, list[Pair]] = {}
    for pair in dataset.pairs:
        groups.setdefault(pair.reference if pair.subset is None else pair.subset, []).append(pair)
    shuffled = [rng.sample(group, len(group)) for group in groups.values()]
    rng.shuffle(shuffled)
    pairs = [pair for pair in chain(*zip_longest(*shuffled)) if pair]
    if not pairs or (count is not None and not 1 <= count <= len(pairs)):
        raise CirplantError(f"{dataset} has {len(pairs)} pairs. Ask for between 1 and that many.")
    return pairs[:count]


def _own_candidates(pair: Pair) -> list[str]:
    """The pair's candidates without its other right answers, which would be marked wrong."""
    return [name for name in pair.candidates if name not in pair.other_targets]


def make_items(
    dataset: Dataset, pairs: Sequence[Pair], rng: random.Random, progress: OnProgress | None
) -> tuple[list[Item], dict[str, Path]]:
    """Items with exactly five candidates each, and where their images are."""
    named = {
        name for pair in pairs for name in (pair.reference, pair.target, *pair.members) if name
    }
    dataset.require_images(sorted(named))
    paths = {name: dataset.path(name) for name in named}
    surroundings = lookalikes = None
    if short := [pair for pair in pairs if len(_own_candidates(pair)) < CHOICES]:
        log.warning("%d pairs have fewer than five candidates; look-alikes fill them.", len(short))
        surroundings = _surroundings(dataset, progress)
        lookalikes = Lookalikes(surroundings.index, rng)
    items = []
    subsets: dict[frozenset[str], int] = {}
    for pair in pairs:
        others = [name for name in _own_candidates(pair) if name != pair.target]
        five = [*filter(None, [pair.target]), *rng.sample(others, len(others))][:CHOICES]
        if surroundings and lookalikes and len(five) < CHOICES:
            # The collection may spell a name differently, as with an accent on macOS.
            ids = {name: surroundings.entry(name).id for name in pair.pictures}
            given, right = ([ids[name] for name in each] for each in (five, pair.targets))
            added = lookalikes.filled(given, CHOICES, ids[pair.reference], right)[len(five) :]
            paths |= {name: surroundings.path(name) for name in added}
            five += added
        members = frozenset(pair.members or (pair.reference, *five))
        items.append(
            Item(
                id=pair.id,
                subset=subsets.setdefault(members, len(subsets)),
                reference=pair.reference,
                sentence=pair.sentence,
                target=pair.target,
                candidates=sorted(five),
            )
        )
    used = {name for item in items for name in (item.reference, *item.candidates)}
    return items, {name: paths[name] for name in sorted(used)}


def _surroundings(dataset: Dataset, progress: OnProgress | None) -> Collection:
    if all(name == path for name, path in dataset.images.items()):
        return Collection.open(dataset.image_root, progress=progress)
    return Collection.open(
        dataset.source, split=dataset.split, images=dataset.image_root, progress=progress
    )


def copy_images(
    paths: dict[str, Path], folder: Path, progress: OnProgress | None
) -> dict[str, str]:
    files, meter = {}, Meter("Copying images", len(paths), progress)
    make_folder(folder)
    for name, path in paths.items():
        jpeg = images.to_jpeg(images.load(path, _IMAGE_SIDE), _IMAGE_SIDE, quality=92)
        files[name] = f"{content_hash(jpeg)}.jpg"
        (folder / files[name]).write_bytes(jpeg)
        meter.advance()
    return files


def copy_vectors(
    dataset: Dataset, originals: dict[str, Path], copies: dict[str, str], folder: Path
) -> None:
    """Let the copies use their originals' packed vectors, so that scoring encodes no image."""
    if (dataset.source / PACK_NAME).is_file():
        hashes = {
            Path(copies[name]).stem: content_hash(images.read_bytes(path))
            for name, path in originals.items()
        }
        copy_pack(dataset.source, folder, hashes)
