"""Simulated people who go on talking. With `spelt_out`, each makes one fresh search instead.

Each half of the data has wordings of its own, so that no figure rests on those that were tuned to.
"""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .common import PAGE
from .flickr import Flickr, Half, Script
from .people import ACTIVITIES, PEOPLE, SETTINGS, SUBJECTS, Page, Start

_COATS = ("black", "white", "brown")
_COLOURS = ("red", "blue", "green", "yellow", "pink", "orange")
_CLOTHES = {"shirt": r"\w*-?shirts?", "jacket": "jackets?|coats?", "hat": "hats?|caps?"}
_WORDINGS = {
    "coat": (
        ("a {} one", "make it {}", "{}", "it should be {}"),
        ("the {} ones", "I want a {} one", "it was {}, I think", "only {} dogs"),
    ),
    "setting": (("{}", "now {}"), ("{} please", "it was {}", "and {}")),
    "clothes": (("in a {}", "wearing a {}"), ("with a {}", "hmm, in a {}", "who wears a {}")),
    "correction": (
        ("no, I meant {}", "No, {}", "sorry, {}", "actually {}"),
        ("oops, I mean {}", "wait no {} sorry", "{} instead", "nope, make that {}", "not that, {}"),
    ),
    "result": (
        ("like {n} but {words}", "number {n}, {words}"),
        ("Like number {n}, but {words}", "the {nth} one, {words}", "#{n} but {words}"),
    ),
}
_ORDINALS = "first second third fourth fifth sixth".split()


class Wish(NamedTuple):
    sentences: Sequence[str]
    whole: str  # The same, spelt out.
    right: frozenset[str]


def _worded(kind: str, half: Half, rng: random.Random) -> str:
    return rng.choice(_WORDINGS[kind][half == "held out"])


def _dog(flickr: Flickr, coat: str) -> frozenset[str]:
    return flickr.naming(rf"{coat}\W+(\w+\W+){{0,3}}(dogs?|pupp(y|ies))")


def _wearing(flickr: Flickr, colour: str, clothes: str) -> frozenset[str]:
    return flickr.naming(rf"{colour}\W+(\w+\W+){{0,2}}({_CLOTHES[clothes]})")


def _follow_up(flickr: Flickr, half: Half, rng: random.Random) -> Wish:
    setting, coat, who = (rng.choice(list(each)) for each in (SETTINGS, _COATS, PEOPLE))
    colour, clothes = rng.choice(_COLOURS), rng.choice(list(_CLOTHES))
    there = flickr.naming(SETTINGS[setting])
    dogs = _dog(flickr, coat) & there
    dressed = flickr.naming(PEOPLE[who]) & _wearing(flickr, colour, clothes)
    dog = f"a {coat} dog {setting}"
    outfit = f"{colour} {clothes}"
    return rng.choice(
        [
            Wish([f"a dog {setting}", _worded("coat", half, rng).format(coat)], dog, dogs),
            Wish([f"a {coat} dog", _worded("setting", half, rng).format(setting)], dog, dogs),
            Wish(
                [f"a {who}", _worded("clothes", half, rng).format(outfit)],
                f"a {who} in a {outfit}",
                dressed,
            ),
        ]
    )


def _correction(flickr: Flickr, half: Half, rng: random.Random) -> Wish:
    form = _worded("correction", half, rng)
    who, clothes = rng.choice(list(PEOPLE)), rng.choice(list(_CLOTHES))
    (old_colour, colour), (old_coat, coat) = rng.sample(_COLOURS, 2), rng.sample(_COATS, 2)
    old_setting, setting = rng.sample(list(SETTINGS), 2)
    dogs = _dog(flickr, coat) & flickr.naming(SETTINGS[setting])
    dog = f"a {coat} dog {setting}"
    return rng.choice(
        [
            Wish([f"a {old_coat} dog {setting}", form.format(coat)], dog, dogs),
            Wish([f"a {coat} dog {old_setting}", form.format(setting)], dog, dogs),
            Wish(
                [f"a {who} in a {old_colour} {clothes}", form.format(colour)],
                f"a {who} in a {colour} {clothes}",
                flickr.naming(PEOPLE[who]) & _wearing(flickr, colour, clothes),
            ),
        ]
    )


