"""A study that is kept as a folder: its design, its images and its ledger's file."""

import re
import shutil
from collections.abc import Hashable
from pathlib import Path

from ...collection.indexing.pack import PACK_NAME
from ...errors import CirplantError
from ...storage.files import home, read_json, replacing, write_json
from ..design import DESIGN_NAME, Design


def is_study_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]{0,63}", name))


def folder_of(name: str) -> Path:
    if not is_study_name(name):
        raise CirplantError(
            f"{name!r} cannot name a study. Use up to 64 letters, digits, dots, - and _."
        )
    return home() / "studies" / name


def names_at_home() -> list[str]:
    return sorted(path.parent.name for path in home().glob(f"studies/[!.]*/{DESIGN_NAME}"))


def files_beside_design(folder: Path) -> list[str]:
    """The images and vectors that it has. A study that was pulled from a store has none."""
    paths = [*sorted(folder.glob("images/[!.]*.jpg")), *folder.glob(PACK_NAME)]
    return [path.relative_to(folder).as_posix() for path in paths]


def copy_design(source: Path, target: Path) -> None:
    """A study's items, images and vectors, but no answers. Copying again adds what is missing."""
    for name in files_beside_design(source):
        if not (target / name).exists():
            with replacing(target / name) as draft:
                shutil.copyfile(source / name, draft)
    # The design is written last, since its presence is what makes the study exist.
    if not (target / DESIGN_NAME).exists():
        design = read_json(source / DESIGN_NAME, Design)
        # The copy may be published, and a folder's name may say much.
        write_json(target / DESIGN_NAME, design.model_dump(exclude={"image_folder"}))


class StudyFolder:
    is_shared = False

    def __init__(self, folder: Path) -> None:
        self._folder, self.name = folder, folder.name

    def version(self) -> Hashable | None:
        """A value that changes if the study is made anew, or None if there is no such study."""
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
        """Rename a finished folder into place. Raises OSError if the name has been taken."""
        draft.rename(self._folder)

    def copy_in(self, source: Path) -> bool:
        """Copy a study's design and images from a folder. False if another has this name."""
        uid = StudyFolder(source).design().uid
        if self.version() is not None and self.design().uid != uid:
            return False
        copy_design(source, self._folder)
        return True
