"""What a study asks, fixed when it is created: its settings, its items and their images."""

import math
import random
import secrets
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from .. import images
from ..collection import PACK_NAME, Collection
from ..collection.indexing.pack import copy_pack
from ..composers import taught_location
from ..datasets import SAMPLE, Dataset, Pair, location_of
from ..errors import CirplantError, log
from ..progress import Meter, OnProgress
from ..storage import content_hash, make_folder, write_json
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


def _check_web_address(url: str) -> str:
    if url and not url.lower().startswith(("https://", "http://")):
        raise ValueError("must start with https://")
    return url


class Settings(BaseModel, extra="forbid"):
    """What the researcher chooses for a study."""

    judges: int = Field(3, ge=1)  # For each pair.
    per_participant: int = Field(50, ge=1)  # The most pairs that one person judges.
    checks: int = Field(2, ge=0, le=20)  # Attention checks for each person.
    instructions: str = INSTRUCTIONS
    consent: str = CONSENT
    completion_code: str = Field(default_factory=lambda: secrets.token_hex(4).upper(), min_length=1)
    return_url: Annotated[str, AfterValidator(_check_web_address)] = ""
    one_per_subset: bool = True  # Whether a person sees at most one pair of each subset.
    hold_minutes: float = Field(10, gt=0)  # How long an unanswered pair is kept for its judge.
    seed: int = 0


class Item(BaseModel):
    """One pair as a study asks it, with exactly five candidates."""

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
    """The content of study.json. Two copies are of the same study if their `uid` is the same."""

    format: Literal[1] = 1
    uid: str = Field(default_factory=lambda: secrets.token_hex(16))
    practice: bool = False
    dataset: str  # Where the pairs came from. In a published copy, empty unless it is the sample.
    image_folder: str | None = None  # Where the pictures came from. None in a published copy.
    kind: str
    split: str | None
    settings: Settings
    items: list[Item]
    images: dict[str, Annotated[str, Field(pattern=r"^\w+\.jpg$")]]  # id -> file in images/

    def without_local_paths(self) -> "Design":
        """The copy for a Space or a store. A path may name its owner and what the photos show."""
        dataset = SAMPLE if self.dataset == SAMPLE else ""
        return self.model_copy(update={"dataset": dataset, "image_folder": None})

    @property
    def taught_on(self) -> str:
        """The location of the collection whose CIRPLANT is compared with the people."""
        return taught_location(self.dataset, self.image_folder)

    @property
    def most_per_participant(self) -> int:
        """How many pairs one person can be given."""
        if self.settings.one_per_subset:
            available = len({item.subset for item in self.items})
        else:
            available = len(self.items)
        return min(self.settings.per_participant, available)

    @property
    def fewest_participants(self) -> int:
        """How many people it takes to give every pair all of its judges."""
        judges = self.settings.judges
        for_all_answers = math.ceil(judges * len(self.items) / self.most_per_participant)
        if not self.settings.one_per_subset:
            return max(judges, for_all_answers)
        largest_subset = max(Counter(item.subset for item in self.items).values())
        return max(judges * largest_subset, for_all_answers)


def choose_pairs(dataset: Dataset, count: int | None, rng: random.Random) -> list[Pair]:
    """Draw `count` pairs, or with None all of them.

    Each subset gives one before any gives a second, so that one person can judge many.
    """
    groups = defaultdict[int | str, list[Pair]](list)
    for pair in dataset.pairs:
        groups[pair.reference if pair.subset is None else pair.subset].append(pair)
    shuffled_groups = [rng.sample(group, len(group)) for group in groups.values()]
    rng.shuffle(shuffled_groups)
    rounds = zip_longest(*shuffled_groups)
    pairs = [pair for pair in chain.from_iterable(rounds) if pair]
    if not pairs or (count is not None and not 1 <= count <= len(pairs)):
        raise CirplantError(f"{dataset} has {len(pairs)} pairs. Ask for between 1 and that many.")
    return pairs[:count]


def write_design(
    folder: Path,
    dataset: Dataset,
    pair_count: int | None,
    settings: Settings,
    progress: OnProgress | None,
    *,
    practice: bool,
) -> None:
    """Choose a new study's pairs, and write its design, images and vectors into `folder`."""
    rng = random.Random(settings.seed)
    pairs = choose_pairs(dataset, pair_count, rng)
    maker = _ItemMaker(dataset, pairs, rng, progress)
    items = [maker.item_for(pair) for pair in pairs]
    without_target = sum(item.target is None for item in items)
    if without_target:
        log.warning(
            "%d of the %d pairs have no known target, so accuracy will be unavailable for "
            "them. Their votes export in the test server's format.",
            without_target,
            len(items),
        )
    shown = {name for item in items for name in (item.reference, *item.candidates)}
    originals = {name: maker.paths[name] for name in sorted(shown)}
    design = Design(
        practice=practice,
        dataset=location_of(dataset.source),
        image_folder=dataset.image_folder,
        kind=dataset.kind,
        split=dataset.split,
        settings=settings,
        items=items,
        images=_copy_images(originals, folder / "images", progress),
    )
    _copy_vectors(dataset, originals, design.images, folder)
    write_json(folder / DESIGN_NAME, design.model_dump())


