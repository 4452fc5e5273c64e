"""The parts of the speed benchmark that do the same work at two sizes, and compare the times."""

import os
import random
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from cirplant_core import Collection, Dialogue
from cirplant_core.collection.duplicates import close_pairs
from cirplant_core.dialogue import moves
from cirplant_core.dialogue.picture_ids import picture_of
from cirplant_core.dialogue.shortlist import Shortlist
from cirplant_core.dialogue.store import Visitor

from . import served, synthetic
from .common import PAGE
from .figures import Figures, timed

_TOKEN = "0" * 24
_REPEATS = 9


def _client(url: str) -> httpx.Client:
    return httpx.Client(base_url=f"{url}/api", headers={"x-visitor": _TOKEN}, timeout=120)


def _timed(http: httpx.Client, address: str, **body: Any) -> tuple[float, Any]:
    seconds, reply = timed(partial(http.post, json=body) if body else http.get, address)
    return seconds, reply.raise_for_status().json()


def _compared(what: str, times: Mapping[int, Sequence[float]]) -> Figures:
    small, large = map(median, times.values())
    figures = {f"{what} at {size:,}, ms": 1000 * median(each) for size, each in times.items()}
    return figures | {f"{what}, larger / smaller, ×": large / small}


def new_photo(
    folders: Mapping[int, Path], sources: Sequence[Path], sentences: Iterator[str]
) -> Figures:
    """Taking in a photo that the watcher has reported, and then the next page and turn."""
    times: dict[str, dict[int, list[float]]] = {"taking in": {}, "browsing": {}, "a turn": {}}

    def add_one(folder: Path) -> str:
        (folder / "added").mkdir(exist_ok=True)
        name = f"added/{os.urandom(8).hex()}.jpg"  # Its tail makes it new to the index.
        (folder / name).write_bytes(random.choice(sources).read_bytes() + name.encode())
        return name

    for size, folder in folders.items():
        taking_in, browsing, turns = (each.setdefault(size, []) for each in times.values())
        with Collection.open(folder) as photos:
            synthetic.describe(photos)
            photos.catch_up()
            photos.when_and_where().prepare()
            for _ in range(_REPEATS):
                taking_in.append(timed(photos.updater.refresh, None, [add_one(folder)])[0])
        with served.serving(folder) as url, _client(url) as http:
            time.sleep(5)  # The watch begins with a look at every file.
            talk = f"/dialogues/{_timed(http, '/dialogues', reference=None)[1]['id']}"
            for _ in range(_REPEATS):
                name = add_one(folder)
                while not http.get("/info", params={"id": name}).is_success:
                    time.sleep(0.05)
                browsing.append(_timed(http, "/browse")[0])
                turns.append(_timed(http, talk, do="say", text=f"{next(sentences)} in 2019")[0])
        shutil.rmtree(folder / "added")
    return {k: v for what, each in times.items() for k, v in _compared(what, each).items()}


def _dialogue_of(turns: int, photos: Collection, sentences: Iterator[str]) -> str:
    talk = Dialogue(photos, _visitor=Visitor(_TOKEN))

    for _ in range(turns):
        shown = tuple(picture_of(photos, name) for name in random.sample(photos.index.names, PAGE))
        say = moves.Say(sentence=next(sentences))
        talk.apply(say, moves.Pick(picture=shown[0], among=shown), k=0)
    return talk.id


def long_dialogues(photos: Collection, sentences: Iterator[str]) -> Figures:
    """The last turns of each, after enough others that the encoder has met what is remembered."""
    sizes, times = (100, 1000), dict[int, list[float]]()
    ids = [_dialogue_of(size - 2 * _REPEATS, photos, sentences) for size in sizes]
    with served.serving(photos.source) as url, _client(url) as http:
        for size, talk in zip(sizes, ids, strict=True):
            own = []
            for _ in range(2 * _REPEATS):
                seconds, view = _timed(http, f"/dialogues/{talk}", do="say", text=next(sentences))
                _timed(http, f"/dialogues/{talk}", do="pick", text=view["results"][0]["id"])
                own.append(seconds)
            times[size] = own[_REPEATS:]
    return _compared("a turn", times)


def look_alikes(folders: Mapping[int, Path]) -> Figures:
    """The part of `duplicates` that finds which pictures to compare."""
    indexes = {size: Collection.open(folder).index for size, folder in folders.items()}
    times = {size: [timed(close_pairs, index)[0] / size] for size, index in indexes.items()}
    return _compared("for each picture", times)


def stars(photos: Collection) -> Figures:
    shortlist, names, times = Shortlist(photos, Visitor("")), photos.ids, dict[int, list[float]]()
    with served.serving(photos.source) as url, _client(url) as http:
        for size in (100, 5000):
            for name in names[:size]:
                shortlist.add(name)
            _timed(http, "/shortlist")  # As a page does when it opens.
            star = partial(_timed, http, "/shortlist", id=names[-1])
            times[size] = [star(starred=number % 2 == 0)[0] for number in range(2 * _REPEATS)]
    for name in names[:5000]:
        shortlist.remove(name)
    return _compared("a star", times)
