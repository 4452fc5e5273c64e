"""One file -> its entry in the catalogue, and whatever it takes to give it a vector."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ... import images
from ...images.decoding.outdated_vectors import was_misread
from ...images.formats import formats_of
from ...images.metadata import read_metadata
from ...images.metadata.facts import Metadata
from ...images.signatures import SIGNATURE_BYTES, is_video
from ...storage.files import content_hash
from ..catalogue.catalogue import Catalogue, FileRecord
from ..catalogue.descriptions import Description
from ..folders.roots import Roots
from ..folders.walk import File, Touched, is_raw
from ..places import place_at
from ..thumbnails import working_pixels
from .vector_reuse import OtherCollections

RAW, VIDEO, FORBIDDEN = "RAW", "video", "forbidden"  # The kinds of file that are left out.
_VIDEO_SUFFIXES = ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp .mp4 .mpeg .mpg .mts .webm .wmv".split()
_UNREAD_RAW_SUFFIXES = ".3fr .crw .dcr .erf .iiq .kdc .mef .mrw .raw .x3f".split()
_UNREAD_SUFFIXES = ".afphoto .exr .jxr .kra .pcx .pgm .ppm .psb .wdp .xcf".split()
_UNREAD = "a kind of picture that we do not read; export it as JPEG or PNG"
_MEMORY_WORDS = re.compile("out of memory|sufficient memory|allocate memory|bad_alloc", re.I)
_NO_MEMORY = "there was not enough memory to read it; it is tried again at the next start"


class Read(NamedTuple):
    """A picture that is new to the catalogue comes with `pixels`, or with a borrowed `vector`."""

    entry: FileRecord
    description: Description | None = None
    thumbnail: bytes | None = None
    pixels: Image.Image | None = None
    vector: np.ndarray | None = None


def _is_lack_of_memory(error: BaseException | None) -> bool:
    """Whether memory ran out, which is not the file's fault. Some decoders say so only in text."""
    while error:
        if isinstance(error, MemoryError) or _MEMORY_WORDS.search(str(error)):
            return True
        error = error.__cause__
    return False


class FileReader:
    def __init__(self, catalogue: Catalogue, space: str, roots: Roots, *, is_dataset: bool) -> None:
        self._catalogue, self._space = catalogue, space
        self._roots, self._is_dataset = roots, is_dataset
        # These are not catalogued, so they are tried again.
        self.forbidden: set[str] = set()
        self.unread: dict[str, str] = {}

    def forget_failures(self, touched: Touched) -> None:
        for name in filter(touched.has_file, [*self.forbidden, *self.unread]):
            self.forbidden.discard(name)
            self.unread.pop(name, None)

    def take_for_retry(self, name: str) -> bool:
        """Whether memory ran out on this file. If so, that failure is forgotten."""
        return self.unread.get(name) == _NO_MEMORY and bool(self.unread.pop(name))

    def _path(self, entry: FileRecord) -> Path:
        return self._roots.root_of(entry.id) / entry.path

    def is_there(self, entry: FileRecord) -> bool:
        return os.path.exists(self._path(entry))

    def inode(self, file: File) -> str | None:
        """As text, since it may not fit SQLite's integers. Some file systems give only 0."""
        try:
            number = os.stat(os.path.join(self._roots.root_of(file[0]), file[1])).st_ino
        except OSError:
            return None
        return str(number) if number else None

    def describe(self, entry: FileRecord) -> Description:
        """Read a picture's metadata. A dataset's get no date or place, so none become filters."""
        if self._is_dataset:
            return Metadata(), None
        found = read_metadata(self._roots.root_of(entry.id), entry.path)
        return found, place_at(found.latitude, found.longitude)

    def drop_misread_vectors(self, entries: Sequence[FileRecord]) -> None:
        is_unchecked = self._catalogue.is_unchecked
        paths = {e.hash: self._path(e) for e in entries if e.hash and is_unchecked(e.hash)}
        if paths:
            misread = [digest for digest, path in paths.items() if was_misread(path)]
            checked = [digest for digest, path in paths.items() if os.path.exists(path)]
            self._catalogue.mark_checked(checked, misread)

    def read(self, others: OtherCollections, file: File) -> Read | None:
        path = self._path(entry := FileRecord(*file))
        suffix, raw = path.suffix.lower(), is_raw(entry.id)
        claims_to_be_image = self._is_dataset or suffix in images.SUFFIXES
        if suffix in _UNREAD_SUFFIXES:
            return Read(entry._replace(problem=_UNREAD))
        if suffix in _VIDEO_SUFFIXES:
            return Read(entry._replace(left_out=VIDEO))
        if suffix in _UNREAD_RAW_SUFFIXES:
            return Read(entry._replace(left_out=RAW, problem="a kind of RAW that we do not read"))
        try:
            if not (claims_to_be_image or raw):
                with path.open("rb") as opened:
                    head = opened.read(SIGNATURE_BYTES)
                if formats_of(head) in ([], ["TGA"]):  # Other data may look like TGA's header.
                    return Read(entry._replace(left_out=VIDEO if is_video(head) else None))
            return self._read_picture(others, entry, path)
        except (images.UnreadableImage, MemoryError) as error:
            if _is_lack_of_memory(error):
                self.unread[entry.id] = _NO_MEMORY
                return None
            problem = str(error) if claims_to_be_image or raw else None
            return Read(entry._replace(problem=problem, left_out=RAW if raw else None))
        except OSError as error:
            if isinstance(error, PermissionError):
                self.forbidden.add(entry.id)
            if claims_to_be_image or raw:
                self.unread[entry.id] = f"{error.strerror}; check its permissions and its drive"
            return None

    def _read_picture(self, others: OtherCollections, entry: FileRecord, path: Path) -> Read:
        # Hash and decode the same bytes, so that a change meanwhile cannot mismatch them.
        inode = self.inode(entry[:3])
        data = images.read_bytes(path)
        digest = content_hash(data)
        entry = entry._replace(hash=digest, inode=inode)
        self.drop_misread_vectors([entry])
        if self._catalogue.has_vector(self._space, digest):
            return Read(entry, self.describe(entry))
        if reusable := others.reusable(digest, path):
            return Read(entry, self.describe(entry), reusable.thumbnail, vector=reusable.vector)
        pixels = working_pixels(data)
        thumbnail = images.to_jpeg(pixels, images.THUMBNAIL_SIDE)
        return Read(entry, self.describe(entry), thumbnail, pixels)
