"""Where the pictures that show what was asked for end, if they clearly do."""

from collections.abc import Sequence

import numpy as np

from ..collection import Collection
from ..composers import Composer
from ..encoders import TextImageEncoder
from ..language.reader import understand
from .notices import names_a_thing

# In standard deviations of the words' cosines over the whole collection.
_CLEAR_GAP = 1.5


def good_matches(
    collection: Collection,
    composer: Composer,
    sentence: str,
    names: Sequence[str],
    *,
    has_reference: bool,
) -> int | None:
    """How many of these ranked pictures match the words far better than any of those after them."""
    encoder, index = collection.encoder, collection.index
    wanted = understand(sentence).wording.wanted
    if not (isinstance(encoder, TextImageEncoder) and names_a_thing(wanted)):
        return None
    if len(names) < 2 or not all(name in index for name in names):
        return None
    words = composer.wanted_vector(encoder, sentence, has_reference=has_reference)
    cosines = index.vectors(names) @ words
    worst_before = np.minimum.accumulate(cosines)[:-1]
    best_after = np.maximum.accumulate(cosines[::-1])[::-1][1:]
    is_clear = worst_before - best_after > _CLEAR_GAP * index.spread(words)
    return int(np.flatnonzero(is_clear)[-1]) + 1 if is_clear.any() else None
