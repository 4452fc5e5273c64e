"""CSV that a spreadsheet opens without running anyone's text as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Leading apostrophes match too, so that a text which begins with one survives the round trip.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r\n]")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Return a CSV file's bytes. A cell that looks like a formula is guarded by an apostrophe."""
    text = io.StringIO()
    plain_writer = csv.writer(text)
    quoting_writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    plain_writer.writerow(header)
    for row in rows:
        # Outside quotes, a space at the start of a cell is read as padding.
        needs_quotes = any(isinstance(cell, str) and cell.startswith(" ") for cell in row)
        writer = quoting_writer if needs_quotes else plain_writer
        writer.writerow(map(_guard, row))
    # Excel reads UTF-8 only behind the mark that "-sig" adds.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _guard(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell


def unguard(cell: str) -> str:
    """Return a cell without the apostrophe that `to_csv` put before it."""
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell
