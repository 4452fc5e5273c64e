"""The files beside a picture that describe it: Google Takeout's JSON, and XMP."""

import json
import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from ...errors import log
from ..containers import LARGEST_METADATA
from ..signatures import RAW_SUFFIXES
from .facts import Facts, Moment, Position, agree, moment_of, position_of
from .labels import takeout_labels
from .xmp import properties_of, xmp_facts

SIDECAR_SUFFIXES = (".json", ".xmp")

_DEVELOPED_SUFFIXES = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
_RAW_SPELLINGS = [each for suffix in sorted(RAW_SUFFIXES) for each in (suffix, suffix.upper())]
_PRIVATE_MARK = re.compile(rb'"(?:trashed|inLockedFolder)"\s*:\s*true')
_SUPPLEMENT = ".supplemental-metadata"
_TAKEOUT_LENGTH = 46  # Takeout cuts a name to this, and then adds any number and ".json".
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
# An edited copy shares the original's sidecar. The word is in the language of the account.
_EDITED_WORDS = """
    edited|effects|bearbeitet|modifié|modifie\u0301|editado|editada|ha editado|editat|modificato
    |bewerkt|edytowane|redigerad|redigeret|redigert|muokattu|upraveno|upravené|szerkesztett|uređeno
    |düzenlendi|diedit|επεξεργασμένη|изменено|измененный|змінено|編集済み|수정됨|已修改|已編輯
"""
_EDITED = [word.strip() for word in _EDITED_WORDS.split("|")]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _split_number(name: str) -> tuple[str, str]:
    found = _NUMBERED.fullmatch(name) if name.endswith(")") else None
    return (found[1], found[2] or "") if found else (name, "")


def sidecar_stem(name: str) -> str:
    """The start of the name of every picture that a sidecar of this name could describe."""
    stem, suffix = os.path.splitext(name)
    if suffix.lower() == ".json":
        stem = _split_number(stem)[0]
        before, last = os.path.splitext(stem)
        if _SUPPLEMENT.startswith(last):
            stem = before
    return os.path.splitext(stem)[0]


def _unedited(stem: str) -> str:
    """Takeout cuts a long name anywhere, also inside the word that marks an edited copy."""
    rest, number = _split_number(stem)
    original, _, word = rest.rpartition("-")
    word = word.lower()
    may_be_cut = len(stem) >= _TAKEOUT_LENGTH or word.startswith("edi")
    if original and (word in _EDITED or (may_be_cut and any(w.startswith(word) for w in _EDITED))):
        return original + number
    return stem


def takeout_names(name: str, *, cut_anywhere: bool = True) -> Iterator[str]:
    """The names that a picture's sidecar may have, its very own first.

    Without `cut_anywhere` they are a few, since a name is cut only at Takeout's usual length.
    """
    stem, suffix = os.path.splitext(name)
    pictures = [(stem, suffix)]
    if (unedited := _unedited(stem)) != stem:  # Editing may also have changed the format.
        pictures += [(unedited, end) for end in (suffix, suffix.swapcase(), ".HEIC", ".heic")]
    # The second "a.jpg" of an album is "a(1).jpg", and its sidecar is "a.jpg(1).json".
    forms = (
        (*form, end) for start, end in pictures for form in ((start, ""), _split_number(start))
    )
    for stem, number, suffix in dict.fromkeys(forms):
        whole = stem + suffix + _SUPPLEMENT
        starts = [
            each[:_TAKEOUT_LENGTH] for each in (whole, stem + suffix, stem + _SUPPLEMENT, stem)
        ]
        if cut_anywhere:
            starts += [whole[:length] for length in range(len(whole), len(stem + suffix) - 1, -1)]
            starts.append(stem + _SUPPLEMENT)
        for start in dict.fromkeys(starts):
            yield from (f"{start}{number}.json", f"{start}{number}.JSON")


