"""What a sentence says about the conversation itself: "no, I meant", "go back", "like number 3".

These forms are few and must never be half understood, so they are matched by rule. The words
that are left go to the reader.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from .words import CARDINALS

LAST = -1  # In place of a result's number.


class Command(Enum):
    """What a sentence asks for besides a picture."""

    UNDO = auto()
    REDO = auto()
    MORE = auto()
    NONE_OF_THESE = auto()
    NOT_THIS = auto()
    START_OVER = auto()
    NOTHING = auto()  # The sentence needs no answer, like "thanks".


@dataclass(frozen=True)
class Utterance:
    """A sentence, split into what it says of the conversation and what it says of a picture."""

    words: str  # What is left to describe a picture.
    command: Command | None = None
    corrects: bool = False  # Whether the words take the place of something said before.
    # Results by their numbers, from 1.
    picked: int | None = None
    liked: tuple[int, ...] = ()
    rejected: tuple[int, ...] = ()


def _any_of(*lists: str) -> str:
    """A pattern for these forms, which are parted by "|". Apostrophes may be left out."""
    forms = "|".join(lists).replace("\n", "").replace("'", "[\\x27’]?")
    return f"(?:{forms})"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_PAUSE = r"\s*(?:[,;:.!?…，。！]+|[-–—]+\s)\s*"
_PAUSE_OR_END = rf"(?:{_PAUSE}|\s*$)"
_BREAK = rf"(?:{_PAUSE}|\s+|$)"
_ONWARD = rf"(?:(?:{_PAUSE}|\s+)(?:(?:but|and)\s+|(?=only ))|{_PAUSE_OR_END})"

# Corrections, such as "no, I meant".
_MEANT = _any_of(
    """(?:what )?i (?:really |actually )?(?:meant|mean|ment)(?: to say| to type)?(?: was| is)?|
