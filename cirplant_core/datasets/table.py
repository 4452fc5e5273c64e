"""A CSV of one's own pairs, as spreadsheets really save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import CirplantError, log
from ..storage import read_text, unguard
from .pairs import single_spaced

# Each kind of column, and the titles that it may have.
_TITLES = {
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
_SINGLE_COLUMNS = ("reference", "sentence", "target", "folder", "split")
_DELIMITERS = ",;\t|"
_MOST_LINES_BEFORE_HEADER = 20


class Row(NamedTuple):
    """One pair as it was written.

    Image names keep any space around them, which may be padding or part of a file's name.
    """

    line: int
    reference: str
    sentence: str
    targets: list[str]  # A cell of these or of the candidates may hold several names.
    candidates: list[str]
    folder: str = ""
    split: str = ""
    group: str = ""
    labels: Mapping[str, str] = {}  # The user's own columns, by title.


class _Record(NamedTuple):
    line: int  # Where it starts. A quoted cell may run on over several lines.
    cells: list[str]


class _Table(NamedTuple):
    titles: list[str]
    kinds: list[str | None]  # Each column's key in _TITLES, or None for one of the user's own.
    records: Iterator[_Record]  # Those under the header.


def read_rows(path: Path, is_wanted: Callable[[str], bool] | None = None) -> Iterator[Row]:
    """Yield the rows of a file, also those with no sentence yet.

    `is_wanted` is given each row's split. The rows that it refuses are skipped without a check.
    """
    table = _open_table(path)
    split_column = table.kinds.index("split") if "split" in table.kinds else len(table.kinds)
    for record in table.records:
        if is_wanted:
            cell = record.cells[split_column] if split_column < len(record.cells) else ""
            if not is_wanted(split_name(_text(cell))):
                continue
        row = _parse_row(path, table, record)
        if row:
            yield row


def split_name(typed: str) -> str:
    """Return a split's name in the one form in which names are compared."""
    return unicodedata.normalize("NFKC", typed).casefold().strip(". ")


def splits_in(path: Path) -> list[str]:
    """Return a file's splits, parsing only the rows that it takes to find a sentence in each."""
    found: set[str] = set()
    for row in read_rows(path, lambda split: split != "" and split not in found):
        if row.sentence:
            found.add(row.split)
    return sorted(found)


def rows_with_sentences(path: Path) -> list[Row]:
    """Return the rows of a file that have a sentence, and warn of the others."""
    rows = list(read_rows(path))
    kept = [row for row in rows if row.sentence]
    if not kept:
        raise CirplantError(f"{path} has no row with a sentence. Fill in the sentence column.")
    left_out = len(rows) - len(kept)
    if left_out:
        log.warning("%s: rows left out because they have no sentence: %d.", path, left_out)
    return kept


def _open_table(path: Path) -> _Table:
    """Find the header. The file's delimiter is the one that reveals it."""
    text = read_text(path, newline="")
    first_failure = None
    for delimiter in _DELIMITERS:
        records = _records(path, text, delimiter)
        try:
            titles = _find_header(records)
        except CirplantError as error:  # The quotes may be right under another delimiter.
            first_failure = first_failure or error
            continue
        if titles:
            return _Table(titles, _column_kinds(path, titles), records)
    raise first_failure or CirplantError(
        f"{path} has no header row. Start it with: reference,sentence,target,candidates"
    )


def _find_header(records: Iterator[_Record]) -> list[str] | None:
    """Read up to the header, and return its titles without the empty ones at its end."""
    for record in records:
        kinds = {_column_kind(cell) for cell in record.cells}
        if "reference" in kinds and "sentence" in kinds:
            titles = [_text(cell) for cell in record.cells]
            while not titles[-1]:
                titles.pop()
            return titles
        if record.line > _MOST_LINES_BEFORE_HEADER:
            break
    return None


def _column_kind(title: str) -> str | None:
    words = " ".join(re.findall(r"\w+", title.lower().replace("_", " ")))
    for kind, pattern in _TITLES.items():
        if re.fullmatch(pattern, words):
            return kind
    return None


def _column_kinds(path: Path, titles: Sequence[str]) -> list[str | None]:
    kinds = [_column_kind(title) for title in titles]
    for kind in _SINGLE_COLUMNS:
        if kinds.count(kind) > 1:
            raise CirplantError(f"{path} has two columns for the {kind}. Rename or remove one.")
    return kinds


def _records(path: Path, text: str, delimiter: str) -> Iterator[_Record]:
    # With a blank line added, a quote left open on the last line runs on like any other.
    lines = [*io.StringIO(text, newline=""), "\n"]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    first_line = 1
    try:
        for cells in reader:
            if reader.line_num > first_line:
                _check_quotes(lines[first_line - 1 : reader.line_num], delimiter)
            yield _Record(first_line, cells)
            first_line = reader.line_num + 1
    except csv.Error as error:
        if reader.line_num > first_line:
            raise _unclosed_quote(path, first_line) from error
        raise CirplantError(
            f"{path}, line {first_line}: {error}. Save the file again as CSV UTF-8."
        ) from error


def _check_quotes(lines: Sequence[str], delimiter: str) -> None:
    """Raise csv.Error if a record spans these lines without a quote that ends the long cell.

    Only such records are read strictly, since within one line a stray quote does no harm.
    """
    unpadded = (re.sub('" +', '"', line) for line in lines)
    list(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))


def _unclosed_quote(path: Path, line: int) -> CirplantError:
    return CirplantError(
        f"{path}, line {line}: a quote is not closed, so it takes in the rows below. Close it, "
        "or remove it."
    )


def _parse_row(path: Path, table: _Table, record: _Record) -> Row | None:
    """Return None for a blank record, or one that repeats the header."""
    width = len(table.titles)
    texts = [_text(cell) for cell in record.cells]
    if not any(texts) or texts[:width] == table.titles:
        return None
    if any(texts[width:]):
        raise CirplantError(
            f"{path}, line {record.line} has more cells than the header. Put quotes round a "
            "sentence that holds the separator, and give every column a title."
        )

    text_of: dict[str, str] = {}
    names: dict[str, list[str]] = {
        kind: [] for kind in ("reference", "target", "more targets", "candidates")
    }
    labels = {}
    # A record may have fewer cells than the header.
    for title, kind, cell, text in zip(
        table.titles, table.kinds, record.cells, texts, strict=False
    ):
        if kind is None:
            labels[single_spaced(title)] = single_spaced(text)
        elif kind not in names:
            text_of[kind] = text
        elif text:
            names[kind].append(unguard(cell))

    if not names["reference"]:
        raise CirplantError(
            f"{path}, line {record.line} has no reference. Fill it in or delete it."
        )
    sentence = text_of.get("sentence", "")
    if len(record.cells) < width and re.search("[\r\n]", sentence):
        raise _unclosed_quote(path, record.line)
    return Row(
        line=record.line,
        reference=names["reference"][0],
        sentence=single_spaced(sentence),
        targets=names["target"] + names["more targets"],
        candidates=names["candidates"],
        folder=text_of.get("folder", ""),
        split=split_name(text_of.get("split", "")),
        group=text_of.get("subset", ""),
        labels={title: value for title, value in labels.items() if title and value},
    )


def _text(cell: str) -> str:
    return unguard(cell.strip())
