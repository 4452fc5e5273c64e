"""Keeps a study's ledger and its copy in a store the same, by merging and never overwriting."""

import math
import secrets
import threading
import time

from pydantic import ValidationError

from ...errors import CirplantError, log
from ...storage.downloads import explain_hub_error
from ..design import DESIGN_NAME
from ..storage.records import Snapshot
from ..study import Study
from .stores import absolute_address, open_store

STORE_FACT = "store"
_LAST_TRY_SECONDS = 25
_BURST = 5  # After a quiet spell, this many copies may follow one another at once.


class Mirror:
    def __init__(self, study: Study, address: str) -> None:
        self.study, self.address = study, absolute_address(address)
        self._store = open_store(self.address, study.name)
        self._merged: dict[str, Snapshot | None] = {}  # None marks a file that was cut short.
        self._stored: set[tuple[str, int]] = set()  # The participant and pair of each answer there.
        self._erased: list[str] = []
        self._lock = threading.Lock()
        self._stopping, self._wanted = threading.Event(), threading.Event()
        self._failure: str | None = None
        self._began = time.time()
        self.copied: float | None = None
        self.has_written = False
        self.history_remains = False  # Withdrawn answers are in commits beside someone's own work.

    def restore(self) -> list[str]:
        """Merge in every snapshot of the store. Returns the names of the store's files."""
        names = self._store.names()
        merged = {}
        for name in sorted(name for name in names if name.startswith("progress-")):
            merged[name] = self._merged.get(name) or self._merge(name)
        self._merged = merged
        return names

    def _merge(self, name: str) -> Snapshot | None:
        try:
            snapshot = Snapshot.model_validate_json(self._store.read(name))
        except ValidationError as error:
            if error.errors()[0]["type"] != "json_invalid":
                raise CirplantError(f"{name} is from a newer cirplant. Upgrade.") from error
            return None
        if snapshot.uid != self.study.design.uid:
            raise CirplantError(
                f"{self.address} holds another study named {self.study.name!r}. Use another store."
            )
        self.study.ledger.merge(snapshot)
        return snapshot

    def sync(self, *, write: bool = True, erase_any_history: bool = False) -> None:
        """Nothing is written unless all that the store holds has first been read."""
        with self._lock:
            try:
                names = self.restore()
                if write:
                    self._copy(names, erase_any_history)
            except CirplantError:
                raise
            except Exception as error:  # The Hub's client and its HTTP library have their own.
                raise CirplantError(
                    f"Cannot reach the copy at {self.address}: {explain_hub_error(error)} Check "
                    "the connection, and that HF_TOKEN may write there."
                ) from error
            self.copied = time.time()

    def _copy(self, names: list[str], erase_any_history: bool) -> None:
        snapshots = self.study.ledger.snapshots()
        withdrawn = snapshots[0].withdrawn
        whole = {name: each for name, each in self._merged.items() if each}
        # Another process may have written a withdrawn participant's answers before it heard.
        if any(each.withdrawn != withdrawn for each in whole.values()):
            self._erased = []
        erasing = withdrawn != self._erased
        old = list(self._merged if erasing else whole)
        # The first copy is written even if nothing is new, to learn whether the store takes it.
        if not self.has_written or list(whole.values()) != snapshots or len(old) > len(whole):
            stem = f"progress-{time.time_ns()}-{secrets.token_hex(4)}"
            new = {f"{stem}-{number:03}.json": each for number, each in enumerate(snapshots)}
            files = {name: each.model_dump_json().encode() for name, each in new.items()}
            if DESIGN_NAME not in names:
                files[DESIGN_NAME] = self.study.design.model_dump_json().encode()
            self._store.replace(files, old)
            self._merged = {n: each for n, each in self._merged.items() if n not in old} | new
            self.has_written = True
        rows = (row for each in snapshots for row in each.trials)
        self._stored = {(row.participant, row.pair) for row in rows if row.answered is not None}
        if erasing:
            self.history_remains = not (erase_any_history or self._store.history_is_ours())
            if not self.history_remains:
                self._store.erase_history()
            self._erased = withdrawn

    def holds_answers_of(self, participant: str) -> bool:
        answers = self.study.ledger.answers(participant)
        return all((participant, row.pair) in self._stored for row in answers)

    def hurry(self) -> None:
        """Copy as soon as the store allows, because someone is waiting for it."""
        self._wanted.set()

    def start(self) -> None:
        """Restore now if the store answers soon, then keep copying in the background."""
        self.study.ledger.set_fact(STORE_FACT, self.address)
        first = threading.Event()
        threading.Thread(target=self._keep_copying, args=[first], daemon=True).start()
        first.wait(_LAST_TRY_SECONDS)

    def _keep_copying(self, first: threading.Event) -> None:
        gap, allowed_at, retry_seconds = self._store.least_seconds, -math.inf, 0.0
        while not self._stopping.wait(max(retry_seconds, allowed_at - time.monotonic())):
            self._wanted.clear()
            allowed_at = max(allowed_at, time.monotonic() - _BURST * gap) + gap
            succeeded = self._try()
            first.set()
            retry_seconds = 0 if succeeded else min(max(2 * retry_seconds, 2), self._store.seconds)
            if succeeded:
                self._wanted.wait(self._store.seconds)

    def _try(self) -> bool:
        try:
            self.sync()
        except CirplantError as error:
            if self._failure is None:
                log.warning("%s", error)
            self._failure = str(error)
        else:
            self._failure = None
        return self._failure is None

    def stop(self) -> None:
        """One last copy, given a limited time."""
        self._stopping.set()
        last = threading.Thread(target=self._try, daemon=True)
        last.start()
        last.join(_LAST_TRY_SECONDS)

    @property
    def found(self) -> bool:
        return any(self._merged.values())

    @property
    def is_behind(self) -> bool:
        """Whether the last copy failed, or the next one is long overdue."""
        late = time.time() - (self.copied or self._began) > 3 * self._store.seconds + 10
        return late or self._failure is not None

    @property
    def warning(self) -> str | None:
        if self.is_behind:
            state = "is behind" if self.copied else "has not been restored yet"
            cause = self._failure or f"{self.address} is slow to answer."
            return f"The copy of this study {state}. {cause}"
        if None in self._merged.values():
            return f"{self.address} holds a file that was cut short. It was left as it is."
        return None
