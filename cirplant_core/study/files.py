"""Where a study's design and images are kept: in a database if one is named, or in the home."""

import re
import shutil
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from pydantic import ValidationError
from sqlalchemy import Column, MetaData, Table, delete, insert, select

from ..collection import PACK_NAME, PARTS_PACK_NAMES
from ..errors import CirplantError
from ..storage import (
    atomic_write,
    cache_folder,
    content_hash,
    database_url,
    home_folder,
    read_json,
    write_json,
)
from ..storage.database import BLOB, TEXT, Database, Schema, create_tables
from .design import DESIGN_NAME, Design

# A Space is built without the ledger, so this file tells it that the study has closed.
CLOSED_NAME = "closed"
_FILES_PER_TRANSACTION = 20


class StudyFiles(Protocol):
    """The place of the study with some name, which need not exist yet. Its files never change."""

    name: str
    is_shared: bool  # Whether it is in a database, which other servers may use too.

    def version(self) -> Hashable | None:
        """A value that changes if the study is made anew, or None if there is no such study."""

    def is_taken(self) -> bool:
        """Whether something has this name, even if it is not a whole study."""

    def design(self) -> Design: ...

    def ledger_place(self, design: Design) -> Path | Schema:
        """Where the answers are kept."""

    def path(self, design: Design, name: str) -> Path:
        """The local path of one file, such as "images/NAME.jpg"."""

    def whole_folder(self, design: Design) -> Path:
        """A local folder with the design and all the images."""

    def move_in(self, draft: Path) -> None:
        """Make the study from a finished folder. Raises OSError if the name has been taken."""

    def copy_in(self, source: Path) -> bool:
        """Copy a study's design and images from a folder. False if another study has this name."""


def files_of(name: str) -> StudyFiles:
    folder = folder_of(name)  # This also refuses a bad name.
    url = database_url()
    return SharedStudy(url, name) if url else StudyFolder(folder)


def study_names() -> list[str]:
    """The studies in the database if one is named, or else those in the home."""
    url = database_url()
    return names_in_database(url) if url else names_at_home()


def is_study_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]{0,63}", name))


# In a folder.


def folder_of(name: str) -> Path:
    if not is_study_name(name):
        raise CirplantError(
            f"{name!r} cannot name a study. Use up to 64 letters, digits, dots, - and _."
        )
    return home_folder() / "studies" / name


def names_at_home() -> list[str]:
    return sorted(path.parent.name for path in home_folder().glob(f"studies/[!.]*/{DESIGN_NAME}"))


def copy_design(source: Path, target: Path) -> None:
    """Copy a study's folder for publishing: with no answers, and with no path of this machine."""
    design = StudyFolder(source).design()
    _copy_missing_files(source, target, design.without_local_paths())


def _copy_missing_files(source: Path, target: Path, design: Design) -> None:
    for name in _images_and_vectors(source):
        if not (target / name).exists():
            with atomic_write(target / name) as draft:
                shutil.copyfile(source / name, draft)
    # The design is written last, since its presence is what makes the study exist.
    if not (target / DESIGN_NAME).exists():
        write_json(target / DESIGN_NAME, design.model_dump())


def _images_and_vectors(folder: Path) -> list[str]:
    """Their paths within a study's folder. A study that was pulled from a store has none."""
    paths = [*sorted(folder.glob("images/[!.]*.jpg")), *folder.glob(PACK_NAME)]
    paths += sorted(folder.glob(PARTS_PACK_NAMES))
    return [path.relative_to(folder).as_posix() for path in paths]


class StudyFolder(StudyFiles):
    """A study that is kept as a folder: its design, its images and its ledger's file."""

    is_shared = False

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self._folder = folder

    def version(self) -> Hashable | None:
        try:
            status = (self._folder / DESIGN_NAME).stat()
        except OSError:
            return None
        return self._folder, status.st_ino, status.st_mtime_ns

    def is_taken(self) -> bool:
        return self._folder.exists()

    def design(self) -> Design:
        return read_json(self._folder / DESIGN_NAME, Design)

    def ledger_place(self, design: Design) -> Path:
        return self._folder / "progress.sqlite"

    def path(self, design: Design, name: str) -> Path:
        return self._folder / name

    def whole_folder(self, design: Design) -> Path:
        return self._folder

    def move_in(self, draft: Path) -> None:
        draft.rename(self._folder)

    def copy_in(self, source: Path) -> bool:
        design = StudyFolder(source).design()
        if self.version() is not None and self.design().uid != design.uid:
            return False
        _copy_missing_files(source, self._folder, design)
        return True


