"""The studies on this machine or in the database, as a running app needs them."""

import os
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from cachetools import TTLCache

from ..datasets import SAMPLE, Pair, locate
from ..errors import CirplantError, DatabaseUnavailable, log
from .secrecy import Secrets, UnknownSecrets
from .storage.folder_study import copy_design, is_study_name
from .storage.locations import files_of, study_names
from .study import Study

__all__ = ["CLOSED_NAME", "PRACTICE", "StudyRegistry", "copy_design"]

PRACTICE = "practice"
# A Space is built without the ledger, so this file tells it that the study has closed.
CLOSED_NAME = "closed"
# A study of the sample uses the val split by default, which would leave practice there unscored.
_PRACTICE: dict[str, Any] = {"dataset": SAMPLE, "split": "train", "pairs": 12, "judges": 1000}
_PRACTICE |= {"per_participant": 6, "checks": 1, "completion_code": "PRACTICE"}
_HIDES_ALL = "every annotated pair is hidden until it is mended or moved away"
_RETRY_DAMAGED_SECONDS = 60
_RECHECK_SHARED_SECONDS = 5
_Hiding = Secrets | UnknownSecrets | None


class StudyRegistry:
    def __init__(self) -> None:
        self._studies: dict[Hashable, Study] = {}  # These three are by `StudyFiles.version`.
        self._secrets: dict[Hashable, Secrets | None] = {}  # None where nothing need be hidden.
        self._damaged: TTLCache[Hashable, _Hiding] = TTLCache(1000, _RETRY_DAMAGED_SECONDS)
        self._recent: dict[str, tuple[Study, float]] = {}  # By name, with a time to look again.
        self._lock, self._secrets_lock = threading.Lock(), threading.Lock()
        study_names()  # Connect now, so that a wrong CIRPLANT_DATABASE_URL fails at startup.

    def get(self, name: str) -> Study:
        """Open a study. Every picture's request calls this, so the result is cached briefly."""
        study, until = self._recent.get(name, (None, 0.0))
        if study is None or time.monotonic() > until:
            study = self._current(name)
            if study.files.is_shared:
                self._recent[name] = study, time.monotonic() + _RECHECK_SHARED_SECONDS
        return study

    def _current(self, name: str) -> Study:
        files = files_of(name)
        if study := self._studies.get(files.version()):
            return study
        with self._lock:
            if name == PRACTICE and not files.is_taken():
                try:
                    Study.create(name, _practice=True, **_PRACTICE)
                except CirplantError:
                    if not files.is_taken():  # Else another process has just made it.
                        raise
            if (version := files.version()) is None:
                return Study.open(name)  # It says what there is instead.
            if version not in self._studies:
                self._studies[version] = Study.open(name)
            return self._studies[version]

    def take_in(self, source: str) -> Study:
        """Open a study by name, or copy it in from a Space's folder or Hub address."""
        if os.path.basename(source) == source:
            return self.get(source)
        folder = locate(source)
        if not files_of(folder.name).copy_in(folder):
            raise CirplantError(f"Another study here is named {folder.name!r}. Rename its folder.")
        study = self.get(folder.name)
        if (folder / CLOSED_NAME).exists() and not study.design.practice:
            study.close()
        return study

    def secrets(self) -> Callable[[Pair], bool]:
        """The pairs to hide, because their targets would give away an open study's answers."""
        with self._secrets_lock:
            kept = list(filter(None, map(self._secrets_of, study_names())))
        return lambda pair: any(secrets.hides(pair) for secrets in kept)

    def _secrets_of(self, name: str) -> _Hiding:
        """What one study needs hidden. It is cached, since every page view asks."""
        if not is_study_name(name):  # A folder, such as "pilot copy", that cannot be served.
            return None
        files = files_of(name)
        version = files.version()
        with suppress(KeyError):
            return self._damaged[version]
        try:
            if version not in self._secrets:
                design = files.design()
                self._secrets[version] = None if design.practice else Secrets(design.items)
            if self._secrets[version] and self._current(name).closed:
                self._secrets[version] = None
        # Treating an outage as a damaged study could leave its targets visible.
        except DatabaseUnavailable:
            raise
        except CirplantError as error:
            is_known = version in self._secrets
            outcome = "it is taken to be open" if is_known else _HIDES_ALL
            log.warning("The study %s cannot be read, so %s. %s", name, outcome, error)
            hiding = self._secrets[version] if is_known else UnknownSecrets()
            self._damaged[version] = hiding
            return hiding
        return self._secrets[version]
