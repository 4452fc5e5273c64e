"""What a sentence asks a picture to be of, and which nouns can name the same thing."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .cues import KINDS, SETTINGS
from .reader import ACTIVITY, PLACE, Part, Reading, settings_in, understand
from .words import content_words, stem, stems

# Each noun, its other names after a slash, and its kinds. The reader knows the rest of the people,
# animals and vehicles.
_KINDS_OF = {
    "person/human/someone/somebody/anyone/anybody/everyone/nobody/crowd/couple": "adult child",
    "adult": "man woman",
    "man/guy/gentleman/male": "",
    "woman/lady/female": "",
    "child/kid/youngster": "boy girl baby toddler infant teenager teen",
    "animal/pet": "dog cat horse bird cow",
    "dog/doggy/canine": "puppy pup poodle terrier retriever labrador lab collie beagle bulldog "
    "greyhound husky spaniel shepherd dachshund hound pug dalmatian chihuahua rottweiler corgi",
    "cat/kitty": "kitten tabby",
    "horse": "pony foal",
    "cow/cattle": "bull calf",
    "bird": "duck goose swan gull seagull pigeon owl parrot eagle hawk penguin pelican chicken",
    "vehicle": "car bike boat",
    "car": "taxi jeep racecar",
    "bike/bicycle": "motorbike motorcycle",
    "boat": "ship sailboat kayak canoe raft yacht",
}
_SAME = {stem(name): stem(names.split("/")[0]) for names in _KINDS_OF for name in names.split("/")}
_BROADER = {
    stem(kind): stem(names.split("/")[0])
    for names, kinds in _KINDS_OF.items()
    for kind in kinds.split()
}
# People call one person by either.
_CONFUSED = ({"girl", "woman"}, {"boy", "man"})

PREPOSITIONS = frozenset(
    "in on at with by near over under through into down up across along behind around beside "
    "from to of against inside outside next towards toward onto off without".split()
)
ADDS = re.compile(r"^(?:and|plus)\b|\b(?:add|also|too|as well|another|include)\b", re.I)
_SWAPS = re.compile(
    r"\binstead\b|\b(?:make|change|turn|swap) (?:it|them|that|this|him|her)\b|\bdoing the same\b",
    re.I,
)
_MOVES_ON = re.compile(
    r"^next\b(?! to)|\b(?:now|actually|this time|show me|find|switch to|(?:what|how) about|"
    r"let['’]?s (?:see|try|have|do)|i['’]?d like|i want|give me)\b",
    re.I,
)
_COUNTED = frozenset("a an some one two three four five several many".split())
_WORN = frozenset(
    stem(word)
    for word in """shirt tshirt jacket coat dress hat cap helmet jersey shorts pants trousers jeans
    outfit suit skirt glasses sunglasses goggles collar leash sweater jumper sweatshirt hoodie vest
    scarf gloves boots shoes uniform costume wetsuit swimsuit bikini trunks backpack clothes
    clothing""".split()
)
# These belong to a subject or to the way that it was taken, and so never take its place.
_OF_THE_SUBJECT = _WORN | frozenset(
    stem(word)
    for word in """hair fur face head eyes ears mouth tongue tail arms hands legs feet one view
    angle background foreground shot bit lot few couple pair photo picture colours light""".split()
)
_NOUNS_IN_ING = frozenset(
    """building ceiling clothing evening morning lighting painting railing spring string swing thing
    something nothing anything everything wedding king ring wing during sibling duckling pudding
    lightning drawing earring dumpling awning""".split()
)


class Noun(NamedTuple):
    stem: str
    kind: str  # One of KINDS, or empty for any other thing.

    @property
    def lineage(self) -> list[str]:
        """Itself, and each broader noun: puppy, dog, animal."""
        names = [self.stem]
        while names[-1] in _BROADER:
            names.append(_BROADER[names[-1]])
        return [*names, *([stem(self.kind)] if self.kind else [])]

    @property
    def is_a_role(self) -> bool:
        """Whether it names a person by what they do, as "surfer" does."""
        return self.kind == "person" and not (self.stem in _BROADER or self.stem in _SAME)

    def is_a(self, other: "Noun") -> bool:
        return other.stem in self.lineage

    def may_be(self, other: "Noun") -> bool:
        """Whether both can name one thing, as "a surfer" and "a man" can."""
        if self.is_a(other) or other.is_a(self) or {self.stem, other.stem} in _CONFUSED:
            return True
        return self.kind == other.kind == "person" and self.is_a_role != other.is_a_role


class NamedSubject(NamedTuple):
    noun: Noun
    is_announced: bool  # As by "now" or "instead". Otherwise it may describe the old one again.
    is_swap: bool  # It takes the old one's place, and the rest of the picture is to stay.


def noun(word: str, cue: str = "") -> Noun:
    own = _SAME.get(stem(word), stem(word))
    if cue == "anyone":
        return Noun("person", "person")
    if own in _WORN:
        return Noun(own, "")
    top = Noun(own, "").lineage[-1]
    return Noun(own, next((kind for kind in KINDS if stem(kind) == top or kind == cue), ""))


def is_verb(word: str) -> bool:
    """Whether it tells what someone is doing, as "riding" does."""
    word = word.lower()
    return word.endswith("ing") and stem(word) != word and word not in _NOUNS_IN_ING


def is_worn(text: str) -> bool:
    return not _WORN.isdisjoint(stems(text))


def _words(part: Part) -> Iterator[tuple[str, str]]:
    return ((part.text[word.start : word.end].lower(), word.cue) for word in part.words)


def nouns_in(text: str) -> list[Noun]:
    """The people, animals and vehicles that it names."""
    named = (noun(*word) for part in understand(text).parts for word in _words(part))
    return [each for each in named if each.kind]


def _head(part: Part, *, any_thing: bool) -> Noun | None:
    """The noun that a phrase opens with: "dog" in "a wet dog on a sofa", none in "with a dog"."""
    opening = _SWAPS.sub("", _MOVES_ON.sub("", part.text))
    skipped = len(re.findall(r"\w+|[^\w\s]", part.text)) - len(re.findall(r"\w+|[^\w\s]", opening))
    words: list[tuple[str, str]] = []
    for word, cue in list(_words(part))[skipped if part.text.endswith(opening) else 0 :]:
        # In "a sleeping dog" the verb is no end of the noun's phrase.
        is_adjective = bool(words) and words[-1][0] in _COUNTED
        if word in PREPOSITIONS and not (word == "of" and words):
            break
        if (is_verb(word) and not is_adjective) or word in ("the", "his", "her", "their", "its"):
            break
        words.append((word, cue))
    nouns = [noun(*word) for word in words]
    for place, each in enumerate(nouns):
        # In "a bike rider" and "a dog park", the first noun only describes the second.
        describes = place + 1 < len(words) and (
            nouns[place + 1].kind or words[place + 1][1] in SETTINGS
        )
        if each.kind and not describes:
            return each
    if any_thing and words and content_words(last := words[-1][0]) and not words[-1][1]:
        is_noun = words[0][0] in _COUNTED or (last.endswith("s") and stem(last) != last)
        if is_noun and _OF_THE_SUBJECT.isdisjoint(each.stem for each in nouns):
            return nouns[-1]
    return None


def adds_detail(sentence: str) -> bool:
    """Whether it reads as the rest of the sentence before, as "on a bike" and "and a dog" do."""
    first = sentence.lower().split()[:1]
    return bool({*PREPOSITIONS, "and"}.intersection(first) - {"without"})


def subject_of(sentence: str, *, any_thing: bool = False) -> NamedSubject | None:
    return subject_in(understand(sentence), any_thing=any_thing)


@lru_cache(maxsize=4096)
def subject_in(reading: Reading, *, any_thing: bool = False) -> NamedSubject | None:
    """None where the sentence only adds a detail, as "on a bike" and "a dog too" do.

    Unless `any_thing` is set or the sentence announces a new subject, only a person, an animal or a
    vehicle is one: "a red ball" may just be something else in the picture.
    """
    if ADDS.search(reading.sentence):
        return None
    stays = any(part.names_place or part.names_activity for part in reading.with_role("keep"))
    is_swap = bool(stays or reading.with_role("replace") or _SWAPS.search(reading.sentence))
    is_announced = is_swap or bool(_MOVES_ON.search(reading.sentence))
    for part in reading.with_role("change"):
        if head := _head(part, any_thing=any_thing or is_announced):
            return NamedSubject(head, is_announced, is_swap)
    return None


def implied_parts(reading: Reading) -> list[str]:
    """What a swap leaves as it is without saying so: the PLACE, the ACTIVITY, or both."""
    new = subject_in(reading)
    if reading.is_literal or not (new and new.is_swap and new.noun.kind):
        return []
    if new.noun.is_a_role:  # A surfer has a place and an activity already.
        return []
    wanted, removed, replaced = reading.wording
    words = wanted.lower().split()
    kept = reading.with_role("keep")
    is_placed = bool(PREPOSITIONS.intersection(words) - {"of"})
    has_setting = any(map(settings_in, (wanted, *removed, *replaced)))
    # Only one of the same kind can take over an activity, and "same place" asks for no more.
    old = [each for text in replaced for each in nouns_in(text)]
    is_of_a_kind = all(each.kind == new.noun.kind and not each.is_a_role for each in old)
    is_busy = is_placed or any(map(is_verb, words))
    implied = {
        PLACE: not (is_placed or has_setting or any(part.names_place for part in kept)),
        ACTIVITY: is_of_a_kind and not (is_busy or kept),
    }
    return [name for name, is_implied in implied.items() if is_implied]
