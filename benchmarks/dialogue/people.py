"""Simulated people. Each uses a dialogue in one way, and yields the pages that are to be scored.

They judge a photo by its captions, which the dialogue never sees. With `spelt_out`, a person makes
one search that says everything instead. docs/figures.md describes each way.

The published figures depend on the order of the random draws, so keep that order.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from cirplant_core import Hit
from tools.sample.scenes import Scene, all_scenes
from tools.sample.sentences import sentence as sentence_between

from ..common import PAGE
from ..flickr import Approach, Flickr, Half, Hunt, Pair, photos_in_half
from . import vocabulary
from .vocabulary import (
    ACTIVITIES,
    CLOTHES,
    CLOTHES_COLOURS,
    DOG_COLOURS,
    PEOPLE,
    REMOVABLE,
    SETTINGS,
    SUBJECTS,
    Wordings,
)

# Opens a dialogue, or a baseline that stands in for one, on a reference picture or on none.
Start = Callable[[str | None], Any]

_TAPS = 3
_SUBJECTS_WANDERED = 6
_WALK_LENGTH = 6  # In pictures.
_CLEARLY = 3  # A reference shows a thing clearly if this many of its five captions name it.
_COMMON = 40  # A subject is common in a setting if this many photos show the two together.
_FEWEST_REFERENCES = 4  # So that no one odd photo is drawn again and again.
_SAME_SCENE = 100  # This many photos, the nearest by their captions, count as the same scene.
_SCENES = all_scenes()


class Page(NamedTuple):
    """The hits that a person was shown on one turn."""

    talk: Any  # The dialogue, which stays on this turn until the next page is asked for.
    turn: int  # From 0.
    hits: list[str]
    right: Collection[str]  # The pictures that the person would be glad to see.
    unjudged: Collection[str] = ()  # Those that are neither right nor wrong.

    @property
    def has_one(self) -> bool:
        """Whether any hit is right."""
        return any(hit in self.right for hit in self.hits)

    @property
    def share(self) -> float:
        """The share of the hits that are right."""
        return sum(hit in self.right for hit in self.hits) / len(self.hits)


class Wish(NamedTuple):
    """Something that a person asks for in several sentences, with no pick between them."""

    sentences: Sequence[str]
    spelt_out: str  # The same wish in one sentence.
    right: frozenset[str]


def _ids(hits: Sequence[Hit]) -> list[str]:
    return [hit.id for hit in hits]


def _say(talk: Any, sentence: str, k: int = PAGE) -> list[str]:
    return _ids(talk.say(sentence, k))


def _pick_first_right(talk: Any, hits: list[str], right: Collection[str]) -> None:
    """Picks the first hit that is right, or failing that the first of all."""
    right_hits = [hit for hit in hits if hit in right]
    talk.pick(right_hits[0] if right_hits else hits[0])


def _draw_wording(wordings: Wordings, half: Half, rng: Random) -> str:
    return rng.choice(wordings.fitted if half == "fitted" else wordings.held_out)


# People who seek one photo.


def hunt(flickr: Flickr, script: Hunt, start: Start) -> Iterator[Page]:
    """Adds a phrase on each turn and picks the nearest hit, until the goal shows.

    The turns of a detour, which lead towards another photo, are neither scored nor numbered.
    """
    talk = start(script.start)
    detour_turns = sum(turn.wants != script.goal for turn in script.turns)
    for number, turn in enumerate(script.turns):
        hits = _say(talk, turn.say)
        if turn.wants == script.goal:
            yield Page(talk, number - detour_turns, hits, {script.goal})
            if script.goal in hits:
                return
        talk.pick(flickr.nearest(hits, turn.wants))


def hunt_by_words(script: Hunt, start: Start, *, spelt_out: bool = False) -> Iterator[Page]:
    """Says a hunt's three phrases with no picture and no pick, until the goal shows."""
    sentences = [turn.say for turn in script.turns]
    if spelt_out:
        sentences = [" ".join(sentences)]
    talk = start(None)
    for number, sentence in enumerate(sentences):
        hits = _say(talk, sentence)
        yield Page(talk, number, hits, {script.goal})
        if script.goal in hits:
            return


