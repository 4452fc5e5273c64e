"""The one type of annotated pair that every dataset is read into."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..errors import CirplantError


@dataclass(frozen=True)
class Pair:
    """One annotated pair. CIRR's rank fields are not kept, since they give the target away."""

    id: int
    reference: str
    sentence: str
    target: str | None = None
    members: tuple[str, ...] = ()
    subset: int | None = None
    soft_targets: Mapping[str, float] = field(default_factory=dict)
    notes: Mapping[str, str | None] = field(default_factory=dict)
    category: str | None = None
    other_targets: tuple[str, ...] = ()  # Right answers besides `target`.
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Such as a CSV's "kind".
    group: str = ""  # What it is said to belong with: its dialogue, or a CSV's subset column.

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target, *self.other_targets) if self.target else ()

    @property
    def pictures(self) -> tuple[str, ...]:
        return (self.reference, *self.targets, *self.members)

    @property
    def cluster(self) -> int | str:
        """A key shared by pairs that are not independent, such as those of one subset."""
        return self.group or (self.reference if self.subset is None else self.subset)

    def aimed_at(self, targets: Sequence[str]) -> "Pair":
        """A copy with these right answers. Training treats none of them as a wrong one."""
        target = targets[0] if targets else None
        soft = dict.fromkeys(targets, 1.0) if len(targets) > 1 else {}
        return replace(self, target=target, other_targets=tuple(targets[1:]), soft_targets=soft)

    @property
    def candidates(self) -> tuple[str, ...]:
        return tuple(member for member in self.members if member != self.reference)


@dataclass(frozen=True)
class Origin:
    """The collection that exported dialogues were held in."""

    locations: Sequence[str]
    split: str | None
    hashes: Mapping[str, str]  # Each image's content hash, by which a moved file is found.


@dataclass(frozen=True)
class Dataset:
    kind: str
    source: Path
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
        name = "the sample" if self.kind == "sample" else self.source.name
        return f"{name} ({self.split})" if self.split else name

    @cached_property
    def subsets(self) -> dict[int, list[Pair]]:
        grouped: dict[int, list[Pair]] = {}
        for pair in self.pairs:
            if pair.subset is not None:
                grouped.setdefault(pair.subset, []).append(pair)
        return grouped

    @cached_property
    def by_reference(self) -> dict[str, list[Pair]]:
        grouped: dict[str, list[Pair]] = {}
        for pair in self.pairs:
            grouped.setdefault(pair.reference, []).append(pair)
        return grouped

    @cached_property
    def subset_of(self) -> dict[str, tuple[str, ...]]:
        """An image's first subset in which it is a reference, or else its first of all."""
        listed = [pair for pair in reversed(self.pairs) if pair.members]
        anywhere = {image: pair.members for pair in listed for image in pair.members}
        return anywhere | {pair.reference: pair.members for pair in listed}

    def only(self, ids: Collection[int]) -> "Dataset":
        """The same gallery with fewer pairs."""
        wanted = set(ids)
        if unknown := wanted - {pair.id for pair in self.pairs}:
            raise CirplantError(
                f"{len(unknown)} of the pair ids, such as {min(unknown)}, are not in {self}. "
                "Check the list against --split."
            )
        fewer = replace(self, pairs=[pair for pair in self.pairs if pair.id in wanted])
        return fewer.without_dead_links()

    def without_dead_links(self) -> "Dataset":
        """FashionIQ's images are fetched one by one from shops, and some have gone for good.

        One that no pair needs is only a wrong answer fewer. If none is here, they are not wanted,
        as when features come from a file, or they are elsewhere.
        """
        if self.kind != "fashioniq":
            return self
        absent = {name for name in self.images if not _has_content(self.path(name))}
        if len(absent) == len(self.images):
            return self
        dead = absent - {name for pair in self.pairs for name in pair.pictures}
        return replace(
            self,
            images={name: path for name, path in self.images.items() if name not in dead},
            galleries={
                category: [name for name in names if name not in dead]
                for category, names in self.galleries.items()
            },
            dead_links={**self.dead_links, **{name: self.images[name] for name in sorted(dead)}},
        )

    def recalled(self, pair: Pair) -> tuple[str, ...]:
        """The answers that count for recall. CIRCO counts its others only in mAP."""
        return pair.targets[:1] if self.kind == "circo" else pair.targets

    @property
    def image_folder(self) -> str:
        """Where the pictures come from. Of a dialogue's several folders, it is the first."""
        return self.origin.locations[0] if self.origin else str(self.image_root)

    def path(self, image: str) -> Path:
        return self.image_root / self.images[image]

    def companion(self, folder: Path, image: str, suffix: str) -> Path:
        """The image's file in another folder of the same layout, such as one of features."""
        paths = [self.listed_paths.get(image, self.images[image]), self.images[image]]
        names = [PurePosixPath(path).with_suffix(suffix).as_posix() for path in paths]
        return folder / first_present(folder, names)

    def require_images(self, ids: Collection[str]) -> None:
        if missing := [image for image in ids if not self.path(image).is_file()]:
            raise CirplantError(
                f"{len(missing)} of the {len(ids)} images of {self} are missing, such as "
                f"{missing[0]!r} at {self.path(missing[0])}. Put them there, or name their "
                "folder with --images."
            )


def _has_content(file: Path) -> bool:
    """A download that failed may leave an empty file."""
    try:
        return file.stat().st_size > 0
    except OSError:
        return False


def first_present(root: Path, paths: Sequence[str]) -> str:
    """The first of these paths that is a file below the root, or else the first of all."""
    return next((path for path in paths if os.path.isfile(os.path.join(root, path))), paths[0])


def below_root(path: str, where: str) -> str:
    """Annotations come from others, and must not make us read or serve files elsewhere."""
    parsed = PureWindowsPath(path)  # Takes both kinds of slash.
    if parsed.anchor or ".." in parsed.parts:
        raise CirplantError(
            f"{where}: {path!r} points outside the image folder. Write it as a path below that "
            "folder, and name the folder with --images."
        )
    return parsed.as_posix()


def choose_split(place: Path, available: Sequence[str], split: str | None) -> str:
    chosen = split or (available[0] if len(available) == 1 else "val")
    if chosen not in available:
        raise CirplantError(
            f"{place} has no pairs for the split {chosen!r}. "
            f"Choose one of these with --split: {', '.join(available)}."
        )
    return chosen
