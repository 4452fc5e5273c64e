"""All the studies together: opening them by name, what they keep secret, and what they found."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

from cachetools import TTLCache

from ..datasets import Dataset, Pair, locate
from ..errors import CirplantError, DatabaseUnavailable, log
from .design import Item
from .files import CLOSED_NAME, StudyFiles, files_of, is_study_name, study_names
from .practice import PRACTICE, create_practice_study
from .report import votes_of
from .secrecy import Secrets, UnknownSecrets
from .study import Study

_RETRY_DAMAGED_SECONDS = 60
_RECHECK_SHARED_SECONDS = 5
_AnySecrets = Secrets | UnknownSecrets | None  # None where nothing need be hidden.


class _RecentStudy(NamedTuple):
    study: Study
    recheck_at: float


class StudyRegistry:
    """The studies on this machine or in the database, kept open for a running app."""

    def __init__(self) -> None:
        # These three are by `StudyFiles.version`, so that a study made anew is read anew.
        self._open_studies: dict[Hashable, Study] = {}
        self._secrets: dict[Hashable, Secrets | None] = {}  # Every page view asks for them.
        self._secrets_of_damaged: TTLCache[Hashable, _AnySecrets] = TTLCache(
            maxsize=1000, ttl=_RETRY_DAMAGED_SECONDS
        )
        # By name. It saves each picture's request a round trip to the database.
        self._recent_shared: dict[str, _RecentStudy] = {}
        self._opening_lock = threading.Lock()
        self._secrets_lock = threading.Lock()
        study_names()  # Connect now, so that a wrong CIRPLANT_DATABASE_URL fails at startup.

    def get(self, name: str) -> Study:
        """The study with this name. The practice study is made when it is first asked for."""
        recent = self._recent_shared.get(name)
        if recent and time.monotonic() <= recent.recheck_at:
            return recent.study
        study = self._open_latest(name)
        if study.files.is_shared:
            recheck_at = time.monotonic() + _RECHECK_SHARED_SECONDS
            self._recent_shared[name] = _RecentStudy(study, recheck_at)
        return study

    def take_in(self, source: str) -> Study:
        """Open a study by name, or copy it in from a Space's folder or Hub address."""
        is_plain_name = os.path.basename(source) == source
        if is_plain_name:
            return self.get(source)
        folder = locate(source)
        if not files_of(folder.name).copy_in(folder):
            raise CirplantError(f"Another study here is named {folder.name!r}. Rename its folder.")
        study = self.get(folder.name)
        if (folder / CLOSED_NAME).exists() and not study.design.practice:
            study.close()
        return study

    def secrets(self) -> Callable[[Pair], bool]:
        """A test of whether to hide a pair, because it would give away an open study's answer."""
        with self._secrets_lock:
            of_each_study = [self._secrets_of(name) for name in study_names()]
        all_secrets = [secrets for secrets in of_each_study if secrets]
        return lambda pair: any(secrets.hides(pair) for secrets in all_secrets)

    def _open_latest(self, name: str) -> Study:
        files = files_of(name)
        if study := self._open_studies.get(files.version()):
            return study
        with self._opening_lock:
            if name == PRACTICE and not files.is_taken():
                try:
                    create_practice_study()
                except CirplantError:
                    if not files.is_taken():  # Otherwise another process has just made it.
                        raise
            version = files.version()
            if version is None:
                return Study.open(name)  # Its error says what there is instead.
            if version not in self._open_studies:
                self._open_studies[version] = Study.open(name)
            return self._open_studies[version]

    def _secrets_of(self, name: str) -> _AnySecrets:
        if not is_study_name(name):  # A folder, such as "pilot copy", that cannot be served.
            return None
        files = files_of(name)
        version = files.version()
        with suppress(KeyError):
            return self._secrets_of_damaged[version]
        try:
            return self._read_secrets(files, version)
        except DatabaseUnavailable:
            raise  # Treating an outage as a damaged study could leave its targets visible.
        except CirplantError as error:
            secrets: _AnySecrets
            if version in self._secrets:  # The design was read, so the ledger is what failed.
                secrets = self._secrets[version]
                outcome = "it is taken to be open"
            else:
                secrets = UnknownSecrets()
                outcome = "every annotated pair is hidden until it is mended or moved away"
            log.warning("The study %s cannot be read, so %s. %s", name, outcome, error)
            self._secrets_of_damaged[version] = secrets
            return secrets

    def _read_secrets(self, files: StudyFiles, version: Hashable) -> Secrets | None:
        if version not in self._secrets:
            design = files.design()
            self._secrets[version] = None if design.practice else Secrets(design.items)
        if self._secrets[version] and self._open_latest(files.name).closed:
            self._secrets[version] = None  # A study never opens again.
        return self._secrets[version]


class HumanScores(NamedTuple):
    shares: dict[int, float]  # By pair id: the share of its judges who chose a right answer.
    open_studies: list[str]  # Those still running, whose answers these pairs would give away.


class _Question(NamedTuple):
    """Identifies a pair by content, since its id changes when a CSV gains a row."""

    reference: str
    sentence: str
    target: str | None


class _Match(NamedTuple):
    """A study's item and a dataset's pair that ask the same question."""

    item: Item
    pair: Pair


def human_scores(dataset: Dataset) -> HumanScores:
    """People's results on a dataset's pairs, from the studies that showed the same candidates."""
    pairs_by_question = defaultdict[_Question, list[Pair]](list)
    for pair in dataset.pairs:
        if pair.target:
            pairs_by_question[_Question(pair.reference, pair.sentence, pair.target)].append(pair)

    marks = defaultdict[int, list[bool]](list)
    open_studies = []
    for name in study_names():
        try:
            study = Study.open(name)
            matches = _matches(study, pairs_by_question)
            if not matches:
                continue
            votes = votes_of(study.ledger.answers())
            if not study.closed:
                open_studies.append(name)
        except CirplantError as error:
            log.warning("The study %s cannot be read, so its judges are left out. %s", name, error)
            continue
        with_other_candidates = 0
        for item, pair in matches:
            if set(item.candidates) == set(pair.candidates):
                marks[pair.id] += [choice in pair.targets for choice in votes.get(item.id, ())]
            else:
                with_other_candidates += 1
        if votes and with_other_candidates:
            log.warning(
                "The study %s offered other candidates for %d of these pairs, so its judges are "
                "left out there. `cirplant study report %s --composer ...` compares on those.",
                name,
                with_other_candidates,
                name,
            )
    shares = {pair_id: fmean(marks[pair_id]) for pair_id in marks if marks[pair_id]}
    return HumanScores(shares, open_studies)


def _matches(study: Study, pairs_by_question: Mapping[_Question, Sequence[Pair]]) -> list[_Match]:
    if study.design.practice:
        return []
    matches = []
    for item in study.design.items:
        question = _Question(item.reference, item.sentence, item.target)
        matches += [_Match(item, pair) for pair in pairs_by_question.get(question, ())]
    return matches
