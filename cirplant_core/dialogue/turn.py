"""The turn that a dialogue stands at: its results, and what to suggest next."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np

from ..collection import Collection, Features, collection_features
from ..errors import CirplantError
from ..index import Hit
from ..ranking import Ranker, Ranking, Request, Scope, Taps, Turn, Upload, Where
from ..ranking.phrases.presence import Presence
from ..ranking.phrases.vocabulary import numbered
from ..ranking.ranker import one_blas_thread
from ..ranking.references import image_of
from ..search import Searcher
from ..search.inputs import part_of
from ..search.labels import Label
from ..storage.files import content_hash
from .actions import Contenders, Results, Understood
from .filters import in_force, labels_for
from .history import History
from .picture import Picture
from .picture_ids import current_ids, file_bytes, picture_of
from .requests import REMEMBERED_TURNS, Remembered, latest_sentence, notes_of, remembered
from .suggestions import Suggestion, offer, ruled_out

_CONTENDERS = 200


class CurrentTurn:
    def __init__(
        self,
        collection: Collection,
        searcher: Searcher,
        history: History,
        upload: Callable[[str], bytes],
    ) -> None:
        self._collection, self._searcher, self._upload = collection, searcher, upload
        self._history, (self._said, self._sentence) = history, latest_sentence(history)
        # Read before the snapshot, so that results are never taken for more complete than they are.
        self._indexing = collection.progress is not None
        self._features = searcher.features()

    def _ids(self, pictures: Iterable[Picture | None]) -> list[str]:
        index = self._features.index
        return [name for name in current_ids(self._collection, pictures) if name in index]

    def _found(self, picture: Picture | None) -> str | Upload | None:
        if picture is None:
            return None
        if picture.id is None:
            whole, name = Upload(picture.hash, partial(self._upload, picture.hash)), None
        elif name := next(iter(self._ids([picture])), None):
            whole = Upload(picture.hash, partial(file_bytes, self._collection, name))
        else:
            return None
        return part_of(whole, picture.box, name) if picture.box else name or whole

    @cached_property
    def turn(self) -> Turn:
        history, composer, sentence = self._history, self._searcher.composer, self._sentence
        picture = history.reference
        reference = self._found(picture)
        can_do_without = composer.takes_words_alone if sentence else history.step.sentence
        if picture and reference is None and not can_do_without and len(self._features.index):
            raise CirplantError(
                f"The reference {picture.id!r} is missing from the collection. Put it back, or "
                "pick another."
            )
        return Turn(reference, sentence)

    @cached_property
    def ranker(self) -> Ranker:
        history, settings, memory = self._history, self._history.settings, Remembered()
        # Every pinned picture has been seen, so memory and taps have nothing to tell them apart by.
        if (
            settings.memory
            and settings.weight
            and history.steps[self._said].sentence
            and not history.pins
        ):
            memory = remembered(history, self._said, self._found, self._ids)
        request = Request(self.turn, *memory, self._taps(), settings.weight)
        return Ranker(self._searcher.composer, self._features, request)

    def _taps(self) -> Taps | None:
        choices = [each for step, each in self._history.choices().items() if step > self._said]
        passed = self._history.passed_phrases()
        if self._history.pins or not (choices or passed):
            return None
        shown = self._ids(picture for choice in choices for picture in choice.among)
        return Taps(self._own_features, [choice.phrase for choice in choices], passed, shown)

    @cached_property
    def _own_features(self) -> Features:
        is_own = self._features.encoder is self._collection.encoder
        return self._features if is_own else collection_features(self._collection)

    @cached_property
    def scope(self) -> Scope:
        history = self._history
        scope = partial(self._searcher.scope, self._features, labels=self._labels)
        if history.pins:
            return scope(Where(), within=self._ids(history.pins))
        return scope(self._where, rejected=self._ids(history.step.marks.rejected))

    @cached_property
    def _labels(self) -> list[Label]:
        return labels_for(self._history) if self._searcher.reads_filters else []

    @cached_property
    def _where(self) -> Where:
        chosen = self._history.settings.folder
        folder = chosen and (self._collection.resolve_folder(chosen) or chosen)
        if self._searcher.reads_filters:
            return in_force(self._history).where(folder)
        return Where(folder=folder)

    @cached_property
    def basis(self) -> str:
        """Equal for two rankings of one step only if they are the same ranking."""
        history, marks = self._history, self._history.step.marks
        parts = [self._searcher.composer.name, history.settings, history.pins, marks.rejected]
        parts += [sorted(marks.forgotten), self._features.index.fingerprint, self._indexing]
        parts += filter(None, [self._searcher.composer.state(self._features)])
        if self._where.has_date_or_place or self._labels:  # A sidecar may have changed these.
            parts += [self._where, self._labels, self._collection.updater.revision]
        return content_hash(ascii(parts).encode())

    @property
    def _contenders_basis(self) -> str:
        return f"{self.basis} {content_hash(ascii(self._history.step.declines).encode())}"

    def extend(self, earlier: Results | None, k: int) -> tuple[list[Hit], Results]:
        """The best k that are not among the earlier results, and all the results after that."""
        before, history, scope = earlier or Results(), self._history, self.scope
        seen, searcher, ranker = set(self._ids(before.pictures)), self._searcher, self.ranker
        step = history.steps[self._said]
        if step.filtering and ranker.request.is_blank and not scope.can_be_listed:
            # The sentence was a filter and no more, and that has been removed or set aside.
            pins = list(history.pins)
            return [], Results(pictures=pins, basis=self.basis, has_more=False, pinned=bool(pins))
        ranking = searcher.rank(ranker, scope, len(seen) + k)
        hits = [hit for hit in ranking.hits if hit.id not in seen][:k]
        notices = searcher.notices(ranker, scope, ranking.hits)
        notices += step.filtering.unmet if step.filtering and searcher.reads_filters else ()
        if history.reference and self.turn.reference is None and ranking.hits:
            notices.append("The reference is missing, so this searches by the words alone.")
        new_declines = len(history.step.declines) - len(before.declined_after)
        available = scope.count(self._features.index, ranker.left_out(scope))
        return hits, Results(
            pictures=[*before.pictures, *(picture_of(self._collection, hit.id) for hit in hits)],
            basis=earlier.basis if earlier else self.basis,
            asked=len(before.pictures) + k,
            has_more=len(seen) + len(hits) < available,
            pinned=bool(history.pins),
            notices=notices,
            tally=searcher.tally(ranker, scope),
            named=before.named + self._count_named(hits),
            understood=self._understood(),
            contenders=self._contenders(ranking, len(seen) + len(hits)),
            declined_after=[*before.declined_after, *[len(before.pictures)] * new_declines],
        )

    def _count_named(self, hits: list[Hit]) -> int:
        if (named := self.scope.named) is None:
            return 0
        return int(np.count_nonzero(named[self._features.index.rows(hit.id for hit in hits)]))

    def _understood(self) -> list[Understood]:
        if self._history.step.choice or not self._sentence:
            return []
        image = image_of(self._features, self.turn.reference)
        feature = None if image is None else image.feature
        parts = self._searcher.composer.understood(self._features, feature, self._sentence)
        return [Understood(role=part.role, text=part.text) for part in parts]

    def _contenders(self, ranking: Ranking, shown: int) -> Contenders:
        scope, index, basis = self.scope, self._features.index, self._contenders_basis
        if scope.within is not None or not len(index):
            return Contenders(basis=basis)
        rows, log_odds = ranking.rows, ranking.log_odds
        if self.ranker.request.is_blank:
            # Nothing tells the pictures apart, so a few stand for all.
            tier = scope.tiers()[0]
            rows = np.arange(len(index)) if tier is None else np.flatnonzero(tier)
            rows = rows[:: len(rows) // _CONTENDERS + 1]
            log_odds = np.zeros(len(rows))
        gone = index.rows(self.ranker.left_out(scope))
        remaining = np.flatnonzero(~np.isin(rows, gone) & np.isfinite(log_odds))
        best = remaining[np.argsort(-log_odds[remaining], kind="stable")[: shown + _CONTENDERS]]
        odds = (log_odds[best] - log_odds[best[:1]]).round(1)
        return Contenders(basis=basis, places=rows[best].tolist(), log_odds=odds.tolist())

    def suggestions(self, shown: Results | None, k: int) -> list[Suggestion]:
        """`shown` is what is stored for this step. Only if that is out of date is there ranking."""
        history, composer, shown = self._history, self._searcher.composer, shown or Results()
        if history.pins or not (self.turn.reference or composer.takes_words_alone):
            return []
        seen = set(self._ids(shown.pictures))
        if (contenders := shown.contenders).basis != self._contenders_basis:
            ranker = self.ranker
            is_blank = ranker.request.is_blank
            ranking = Ranking([]) if is_blank else ranker.rank(self.scope, len(seen) + 1)
            contenders = self._contenders(ranking, len(seen))
        if not contenders.places:
            return []
        names = [self._features.index.names[row] for row in contenders.places]
        notes, presence = notes_of(history).notes, Presence(self._own_features)
        said = [history.steps[t.said].words for t in history.last_turns(REMEMBERED_TURNS) if t.said]
        with one_blas_thread():
            barred = ruled_out(presence, said, [note.text for note in notes if not note.wanted])
            log_odds = np.array(contenders.log_odds, np.float32)
            barred[numbered(history.passed_phrases())] = True
            return offer(presence, names, log_odds, seen, barred, notes, k)
