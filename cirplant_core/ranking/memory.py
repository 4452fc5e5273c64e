"""The terms that earlier turns add. docs/ranking.md explains each.

They work with any composer, since each is that composer's own score or a cosine between pictures.
"""

import re
from collections.abc import Sequence

import numpy as np

from ..collection import Features
from ..composers import Composer
from ..composers.evidence import Evidence, Terms, deviations, standard
from ..encoders import unit
from ..language.reader import understand
from ..language.subjects import PREPOSITIONS, subject_of
from .composing import image_of
from .request import Request, Turn
from .weights import WEIGHTS, slid, weighted_sum

_JOINED_TURNS = 3
_FADE = 0.8  # The share of a turn's evidence that survives the next turn.
_PICK_SHARPNESS = 6.0  # Per cosine: how surely a person picks the result most like their goal.


def _softplus(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp(0, values))


class Memory:
    def __init__(self, composer: Composer, features: Features, request: Request) -> None:
        self._composer, self._features, self._request = composer, features, request
        self._gallery = composer.gallery(features)
        self._picks = [turn for turn in request.earlier if turn.pick]
        said = [turn for turn in request.earlier if turn.sentence]
        self._ages = [len(request.earlier) - request.earlier.index(turn) for turn in said]
        latest = understand(request.turn.sentence).wording.wanted
        joined = " ".join([*(turn.sentence for turn in said), latest][-_JOINED_TURNS:]).strip()
        self._latest, self._joined, *self._unwanted = self._words_alone(
            [latest, joined, *(f"no {thing}" for thing in request.unwanted)]
        )
        self._earlier = [self._evidence_on(turn) for turn in said]
        self._said = said
        self._has_latest = bool(latest)
        self._start = self._direction(self._picks[0]) if self._picks else None

    def _words_alone(self, texts: Sequence[str]) -> np.ndarray:
        """A query for each text, with as little of any picture in it as the composer allows."""
        composer, features = self._composer, self._features
        if composer.takes_words_alone:
            return composer.queries(features, None, texts)
        image = image_of(features, self._request.turn.reference)
        assert image
        texts = [*texts, ""]
        *queries, nothing = composer.queries(features, np.tile(image.feature, (len(texts), 1)), texts)
        return np.stack([*queries[:2], *(query - nothing for query in queries[2:])])

    def _evidence_on(self, turn: Turn) -> Evidence:
        """With that turn's own reference, since "younger" meant younger than it."""
        composer, features = self._composer, self._features
        image = image_of(features, turn.reference)
        if composer.takes_words_alone and not composer.weighs:
            image = None  # It has no other way to leave out the likeness to that picture.
        elif image is None and not composer.takes_words_alone:
            image = image_of(features, self._request.turn.reference)
        return composer.evidence(features, [image], [turn.sentence], 1)[0]

    def _direction(self, turn: Turn) -> np.ndarray | None:
        """What is particular to a turn's reference."""
        if (image := image_of(self._features, turn.reference)) is None:
            return None
        return unit(self._composer.project(self._features, image.feature) - self._gallery.mean)

    @property
    def queries(self) -> list[np.ndarray]:
        """Toward the pictures that these terms favour."""
        joined = standard(self._gallery, self._joined)
        if self._start is None:
            return [joined]
        return [joined, joined + standard(self._gallery, self._start) / 2]

    def terms(self, names: Sequence[str], vectors: np.ndarray) -> tuple[Terms, Terms]:
        """Those that hold in any case, and those that hold if the goal is still the same."""
        gallery, request = self._gallery, self._request
        always: Terms = {}
        if len(self._unwanted):
            lacks = np.stack([deviations(gallery, vectors, query) for query in self._unwanted])
            always["unwanted"] = -_softplus(-2 * lacks - 1).sum(axis=0)
        if not self._earlier:
            return always, {}
        here = self._direction(request.turn)
        if here is not None:
            ref = self._composer.project(self._features, image_of(self._features, request.turn.reference).feature)
            names, vectors = [*names, ""], np.vstack([vectors, ref])
        weights = slid(WEIGHTS["collection"], 1)
        def fit(evidence):
            terms = evidence.terms(names, vectors)
            terms.pop("hub", None)
            w = weights | slid(evidence.own_weights, 1)
            return weighted_sum(terms, w) / sum(w.get(n, 0) for n in ("query", "blend", "caption", "large words") if n in terms)
        fits = np.stack([fit(evidence) for evidence in self._earlier])
        fades = _FADE ** (np.array(self._ages) - 1)
        ones = np.ones(len(names))
        goal = {
            "joined": deviations(gallery, vectors, self._joined),
            "latest": deviations(gallery, vectors, self._latest) * self._has_latest,
            "earlier": fades @ fits,
            "mean earlier": fades @ fits / fades.sum(),
            "last": fits[-1],
            "weakest": fits.min(axis=0),
            "misses": -fades @ _softplus(2 * (1 - fits)) / 2,
        }
        if self._start is not None:
            # Reward likeness to the first reference, but do not penalise difference: the person
            # may have started from any picture.
            goal["start"] = _softplus(deviations(gallery, vectors, self._start) - 1)
        directions = unit(vectors - gallery.mean)
        if self._picks:
            goal["picks"] = sum(_FADE**age * self._choice(t, directions) for age, t in enumerate(self._picks[::-1])) * ones
            shown = {name for turn in self._picks for name in (*turn.shown, turn.pick)}
            goal["passed over"] = np.array([name in shown for name in names], float)
            past = [d for turn in self._picks if (d := self._direction(turn)) is not None]
            if past:
                cos = directions @ np.stack(past).T
                other = cos < 0.98
                z = np.stack([deviations(gallery, vectors, d) for d in past], 1)
                goal["trail"] = (z * other).sum(1) / np.maximum(other.sum(1), 1)
        reading = understand(request.turn.sentence)
        first = (re.findall(r"\w+", request.turn.sentence.lower()) or [""])[0]
        subject = subject_of(request.turn.sentence)
        earlier_q = unit(sum(standard(gallery, e.queries.get("caption", next(iter(e.queries.values())))) * f for e, f in zip(self._earlier, fades)))
        d = gallery._deviations
        cues = {
            "prior": 1, "relative": reading.is_relative, "revises": request.revises,
            "adds detail": first in PREPOSITIONS or first == "and",
            "contrasts": bool(reading.with_role("remove") or reading.with_role("replace") or re.search(r"\b(just|only|now|instead|but|more|less)\b", request.turn.sentence.lower())),
            "announces": bool(subject and subject.is_announced),
            "parts": len(reading.parts) - 1,
            "turns": fades.sum() - 1,
            "agreement": np.corrcoef(d @ earlier_q, d @ self._latest)[0, 1] * self._has_latest,
        }
        if here is not None:
            goal["likeness"] = deviations(gallery, vectors, here)
            goal["lapses"] = -fades @ np.clip(fits[:, -1:] - fits - 1, 0, 1)
            cues["reference fits earlier"] = goal["mean earlier"][-1]
            cues["reference fits latest"] = goal["latest"][-1]
            cues["stays near"] = 0 if self._start is None else here @ self._start
        goal |= {name: ones * value for name, value in cues.items()}
        if here is not None:
            goal = {name: values[:-1] for name, values in goal.items()}
        always |= {f"any {name}": goal[name] for name in ("mean earlier", "trail", "joined", "latest", "picks", "start", "lapses", "likeness") if name in goal}
        return always, goal

    def _choice(self, turn: Turn, directions: np.ndarray) -> np.ndarray | float:
        """How much likelier the pick was than the others shown, had each picture been the goal."""
        if turn.pick not in turn.shown:
            return 0.0
        shown = unit(self._gallery.vectors(turn.shown) - self._gallery.mean)
        appeal = _PICK_SHARPNESS * (directions @ shown.T)
        chosen = appeal[:, turn.shown.index(turn.pick)]
        return np.asarray(chosen - np.log(np.exp(appeal).mean(axis=1)))
