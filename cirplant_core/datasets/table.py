"""A CSV of one's own pairs, as spreadsheets really save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import CirplantError, log
from ..storage.files import read_text
from ..storage.spreadsheets import unguard

_COLUMNS = {
    "reference": r"ref(erence)?( image)?",
    "sentence": r"sentence|caption|text",
    "target": r"targets?( images?| hard)?",
    "more targets": r"target ?\d+|other targets?",
    "candidates": r"(other )?(candidates?|others?|distractors?)( ?\d+)?",
    "folder": r"folder",
    "split": r"split",
    "subset": r"subset",
    "step": r"step",
}
_TARGETS = ("target", "more targets")
_HEADER_WITHIN = 20


class Row(NamedTuple):
    """Image names keep any space around them, which may be padding or part of a file's name."""

    line: int
    reference: str
    sentence: str
    targets: list[str]  # A cell of these or of the candidates may hold several names.
    candidates: list[str]
    folder: str = ""
    split: str = ""
    group: str = ""
    labels: Mapping[str, str] = {}  # The columns of one's own.


def _column(title: str) -> str | None:
    words = " ".join(re.findall(r"\w+", title.lower().replace("_", " ")))
    return next((name for name, form in _COLUMNS.items() if re.fullmatch(form, words)), None)


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line that it starts on."""
    # With a blank line added, a quote left open on the last line runs on like any other.
    lines = [*io.StringIO(text, newline=""), "\n"]
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            if reader.line_num > start + 1:
                _check_quotes(lines[start : reader.line_num], delimiter)
            yield start + 1, cells
            start = reader.line_num
    except csv.Error as error:
        if reader.line_num > start + 1:
            raise _unclosed_quote(path, start + 1) from error
        raise CirplantError(
            f"{path}, line {start + 1}: {error}. Save the file again as CSV UTF-8."
        ) from error


def _check_quotes(lines: Sequence[str], delimiter: str) -> None:
    """A cell may span lines only if a quote ends it. Within a line, a stray quote does no harm."""
    unpadded = (re.sub('" +', '"', line) for line in lines)
    list(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))


def _unclosed_quote(path: Path, line: int) -> CirplantError:
    return CirplantError(
        f"{path}, line {line}: a quote is not closed, so it takes in the rows below. Close it, "
        "or remove it."
    )


def _text(cell: str) -> str:
    return unguard(cell.strip())


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _name(cell: str) -> str:
    return unguard(cell) if cell.strip() else ""


def _body(path: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header and the records under it. The delimiter is the one that reveals a header."""
    text, failure = read_text(path, newline=""), None
    for delimiter in ",;\t|":
        records = _records(path, text, delimiter)
        try:
            for line, cells in records:
                if {"reference", "sentence"} <= {_column(cell) for cell in cells}:
                    return [*map(_text, cells)], records
                if line > _HEADER_WITHIN:
                    break
        except CirplantError as error:  # The quotes may be right under another delimiter.
            failure = failure or error
    raise failure or CirplantError(
        f"{path} has no header row. Start it with: reference,sentence,target,candidates"
    )


def read_rows(path: Path, in_split: Callable[[str], bool] | None = None) -> Iterator[Row]:
    """Those with no sentence yet are among them. Those of unwanted splits are passed quickly."""
    header, records = _body(path)
    while not header[-1]:
        header.pop()
    columns = [_column(title) for title in header]
    for name in ("reference", "sentence", "target", "folder", "split"):
        if columns.count(name) > 1:
            raise CirplantError(f"{path} has two columns for the {name}. Rename or remove one.")
    at = columns.index("split") if "split" in columns else len(header)
    for line, record in records:
        if in_split and not in_split(split_name(_text(record[at])) if record[at:] else ""):
            continue
        texts, cells = [*map(_text, record)], [*map(_name, record)]
        if not any(texts) or texts[: len(header)] == header:
            continue
        if any(texts[len(header) :]):
            raise CirplantError(
                f"{path}, line {line} has more cells than the header. Put quotes round a "
                "sentence that holds the separator, and give every column a title."
            )
        cell = dict(zip(columns, cells, strict=False))
        filled = [(name, value) for name, value in zip(columns, cells, strict=False) if value]
        if not cell.get("reference"):
            raise CirplantError(f"{path}, line {line} has no reference. Fill it in or delete it.")
        text = dict(zip(columns, texts, strict=False))
        if re.search("[\r\n]", text.get("sentence", "")) and len(cells) < len(header):
            raise _unclosed_quote(path, line)
        own = zip(header, columns, texts, strict=False)
        labels = {_spaced(title): _spaced(value) for title, name, value in own if name is None}
        yield (
            Row(
                line,
                cell["reference"],
                _spaced(text.get("sentence", "")),
                targets=[v for kind in _TARGETS for name, v in filled if name == kind],
                candidates=[value for name, value in filled if name == "candidates"],
                folder=text.get("folder", ""),
                split=split_name(text.get("split", "")),
                group=text.get("subset", ""),
                labels={title: value for title, value in labels.items() if title and value},
            )
        )


@lru_cache(maxsize=64)
def split_name(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).casefold().strip(". ")


def splits(rows: Iterable[Row]) -> list[str]:
    return sorted({row.split for row in rows if row.sentence and row.split})


def splits_in(path: Path) -> list[str]:
    """Reads in full only as many rows as it takes to find a sentence in each."""
    found = set[str]()
    for row in read_rows(path, lambda name: name != "" and name not in found):
        if row.sentence:
            found.add(row.split)
    return sorted(found)


def written(path: Path, rows: Sequence[Row]) -> list[Row]:
    kept = [row for row in rows if row.sentence]
    if not kept:
        raise CirplantError(f"{path} has no row with a sentence. Fill in the sentence column.")
    if unwritten := len(rows) - len(kept):
        log.warning("%s: rows left out because they have no sentence: %d.", path, unwritten)
    return kept
