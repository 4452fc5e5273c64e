"""A study's other copies: closing, withdrawing and pulling in all, and copying to a database."""

import json
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from ..errors import CirplantError, DatabaseUnavailable
from ..progress import Meter, OnProgress
from ..storage import explain_hub_error, write_json
from .design import DESIGN_NAME, Design
from .files import (
    SharedStudy,
    StudyFiles,
    StudyFolder,
    files_of,
    folder_of,
    names_at_home,
    names_in_database,
)
from .mirror import Mirror
from .stores import absolute_address, hub_repository, open_store
from .study import Study

_SPACES_FACT = "spaces"


def _built_spaces(study: Study) -> dict[str, str | None]:
    """Each Space that was built with the study: its folder, and its store if it has one."""
    return json.loads(study.ledger.fact(_SPACES_FACT) or "{}")


def remember_space(study: Study, folder: Path, store: str | None) -> None:
    """Record a built Space. We cannot tell when it starts, so it counts as running from now."""
    with study.ledger.transaction():
        spaces = _built_spaces(study)
        spaces[str(folder)] = store
        if study.files.is_shared and not store:  # It uses the database, and so keeps no copy.
            del spaces[str(folder)]
        study.ledger.set_fact(_SPACES_FACT, json.dumps(spaces))
        if store and hub_repository(store):
            study.remember_store(store)


class Replicas:
    """A study's stores: its main one, and those of the Spaces that were built with it.

    The main store is that of the `running` mirror, or else `store`, or else the remembered one.
    """

    def __init__(self, study: Study, store: str | None = None, running: Mirror | None = None):
        self._study = study
        spaces = _built_spaces(study)
        self._spaces_without_store = [folder for folder, address in spaces.items() if not address]
        main = running.address if running else store or study.remembered_store
        self._main_address = absolute_address(main) if main else None
        addresses = [absolute_address(address) for address in (main, *spaces.values()) if address]
        self._mirrors: list[Mirror] = []
        for address in dict.fromkeys(addresses):
            if running and address == self._main_address:
                self._mirrors.append(running)
            else:
                self._mirrors.append(Mirror(study, address))

    @property
    def addresses(self) -> list[str]:
        return [mirror.address for mirror in self._mirrors]

    def close(self) -> str | None:
        """Close the study everywhere. Returns a warning if some place was not reached."""
        self._study.close()
        problems = self._sync_all()
        if not problems:
            return None
        remedy = self._remedy("Close study")
        return (
            f"Closed here, but the study may still be taking people elsewhere. {problems} {remedy}"
        )

    def withdraw(self, participant: str, *, erase_any_history: bool = False) -> str | None:
        """Delete a person's data everywhere. Returns a warning if some of it remains."""
        remedy = self._remedy("Withdraw")
        if not self._study.ledger.has_participant(participant):  # They may have joined on a Space.
            problems = self._sync_all(write=False)
            if problems and not self._study.knows(participant):
                raise CirplantError(
                    f"Nothing was deleted: {self._study.name} has no participant {participant!r} "
                    f"here. {problems} {remedy}"
                )
        self._study.withdraw(participant)
        problems = self._sync_all(erase_any_history=erase_any_history)
        if problems:
            return f"Deleted here, but not from every copy. {problems} {remedy}"
        not_erased = [mirror.address for mirror in self._mirrors if mirror.history_remains]
        if not_erased:
            stores = " and ".join(not_erased)
            return (
                f"Deleted, but the answers remain in earlier commits of {stores}, "
                "whose history also holds work that cirplant did not make. To erase that whole "
                "history and keep only the present files, run `cirplant study withdraw` with "
                "--erase-history."
            )
        return None

    def pull(self, *, only_main: bool) -> str | None:
        """Merge in the stores' answers. Returns a warning if some may be missing."""
        name = self._study.name
        if only_main:
            self._mirrors = self._mirrors[:1]
            self._spaces_without_store = []
        if not self._mirrors:
            raise _no_store_named(name)
        problems = self._sync_all(write=False)
        found_at = [mirror.address for mirror in self._mirrors if mirror.has_found_study]
        if not found_at:
            stores = " or ".join(self.addresses)
            raise CirplantError(
                problems or f"{stores} has no results of {name!r}. Check the names and HF_TOKEN."
            )
        if self._main_address and self._main_address in found_at:
            self._study.remember_store(self._main_address)
        return f"Some answers may be missing here. {problems}" if problems else None

    def _remedy(self, button: str) -> str:
        or_retry = ", or run this again when the copy can be reached" if self._mirrors else ""
        return f"Press '{button}' on the Space's Results page{or_retry}."

    def _sync_all(self, *, write: bool = True, erase_any_history: bool = False) -> str:
        """Merge with every store. Returns why any could not be reached, or an empty string."""
        problems = [
            f"The Space built in {folder} has no store, so it cannot be reached from here."
            for folder in self._spaces_without_store
        ]
        for mirror in self._mirrors:
            try:
                self._refuse_unrelated_folder(mirror)
                mirror.sync(write=write, erase_any_history=erase_any_history)
            except CirplantError as error:
                problems.append(str(error))
        return " ".join(problems)

    def _refuse_unrelated_folder(self, mirror: Mirror) -> None:
        """Refuse a local folder that merely has the same path as the Space's bucket."""
        if mirror.address == self._main_address or hub_repository(mirror.address):
            return
        if Path(mirror.address).is_dir():
            mirror.sync(write=False)
        if not mirror.has_found_study:
            raise CirplantError(
                f"The Space's store, {mirror.address}, holds no copy of the study on this machine."
            )


