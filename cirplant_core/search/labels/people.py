"""The people whom a sentence asks for or leaves out, by the names that the owner gave them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...collection.catalogue.label_index import LabelSearch, Match, phrase_of
from ...collection.details import WhenAndWhere
from ...collection.folding import WORD, folded, search_words
from ...collection.place_names import is_well_known
from ...errors import CirplantError
from ...language.periods import MONTHS
from ...language.phrase_bounds import ends_phrase
from .label import Label, Role, Span
from .names import Roster, roster_of
from .rarity import is_rare, is_visible, telling_words
from .removals import AROUND, JOINS, LEAVES_OUT

_LONGEST_NAME = 8  # Words.
_LONGEST_LEAD = 40  # Characters.
_LEAVES_OUT = r"(?:but )?(?:without|w/o|no|not|except|minus|instead of|rather than) |(?<!\S)-"
_ASKS_FOR = re.compile(r"(?:(?:\b(?:and|or|nor|with|of|now|add|con|com|avec|mit)|[&+]) )?$", re.I)
_PARTICLE = "이?(?:가|는|은|를|을|랑|와|과|하고|도|만)?"  # Korean joins it to a name: 서연이랑.
_AFTER = re.compile(rf" (?:too|as well|instead(?! of)|together)\b|{_PARTICLE}", re.I)
_AFTER_REMOVAL = re.compile(r" (?:from (?:it|the (?:picture|photo))|too|as well|either)\b|的", re.I)
_ARTICLE = re.compile(r"\b(?:an?|the|some|one|two|three) $", re.I)
_WHERE_OR_WHEN = re.compile(r"\b(?:in|at|near|from|to|during|since|last|this|\d+\w*) $", re.I)
_WHERE = re.compile(r"\b(?:in|at) $", re.I)
_OPENS_CLAUSE = re.compile(r"(?:^|[,;] |\b(?:and|or|with|of) )$", re.I)
_PARTICLES = re.compile(rf"(?<=[가-힣]{{2}}){_PARTICLE}$")
_KATAKANA_PAIR = re.compile("[\u30a1-\u30fa\u30fc]{2}")
_CHINESE_PAIR = re.compile("[\u3400-\u9fff]{2}")
# Conjunctions, particles and common verbs, which show where a short name begins and ends.
_BEFORE_A_NAME = "和与與跟或有是把找看要加成用"
_AFTER_A_NAME = "和与與跟或的在也是有一穿戴拿抱站坐跑玩吃笑带正去删移换換改除以抜無"
_PRONOUN = re.compile(rf"\b(?:{_LEAVES_OUT})(?P<who>her|him|them)\b", re.I)
_SAME_PEOPLE = re.compile(r"\b(?:the )?same (?:people|person)\b", re.I)


def person(name: str, role: Role) -> Label:
    return Label(role=role, field="people", text=name, match=Match(("people",), (phrase_of(name),)))


def _search_before(pattern: re.Pattern[str], sentence: str, start: int) -> re.Match[str] | None:
    return pattern.search(sentence, max(start - _LONGEST_LEAD, 0), start)


def _is_inside_a_word(sentence: str, start: int, end: int, roster: Roster) -> bool:
    """Where there are no spaces: マリ is in マリンスポーツ, and 小红 is in 小红花."""
    name = sentence[start:end]
    first_pair = sentence[max(start - 1, 0) : start + 1]
    last_pair = sentence[end - 1 : end + 1]
    if _KATAKANA_PAIR.fullmatch(first_pair) or _KATAKANA_PAIR.fullmatch(last_pair):
        return True
    if len(name) > 1 and roster.in_full(tuple(search_words(name))):
        return False
    has_cue = _search_before(LEAVES_OUT, sentence, start)
    ran_before = _CHINESE_PAIR.fullmatch(first_pair) and first_pair[0] not in _BEFORE_A_NAME
    runs_on = _CHINESE_PAIR.fullmatch(last_pair) and last_pair[1] not in _AFTER_A_NAME
    return bool(runs_on or (ran_before and not has_cue))


def _is_name(sentence: str, span: Span, roster: Roster, known: WhenAndWhere) -> bool:
    """Rose, Mark and May are words too, and Paris is a place."""
    start, end = span
    name = sentence[start:end]
    after = sentence[end:]
    if re.match(r"['’]s\b", after):  # Marta is not in a photo of Marta's dog.
        return False
    if _is_inside_a_word(sentence, start, end, roster):
        return False
    if name.title() in MONTHS and re.match(r",? \d", after):
        return False
    if _search_before(_WHERE_OR_WHEN, sentence, start) and (
        name.title() in MONTHS or folded(name) in known.place_names
    ):
        return False
    if _search_before(_WHERE, sentence, start) and is_well_known(folded(name)):
        return False
    is_left_out = bool(_search_before(LEAVES_OUT, sentence, start))
    words = telling_words(folded(name))
    if not words:  # Someone tagged "Me" is meant in "me and Tom", but not in "show me Tom".
        is_tag = roster.in_full(tuple(search_words(name)))
        opens_phrase = is_left_out or _search_before(_OPENS_CLAUSE, sentence, start)
        return bool(is_tag and opens_phrase and ends_phrase(sentence, end, before_participle=True))
    if len(search_words(name)) > 1 or is_rare(words[0]):
        return True
    is_first_name = roster.has_first_name(folded(name))
    has_capital = name[0].isupper()
    is_whole = (has_capital and start > 0) or ends_phrase(sentence, end, before_participle=True)
    has_article = _search_before(_ARTICLE, sentence, start) and not (is_left_out and has_capital)
    is_meant = (has_capital or not is_visible(words[0])) and not has_article
    return bool(is_first_name and is_whole and is_meant)


def _word_ends(sentence: str, words: Sequence[re.Match[str]]) -> list[int]:
    """Where a name that begins with these words may end, the furthest first."""
    ends = []
    for word in words:
        if particle := _PARTICLES.search(word[0]):
            ends.append(word.start() + particle.start())
        if not re.match(r"-[^\W\d]", sentence[word.end() : word.end() + 2]):  # As in "Jean-Luc".
            ends.append(word.end())
    return ends[::-1]


def _means_someone(name: str, roster: Roster) -> bool:
    meant = roster.meant_by(tuple(search_words(name)))
    # A comma divides two names, unless the tag has it too, as "Varnholt, Ilse" does.
    return any("," in each for each in meant) if "," in name else bool(meant)


def _names(sentence: str, roster: Roster, known: WhenAndWhere) -> Iterator[Span]:
    words = list(WORD.finditer(sentence)) if roster.names else []
    done = 0
    for number, word in enumerate(words):
        start = word.start()
        if start < done or re.fullmatch(r"\w-", sentence[max(start - 2, 0) : start]):
            continue
        if not roster.has_word(folded(word[0])) and not _PARTICLES.search(word[0]):
            continue
        ends = _word_ends(sentence, words[number : number + _LONGEST_NAME])
        end = next((end for end in ends if _means_someone(sentence[start:end], roster)), None)
        if end and _is_name(sentence, (start, end), roster, known):
            yield start, end
            done = end


def _lists_of_names(sentence: str, names: Iterable[Span]) -> list[list[Span]]:
    """Such as "Marta, Tom and Zoë", whose members are asked for or left out together."""
    lists: list[list[Span]] = []
    for name in names:
        if lists and JOINS.fullmatch(sentence, lists[-1][-1][1], name[0]):
            joined = [*lists.pop(), name]
            while lists and sentence[lists[-1][-1][1] : joined[0][0]] == ", ":
                joined = lists.pop() + joined
            lists.append(joined)
        else:
            lists.append([name])
    return lists


def _with_its_cue(sentence: str, start: int, end: int) -> tuple[Span, Role]:
    """A list of names with the words around it that say what is to become of those people."""
    if lead := _search_before(LEAVES_OUT, sentence, start):
        tail = _AFTER_REMOVAL.match(sentence, end)
        return (lead.start(), tail.end() if tail else end), "without"
    for before, after in AROUND:
        lead = _search_before(before, sentence, start)
        tail = after.match(sentence, end)
        if lead and tail:
            return (lead.start(), tail.end()), "without"
    lead = _search_before(_ASKS_FOR, sentence, start)
    tail = _AFTER.match(sentence, end)
    return (lead.start() if lead else start, tail.end() if tail else end), "named"


def _as_tagged(name: str, role: Role, roster: Roster) -> str:
    """The whole name as the owner spelt it, if only one person can be meant."""
    meant = roster.meant_by(tuple(search_words(name)), strictly=role == "without")
    return meant[0] if len(meant) == 1 else name


class UnclearPerson(CirplantError):
    def __init__(self, pronoun: str, names: Sequence[str]) -> None:
        *first, last = names
        super().__init__(
            f"Who is meant by “{pronoun}”: {', '.join(first)} or {last}? "
            f"Say it with the name, as in “without {first[0]}”."
        )


def people_in(
    sentence: str,
    search: LabelSearch,
    known: WhenAndWhere,
    sought: Sequence[str],
    in_reference: Sequence[str],
) -> Iterator[tuple[Span, Label]]:
    """A pronoun stands for those whom earlier turns `sought`, or else those `in_reference`."""
    roster = roster_of(search)
    for names in _lists_of_names(sentence, _names(sentence, roster, known)):
        span, role = _with_its_cue(sentence, names[0][0], names[-1][1])
        for start, end in names:
            name = sentence[start:end]
            text = _as_tagged(name, role, roster)
            yield span, person(name, role).model_copy(update={"text": text})
    for found in _PRONOUN.finditer(sentence):
        meant = sought or in_reference
        # "Without her hat" leaves out a hat.
        if not ends_phrase(sentence, found.end(), before_participle=False):
            continue
        if len(meant) > 1 and found["who"].lower() != "them":
            raise UnclearPerson(found["who"], meant)
        yield from ((found.span(), person(name, "without")) for name in meant)
    for found in _SAME_PEOPLE.finditer(sentence):
        yield from ((found.span(), person(name, "named")) for name in sought or in_reference)
