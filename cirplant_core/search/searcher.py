"""The one place where results are chosen and ordered, whoever asks."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from ..collection import Collection, Features
from ..collection.details import WhenAndWhere
from ..composers import WEIGHT, Composer, open_composer
from ..datasets import Location
from ..encoders import unit
from ..errors import CirplantError, log
from ..index import Hit, VectorIndex
from ..language.filters import Filters, read_filters
from .browsing import newest, tally
from .notices import notices_for
from .question import Question, Reference, Scoring, Upload, admit, check_request, clean_sentence
from .reranking import reranked_scores
from .scope import Scope, Where

_SINKS_FROM = 0.8  # Pictures at least this like a rejected one sink with it.
_ROOM_TO_SINK = 50
_LOOKED_AT_ON_DEMAND = 100
# After even a small product, BLAS's threads spin for a while and halve the encoder's speed.
one_blas_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
TieBreak = Callable[[str], Any]


class Ranking(NamedTuple):
    """The best hits, and all the pictures that were scored on the way to them."""

    hits: list[Hit]
    places: np.ndarray = np.empty(0, int)
    scores: np.ndarray = np.empty(0)
    scoring: Scoring | None = None


class Searcher:
    """Keeps nothing between searches, so threads may share one.

    Members that docs/python.md leaves out are internal. Evaluation gives a dataset's `Features`
    in place of a collection, and uses those.
    """

    def __init__(
        self, collection: Collection | Features, composer: Location | Composer | None = None
    ) -> None:
        if not isinstance(collection, Collection | Features):
            raise CirplantError(f"{collection!r} is not a Collection. Use Collection.open(folder).")
        location = collection.location if isinstance(collection, Collection) else ""
        self._pictures, self.composer = collection, open_composer(composer, on=location)
        self.reads_filters = True  # Whether dates and places in a sentence count as filters.

    def search(
        self,
        reference: Reference = None,
        sentence: str = "",
        k: int = 12,
        *,
        within: Iterable[str] | None = None,
        where: Where | None = None,
        weight: float | None = None,
    ) -> list[Hit]:
        """The best k, never the reference. Notices about them go to the log."""
        check_request(k, weight)
        collection = self._pictures
        assert isinstance(collection, Collection)
        if not isinstance(where, Where | None):
            raise CirplantError(f"{where!r} is not a filter. Give one such as Where(folder=...).")
        collection.catch_up()
        if within is not None:
            named = [within] if isinstance(within, str) else within
            within = [collection.index.stored_name(n) or collection.entry(n).id for n in named]
        shown = admit(collection, reference)
        said = self.filters_in(clean_sentence(sentence), shown)
        question = self.question(shown, said.rest, WEIGHT if weight is None else weight)
        scope = Scope(within, (where or Where()).narrowed(said.after, said.before, said.place))
        hits = self.rank(question, scope, k)
        for notice in (*said.unmet, *self.notices(question, scope, hits)):
            log.warning("%s", notice)
        if counted := self.tally(question, scope):
            log.warning("%s", counted)
        return hits

    def filters_in(self, sentence: str, reference: str | Upload | None) -> Filters:
        collection = self._pictures
        if not (self.reads_filters and isinstance(collection, Collection)) or collection.dataset:
            return Filters(sentence)
        about = collection.descriptions.of(reference if isinstance(reference, str) else "")
        return read_filters(sentence, collection.when_and_where(), about, date.today())

    def _known(self, question: Question) -> WhenAndWhere:
        assert isinstance(self._pictures, Collection)
        return self._pictures.when_and_where(question.features.index)

    def admitted(self, question: Question, scope: Scope) -> np.ndarray | None:
        return scope.admitted(question.features.index, partial(self._known, question))

    def features(self) -> Features:
        """The pictures as they are now, in the composer's space."""
        if isinstance(self._pictures, Features):
            return self._pictures
        return self.composer.features_of(self._pictures)

    def question(
        self, reference: str | Upload | None, sentence: str, weight: float = WEIGHT
    ) -> Question:
        return Question(self.composer, self.features(), reference, sentence, weight)

    def rank(
        self, question: Question, scope: Scope, k: int, *, tie_break: TieBreak | None = None
    ) -> list[Hit]:
        """The best k."""
        return self.ranking(question, scope, k, tie_break=tie_break).hits

    def ranking(
        self,
        question: Question,
        scope: Scope,
        k: int,
        *,
        scoring: Callable[[], Scoring | None] = lambda: None,
        breadth: int = 0,
        tie_break: TieBreak | None = None,
    ) -> Ranking:
        """`scoring` may make something to take the place of the question's query.

        At least `breadth` pictures are scored, if there are so many.
        """
        gallery, left_out = question.gallery, left_out_of(question, scope)
        wanted = max(k, self.composer.rerank_depth) if self.composer.reranks else k
        depth, admitted = wanted + len(left_out), self.admitted(question, scope)
        chosen: Scoring = question

        def find(queries: np.ndarray, depth: int) -> np.ndarray:
            return gallery.shortlist(queries, max(depth, breadth), admitted)

        if question.is_blank and scope.where.has_date_or_place:
            return Ranking(self._newest(question, scope, k))
        if scope.within is not None:
            places, vectors = scope.members(gallery, admitted)
            if not len(places):
                return Ranking([])
            if len(places) <= _LOOKED_AT_ON_DEMAND:
                self.composer.look_at(question.features, [gallery.names[p] for p in places])
            scores = question.scores_of(gallery, places, vectors)
        elif len(gallery) if admitted is None else admitted.any():
            with one_blas_thread():
                chosen = scoring() or question
                room = _ROOM_TO_SINK if scope.rejected and chosen is question else 0
                places = chosen.shortlist(find, depth + room)
                scores = chosen.scores(gallery, places)
                if scope.rejected and scope.sink_lookalikes:
                    scores = scores - np.ptp(scores) * _likeness(gallery, places, scope)
        else:
            return Ranking([])
        scores = np.nan_to_num(scores, nan=-np.inf)  # As from a training run that diverged.
        scored = places, scores
        if len(scores) > depth:
            contenders = scores >= np.partition(scores, -depth)[-depth]
            places, scores = places[contenders], scores[contenders]
        names = [gallery.names[place] for place in places]
        hits = [hit for hit in _ordered(names, scores, tie_break) if hit.id not in left_out][
            :wanted
        ]
        _require_intact(question, hits)
        if self.composer.reranks and hits:
            names = [hit.id for hit in hits]
            scores = reranked_scores(question, names, np.array([hit.score for hit in hits]))
            hits = _ordered(names, scores, tie_break)
        return Ranking(hits[:k], *scored, chosen)

    def _newest(self, question: Question, scope: Scope, k: int) -> list[Hit]:
        index, left_out = question.features.index, left_out_of(question, scope)
        places = newest(self._known(question), self.admitted(question, scope))
        if scope.within is not None:
            places = places[np.isin(places, index.places(scope.within))]
        names = (index.names[place] for place in places[: k + len(left_out)])
        return [Hit(name, 0.0) for name in names if name not in left_out][:k]

    def count(self, question: Question, scope: Scope) -> int:
        """How many pictures may answer."""
        index, admitted = question.features.index, self.admitted(question, scope)

        def among(names: Iterable[str]) -> int:
            places = index.places(names)
            return len(places) if admitted is None else int(admitted[places].sum())

        if scope.within is not None:
            return among(set(scope.within) - left_out_of(question, scope))
        everything = len(index) if admitted is None else int(np.count_nonzero(admitted))
        return everything - among(left_out_of(question, scope))

    def tally(self, question: Question, scope: Scope) -> str:
        """What a filter of dates or places leaves, in words. Empty if there is none."""
        admitted, where = self.admitted(question, scope), scope.where
        if admitted is None or not where.has_date_or_place:
            return ""
        return tally(where, admitted, self._known(question))

    def notices(self, question: Question, scope: Scope, hits: list[Hit]) -> list[str]:
        notices = notices_for(question, hits)
        if scope.within is None and (own := self.composer.notice(question.features)):
            notices.append(own)
        if isinstance(self._pictures, Collection) and self._pictures.progress:
            notices.append(
                f"Indexing is under way, so these results are partial: they are from the "
                f"{len(question.gallery):,} pictures done so far."
            )
        return notices


