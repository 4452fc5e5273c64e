"""Files that hold a picture, or stand for one, and still do not belong in a collection."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ... import images
from ...images.metadata.sidecars import is_marked_private, takeout_names
from ...images.signatures import RAW_SUFFIXES
from . import apple_photos, takeout
from .roots import printable

Reason = tuple[str, str]  # A kind of file that is left out, and why.
_IN_THE_CLOUD = "cloud-only", "it is not on this computer; download it to have it searched"
_PRIVATE = "deleted or hidden"
_IN_TAKEOUT_BIN = _PRIVATE, "Google Photos had it in the bin or the locked folder"
_HIDDEN_IN_PHOTOS = _PRIVATE, "Apple Photos has it in Hidden or Recently Deleted"
_ONLY_IN_ICLOUD = (
    "cloud-only",
    "Apple Photos has it only in iCloud; choose Download Originals in its settings",
)
_EDIT_IS_ABSENT = (
    "cloud-only",
    "it was edited in Apple Photos, and only the unedited original is on this computer; open it "
    "in Photos to fetch the edited picture",
)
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


def is_raw(name: str) -> bool:
    return name[name.rfind(".") :].lower() in RAW_SUFFIXES


def is_named_as_picture(name: str) -> bool:
    suffix = os.path.splitext(name)[1].lower()
    return suffix in images.SUFFIXES or suffix in RAW_SUFFIXES


class Render(NamedTuple):
    """The file that an edit in Apple Photos was rendered to."""

    path: Path
    status: os.stat_result


class Verdict(NamedTuple):
    """On the files of one folder, by their names."""

    unwanted: set[str]
    renders: dict[str, Render]  # What is shown in place of an original, which need not be here.


class Exclusions:
    """The pictures that are only in a cloud, and those that their owner deleted, hid or edited.

    `stored_stamp` gives the stamp under which a file was catalogued. A sidecar that marks its
    picture is never catalogued, so one that is there and unchanged need not be read again.
    """

    def __init__(self, stored_stamp: Callable[[str], int | None]) -> None:
        self._stored_stamp = stored_stamp
        self._library = cache(apple_photos.read_library)
        self._originals_by_folder = cache(apple_photos.originals_by_folder)
        self.reasons: dict[str, Reason] = {}  # By id.

    def start_walk(self, is_touched: Callable[[str], bool]) -> None:
        self._library.cache_clear()
        self._originals_by_folder.cache_clear()
        self.reasons = {name: why for name, why in self.reasons.items() if not is_touched(name)}

    def among(
        self, folder: str, start: str, stamps: Mapping[str, int], remote: set[str]
    ) -> Verdict:
        """`folder` is a real path, and the ids of its files begin with `start`.

        `stamps` has the names of its files, and `remote` those of its placeholders.
        """
        sidecars = filter(_is_json, stamps)
        unchecked = [n for n in sidecars if self._stored_stamp(start + printable(n)) != stamps[n]]
        marked = {name for name in unchecked if is_marked_private(os.path.join(folder, name))}
        reasons = dict.fromkeys(filter(is_named_as_picture, remote), _IN_THE_CLOUD)
        reasons |= dict.fromkeys(_in_takeout_bin(folder, stamps, remote, marked), _IN_TAKEOUT_BIN)
        edits = Verdict(set(), {})
        if library := apple_photos.library_of(folder):
            edits = self._apply_library(library, Path(folder), stamps, remote, reasons)
        self.reasons.update({start + printable(name): why for name, why in reasons.items()})
        return Verdict({*reasons, *marked, *edits.unwanted}, edits.renders)

    def _apply_library(
        self,
        library: Path,
        folder: Path,
        stamps: Mapping[str, int],
        remote: set[str],
        reasons: dict[str, Reason],
    ) -> Verdict:
        """Bring `reasons` into line with the library's database, and find the edited pictures."""
        found = self._library(library)
        verdict = Verdict(set(), {})
        if found is None:
            reasons.update(dict.fromkeys(stamps, _MAYBE_HIDDEN))
            return verdict
        listed = self._originals_by_folder(library, found.originals).get(folder, [])
        absent = {name for name in listed if name not in stamps and not (folder / name).exists()}
        reasons.update(dict.fromkeys(filter(is_named_as_picture, absent), _ONLY_IN_ICLOUD))
        below = folder.relative_to(library).parts
        edited = defaultdict(list)
        for name in {*stamps, *remote, *absent}:
            # The first part is the folder of originals.
            shot = apple_photos.shot_of("/".join([*below, name]).partition("/")[2])
            if shot in found.private:
                reasons[name] = _HIDDEN_IN_PHOTOS
            elif shot in found.edited and is_named_as_picture(name):
                edited[shot].append(name)
        for shot, names in edited.items():
            # The edit stands for all the files of its shot, such as a JPEG and its RAW file.
            name = min(names, key=lambda each: (is_raw(each), each))
            verdict.unwanted.update(names)
            for each in names:
                reasons.pop(each, None)
            if render := _readable(found.edited[shot]):
                verdict.renders[name] = render
            else:
                reasons[name] = _EDIT_IS_ABSENT if name in stamps else _ONLY_IN_ICLOUD
        return verdict


def _is_json(name: str) -> bool:
    return name[-5:].lower() == ".json"


def _in_takeout_bin(
    folder: str, stamps: Mapping[str, int], remote: set[str], marked: set[str]
) -> Iterator[str]:
    """`marked` are the sidecars which say that their picture was deleted or locked away."""
    files = (name for name in stamps if not _is_json(name))
    if takeout.is_private_folder(folder, has_marked_sidecar=bool(marked)):
        yield from files
        return
    for name in files if marked or remote else ():
        own = next((n for n in takeout_names(name) if n in stamps or n in remote), "")
        # A sidecar in the cloud is fetched only for the sake of a file that is here.
        if own in marked or (own in remote and is_marked_private(os.path.join(folder, own))):
            yield name


def _readable(render: Path | None) -> Render | None:
    if render is None or not is_named_as_picture(render.name):
        return None
    try:
        status = render.stat()
    except OSError:
        return None
    return None if is_placeholder(status) else Render(render, status)