i said|i should have said|i misspoke|(?:it was |it is |it's )?actual?ly|on second thoughts?|
make that|or rather|my bad|
my mistake|correction|so+r+y|o+ps|whoops|come to think of it|that's (?:wrong|not right|not it)|
that is (?:wrong|not right|not it)|not what i (?:meant|said|asked for|wanted)|
that's not what i (?:meant|said|asked for|wanted)|
perd[oó]n|quise decir|quer[ií]a decir|mejor dicho|desculpa|quis dizer|pardon|je voulais dire|
plut[oô]t|ich meinte|entschuldigung|scusa|intendevo|volevo dire"""
)
_NO = _any_of("no+|nope|nah|naw|nein|non|n[aã]o|wait|hang on|hold on|rather|wrong|not quite")
# Before one of these, "no" cannot be removing anything: "no a cat", "no in the snow".
_AFTER_NO = _any_of(
    _MEANT,
    """no+|wait|not|an?|the|i|it|it's|he|she|they|that's|make|in|on|at|with|without|just|only|
maybe|go back|like|number""",
)
_CORRECTING = _pattern(
    rf"{_MEANT}{_BREAK}|{_NO}{_PAUSE}|(?:no+|wait) (?={_AFTER_NO}\b(?!-))|(?:nope|nah) "
    r"|(?:不对|不是|いや|違う)[，、,]|我是说"
)

# Fillers, such as "ok" and "close, but".
_ALWAYS_FILLER = _any_of(
    """ok|okay|okey|oh+|ah+|uh+|um+|erm?|hm+|yes|yeah|yep|yup|sure|alright|all right|thanks|
thank you|please|hey|hello|anyway|maybe|perhaps|probably|i think|i guess|i believe|i reckon|
i remember|if i remember (?:right|correctly)|as far as i remember|let me think|let me see(?=,)|
ideally|preferably"""
)
# These describe pictures too, as in "well lit" and "close, two of them".
_FILLER_BEFORE_PAUSE = _any_of("well|so|hi|good|great|perfect|better|much better|exactly|not bad")
_FILLER_BEFORE_BUT = _any_of(
    _FILLER_BEFORE_PAUSE,
    "(?:that's |these are |you're |getting |very |pretty )?(?:close|nice|good|fine)",
    "almost|nearly|almost there|nearly there|kind of|sort of",
)
_FILLER = _pattern(
    rf"{_FILLER_BEFORE_BUT},? but\b\s*|{_FILLER_BEFORE_PAUSE}{_PAUSE_OR_END}"
    rf"|{_ALWAYS_FILLER}{_BREAK}(?:but\s+)?"
)
_CLOSING_CORRECTION = _pattern(rf"(?:{_PAUSE}|\s+)(?:i meant?|sorry|actually|my bad)[\s.!]*$")
_CLOSING_FILLER = _pattern(
    rf"(?:{_PAUSE}|\s+)(?:please|thanks|thank you|i think|i guess|maybe|perhaps|if possible"
    r"|if you can|or something|though)[\s.!?]*$"
)

# Commands, such as "go back".
_THESE = "(?:these|those|them)(?: ones| pictures| photos)?"
_THIS = "(?:this|that)(?: one| picture| photo)?"
_COMMANDS = {
    Command.UNDO: f"""go back(?: one| a step| one step)?|take me back|undo(?: {_THIS}| it)?|
take (?:that|it) back|i take (?:that|it) back|(?:scratch|forget|ignore|cancel|revert) (?:that|it)|
never ?mind(?: that)?|(?:back to )?the previous (?:ones|results|page)|back to (?:before|how it was)|
(?:it|that) was better before|deshacer|annuler|r[uü]ckg[aä]ngig|zur[uü]ck""",
    Command.REDO: "redo(?: that| it)?|go forward",
    Command.NONE_OF_THESE: f"""none of {_THESE}(?: (?:fits?|match(?:es)?|(?:is|are) (?:it|right)))?|
(?:it's )?not (?:any of |one of |among )?{_THESE}|(?:it's )?not (?:here|there)|none|neither|
(?:show me |try )?something (?:else|different)|i don't see it|(?:these are )?all wrong""",
    Command.NOT_THIS: f"(?:it's )?not {_THIS}|wrong (?:one|picture|photo)|(?:skip|hide) {_THIS}",
    Command.MORE: f"""(?:show |give )?(?:me )?(?:some )?more (?:like {_THESE}|like {_THIS}|results|
pictures|photos|of the same|of (?:these|those))|(?:show|load|see|give)(?: me)? (?:some )?more|
any more|(?:the )?next page|next|keep going|keep looking|go on|continue|what else|anything else|
similar ones|others""",
    Command.START_OVER: """(?:let's )?start (?:over|again|afresh|from scratch)|reset|
(?:a )?new search|(?:clear|forget) (?:everything|all|it all|all that|all of that)""",
    Command.NOTHING: "that's (?:it|the one|perfect|great|good)|found it|got it|there it is|done",
}
_COMMAND_PATTERNS = {
    command: _pattern(_any_of(forms) + _ONWARD) for command, forms in _COMMANDS.items()
}
_ONLY_BACK = _pattern(r"back[.!]*")  # With other words it is a view, as in "back, closer".
_ONLY_NO = _pattern(rf"(?:{_NO}[\s,.!]*)+")

