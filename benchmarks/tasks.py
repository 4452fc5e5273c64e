"""Every simulated dialogue of one half of the data, by the kind of task."""

import random
from collections.abc import Callable, Iterator
from functools import partial

from cirplant_core import Collection

from . import people, talkers
from .flickr import Flickr, Half
from .people import Page, Start

Task = Callable[..., Iterator[Page]]  # Given a `Start`, and any options of its kind of person.

_FRESH_HUNTS = 300
_WANDERS, _SWAPS, _REMOVALS, _WALKS, _TALKS = 80, 200, 120, 100, 200


def _seeded(person: Callable[..., Iterator[Page]], count: int, half: Half) -> list[Task]:
    """Each task draws from its own seed, so that every method meets the same dialogues."""

    def task(seed: str, start: Start, **options: bool) -> Iterator[Page]:
        return person(random.Random(seed), start, **options)

    return [partial(task, f"{half} {number}") for number in range(count)]


def on_flickr(flickr: Flickr, photos: Collection, half: Half) -> dict[str, list[Task]]:
    """The supplied hunts are all held out. Those to fit on are cut from other photos' captions."""

    def neighbours(name: str) -> list[str]:
        hits = photos.index.search(photos.index.vectors([name])[0], 60, without=[name])
        return [hit.id for hit in hits]

    hunts = flickr.supplied() if half == "held out" else flickr.fresh(_FRESH_HUNTS, neighbours)
    tasks: dict[str, list[Task]] = {}
    for name, scripts in hunts.items():
        tasks[name] = [partial(people.hunt, flickr, script) for script in scripts]
        if name != "detour":
            tasks[f"{name} by tapping"] = [partial(people.tap, flickr, each) for each in scripts]
    tasks["words alone"] = [partial(talkers.hunt_by_words, each) for each in hunts["far"]]
    tasks["after a pick"] = [partial(people.look_after_pick, flickr, each) for each in hunts["far"]]
    for name in ("follow-up", "correction", "new search"):
        tasks[name] = _seeded(partial(talkers.talk_on, name, flickr, half), _TALKS, half)
    for name in ("terse", "changes"):
        subsets = flickr.subsets(f"{name}.csv", half)
        tasks[name] = [partial(people.chain, rows) for rows in subsets]
        tasks[f"{name} pinned"] = [partial(people.chain, rows, pinned=True) for rows in subsets]
    pairs = (row for rows in flickr.subsets("terse.csv", half) for row in rows)
    tasks["terse alone"] = [partial(people.chain, [row]) for row in pairs]
    subjects = sorted(people.SUBJECTS)[half == "held out" :: 2]
    return tasks | {
        "approaches": [partial(people.approach, script) for script in flickr.approaches(half)],
        "wandering": _seeded(partial(people.wander, flickr, half), _WANDERS, half),
        "swaps": _seeded(partial(people.swap, flickr, half), _SWAPS, half),
        "swaps of who": _seeded(partial(people.swap_who, flickr, half), _SWAPS, half),
        "change after a pick": _seeded(
            partial(talkers.change_after_pick, flickr, half), _REMOVALS, half
        ),
        "named results": _seeded(partial(talkers.name_a_result, half), _TALKS, half),
        "removal and pick": _seeded(partial(people.remove_and_pick, flickr, half), _REMOVALS, half),
        "removals": _seeded(partial(people.remove, flickr, half), _REMOVALS, half),
        "narrowing": [
            partial(people.narrow, flickr, subject, form, place)
            for subject in subjects
            for form in ("a {one}", "{many}", "show me a {one}")
            for place in range(3)
        ],
    }


def on_sample(half: Half) -> dict[str, list[Task]]:
    return {
        "walks": _seeded(people.walk, _WALKS, half),
        "walks pinned": _seeded(partial(people.walk, pinned=True), _WALKS, half),
    }
