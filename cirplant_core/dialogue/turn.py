"""Where a dialogue stands, put to the searcher: a question, a scope, and what it remembers."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from ..collection import Collection, collection_features
from ..composers import Composer
from ..errors import CirplantError
from ..index import Hit
from ..search import Question, Scope, Searcher, Upload, Where
from ..search.question import Scoring, part_of
from ..search.searcher import Ranking, left_out_of, one_blas_thread
from ..storage import content_hash
from .actions import Contenders, Picture, Results, Understood
from .filtering import in_force
from .history import History
from .memory import Belief, Past, Situation
from .notes import Note, notes_from
from .pictures import current_ids, file_bytes, picture_of
from .suggesting.offering import Suggestion, offer, ruled_out
from .suggesting.presence import Presence
from .suggesting.refining import Refined, as_log_odds
from .suggesting.vocabulary import known

REMEMBERED_TURNS = 8
_CONTENDERS = 200
_BREADTH = 160  # Memory scores as many for each of its queries anyway.


def notes_of(history: History, composer: Composer) -> tuple[list[Note], int | None]:
    """The notes that stand, and the last turn that revised the goal."""
    turns = history.turns()
    said = [(t.said, history.steps[t.said].words) for t in turns if t.said is not None]
    oldest = turns[-REMEMBERED_TURNS:][0]
    tapped = [number for number, _ in said if history.steps[number].choice]
    forgotten = history.step.marks.forgotten
    return notes_from(composer, said, forgotten, oldest.said or oldest.reference, tapped)


class OpenTurn:
    def __init__(
        self,
        collection: Collection,
        searcher: Searcher,
        history: History,
        upload: Callable[[str], bytes],
    ) -> None:
        self._collection, self._searcher, self._upload = collection, searcher, upload
        # The composer and memory rank for the words alone, and the taps are weighed on top.
        self._with_taps, self._history = history, history.before_taps()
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
    def question(self) -> Question:
        history, composer = self._history, self._searcher.composer
        picture, sentence = history.reference, history.step.words
        reference = self._found(picture)
        can_do_without = composer.takes_words_alone if sentence else history.step.sentence
        if picture and reference is None and not can_do_without and len(self._features.index):
            raise CirplantError(
                f"The reference {picture.id!r} is missing from the collection. Put it back, or "
                "pick another."
            )
        return Question(composer, self._features, reference, sentence, history.settings.weight)

    @cached_property
    def scope(self) -> Scope:
        history, settings = self._history, self._history.settings
        if history.pins:
            return Scope(within=self._ids(history.pins))
        rejected = self._ids(history.step.marks.rejected)
        return Scope(None, self._where, rejected, settings.memory)

    @cached_property
    def _where(self) -> Where:
        folder = self._history.settings.folder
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
        if self._where.has_date_or_place:  # A sidecar may have changed a date.
            parts += [self._where, self._collection.upkeep.revision]
        return content_hash(ascii(parts).encode())

    def extend(
        self, earlier: Results | None, k: int, declined: Iterable[str] = ()
    ) -> tuple[list[Hit], Results]:
        """The best k that are not among the earlier results, and all the results after that."""
        before = earlier or Results()
        declined = list(dict.fromkeys([*before.declined, *known(declined)]))
        seen, searcher = set(self._ids(before.pictures)), self._searcher
        step, where = self._history.step, self.scope.where
        if step.filtering and self.question.is_blank and not where.has_date_or_place:
            # The sentence was a filter and no more, and that has been removed or set aside.
            pins = list(self._history.pins)
            return [], Results(pictures=pins, basis=self.basis, has_more=False, pinned=bool(pins))
        ranking = self._ranking(len(seen) + k, declined)
        ranked = ranking.hits
        hits = [hit for hit in ranked if hit.id not in seen][:k]
        notices = searcher.notices(self.question, self.scope, ranked)
        notices += step.filtering.unmet if step.filtering and searcher.reads_filters else ()
        if self._history.reference and self.question.reference is None and ranked:
            notices.append("The reference is missing, so this searches by the words alone.")
        parts = () if self._with_taps.step.choice else self.question.understood
        return hits, Results(
            pictures=[*before.pictures, *(picture_of(self._collection, hit.id) for hit in hits)],
            basis=earlier.basis if earlier else self.basis,
            asked=len(before.pictures) + k,
            has_more=len(seen) + len(hits) < searcher.count(self.question, self.scope),
            pinned=bool(self._history.pins),
            notices=notices,
            tally=searcher.tally(self.question, self.scope),
            understood=[Understood(role=part.role, text=part.text) for part in parts],
            contenders=self._contenders(ranking, seen.union(hit.id for hit in hits)),
            declined=declined,
        )

    def _ranking(self, k: int, declined: Sequence[str]) -> Ranking:
        scoring = partial(self._scoring, declined)
        return self._searcher.ranking(
            self.question, self.scope, k, scoring=scoring, breadth=_BREADTH
        )

    @cached_property
    def _presence(self) -> Presence:
        is_own = self._features.encoder is self._collection.encoder
        return Presence(self._features if is_own else collection_features(self._collection))

    def _passed(self, declined: Sequence[str]) -> list[str]:
        return [
            *(text for choice in self._with_taps.choices() for text in choice.passed),
            *declined,
        ]

    def _scoring(self, declined: Sequence[str]) -> Scoring | None:
        belief, question, choices = self._belief(), self.question, self._with_taps.choices()
        if not (choices or declined):
            return belief
        tapped, passed = [choice.phrase for choice in choices], self._passed(declined)
        seen = self._ids(picture for choice in choices for picture in choice.among)
        return Refined(belief or question, question.gallery, self._presence, tapped, passed, seen)

    def _contenders(self, ranking: Ranking, seen: set[str]) -> Contenders:
        question, scope, index = self.question, self.scope, self._features.index
        if scope.within is not None or not len(index):
            return Contenders(basis=self.basis)
        if question.is_blank:  # Nothing tells the pictures apart yet, so any few stand for all.
            admitted = self._searcher.admitted(question, scope)
            places = np.arange(len(index)) if admitted is None else np.flatnonzero(admitted)
            places = places[:: len(places) // _CONTENDERS + 1]
            log_odds = np.zeros(len(places))
        else:
            places, log_odds = ranking.places, as_log_odds(ranking.scores, ranking.scoring)
        gone = index.places(seen | left_out_of(question, scope))
        remaining = np.flatnonzero(~np.isin(places, gone) & np.isfinite(log_odds))
        best = remaining[np.argsort(-log_odds[remaining], kind="stable")[:_CONTENDERS]]
        odds = (log_odds[best] - log_odds[best[:1]]).astype(float).round(1)
        return Contenders(basis=self.basis, places=places[best].tolist(), log_odds=odds.tolist())

    def suggestions(self, shown: Results | None, k: int) -> list[Suggestion]:
        """`shown` is what is stored for this step. Only if that is out of date is there ranking."""
        history, composer, shown = self._with_taps, self._searcher.composer, shown or Results()
        if history.pins or not (self.question.reference or composer.takes_words_alone):
            return []
        if (contenders := shown.contenders).basis != self.basis:
            seen = set(self._ids(shown.pictures))
            is_blank = self.question.is_blank
            ranking = Ranking([]) if is_blank else self._ranking(len(seen) + 1, shown.declined)
            contenders = self._contenders(ranking, seen)
        if not contenders.places:
            return []
        names = [self._features.index.names[place] for place in contenders.places]
        said = [history.steps[number].words for number in history.path()]
        removed = [note.text for note in notes_of(history, composer)[0] if not note.wanted]
        log_odds, passed = np.array(contenders.log_odds, np.float32), self._passed(shown.declined)
        with one_blas_thread():
            barred = ruled_out(self._presence, said, removed)
            return offer(self._presence, names, log_odds, barred, passed, k)

    def _belief(self) -> Belief | None:
        """None where there is nothing to remember, and the composer's own ranking stands."""
        history, settings = self._history, self._history.settings
        *earlier, now = history.turns()[-REMEMBERED_TURNS:]
        if not (settings.memory and history.step.sentence and settings.weight) or now.said is None:
            return None
        notes, revised = notes_of(history, self._searcher.composer)
        if all(note.turn == now.said for note in notes):
            return None
        # Picks made toward a goal that was since revised, or removed by hand, say nothing now.
        first = min(note.turn for note in notes)
        since = max(first, revised or first)
        counted = [turn for turn in earlier if (turn.said or turn.reference) >= since]
        anchor = self._found(history.steps[(counted or [now])[0].reference].picture)
        past = []
        for turn in earlier:
            pick = history.steps[turn.pick or 0]
            shown = self._ids(pick.among) if turn in counted else []
            past.append(Past(turn.said, shown, next(iter(self._ids([pick.picture])), None)))
        situation = Situation(now.said, self.question.feature_of(anchor), past, notes)
        return Belief(self.question, situation)
