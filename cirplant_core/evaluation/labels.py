"""What pairs can be grouped by: their own labels, and what their sentences do."""

import re
from collections import Counter
from collections.abc import Sequence

from ..datasets import Pair
from ..language.cues import COMPARISONS, COUNTS
from ..language.reader import Reading, understand_all
from ..search.inputs import clean_sentence

SENTENCE = "the sentence"
MOST_VALUES = 30  # A column with more distinct values is a note or an id, and does not group pairs.
_NUMBER = re.compile(r"\b(?:two|three|four|five|six|seven|eight|nine|ten|[2-9])\b(?!-)", re.I)
_THAN = re.compile(r"\b(?:more|fewer|less|(?<!rather )than)\b", re.I)
# These are listed because "under" and "counter" have the same ending.
_COMPARATIVE = re.compile(
    r"\b(?:bigg|larg|small|tall|short|long|wid|narrow|thick|thinn|fatt|bright|dark|light|pal|dull"
    r"|whit|old|young|new|high|deep|warm|cool|cold|rough|calm|wett|dri|sharp|sleek|smooth|clos|near"
    r"|farth|furth|fluffi|hairi|furri|blurri|skinni|chubbi|duski)er\b",
    re.I,
)
# The reader marks only a thing that is named as replaced, and "a mug instead" names none.
_REPLACING = re.compile(
    r"\b(?:instead|rather than|in place of|(?:replac|substitut)(?:e[sd]?|ing)|swap(?:s|ped)?"
    r"|turn(?:s|ed)?\b[^,.;]*\binto)\b",
    re.I,
)
Labels = dict[str, tuple[str, ...]]


def _deeds(reading: Reading) -> tuple[str, ...]:
    """What a sentence does. The reader's cues alone would file "night" under "compares"."""
    cues, text = reading.cues(), reading.sentence
    on_a_scale = cues.intersection(COMPARISONS) - {"more", "fewer"}
    deeds = {
        "removes": reading.with_role("remove"),
        "replaces": reading.with_role("replace") or _REPLACING.search(text),
        "keeps": reading.with_role("keep"),
        "counts": cues & {*COUNTS, "more", "fewer"} or _NUMBER.search(text),
        "compares": _THAN.search(text)
        or _COMPARATIVE.search(text)
        or cues & {"closer", "farther"}
        or (on_a_scale and not text.isascii()),  # Other languages are left to the reader.
    }
    return tuple(deed for deed, found in deeds.items() if found) or ("only describes",)


def labels_of(pairs: Sequence[Pair]) -> list[Labels]:
    sentences = [clean_sentence(pair.sentence) for pair in pairs]
    deeds = {sentence: _deeds(reading) for sentence, reading in understand_all(sentences)}
    return [
        ({"category": (pair.category,)} if pair.category else {})
        | dict(pair.labels)
        | {SENTENCE: deeds[sentence]}
        for pair, sentence in zip(pairs, sentences, strict=True)
    ]


def groupings(labels: Sequence[Labels]) -> dict[str, list[str]]:
    """Each label that tells pairs apart, with its values."""
    found = {}
    for name in sorted(
        {name for each in labels for name in each}, key=lambda n: (n == SENTENCE, n)
    ):
        carried = {each.get(name, ()) for each in labels}
        values = sorted({value for each in carried for value in each})
        if (len(carried) > 1 or name == SENTENCE) and len(values) <= MOST_VALUES:
            found[name] = values
    return found


def with_too_many_values(pairs: Sequence[Pair]) -> list[str]:
    values = {(name, value) for pair in pairs for name, own in pair.labels.items() for value in own}
    return sorted(
        name for name, n in Counter(name for name, _ in values).items() if n > MOST_VALUES
    )
