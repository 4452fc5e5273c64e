"""Copying studies between the home and PostgreSQL. Their ledgers merge, as with a store."""

from collections import Counter

from ...errors import CirplantError, DatabaseUnavailable
from ...progress import Meter, OnProgress
from ..study import Study
from .folder_study import StudyFolder, folder_of, names_at_home
from .locations import StudyFiles
from .postgres_study import SharedStudy, names_in_database


def copy_studies(
    url: str, *, inward: bool, progress: OnProgress | None = None
) -> tuple[Counter[str], list[str]]:
    """Counts what the other side lacked, and says why any study was left out."""
    names = names_at_home() if inward else names_in_database(url)
    added, problems, meter = Counter[str](), [], Meter("Copying studies", len(names), progress)
    for name in names:
        try:
            own, shared = StudyFolder(folder_of(name)), SharedStudy(url, name)
            added += _copy(Study(own), shared) if inward else _copy(Study(shared), own)
        except DatabaseUnavailable:
            raise
        except CirplantError as error:
            problems.append(f"The study {name!r} was not copied. {error}")
        meter.advance()
    return added, problems


def _copy(source: Study, files: StudyFiles) -> Counter[str]:
    is_new = files.version() is None
    if not files.copy_in(source.folder):
        if source.design.practice:  # Each side makes its own when it is first asked for.
            return Counter()
        raise CirplantError("Another study has its name there. Rename its folder in the home.")
    ledger = Study(files).ledger
    before = {row.token for row in ledger.answers()}
    for snapshot in source.ledger.snapshots():
        ledger.merge(snapshot)
    for name, value in source.ledger.facts().items():
        if ledger.fact(name) is None:
            ledger.set_fact(name, value)
    answers = {row.token for row in ledger.answers()} - before
    return Counter(study=int(is_new), answer=len(answers))
