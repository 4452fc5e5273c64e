"""Closing, withdrawing and pulling, in every place where a study is known to run."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ...errors import CirplantError
from ...storage.downloads import explain_hub_error
from ...storage.files import write_json
from ..design import DESIGN_NAME, Design
from ..storage.locations import files_of
from ..study import Study
from .mirror import STORE_FACT, Mirror
from .stores import absolute_address, hub_repository, open_store

_SPACES_FACT = "spaces"  # JSON: each built Space's folder -> its store, or null.


def _spaces(study: Study) -> dict[str, str | None]:
    return json.loads(study.ledger.fact(_SPACES_FACT) or "{}")


def remember_space(study: Study, folder: Path, store: str | None) -> None:
    """A built Space may be started by any means, so from now on it is taken to be running."""
    with study.ledger.transaction():
        spaces = _spaces(study) | {str(folder): store}
        if study.files.is_shared and not store:  # It uses the database, and so keeps no copy.
            del spaces[str(folder)]
        study.ledger.set_fact(_SPACES_FACT, json.dumps(spaces))
        if store and hub_repository(store):
            study.ledger.set_fact(STORE_FACT, store)


class Replicas:
    """A study's stores: the one named or remembered, and those of the Spaces built with it."""

    def __init__(self, study: Study, store: str | None = None, running: Mirror | None = None):
        self._study, spaces = study, _spaces(study)
        self._storeless = [folder for folder, address in spaces.items() if not address]
        named = running.address if running else store or study.ledger.fact(STORE_FACT)
        self._named = named and absolute_address(named)
        addresses = dict.fromkeys(map(absolute_address, filter(None, [named, *spaces.values()])))
        self._mirrors = [
            running if running and address == self._named else Mirror(study, address)
            for address in addresses
        ]

    @property
    def addresses(self) -> list[str]:
        return [mirror.address for mirror in self._mirrors]

    def close(self) -> str | None:
        """Returns what is left undone, if the study may be going on elsewhere."""
        self._study.close()
        if problems := self._sync():
            return (
                "Closed here, but the study may still be taking people elsewhere. "
                f"{problems} Press 'Close study' on the Space's Results page{self._or_retry}."
            )
        return None

    def withdraw(self, participant: str, *, erase_any_history: bool = False) -> str | None:
        """Returns what is left undone, if the person's data may remain elsewhere."""
        ledger, remedy = self._study.ledger, "Press 'Withdraw' on the Space's Results page"
        if not ledger.has_participant(participant):  # They may have taken part on a Space.
            problems = self._sync(write=False)
            known = ledger.has_participant(participant) or ledger.has_withdrawn(participant)
            if problems and not known:
                raise CirplantError(
                    f"Nothing was deleted: {self._study.name} has no participant {participant!r} "
                    f"here. {problems} {remedy}{self._or_retry}."
                )
        self._study.withdraw(participant)
        if problems := self._sync(erase_any_history=erase_any_history):
            return f"Deleted here, but not from every copy. {problems} {remedy}{self._or_retry}."
        if shared := [mirror.address for mirror in self._mirrors if mirror.history_remains]:
            return (
                f"Deleted, but the answers remain in earlier commits of {' and '.join(shared)}, "
                "whose history also holds work that cirplant did not make. To erase that whole "
                "history and keep only the present files, run `cirplant study withdraw` with "
                "--erase-history."
            )
        return None

    def pull(self, *, only_named: bool) -> str | None:
        """Merge in the stores' answers. Returns why some may be missing."""
        name = self._study.name
        if only_named:
            self._mirrors, self._storeless = self._mirrors[:1], []
        if not self._mirrors:
            raise CirplantError(f"Where is the copy of {name!r}? Name it with --store.")
        problems = self._sync(write=False)
        if not any(mirror.found for mirror in self._mirrors):
            stores = " or ".join(self.addresses)
            raise CirplantError(
                problems or f"{stores} has no results of {name!r}. Check the names and HF_TOKEN."
            )
        if any(mirror.found and mirror.address == self._named for mirror in self._mirrors):
            self._study.ledger.set_fact(STORE_FACT, self._named or "")
        return f"Some answers may be missing here. {problems}" if problems else None

    @property
    def _or_retry(self) -> str:
        return ", or run this again when the copy can be reached" if self._mirrors else ""

    def _sync(self, *, write: bool = True, erase_any_history: bool = False) -> str:
        """Tries every copy. Returns why some were not reached."""
        problems = [
            f"The Space built in {folder} has no store, so it cannot be reached from here."
            for folder in self._storeless
        ]
        for mirror in self._mirrors:
            try:
                self._refuse_unrelated_folder(mirror)
                mirror.sync(write=write, erase_any_history=erase_any_history)
            except CirplantError as error:
                problems.append(str(error))
        return " ".join(problems)

    def _refuse_unrelated_folder(self, mirror: Mirror) -> None:
        """A bucket's path is the Space's own. A folder of that name here may be any other."""
        if mirror.address == self._named or hub_repository(mirror.address):
            return
        if Path(mirror.address).is_dir():
            mirror.sync(write=False)
        if not mirror.found:
            raise CirplantError(
                f"The Space's store, {mirror.address}, holds no copy of the study on this machine."
            )


def pull(name: str, address: str | None) -> tuple[Study, str | None]:
    """Bring a study's answers home. Also returns why some may be missing."""
    if not (files := files_of(name)).is_taken():
        if not address:
            raise CirplantError(f"Where is the copy of {name!r}? Name it with --store.")
        with tempfile.TemporaryDirectory() as folder:  # A store holds no images.
            write_json(Path(folder, DESIGN_NAME), _design_in(address, name).model_dump())
            files.copy_in(Path(folder))
    study = Study.open(name)
    return study, Replicas(study, address).pull(only_named=bool(address))


def _design_in(address: str, name: str) -> Design:
    try:
        store = open_store(absolute_address(address), name)
        with suppress(ValidationError):
            if DESIGN_NAME in store.names():
                return Design.model_validate_json(store.read(DESIGN_NAME))
    except Exception as error:  # The Hub's client and its HTTP library have their own types.
        raise CirplantError(f"Cannot read {address}: {explain_hub_error(error)}") from error
    raise CirplantError(f"{address} has no study {name!r}. Check the names and HF_TOKEN.")
