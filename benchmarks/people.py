"""Simulated people. Each uses a dialogue in one way, and yields every page that they are shown.

They know the captions, and the dialogue never does. docs/figures.md describes each way.
"""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tools.sample.scenes import Scene, all_scenes
from tools.sample.sentences import sentence as sentence_between

from .common import PAGE
from .flickr import Flickr, Half, Row, Script

Start = Callable[[str | None], Any]  # Opens a dialogue, or a baseline that can stand in for one.

# What to call a thing, its plural, and the words by which a caption names it.
SUBJECTS = {
    "dog": ("dogs", "dogs?|pupp(y|ies)"),
    "child": ("children", "child|children|kids?|boys?|girls?|toddlers?"),
    "man": ("men", "man|men|guys?"),
    "woman": ("women", "wom[ae]n|lady|ladies"),
    "baby": ("babies", "baby|babies|toddlers?|infants?"),
    "horse": ("horses", "horses?|pony|horseback"),
    "bird": ("birds", "birds?|ducks?|seagulls?|geese|pigeons?"),
    "bike": ("bikes", r"\w*bik\w+|\w*cycl\w+"),
    "boat": ("boats", r"\w*boats?|kayak\w*|canoe\w*|raft\w*"),
    "car": ("cars", r"\w*cars?|vehicles?"),
    "surfer": ("surfers", r"surf\w*"),
    "skateboarder": ("skateboarders", r"skate\w*"),
    "skier": ("skiers", r"ski|skis|ski(er|ing)s?"),
    "guitar": ("guitars", r"guitar\w*"),
}
SETTINGS = {
    "in the snow": "snowy?",
    "on the beach": "beach|sand|shore",
    "on the grass": "grassy?|field|lawn",
    "in the water": "water|lake|river|pool|ocean",
    "on a street": "street|sidewalk|city|road",
    "in the woods": "woods|forest|wooded",
}
PEOPLE = {
    "man": "man|men|guys?",
    "woman": "wom[ae]n|lady|ladies",
    "boy": "boys?",
    "girl": "girls?",
    "child": "child|children|kids?|boys?|girls?|toddlers?",
}
ACTIVITIES = {
    "on a bike": r"\w*bik(e|es|ers?|ing)|(bi|motor)?cycl\w+",
    "on a swing": r"swing\w*",
    "on a bench": "bench",
    "climbing": r"climb\w*",
    "on a skateboard": r"skateboard\w*",
    "swimming": r"swim\w*",
    "playing soccer": "soccer",
    "on a slide": r"slid\w+",
    "surfing": r"surf\w*",
    "on a trampoline": "trampoline",
    "playing the guitar": r"guitar\w*",
    "dancing": r"danc\w+",
    "taking a photo": r"camera|photograph\w*",
    "in a boat": r"\w*boats?|kayak\w*|canoe\w*",
}
REMOVABLE = {
    "dog": "dogs?|pupp(y|ies)",
    "people": "people|person|m[ae]n|wom[ae]n|boys?|girls?|child|children|kids?",
    "ball": "balls?",
    "water": "water",
    "snow": "snowy?",
    "grass": "grassy?",
    "bike": "bikes?|bicycles?",
    "beach": "beach",
    "hat": "hats?",
    "skateboard": r"skateboard\w*",
    "child": "child|children|kids?",
    "car": "cars?",
}
_WANDERS = ("now a {one}", "a {one} instead", "a {one}", "show me a {one}", "what about {many}")
_SWAPS = ("a {new} instead of the {old}", "a {new} instead", "same place but a {new}")
_SWAPS_OF_WHO = ("a {new} instead", "a {new} instead of the {old}", "make it a {new}")
_REMOVES = ("no {}", "remove the {}", "without the {}")
_DETAILS = ("closer", "just one", "two of them", "further away", "running", "no hats", "darker")
_SEVERAL = 4  # References, so that no one odd photo is drawn again and again.
_SCENES = all_scenes()


class Page(NamedTuple):
    talk: Any
    turn: int  # From 0.
    hits: list[str]
    right: Collection[str]  # The pictures that the person would be glad to see.

    @property
    def has_one(self) -> bool:
        return any(hit in self.right for hit in self.hits)

    @property
    def share(self) -> float:
        return sum(hit in self.right for hit in self.hits) / len(self.hits)


def _ids(hits: Sequence[Any]) -> list[str]:
    return [hit.id for hit in hits]


