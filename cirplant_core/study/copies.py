"""Closing and withdrawing in every place where a study is known to run."""

import json
from pathlib import Path

from ..errors import CirplantError
from .mirror import STORE_FACT, Mirror
from .stores import hub_repository
from .study import Study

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


class Copies:
    """A study's stores: the one named or remembered, and those of the Spaces built with it."""

    def __init__(self, study: Study, store: str | None = None, running: Mirror | None = None):
        self._study, spaces = study, _spaces(study)
        self._storeless = [folder for folder, address in spaces.items() if not address]
        self._named = running.address if running else store or study.ledger.fact(STORE_FACT)
        addresses = dict.fromkeys(filter(None, [self._named, *spaces.values()]))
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

    def withdraw(self, participant: str) -> str | None:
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
        if problems := self._sync():
            return f"Deleted here, but not from every copy. {problems} {remedy}{self._or_retry}."
        return None

    @property
    def _or_retry(self) -> str:
        return ", or run this again when the copy can be reached" if self._mirrors else ""

    def _sync(self, *, write: bool = True) -> str:
        """Tries every copy. Returns why some were not reached."""
        problems = [
            f"The Space built in {folder} has no store, so it cannot be reached from here."
            for folder in self._storeless
        ]
        for mirror in self._mirrors:
            try:
                self._refuse_unrelated_folder(mirror)
                mirror.sync(write=write)
            except CirplantError as error:
                problems.append(str(error))
        return " ".join(problems)

    def _refuse_unrelated_folder(self, mirror: Mirror) -> None:
        """A bucket's path is the Space's own. A folder of that name here may be any other."""
        if mirror.address == self._named or hub_repository(mirror.address):
            return
        if Path(mirror.address).expanduser().is_dir():
            mirror.sync(write=False)
        if not mirror.found:
            raise CirplantError(
                f"The Space's store, {mirror.address}, holds no copy of the study on this machine."
            )
