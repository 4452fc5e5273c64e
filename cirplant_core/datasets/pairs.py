"""The one type of annotated pair that every dataset is read into, and the dataset that holds it."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..errors import CirplantError

# The kinds of dataset.
CIRR = "cirr"
CIRCO = "circo"
FASHIONIQ = "fashioniq"
OWN_PAIRS = "pairs"
SAMPLE = "sample"  # This is also the location that names the sample.


@dataclass(frozen=True)
class Pair:
    """A reference image, a sentence about what should differ, and the target that it describes.

    Images are given by their ids. CIRR's rank fields are not kept, since they give the target away.
    """

    id: int
    reference: str
    sentence: str
    target: str | None = None  # None in a test split.
    members: tuple[str, ...] = ()  # The images of its subset, the reference among them.
    subset: int | None = None
    soft_targets: Mapping[str, float] = field(default_factory=dict)  # How right each image is.
    notes: Mapping[str, str | None] = field(default_factory=dict)  # CIRR's auxiliary annotations.
    category: str | None = None  # FashionIQ's kind of garment.
    other_targets: tuple[str, ...] = ()  # Right answers besides `target`.
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Such as a CSV's "kind".
    group: str = ""  # What it is said to belong with: its dialogue, or a CSV's subset column.

    @property
    def targets(self) -> tuple[str, ...]:
        """Every right answer, the main one first."""
        return (self.target, *self.other_targets) if self.target else ()

    @property
    def candidates(self) -> tuple[str, ...]:
        """The images of its subset other than the reference."""
        return tuple(member for member in self.members if member != self.reference)

    @property
    def pictures(self) -> tuple[str, ...]:
        """Every image that it names. One may appear twice."""
        return (self.reference, *self.targets, *self.members)

    @property
    def cluster(self) -> int | str:
        """A key shared by pairs that are not independent, such as those of one subset."""
        if self.group:
            return self.group
        return self.reference if self.subset is None else self.subset

    def with_targets(self, targets: Sequence[str]) -> "Pair":
        """Return a copy with these right answers. Training treats none of them as a wrong one."""
        return replace(
            self,
            target=targets[0] if targets else None,
            other_targets=tuple(targets[1:]),
            soft_targets=dict.fromkeys(targets, 1.0) if len(targets) > 1 else {},
        )


@dataclass(frozen=True)
class Origin:
    """The collection that exported dialogues were held in."""

    locations: Sequence[str]
    split: str | None
    hashes: Mapping[str, str]  # Each image's content hash, by which a moved file is found.


@dataclass(frozen=True)
class Dataset:
    """The pairs of one split, and the images that are ranked for them."""

    kind: str
    source: Path  # The folder or file that it was read from.
    split: str | None
    pairs: Sequence[Pair]
    image_root: Path
    images: Mapping[str, str]  # id -> path below image_root
    galleries: Mapping[str, Sequence[str]] = field(default_factory=dict)  # category -> ids
    origin: Origin | None = None
    # These two map an id to a path, as `images` does.
    listed_paths: Mapping[str, str] = field(default_factory=dict)  # As the annotations have it.
    dead_links: Mapping[str, str] = field(default_factory=dict)  # Taken out of the gallery.

    def __str__(self) -> str:
        name = "the sample" if self.kind == SAMPLE else self.source.name
        return f"{name} ({self.split})" if self.split else name

    @cached_property
    def subsets(self) -> dict[int, list[Pair]]:
        """Each subset's pairs."""
        grouped: dict[int, list[Pair]] = {}
        for pair in self.pairs:
            if pair.subset is not None:
                grouped.setdefault(pair.subset, []).append(pair)
        return grouped

    @cached_property
    def by_reference(self) -> dict[str, list[Pair]]:
        """The pairs that start from each image."""
        grouped: dict[str, list[Pair]] = {}
        for pair in self.pairs:
            grouped.setdefault(pair.reference, []).append(pair)
        return grouped

    @cached_property
    def subset_of(self) -> dict[str, tuple[str, ...]]:
        """For each image, the first subset in which it is a reference, or else its first of all."""
        last_to_first = [pair for pair in reversed(self.pairs) if pair.members]
        as_member = {image: pair.members for pair in last_to_first for image in pair.members}
        as_reference = {pair.reference: pair.members for pair in last_to_first}
        return as_member | as_reference

    @property
    def image_folder(self) -> str:
        """Where the pictures come from. Of a dialogue's several folders, it is the first."""
        return self.origin.locations[0] if self.origin else str(self.image_root)

    def path(self, image: str) -> Path:
        """Return the file of the image with this id."""
        return self.image_root / self.images[image]

    def companion(self, folder: Path, image: str, suffix: str) -> Path:
        """Return the image's file in another folder of the same layout, such as one of features."""
        found_path = self.images[image]
        listed_path = self.listed_paths.get(image, found_path)
        names = [
            PurePosixPath(path).with_suffix(suffix).as_posix() for path in (listed_path, found_path)
        ]
        return folder / first_present(folder, names)

    def require_images(self, ids: Collection[str]) -> None:
        """Raise a CirplantError unless each of these images has its file."""
        missing = [image for image in ids if not self.path(image).is_file()]
        if missing:
            raise CirplantError(
                f"{len(missing)} of the {len(ids)} images of {self} are missing, such as "
                f"{missing[0]!r} at {self.path(missing[0])}. Put them there, or name their "
                "folder with --images."
            )

    def recalled(self, pair: Pair) -> tuple[str, ...]:
        """Return the answers that count for recall. CIRCO counts its others only in mAP."""
        return pair.targets[:1] if self.kind == CIRCO else pair.targets

    def only(self, ids: Collection[int]) -> "Dataset":
        """Return the same gallery with only the pairs that have these ids."""
        wanted = set(ids)
        unknown = wanted - {pair.id for pair in self.pairs}
        if unknown:
            raise CirplantError(
                f"{len(unknown)} of the pair ids, such as {min(unknown)}, are not in {self}. "
                "Check the list against --split."
            )
        pairs = [pair for pair in self.pairs if pair.id in wanted]
        return replace(self, pairs=pairs).without_dead_links()

    def without_dead_links(self) -> "Dataset":
        """Return a copy without FashionIQ's missing images, except those that a pair needs.

        Its images are fetched one by one from shops, and some have gone for good. One that no pair
        needs is only a wrong answer fewer.
        """
        if self.kind != FASHIONIQ:
            return self
        absent = {name for name in self.images if not _has_content(self.path(name))}
        # If none is here, they are elsewhere, or not wanted, as when features come from a file.
        if len(absent) == len(self.images):
            return self
        needed = {name for pair in self.pairs for name in pair.pictures}
        dead = absent - needed
        images = {name: path for name, path in self.images.items() if name not in dead}
        galleries = {}
        for category, names in self.galleries.items():
            galleries[category] = [name for name in names if name not in dead]
        new_links = {name: self.images[name] for name in sorted(dead)}
        dead_links = {**self.dead_links, **new_links}
        return replace(self, images=images, galleries=galleries, dead_links=dead_links)


