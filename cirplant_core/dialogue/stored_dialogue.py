"""A dialogue's dealings with the store: read the latest, rank, and write unless it has changed."""

import itertools
import random
import secrets
import time
from collections.abc import Callable, Iterator, Sequence

from ..collection import Collection
from ..composers import Composer
from ..errors import CirplantError, log
from ..index import Hit
from ..ranking import Upload
from ..search import Reference, Searcher
from ..search.inputs import admit
from . import actions as a
from .filters import with_filters_read_again
from .history import History
from .picture import Picture
from .picture_ids import picture_of
from .store import Visitor, dialogue_store
from .turn import CurrentTurn

_PATIENCE_SECONDS = 60
# Given the dialogue as it is stored at that moment, says what to do to it.
Plan = Callable[[History], Sequence[a.Action]]


class StoredDialogue:
    history: History
    _composer: Composer
    _unsaved: dict[str, bytes]  # Uploads by hash, on their way to the store.

    def _attach(self, collection: Collection, id: str) -> None:
        collection.catch_up()
        self.collection, self.id, self._store = collection, id, dialogue_store()
        self.notices: list[str] = []
        # A server sets this, so that the composer follows the stored settings through an undo.
        self.composer_named: Callable[[str], Composer] | None = None
        self.reads_filters = True  # Off for strangers, who would learn when and where from them.
        self._unsaved = {}
        self._shown: tuple[int, a.Results] | None = None  # A step, and its results as last seen.
        self._rewound_to: int | None = None

    def rewind(self, entries: int) -> None:
        """Show it as it stood after this many entries. It can then be read and copied, no more."""
        if 0 < entries < len(self.history.entries):
            self.history, self._rewound_to = History(self.history.entries[:entries]), entries

    @property
    def composer(self) -> Composer:
        return self._composer_of(self.history)

    def _composer_of(self, history: History) -> Composer:
        named = self.composer_named
        return named(history.settings.composer) if named else self._composer

    def admit(self, reference: Reference) -> Picture | None:
        """An upload is kept back, and stored with the next write."""
        found = admit(self.collection, reference)
        if isinstance(found, Upload):
            self._unsaved[found.hash] = found.jpeg()
            return Picture(id=None, hash=found.hash)
        return None if found is None else picture_of(self.collection, found)

    def upload(self, digest: str) -> bytes:
        return self._unsaved.get(digest) or self._store.upload(self.id, digest)

    def _searcher(self, history: History, composer: Composer | None = None) -> Searcher:
        searcher = Searcher(self.collection, composer or self._composer_of(history))
        searcher.reads_filters = self.reads_filters
        return searcher

    def current_turn(self, history: History, composer: Composer | None = None) -> CurrentTurn:
        return CurrentTurn(self.collection, self._searcher(history, composer), history, self.upload)

    def _stored_results(self, history: History) -> a.Results | None:
        stored = self._store.results(self.id, history.head)
        return stored and stored.as_of(len(history.step.declines))

    def _attempts(self) -> Iterator[tuple[History, int]]:
        """The stored dialogue and its version, again and again until a write gets in first."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for attempt in itertools.count():
            self.collection.catch_up()
            history, version, _ = self._store.load(self.id)
            if self._rewound_to:
                history = History(history.entries[: self._rewound_to])
            yield with_filters_read_again(self._searcher(history), history), version
            if attempt > 3 and time.monotonic() > deadline:
                raise CirplantError("Others keep changing this dialogue. Try again.")
            time.sleep(random.uniform(0, 0.002 * min(attempt, 25)))

    def act(self, plan: Plan, *, step: int | None = None, k: int | None = None) -> list[Hit]:
        """Do something from `step`, or else from the latest one; with `k`, get the next k hits.

        Where a step is named, an exact repeat of the last entry is a double click or a retry.
        """
        assert not self._rewound_to
        hits: list[Hit] = []
        for history, version in self._attempts():
            latest = history.head
            history.stand_at(latest if step is None else step)
            actions, entry, shown = list(plan(history)), None, None
            if step is not None and history.repeats_last(actions):
                history.stand_at(latest)
                self.history = history
                return []
            if not self.composer_named and history.settings.composer != self._composer.name:
                actions.insert(0, a.Configure(composer=self._composer.name))
            if actions:
                entry = len(history.entries), a.LogEntry(step=history.head, actions=actions)
                history.add(entry[1])
            if k is not None:
                hits, results = self.current_turn(history).extend(self._stored_results(history), k)
                shown = history.head, results
            if self._store.write(self.id, version, entry=entry, shown=shown, jpegs=self._unsaved):
                break
        self.history, self._unsaved, self._shown = history, {}, shown
        if shown:
            self.notices = [*shown[1].notices, *filter(None, [shown[1].tally])]
            for notice in [] if self.composer_named else self.notices:
                log.warning("%s", notice)
        return hits

    def results(self, least: int) -> a.Results:
        """What was shown at this step, or more. If anything has changed, as many ranked afresh."""
        for history, version in self._attempts():
            history.stand_at(self.history.head)
            turn, kept = self.current_turn(history), self._stored_results(history) or a.Results()
            if kept.basis != turn.basis:
                count = max(least, kept.asked, len(kept.pictures))
                kept = self._ranked_again(history, kept.declined_after, count)
            elif kept.has_more and len(kept.pictures) < least:
                _, kept = turn.extend(kept, least - len(kept.pictures))
            else:
                break
            if self._rewound_to or self._store.write(self.id, version, shown=(history.head, kept)):
                break
        assert kept
        self.history, self._shown = history, (history.head, kept)
        return kept

    def _ranked_again(self, history: History, declined_after: list[int], count: int) -> a.Results:
        """Page by page, each with the declines made before it, so that Undo restores the order."""
        step, pages = history.step, None
        for made, end in [*enumerate(declined_after), (len(step.declines), count)]:
            history.steps[history.head] = step._replace(declines=step.declines[:made])
            if (missing := end - (len(pages.pictures) if pages else 0)) > 0:
                _, pages = self.current_turn(history).extend(pages, missing)
        assert pages
        return pages.model_copy(update={"declined_after": declined_after, "asked": count})

    def copy_for(self, visitor: Visitor) -> str:
        """Store it again under a new id, so that a shared link's original stays as it is."""
        self._store.copy(self.id, new_id := secrets.token_urlsafe(16), visitor, self.history)
        return new_id
