"""The names and dates of a zip's members."""

import io
import os
import time
import zipfile

from cirplant_core import Collection
from cirplant_core.dialogue.archives import MemberNames
from tests.demo.test_exports_and_tools import star
from tests.support.pictures import photo, save
from tests.support.servers import VISITOR
from tests.support.web import client_for


def test_names_unpack_on_any_system_inside_the_folder_and_apart():
    expected = {
        "2019/été.jpg": "2019/été.jpg",
        "2019/E\u0301TÉ.jpg": "2019/E\u0301TÉ (2).jpg",
        "/../../etc/./x.jpg": "etc/x.jpg",
        "..\\..\\x.jpg": ".._.._x.jpg",
        "C:/10:15?.jpg": "C_/10_15_.jpg",
        "C:/10*15|.jpg": "C_/10_15_ (2).jpg",
        ".. /dots./two\nlines.jpg": ".._/dots_/two_lines.jpg",
        "aux/NUL.jpg": "_aux/_NUL.jpg",
        "Left-out.txt": "Left-out (2).txt",
        "ETC": "ETC (2)",
        f"{'é' * 127}.jpg": f"{'é' * 115}.jpg",
    }
    assert list(map(MemberNames().add, expected)) == list(expected.values())


def test_originals_keep_their_dates_and_a_visitor_s_copies_do_not(tmp_path):
    times = {"a:b.jpg": time.mktime((2019, 7, 4, 10, 15, 8, 0, 0, -1)), "a?b.jpg": 0}
    for seed, (name, changed) in enumerate(times.items()):
        os.utime(save(tmp_path / "p" / name, photo(seed)), (changed, changed))
    photos = Collection.open(tmp_path / "p")

    def dates(client):
        for name in times:
            star(client, name)
        data = client.get("/api/shortlist/zip", params={"visitor": VISITOR["x-visitor"]}).content
        return {m.filename: m.date_time for m in zipfile.ZipFile(io.BytesIO(data)).infolist()}

    assert dates(client_for(photos)) == {
        "a_b.jpg": (2019, 7, 4, 10, 15, 8),
        "a_b (2).jpg": (1980, 1, 1, 0, 0, 0),
    }
    assert min(dates(client_for(photos, public=True)).values()) > (2020,)
