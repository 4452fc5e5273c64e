"""One search of a collection: what was typed becomes a request and a scope for the ranker."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np

from ..collection import Collection, Features
from ..collection.details import WhenAndWhere
from ..composers import WEIGHT, Composer, open_composer
from ..datasets import Location
from ..errors import CirplantError, log
from ..index import Hit, composed
from ..language.phrases import phrases_in
from ..language.reader import LEADS, understand
from ..ranking import (
    Explainer,
    Explanation,
    Ranker,
    Ranking,
    Request,
    Scope,
    Turn,
    Upload,
    Where,
    Wish,
)
from .inputs import Reference, check_request, clean_sentence, resolve_reference
from .labels import Label, Masks, ParsedSentence, label_masks, parse_sentence
from .listing import filter_tally, newest_rows, resolve_subfolder, subfolders
from .match_quality import unmatched_words

_TAGGED_SCORE = 0.5  # In a listing, where each "named" label scores 1.
# To explain a picture, a page is ranked, and then ever more until it is among them.
_FIRST_DEPTH = 12
_DEEPER = 8


class _Prepared(NamedTuple):
    ranker: Ranker
    scope: Scope
    parsed: ParsedSentence


class Searcher:
    """Searches a collection with one composer, which is the default one unless another is given.

    It keeps nothing between searches, so threads may share one. Members that docs/python.md leaves
    out are internal. Evaluation uses those, and gives a dataset's `Features` for a collection.
    """

    def __init__(
        self, collection: Collection | Features, composer: Location | Composer | None = None
    ) -> None:
        if not isinstance(collection, Collection | Features):
            raise CirplantError(f"{collection!r} is not a Collection. Use Collection.open(folder).")
        location = collection.location if isinstance(collection, Collection) else ""
        self.pictures = collection
        self.composer = open_composer(composer, on=location)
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
        """Return the best k hits, never the reference itself. Notices about them go to the log.

        `reference` is an id, a path or an image, and `sentence` says what should differ from it.
        `within` names the only ids to rank, and `where` filters by folder, date and place.
        `weight` runs from 0, for the picture alone, to 1, for the words alone.
        """
        check_request(k, weight)
        ranker, scope, parsed = self._prepare(reference, sentence, within, where, weight)
        hits = self.rank(ranker, scope, k).hits
        for notice in (*parsed.unmet, *self.notices(ranker, scope, hits)):
            log.warning("%s", notice)
        tally = self.tally(ranker, scope)
        if tally:
            log.warning("%s", tally)
        return hits

    def explain(
        self,
        reference: Reference,
        sentence: str,
        id: str,
        *,
        within: Iterable[str] | None = None,
        where: Where | None = None,
        weight: float | None = None,
    ) -> Explanation:
        """Return the picture's rank in that `search`, and what lifted or sank it."""
        check_request(1, weight)
        ranker, scope, parsed = self._prepare(reference, sentence, within, where, weight)
        assert isinstance(self.pictures, Collection)
        names = _stored_ids(self.pictures, [id])
        return self.explain_each(ranker, scope, names, _wishes_in(parsed.rest))[0]

    def explain_each(
        self, ranker: Ranker, scope: Scope, names: Sequence[str], wishes: Sequence[Wish]
    ) -> list[Explanation]:
        """Rank once, as deep as these pictures lie, and explain each."""
        left_out = ranker.left_out(scope)
        for name, row in zip(names, ranker.gallery.rows(names), strict=True):
            if name in left_out:
                cause = "it is the reference, a copy of that, or a picture that you marked"
            elif scope.within is not None and name not in scope.within:
                cause = "it is not one of the pictures that are being compared"
            elif scope.admitted is not None and not scope.admitted[row]:
                cause = "a filter leaves it out"
            else:
                continue
            raise CirplantError(f"{name!r} is not among the results, because {cause}.")
        depth = _FIRST_DEPTH
        while True:
            ranking = self.rank(ranker, scope, depth)
            if {hit.id for hit in ranking.hits} >= set(names) or depth >= len(ranker.gallery):
                break
            depth *= _DEEPER
        explainer = Explainer(ranker, scope, ranking, wishes)
        return [explainer.explain(name) for name in names]

    def _prepare(
        self,
        reference: Reference,
        sentence: str,
        within: Iterable[str] | None,
        where: Where | None,
        weight: float | None,
    ) -> _Prepared:
        collection = self.pictures
        assert isinstance(collection, Collection)
        if not isinstance(where, Where | None):
            raise CirplantError(f"{where!r} is not a filter. Give one such as Where(folder=...).")
        collection.catch_up()
        within_ids = None if within is None else _stored_ids(collection, within)
        id_or_upload = resolve_reference(collection, reference)
        parsed = self.parse(clean_sentence(sentence), id_or_upload)

        turn = Turn(id_or_upload, parsed.rest)
        request = Request(turn, weight=WEIGHT if weight is None else weight)
        ranker = Ranker(self.composer, self.features(), request)

        given = where or Where()
        where = given.narrowed(parsed.where)
        where = replace(where, folder=resolve_subfolder(collection, where.folder))
        # A place's label lets pictures through the place filter, which must not loosen a given one.
        labels = [label for label in parsed.labels if not (given.place and label.role == "place")]
        scope = self.scope(ranker.features, where, within_ids, labels=labels)
        return _Prepared(ranker, scope, parsed)

    def parse(
        self,
        sentence: str,
        reference: str | Upload | None,
        today: date | None = None,
        *,
        has_upload: bool = False,
        sought: Sequence[str] = (),
    ) -> ParsedSentence:
        """Split a sentence's dates, places and labels from the words for the composer.

        `sought` are the people whom earlier turns asked for.
        """
        collection = self.pictures
        if not (self.reads_filters and isinstance(collection, Collection)) or collection.dataset:
            return ParsedSentence(sentence)
        return parse_sentence(
            collection,
            sentence,
            reference if isinstance(reference, str) else None,
            today=today or date.today(),
            has_reference=has_upload or reference is not None,
            sought=sought,
        )

    def features(self) -> Features:
        """Return a snapshot of the pictures' vectors, in the composer's space."""
        if isinstance(self.pictures, Features):
            return self.pictures
        return self.composer.features_of(self.pictures)

    def _when_and_where(self, features: Features) -> WhenAndWhere:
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
        """Return the pictures of a snapshot that may be results, and those that labels favour."""
        masks = Masks()
        if labels and isinstance(self.pictures, Collection):
            masks = label_masks(self.pictures.labels(features.index), labels)
        when_and_where = partial(self._when_and_where, features)
        admitted = where.admitted(features.index, when_and_where, masks.name_the_place)
        if masks.allowed is not None:
            admitted = masks.allowed if admitted is None else admitted & masks.allowed
        return Scope(
            within=within,
            where=where,
            admitted=admitted,
            rejected=rejected,
            named=masks.named,
            tagged=masks.tagged,
            can_be_listed=bool(labels) or where.has_date_or_place,
        )

    def rank(self, ranker: Ranker, scope: Scope, k: int, *, spare: int = 0) -> Ranking:
        """Rank the scope, and return its best k, with up to `spare` more.

        With only filters and labels to go by, the scope is listed instead.
        """
        if ranker.request.is_blank and scope.can_be_listed:
            return self._list(ranker, scope, k + spare)
        return ranker.rank(scope, k, spare=spare)

    def _list(self, ranker: Ranker, scope: Scope, k: int) -> Ranking:
        """The pictures that match the most labels come first, and among equals the newest."""
        index = ranker.features.index
        left_out = ranker.left_out(scope)
        rows = newest_rows(self._when_and_where(ranker.features), scope.admitted)
        if scope.within is not None:
            rows = rows[np.isin(rows, index.rows(scope.within))]

        scores = np.zeros(len(index), np.float32)
        if scope.named is not None:
            scores += scope.named
        if scope.tagged is not None:
            scores += _TAGGED_SCORE * scope.tagged
        matching = rows[scores[rows] > 0]
        matching = matching[np.argsort(-scores[matching], kind="stable")]
        others = rows[scores[rows] == 0]

        best_rows = np.concatenate([matching, others])[: k + len(left_out)]
        hits = [Hit(index.names[row], float(scores[row])) for row in best_rows]
        return Ranking([hit for hit in hits if hit.id not in left_out][:k])

    def tally(self, ranker: Ranker, scope: Scope) -> str:
        """Say what a filter of dates or places leaves. Returns "" if there is no such filter."""
        if scope.admitted is None or not scope.where.has_date_or_place:
            return ""
        known = self._when_and_where(ranker.features)
        return filter_tally(scope.where, scope.admitted, ranker.features.index, known)

    def notices(self, ranker: Ranker, scope: Scope, hits: list[Hit]) -> list[str]:
        """Return what a person should be told about these hits, one sentence or two each."""
        notices = []
        sentence = ranker.request.turn.sentence
        if sentence and ranker.composer.is_truncated(ranker.features, sentence):
            notices.append("The sentence is longer than the model reads, so its end was cut.")

        if hits and not scope.is_labelled:
            words = unmatched_words(ranker, hits)
            if words:
                notices.append(f"Nothing here matches “{words}” well. These are the closest.")

        folder = composed(scope.where.folder.strip("/"))
        if folder and not hits and folder not in subfolders(ranker.features.index):
            notices.append(f"No picture is in a subfolder “{folder}”.")

        if scope.within is None:
            composer_notice = self.composer.notice(ranker.features)
            if composer_notice:
                notices.append(composer_notice)

        if isinstance(self.pictures, Collection) and self.pictures.progress:
            notices.append(
                f"Indexing is under way, so these results are partial: they are from the "
                f"{len(ranker.gallery):,} pictures done so far."
            )
        return notices


def _stored_ids(collection: Collection, names: Iterable[str]) -> list[str]:
    """Raises for a name that the collection lacks."""
    if isinstance(names, str):
        names = [names]
    return [collection.index.stored_name(name) or collection.entry(name).id for name in names]


def _wishes_in(sentence: str) -> list[Wish]:
    wishes = []
    for part in understand(sentence).parts:
        if part.role == "change":
            wishes += [Wish(phrase, phrase) for phrase in phrases_in(part.text)]
        else:
            wishes.append(Wish(LEADS[part.role] + part.text, part.text, part.role == "keep"))
    return list(dict.fromkeys(wishes))
