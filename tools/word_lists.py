"""Writes the lists of English words that ship: `python -m tools.word_lists SCOWL`.

SCOWL is the folder of word lists in Debian's package scowl, where a smaller size is commoner.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from textwrap import fill

from cirplant_core.collection.places import all_places
from cirplant_core.language.words import COMMON_STEMS, TOWN_WORDS, stem

# Its licence asks for this in every copy.
_CREDIT = (
    "Selected from SCOWL. Copyright 2000-2011 by Kevin Atkinson. Permission to use, copy, modify, "
    "distribute and sell these word lists, the associated scripts, the output created from the "
    "scripts, and its documentation for any purpose is hereby granted without fee, provided that "
    "the above copyright notice appears in all copies and that both that copyright notice and this "
    "permission notice appear in supporting documentation."
)


def english_words(scowl: Path, size: int) -> set[str]:
    lists = (
        p for kind in ("english", "american", "british") for p in scowl.glob(f"{kind}-words.*")
    )
    texts = (path.read_text("utf-8") for path in lists if int(path.suffix[1:]) <= size)
    return {word for text in texts for word in text.split() if word.islower() and word.isalpha()}


def _write(path: Path, words: Iterable[str]) -> None:
    path.write_text(f"{fill(_CREDIT, 100)}\n\n{fill(' '.join(sorted(words)), 100)}\n", "utf-8")


if __name__ == "__main__":
    folder, names = Path(sys.argv[1]), {name for place in all_places() for name in place.names}
    _write(TOWN_WORDS, names & english_words(folder, 50))
    _write(COMMON_STEMS, set(map(stem, english_words(folder, 20))))
