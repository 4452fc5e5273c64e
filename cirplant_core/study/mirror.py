"""Keeps a study's ledger and its copy in a store the same, by merging and never overwriting."""

import secrets
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ..errors import CirplantError, log
from ..hub import explain_hub_error
from ..storage import write_json
from .design import DESIGN_NAME, Design
from .files import files_of
from .records import Snapshot
from .stores import Store, open_store
from .study import Study

STORE_FACT = "store"
_MOST_DELAY = 600
_LAST_TRY_SECONDS = 25


class Mirror:
    def __init__(self, study: Study, address: str, store: Store | None = None) -> None:
        self.study, self.address = study, address
        self._store = store or open_store(address, study.name)
        self._merged: dict[str, Snapshot | None] = {}  # None marks a file that was cut short.
        self._erased: list[str] = []
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._failure: str | None = None
        self.copied: float | None = None
        self._began = time.time()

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

    def sync(self, *, write: bool = True) -> None:
        """Nothing is written unless all that the store holds has first been read."""
        with self._lock:
            try:
                names = self.restore()
                if write:
                    self._copy(names)
            except CirplantError:
                raise
            except Exception as error:  # The Hub's client and its HTTP library have their own.
                raise CirplantError(
                    f"Cannot reach the copy at {self.address}: {explain_hub_error(error)} Check "
                    "the connection, and that HF_TOKEN may write there."
                ) from error
            self.copied = time.time()

    def _copy(self, names: list[str]) -> None:
        snapshots = self.study.ledger.snapshots()
        withdrawn = snapshots[0].withdrawn
        whole = {name: each for name, each in self._merged.items() if each}
        # Another process may have written a withdrawn participant's answers before it heard.
        if any(each.withdrawn != withdrawn for each in whole.values()):
            self._erased = []
        erasing = withdrawn != self._erased
        old = list(self._merged if erasing else whole)
        if list(whole.values()) != snapshots or len(old) > len(whole):
            stem = f"progress-{time.time_ns()}-{secrets.token_hex(4)}"
            new = {f"{stem}-{number:03}.json": each for number, each in enumerate(snapshots)}
            files = {name: each.model_dump_json().encode() for name, each in new.items()}
            if DESIGN_NAME not in names:
                files[DESIGN_NAME] = self.study.design.model_dump_json().encode()
            self._store.replace(files, old)
            self._merged = {n: each for n, each in self._merged.items() if n not in old} | new
        if erasing:
            self._store.erase_history()
            self._erased = withdrawn

    def start(self) -> None:
        """Restore now if the store answers soon, then keep copying in the background."""
        first = threading.Event()
        threading.Thread(target=self._keep_copying, args=[first], daemon=True).start()
        first.wait(_LAST_TRY_SECONDS)

    def _keep_copying(self, first: threading.Event) -> None:
        delay = 0.0
        while not self._stopping.wait(delay):
            delay = self._store.seconds if self._try() else min(max(2 * delay, 2), _MOST_DELAY)
            first.set()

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
    def warning(self) -> str | None:
        late = time.time() - (self.copied or self._began) > 3 * self._store.seconds + 10
        if self._failure or late:
            state = "is behind" if self.copied else "has not been restored yet"
            cause = self._failure or f"{self.address} is slow to answer."
            return f"The copy of this study {state}. {cause} Answers are kept here meanwhile."
        if None in self._merged.values():
            return f"{self.address} holds a file that was cut short. It was left as it is."
        return None


def pull(name: str, address: str | None) -> Study:
    """Bring a study's results home. One that is new here comes without its images."""
    files = files_of(name)
    if not address and files.is_taken():
        address = Study.open(name).ledger.fact(STORE_FACT)
    if not address:
        raise CirplantError(f"Where is the copy of {name!r}? Name it with --store.")
    if not files.is_taken():
        design = None
        try:
            store = open_store(address, name)
            with suppress(ValidationError):
                if DESIGN_NAME in store.names():
                    design = Design.model_validate_json(store.read(DESIGN_NAME))
        except Exception as error:
            raise CirplantError(f"Cannot read {address}: {explain_hub_error(error)}") from error
        if design is None:
            raise CirplantError(f"{address} has no study {name!r}. Check the names and HF_TOKEN.")
        with tempfile.TemporaryDirectory() as folder:
            write_json(Path(folder, DESIGN_NAME), design.model_dump())
            files.copy_in(Path(folder))
    study = Study.open(name)
    mirror = Mirror(study, address)
    mirror.sync(write=False)
    if not mirror.found:
        raise CirplantError(f"{address} has no results of {name!r}. Check the names and HF_TOKEN.")
    study.ledger.set_fact(STORE_FACT, address)
    return study
