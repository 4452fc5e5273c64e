"""A study of human RecallSubset: creating it, handing out trials and recording answers."""

import math
import random
import secrets
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..composers import Composer
from ..datasets import HELD_OUT, SAMPLE, Location, location_of, open_dataset
from ..errors import CirplantError, StorageFailure, log
from ..progress import OnProgress
from ..storage.files import checked, write_json
from .assignment import Assigner
from .design import (
    DESIGN_NAME,
    Design,
    Settings,
    choose_pairs,
    copy_images,
    copy_vectors,
    make_items,
)
from .results.report import ExclusionRules, Report, make_report
from .storage.folder_study import StudyFolder, folder_of
from .storage.ledger import Ledger, Standing
from .storage.locations import StudyFiles, files_of, study_names
from .storage.records import Participant, TrialRow

MAX_ID_LENGTH = 100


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


class Position(NamedTuple):
    standing: Standing
    done: int = 0  # Trials answered, checks included.
    trial: Trial | None = None
    upcoming_token: str | None = None


def check_participant_id(participant: str) -> None:
    if not (participant.strip() and participant.isprintable()) or participant[MAX_ID_LENGTH:]:
        raise CirplantError(
            f"A participant id is 1 to {MAX_ID_LENGTH} printable characters. Check the link."
        )


class Study:
    """Safe to use from many threads and processes. Members not in docs/python.md are internal."""

    def __init__(self, folder: "Path | StudyFiles") -> None:
        self.files = StudyFolder(folder) if isinstance(folder, Path) else folder
        self.name, self.design = self.files.name, self.files.design()
        self.ledger = Ledger(self.files.ledger_place(self.design), self.design)
        self._assigner = Assigner(self.design, self.ledger)
        self._sentences = {item.id: item.sentence for item in self.design.items}

    @classmethod
    def open(cls, name: str) -> "Study":
        if (files := files_of(name)).version() is None:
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
        return cls(files)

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
        """`settings` are the fields of `design.Settings`."""
        files, chosen = files_of(name), checked(settings, Settings, "The study's settings")
        taken = CirplantError(f"There is already a study {name!r}. Choose another name.")
        if files.is_taken():
            raise taken
        source = open_dataset(dataset, split=split, images=images)
        if source.kind == SAMPLE and not split:
            # The sample opens whole, but its train split is kept for the practice study.
            source = open_dataset(dataset, split=HELD_OUT)
        rng = random.Random(chosen.seed)
        items, paths = make_items(source, choose_pairs(source, pairs, rng), rng, progress)
        if unknown := sum(item.target is None for item in items):
            log.warning(
                "%d of the %d pairs have no known target, so accuracy will be unavailable for "
                "them. Their votes export in the test server's format.",
                *(unknown, len(items)),
            )
        # Build it in another folder and move it, so that a study exists whole or not at all.
        draft = folder_of(name).with_name(f".{secrets.token_hex(6)}")
        try:
            design = Design(
                practice=_practice,
                dataset=location_of(source.source),
                image_folder=source.image_folder,
                kind=source.kind,
                split=source.split,
                settings=chosen,
                items=items,
                images=copy_images(paths, draft / "images", progress),
            )
            copy_vectors(source, paths, design.images, draft)
            write_json(draft / DESIGN_NAME, design.model_dump())
            files.move_in(draft)
        except OSError as error:
            unwritable = f"Cannot write {folder_of(name)}: {error.strerror}. Free some space."
            raise (taken if files.is_taken() else StorageFailure(unwritable)) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return cls(files)

    @property
    def folder(self) -> Path:
        """A local folder with the design and all images, fetched from the database if need be."""
        return self.files.whole_folder(self.design)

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

    def remember_store(self, address: str) -> None:
        self.ledger.set_fact("store", address)

    def join(self, participant: str, *, study_id: str = "", session_id: str = "") -> None:
        check_participant_id(participant)
        details = (participant, study_id[:MAX_ID_LENGTH], session_id[:MAX_ID_LENGTH], time.time())
        with self.ledger.transaction():
            standing = self.ledger.standing(participant)
            if standing.has_withdrawn:
                raise CirplantError("This participant has withdrawn, and cannot take part again.")
            if not (standing.study_is_closed or standing.has_joined):
                self.ledger.add_participant(Participant(*details))

    def next_trial(self, participant: str) -> Trial | None:
        """The participant's trial, which stays the same until recorded. None if none is free."""
        with self.ledger.transaction():
            self.join(participant)
            row = None if self.closed else self._assigner.current(participant)
        return self.trial_of(row) if row else None

    def position_of(self, participant: str) -> Position:
        """All that the judging page shows next. Unlike `next_trial`, it enrols nobody."""
        with self.ledger.transaction():
            if not (standing := self.ledger.standing(participant)).has_joined:
                return Position(standing)
            row = None if standing.study_is_closed else self._assigner.current(participant)
            rows = self.ledger.trials_of(participant)
            ahead = self._assigner.upcoming(participant, rows) if row else None
        done = sum(each.answered is not None for each in rows)
        return Position(
            standing, done, self.trial_of(row) if row else None, ahead.token if ahead else None
        )

    def trial_with(self, token: str) -> tuple[str, Trial]:
        """Whose trial a token names, and the trial."""
        if not (token.isascii() and (row := self.ledger.trial_with(token))):
            raise CirplantError("This trial is not on offer. Reload the page to carry on.")
        return row.participant, self.trial_of(row)

    def trial_of(self, row: TrialRow) -> Trial:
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
        """Commit an answer. The first one for a trial stands, and a repeat changes nothing."""
        if seconds is not None and not (math.isfinite(seconds) and seconds >= 0):
            raise CirplantError(f"{seconds} is not a time taken. Give seconds, or leave it out.")
        with self.ledger.transaction():
            if not (row := self.ledger.shown_trial(participant, pair_id)):
                raise CirplantError(
                    f"Pair {pair_id} was not given to {participant!r}. Ask for the next trial."
                )
            if choice not in row.candidates:
                raise CirplantError(f"{choice!r} was not offered. Choose among the five shown.")
            if row.answered is not None:
                return
            if self.closed:
                raise StudyClosed("The study has closed, so this answer was not recorded.")
            answer = row._replace(choice=choice, seconds=seconds, answered=time.time())
            surplus = row.surplus or not self._assigner.has_room(row)
            self.ledger.save_trial(answer._replace(flagged=int(flagged), surplus=int(surplus)))

    def image(self, name: str) -> Path:
        return self.files.path(self.design, f"images/{self.design.images[name]}")

    def withdraw(self, participant: str) -> None:
        """Delete all of one participant's data here. Their pairs return to the pool."""
        if not (self.ledger.has_participant(participant) or self.ledger.has_withdrawn(participant)):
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
        rules = ExclusionRules.checked(max_failed_checks, min_seconds)
        return make_report(self.files, self.design, self.ledger, rules, composers, progress)