def hunt(flickr: Flickr, script: Script, start: Start) -> Iterator[Page]:
    """Adds a phrase on each turn and picks the nearest hit, until the last wanted photo shows."""
    talk, goal = start(script["start"]), script["turns"][-1]["wants"]
    detour = sum(turn["wants"] != goal for turn in script["turns"])
    for number, turn in enumerate(script["turns"], -detour):
        hits = _ids(talk.say(turn["say"], PAGE))
        if turn["wants"] == goal:
            yield Page(talk, number, hits, {goal})
            if goal in hits:
                return
        talk.pick(flickr.pick(hits, turn["wants"]))


def tap(flickr: Flickr, script: Script, start: Start, *, taps: bool = True) -> Iterator[Page]:
    """Says one phrase, then three times taps the first true suggestion, or else declines."""
    talk, (sentence, goal) = start(script["start"]), script["turns"][0].values()
    hits = _ids(talk.say(sentence, PAGE))
    for number in range(4):
        yield Page(talk, number, hits, {goal})
        if goal in hits or number == 3:
            return
        true = (
            [each for each in talk.suggestions() if flickr.is_true(each.text, goal)] if taps else []
        )
        hits = _ids(
            talk.choose(true[0], PAGE) if true else (talk.decline if taps else talk.more)(PAGE)
        )


def look_after_pick(flickr: Flickr, script: Script, start: Start) -> Iterator[Page]:
    """Says one phrase of a hunt, picks the nearest hit that is not the goal, and just looks."""
    talk = start(script["start"])
    sentence, goal = script["turns"][0].values()
    hits = [hit for hit in _ids(talk.say(sentence, PAGE)) if hit != goal]
    talk.pick(flickr.pick(hits, goal))
    yield Page(talk, 0, talk.shown(PAGE), {goal})


def approach(script: Script, start: Start) -> Iterator[Page]:
    """Says how the goal differs from ever nearer references, and looks at the first hit alone."""
    talk = start(script["turns"][0]["reference"])
    for number, turn in enumerate(script["turns"]):
        if number:
            talk.pick(turn["reference"])
        yield (page := Page(talk, number, _ids(talk.say(turn["say"], 1)), {script["goal"]}))
        if page.has_one:
            return


def chain(rows: Sequence[Row], start: Start, *, pinned: bool = False) -> Iterator[Page]:
    """Wants another look-alike on each turn, and goes on from it whether it was shown or not."""
    talk = start(rows[0]["reference"])
    if pinned:
        talk.pin([rows[0]["reference"], rows[0]["target"], *rows[0]["candidates"].split("|")])
    for number, row in enumerate(rows):
        hits = _ids(talk.say(row["sentence"], 1 if pinned else PAGE))
        yield Page(talk, number, hits, {row["target"]})
        talk.pick(row["target"])


def wander(flickr: Flickr, half: Half, rng: random.Random, start: Start) -> Iterator[Page]:
    """Asks for six subjects in turn, with a setting, a count or a detail now and then."""
    talk = start(rng.choice(flickr.of_half(flickr.captions, half)))
    for number, subject in enumerate(rng.sample(list(SUBJECTS), 6)):
        many, pattern = SUBJECTS[subject]
        showing = flickr.naming(pattern)
        common = [s for s, words in SETTINGS.items() if len(showing & flickr.naming(words)) >= 40]
        forms = [*_WANDERS, *(["two {many}", f"a {{one}} {rng.choice(common)}"] if common else [])]
        hits = _ids(talk.say(rng.choice(forms).format(one=subject, many=many), PAGE))
        yield Page(talk, number, hits, showing)
        talk.pick(next((hit for hit in hits if hit in showing), hits[0]))
        if rng.random() < 0.3:
            hits = _ids(talk.say(rng.choice([*_DETAILS, *common]), PAGE))
            talk.pick(next((hit for hit in hits if hit in showing), hits[0]))


def swap(
    flickr: Flickr, half: Half, rng: random.Random, start: Start, *, spelt_out: bool = False
) -> Iterator[Page]:
    """Wants another subject in the same setting, of which the collection has five pages."""
    while True:
        (old, new), setting = rng.sample(list(SUBJECTS), 2), rng.choice(list(SETTINGS))
        was, now, where = SUBJECTS[old][1], SUBJECTS[new][1], SETTINGS[setting]
        references = (flickr.naming(was, 3) & flickr.naming(where, 3)) - flickr.naming(now)
        right = flickr.naming(now) & flickr.naming(where)
        if len(right) >= 5 * PAGE and (references_here := flickr.of_half(references, half)):
            break
    talk, sentence = start(rng.choice(references_here)), rng.choice(_SWAPS).format(old=old, new=new)
    hits = _ids(talk.say(f"a {new} {setting}" if spelt_out else sentence, PAGE))
    yield Page(talk, 0, hits, right)


