"""A small library whose owner has tagged it."""

import json

from cirplant_core.images.metadata.facts import Metadata
from cirplant_core.images.metadata.labels import Labels
from cirplant_core.images.metadata.xmp import xmp_of
from tests.support.fakes import COLOURS
from tests.support.library import LOUVRE, put

MARTA = {"2019/a.jpg", "2019/b.jpg", "2019/d.jpg", "2020/e.jpg"}
_HER, _DAY = "Marta Kowalska", "2019:07:04 10:00:00"


def label(photo, **labels):
    photo.with_name(f"{photo.name}.xmp").write_bytes(xmp_of(Metadata(labels=Labels(**labels))))


def make_labelled(folder):
    label(put(folder / "2019/a.jpg", "red", "sea", _DAY, LOUVRE), people=(_HER,), rating=5)
    label(put(folder / "2019/b.jpg", "blue", "night", _DAY), people=(_HER, "Tom"), rating=3)
    label(put(folder / "2019/c.jpg", "green", "sea", _DAY), people=("Tom",), keywords=("Regatta",))
    label(put(folder / "2019/d.jpg", "blue", "snow"), people=(_HER,), title="From Paris to 東京")
    put(folder / "2020/e.jpg", "yellow", "snow", "2020:06:01 10:00:00")
    record = {"title": "e.jpg", "people": [{"name": _HER}], "favorited": True}
    (folder / "2020/e.jpg.json").write_text(json.dumps(record))
    home, school = "No place like home", "Her very first day at school, and all smiles"
    label(
        put(folder / "2020/f.jpg", "red", "night"),
        people=("Zoë",),
        keywords=("snow",),
        caption=home,
    )
    label(put(folder / "2020/g.jpg", "green", "night"), people=("Rose",), caption=school)
    put(folder / "Allotment/h.jpg", "green", "sea")
    put(folder / "Allotment/i.jpg", "yellow", "night")
    put(folder / "Work/IMG_4021.jpg", "blue", "sea")
    for colour in COLOURS:
        for number in range(2):
            put(folder / f"{colour}-snow-{number}.jpg", colour, "snow")
    return folder
