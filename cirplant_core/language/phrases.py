"""A description as phrases, each about one thing: "a black dog", "running", "on the beach"."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from .reader import settings_in, understand
from .subjects import PREPOSITIONS, is_verb, is_worn, nouns_in, subject_of
from .words import content_words, stem, stems


def _family(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


COLOURS = _family(
    """red orange yellow green blue purple violet pink brown black white grey gold golden silver
    tan beige cream ginger navy turquoise maroon teal"""
)
COUNTS = _family("one single two three four five six seven eight nine ten many several 1 2 3 4 5 6")
SIZES = _family("big large huge small tiny little")
AGES = _family("young old elderly")
TIMES = _family(
    "day daytime daylight noon morning sunrise dawn sunset dusk evening night nighttime"
)
SEASONS = _family("spring summer autumn winter")
POSES = _family("sitting standing lying running walking sleeping")
# The words that stand before a noun, in the order that they do.
ADJECTIVES = (COUNTS, SIZES, AGES, COLOURS)
# A thing can be only one of a family at a time.
FAMILIES = (*ADJECTIVES, TIMES, SEASONS, POSES, _family("indoors outdoors"))
ATTRIBUTES = frozenset[str]().union(*FAMILIES)
ARTICLES = frozenset({"a", "an", "the", "some", "his", "her", "their", "its"})

_OPENERS = frozenset(
    "and in on at with near under behind by beside through across along into over during".split()
)
_WEATHER = _family("rain fog mist sun sunshine storm dark")
_SCENERY = _family(
    """mountain hill rock road path track trail stage bridge playground court stadium cliff pier
    dock farm zoo floor dirt mud marble wood table"""
)
_PLURALS = {
    "man": "men", "woman": "women", "child": "children", "person": "people", "sheep": "sheep",
    "fish": "fish", "goose": "geese", "mouse": "mice", "wolf": "wolves", "calf": "calves",
    "deer": "deer", "dice": "dice",
}  # fmt: skip
_SINGULARS = {plural: singular for singular, plural in _PLURALS.items()}


class Topic(Enum):
    """What a phrase tells. A correction takes the place of an earlier phrase with its topic."""

    SUBJECT = auto()
    ACTIVITY = auto()
    SETTING = auto()
    TIME = auto()
    OUTFIT = auto()
    OTHER = auto()


@lru_cache(maxsize=4096)
def topic_of(phrase: str) -> Topic:
    words = phrase.lower().split()
    named = stems(phrase)
    is_prepositional = bool(words) and words[0] in PREPOSITIONS
    if is_worn(phrase) and not nouns_in(phrase):
        return Topic.OUTFIT
    if words[:1] in (["in"], ["wearing"]) and named - {"wear"} and named - {"wear"} <= COLOURS:
        return Topic.OUTFIT
    if named and named <= TIMES | SEASONS | _WEATHER:
        return Topic.TIME
    if words and is_verb(words[0]):
        return Topic.ACTIVITY
    if subject_of(phrase):
        return Topic.SUBJECT
    is_scenery = named & _SCENERY and (is_prepositional or named <= _SCENERY)
    # By itself, a word such as "snow" is not read as a place.
    is_setting = settings_in(phrase) or (len(words) == 1 and settings_in(f"in the {phrase}"))
    if not nouns_in(phrase) and (is_setting or is_scenery):
        return Topic.SETTING
    return Topic.SUBJECT if subject_of(phrase, any_thing=True) else Topic.OTHER


def _begins_phrase(lead: list[str], rest: list[str]) -> bool:
    """Whether the first word of `rest` begins a new phrase after the words in `lead`."""
    word = rest[0].lower()
    said = " ".join(lead)
    if not content_words(said):
        return False
    if is_verb(word):
        return lead[-1].lower() not in ("is", "are") and bool(subject_of(said, any_thing=True))
    if word not in _OPENERS or not content_words(" ".join(rest[1:])):
        return False
    if word == "and":  # "Black and white" is one colour.
        return not (stem(lead[-1]) in COLOURS and stem(rest[1]) in COLOURS)
    if lead[-1].lower() in PREPOSITIONS or lead[-1].lower() == rest[1].lower():
        return False  # As in "zoom in on" and "side by side".
    if len(lead) == 1 and is_verb(lead[0]):
        # "Sitting on a bench" is one activity, but a beach is where the running is done.
        return topic_of(" ".join(rest[:4])) in (Topic.SETTING, Topic.TIME, Topic.OUTFIT)
    return True


@lru_cache(maxsize=4096)
def phrases_in(text: str) -> tuple[str, ...]:
    """Split where a new detail starts, so that one can be dropped without the others."""
    phrases: list[str] = []
    for clause in re.split(r"[,;]\s", text):
        words = clause.split()
        start = 0
        for place in range(1, len(words)):
            if _begins_phrase(words[start:place], words[place : place + 8]):
                phrases.append(" ".join(words[start:place]))
                start = place
        phrases.append(" ".join(words[start:]))
    return tuple(filter(None, phrases))


def joined(phrases: Iterable[str]) -> str:
    """The phrases as one description."""
    text = ""
    for phrase in phrases:
        first = phrase.split()[0].lower()
        runs_on = first in PREPOSITIONS or first in _OPENERS or is_verb(first)
        text += phrase if not text else f" {phrase}" if runs_on else f", {phrase}"
    return text


def without_words(phrase: str, gone: Iterable[str]) -> str:
    """`gone` are stems."""
    unwanted = set(gone)
    words = [word for word in phrase.split() if stem(word.strip(".!")) not in unwanted]
    if len(words) == len(phrase.split()):
        return phrase
    # What is left of "a black and white dog" has no use for its "and".
    return _with_article_mended(re.sub(r"^(an?|the) and ", r"\1 ", " ".join(words)).split())


def _with_article_mended(words: list[str]) -> str:
    return re.sub(
        r"\b([Aa])n? (?=(\w))",
        lambda found: found[1] + ("n " if found[2].lower() in "aeiou" else " "),
        " ".join(words),
    )


def _plural(noun: str) -> str:
    if noun in _SINGULARS or noun != _singular(noun):
        return noun
    if noun in _PLURALS:
        return _PLURALS[noun]
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if re.search("(?:s|x|ch|sh)$", noun) else f"{noun}s"


def _singular(noun: str) -> str:
    if noun in _SINGULARS:
        return _SINGULARS[noun]
    if noun.endswith("ies"):
        return f"{noun[:-3]}y"
    return re.sub("(?:(?<=ss|ch|sh)es|(?<=x)es|(?<=bus)es|(?<![su])s)$", "", noun)


def _noun_place(words: list[str]) -> int:
    """Where the noun is that the phrase is about."""
    for place, word in enumerate(words):
        is_link = word.lower() in PREPOSITIONS - {"of"} or word.lower() in ("is", "are")
        if is_link and content_words(" ".join(words[:place])) and not is_verb(words[place - 1]):
            return place - 1
    return len(words) - 1


def with_adjectives(phrase: str, adjectives: list[str]) -> str:
    """ "A black dog" with "white" is "a white dog", and with "two" it is "two black dogs"."""
    given = set(map(stem, adjectives))
    rivals = frozenset[str]().union(*(family for family in ADJECTIVES if family & given))
    words = without_words(phrase, rivals).split()
    if not content_words(" ".join(words)) or stems(" ".join(words)) == {"wear"}:
        # There is no noun, as in "in red" and "make it red".
        return _with_article_mended(_with_rivals_replaced(phrase.split(), rivals, adjectives))
    counts = [word for word in adjectives if stem(word) in COUNTS]
    others = [word for word in adjectives if word not in counts]
    place = _noun_place(words)
    start = _adjectives_start(words, place, given)
    words[start:start] = others
    if counts:
        place += len(others)
        is_one = stem(counts[0]) in ("one", "singl", "1")
        words[place] = _singular(words[place]) if is_one else _plural(words[place])
        first = next(n for n, word in enumerate(words) if not _leads_in(word) or n == place)
        lead = [word for word in words[:first] if word.lower() not in ARTICLES]
        words = [*lead, "one" if is_one else counts[0], *words[first:]]
    return _with_article_mended(words)


def _leads_in(word: str) -> bool:
    return word.lower() in {*ARTICLES, *PREPOSITIONS, "and"} or is_verb(word)


def _adjectives_start(words: list[str], noun: int, given: set[str]) -> int:
    """After the article, and after the adjectives that English puts before the given ones."""
    rank = next((n for n, family in enumerate(ADJECTIVES) if n and family & given), 2)
    earlier = frozenset[str]().union(*ADJECTIVES[:rank])
    start = noun
    while start and not (_leads_in(words[start - 1]) or stem(words[start - 1]) in earlier):
        start -= 1
    return start


def _with_rivals_replaced(words: list[str], rivals: frozenset[str], new: list[str]) -> list[str]:
    places = [place for place, word in enumerate(words) if stem(word) in rivals] or [len(words)]
    return [*words[: places[0]], *new, *words[places[-1] + 1 :]]


def adjectives_in(phrase: str) -> list[str]:
    """Its counts, sizes, ages and colours, with the "and" between two colours."""
    known = frozenset[str]().union(*ADJECTIVES)
    words = re.findall(r"\w+", phrase)
    pronouns = {
        part.text[word.start : word.end]
        for part in understand(phrase).parts
        for word in part.words
        if word.cue == "it"
    }
    found: list[str] = []
    for place, word in enumerate(words):
        # The "one" of "a black one" counts nothing.
        is_pronoun = word in pronouns or (word == "one" and bool(found))
        if stem(word) in known and not is_pronoun:
            joins = place > 1 and words[place - 1] == "and" and words[place - 2] in found
            found += ["and", word] if joins else [word]
    return found
