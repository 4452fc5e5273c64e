"""One's own pairs, from a CSV or from exported dialogues: their images, and their splits."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import CirplantError, log
from .pairs import OWN_PAIRS, Dataset, Pair, below_root, choose_split
from .table import Row, split_name

# These two may be given for a split's name, unless a table has a split so named.
HELD_OUT = "held-out"
ALL = "all"
TRAINING = ("train", "training")  # The names of a training split.
_HELD_OUT_NAMES = ("val", "validation", "valid", "dev", "test")  # The preferred one is first.

# An id writes a byte that is not UTF-8 as an escape such as \xe9.
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_SURROGATE_BASE = 0xDC00  # Python holds such a byte of a path as this plus the byte.
_LIST_SEPARATORS = "|;\n,"  # The first of these that a cell holds divides it. Otherwise spaces do.


def file_named(root: Path, name: str) -> str | None:
    """Return the path below `root` of the file whose id is exactly `name`, however odd it is."""
    unescaped = _ESCAPED_BYTE.sub(lambda byte: chr(_SURROGATE_BASE + int(byte[1], 16)), name)
    for path in (Path(name), Path(unescaped)):
        is_below_root = not path.anchor and ".." not in path.parts
        if is_below_root and os.path.isfile(root / path):
            return path.as_posix()
    return None


class _ImageFinder:
    """Turns the names that people typed into image ids, and collects those images' paths.

    `known` has the paths of a dataset's ids, which a row may give in place of a path.
    """

    def __init__(self, root: Path, known: Mapping[str, str]) -> None:
        self._root = root
        self._known = known
        self.paths: dict[str, str] = {}

    def find(self, name: str, where: str) -> str:
        """Return an image's id. A missing image gets one too, and is reported when it is needed."""
        if name in self._known:
            return self._add(name)
        if name.strip() in self._known:
            return self._add(name.strip())
        exact_path = file_named(self._root, name)
        if exact_path:
            image = Path(name).as_posix()
            self.paths[image] = exact_path
            return image
        return self._add(self._corrected(name.strip(), where))

    def _add(self, image: str) -> str:
        self.paths[image] = self._known.get(image, image)
        return image

    def _corrected(self, name: str, where: str) -> str:
        """Return a name as a path below the root, spelt as its file is."""
        root = self._root.absolute()
        if Path(name).is_relative_to(root):
            name = str(Path(name).relative_to(root))
        name = below_root(name, where)
        spellings = [
            name,
            # macOS may store an accented name in another form than the one people type.
            unicodedata.normalize("NFC", name),
            unicodedata.normalize("NFD", name),
            # A spreadsheet saves a name's leading space without quotes, where it reads as padding.
            f" {name}",
        ]
        return next(filter(self._exists, spellings), name)

    def _exists(self, name: str) -> bool:
        return name in self._known or os.path.exists(self._root / name)

    def names_in(self, cell: str) -> list[str]:
        """Return the names in a cell, which is one name or a list of them."""
        if cell in self._known or file_named(self._root, cell):
            return [cell]
        cell = cell.strip()
        if self._exists(cell):
            return [cell]
        cell = re.sub("\r\n?", "\n", cell)
        separator = next((mark for mark in _LIST_SEPARATORS if mark in cell), " ")
        names = [name.strip() for name in cell.replace(separator, "\n").split("\n")]
        return [name for name in names if name]

    def target_names_in(self, cell: str) -> list[str]:
        """Like `names_in`, but a missing "my photo.jpg" stays one name, to be reported as one."""
        names = self.names_in(cell)
        is_list = re.search("[|;\r\n]", cell) or all(map(self._exists, names))
        return names if is_list and len(names) > 1 else [cell]


