"""Stock phrases, whose vectors tell what a picture shows. Each encoder encodes them once.

The default encoder's vectors ship beside this file, under a hash of `PHRASES`. After any change to
the phrases or their order, run `python -m tools.phrases`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...encoders import TextImageEncoder, unit
from ...encoders.phrase_store import stored_vectors
from ...index import VectorIndex
from ...language.cues import SCALES
from ..blend import DIRECTION_PHRASES, GENERIC_PHRASES, Directions
from ..evidence import standardise

SHIPPED = Path(__file__).parent


class Subject(NamedTuple):
    """Something that a picture can be mainly of."""

    kind: str  # "person", "animal", "vehicle" or "thing".
    singular: str
    plural: str

    @property
    def phrase(self) -> str:
        return f"a photo of a {self.singular}"

    @property
    def count_phrases(self) -> list[str]:
        """For one, two, three and many of it."""
        return [
            f"one {self.singular}",
            f"two {self.plural}",
            f"three {self.plural}",
            f"a large group of {self.plural}",
        ]


def _listed(text: str) -> list[str]:
    return re.split(r",\s+", text)


def _subjects(kind: str, nouns: str) -> list[Subject]:
    """A noun's plural follows a slash, unless it just adds an s."""
    subjects = []
    for entry in _listed(nouns):
        singular, _, plural = entry.partition("/")
        subjects.append(Subject(kind, singular, plural or f"{singular}s"))
    return subjects


PERSON = Subject("person", "person", "people")
SUBJECTS = [
    PERSON,
    *_subjects("person", "man/men, woman/women, boy, girl, child/children, baby/babies"),
    *_subjects("animal", "dog, cat, horse, bird, cow, sheep/sheep, fish/fish, insect, wild animal"),
    *_subjects("vehicle", "car, bicycle, motorbike, boat, train, bus/buses, plane"),
    *_subjects(
        "thing",
        """flower, tree, building, statue, sign, fruit, vegetable, dish/dishes, cake, bottle, cup,
        vase, bowl, ball, toy, shoe, dress/dresses, shirt, bag, chair, book, box/boxes, landscape,
        room, object""",
    ),
]
_SUBJECT_PHRASES = [subject.phrase for subject in SUBJECTS]

COMMON_PLACES = _listed(
    """on a beach, in the snow, on grass, in a forest, on a city street, in a field,
    in the mountains, in the sea, on a lake, in a river, in a swimming pool, in a park, in a garden,
    in a playground, in a stadium, on a sports field, in a desert, on a road, on a dirt track,
    in a room, in a kitchen, in a restaurant, in a shop, on a stage, in a gym, at a skatepark,
    on rocks, at a market, in an office, on a table"""
)
PLACES = COMMON_PLACES + _listed(
    """on a pavement, on paving stones, on a patio, in a car park, on a forest path, on a bridge,
    on a pier, on a wooden floor, on a carpet, on a sofa, on a bed, in a bathroom, in a classroom,
    in a station, on a farm, in the mud, among fallen leaves, on ice, on a race track,
    on a tennis court, on a basketball court, at a fairground, by a waterfall, by a wall,
    on marble, in the water, in the waves, in white water, underwater, in the sky"""
)

