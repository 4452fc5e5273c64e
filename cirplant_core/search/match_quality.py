"""Judges how well results match the words: whether none does, and where the good ones end."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from ..collection import Collection
from ..composers import Composer
from ..encoders import TextImageEncoder, one_blas_thread, parts
from ..index import Hit
from ..language.cues import THING_CUES
from ..language.reader import understand
from ..language.words import content_words
from ..ranking import Ranker

# In standard deviations of the words' cosines over the whole collection.
_CLEAR_GAP = 1.5
_PLAIN_PART = 0.13  # The cosine from which a part plainly shows what the words name.


def unmatched_words(ranker: Ranker, hits: Sequence[Hit]) -> str | None:
    """Return the wanted words if no picture in the collection matches them well, or else None."""
    encoder = ranker.features.encoder
    index = ranker.features.index
    if not isinstance(encoder, TextImageEncoder):
        return None
    limits = encoder.weak_match
    if not limits:
        return None
    turn = ranker.request.turn
    wanted = understand(turn.sentence).wording.wanted
    if not (ranker.composer.takes_words_alone and ranker.request.weight and _names_a_thing(wanted)):
        return None

    def is_weak(cosines: Iterable[float]) -> bool:
        best_three = sorted(cosines)[-3:]
        return bool(best_three[-1] < limits.best and fmean(best_three) < limits.mean_of_best_three)

    # One of the hits usually matches, which spares the encoder and a search of the whole index.
    has_reference = turn.reference is not None
    rough_query = ranker.composer.wanted_vector(encoder, turn.sentence, has_reference=has_reference)
    if not is_weak(index.vectors(hit.id for hit in hits) @ rough_query):
        return None
    if _has_a_part_that_matches(ranker, hits):
        return None
    (query,) = encoder.encode_texts([wanted])
    return wanted if is_weak(hit.score for hit in index.search(query, 3)) else None


def _has_a_part_that_matches(ranker: Ranker, hits: Sequence[Hit]) -> bool:
    """A small thing leaves its picture's own vector a weak match."""
    features = ranker.features
    query = ranker.evidence.sought.wanted
    if not features.parts or query is None:
        return False
    records = features.parts.read(features.index, features.index.rows(hit.id for hit in hits))
    with one_blas_thread():
        scores = parts.patch_scores(records, query[None])
    return bool(parts.best_fit(scores).max() >= _PLAIN_PART)


def count_good_matches(
    collection: Collection,
    composer: Composer,
    sentence: str,
    names: Sequence[str],
    *,
    has_reference: bool,
) -> int | None:
    """Count the first of these ranked pictures, if they match the words far better than the rest.

    Returns None if there is no such clear gap.
    """
    encoder = collection.encoder
    index = collection.index
    wanted = understand(sentence).wording.wanted
    if not (isinstance(encoder, TextImageEncoder) and _names_a_thing(wanted)):
        return None
    if len(names) < 2 or not all(name in index for name in names):
        return None
    query = composer.wanted_vector(encoder, sentence, has_reference=has_reference)
    cosines = index.vectors(names) @ query
    # These have one value for each place between two pictures.
    worst_before = np.minimum.accumulate(cosines)[:-1]
    best_after = np.maximum.accumulate(cosines[::-1])[::-1][1:]
    clear_gaps = np.flatnonzero(worst_before - best_after > _CLEAR_GAP * index.spread(query))
    return int(clear_gaps[-1]) + 1 if len(clear_gaps) else None


def _names_a_thing(text: str) -> bool:
    """Words such as "closer" or "make it red" match no picture well, and are not meant to."""
    reading = understand(text)
    if reading.is_relative:
        return False
    for part in reading.parts:
        things = [part.text_of(word) for word in part.words if word.cue in THING_CUES]
        if content_words(" ".join(things)):
            return True
    return False
