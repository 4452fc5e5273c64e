"""How much it says that a label has a word: little for "dog", and much for "allotment"."""

from functools import cache

from ...composers.relative.vocabulary import SUBJECTS
from ...language.subjects import PREPOSITIONS, noun
from ...language.words import COMMON_STEMS, content_words, stem, word_list
from ...ranking.phrases.vocabulary import phrases

# These frame a search, as in "the screenshot that says refund".
_FRAMING = PREPOSITIONS | frozenset(
    "photos pictures pics images img jpg find me my our his her their album folder tagged keyword "
    "called named titled says saying said mentions mentioning containing word text about for or "
    "no not one ones was were where when which who s t".split()
)


def telling_words(text: str) -> list[str]:
    return [word for word in content_words(text) if word not in _FRAMING]


@cache
def _visible_stems() -> frozenset[str]:
    texts = [*(phrase.text for phrase in phrases()), *(subject.singular for subject in SUBJECTS)]
    return frozenset(_as_a_thing(word) for text in texts for word in content_words(text))


def _as_a_thing(word: str) -> str:
    """One can see "working", but not "work"."""
    return word if word.endswith("ing") else stem(word)


def is_visible(word: str) -> bool:
    """Whether it names something that the encoder is known to see, tagged or not."""
    return _as_a_thing(word) in _visible_stems() or bool(noun(word).kind)


def is_rare(word: str) -> bool:
    is_short = word.isascii() and len(word) < 3
    return not (
        is_short or word.isdigit() or stem(word) in word_list(COMMON_STEMS) or is_visible(word)
    )
