"""A search of a collection: what was typed becomes a request and a scope for the ranker."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np

from ..collection import Collection, Features
from ..collection.details import WhenAndWhere
from ..composers import WEIGHT, Composer, open_composer
from ..datasets import Location
from ..errors import CirplantError, log
from ..index import Hit, composed
from ..language.filters import Filters, read_filters
from ..ranking import Ranker, Ranking, Request, Scope, Turn, Upload, Where
from .folders import subfolder_named, subfolders
from .inputs import Reference, admit, check_request, clean_sentence
from .notices import notices_for
from .pages import newest, tally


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
        request = Request(Turn(shown, said.rest), weight=WEIGHT if weight is None else weight)
        ranker = Ranker(self.composer, self.features(), request)
        where = (where or Where()).narrowed(said.after, said.before, said.place)
        where = replace(where, folder=subfolder_named(collection, where.folder))
        scope = self.scope(ranker.features, where, within)
        hits = self.rank(ranker, scope, k).hits
        for notice in (*said.unmet, *self.notices(ranker, scope, hits)):
            log.warning("%s", notice)
        if counted := self.tally(ranker, scope):
            log.warning("%s", counted)
        return hits

    def filters_in(
        self, sentence: str, reference: str | Upload | None, today: date | None = None
    ) -> Filters:
        collection = self._pictures
        if not (self.reads_filters and isinstance(collection, Collection)) or collection.dataset:
            return Filters(sentence)
        about = collection.descriptions.of(reference if isinstance(reference, str) else "")
        return read_filters(sentence, collection.when_and_where(), about, today or date.today())

    def features(self) -> Features:
        """The pictures as they are now, in the composer's space."""
        if isinstance(self._pictures, Features):
            return self._pictures
        return self.composer.features_of(self._pictures)

    def _known(self, features: Features) -> WhenAndWhere:
        assert isinstance(self._pictures, Collection)
        return self._pictures.when_and_where(features.index)

    def scope(
        self,
        features: Features,
        where: Where,
        within: Sequence[str] | None = None,
        rejected: Sequence[str] = (),
    ) -> Scope:
        admitted = where.admitted(features.index, partial(self._known, features))
        return Scope(within, where, admitted, rejected)

    def rank(self, ranker: Ranker, scope: Scope, k: int) -> Ranking:
        """Rank the scope. Given only a date or a place, list the newest pictures first."""
        if not (ranker.request.is_blank and scope.where.has_date_or_place):
            return ranker.rank(scope, k)
        index, left_out = ranker.features.index, ranker.left_out(scope)
        rows = newest(self._known(ranker.features), scope.admitted)
        if scope.within is not None:
            rows = rows[np.isin(rows, index.rows(scope.within))]
        names = (index.names[row] for row in rows[: k + len(left_out)])
        return Ranking([Hit(name, 0.0) for name in names if name not in left_out][:k])

    def tally(self, ranker: Ranker, scope: Scope) -> str:
        """What a filter of dates or places leaves, in words. Empty if there is none."""
        if scope.admitted is None or not scope.where.has_date_or_place:
            return ""
        features = ranker.features
        return tally(scope.where, scope.admitted, features.index, self._known(features))

    def notices(self, ranker: Ranker, scope: Scope, hits: list[Hit]) -> list[str]:
        notices = notices_for(ranker, hits)
        folder = composed(scope.where.folder.strip("/"))
        if folder and not hits and folder not in subfolders(ranker.features.index):
            notices.append(f"No picture is in a subfolder “{folder}”.")
        if scope.within is None and (own := self.composer.notice(ranker.features)):
            notices.append(own)
        if isinstance(self._pictures, Collection) and self._pictures.progress:
            notices.append(
                f"Indexing is under way, so these results are partial: they are from the "
                f"{len(ranker.gallery):,} pictures done so far."
            )
        return notices
