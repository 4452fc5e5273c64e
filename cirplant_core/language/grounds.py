"""What a sentence says that a thing lies on, which is finer than the reader's settings."""

import re

# A thing lies on only one of these. The words in each are for the same one.
_GROUNDS = [
    re.compile(rf"\bon (?:\w+ ){{0,2}}(?:{words.replace(' ', '|')})\b", re.IGNORECASE)
    for words in (
        *("grass grassy lawn", "sand sandy", "snow snowy ice", "dirt mud gravel", "wood wooden"),
        *("marble stone tiles", "concrete asphalt pavement sidewalk", "carpet rug", "metal"),
    )
]


def grounds_in(text: str) -> set[int]:
    return {number for number, ground in enumerate(_GROUNDS) if ground.search(text)}
