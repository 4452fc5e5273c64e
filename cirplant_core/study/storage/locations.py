"""Where studies are kept: in the database if one is named, and otherwise in the home."""

from typing import TYPE_CHECKING, TypeAlias

from ...storage.files import database_url
from .folder_study import StudyFolder, folder_of, names_at_home

if TYPE_CHECKING:
    from .postgres_study import SharedStudy

StudyFiles: TypeAlias = "StudyFolder | SharedStudy"


def files_of(name: str) -> StudyFiles:
    folder = folder_of(name)  # This also refuses a bad name.
    if not (url := database_url()):
        return StudyFolder(folder)
    from .postgres_study import SharedStudy

    return SharedStudy(url, name)


def study_names() -> list[str]:
    if not (url := database_url()):
        return names_at_home()
    from .postgres_study import names_in_database

    return names_in_database(url)
