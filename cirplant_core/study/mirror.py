"""Keeps a study's ledger and its copy in a store the same, by merging and never overwriting."""

import math
import secrets
import threading
import time
from collections.abc import Sequence

from pydantic import ValidationError

from ..background import Job
from ..errors import CirplantError, log
from ..storage import explain_hub_error
from .design import DESIGN_NAME
from .ledger import Snapshot
from .stores import absolute_address, open_store
from .study import Study

_SNAPSHOT_PREFIX = "progress-"
_PATIENCE_SECONDS = 25  # How long starting and stopping wait for a copy.
_FIRST_RETRY_SECONDS = 2
_BURST = 5  # After a quiet spell, this many copies may follow one another at once.


class Mirror:
    """A study and the store at `address`. `sync` copies once, and `start` keeps copying.

    Attributes:
        copied: When the latest `sync` succeeded, or None if none has.
        has_written: Whether the store has taken a copy from this mirror.
        history_remains: Whether withdrawn answers are left in the store's earlier commits, because
            those also hold someone's own work.
    """

    def __init__(self, study: Study, address: str) -> None:
        self.study = study
        self.address = absolute_address(address)
        self.copied: float | None = None
        self.has_written = False
        self.history_remains = False
        self._store = open_store(self.address, study.name)
        # What the store holds, as of the latest sync.
        self._snapshots: dict[str, Snapshot | None] = {}  # By file name. None if it was cut short.
        self._stored_answers: set[tuple[str, int]] = set()  # Each is a participant and a pair.
        self._erased_digests: list[str] = []  # The withdrawals whose answers were erased from it.
        self._sync_lock = threading.Lock()
        # `stop` does the waiting, and a copy that is cut short harms no earlier one.
        self._job = Job("Copying the study", grace_seconds=0)
        self._first_try_ended = threading.Event()
        self._copy_is_wanted = threading.Event()
        self._failure: str | None = None  # Of the latest copy in the background.
        self._created = time.time()

    # One copy.

    def sync(self, *, write: bool = True, erase_any_history: bool = False) -> None:
        """Merge the store in, then write what it lacks. If reading fails, nothing is written.

        A withdrawal erases the store's history, unless that holds work which cirplant did not make.
        With `erase_any_history` it does so even then.
        """
        with self._sync_lock:
            try:
                names = self._store.names()
                self._merge_store(names)
                if write:
                    self._write_store(names, erase_any_history)
            except CirplantError:
                raise
            except Exception as error:  # The Hub's client and its HTTP library have their own.
                raise CirplantError(
                    f"Cannot reach the copy at {self.address}: {explain_hub_error(error)} Check "
                    "the connection, and that HF_TOKEN may write there."
                ) from error
            self.copied = time.time()

    def _merge_store(self, names: Sequence[str]) -> None:
        """Merge each of the store's snapshots that is new. A file never changes once written."""
        snapshots = {}
        for name in sorted(names):
            if name.startswith(_SNAPSHOT_PREFIX):
                snapshots[name] = self._snapshots.get(name) or self._merge_file(name)
        self._snapshots = snapshots

    def _merge_file(self, name: str) -> Snapshot | None:
        try:
            snapshot = Snapshot.model_validate_json(self._store.read(name))
        except ValidationError as error:
            was_cut_short = error.errors()[0]["type"] == "json_invalid"
            if was_cut_short:
                return None
            raise CirplantError(f"{name} is from a newer cirplant. Upgrade.") from error
        if snapshot.uid != self.study.design.uid:
            raise CirplantError(
                f"{self.address} holds another study named {self.study.name!r}. Use another store."
            )
        self.study.ledger.merge(snapshot)
        return snapshot

    def _write_store(self, names: Sequence[str], erase_any_history: bool) -> None:
        ours = self.study.ledger.snapshots()
        withdrawn = ours[0].withdrawn
        intact = {name: snapshot for name, snapshot in self._snapshots.items() if snapshot}
        # Another process may have written a withdrawn participant's answers before it heard.
        if any(snapshot.withdrawn != withdrawn for snapshot in intact.values()):
            self._erased_digests = []
        must_erase = withdrawn != self._erased_digests

        # A file that was cut short is left alone, unless it could hold a withdrawn answer.
        outdated = list(self._snapshots if must_erase else intact)
        has_changed = list(intact.values()) != ours or len(outdated) > len(intact)
        # The first copy is written even if nothing is new, to learn whether the store takes it.
        if has_changed or not self.has_written:
            self._replace_snapshots(outdated, ours, with_design=DESIGN_NAME not in names)
        rows = [row for snapshot in ours for row in snapshot.trials]
        self._stored_answers = {(row.participant, row.pair) for row in rows if row.is_answered}

        if must_erase:
            may_erase = erase_any_history or self._store.history_is_ours()
            self.history_remains = not may_erase
            if may_erase:
                self._store.erase_history()
            self._erased_digests = withdrawn

    def _replace_snapshots(
        self, outdated: Sequence[str], snapshots: Sequence[Snapshot], *, with_design: bool
    ) -> None:
        stem = f"{_SNAPSHOT_PREFIX}{time.time_ns()}-{secrets.token_hex(4)}"
        new = {f"{stem}-{number:03}.json": snapshot for number, snapshot in enumerate(snapshots)}
        files = {name: snapshot.model_dump_json().encode() for name, snapshot in new.items()}
        if with_design:
            files[DESIGN_NAME] = self.study.design.without_local_paths().model_dump_json().encode()
        self._store.replace(files, outdated)
        kept = {name: each for name, each in self._snapshots.items() if name not in outdated}
        self._snapshots = kept | new
        self.has_written = True

    # Copying in the background.

    def start(self) -> None:
        """Restore now if the store answers soon, then keep copying in the background."""
        self.study.remember_store(self.address)
        self._job.start(self._copy_until_stopped)
        self._first_try_ended.wait(_PATIENCE_SECONDS)

    def hurry(self) -> None:
        """Copy as soon as the store allows, because someone is waiting for it."""
        self._copy_is_wanted.set()

    def stop(self) -> None:
        """Stop copying, after one last copy within a time limit.

        The copy is made even if the job has already been stopped, since a server stops its jobs
        before its port has closed, and may take answers until then.
        """
        self._job.stopping.set()
        self._job.start(lambda job: self._try_sync(), queue=True)
        self._job.wait(_PATIENCE_SECONDS)

    def _copy_until_stopped(self, job: Job) -> None:
        gap = self._store.least_seconds
        allowed_at = -math.inf
        retry_seconds = 0.0
        while True:
            job.sleep(max(retry_seconds, allowed_at - time.monotonic()))
            self._copy_is_wanted.clear()
            # Each copy uses up one gap, and a quiet spell saves up to _BURST of them.
            allowed_at = max(allowed_at, time.monotonic() - _BURST * gap) + gap
            if self._try_sync():
                retry_seconds = 0
                job.wait_for(self._copy_is_wanted, self._store.usual_seconds)
            else:
                doubled = max(2 * retry_seconds, _FIRST_RETRY_SECONDS)
                retry_seconds = min(doubled, self._store.usual_seconds)

    def _try_sync(self) -> bool:
        """Returns whether it succeeded. Of a run of failures, only the first is logged."""
        try:
            self.sync()
        except CirplantError as error:
            if self._failure is None:
                log.warning("%s", error)
            self._failure = str(error)
        else:
            self._failure = None
        self._first_try_ended.set()
        return self._failure is None

    # How the copy stands.

    def holds_answers_of(self, participant: str) -> bool:
        """Whether every answer of this participant is in the store."""
        answers = self.study.ledger.answers(participant)
        return all((participant, row.pair) in self._stored_answers for row in answers)

    @property
    def has_found_study(self) -> bool:
        """Whether the store held a snapshot of the study at the latest sync."""
        return any(self._snapshots.values())

    @property
    def is_behind(self) -> bool:
        """Whether the last copy failed, or the next one is long overdue."""
        seconds_since_copy = time.time() - (self.copied or self._created)
        is_overdue = seconds_since_copy > 3 * self._store.usual_seconds + 10
        return is_overdue or self._failure is not None

    @property
    def warning(self) -> str | None:
        """What the researcher should know about the copy, if anything."""
        if self.is_behind:
            state = "is behind" if self.copied else "has not been restored yet"
            cause = self._failure or f"{self.address} is slow to answer."
            return f"The copy of this study {state}. {cause}"
        if None in self._snapshots.values():
            return f"{self.address} holds a file that was cut short. It was left as it is."
        return None