# Results that are named by their numbers, such as "like 3" and "not the second".
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh
twelfth""".split()
_CARDINAL = _any_of(*CARDINALS)
_ORDINAL = _any_of(*_ORDINALS, r"last|\d{1,3}(?:st|nd|rd|th)")
_DIGITS = r"\d{1,3}(?![.,/:-]?\d)"
_RESULT_NOUN = "(?:one|result|picture|photo|image|pic|hit|tile)"
# A result that is named as one, where a bare number may also be a count.
_NAMED = (
    rf"(?:(?:(?:numbers?|results?|pictures?|photos?|images?|pics?|tiles?) (?:number )?|n[or]\. ?|#)"
    rf"(?:{_DIGITS}|{_CARDINAL})|(?:the )?{_ORDINAL} {_RESULT_NOUN}|the top {_RESULT_NOUN})\b"
)
_BARE = rf"(?:{_DIGITS}|(?:the )?{_ORDINAL})\b"
_RESULT = rf"(?:{_NAMED}|{_BARE})"
_LIST_GOES_ON = r"(?=\s*(?:$|[,;.!]|(?:and|or|nor|but|in|on|at|with)\b))"
_LISTED = rf"{_RESULT}(?:(?:,? (?:and|or|nor|&) |, ?){_RESULT}{_LIST_GOES_ON})*"
# What may follow a result without making its number a count, as "dogs" would.
_THEN = rf"(?={_ONWARD}|\s+(?:in|on|at|with|without|from|by|near|under|too|as well|instead)\b)"
_ON_CLOTHES = (
    r"(?!\s+on (?:his|her|their|its|the|an?) (?:\w+ )?(?:shirt|jersey|back|bib|door|side))"
)
_LIKE = _any_of(
    """(?:show me |find )?(?:(?:something|ones?|more|a bit|a lot|much|just|kind of) )?like|
(?:something )?(?:similar|closer|close) to|(?:the )?same as|(?:go on|start|continue) from|go with|
pick|take|use|choose|i (?:like|pick|choose|want|prefer|meant?)|it's like|it looks like"""
)
_IS_GOOD = r"(?: (?:is|looks|comes) (?:the )?(?:close|closest|good|best|right|nearest|almost it))?"
_LEAVE_OUT = "(?:not|drop|hide|skip|remove|reject|neither|not like|unlike|less like|anything but)"
_BETWEEN = _any_of(
    "(?:something |somewhere |halfway )?(?:in )?between|(?:a )?(?:mix|blend|cross) (?:of|between)",
    "mix|combine",
)
_REJECTS = _pattern(
    rf"(?:{_LEAVE_OUT} (?P<results>{_LISTED})|(?:no|without) (?P<named>{_NAMED}))(?={_ONWARD})"
    rf"|(?P<wrong>{_LISTED}) (?:is|are) (?:wrong|not it|no good)"
)
_ADDS_LIKES = _pattern(
    rf"(?:(?:and also|and|also|plus) (?:a bit )?like (?P<results>{_LISTED})"
    rf"|(?:and also|also|add|plus) (?P<named>{_NAMED})"
    rf"|(?:like )?(?P<too>{_NAMED}|(?<=like ){_BARE}) (?:too|as well))(?={_ONWARD})"
)
_PICKS = _pattern(
    rf"{_BETWEEN} (?P<both>{_RESULT} (?:and|with|&) {_RESULT}){_THEN}"
    rf"|{_LIKE} (?P<results>{_LISTED}){_THEN}{_ON_CLOTHES}"
    rf"|{_LIKE} (?P<spelt>(?!one){_CARDINAL})(?=,? but\b|[.!]?$)"
    rf"|{_LIKE} (?P<named>{_NAMED})(?! of\b){_ON_CLOTHES}"
)
# With no "like" before it, a result is meant only at the very start, and only if it is on show.
_OPENS_WITH_RESULT = _pattern(
    rf"(?P<named>{_NAMED}){_IS_GOOD}(?={_ONWARD}|\s+(?!of\b|is\b|has\b)){_ON_CLOTHES}"
    rf"|(?P<bare>{_BARE}){_IS_GOOD}(?= but\b|{_PAUSE_OR_END})"
)
_COUNTED = _pattern(rf"\b(?:\d+|{_CARDINAL}|single|pair)\b")
_NUMBER = _pattern(rf"(?:{_ORDINAL}|top)(?: one)?\b|\d+|\b{_CARDINAL}\b")
# A result is named at the start of a clause. Elsewhere, as in "wearing number 5", it is a thing.
_CLAUSE_START = _pattern(rf"^|{_PAUSE}(?:but\s+)?|\s+but\s+|\s+(?=(?:and )?like )")
_LOOSE_ENDS = _pattern(rf"^(?:{_PAUSE}|\s|(?:but|and)\b)+|(?:{_PAUSE}|\s|\b(?:but|and))+$")