def _search(flickr: Flickr, rng: random.Random) -> tuple[str, Wish]:
    """Its subject, and a search that stands by itself."""
    subject, who = rng.choice(list(SUBJECTS)), rng.choice(["man", "woman", "child"])
    setting, activity = rng.choice(list(SETTINGS)), rng.choice(list(ACTIVITIES))
    showing = flickr.naming(SUBJECTS[subject][1])
    name, sentence, right = rng.choice(
        [
            (subject, f"a {subject}", showing),
            (subject, f"a {subject} {setting}", showing & flickr.naming(SETTINGS[setting])),
            (
                who,
                f"a {who} {activity}",
                flickr.naming(PEOPLE[who]) & flickr.naming(ACTIVITIES[activity]),
            ),
        ]
    )
    return name, Wish([sentence], sentence, right)


def _new_search(flickr: Flickr, half: Half, rng: random.Random) -> Wish:
    (old_subject, old), (subject, new) = _search(flickr, rng), _search(flickr, rng)
    right = new.right if subject != old_subject else frozenset()
    return Wish([old.whole, new.whole], new.whole, right)


_WISHES = {"follow-up": _follow_up, "correction": _correction, "new search": _new_search}


def talk_on(
    kind: str,
    flickr: Flickr,
    half: Half,
    rng: random.Random,
    start: Start,
    *,
    spelt_out: bool = False,
) -> Iterator[Page]:
    """Says two sentences, for something of which the collection has a page."""
    wish = _WISHES[kind](flickr, half, rng)
    while len(wish.right) < PAGE:
        wish = _WISHES[kind](flickr, half, rng)
    talk = start(None)
    for sentence in [wish.whole] if spelt_out else wish.sentences:
        hits = talk.say(sentence, PAGE)
    yield Page(talk, 0, [hit.id for hit in hits], wish.right)


def change_after_pick(
    flickr: Flickr, half: Half, rng: random.Random, start: Start, *, spelt_out: bool = False
) -> Iterator[Page]:
    """Picks a dog of some colour and asks for another setting, with the colour still wanted."""
    right = frozenset[str]()
    while len(right) < PAGE:
        coat = rng.choice(_COATS)
        old_setting, setting = rng.sample(list(SETTINGS), 2)
        right = _dog(flickr, coat) & flickr.naming(SETTINGS[setting])
    talk = start(None)
    if not spelt_out:
        talk.pick(rng.choice(talk.say(f"a {coat} dog {old_setting}", PAGE)).id)
    sentence = _worded("setting", half, rng).format(setting)
    hits = talk.say(f"a {coat} dog {setting}" if spelt_out else sentence, PAGE)
    yield Page(talk, 0, [hit.id for hit in hits], right)


def hunt_by_words(script: Script, start: Start, *, spelt_out: bool = False) -> Iterator[Page]:
    """Says a hunt's three phrases with no picture and no pick, until the wanted photo shows."""
    phrases = [turn["say"] for turn in script["turns"]]
    talk = start(None)
    goal = script["turns"][-1]["wants"]
    for number, sentence in enumerate([" ".join(phrases)] if spelt_out else phrases):
        page = Page(talk, number, [hit.id for hit in talk.say(sentence, PAGE)], {goal})
        yield page
        if page.has_one:
            return


def name_a_result(half: Half, rng: random.Random, start: Start) -> Iterator[Page]:
    """Names a result and a change in one sentence. The page that a click would give is right."""
    first = f"a {rng.choice(list(SUBJECTS))}"
    words = rng.choice([*SETTINGS, "closer", "at night", "two of them", "no people"])
    number = rng.randint(1, len(_ORDINALS))
    clicking, typing = start(None), start(None)
    clicking.pick(clicking.say(first, PAGE)[number - 1].id)
    right = {hit.id for hit in clicking.say(words, PAGE)}
    typing.say(first, PAGE)
    sentence = _worded("result", half, rng).format(n=number, nth=_ORDINALS[number - 1], words=words)
    yield Page(typing, 0, [hit.id for hit in typing.say(sentence, PAGE)], right)