def tap(flickr: Flickr, script: Hunt, start: Start, *, taps: bool = True) -> Iterator[Page]:
    """Says one phrase, and then three times taps the first true suggestion or declines them all.

    Without `taps`, presses More instead.
    """
    first = script.turns[0]
    goal = first.wants
    talk = start(script.start)
    hits = _say(talk, first.say)
    yield Page(talk, 0, hits, {goal})
    for number in range(1, _TAPS + 1):
        if goal in hits:
            return
        if taps:
            true = [each for each in talk.suggestions() if flickr.is_true(each.text, goal)]
            hits = _ids(talk.choose(true[0], PAGE) if true else talk.decline(PAGE))
        else:
            hits = _ids(talk.more(PAGE))
        yield Page(talk, number, hits, {goal})


def look_after_pick(flickr: Flickr, script: Hunt, start: Start) -> Iterator[Page]:
    """Says one phrase, picks the nearest hit that is not the goal, and looks at what follows."""
    first = script.turns[0]
    goal = first.wants
    talk = start(script.start)
    others = [hit for hit in _say(talk, first.say) if hit != goal]
    talk.pick(flickr.nearest(others, goal))
    yield Page(talk, 0, talk.shown(PAGE), {goal})


def describe(words: str, pair: Pair, start: Start, *, pinned: bool = False) -> Iterator[Page]:
    """Describes the pair's target with no reference, as one person would to another."""
    talk = start(None)
    if pinned:
        talk.pin(pair.members)
    hits = _ids(talk.say(words, PAGE))
    yield Page(talk, 0, hits, {pair.target})


def approach(script: Approach, start: Start) -> Iterator[Page]:
    """Says how the goal differs from ever nearer references, and looks at the first hit alone."""
    talk = start(script.turns[0].reference)
    for number, turn in enumerate(script.turns):
        if number > 0:
            talk.pick(turn.reference)
        hits = _say(talk, turn.say, k=1)
        yield Page(talk, number, hits, {script.goal})
        if script.goal in hits:
            return


# People who want something else on each turn.


def chain(pairs: Sequence[Pair], start: Start, *, pinned: bool = False) -> Iterator[Page]:
    """Wants another look-alike on each turn, and goes on from it whether it was shown or not."""
    talk = start(pairs[0].reference)
    if pinned:
        talk.pin(pairs[0].members)
    for number, pair in enumerate(pairs):
        hits = _say(talk, pair.sentence, k=1 if pinned else PAGE)
        yield Page(talk, number, hits, {pair.target})
        talk.pick(pair.target)


def wander(flickr: Flickr, half: Half, rng: Random, start: Start) -> Iterator[Page]:
    """Asks for six subjects in turn, sometimes with a setting, a count or a detail."""
    talk = start(rng.choice(photos_in_half(flickr.captions, half)))
    for number, name in enumerate(rng.sample(list(SUBJECTS), _SUBJECTS_WANDERED)):
        subject = SUBJECTS[name]
        right = flickr.showing(subject.pattern)
        common_settings = [
            setting
            for setting, pattern in SETTINGS.items()
            if len(right & flickr.showing(pattern)) >= _COMMON
        ]
        wordings = list(vocabulary.ANOTHER_SUBJECT)
        if common_settings:
            wordings += ["two {many}", "a {one} " + rng.choice(common_settings)]
        hits = _say(talk, rng.choice(wordings).format(one=name, many=subject.plural))
        yield Page(talk, number, hits, right)
        _pick_first_right(talk, hits, right)
        if rng.random() < 0.3:
            detail = rng.choice([*vocabulary.DETAILS, *common_settings])
            _pick_first_right(talk, _say(talk, detail), right)


def _draw_walk(rng: Random) -> list[str]:
    """Pictures of the sample, each of which differs from the last in one attribute."""
    route = [rng.choice(list(_SCENES))]
    while len(route) < _WALK_LENGTH:
        here = _SCENES[route[-1]]
        attribute = rng.choice(Scene._fields)
        onward = [
            name
            for name, scene in _SCENES.items()
            if here.differences(scene) == [attribute] and name not in route
        ]
        if onward:
            route.append(rng.choice(onward))
    return route


