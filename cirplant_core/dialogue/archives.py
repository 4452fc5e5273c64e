"""Names and dates for a zip's members, so that it unpacks safely and whole on any system."""

import posixpath
import re
import time
import unicodedata
import zipfile

NOTES_NAME = "left-out.txt"
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]|[. ]$')  # Windows also drops a last dot or space.
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
# In bytes. With a number added, a name stays within 255.
_LONGEST_STEM = 230
_LONGEST_SUFFIX = 16
# The range of dates that a zip can hold.
_FIRST_DATE = (1980, 1, 1, 0, 0, 0)
_LAST_DATE = (2107, 12, 31, 23, 59, 58)
_READABLE_FILE = 0o100644 << 16


def zip_member(name: str, modified: float | None = None) -> zipfile.ZipInfo:
    """Return the entry for a file that was last changed at this time, or else now."""
    try:
        date = time.localtime(modified)[:6]
    except (OSError, OverflowError):  # Windows knows no time before 1970.
        date = _FIRST_DATE
    info = zipfile.ZipInfo(name, min(max(date, _FIRST_DATE), _LAST_DATE))
    info.external_attr = _READABLE_FILE
    return info


def _cut(text: str, length: int) -> str:
    return text.encode(errors="replace")[:length].decode(errors="ignore")


def _safe_name(part: str) -> str:
    stem, suffix = posixpath.splitext(part)
    shortened = _cut(stem, _LONGEST_STEM) + _cut(suffix, _LONGEST_SUFFIX)
    name = _UNSAFE.sub("_", shortened)
    return f"_{name}" if _DEVICE.match(name) else name


class MemberNames:
    """Names that would collide, if only by case or the spelling of an accent, get numbers."""

    def __init__(self) -> None:
        self._taken = {NOTES_NAME}
        self._folders: dict[tuple[str, ...], str] = {}

    def add(self, path: str) -> str:
        """Return the member's name for a path. A dataset's id may have "..", which is dropped."""
        parts = [part for part in path.split("/") if part not in ("", ".", "..")]
        *folders, file = parts or ["_"]
        parent = ""
        for depth, folder in enumerate(folders, 1):
            key = tuple(folders[:depth])
            if key not in self._folders:
                self._folders[key] = self._take_name(parent, folder) + "/"
            parent = self._folders[key]
        return self._take_name(parent, file)

    def _take_name(self, parent: str, part: str) -> str:
        stem, suffix = posixpath.splitext(_safe_name(part))
        name = f"{parent}{stem}{suffix}"
        number = 1
        while _folded(name) in self._taken:
            number += 1
            name = f"{parent}{stem} ({number}){suffix}"
        self._taken.add(_folded(name))
        return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
