"""Matches that dialogues stored when the index split words at their vowel signs."""

import re
import unicodedata

from ...collection.catalogue.label_index import Match
from ...collection.folding import folded

_WORD_THEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


def _folded_then(text: str) -> str:
    apart = unicodedata.normalize("NFKD", folded(text))
    return " ".join(_WORD_THEN.findall("".join(c for c in apart if not unicodedata.combining(c))))


def refolded(match: Match, text: str) -> Match:
    """The match in today's words. `text` is what it was made from."""
    now = folded(text)
    then = _folded_then(text)
    if then == now:
        return match
    if match.every:
        is_old = set(match.phrases) <= set(then.split())
        return match._replace(phrases=tuple(now.split())) if is_old else match
    phrases = []
    for phrase in match.phrases:
        words = phrase.strip("¦ ")
        is_old = f" {words} " in f" {then} " and f" {words} " not in f" {now} "
        phrases.append(phrase.replace(words, now) if is_old else phrase)
    return match._replace(phrases=tuple(phrases))