def _takeout_position(record: Any) -> Position | None:
    for key in ("geoData", "geoDataExif"):
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            if found := position_of(*(float(record[key][k]) for k in ("latitude", "longitude"))):
                return found
    return None


def _zone_at(position: Position | None) -> tzinfo:
    if position:
        from tzfpy import get_tz  # It loads its map.

        with suppress(LookupError, ValueError):  # A zone that is newer than this system's list.
            return ZoneInfo(get_tz(position[1], position[0]))
    return UTC


def _takeout_seconds(record: Any, key: str) -> int:
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        return int(record[key]["timestamp"])
    return 0


def _moment_in(zone: tzinfo, seconds: int) -> Moment | None:
    with suppress(OverflowError):
        return moment_of(*(_EPOCH + timedelta(seconds=seconds)).astimezone(zone).timetuple()[:6])
    return None


def _record(content: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(content), dict):
            return record
    return {}


def _takeout_facts(content: bytes, own: Moment | None, position: Position | None) -> Facts:
    record = _record(content)
    seconds, its_position = _takeout_seconds(record, "photoTakenTime"), _takeout_position(record)
    utc = _moment_in(UTC, seconds)
    # When Google cannot read a picture's date, it gives the time of the upload.
    is_upload = abs(seconds - _takeout_seconds(record, "creationTime")) < 60
    if not utc or (own and (is_upload or agree(utc, own))):
        return Facts(None, its_position, labels=takeout_labels(record))
    local = _moment_in(_zone_at(its_position or position), seconds)
    return Facts(local, its_position, local if own else None, takeout_labels(record))


def is_marked_private(sidecar: str) -> bool:
    """Whether Takeout's file at this path says that its picture is in the bin or locked away."""
    with suppress(OSError, ValueError):
        if os.path.getsize(sidecar) > LARGEST_METADATA:
            return _has_private_mark(sidecar)
    record = _record(_content(sidecar))
    return record.get("trashed") is True or record.get("inLockedFolder") is True


def _has_private_mark(path: str) -> bool:
    """For a file that is too large to parse."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(_PRIVATE_MARK.search(content))


def _content(path: str) -> bytes:
    with suppress(OSError, ValueError):
        if not os.path.isfile(path):
            return b""
        if os.path.getsize(path) > LARGEST_METADATA:
            warn_of_size(path)
            return b""
        with open(path, "rb") as file:
            return file.read()
    return b""


def warn_of_size(path: str) -> None:
    log.warning(
        "%s has over %d MB of metadata, so its date, position and labels may be missing.",
        path,
        LARGEST_METADATA // 2**20,
    )


def _first_of(folder: str, names: Iterable[str]) -> bytes:
    """Each name is tried, since listing a folder for every picture would cost far more."""
    # Of the ways to find that a file is not there, this is the one that builds no exception.
    present = (folder + name for name in names if os.access(folder + name, os.R_OK))
    return next(filter(None, map(_content, present)), b"")


def raw_beside(folder: str, name: str) -> str | None:
    """The name of the RAW file that this JPEG or HEIF stands for."""
    stem, suffix = os.path.splitext(name)
    if suffix.lower() not in _DEVELOPED_SUFFIXES:
        return None
    names = (stem + each for each in _RAW_SPELLINGS)
    return next((raw for raw in names if os.access(folder + raw, os.F_OK)), None)


def sidecar_facts(
    folder: str, name: str, own: Moment | None, position: Position | None
) -> Iterator[Facts]:
    """`folder` ends with a separator. `own` and `position` are what the picture itself says."""
    for start in dict.fromkeys((name, os.path.splitext(name)[0])):
        if content := _first_of(folder, (f"{start}.xmp", f"{start}.XMP")):
            yield xmp_facts(properties_of(content), own)
    # Last, since it is from the day of the export, and a photo manager keeps its XMP up to date.
    if content := _first_of(folder, takeout_names(name, cut_anywhere=not own)):
        yield _takeout_facts(content, own, position)