def walk(rng: Random, start: Start, *, pinned: bool = False) -> Iterator[Page]:
    """On the sample: changes one attribute on each turn, and wants the rest to stay."""
    route = _draw_walk(rng)
    talk = start(route[0])
    if pinned:
        talk.pin(route)
    for number, (before, after) in enumerate(pairwise(route)):
        wanted = _SCENES[after]
        hits = _say(talk, sentence_between(_SCENES[before], wanted, rng))
        yield Page(talk, number, hits, {after})
        talk.pick(min(hits, key=lambda hit: len(_SCENES[hit].differences(wanted))))


# People who change one thing, and want the rest to stay.


def swap_subject(
    flickr: Flickr, half: Half, rng: Random, start: Start, *, spelt_out: bool = False
) -> Iterator[Page]:
    """Wants another subject in the same setting, of which the collection has five pages."""
    while True:
        old, new = rng.sample(list(SUBJECTS), 2)
        setting = rng.choice(list(SETTINGS))
        clearly_old = flickr.showing(SUBJECTS[old].pattern, _CLEARLY)
        clearly_there = flickr.showing(SETTINGS[setting], _CLEARLY)
        with_new = flickr.showing(SUBJECTS[new].pattern)
        references = photos_in_half((clearly_old & clearly_there) - with_new, half)
        right = with_new & flickr.showing(SETTINGS[setting])
        if len(right) >= 5 * PAGE and references:
            break
    talk = start(rng.choice(references))
    sentence = rng.choice(vocabulary.SUBJECT_SWAPS).format(old=old, new=new)
    hits = _say(talk, f"a {new} {setting}" if spelt_out else sentence)
    yield Page(talk, 0, hits, right)


def swap_person(
    flickr: Flickr, half: Half, rng: Random, start: Start, *, spelt_out: bool = False
) -> Iterator[Page]:
    """Wants someone else at the same activity, of which the collection has a page."""
    while True:
        old, new = rng.sample(list(PEOPLE), 2)
        activity = rng.choice(list(ACTIVITIES))
        clearly_old = flickr.showing(PEOPLE[old], _CLEARLY)
        clearly_active = flickr.showing(ACTIVITIES[activity], _CLEARLY)
        with_new = flickr.showing(PEOPLE[new])
        references = photos_in_half((clearly_old & clearly_active) - with_new, half)
        right = with_new & flickr.showing(ACTIVITIES[activity])
        if len(right) >= PAGE and len(references) >= _FEWEST_REFERENCES:
            break
    talk = start(rng.choice(references))
    sentence = rng.choice(vocabulary.PERSON_SWAPS).format(old=old, new=new)
    hits = _say(talk, f"a {new} {activity}" if spelt_out else sentence)
    yield Page(talk, 0, hits, right)


def change_after_pick(
    flickr: Flickr, half: Half, rng: Random, start: Start, *, spelt_out: bool = False
) -> Iterator[Page]:
    """Picks a dog of some colour and asks for another setting, with the colour still wanted."""
    while True:
        colour = rng.choice(DOG_COLOURS)
        old_setting, setting = rng.sample(list(SETTINGS), 2)
        right = _dogs(flickr, colour, setting)
        if len(right) >= PAGE:
            break
    talk = start(None)
    if spelt_out:
        hits = _say(talk, f"a {colour} dog {setting}")
    else:
        talk.pick(rng.choice(_say(talk, f"a {colour} dog {old_setting}")))
        hits = _say(talk, _draw_wording(vocabulary.ADD_SETTING, half, rng).format(setting))
    yield Page(talk, 0, hits, right)


class _Removal(NamedTuple):
    thing: str
    reference: str  # A photo that clearly shows the thing.
    sentence: str
    without: set[str]  # The photos that do not show it.


def _draw_removal(flickr: Flickr, half: Half, rng: Random) -> _Removal:
    thing = rng.choice(list(REMOVABLE))
    pattern = REMOVABLE[thing]
    reference = rng.choice(photos_in_half(flickr.showing(pattern, _CLEARLY), half))
    sentence = rng.choice(vocabulary.REMOVALS).format(thing)
    return _Removal(thing, reference, sentence, flickr.captions.keys() - flickr.showing(pattern))


