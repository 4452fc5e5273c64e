"""The order in which new files are indexed: the newest photos first, as those are looked for."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import Executor
from datetime import datetime
from itertools import groupby

from ... import images
from ...images.metadata import read_metadata
from ..folders.roots import Roots
from ..folders.walk import File, is_raw

_HEADERS = 2000  # About as many as are read. More would eat into a large library's first minute.
_EPOCH = datetime(1970, 1, 1)


def _folder(file: File) -> str:
    return file[0].rpartition("/")[0]


def _is_photo(file: File) -> bool:
    return os.path.splitext(file[0])[1].lower() in images.SUFFIXES or is_raw(file[0])


def newest_first(files: Sequence[File], roots: Roots, readers: Executor) -> list[File]:
    """By when they were taken, or else last changed. Files not named as pictures come last.

    Among very many, neighbours in a folder go together, by the date of the last of them.
    """

    def changed(file: File) -> float:
        try:
            return os.path.getmtime(os.path.join(roots.root_of(file[0]), file[1]))
        except OSError:  # Reading it will say why.
            return 0

    def date_of(run: list[File]) -> float:
        taken = read_metadata(roots.root_of(run[0][0]), run[0][1]).taken
        # Not `timestamp`, which Windows refuses before 1970. The time zone hardly matters here.
        return (taken - _EPOCH).total_seconds() if taken else changed(run[0])

    photos = sorted(filter(_is_photo, files), key=lambda f: (_folder(f), changed(f), f))
    length, runs = math.ceil(len(photos) / _HEADERS), []
    for _, group in groupby(photos, _folder):
        latest_first = list(group)[::-1]
        runs += [latest_first[n : n + length] for n in range(0, len(latest_first), length)]
    dated = sorted(zip(readers.map(date_of, runs), runs, strict=True), reverse=True)
    return [file for _, run in dated for file in run] + [f for f in files if not _is_photo(f)]
