"""CSV that a spreadsheet opens without running anyone's text as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r\n]")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    plain, quoted = csv.writer(text), csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    plain.writerow(header)
    for row in rows:
        # Outside quotes, a space at the start of a cell is read as padding.
        has_space = any(isinstance(cell, str) and cell.startswith(" ") for cell in row)
        (quoted if has_space else plain).writerow(map(_guard, row))
    # Excel reads UTF-8 only behind the mark that "-sig" adds.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
