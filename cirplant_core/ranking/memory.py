"""The terms that earlier turns add. docs/ranking.md explains each.

They work with any composer, since each is that composer's own score or a cosine between pictures.
"""

from collections.abc import Sequence

import numpy as np

from ..collection import Features
from ..composers import Composer
from ..composers.evidence import Evidence, Terms, deviations, softplus, standard
from ..encoders import unit
from ..language.reader import understand
from ..language.subjects import adds_detail
from .references import image_of
from .request import Request, Turn
from .weights import per_deviation, weighted_sum, weights_for

_JOINED_SENTENCES = 3
_FADE = 0.6  # The share of a turn's evidence that survives the next turn.
_PICK_SHARPNESS = 6.0  # Per cosine: how surely a person picks the result most like their goal.
_SAME_PICTURE = 0.98  # A cosine.


class Memory:
    def __init__(
        self, composer: Composer, features: Features, request: Request, words: np.ndarray | None
    ) -> None:
        """`words` is the query for what the latest turn wants, if the composer has made one."""
        self._composer, self._features, self._request = composer, features, request
        self._gallery, turns = composer.gallery(features), request.earlier
        ages = [age for age, turn in enumerate(reversed(turns)) if turn.sentence][::-1]
        said = [turn for turn in turns if turn.sentence]
        latest = understand(request.turn.sentence).wording.wanted
        joined = " ".join([*(turn.sentence for turn in said), latest][-_JOINED_SENTENCES:])
        texts = [joined.strip(), *(f"no {thing}" for thing in request.unwanted)]
        queries = self._words_alone([*texts, latest] if words is None else texts)
        self._joined, *self._unwanted = queries[: len(texts)]
        self._latest = queries[-1] if words is None else words
        self._earlier, self._fades = [*map(self._evidence_on, said)], _FADE ** np.array(ages)
        self._picks = [turn for turn in turns if turn.pick]
        self._here = self._vector(request.turn)
        trail = (vector for turn in self._picks if (vector := self._vector(turn)) is not None)
        self._trail = [unit(vector - self._gallery.mean) for vector in trail]
        has_start = self._picks and self._picks[0].reference is not None
        self._start = self._trail[0] if has_start and self._trail else None

    def _words_alone(self, texts: Sequence[str]) -> np.ndarray:
        """A query for each text, with as little of any picture in it as the composer allows."""
        composer, features = self._composer, self._features
        if composer.takes_words_alone:
            return composer.queries(features, None, texts)
        image = image_of(features, self._request.turn.reference)
        assert image
        references = np.tile(image.feature, (len(texts) + 1, 1))
        *queries, wordless = composer.queries(features, references, [*texts, ""])
        return np.stack([queries[0], *(query - wordless for query in queries[1:])])

    def _evidence_on(self, turn: Turn) -> Evidence:
        """With that turn's own reference, since "younger" meant younger than it."""
        composer, features = self._composer, self._features
        image = image_of(features, turn.reference)
        if composer.takes_words_alone and not composer.weighs:
            image = None  # It has no other way to leave out the likeness to that picture.
        elif image is None and not composer.takes_words_alone:
            image = image_of(features, self._request.turn.reference)
        return composer.evidence(features, [image], [turn.sentence], 1)[0]

    def _vector(self, turn: Turn) -> np.ndarray | None:
        image = image_of(self._features, turn.reference)
        return None if image is None else self._composer.project(self._features, image.feature)

    @property
    def queries(self) -> list[np.ndarray]:
        """Toward the pictures that these terms favour."""
        joined = standard(self._gallery, self._joined)
        if self._start is None:
            return [joined]
        return [joined, joined + standard(self._gallery, self._start) / 2]

    def terms(self, names: Sequence[str], vectors: np.ndarray) -> tuple[Terms, Terms]:
        """The terms that count in any case, and those for the goal still being the same one."""
        gallery, here, request = self._gallery, self._here, self._request
        always: Terms = {}
        if len(self._unwanted):
            lacks = np.stack([deviations(gallery, vectors, query) for query in self._unwanted])
            always["unwanted"] = -softplus(-2 * lacks - 1).sum(axis=0)
        if not self._earlier:
            return always, {}
        always["joined"] = deviations(gallery, vectors, self._joined)
        directions = unit(vectors - gallery.mean)
        always |= self._along_the_trail(vectors, directions)
        # The reference is scored too, in the last column.
        scored = (names, vectors) if here is None else ([*names, ""], np.vstack([vectors, here]))
        fits = np.stack([_fit(evidence, *scored) for evidence in self._earlier])
        earlier = self._fades @ fits / self._fades.sum()
        seen = {name for turn in self._picks for name in (*turn.shown, turn.pick)}
        goal = {
            "earlier": earlier[: len(names)],
            "picks": self._picked_for(directions),
            "passed over": np.array([name in seen for name in names]),
        }
        if self._start is not None:
            # Reward likeness to the first reference, but do not penalise difference: the person
            # may have started from any picture.
            goal["start"] = softplus(deviations(gallery, vectors, self._start) - 1)
        cues = {
            "prior": 1.0,
            "adds a detail": adds_detail(request.turn.sentence),
            "revises": request.revises,
        }
        if here is not None:
            shortfall = np.clip(fits[:, -1:] - fits[:, :-1] - 1, 0, 1)
            always["lapses"] = -np.sqrt(self._fades) @ shortfall
            always["likeness again"] = deviations(gallery, vectors, here - gallery.mean)
            cues["reference fits earlier"] = earlier[-1]
            cues["reference fits latest"] = deviations(gallery, here[None], self._latest)[0]
        return always, goal | {name: np.full(len(names), cue) for name, cue in cues.items()}

    def _along_the_trail(self, vectors: np.ndarray, directions: np.ndarray) -> Terms:
        """Likeness to the earlier references, which tells more if the person keeps near them."""
        if not self._trail:
            return {}
        gallery = self._gallery
        likeness = np.stack([deviations(gallery, vectors, each) for each in self._trail], axis=1)
        # An earlier reference gets no credit for being like itself.
        others = directions @ np.stack(self._trail).T < _SAME_PICTURE
        trail = (likeness * others).sum(axis=1) / np.maximum(others.sum(axis=1), 1)
        if self._here is None:
            return {"trail": trail}
        return {
            "trail": trail,
            "circling": trail * (unit(self._here - gallery.mean) @ self._trail[0]),
        }

    def _picked_for(self, directions: np.ndarray) -> np.ndarray:
        """How much likelier each pick was than the others shown, had this picture been the goal."""
        gallery, total = self._gallery, np.zeros(len(directions))
        for age, turn in enumerate(reversed(self._picks)):
            if turn.pick in turn.shown:
                shown = unit(gallery.vectors(turn.shown) - gallery.mean)
                appeal = _PICK_SHARPNESS * (directions @ shown.T)
                picked = appeal[:, turn.shown.index(turn.pick)]
                total += _FADE ** (age / 2) * (picked - np.log(np.exp(appeal).mean(axis=1)))
        return total


def _fit(evidence: Evidence, names: Sequence[str], vectors: np.ndarray) -> np.ndarray:
    """How well each picture fits a turn's words, in standard deviations."""
    weights = weights_for("collection", evidence, slider=1)
    return weighted_sum(evidence.of_this_turn(names, vectors), weights) / per_deviation(
        evidence, weights
    )