def remove(flickr: Flickr, half: Half, rng: Random, start: Start) -> Iterator[Page]:
    """Removes a thing from a photo that shows it, and then asks for a setting, still without it.

    Each page comes twice: judged by the thing's absence alone, and then by all that was wanted.
    """
    removal = _draw_removal(flickr, half, rng)
    by_likeness = sorted(
        removal.without, key=lambda name: (-flickr.overlap(name, removal.reference), name)
    )
    talk = start(removal.reference)
    hits = _say(talk, removal.sentence)
    yield Page(talk, 0, hits, removal.without)
    yield Page(talk, 0, hits, set(by_likeness[:_SAME_SCENE]))

    _pick_first_right(talk, hits, removal.without)
    setting = rng.choice([each for each in SETTINGS if removal.thing not in each])
    hits = _say(talk, setting)
    yield Page(talk, 1, hits, removal.without)
    yield Page(talk, 1, hits, removal.without & flickr.showing(SETTINGS[setting]))


def remove_and_pick(flickr: Flickr, half: Half, rng: Random, start: Start) -> Iterator[Page]:
    """Removes a thing, picks any hit, and expects the thing to stay away without another word."""
    removal = _draw_removal(flickr, half, rng)
    talk = start(removal.reference)
    talk.pick(rng.choice(_say(talk, removal.sentence)))
    yield Page(talk, 0, talk.shown(PAGE), removal.without)


def narrow(flickr: Flickr, name: str, wording: str, position: int, start: Start) -> Iterator[Page]:
    """Names a subject, and taps the suggestion at a given position, whatever it says."""
    subject = SUBJECTS[name]
    right = flickr.showing(subject.pattern)
    talk = start(None)
    hits = _say(talk, wording.format(one=name, many=subject.plural))
    yield Page(talk, 0, hits, right)
    suggestions = talk.suggestions()
    if position < len(suggestions):
        hits = _ids(talk.choose(suggestions[position], PAGE))
        yield Page(talk, 1, hits, right)


# People who talk on without a pick.


def _dogs(flickr: Flickr, colour: str, setting: str) -> frozenset[str]:
    """The photos of such a dog. In a caption, up to three words may follow the colour."""
    of_colour = flickr.showing(rf"{colour}\W+(\w+\W+){{0,3}}(dogs?|pupp(y|ies))")
    return of_colour & flickr.showing(SETTINGS[setting])


def _dressed(flickr: Flickr, person: str, colour: str, clothes: str) -> frozenset[str]:
    """The photos of such a person. In a caption, up to two words may follow the colour."""
    with_clothes = flickr.showing(rf"{colour}\W+(\w+\W+){{0,2}}({CLOTHES[clothes]})")
    return with_clothes & flickr.showing(PEOPLE[person])


def draw_follow_up(flickr: Flickr, half: Half, rng: Random) -> Wish:
    """A search, and then a colour, a setting or clothes to add to it."""
    setting = rng.choice(list(SETTINGS))
    dog_colour = rng.choice(DOG_COLOURS)
    person = rng.choice(list(PEOPLE))
    colour = rng.choice(CLOTHES_COLOURS)
    clothes = rng.choice(list(CLOTHES))
    add_colour = _draw_wording(vocabulary.ADD_DOG_COLOUR, half, rng).format(dog_colour)
    add_setting = _draw_wording(vocabulary.ADD_SETTING, half, rng).format(setting)
    add_clothes = _draw_wording(vocabulary.ADD_CLOTHES, half, rng).format(f"{colour} {clothes}")

    whole_dog = f"a {dog_colour} dog {setting}"
    whole_person = f"a {person} in a {colour} {clothes}"
    dogs = _dogs(flickr, dog_colour, setting)
    people = _dressed(flickr, person, colour, clothes)
    wishes = [
        Wish([f"a dog {setting}", add_colour], whole_dog, dogs),
        Wish([f"a {dog_colour} dog", add_setting], whole_dog, dogs),
        Wish([f"a {person}", add_clothes], whole_person, people),
    ]
    return rng.choice(wishes)