# In PostgreSQL.

_metadata = MetaData()
_studies = Table(
    "studies",
    _metadata,
    Column("name", TEXT, primary_key=True),
    Column("ledger", TEXT, nullable=False),  # The schema that holds its answers.
    Column("design", TEXT, nullable=False),
)
_files = Table(
    "files",
    _metadata,
    Column("ledger", TEXT, primary_key=True),
    Column("name", TEXT, primary_key=True),
    Column("content", BLOB, nullable=False),
)
MIGRATIONS = [create_tables(_studies, _files)]


@lru_cache(maxsize=4)  # Opening checks the migrations, and every study shares these tables.
def _database_at(url: str) -> Database:
    return Database(Schema(url, "cirplant_studies"), MIGRATIONS)


def names_in_database(url: str) -> list[str]:
    return sorted(row.name for row in _database_at(url).rows(select(_studies.c.name)))


class SharedStudy(StudyFiles):
    """A study that is kept in PostgreSQL. Each server fetches its files into the cache folder."""

    is_shared = True

    def __init__(self, url: str, name: str) -> None:
        self.name = name
        self._url = url
        self._database = _database_at(url)

    def version(self) -> Hashable | None:
        return self._column("ledger")

    def is_taken(self) -> bool:
        return self.version() is not None

    def design(self) -> Design:
        try:
            return Design.model_validate_json(self._column("design") or "")
        except ValidationError as error:
            raise CirplantError(
                f"The design of {self.name!r} in the database is damaged, or from a newer "
                "cirplant. Upgrade, or restore it from a backup."
            ) from error

    def ledger_place(self, design: Design) -> Schema:
        return Schema(self._url, self._ledger_name(design))

    def path(self, design: Design, name: str) -> Path:
        path = self._cache_folder(design) / name
        if not path.exists():
            is_wanted = (_files.c.ledger == self._ledger_name(design)) & (_files.c.name == name)
            content = self._database.value(select(_files.c.content).where(is_wanted))
            if content:
                with atomic_write(path) as draft:
                    draft.write_bytes(content)
        return path

    def whole_folder(self, design: Design) -> Path:
        for name in self._stored_names(self._ledger_name(design)):
            self.path(design, name)
        folder = self._cache_folder(design)
        if not (folder / DESIGN_NAME).exists():
            write_json(folder / DESIGN_NAME, design.model_dump())
        return folder

    def move_in(self, draft: Path) -> None:
        if not self.copy_in(draft):
            raise FileExistsError(self.name)

    def copy_in(self, source: Path) -> bool:
        design = StudyFolder(source).design()
        ledger = self._ledger_name(design)
        if self.version() not in (None, ledger):
            return False
        # The design is written last, since its presence is what makes the study exist.
        self._store_files(source, ledger)
        with self._database.transaction():
            stored_ledger = self.version()
            if stored_ledger is None:
                row = (self.name, ledger, design.model_dump_json())
                self._database.write(insert(_studies).values(row))
            elif stored_ledger != ledger:  # Another study took the name meanwhile.
                self._database.write(delete(_files).where(_files.c.ledger == ledger))
                return False
        return True

    def _store_files(self, source: Path, ledger: str) -> None:
        """A few at a time, so that a copy that is cut short can go on where it stopped."""
        missing = set(_images_and_vectors(source))
        while missing:
            with self._database.transaction():
                missing -= self._stored_names(ledger)  # Another server may be copying them too.
                for name in sorted(missing)[:_FILES_PER_TRANSACTION]:
                    row = (ledger, name, (source / name).read_bytes())
                    self._database.write(insert(_files).values(row))

    def _stored_names(self, ledger: str) -> set[str]:
        query = select(_files.c.name).where(_files.c.ledger == ledger)
        return {row.name for row in self._database.rows(query)}

    def _column(self, name: str) -> str | None:
        return self._database.value(select(_studies.c[name]).where(_studies.c.name == self.name))

    def _ledger_name(self, design: Design) -> str:
        # A study's folder may have been copied under another name, uid and all.
        digest = content_hash(f"{self.name} {design.uid}".encode())
        return f"cirplant_study_{digest}"

    def _cache_folder(self, design: Design) -> Path:
        return cache_folder() / "studies" / self._ledger_name(design) / self.name
