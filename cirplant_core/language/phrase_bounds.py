"""Whether words stand as a phrase of their own, as a date or a place must to be a filter."""

import re

_OPENS_ANOTHER = """
    a an the and but with without in on at by near from during before after since until between
    when where while that which only no not same last this yesterday today under over behind
    instead please for of my we different another
""".split()
_END = re.compile(rf"\s*(?:$|[,;:.!?)…]|[-–—]\s|(?:{'|'.join(_OPENS_ANOTHER)})\b(?!-))", re.I)
_PARTICIPLE = re.compile(r"\s+[a-z]{3,}ing\b(?<!clothing)(?<!lighting)(?<!dressing)")
_DENIED = re.compile(
    r"(?:\b(?:not|no|never|nothing|none|without|except|excluding|outside|than|instead of|or|like"
    r"|as|away|far|apart|aside|(?:any|every) ?\w+ but)|n['’]t)\s+"
    r"(?:(?:taken|shot|photos?|pictures?|from|in|the)\s+)*$",
    re.I,
)
_GOES_ON = re.compile(r"['’]s\b|-\w|\s+or\b|[.,]\d|%", re.I)


def ends_phrase(sentence: str, end: int, *, before_participle: bool) -> bool:
    """Before a noun the words describe it, as in "in nice weather" or "in 2000 pieces"."""
    participle = before_participle and _PARTICIPLE.match(sentence, end)
    return bool(participle or _END.match(sentence, end))


def is_asserted(sentence: str, start: int, end: int) -> bool:
    """Not so in "not in Paris", "in Paris or Rome" and "last year's model"."""
    return not (_DENIED.search(sentence, 0, start) or _GOES_ON.match(sentence, end))
