"""A study of human RecallSubset: creating it, handing out trials and recording answers."""

import math
import secrets
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..composers import Composer
from ..datasets import HELD_OUT, SAMPLE, Location, open_dataset
from ..errors import CirplantError, StorageFailure
from ..progress import OnProgress
from ..storage import validate
from .assignment import Assigner
from .design import DESIGN_NAME, Settings, write_design
from .files import StudyFiles, StudyFolder, files_of, folder_of, study_names
from .ledger import Ledger, Participant, Standing, TrialRow
from .report import ExclusionRules, Report, make_report

MAX_ID_LENGTH = 100
_STORE_FACT = "store"


class StudyClosed(CirplantError):
    """An answer came too late to be recorded."""


@dataclass(frozen=True)
class Trial:
    """One question to a participant. A browser gets only `token`, as ids could reveal answers."""

    pair_id: int
    reference: str
    sentence: str
    candidates: list[str]
    is_check: bool
    token: str


class OwnedTrial(NamedTuple):
    participant: str
    trial: Trial


class Position(NamedTuple):
    """How far a participant has come."""

    standing: Standing
    done: int = 0  # Trials answered, checks included.
    trial: Trial | None = None  # The one to answer now.
    upcoming_token: str | None = None  # Of the likely next one, whose pictures can be sent ahead.


def check_participant_id(participant: str) -> None:
    is_valid = participant.strip() and participant.isprintable()
    if not is_valid or len(participant) > MAX_ID_LENGTH:
        raise CirplantError(
            f"A participant id is 1 to {MAX_ID_LENGTH} printable characters. Check the link."
        )


