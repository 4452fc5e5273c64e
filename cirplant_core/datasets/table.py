"""A CSV of one's own pairs, as spreadsheets really save it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import CirplantError, log
from ..spreadsheets import unguard
from ..storage import read_text

_COLUMNS = {
    "reference": r"ref(erence)?( image)?",
    "sentence": r"sentence|caption|text",
    "target": r"target( image| hard)?",
    "candidates": r"(other )?(candidates?|others?|distractors?)( ?\d+)?",
    "folder": r"folder",
}
_HEADER_WITHIN = 20


class Row(NamedTuple):
    line: int
    reference: str
    sentence: str
    target: str
    candidates: list[str]
    folder: str


def _column(title: str) -> str | None:
    words = " ".join(re.findall(r"\w+", title.lower().replace("_", " ")))
    return next((name for name, form in _COLUMNS.items() if re.fullmatch(form, words)), None)


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [unguard(cell.strip()) for cell in cells]
    except csv.Error as error:
        raise CirplantError(
            f"{path}, line {reader.line_num}: {error}. Save the file again as CSV UTF-8."
        ) from error


def _body(path: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header and the records under it. The delimiter is the one that reveals a header."""
    text = read_text(path)
    for delimiter in ",;\t|":
        records = _records(path, text, delimiter)
        for line, cells in records:
            if {"reference", "sentence"} <= {_column(cell) for cell in cells}:
                return cells, records
            if line > _HEADER_WITHIN:
                break
    raise CirplantError(
        f"{path} has no header row. Start it with: reference,sentence,target,candidates"
    )


def read_rows(path: Path) -> list[Row]:
    header, records = _body(path)
    while not header[-1]:
        header.pop()
    columns = [_column(title) for title in header]
    for name in ("reference", "sentence", "target", "folder"):
        if columns.count(name) > 1:
            raise CirplantError(f"{path} has two columns for the {name}. Rename or remove one.")
    rows, unwritten = [], 0
    for line, cells in records:
        if not any(cells) or cells[: len(header)] == header:
            continue
        if any(cells[len(header) :]):
            raise CirplantError(
                f"{path}, line {line} has more cells than the header. Put quotes round a "
                "sentence that holds the separator, and give every column a title."
            )
        cell = dict(zip(columns, cells, strict=False))
        others = [v for name, v in zip(columns, cells, strict=False) if name == "candidates" and v]
        if not cell.get("reference"):
            raise CirplantError(f"{path}, line {line} has no reference. Fill it in or delete it.")
        if "\n" in cell.get("sentence", "") and len(cells) < len(header):
            raise CirplantError(
                f"{path}: a quote opened before line {line} is not closed. Close it."
            )
        if sentence := " ".join(cell.get("sentence", "").split()):
            target, folder = cell.get("target", ""), cell.get("folder", "")
            rows.append(Row(line, cell["reference"], sentence, target, others, folder))
        else:
            unwritten += 1
    if not rows:
        raise CirplantError(f"{path} has no row with a sentence. Fill in the sentence column.")
    if unwritten:
        log.warning("%s: rows left out because they have no sentence: %d.", path, unwritten)
    return rows
