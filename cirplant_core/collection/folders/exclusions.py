"""Files that hold a picture, or stand for one, and still do not belong in a collection."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from ... import images
from ...images.metadata.sidecars import is_marked_private, takeout_names
from ...images.signatures import RAW_SUFFIXES
from . import apple_photos
from .roots import printable

Reason = tuple[str, str]  # A kind of file that is left out, and why.
_IN_THE_CLOUD = "cloud-only", "it is not on this computer; download it to have it searched"
_PRIVATE = "deleted or hidden"
_IN_TAKEOUT_BIN = _PRIVATE, "Google Photos had it in the bin or the locked folder"
_HIDDEN_IN_PHOTOS = _PRIVATE, "Apple Photos has it in Hidden or Recently Deleted"
_MAYBE_HIDDEN = (
    "possibly hidden",
    "its Apple Photos library's database cannot be read, so nothing tells whether it is hidden; "
    "check the library's permissions, or export the photos from it",
)

_LEFTOVER = re.compile(
    r"(\.\w+_(original|exiftool_tmp)|~|\.~\d+~"  # ExifTool, editors, cp --backup
    r"|\.(bak|backup|old|orig|te?mp|part|partial|filepart|(cr|op)?download|!qb|!ut|!sync))\Z"
    r"|^~syncthing~",
    re.IGNORECASE,
)
_OFFLINE_ON_WINDOWS = 0x1000 | 0x40000 | 0x400000  # Offline; recall on open; recall on data access.
_DATALESS_ON_MACOS = 0x40000000
_ICLOUD_STUB = re.compile(r"\.(.+)\.icloud", re.DOTALL)  # Before macOS 14.


def is_leftover(name: str) -> bool:
    """A backup, or a download that has not finished."""
    return _LEFTOVER.search(name) is not None


def is_placeholder(status: os.stat_result) -> bool:
    """Reading such a file makes OneDrive, iCloud or Dropbox download it."""
    return bool(
        getattr(status, "st_file_attributes", 0) & _OFFLINE_ON_WINDOWS
        or getattr(status, "st_flags", 0) & _DATALESS_ON_MACOS
    )


def name_behind_stub(name: str) -> str | None:
    return found[1] if (found := _ICLOUD_STUB.fullmatch(name)) else None


def is_named_as_picture(name: str) -> bool:
    suffix = os.path.splitext(name)[1].lower()
    return suffix in images.SUFFIXES or suffix in RAW_SUFFIXES


class Exclusions:
    """The pictures that are only in a cloud, and those that their owner deleted or hid.

    `stored_stamp` gives the stamp under which a file was catalogued. A sidecar that marks its
    picture is never catalogued, so one that is there and unchanged need not be read again.
    """

    def __init__(self, stored_stamp: Callable[[str], int | None]) -> None:
        self._stored_stamp = stored_stamp
        self._private_shots = cache(apple_photos.private_shots)
        self.reasons: dict[str, Reason] = {}  # By id.

    def start_walk(self, is_touched: Callable[[str], bool]) -> None:
        self._private_shots.cache_clear()
        self.reasons = {name: why for name, why in self.reasons.items() if not is_touched(name)}

    def among(
        self, folder: str, start: str, stamps: Mapping[str, int], remote: set[str]
    ) -> set[str]:
        """The ids to leave out of one folder, whose ids begin with `start`.

        `stamps` has the names of its files, and `remote` those of its placeholders.
        """
        sidecars = (name for name in stamps if name[-5:].lower() == ".json")
        unchecked = [n for n in sidecars if self._stored_stamp(start + printable(n)) != stamps[n]]
        marked = {name for name in unchecked if is_marked_private(folder + name)}
        found = dict.fromkeys(filter(is_named_as_picture, remote), _IN_THE_CLOUD)
        for name in stamps if marked or remote else ():
            if name[-5:].lower() == ".json":
                continue
            own = next((n for n in takeout_names(name) if n in stamps or n in remote), "")
            # A sidecar in the cloud is fetched only for the sake of a file that is here.
            if own in marked or (own in remote and is_marked_private(folder + own)):
                found[name] = _IN_TAKEOUT_BIN
        if stamps and (library := apple_photos.library_of(real := os.path.realpath(folder))):
            below = "/".join(Path(real).relative_to(library).parts[1:])
            if (private := self._private_shots(library)) is None:
                found |= dict.fromkeys(stamps, _MAYBE_HIDDEN)
            else:
                hidden = (n for n in stamps if apple_photos.shot_of(f"{below}/{n}") in private)
                found |= dict.fromkeys(hidden, _HIDDEN_IN_PHOTOS)
        self.reasons.update({start + printable(name): why for name, why in found.items()})
        return {start + printable(name) for name in (*found, *marked)}