def left_out_of(question: Question, scope: Scope) -> set[str]:
    shown = question.reference
    name = shown.cut_from if isinstance(shown, Upload) else shown
    reference = [name] if name else []
    if scope.within is not None:
        return set(reference)
    return question.features.index.copies_of([*reference, *scope.rejected])


def _likeness(gallery: VectorIndex, places: np.ndarray, scope: Scope) -> np.ndarray:
    """From 0 for a picture unlike the rejected ones to 1 for a copy."""
    rejected = unit(gallery.vectors(scope.rejected) - gallery.mean)
    closest = (unit(gallery.at(places) - gallery.mean) @ rejected.T).max(axis=1)
    return np.asarray(np.maximum(closest - _SINKS_FROM, 0) / (1 - _SINKS_FROM))


def _ordered(names: list[str], scores: np.ndarray, tie_break: TieBreak | None) -> list[Hit]:
    hits = list(map(Hit, names, scores.tolist()))
    return sorted(hits, key=lambda hit: (-hit.score, tie_break(hit.id) if tie_break else 0))


def _require_intact(question: Question, hits: list[Hit]) -> None:
    """Opening a collection mends zeroed vectors. This catches damage done since."""
    names = [hit.id for hit in hits]
    if isinstance(question.reference, str):
        names.append(question.reference)
    if not question.features.index.vectors(names).any(axis=1).all():
        raise CirplantError(
            "Some stored vectors have been overwritten with zeros. Start cirplant again, and it "
            "encodes those pictures afresh."
        )