class PulledStudy(NamedTuple):
    study: Study
    warning: str | None  # Why some answers may be missing.


def pull_study(name: str, address: str | None) -> PulledStudy:
    """Bring a study's answers home from the store at `address`, or with None from all of its own.

    A study that is not here yet is made from the store's design, without images.
    """
    files = files_of(name)
    if not files.is_taken():
        if not address:
            raise _no_store_named(name)
        design = _design_in_store(address, name)
        with tempfile.TemporaryDirectory() as folder:
            write_json(Path(folder, DESIGN_NAME), design.model_dump())
            files.copy_in(Path(folder))
    study = Study.open(name)
    warning = Replicas(study, address).pull(only_main=bool(address))
    return PulledStudy(study, warning)


def _no_store_named(name: str) -> CirplantError:
    return CirplantError(f"Where is the copy of {name!r}? Name it with --store.")


def _design_in_store(address: str, name: str) -> Design:
    try:
        store = open_store(absolute_address(address), name)
        if DESIGN_NAME in store.names():
            with suppress(ValidationError):
                return Design.model_validate_json(store.read(DESIGN_NAME))
    except Exception as error:  # The Hub's client and its HTTP library have their own types.
        raise CirplantError(f"Cannot read {address}: {explain_hub_error(error)}") from error
    raise CirplantError(f"{address} has no study {name!r}. Check the names and HF_TOKEN.")


class CopiedStudies(NamedTuple):
    added: Counter[str]  # How many of each kind, "study" and "answer", the other side lacked.
    problems: list[str]  # Why any study was left out.


def copy_studies(url: str, *, inward: bool, progress: OnProgress | None = None) -> CopiedStudies:
    """Copy every study from the home into the database at `url`, or without `inward` out of it.

    Where both sides have a study, their ledgers merge, as with a store.
    """
    names = names_at_home() if inward else names_in_database(url)
    added = Counter[str]()
    problems = []
    meter = Meter("Copying studies", len(names), progress)
    for name in names:
        try:
            at_home = StudyFolder(folder_of(name))
            in_database = SharedStudy(url, name)
            if inward:
                added += _copy_study(Study(at_home), in_database)
            else:
                added += _copy_study(Study(in_database), at_home)
        except DatabaseUnavailable:
            raise
        except CirplantError as error:
            problems.append(f"The study {name!r} was not copied. {error}")
        meter.advance()
    return CopiedStudies(added, problems)


def _copy_study(source: Study, target: StudyFiles) -> Counter[str]:
    is_new = target.version() is None
    if not target.copy_in(source.folder):
        if source.design.practice:  # Each side makes its own when it is first asked for.
            return Counter()
        raise CirplantError("Another study has its name there. Rename its folder in the home.")
    ledger = Study(target).ledger
    tokens_before = {row.token for row in ledger.answers()}
    for snapshot in source.ledger.snapshots():
        ledger.merge(snapshot)
    for name, value in source.ledger.facts().items():
        if ledger.fact(name) is None:
            ledger.set_fact(name, value)
    new_tokens = {row.token for row in ledger.answers()} - tokens_before
    return Counter(study=int(is_new), answer=len(new_tokens))