def dataset_from_rows(
    source: Path, rows: Sequence[Row], root: Path, known: Mapping[str, str], unit: str
) -> Dataset:
    """Return a pair for each row, with its images found below `root`.

    `known` has the paths of a dataset's ids, which the rows may give in place of paths. `unit` is
    what a message calls a row, such as "line".
    """
    finder = _ImageFinder(root, known)
    pairs = []
    subset_numbers: dict[tuple[str, ...], int] = {}
    spellings: dict[tuple[str, str], str] = {}
    for number, row in enumerate(rows, 1):
        where = f"{source}, {unit} {row.line}"
        reference = finder.find(row.reference, where)
        target_names = [name for cell in row.targets for name in finder.target_names_in(cell)]
        targets = [finder.find(name, where) for name in target_names]
        if reference in targets:
            raise CirplantError(f"{where}: the target is the reference. Choose another target.")
        candidate_names = [name for cell in row.candidates for name in finder.names_in(cell)]
        candidates = [finder.find(name, where) for name in candidate_names]
        members: tuple[str, ...] = ()
        subset = None
        if candidates:
            members = tuple(sorted({reference, *targets, *candidates}))
            subset = subset_numbers.setdefault(members, len(subset_numbers) + 1)
        pair = Pair(
            id=number,
            reference=reference,
            sentence=row.sentence,
            members=members,
            subset=subset,
            labels=_labels(row, spellings),
            group=row.group,
        )
        pairs.append(pair.with_targets(list(dict.fromkeys(targets))))
    return Dataset(OWN_PAIRS, source, None, pairs, root, finder.paths)


def _labels(row: Row, spellings: dict[tuple[str, str], str]) -> dict[str, tuple[str, ...]]:
    """Return a row's labels. "Colour" and "colour" are one value, spelt as it first was.

    `spellings` collects those first spellings, by column and lower-case value.
    """
    labels: dict[str, tuple[str, ...]] = {}
    for column, value in {**row.labels, "split": row.split}.items():
        if value:
            first_spelling = spellings.setdefault((column, value.casefold()), value)
            labels[column] = (first_spelling,)
    return labels


def may_be_wanted(asked: str | None, split: str) -> bool:
    """Whether a row of this split is wanted, as far as can be told before all have been read."""
    if asked == HELD_OUT:
        return split not in TRAINING
    return asked is None or asked == ALL or split in ("", split_name(asked))


def _held_out_split(source: Path, names: Sequence[str]) -> str | None:
    """Return the split to test on, or None if the names do not tell training rows from others."""
    for name in _HELD_OUT_NAMES:
        if name in names:
            return name
    others = [name for name in names if name not in TRAINING]
    if not others or len(others) == len(names):
        return None
    if len(others) > 1:
        raise CirplantError(
            f"{source} has several splits besides its training rows. Choose one with --split: "
            f"{', '.join(others)}."
        )
    return others[0]


def one_split(whole: Dataset, rows: Sequence[Row], asked: str) -> Dataset:
    """Return one split of the dataset that was made from `rows`.

    Its pairs keep their ids, and only the images that they name remain.
    """
    names = sorted({row.split for row in rows if row.sentence and row.split})
    split = split_name(asked)
    if split == HELD_OUT and split not in names:
        split = _held_out_split(whole.source, names) or ALL
    if split == ALL and split not in names:
        return whole
    if not names:
        log.warning("%s has no split column, so --split is ignored: all of it is used.", whole)
        return whole
    split = choose_split(whole.source, names, split)
    unassigned = sum(not row.split for row in rows)
    if unassigned:
        log.warning("%s: rows left out because they have no split: %d.", whole, unassigned)

    pairs = []
    clusters_elsewhere = set()
    for pair, row in zip(whole.pairs, rows, strict=True):
        if row.split == split:
            pairs.append(pair)
        elif row.split and (pair.group or pair.subset is not None):
            clusters_elsewhere.add(pair.cluster)
    shared = clusters_elsewhere & {pair.cluster for pair in pairs}
    if shared:
        log.warning(
            "%s: subsets with pairs both in %s and in another split, which flatters a trained "
            "composer: %d.",
            whole,
            split,
            len(shared),
        )
    images = {name: whole.images[name] for pair in pairs for name in pair.pictures}
    return replace(whole, split=split, pairs=pairs, images=images)
