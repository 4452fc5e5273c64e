"""What pairs can be grouped by: their own labels, and what their sentences do."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..datasets import Pair
from ..language.cues import COMPARISONS, COUNTS
from ..language.reader import Reading, understand_all
from ..search import clean_sentence

SENTENCE = "the sentence"  # The label whose values are the kinds of sentence.
MOST_LABEL_VALUES = 30  # A column with more values is a note or an id, and does not group pairs.
Labels = dict[str, tuple[str, ...]]  # One pair's values for each label.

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
_REPLACEMENT = re.compile(
    r"\b(?:instead|rather than|in place of|(?:replac|substitut)(?:e[sd]?|ing)|swap(?:s|ped)?"
    r"|turn(?:s|ed)?\b[^,.;]*\binto)\b",
    re.I,
)


def labels_of(pairs: Sequence[Pair]) -> list[Labels]:
    """Each pair's labels: its category, those that the dataset gives it, and SENTENCE."""
    sentences = [clean_sentence(pair.sentence) for pair in pairs]
    kinds = {sentence: _sentence_kinds(reading) for sentence, reading in understand_all(sentences)}
    all_labels = []
    for pair, sentence in zip(pairs, sentences, strict=True):
        labels: Labels = {"category": (pair.category,)} if pair.category else {}
        labels.update(pair.labels)
        labels[SENTENCE] = kinds[sentence]
        all_labels.append(labels)
    return all_labels


def _sentence_kinds(reading: Reading) -> tuple[str, ...]:
    """What a sentence does, which may be several things."""
    cues = reading.cues()
    text = reading.sentence
    kinds = []
    if reading.with_role("remove"):
        kinds.append("removes")
    if reading.with_role("replace") or _REPLACEMENT.search(text):
        kinds.append("replaces")
    if reading.with_role("keep"):
        kinds.append("keeps")
    if cues & {*COUNTS, "more", "fewer"} or _NUMBER.search(text):
        kinds.append("counts")
    if _compares(reading):
        kinds.append("compares")
    return tuple(kinds) or ("only describes",)


def _compares(reading: Reading) -> bool:
    """English is judged by its words, since the reader's cues take "night" for a comparison."""
    cues = reading.cues()
    text = reading.sentence
    if _THAN.search(text) or _COMPARATIVE.search(text) or cues & {"closer", "farther"}:
        return True
    scale_cues = cues.intersection(COMPARISONS) - {"more", "fewer"}
    return bool(scale_cues) and not text.isascii()  # Other languages are left to the reader.


def groupings(all_labels: Sequence[Labels]) -> dict[str, list[str]]:
    """Each label that tells pairs apart, with its values. SENTENCE always comes, and last."""
    names = {name for labels in all_labels for name in labels}
    values_by_name = {}
    for name in sorted(names, key=lambda name: (name == SENTENCE, name)):
        combinations = {labels.get(name, ()) for labels in all_labels}
        values = sorted({value for combination in combinations for value in combination})
        tells_pairs_apart = len(combinations) > 1 or name == SENTENCE
        if tells_pairs_apart and len(values) <= MOST_LABEL_VALUES:
            values_by_name[name] = values
    return values_by_name


def labels_with_too_many_values(pairs: Sequence[Pair]) -> list[str]:
    """The names of the labels that get no breakdown, since they have over MOST_LABEL_VALUES."""
    values_by_name = defaultdict[str, set[str]](set)
    for pair in pairs:
        for name, values in pair.labels.items():
            values_by_name[name].update(values)
    return sorted(name for name in values_by_name if len(values_by_name[name]) > MOST_LABEL_VALUES)
