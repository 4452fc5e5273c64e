"""Lists the names of places that are also plain English words: `python -m tools.town_words WORDS`.

WORDS is SCOWL's list of American English, as in Debian's package wamerican.
"""

import sys
from pathlib import Path
from textwrap import fill

from cirplant_core.collection.places import all_places, folded
from cirplant_core.language.places import WORDS_FILE

# Its licence asks for this in every copy.
_CREDIT = (
    "Selected from SCOWL. Copyright 2000-2011 by Kevin Atkinson. Permission to use, copy, modify, "
    "distribute and sell these word lists, the associated scripts, the output created from the "
    "scripts, and its documentation for any purpose is hereby granted without fee, provided that "
    "the above copyright notice appears in all copies and that both that copyright notice and this "
    "permission notice appear in supporting documentation."
)

if __name__ == "__main__":
    words = {word for word in Path(sys.argv[1]).read_text("utf-8").split() if word.islower()}
    names = {folded(name) for place in all_places() for name in place[:3]}
    listed = " ".join(sorted(names & words))
    WORDS_FILE.write_text(f"{fill(_CREDIT, 100)}\n\n{fill(listed, 100)}\n", "utf-8")
