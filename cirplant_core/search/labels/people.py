"""Finds the people whom a sentence asks for or leaves out, by the names that the owner gave them.

Whether someone is left out is decided by lists of words, in each language that the reader knows.
The reader itself is not asked, since it sometimes removes a wanted name, as in "Odileと花".
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...collection.catalogue.label_index import LabelSearch, Match, phrase_of
from ...collection.details import WhenAndWhere
from ...collection.folding import WORD, folded
from ...collection.places import is_well_known
from ...errors import CirplantError
from ...language.phrases import ends_phrase
from ...language.words import MONTHS, Span
from .label import FoundLabel, Label, Role
from .roster import PEOPLE, Roster, roster_of, words_of
from .words import is_rare, is_visible, telling_words

_LONGEST_NAME = 8  # In words.
_LONGEST_LEAD = 40  # How many characters before a name are searched for a cue.


def _any_of(phrases: str) -> str:
    """Return a pattern for these phrases, longest first, so that "get rid of" is not "of"."""
    listed = [each.strip() for each in re.split(r"[|\n]", phrases)]
    listed.sort(key=len, reverse=True)
    return "|".join(re.escape(each).replace("'", "['’]?") for each in listed if each)


_REMOVAL_BEFORE = _any_of("""
    no|not|without|with no|w/o|w/out|minus|sans|neither|except|except for|apart from|other than
    instead of|rather than|in place of|anyone but|anybody but|everyone but|everybody but
    anything but|clear of|empty of|devoid of|there are no
    remove|removing|lose|drop|ditch|delete|erase|exclude|excluding|omit|hide|skip|eliminate|avoid
    get rid of|take away|take out|leave out|cut out|no more|no longer|free of|lacking|never mind
    forget|i don't want|don't want|don't show|do not show|don't include|do not include|not with
    shouldn't have|should not show|there is no|has no|not including|none of|none with
    sin|quita|quitar|elimina|eliminar|borra|saca|no quiero|que no haya|no hay|nada de|excepto|salvo
    menos|fuera|en vez de|en lugar de
    sem|tira|tire|tirar|remova|remover|retire|apague|não quero|exceto|não tem|em vez de|em vez da
    em vez do|no lugar de|no lugar da|no lugar do|ao invés de
    pas|pas de|enlève|enlever|enlevez|retirer|supprime|supprimer|sauf|je ne veux pas de
    je ne veux pas|il n'y a pas de|au lieu de|à la place de|plutôt que
    senza|togli|rimuovi|niente|non voglio|tranne|eccetto|invece di|al posto di
    ohne|kein|keine|keinen|nicht|entferne|lösche|weg mit|bitte kein|ich will keinen|außer|statt
    anstatt|anstelle von
""")
_REMOVAL_ELIDED = _any_of("pas d'|au lieu d'|à la place d'|plutôt qu'")
_REMOVAL_BEFORE_UNSPACED = _any_of("""
    没有|沒有|不要|不要有|去掉|去除|删除|刪除|移除|不带|不含|不包含|不包括|无|没|别有|除了|拿掉|不想要|代替
""")
_SWAP = _any_of("""
    replace|swap|switch|cambia|reemplaza|sustituye|troque|troca|substitua|remplace|remplacer
    sostituisci|ersetze|tausche
""")
_FOR = _any_of("with|for|by|por|par|con|durch|gegen")
_REMOVAL_AFTER = _any_of("""
    gone|is gone|are gone|has gone|removed|is removed|missing|taken away|left out
    out of the picture|out of shot|disappears|weg|entfernen|weglassen|raus|soll weg|löschen
""")
_REMOVAL_AFTER_UNSPACED = _any_of("""
    去掉|删掉|拿走|移除|删除|除外|换成|改成|換成
    なし|なしで|なしの|無し|無しで|抜き|抜きで|以外|がいない|はいない|のいない|いない|がない|はない|のない
    を消して|を消す|を除く|を除いて|を削除|を削除して|を取り除いて|はいらない|は不要|が写っていない|を外して
    のいない写真|がいない写真|の代わりに|ではなく|じゃなくて