HUMAN_ACTIVITIES = _listed(
    """riding a bicycle, riding a motorbike, riding a horse, riding a scooter, skateboarding,
    roller skating, ice skating, skiing, snowboarding, sledding, surfing, water skiing, kayaking,
    rowing a boat, sailing, fishing, climbing, rock climbing, climbing a tree, hiking, camping,
    on a swing, on a slide, on a trampoline, on a fairground ride, sitting on a bench,
    sitting on steps, sitting at a table, driving a car, playing soccer, playing football,
    playing basketball, playing baseball, playing tennis, playing hockey, playing golf,
    playing volleyball, playing cricket, doing martial arts, doing gymnastics, doing yoga,
    lifting weights, running a race, dancing, singing, playing the guitar, playing the piano,
    playing the drums, playing the violin, reading, writing, painting, using a computer,
    talking on a phone, taking a photo, cooking, eating, drinking, smoking, shopping, gardening,
    walking a dog, pushing a stroller, holding a baby, holding a sign, holding an umbrella,
    waving a flag, flying a kite, blowing bubbles, hugging, kissing, paragliding, diving"""
)
ANIMAL_ACTIVITIES = _listed(
    """catching a frisbee, carrying a stick, jumping over a hurdle, digging, flying, grazing"""
)
SHARED_ACTIVITIES = _listed("swimming, running, jumping, sleeping, playing with a ball")
ACTIVITIES = HUMAN_ACTIVITIES + ANIMAL_ACTIVITIES + SHARED_ACTIVITIES
# A picture that fits one of these best shows no activity to keep.
IDLE_POSES = _listed(
    "standing, sitting, walking, smiling, posing for a photo, looking around, lying down"
)

COLOURS = "black white brown grey red orange yellow green blue purple pink".split()
# A picture that scores high on many of these would score high on any sentence.
HUB_PHRASES = [
    *(f"a {subject.singular}" for subject in SUBJECTS[:20]),
    *COMMON_PLACES,
    *COLOURS,
    *_listed(
        """running, jumping, sitting, standing, walking, swimming, climbing, playing, riding,
        dancing, lying down, smiling, eating, sleeping, at night, at sunset, in daylight, close up,
        far away, from above, from behind, a crowd, two people, a hat, water, sky"""
    ),
]

# By the reader's cue, phrases for that end of a scale or for that view. A "|" separates them.
_CUE_PHRASES = {
    "closer": "a close-up photo|an extreme close-up of the subject, filling the frame|"
    "a close-up portrait",
    "farther": "a wide shot from far away|a tiny figure in the distance|a distant view",
    "brighter": "a bright photo|a photo in daylight",
    "darker": "a dark photo|a photo taken at night",
    "bigger": "something very big|a large, tall one",
    "smaller": "something very small|a tiny little one",
    "older": "an old person|a grown adult",
    "younger": "a young child|a little toddler",
    "paler": "light coloured|white and pale",
    "duskier": "dark coloured|black and dark",
    "higher": "high up in the air|very high above the ground",
    "lower": "low on the ground|down at ground level",
    "rougher": "rough, wild and churning|violent splashes",
    "calmer": "calm, still and smooth|peaceful",
    "wetter": "soaking wet|wet and dripping",
    "drier": "dry|dry and dusty",
    "fluffier": "fluffy and furry|long shaggy hair",
    "sleeker": "sleek and smooth|short smooth hair",
    "sharper": "a sharp, crisp photo|in perfect focus",
    "blurrier": "a blurry photo|motion blur, out of focus",
    "vivid": "vivid, saturated colours|a very colourful photo",
    "duller": "dull, muted colours|a grey, washed-out photo",
    "warmer": "warm golden light|warm orange tones",
    "cooler": "cold blue light|cool blue tones",
    "indoors": "a photo taken indoors|inside a room|the interior of a building",
    "outdoors": "a photo taken outdoors|outside|in the open air",
    "above": "seen from above|a high angle view, looking down",
    "below": "seen from below|a low angle view, looking up",
    "level": "at eye level",
    "front": "seen from the front|facing the camera",
    "back": "seen from behind|a rear view, facing away",
    "side": "seen from the side|a side view, in profile",
}
# Each end of a scale, such as "closer", and its other end.
OTHER_ENDS = {end: other for scale in SCALES for end, other in (scale, scale[::-1])}
# Each view, and the views from which it is told apart.
OTHER_VIEWS = {
    "indoors": ["outdoors"],
    "outdoors": ["indoors"],
    "above": ["below", "level"],
    "below": ["above", "level"],
    "front": ["back", "side"],
    "back": ["front"],
    "side": ["front", "back"],
}
AXIS_CUES = [*OTHER_ENDS, *OTHER_VIEWS]  # Those for which `cue_axis` has a query.


