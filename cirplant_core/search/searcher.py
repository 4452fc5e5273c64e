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
from ..ranking import Ranker, Ranking, Request, Scope, Turn, Upload, Where
from .folders import subfolder_named, subfolders
from .inputs import Reference, admit, check_request, clean_sentence
from .labels import Label, Said, label_masks, read_sentence
from .labels.label import Masks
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
        self.pictures, self.composer = collection, open_composer(composer, on=location)
        self.reads_filters = True  # Whether a sentence's dates, places and labels are looked up.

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
        collection = self.pictures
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
        where = (asked := where or Where()).narrowed(said.where)
        where = replace(where, folder=subfolder_named(collection, where.folder))
        labels = [label for label in said.labels if not (asked.place and label.role == "place")]
        scope = self.scope(ranker.features, where, within, labels=labels)
        hits = self.rank(ranker, scope, k).hits
        for notice in (*said.unmet, *self.notices(ranker, scope, hits)):
            log.warning("%s", notice)
        if counted := self.tally(ranker, scope):
            log.warning("%s", counted)
        return hits

    def filters_in(
        self,
        sentence: str,
        reference: str | Upload | None,
        today: date | None = None,
        *,
        has_upload: bool = False,
        sought: Sequence[str] = (),
    ) -> Said:
        collection = self.pictures
        if not (self.reads_filters and isinstance(collection, Collection)) or collection.dataset:
            return Said(sentence)
        return read_sentence(
            collection,
            sentence,
            reference if isinstance(reference, str) else None,
            today=today or date.today(),
            has_reference=has_upload or reference is not None,
            sought=sought,
        )

    def features(self) -> Features:
        """The pictures as they are now, in the composer's space."""
        if isinstance(self.pictures, Features):
            return self.pictures
        return self.composer.features_of(self.pictures)

    def _known(self, features: Features) -> WhenAndWhere:
        assert isinstance(self.pictures, Collection)
        return self.pictures.when_and_where(features.index)

    def scope(
        self,
        features: Features,
        where: Where,
        within: Sequence[str] | None = None,
        rejected: Sequence[str] = (),
        labels: Sequence[Label] = (),
    ) -> Scope:
        index, masks = features.index, Masks()
        if labels and isinstance(self.pictures, Collection):
            masks = label_masks(self.pictures.labels(index), labels)
        admitted = where.admitted(index, partial(self._known, features), masks.name_the_place)
        if masks.allowed is not None:
            admitted = masks.allowed if admitted is None else admitted & masks.allowed
        is_listing = bool(labels) or where.has_date_or_place
        return Scope(within, where, admitted, rejected, masks.named, masks.tagged, is_listing)

    def rank(self, ranker: Ranker, scope: Scope, k: int, *, spare: int = 0) -> Ranking:
        """Rank the scope. Given only filters and labels, list the newest pictures first."""
        if not (ranker.request.is_blank and scope.can_be_listed):
            return ranker.rank(scope, k, spare=spare)
        k += spare
        index, left_out = ranker.features.index, ranker.left_out(scope)
        rows = newest(self._known(ranker.features), scope.admitted)
        if scope.within is not None:
            rows = rows[np.isin(rows, index.rows(scope.within))]
        scores = np.zeros(len(index), np.float32)
        for share, matched in ((1, scope.named), (0.5, scope.tagged)):
            scores += 0 if matched is None else share * matched
        matches, others = rows[scores[rows] > 0], rows[scores[rows] == 0]
        rows = np.concatenate([matches[np.argsort(-scores[matches], kind="stable")], others])
        hits = (Hit(index.names[row], float(scores[row])) for row in rows[: k + len(left_out)])
        return Ranking([hit for hit in hits if hit.id not in left_out][:k])

    def tally(self, ranker: Ranker, scope: Scope) -> str:
        """What a filter of dates or places leaves, in words. Empty if there is none."""
        if scope.admitted is None or not scope.where.has_date_or_place:
            return ""
        features = ranker.features
        return tally(scope.where, scope.admitted, features.index, self._known(features))

    def notices(self, ranker: Ranker, scope: Scope, hits: list[Hit]) -> list[str]:
        notices = notices_for(ranker, [] if scope.is_labelled else hits)
        folder = composed(scope.where.folder.strip("/"))
        if folder and not hits and folder not in subfolders(ranker.features.index):
            notices.append(f"No picture is in a subfolder “{folder}”.")
        if scope.within is None and (own := self.composer.notice(ranker.features)):
            notices.append(own)
        if isinstance(self.pictures, Collection) and self.pictures.progress:
            notices.append(
                f"Indexing is under way, so these results are partial: they are from the "
                f"{len(ranker.gallery):,} pictures done so far."
            )
        return notices
