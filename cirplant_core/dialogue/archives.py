"""Members of a zip that unpack on any system, inside their folder and each under its own name."""

import posixpath
import re
import time
import unicodedata
import zipfile
from itertools import count

NOTES_NAME = "left-out.txt"
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]|[. ]$')  # Windows also drops a last dot or space.
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_LONGEST_STEM, _LONGEST_SUFFIX = 230, 16  # In bytes. With a number they stay within 255.
_FIRST_DATE, _LAST_DATE = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 23, 59, 58)  # That a zip can hold.
_READABLE_FILE = 0o100644 << 16


def member(name: str, modified: float | None = None) -> zipfile.ZipInfo:
    """A file that was last changed at this time, or else now."""
    try:
        date = time.localtime(modified)[:6]
    except (OSError, OverflowError):  # Windows knows no time before 1970.
        date = _FIRST_DATE
    info = zipfile.ZipInfo(name, min(max(date, _FIRST_DATE), _LAST_DATE))
    info.external_attr = _READABLE_FILE
    return info


def _cut(text: str, length: int) -> str:
    return text.encode(errors="replace")[:length].decode(errors="ignore")


def _safe(part: str) -> tuple[str, str]:
    """A stem and a suffix."""
    stem, suffix = posixpath.splitext(part)
    stem = _cut(stem, _LONGEST_STEM)
    part = _UNSAFE.sub("_", stem + _cut(suffix, _LONGEST_SUFFIX))
    return posixpath.splitext(f"_{part}" if _DEVICE.match(part) else part)


class MemberNames:
    """Names that would collide, if only by case or the spelling of an accent, get numbers."""

    def __init__(self) -> None:
        self._taken = {NOTES_NAME}
        self._folders: dict[tuple[str, ...], str] = {}

    def add(self, path: str) -> str:
        """A dataset's id can be any path, so its steps upward are dropped."""
        *folders, file = [part for part in path.split("/") if part not in ("", ".", "..")] or ["_"]
        inside = ""
        for depth, folder in enumerate(folders, 1):
            if (key := tuple(folders[:depth])) not in self._folders:
                self._folders[key] = f"{self._free(inside, folder)}/"
            inside = self._folders[key]
        return self._free(inside, file)

    def _free(self, folder: str, part: str) -> str:
        stem, suffix = _safe(part)
        names = (f"{folder}{stem}{f' ({n})' if n > 1 else ''}{suffix}" for n in count(1))
        name = next(each for each in names if _folded(each) not in self._taken)
        self._taken.add(_folded(name))
        return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
