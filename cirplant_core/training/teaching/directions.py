"""Directions of stock phrases in a collection, scaled to score in standard deviations."""

import numpy as np

from ...collection import Features
from ...composers.blend import Directions
from ...composers.evidence import standard
from ...composers.relative.vocabulary import ENDS, OTHER_VIEWS, SUBJECTS, phrase_vectors
from ...encoders import TextImageEncoder
from ...language.cues import SCALES


def _vectors(features: Features) -> dict[str, np.ndarray]:
    assert isinstance(features.encoder, TextImageEncoder)
    return phrase_vectors(features.encoder)


def axes(features: Features) -> dict[str, np.ndarray]:
    """By the reader's cue: toward that end of its scale, or toward that view from the others."""
    vectors = _vectors(features)

    def mean_of(cues: list[str]) -> np.ndarray:
        return np.asarray(np.mean([vectors[text] for cue in cues for text in ENDS[cue]], axis=0))

    opposites = {end: [other] for scale in SCALES for end, other in (scale, scale[::-1])}
    return {
        cue: standard(features.index, mean_of([cue]) - mean_of(others))
        for cue, others in (opposites | OTHER_VIEWS).items()
    }


def stock_directions(features: Features) -> np.ndarray:
    """What all phrases share, each kind of subject, each number of people or animals, the axes."""
    vectors = _vectors(features)
    known = Directions(vectors)
    directions = [known.generic, *(known.of(subject.phrase) for subject in SUBJECTS)]
    for kind in ("person", "animal", "thing"):
        counted = [[vectors[text] for text in s.counted] for s in SUBJECTS if s.kind == kind]
        by_number = np.mean(counted, axis=0)
        directions += list(by_number - by_number.mean(axis=0))
    scaled = [standard(features.index, direction) for direction in directions]
    return np.stack([*scaled, *axes(features).values()])