""")
_BUT = _any_of("but|pero|mas|mais|ma|aber")
_ARTICLE = "(?:a|o|la|die|den) "  # As in "quita a Marta" and "sem o Tom".
_AND = _any_of("and|or|nor|y|o|ni|e|ou|nem|et|né|und|oder|noch")


class _Frame(NamedTuple):
    """Words on both sides of a name that together leave its bearer out."""

    before: re.Pattern[str]
    after: re.Pattern[str]


_REMOVAL_FRAMES = [
    _Frame(re.compile(rf"\b(?:{_SWAP}) (?:a )?$", re.I), re.compile(rf" (?:{_FOR})\b", re.I)),
    _Frame(
        re.compile(r"\b(?:take|leave|cut) $", re.I),
        re.compile(r" (?:out|away)(?: of (?:it|the picture))?(?=$|[,;.!])", re.I),
    ),
    _Frame(
        re.compile("把?$"),
        re.compile(
            rf" (?:{_REMOVAL_AFTER})(?=$|[,;.!])"
            rf"|(?:さん|ちゃん|くん)? ?(?:{_REMOVAL_AFTER_UNSPACED})",
            re.I,
        ),
    ),
]

# These patterns end where a name begins.
_LEAVES_OUT = re.compile(
    rf"(?:\b(?:(?:{_BUT}) )?(?:(?:{_REMOVAL_BEFORE}) (?:{_ARTICLE})?|{_REMOVAL_ELIDED})"
    rf"|(?:{_REMOVAL_BEFORE_UNSPACED}) ?|(?<!\S)-)$",
    re.I,
)
_JOINS_NAMES = re.compile(rf"(?:,? (?:{_AND}) (?:{_ARTICLE})?|,? ?[&+和或と] ?| ?、 ?)$", re.I)
_ASKS_FOR = re.compile(r"(?:(?:\b(?:and|or|nor|with|of|now|add|con|com|avec|mit)|[&+]) )?$", re.I)
_DETERMINER = re.compile(r"\b(?:an?|the|some|one|two|three) $", re.I)
_WHERE_OR_WHEN = re.compile(r"\b(?:in|at|near|from|to|during|since|last|this|\d+\w*) $", re.I)
_WHERE = re.compile(r"\b(?:in|at) $", re.I)
_OPENS_CLAUSE = re.compile(r"(?:^|[,;] |\b(?:and|or|with|of) )$", re.I)

# These begin where a name ends.
_PARTICLE = "이?(?:가|는|은|를|을|랑|와|과|하고|도|만)?"  # Korean joins it to a name: 서연이랑.
_ENDS_IN_PARTICLE = re.compile(rf"(?<=[가-힣]{{2}}){_PARTICLE}$")
_AFTER_REQUEST = re.compile(rf" (?:too|as well|instead(?! of)|together)\b|{_PARTICLE}", re.I)
_AFTER_REMOVAL = re.compile(r" (?:from (?:it|the (?:picture|photo))|too|as well|either)\b|的", re.I)

_KATAKANA_PAIR = re.compile("[\u30a1-\u30fa\u30fc]{2}")
_CHINESE_PAIR = re.compile("[\u3400-\u9fff]{2}")
# Conjunctions, particles and common verbs, which show where a short name begins and ends.
_CHINESE_BEFORE_NAME = "和与與跟或有是把找看要加成用"
_CHINESE_AFTER_NAME = "和与與跟或的在也是有一穿戴拿抱站坐跑玩吃笑带正去删移换換改除以抜無"

_WITHOUT_PRONOUN = re.compile(
    r"\b(?:(?:but )?(?:without|w/o|no|not|except|minus|instead of|rather than) |(?<!\S)-)"
    r"(?P<who>her|him|them)\b",
    re.I,
)
_SAME_PEOPLE = re.compile(r"\b(?:the )?same (?:people|person)\b", re.I)


class UnclearPerson(CirplantError):
    """A singular pronoun could mean any of several people."""

    def __init__(self, pronoun: str, names: Sequence[str]) -> None:
        *first, last = names
        super().__init__(
            f"Who is meant by “{pronoun}”: {', '.join(first)} or {last}? "
            f"Say it with the name, as in “without {first[0]}”."
        )


class _Clause(NamedTuple):
    """A list of names, with the words around it that ask for those people or leave them out."""

    span: Span
    role: Role


def person_label(name: str, role: Role, text: str | None = None) -> Label:
    """Return a label for everyone whom this name can mean. It is shown as `text`, if given."""
    match = Match(PEOPLE, (phrase_of(name),))
    return Label(role=role, field="people", text=text or name, match=match)


def find_people(
    sentence: str, search: LabelSearch, known: WhenAndWhere, in_context: Sequence[str]
) -> Iterator[FoundLabel]:
    """Find the tagged people in a sentence. A pronoun stands for the people `in_context`."""
    roster = roster_of(search)
    for names in _group_into_lists(sentence, _find_names(sentence, roster, known)):
        clause = _clause_around(sentence, Span(names[0].start, names[-1].end))
        for span in names:
            name = span.text_in(sentence)
            meant = roster.meant_by(words_of(name), strictly=clause.role == "without")
            # If only one person can be meant, show the whole name as the owner spelt it.
            text = meant[0] if len(meant) == 1 else name
            yield FoundLabel(clause.span, person_label(name, clause.role, text))

    for found in _WITHOUT_PRONOUN.finditer(sentence):
        # "Without her hat" leaves out a hat.
        if not ends_phrase(sentence, found.end(), before_participle=False):
            continue
        if len(in_context) > 1 and found["who"].lower() != "them":
            raise UnclearPerson(found["who"], in_context)
        for name in in_context:
            yield FoundLabel(Span.of(found), person_label(name, "without"))

    for found in _SAME_PEOPLE.finditer(sentence):
        for name in in_context:
            yield FoundLabel(Span.of(found), person_label(name, "named"))


def _find_names(sentence: str, roster: Roster, known: WhenAndWhere) -> Iterator[Span]:
    if not roster.names:
        return
    words = list(WORD.finditer(sentence))
    read_to = 0
    for number, word in enumerate(words):
        start = word.start()
        follows_hyphen = re.fullmatch(r"\w-", sentence[max(start - 2, 0) : start])
        if start < read_to or follows_hyphen:
            continue
        if not roster.has_word(folded(word[0])) and not _ENDS_IN_PARTICLE.search(word[0]):
            continue
        span = _longest_name(sentence, words[number : number + _LONGEST_NAME], roster)
        if span and _is_used_as_name(sentence, span, roster, known):
            yield span
            read_to = span.end


def _longest_name(sentence: str, words: Sequence[re.Match[str]], roster: Roster) -> Span | None:
    """The longest run of these words, from the first, that can mean someone."""
    ends = []
    for word in words:
        particle = _ENDS_IN_PARTICLE.search(word[0])
        if particle:
            ends.append(word.start() + particle.start())
        following = sentence[word.end() : word.end() + 2]
        if not re.match(r"-[^\W\d]", following):  # No name ends in the middle of "Jean-Luc".
            ends.append(word.end())
    for end in reversed(ends):
        span = Span(words[0].start(), end)
        if _means_someone(span.text_in(sentence), roster):
            return span
    return None


def _means_someone(name: str, roster: Roster) -> bool:
    meant = roster.meant_by(words_of(name))
    if "," in name:
        # A comma divides two names, unless the tag has it too, as "Varnholt, Ilse" does.
        return any("," in tag for tag in meant)
    return bool(meant)


def _match_before(pattern: re.Pattern[str], sentence: str, span: Span) -> re.Match[str] | None:
    return pattern.search(sentence, max(span.start - _LONGEST_LEAD, 0), span.start)


def _is_used_as_name(sentence: str, span: Span, roster: Roster, known: WhenAndWhere) -> bool:
    """Rose, Mark and May are ordinary words too, and Paris is a place."""
    if re.match(r"['’]s\b", sentence[span.end :]):  # Marta is not in a photo of Marta's dog.
        return False
    if _is_inside_a_word(sentence, span, roster) or _is_date_or_place(sentence, span, known):
        return False
    name = span.text_in(sentence)
    is_left_out = bool(_match_before(_LEAVES_OUT, sentence, span))
    is_at_phrase_end = ends_phrase(sentence, span.end, before_participle=True)
    words = telling_words(folded(name))
    if not words:  # Someone tagged "Me" is meant in "me and Tom", but not in "show me Tom".
        is_whole_tag = bool(roster.with_full_name(words_of(name)))
        opens_phrase = is_left_out or bool(_match_before(_OPENS_CLAUSE, sentence, span))
        return is_whole_tag and opens_phrase and is_at_phrase_end
    if len(words_of(name)) > 1 or is_rare(words[0]):
        return True

    # What is left is one common word, which must be a first name and be written like one.
    has_capital = name[0].isupper()
    if not roster.has_first_name(folded(name)):
        return False
    if not has_capital and is_visible(words[0]):
        return False
    if _match_before(_DETERMINER, sentence, span) and not (is_left_out and has_capital):
        return False
    return is_at_phrase_end or (has_capital and span.start > 0)


def _is_date_or_place(sentence: str, span: Span, known: WhenAndWhere) -> bool:
    name = span.text_in(sentence)
    is_month = name.title() in MONTHS
    if is_month and re.match(r",? \d", sentence[span.end :]):
        return True
    has_preposition = _match_before(_WHERE_OR_WHEN, sentence, span)
    if has_preposition and (is_month or folded(name) in known.place_names):
        return True
    return bool(_match_before(_WHERE, sentence, span)) and is_well_known(folded(name))


def _is_inside_a_word(sentence: str, span: Span, roster: Roster) -> bool:
    """In scripts without spaces: マリ is in マリンスポーツ, and 小红 is in 小红花."""
    name = span.text_in(sentence)
    # The two characters on each side of the name's start, and of its end.
    at_start = sentence[max(span.start - 1, 0) : span.start + 1]
    at_end = sentence[span.end - 1 : span.end + 1]
    if _KATAKANA_PAIR.fullmatch(at_start) or _KATAKANA_PAIR.fullmatch(at_end):
        return True
    if len(name) > 1 and roster.with_full_name(words_of(name)):
        return False
    if _CHINESE_PAIR.fullmatch(at_end) and at_end[1] not in _CHINESE_AFTER_NAME:
        return True
    if _CHINESE_PAIR.fullmatch(at_start) and at_start[0] not in _CHINESE_BEFORE_NAME:
        return not _match_before(_LEAVES_OUT, sentence, span)
    return False


def _group_into_lists(sentence: str, names: Iterable[Span]) -> list[list[Span]]:
    """The members of a list such as "Marta, Tom and Zoë" are asked for or left out together."""
    lists: list[list[Span]] = []
    for name in names:
        members = [name]
        if lists and _JOINS_NAMES.fullmatch(sentence, lists[-1][-1].end, name.start):
            members = lists.pop() + members
            # Commas make a list only when a conjunction ends it.
            while lists and sentence[lists[-1][-1].end : members[0].start] == ", ":
                members = lists.pop() + members
        lists.append(members)
    return lists


def _clause_around(sentence: str, names: Span) -> _Clause:
    lead = _match_before(_LEAVES_OUT, sentence, names)
    if lead:
        tail = _AFTER_REMOVAL.match(sentence, names.end)
        return _Clause(_widen(names, lead, tail), "without")
    for frame in _REMOVAL_FRAMES:
        lead = _match_before(frame.before, sentence, names)
        tail = frame.after.match(sentence, names.end)
        if lead and tail:
            return _Clause(_widen(names, lead, tail), "without")
    lead = _match_before(_ASKS_FOR, sentence, names)
    tail = _AFTER_REQUEST.match(sentence, names.end)
    return _Clause(_widen(names, lead, tail), "named")


def _widen(span: Span, lead: re.Match[str] | None, tail: re.Match[str] | None) -> Span:
    start = lead.start() if lead else span.start
    end = tail.end() if tail else span.end
    return Span(start, end)