def parse_utterance(sentence: str, shown: int) -> Utterance:
    """Take the commands, corrections, fillers and results' numbers out of a sentence.

    `shown` counts the results on show. Without any, a number can only be part of a description.
    """
    utterance = _strip_asides(Utterance(sentence))
    while shown:
        shorter = _take_first_results(utterance, shown)
        if shorter is None:
            break
        utterance = _strip_asides(shorter)
    names_results = utterance.picked is not None or utterance.liked or utterance.rejected
    if sentence and not (utterance.words or utterance.command or names_results):
        return replace(utterance, command=Command.NOTHING)
    return utterance


class _Opening(NamedTuple):
    command: Command
    length: int  # In characters.


def _strip_asides(utterance: Utterance) -> Utterance:
    """Take a command, corrections and fillers off both ends of the words, and record them."""
    while utterance.words:
        words = utterance.words
        opening = None if utterance.command else _opening_command(words)
        if opening:
            utterance = replace(utterance, words=words[opening.length :], command=opening.command)
            continue
        correction = _CORRECTING.match(words) or _CLOSING_CORRECTION.search(words)
        if correction:
            utterance = replace(utterance, words=_cut(words, correction), corrects=True)
            continue
        filler = _FILLER.match(words) or _CLOSING_FILLER.search(words)
        if not filler:
            break
        utterance = replace(utterance, words=_cut(words, filler))
    return utterance


def _cut(words: str, found: re.Match[str]) -> str:
    return words[: found.start()] + words[found.end() :]


def _opening_command(words: str) -> _Opening | None:
    if _ONLY_BACK.fullmatch(words):
        return _Opening(Command.UNDO, len(words))
    if _ONLY_NO.fullmatch(words):
        return _Opening(Command.NONE_OF_THESE, len(words))
    for command, pattern in _COMMAND_PATTERNS.items():
        found = pattern.match(words)
        if found:
            return _Opening(command, found.end())
    return None


def _take_first_results(utterance: Utterance, shown: int) -> Utterance | None:
    """Take the first clause that names results out of the words. None if no clause does."""
    words = utterance.words
    for clause_start in _CLAUSE_START.finditer(words):
        before = words[: clause_start.start()]
        for pattern in (_REJECTS, _ADDS_LIKES, _PICKS, _OPENS_WITH_RESULT):
            found = pattern.match(words, clause_start.end())
            if not found:
                continue
            # Each alternative of these patterns has one group, which holds the results.
            numbers = _numbers_in(found[found.lastgroup or 0])
            after = words[found.end() :]
            if pattern is _OPENS_WITH_RESULT and (before or (after and numbers[0] > shown)):
                continue
            if pattern is _REJECTS and _COUNTED.search(before):  # As in "two dogs, not 3".
                continue
            remainders = [_LOOSE_ENDS.sub("", before), _LOOSE_ENDS.sub("", after)]
            utterance = replace(utterance, words=", ".join(filter(None, remainders)))
            if pattern is _REJECTS:
                return replace(utterance, rejected=(*utterance.rejected, *numbers))
            if pattern is not _ADDS_LIKES and utterance.picked is None:
                utterance = replace(utterance, picked=numbers.pop(0))
            return replace(utterance, liked=(*utterance.liked, *numbers))
    return None


def _numbers_in(text: str) -> list[int]:
    return [_number_of(found.lower().split()[0]) for found in _NUMBER.findall(text)]


def _number_of(word: str) -> int:
    if word[0].isdigit():
        return int(word.rstrip("stndrh"))  # Less the ending of "1st", "2nd", "3rd" or "4th".
    if word == "top":
        return 1
    if word == "last":
        return LAST
    if word in _ORDINALS:
        return _ORDINALS.index(word) + 1
    return CARDINALS.index(word) + 1