def draw_correction(flickr: Flickr, half: Half, rng: Random) -> Wish:
    """A search, and then a colour or a setting to replace the one in it."""
    correction = _draw_wording(vocabulary.CORRECTIONS, half, rng)
    person = rng.choice(list(PEOPLE))
    clothes = rng.choice(list(CLOTHES))
    old_colour, colour = rng.sample(CLOTHES_COLOURS, 2)
    old_dog_colour, dog_colour = rng.sample(DOG_COLOURS, 2)
    old_setting, setting = rng.sample(list(SETTINGS), 2)

    whole_dog = f"a {dog_colour} dog {setting}"
    whole_person = f"a {person} in a {colour} {clothes}"
    wrong_person = f"a {person} in a {old_colour} {clothes}"
    dogs = _dogs(flickr, dog_colour, setting)
    people = _dressed(flickr, person, colour, clothes)
    wishes = [
        Wish([f"a {old_dog_colour} dog {setting}", correction.format(dog_colour)], whole_dog, dogs),
        Wish([f"a {dog_colour} dog {old_setting}", correction.format(setting)], whole_dog, dogs),
        Wish([wrong_person, correction.format(colour)], whole_person, people),
    ]
    return rng.choice(wishes)


class _Search(NamedTuple):
    subject: str
    sentence: str
    right: frozenset[str]


def _draw_search(flickr: Flickr, rng: Random) -> _Search:
    """A sentence that stands by itself."""
    subject = rng.choice(list(SUBJECTS))
    person = rng.choice(["man", "woman", "child"])
    setting = rng.choice(list(SETTINGS))
    activity = rng.choice(list(ACTIVITIES))

    anywhere = flickr.showing(SUBJECTS[subject].pattern)
    in_setting = anywhere & flickr.showing(SETTINGS[setting])
    at_activity = flickr.showing(PEOPLE[person]) & flickr.showing(ACTIVITIES[activity])
    searches = [
        _Search(subject, f"a {subject}", anywhere),
        _Search(subject, f"a {subject} {setting}", in_setting),
        _Search(person, f"a {person} {activity}", at_activity),
    ]
    return rng.choice(searches)


def draw_new_search(flickr: Flickr, half: Half, rng: Random) -> Wish:
    """A search, and then one for another subject."""
    while True:
        old = _draw_search(flickr, rng)
        new = _draw_search(flickr, rng)
        if new.subject != old.subject:
            return Wish([old.sentence, new.sentence], new.sentence, new.right)


def talk_on(
    draw_wish: Callable[[Flickr, Half, Random], Wish],
    flickr: Flickr,
    half: Half,
    rng: Random,
    start: Start,
    *,
    spelt_out: bool = False,
) -> Iterator[Page]:
    """Says two sentences, for something of which the collection has a page."""
    wish = draw_wish(flickr, half, rng)
    while len(wish.right) < PAGE:
        wish = draw_wish(flickr, half, rng)
    sentences = [wish.spelt_out] if spelt_out else wish.sentences
    talk = start(None)
    for sentence in sentences:
        hits = _say(talk, sentence)
    yield Page(talk, 0, hits, wish.right)


def name_a_result(half: Half, rng: Random, start: Start) -> Iterator[Page]:
    """Names a result and a change in one sentence. The page that a click would give is right."""
    first_search = f"a {rng.choice(list(SUBJECTS))}"
    change = rng.choice([*SETTINGS, "closer", "at night", "two of them", "no people"])
    number = rng.randint(1, len(vocabulary.ORDINALS))
    wording = _draw_wording(vocabulary.RESULT_BY_NUMBER, half, rng)
    sentence = wording.format(n=number, nth=vocabulary.ORDINALS[number - 1], words=change)

    clicked = start(None)
    typed = start(None)
    clicked.pick(_say(clicked, first_search)[number - 1])
    right = set(_say(clicked, change))
    _say(typed, first_search)
    yield Page(typed, 0, _say(typed, sentence), right)
