"""What a person should know about a page of results."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from ..encoders import TextImageEncoder
from ..index import Hit
from ..language.cues import KINDS, SETTINGS
from ..language.reader import understand
from ..language.words import content_words
from ..ranking import Ranker

CUT = "The sentence is longer than the model reads, so its end was cut."


def notices_for(ranker: Ranker, hits: Sequence[Hit]) -> list[str]:
    notices, sentence = [], ranker.request.turn.sentence
    if sentence and ranker.composer.is_truncated(ranker.features, sentence):
        notices.append(CUT)
    if hits and (words := _unmatched_words(ranker, hits)):
        notices.append(f"Nothing here matches “{words}” well. These are the closest.")
    return notices


def _unmatched_words(ranker: Ranker, hits: Sequence[Hit]) -> str | None:
    encoder, index = ranker.features.encoder, ranker.features.index
    if not isinstance(encoder, TextImageEncoder) or not (limits := encoder.weak_match):
        return None
    turn = ranker.request.turn
    wanted = understand(turn.sentence).wording.wanted
    if not (ranker.composer.takes_words_alone and ranker.request.weight and names_a_thing(wanted)):
        return None

    def is_weak(cosines: Iterable[float]) -> bool:
        best = sorted(cosines)[-3:]
        return bool(best[-1] < limits.best and fmean(best) < limits.mean_of_best_three)

    # The hits usually settle it, which spares the encoder and a search of the whole collection.
    shown = turn.reference is not None
    nearly = ranker.composer.wanted_vector(encoder, turn.sentence, has_reference=shown)
    if not is_weak(index.vectors(hit.id for hit in hits) @ nearly):
        return None
    (words,) = encoder.encode_texts([wanted])
    return wanted if is_weak(hit.score for hit in index.search(words, 3)) else None


def names_a_thing(text: str) -> bool:
    """ "Closer" or "make it red" matches no picture well by itself, and is not meant to."""
    reading = understand(text)
    unexplained = (
        part.text[word.start : word.end]
        for part in reading.parts
        for word in part.words
        if word.cue in ("", *KINDS, *SETTINGS)
    )
    return not reading.is_relative and bool(content_words(" ".join(unexplained)))
