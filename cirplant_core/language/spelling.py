"""Mends slips of the finger in the words that pictures are most often asked for by.

The reader sees through a typo by itself, but the encoder takes "dgo" for no dog at all.
"""

import re
from collections.abc import Iterator

_WORDS = """
    dog dogs puppy cat cats kitten horse horses bird birds cow sheep animal animals person people
    man woman women boy girl girls child children baby kids crowd car cars bike bicycle motorbike
    boat train flower flowers tree trees building house ball hat shirt dress glasses helmet bottle
    table chair fence beach snow grass water forest street city field mountain mountains lake river
    pool park garden road kitchen sky clouds sunset night indoors outdoors black white brown grey
    red orange yellow green blue purple pink running jumping sitting standing swimming sleeping
    closer further farther bigger smaller darker brighter younger older
""".split()
_WORDS_THEMSELVES = frozenset(
    "cast father filed polo sanding siting seeping gasses animas chari forrest bleu bota roda "
    "persoon housse chiar".split()
)
_LONG = 7  # A shorter word that loses a letter is too often another word.


def _slips(word: str) -> Iterator[str]:
    for place in range(1, len(word)):
        head, letter, tail = word[:place], word[place], word[place + 1 :]
        yield head + tail[:1] + letter + tail[1:]
        if len(word) > 3:
            yield head + letter * 2 + tail
        if len(word) >= _LONG and tail:
            yield head + tail


_MEANT = {
    slip: word
    for word in _WORDS
    for slip in _slips(word)
    if slip not in _WORDS and slip not in _WORDS_THEMSELVES
}


def respelt(sentence: str) -> str:
    return re.sub(r"\w+", lambda word: _MEANT.get(word[0].lower(), word[0]), sentence)
