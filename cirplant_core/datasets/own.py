"""One's own pairs, from a CSV or from exported dialogues, joined to their images."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import CirplantError, log
from .pairs import Dataset, Pair, below_root, choose_split
from .table import Row, split_name, splits

HELD_OUT, ALL = "held-out", "all"  # Taken for a split's name, unless a table has one so named.
TRAINING = ("train", "training")
_PREFERRED = ("val", "validation", "valid", "dev", "test")


def file_named(root: Path, name: str) -> str | None:
    """The path of the file below `root` whose id is exactly `name`, however odd its characters."""
    # An id writes a byte that is not UTF-8 as an escape such as \xe9.
    unescaped = re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), name)
    for path in map(Path, (name, unescaped)):
        if not path.anchor and ".." not in path.parts and os.path.isfile(root / path):
            return path.as_posix()
    return None


def join(
    source: Path, rows: Sequence[Row], root: Path, known: Mapping[str, str], unit: str
) -> Dataset:
    """`known` holds the ids of a dataset that the rows may name in place of paths."""
    paths: dict[str, str] = {}

    def image(name: str, where: str) -> str:
        if name in known:
            paths[name] = known[name]
            return name
        if name.strip() not in known and (path := file_named(root, name)):
            name = Path(name).as_posix()
            paths[name] = path
            return name
        if (name := name.strip()) in known:
            paths[name] = known[name]
            return name
        if Path(name).is_relative_to(root.absolute()):
            name = str(Path(name).relative_to(root.absolute()))
        name = below_root(name, where)
        # macOS may store an accented name in another form than the one people type.
        forms = [name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)]
        # A spreadsheet saves a name's leading space without quotes, where it reads as padding.
        forms.append(f" {name}")
        name = next((form for form in forms if form in known or os.path.exists(root / form)), name)
        paths[name] = known.get(name, name)
        return name

    def split(cell: str) -> list[str]:
        if cell in known or file_named(root, cell):
            return [cell]
        if (cell := cell.strip()) in known or os.path.exists(root / cell):
            return [cell]
        cell = re.sub("\r\n?", "\n", cell)
        separator = next((mark for mark in "|;\n," if mark in cell), " ")
        return re.findall(r"\S(?:.*\S)?", cell.replace(separator, "\n"))

    def split_targets(cell: str) -> list[str]:
        """A missing "my photo.jpg" is one name, and should be reported as one."""
        names = split(cell)
        is_list = re.search("[|;\r\n]", cell) or all(
            name in known or os.path.exists(root / name) for name in names
        )
        return names if is_list and len(names) > 1 else [cell]

    pairs = []
    spellings: dict[tuple[str, str], str] = {}  # "Colour" and "colour" are one label.
    subsets: dict[frozenset[str], int] = {}
    for number, row in enumerate(rows, 1):
        where = f"{source}, {unit} {row.line}"
        reference = image(row.reference, where)
        targets = [image(name, where) for cell in row.targets for name in split_targets(cell)]
        if reference in targets:
            raise CirplantError(f"{where}: the target is the reference. Choose another target.")
        others = [image(name, where) for cell in row.candidates for name in split(cell)]
        members = tuple(sorted({reference, *targets, *others})) if others else ()
        subset = subsets.setdefault(frozenset(members), len(subsets) + 1) if members else None
        labels = {
            name: (spellings.setdefault((name, text.casefold()), text),)
            for name, text in {**row.labels, "split": row.split}.items()
            if text
        }
        pair = Pair(number, reference, row.sentence, None, members, subset)
        pairs.append(
            replace(pair, labels=labels, group=row.group).aimed_at([*dict.fromkeys(targets)])
        )
    return Dataset("pairs", source, None, pairs, root, paths)


def may_be_in(asked: str | None, split: str) -> bool:
    """Whether a row of this split is wanted, as far as can be told before all have been read."""
    if asked == HELD_OUT:
        return split not in TRAINING
    return asked is None or asked == ALL or split in ("", split_name(asked))


def _held_out(source: Path, names: Sequence[str]) -> str | None:
    """None where the names do not tell training rows from others."""
    others = [name for name in names if name not in TRAINING]
    if usual := next((name for name in _PREFERRED if name in others), None):
        return usual
    if len(others) in (0, len(names)):
        return None
    if len(others) > 1:
        raise CirplantError(
            f"{source} has several splits besides its training rows. Choose one with --split: "
            f"{', '.join(others)}."
        )
    return others[0]


def one_split(whole: Dataset, rows: Sequence[Row], asked: str) -> Dataset:
    """Its pairs keep their ids, and only the images that they name remain."""
    names, split = splits(rows), split_name(asked)
    if split == HELD_OUT and split not in names:
        split = _held_out(whole.source, names) or ALL
    if split == ALL and split not in names:
        return whole
    if not names:
        log.warning("%s has no split column, so --split is ignored: all of it is used.", whole)
        return whole
    split = choose_split(whole.source, names, split)
    if unassigned := sum(not row.split for row in rows):
        log.warning("%s: rows left out because they have no split: %d.", whole, unassigned)
    by_row = list(zip(whole.pairs, rows, strict=True))
    pairs = [pair for pair, row in by_row if row.split == split]
    grouped = [(pair, row) for pair, row in by_row if pair.group or pair.subset is not None]
    elsewhere = {pair.cluster for pair, row in grouped if row.split not in (split, "")}
    if shared := len(elsewhere & {pair.cluster for pair in pairs}):
        log.warning(
            "%s: subsets with pairs both in %s and in another split, which flatters a trained "
            "composer: %d.",
            *(whole, split, shared),
        )
    images = {name: whole.images[name] for pair in pairs for name in pair.pictures}
    return replace(whole, split=split, pairs=pairs, images=images)