def _has_content(file: Path) -> bool:
    """A download that failed may leave an empty file."""
    try:
        return file.stat().st_size > 0
    except OSError:
        return False


def first_present(root: Path, paths: Sequence[str]) -> str:
    """Return the first of these paths that is a file below the root, or else the first of all."""
    for path in paths:
        if os.path.isfile(os.path.join(root, path)):
            return path
    return paths[0]


def below_root(path: str, where: str) -> str:
    """Return a path with "/", or raise if it leaves the image folder. `where` is for the message.

    Annotations come from others, and must not make us read or serve files elsewhere.
    """
    parsed = PureWindowsPath(path)  # Takes both kinds of slash.
    if parsed.anchor or ".." in parsed.parts:
        raise CirplantError(
            f"{where}: {path!r} points outside the image folder. Write it as a path below that "
            "folder, and name the folder with --images."
        )
    return parsed.as_posix()


def choose_split(place: Path, available: Sequence[str], split: str | None) -> str:
    """Return the split that was asked for, or else the only one, or else "val"."""
    default = available[0] if len(available) == 1 else "val"
    chosen = split or default
    if chosen not in available:
        raise CirplantError(
            f"{place} has no pairs for the split {chosen!r}. "
            f"Choose one of these with --split: {', '.join(available)}."
        )
    return chosen


def single_spaced(text: str) -> str:
    """Return a text on one line, with one space between its words."""
    return " ".join(text.split())