class _ItemMaker:
    """Gives each pair exactly five candidates. `paths` holds the file of each picture used."""

    def __init__(
        self,
        dataset: Dataset,
        pairs: Sequence[Pair],
        rng: random.Random,
        progress: OnProgress | None,
    ) -> None:
        self._rng = rng
        self._subset_numbers: dict[frozenset[str], int] = {}
        names = {
            name for pair in pairs for name in (pair.reference, pair.target, *pair.members) if name
        }
        dataset.require_images(sorted(names))
        self.paths = {name: dataset.path(name) for name in names}

        # Indexing the pictures takes long, so it is done only if some pair needs look-alikes.
        self._collection: Collection | None = None
        self._lookalikes: Lookalikes | None = None
        short_pairs = sum(len(_own_candidates(pair)) < CHOICES for pair in pairs)
        if short_pairs:
            log.warning(
                "%d pairs have fewer than five candidates; look-alikes fill them.", short_pairs
            )
            self._collection = _open_collection(dataset, progress)
            self._lookalikes = Lookalikes(self._collection.index, rng)

    def item_for(self, pair: Pair) -> Item:
        wrong = [name for name in _own_candidates(pair) if name != pair.target]
        candidates = [pair.target] if pair.target else []
        candidates += self._rng.sample(wrong, len(wrong))
        candidates = candidates[:CHOICES]
        if len(candidates) < CHOICES:
            candidates += self._lookalikes_for(pair, candidates)
        members = frozenset(pair.members or (pair.reference, *candidates))
        return Item(
            id=pair.id,
            subset=self._subset_numbers.setdefault(members, len(self._subset_numbers)),
            reference=pair.reference,
            sentence=pair.sentence,
            target=pair.target,
            candidates=sorted(candidates),
        )

    def _lookalikes_for(self, pair: Pair, candidates: Sequence[str]) -> list[str]:
        assert self._collection is not None and self._lookalikes is not None
        # The collection may spell a name differently, as with an accent on macOS.
        ids = {name: self._collection.entry(name).id for name in pair.pictures}
        given = [ids[name] for name in candidates]
        right = [ids[name] for name in pair.targets]
        filled = self._lookalikes.fill(given, CHOICES, ids[pair.reference], right)
        added = filled[len(given) :]
        for name in added:
            self.paths[name] = self._collection.path(name)
        return added


def _own_candidates(pair: Pair) -> list[str]:
    """The pair's candidates without its other right answers, which would be marked wrong."""
    return [name for name in pair.candidates if name not in pair.other_targets]


def _open_collection(dataset: Dataset, progress: OnProgress | None) -> Collection:
    """The pictures to draw look-alikes from: the whole folder, if the ids are paths within it."""
    if all(name == path for name, path in dataset.images.items()):
        return Collection.open(dataset.image_root, progress=progress)
    return Collection.open(
        dataset.source, split=dataset.split, images=dataset.image_root, progress=progress
    )


def _copy_images(
    originals: Mapping[str, Path], folder: Path, progress: OnProgress | None
) -> dict[str, str]:
    """Write a JPEG of each picture, named by its content. Returns the file names, by id."""
    file_names = {}
    meter = Meter("Copying images", len(originals), progress)
    make_folder(folder)
    for name, path in originals.items():
        jpeg = images.to_jpeg(images.load(path, _IMAGE_SIDE), _IMAGE_SIDE, quality=92)
        file_names[name] = f"{content_hash(jpeg)}.jpg"
        (folder / file_names[name]).write_bytes(jpeg)
        meter.advance()
    return file_names


def _copy_vectors(
    dataset: Dataset, originals: Mapping[str, Path], file_names: Mapping[str, str], folder: Path
) -> None:
    """Let the copies use their originals' packed vectors, so that scoring encodes no image."""
    if not (dataset.source / PACK_NAME).is_file():
        return
    original_hashes = {}
    for name, path in originals.items():
        copy_hash = Path(file_names[name]).stem
        original_hashes[copy_hash] = content_hash(images.read_bytes(path))
    copy_pack(dataset.source, folder, original_hashes)
