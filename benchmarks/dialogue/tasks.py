"""Every simulated dialogue of one half of the data, by the kind of task."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from random import Random

from cirplant_core import Collection

from ..flickr import Flickr, Half, Hunt
from . import people, vocabulary
from .people import Page, Start

# One dialogue. It takes a `Start` and any options of its kind of person, and yields the pages.
Task = Callable[..., Iterator[Page]]

# How many dialogues there are of the kinds that are drawn at random.
_HUNTS_TO_FIT_ON = 300
_WANDERS = 80
_SWAPS = 200
_REMOVALS = 120
_CHANGES_AFTER_A_PICK = 120
_WALKS = 100
_TALKS = 200

_LOOK_ALIKES = 60  # A near hunt to fit on starts from one of this many.
_SUGGESTIONS_TAPPED = 3


def on_flickr(flickr: Flickr, photos: Collection, half: Half) -> dict[str, list[Task]]:
    """The tasks on the Flickr photos, of which `photos` is the collection."""
    return {
        **_hunt_tasks(flickr, _hunts(flickr, photos, half)),
        **_labelled_tasks(flickr, half),
        **_description_tasks(flickr, half),
        **_drawn_tasks(flickr, half),
        "narrowing": _narrowing_tasks(flickr, half),
    }


def on_sample(half: Half) -> dict[str, list[Task]]:
    """The tasks on the rendered sample."""
    return {
        "walks": _seeded(people.walk, _WALKS, half),
        "walks pinned": _seeded(partial(people.walk, pinned=True), _WALKS, half),
    }


def _hunts(flickr: Flickr, photos: Collection, half: Half) -> dict[str, list[Hunt]]:
    if half == "held out":
        return flickr.held_out_hunts()

    def look_alikes(name: str) -> list[str]:
        vector = photos.index.vectors([name])[0]
        return [hit.id for hit in photos.index.search(vector, _LOOK_ALIKES, without=[name])]

    return flickr.hunts_to_fit_on(_HUNTS_TO_FIT_ON, look_alikes)


def _hunt_tasks(flickr: Flickr, hunts: dict[str, list[Hunt]]) -> dict[str, list[Task]]:
    """Those whose phrases are cut from captions."""
    near = hunts["near"]
    far = hunts["far"]
    return {
        "near": [partial(people.hunt, flickr, hunt) for hunt in near],
        "far": [partial(people.hunt, flickr, hunt) for hunt in far],
        "detour": [partial(people.hunt, flickr, hunt) for hunt in hunts["detour"]],
        "near by tapping": [partial(people.tap, flickr, hunt) for hunt in near],
        "far by tapping": [partial(people.tap, flickr, hunt) for hunt in far],
        "words alone": [partial(people.hunt_by_words, hunt) for hunt in far],
        "after a pick": [partial(people.look_after_pick, flickr, hunt) for hunt in far],
    }


def _labelled_tasks(flickr: Flickr, half: Half) -> dict[str, list[Task]]:
    """Those whose sentences are model-labelled."""
    terse = flickr.subsets("terse.csv", half)
    fuller = flickr.subsets("changes.csv", half)
    return {
        "terse": [partial(people.chain, subset) for subset in terse],
        "terse pinned": [partial(people.chain, subset, pinned=True) for subset in terse],
        "terse alone": [partial(people.chain, [pair]) for subset in terse for pair in subset],
        "changes": [partial(people.chain, subset) for subset in fuller],
        "changes pinned": [partial(people.chain, subset, pinned=True) for subset in fuller],
        "approaches": [partial(people.approach, each) for each in flickr.approaches(half)],
    }


def _description_tasks(flickr: Flickr, half: Half) -> dict[str, list[Task]]:
    """Those that say a whole caption, which a person wrote, of each terse pair's target."""
    pairs = [pair for subset in flickr.subsets("terse.csv", half) for pair in subset]
    tasks = [partial(people.describe, flickr.captions[pair.target][0], pair) for pair in pairs]
    return {
        "captions": [*tasks],
        "captions pinned": [partial(task, pinned=True) for task in tasks],
    }


def _drawn_tasks(flickr: Flickr, half: Half) -> dict[str, list[Task]]:
    """Those whose sentences are drawn at random from the vocabulary."""

    def drawn(person: Callable[..., Iterator[Page]], count: int) -> list[Task]:
        return _seeded(partial(person, flickr, half), count, half)

    return {
        "follow-up": drawn(partial(people.talk_on, people.draw_follow_up), _TALKS),
        "correction": drawn(partial(people.talk_on, people.draw_correction), _TALKS),
        "new search": drawn(partial(people.talk_on, people.draw_new_search), _TALKS),
        "wandering": drawn(people.wander, _WANDERS),
        "swaps": drawn(people.swap_subject, _SWAPS),
        "swaps of who": drawn(people.swap_person, _SWAPS),
        "change after a pick": drawn(people.change_after_pick, _CHANGES_AFTER_A_PICK),
        "removals": drawn(people.remove, _REMOVALS),
        "removal and pick": drawn(people.remove_and_pick, _REMOVALS),
        "named results": _seeded(partial(people.name_a_result, half), _TALKS, half),
    }


def _narrowing_tasks(flickr: Flickr, half: Half) -> list[Task]:
    every_subject = sorted(vocabulary.SUBJECTS)
    subjects = every_subject[0::2] if half == "fitted" else every_subject[1::2]
    cases = product(subjects, vocabulary.SUBJECT_ALONE, range(_SUGGESTIONS_TAPPED))
    return [
        partial(people.narrow, flickr, subject, wording, position)
        for subject, wording, position in cases
    ]


def _seeded(person: Callable[..., Iterator[Page]], count: int, half: Half) -> list[Task]:
    """So many tasks. Each has its own seed, so that every method meets the same dialogues."""

    def task(seed: str, start: Start, **options: bool) -> Iterator[Page]:
        return person(Random(seed), start, **options)

    return [partial(task, f"{half} {number}") for number in range(count)]
