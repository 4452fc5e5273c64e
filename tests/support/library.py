"""A small photo library with dates and positions, for the stand-in encoder."""

import zlib

from tests.support.cameras import exif
from tests.support.fakes import COLOURS, PLACES, scene

EIFFEL_TOWER, LOUVRE, COLOSSEUM = (48.8584, 2.2945), (48.8606, 2.3376), (41.8902, 12.4922)
NICE, ORANGE, ISTANBUL = (43.695, 7.265), (44.1381, 4.8075), (41.0086, 28.98)
PHOTOS = {
    "paris/tower.jpg": ("red", "snow", "2019:07:04 10:15:00", EIFFEL_TOWER),
    "paris/louvre.jpg": ("blue", "sea", "2019:07:04 23:59:59", LOUVRE),
    "paris/again.jpg": ("green", "night", "2020:07:10 12:00:00", LOUVRE),
    "rome.jpg": ("blue", "night", "2020:02:29 09:00:00", COLOSSEUM),
    "nice.jpg": ("yellow", "sea", "2020:03:01 00:00:00", NICE),
    "orange.jpg": ("red", "sea", "2021:05:05 12:00:00", ORANGE),
    "istanbul.jpg": ("green", "snow", "2018:12:31 23:00:00", ISTANBUL),
    "2019/07/scan.jpg": ("yellow", "snow", None, None),
    "unknown.jpg": ("blue", "snow", None, None),
}


def put(path, colour="red", place="sea", taken=None, at=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = scene(COLOURS[colour], PLACES[place], zlib.crc32(path.name.encode()), (96, 64))
    picture.save(path, exif=exif(taken, at, ("Canon", "Canon EOS R5") if taken else None))
    return path


def make_library(folder):
    for name, about in PHOTOS.items():
        put(folder / name, *about)
    return folder
