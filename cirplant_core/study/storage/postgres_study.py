"""A study that is kept in PostgreSQL. A server caches its files, which never change."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy import Column, MetaData, Table, delete, insert, select

from ...errors import CirplantError
from ...storage.database import Database, Schema
from ...storage.database.migrations import BLOB, TEXT, creating
from ...storage.files import cache, content_hash, replacing, write_json
from ..design import DESIGN_NAME, Design
from .folder_study import StudyFolder, files_beside_design

_FILES_PER_TRANSACTION = 20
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
_MIGRATIONS = [creating(_studies, _files)]


@lru_cache(maxsize=4)
def _database_at(url: str) -> Database:
    return Database(Schema(url, "cirplant_studies"), _MIGRATIONS)


def names_in_database(url: str) -> list[str]:
    return sorted(name for (name,) in _database_at(url).rows(select(_studies.c.name)))


class SharedStudy:
    """It has the methods of `StudyFolder`, which says what they mean."""

    is_shared = True

    def __init__(self, url: str, name: str) -> None:
        self._url, self.name, self._database = url, name, _database_at(url)

    def _column(self, name: str) -> str | None:
        return self._database.value(select(_studies.c[name]).where(_studies.c.name == self.name))

    def _ledger(self, design: Design) -> str:
        # A study's folder may have been copied under another name, uid and all.
        return f"cirplant_study_{content_hash(f'{self.name} {design.uid}'.encode())}"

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
        return Schema(self._url, self._ledger(design))

    def _cached(self, design: Design) -> Path:
        return cache() / "studies" / self._ledger(design) / self.name

    def path(self, design: Design, name: str) -> Path:
        if not (path := self._cached(design) / name).exists():
            wanted = _files.c.ledger == self._ledger(design), _files.c.name == name
            if content := self._database.value(select(_files.c.content).where(*wanted)):
                with replacing(path) as draft:
                    draft.write_bytes(content)
        return path

    def _stored_names(self, ledger: str) -> set[str]:
        query = select(_files.c.name).where(_files.c.ledger == ledger)
        return {name for (name,) in self._database.rows(query)}

    def whole_folder(self, design: Design) -> Path:
        for name in self._stored_names(self._ledger(design)):
            self.path(design, name)
        if not ((folder := self._cached(design)) / DESIGN_NAME).exists():
            write_json(folder / DESIGN_NAME, design.model_dump())
        return folder

    def move_in(self, draft: Path) -> None:
        if not self.copy_in(draft):
            raise FileExistsError(self.name)

    def copy_in(self, source: Path) -> bool:
        """Files go first, a few at a time: a copy that is cut short goes on where it stopped."""
        design = StudyFolder(source).design()
        ledger, write = self._ledger(design), self._database.write
        if self.version() not in (None, ledger):
            return False
        wanted = set(files_beside_design(source))
        while wanted:
            with self._database.transaction():  # Another server may be copying them too.
                wanted -= self._stored_names(ledger)
                for name in sorted(wanted)[:_FILES_PER_TRANSACTION]:
                    write(insert(_files).values((ledger, name, (source / name).read_bytes())))
        with self._database.transaction():
            if (holder := self.version()) is None:
                write(insert(_studies).values((self.name, ledger, design.model_dump_json())))
            elif holder != ledger:
                write(delete(_files).where(_files.c.ledger == ledger))
        return holder in (None, ledger)