def swap_who(
    flickr: Flickr, half: Half, rng: random.Random, start: Start, *, spelt_out: bool = False
) -> Iterator[Page]:
    """Wants someone else at the same activity, of which the collection has a page."""
    while True:
        old, new = rng.sample(list(PEOPLE), 2)
        activity = rng.choice(list(ACTIVITIES))
        doing = ACTIVITIES[activity]
        references = flickr.naming(PEOPLE[old], 3) & flickr.naming(doing, 3)
        references_here = flickr.of_half(references - flickr.naming(PEOPLE[new]), half)
        right = flickr.naming(PEOPLE[new]) & flickr.naming(doing)
        if len(right) >= PAGE and len(references_here) >= _SEVERAL:
            break
    talk = start(rng.choice(references_here))
    sentence = rng.choice(_SWAPS_OF_WHO).format(old=old, new=new)
    hits = _ids(talk.say(f"a {new} {activity}" if spelt_out else sentence, PAGE))
    yield Page(talk, 0, hits, right)


def narrow(flickr: Flickr, subject: str, form: str, place: int, start: Start) -> Iterator[Page]:
    """Names a subject, and taps one of the first suggestions without much thought."""
    talk, showing = start(None), flickr.naming(SUBJECTS[subject][1])
    yield Page(
        talk, 0, _ids(talk.say(form.format(one=subject, many=SUBJECTS[subject][0]), PAGE)), showing
    )
    for offered in talk.suggestions()[place : place + 1]:
        yield Page(talk, 1, _ids(talk.choose(offered, PAGE)), showing)


def remove(flickr: Flickr, half: Half, rng: random.Random, start: Start) -> Iterator[Page]:
    """Removes a thing from a photo that shows it, then asks for a setting, still without it.

    Each page comes twice: judged by the thing's absence alone, and by all that was wanted.
    """
    thing = rng.choice(list(REMOVABLE))
    reference = rng.choice(flickr.of_half(flickr.naming(REMOVABLE[thing], 3), half))
    talk, without = start(reference), flickr.captions.keys() - flickr.naming(REMOVABLE[thing])
    # The rest of the scene should stay, so only the nearest by their captions are right.
    nearest = sorted(without, key=lambda name: (-flickr.overlap(name, reference), name))[:100]
    hits = _ids(talk.say(rng.choice(_REMOVES).format(thing), PAGE))
    yield from (Page(talk, 0, hits, right) for right in (without, set(nearest)))
    talk.pick(next((hit for hit in hits if hit in without), hits[0]))
    setting = rng.choice([each for each in SETTINGS if thing not in each])
    hits = _ids(talk.say(setting, PAGE))
    there = without & flickr.naming(SETTINGS[setting])
    yield from (Page(talk, 1, hits, right) for right in (without, there))


def remove_and_pick(flickr: Flickr, half: Half, rng: random.Random, start: Start) -> Iterator[Page]:
    """Removes a thing, picks any hit, and expects the thing to stay away without another word."""
    thing = rng.choice(list(REMOVABLE))
    talk = start(rng.choice(flickr.of_half(flickr.naming(REMOVABLE[thing], 3), half)))
    talk.pick(rng.choice(_ids(talk.say(rng.choice(_REMOVES).format(thing), PAGE))))
    without = flickr.captions.keys() - flickr.naming(REMOVABLE[thing])
    yield Page(talk, 0, talk.shown(PAGE), without)


def walk(rng: random.Random, start: Start, *, pinned: bool = False) -> Iterator[Page]:
    """On the sample: changes one attribute on each turn, and wants the rest to stay."""
    names = [rng.choice(list(_SCENES))]
    while len(names) < 6:
        here, attribute = _SCENES[names[-1]], [rng.choice(Scene._fields)]
        onward = [n for n, s in _SCENES.items() if here.differences(s) == attribute]
        if onward := [name for name in onward if name not in names]:
            names.append(rng.choice(onward))
    talk = start(names[0])
    if pinned:
        talk.pin(names)
    for number, (before, after) in enumerate(pairwise(names)):
        hits = _ids(talk.say(sentence_between(_SCENES[before], _SCENES[after], rng), PAGE))
        yield Page(talk, number, hits, {after})
        talk.pick(min(hits, key=lambda hit: len(_SCENES[hit].differences(_SCENES[after]))))