class Study:
    """People choose, among five pictures, the one that a reference and a sentence lead to.

    Get one from `create` or `open`. It is safe to use from many threads and processes. Members that
    are not in docs/python.md are internal.
    """

    def __init__(self, folder: Path | StudyFiles) -> None:
        self.files = StudyFolder(folder) if isinstance(folder, Path) else folder
        self.name = self.files.name
        self.design = self.files.design()
        self.ledger = Ledger(self.files.ledger_place(self.design), self.design)
        self._assigner = Assigner(self.design, self.ledger)
        self._sentences = {item.id: item.sentence for item in self.design.items}

    @classmethod
    def open(cls, name: str) -> "Study":
        """The study with this name, from the database if one is named, or else from the home."""
        files = files_of(name)
        if files.version() is not None:
            return cls(files)
        if (folder_of(name) / DESIGN_NAME).is_file():
            raise CirplantError(
                f"The study {name!r} is on this machine, but not in the database. Put it "
                "there with `cirplant database copy in`, or unset CIRPLANT_DATABASE_URL."
            )
        known = ", ".join(study_names()) or "none yet"
        raise CirplantError(
            f"There is no study {name!r} (there are: {known}). Make one with "
            "`cirplant study create`."
        )

    @classmethod
    def create(
        cls,
        name: str,
        *,
        dataset: Location,
        split: str | None = None,
        pairs: int | None = None,
        images: Location | None = None,
        progress: OnProgress | None = None,
        _practice: bool = False,
        **settings: Any,
    ) -> "Study":
        """Make a study of so many `pairs` of a dataset, or of all, with its own copy of the images.

        `settings` are the fields of `design.Settings`, such as `judges` and `completion_code`.
        """
        files = files_of(name)
        checked_settings = validate(settings, Settings, "The study's settings")
        name_is_taken = f"There is already a study {name!r}. Choose another name."
        if files.is_taken():
            raise CirplantError(name_is_taken)
        source = open_dataset(dataset, split=split, images=images)
        if source.kind == SAMPLE and not split:
            # The sample opens whole, but its train split is kept for the practice study.
            source = open_dataset(dataset, split=HELD_OUT)

        # Build it in another folder and move it, so that a study exists whole or not at all.
        draft = folder_of(name).with_name(f".{secrets.token_hex(6)}")
        try:
            write_design(draft, source, pairs, checked_settings, progress, practice=_practice)
            files.move_in(draft)
        except OSError as error:
            if files.is_taken():
                raise CirplantError(name_is_taken) from error
            raise StorageFailure(
                f"Cannot write {folder_of(name)}: {error.strerror}. Free some space."
            ) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return cls(files)

    @property
    def folder(self) -> Path:
        """A local folder with the design and all images, fetched from the database if need be."""
        return self.files.whole_folder(self.design)

    def image(self, name: str) -> Path:
        """The study's own JPEG of the picture with this id."""
        return self.files.path(self.design, f"images/{self.design.images[name]}")

    @property
    def closed(self) -> bool:
        return self.ledger.is_closed()

    def close(self) -> None:
        """No more trials go out, and no more answers are taken."""
        if self.design.practice:
            raise CirplantError(
                "The practice study cannot be closed, since the app always offers it. Name one "
                "of your own studies."
            )
        self.ledger.close()

    @property
    def remembered_store(self) -> str | None:
        """The address of the store that commands use when none is named."""
        return self.ledger.fact(_STORE_FACT)

    def remember_store(self, address: str) -> None:
        self.ledger.set_fact(_STORE_FACT, address)

    def join(self, participant: str, *, study_id: str = "", session_id: str = "") -> None:
        """Enrol a participant, unless they have joined before or the study has closed."""
        check_participant_id(participant)
        person = Participant(
            id=participant,
            study_id=study_id[:MAX_ID_LENGTH],
            session_id=session_id[:MAX_ID_LENGTH],
            joined=time.time(),
        )
        with self.ledger.transaction():
            standing = self.ledger.standing(participant)
            if standing.has_withdrawn:
                raise CirplantError("This participant has withdrawn, and cannot take part again.")
            if not standing.has_joined and not standing.study_is_closed:
                self.ledger.add_participant(person)

    def next_trial(self, participant: str) -> Trial | None:
        """The participant's trial, which stays the same until recorded. None if none is free."""
        with self.ledger.transaction():
            self.join(participant)
            row = None if self.closed else self._assigner.hold_trial(participant)
        return self.trial_of(row) if row else None

    def position_of(self, participant: str) -> Position:
        """All that the judging page shows next. Unlike `next_trial`, it enrols nobody."""
        with self.ledger.transaction():
            standing = self.ledger.standing(participant)
            if not standing.has_joined:
                return Position(standing)
            current = None if standing.study_is_closed else self._assigner.hold_trial(participant)
            rows = self.ledger.trials_of(participant)
            upcoming = self._assigner.plan_trial(participant, rows) if current else None
        return Position(
            standing=standing,
            done=sum(row.is_answered for row in rows),
            trial=self.trial_of(current) if current else None,
            upcoming_token=upcoming.token if upcoming else None,
        )

    def trial_with(self, token: str) -> OwnedTrial:
        """The trial that a token names, and whose it is."""
        row = self.ledger.trial_with(token) if token.isascii() else None
        if row is None:
            raise CirplantError("This trial is not on offer. Reload the page to carry on.")
        return OwnedTrial(row.participant, self.trial_of(row))

    def trial_of(self, row: TrialRow) -> Trial:
        """A row of the ledger as its participant sees it."""
        if row.expected is None:
            sentence = self._sentences[row.pair]
        else:
            sentence = f"This is an attention check: please choose picture {row.expected + 1}."
        return Trial(row.pair, row.reference, sentence, row.candidates, row.is_check, row.token)

    def record(
        self,
        participant: str,
        pair_id: int,
        choice: str,
        seconds: float | None = None,
        *,
        flagged: bool = False,
    ) -> None:
        """Commit an answer: `choice` is the id of one of the trial's candidates.

        The first answer stands, and a repeat changes nothing. `flagged` marks a poor pair.
        """
        if seconds is not None and not (math.isfinite(seconds) and seconds >= 0):
            raise CirplantError(f"{seconds} is not a time taken. Give seconds, or leave it out.")
        with self.ledger.transaction():
            row = self.ledger.shown_trial(participant, pair_id)
            if row is None:
                raise CirplantError(
                    f"Pair {pair_id} was not given to {participant!r}. Ask for the next trial."
                )
            if choice not in row.candidates:
                raise CirplantError(f"{choice!r} was not offered. Choose among the five shown.")
            if row.is_answered:
                return
            if self.closed:
                raise StudyClosed("The study has closed, so this answer was not recorded.")
            is_surplus = row.surplus or not self._assigner.has_room(row)
            answer = row._replace(
                choice=choice,
                seconds=seconds,
                answered=time.time(),
                flagged=int(flagged),
                surplus=int(is_surplus),
            )
            self.ledger.save_trial(answer)

    def knows(self, participant: str) -> bool:
        """Whether they have ever joined, even if they have since withdrawn."""
        return self.ledger.has_participant(participant) or self.ledger.has_withdrawn(participant)

    def withdraw(self, participant: str) -> None:
        """Delete all of one participant's data here. Their pairs return to the pool."""
        if not self.knows(participant):
            raise CirplantError(f"{self.name} has no participant {participant!r}. Check the id.")
        self.ledger.withdraw(participant)

    def report(
        self,
        *,
        composers: Sequence[Location | Composer] = (),
        max_failed_checks: int = 0,
        min_seconds: float = 1.0,
        progress: OnProgress | None = None,
    ) -> Report:
        """The results so far, with each of the `composers` scored on the pairs that were judged.

        The figures "after exclusions" leave out those who failed more than `max_failed_checks`
        attention checks, or whose median time is under `min_seconds`.
        """
        rules = ExclusionRules.checked(max_failed_checks, min_seconds)
        return make_report(self.files, self.design, self.ledger, rules, composers, progress)
