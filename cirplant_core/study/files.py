"""Where studies are kept: in the database if one is named, and otherwise in the home."""

from ..storage import database_url
from .folders import StudyFolder, folder_of, names_at_home
from .shared import SharedStudy, names_in_database

StudyFiles = StudyFolder | SharedStudy


def files_of(name: str) -> StudyFiles:
    folder, url = folder_of(name), database_url()
    return SharedStudy(url, name) if url else StudyFolder(folder)


def study_names() -> list[str]:
    return names_in_database(url) if (url := database_url()) else names_at_home()