def as_caption(words: str) -> str:
    return f"a photo of {words}."


def _phrases_of(cues: Sequence[str]) -> list[str]:
    return [phrase for cue in cues for phrase in _CUE_PHRASES[cue].split("|")]


# These are also encoded as captions, to measure what "a photo of" adds to a vector.
_CAPTIONED_PHRASES = HUB_PHRASES[::3]
PHRASES = (
    *DIRECTION_PHRASES,
    *_SUBJECT_PHRASES,
    *HUB_PHRASES,
    *(as_caption(phrase) for phrase in _CAPTIONED_PHRASES),
    *_phrases_of(list(_CUE_PHRASES)),
    *(phrase for subject in SUBJECTS for phrase in subject.count_phrases),
    *PLACES[len(COMMON_PLACES) :],
    *ACTIVITIES,
    *IDLE_POSES,
)


def _load_vectors(encoder: TextImageEncoder, phrases: Sequence[str]) -> dict[str, np.ndarray]:
    vectors = stored_vectors(encoder, phrases, SHIPPED, partial(encoder.encode_texts, phrases))
    return dict(zip(phrases, vectors, strict=True))


@lru_cache(maxsize=4)
def phrase_vectors(encoder: TextImageEncoder) -> dict[str, np.ndarray]:
    """The vector of each stock phrase, loaded from its file once."""
    return _load_vectors(encoder, PHRASES)


@lru_cache(maxsize=4)
def generic_vectors(encoder: TextImageEncoder) -> dict[str, np.ndarray]:
    """The vectors of `GENERIC_PHRASES` alone, which are all that the larger encoder needs."""
    return _load_vectors(encoder, GENERIC_PHRASES)


def phrase_matrix(encoder: TextImageEncoder, phrases: Sequence[str]) -> np.ndarray:
    """The vectors of some stock phrases, as rows."""
    vectors = phrase_vectors(encoder)
    return np.stack([vectors[phrase] for phrase in phrases])


def best_phrase(encoder: TextImageEncoder, phrases: Sequence[str], picture: np.ndarray) -> int:
    """The position of the stock phrase that fits the picture best."""
    return int((phrase_matrix(encoder, phrases) @ picture).argmax())


def main_subject(encoder: TextImageEncoder, picture: np.ndarray) -> Subject:
    """What the picture is mainly of."""
    return SUBJECTS[best_phrase(encoder, _SUBJECT_PHRASES, picture)]


def cue_axis(encoder: TextImageEncoder, index: VectorIndex, cue: str) -> np.ndarray:
    """A query toward one end of a scale, or one view, that scores in standard deviations."""
    opposites = OTHER_VIEWS.get(cue) or [OTHER_ENDS[cue]]
    toward = phrase_matrix(encoder, _phrases_of([cue])).mean(axis=0)
    away = phrase_matrix(encoder, _phrases_of(opposites)).mean(axis=0)
    return standardise(index, toward - away)


def estimate_from_caption(encoder: TextImageEncoder, text: str) -> np.ndarray:
    """Nearly the text's own vector: that of "a photo of TEXT", less what those three words add.

    A turn needs both vectors, and each pass of the encoder takes a third of its time.
    """
    vectors = phrase_vectors(encoder)
    differences = [vectors[as_caption(phrase)] - vectors[phrase] for phrase in _CAPTIONED_PHRASES]
    caption = encoder.encode_texts([as_caption(text)])[0]
    return unit(caption - np.mean(differences, axis=0))


def thing_queries(encoder: TextImageEncoder, things: Sequence[str]) -> np.ndarray:
    """For each of these words, the direction of the pictures and parts that show it."""
    captions = encoder.encode_texts([as_caption(thing) for thing in things])
    directions = Directions(phrase_vectors(encoder) | dict(zip(things, captions, strict=True)))
    return np.stack([directions.of_thing(thing) for thing in things])
