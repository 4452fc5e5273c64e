"""The part of a catalogue that tells an unplugged drive from a folder that was emptied.

Both look empty. But an emptied folder is still the directory that held the pictures, and the mount
point that a drive leaves behind is another one.
"""

import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...storage.database import CacheDatabase
from ..folders.roots import Roots, is_absent
from .descriptions import LAST_CHARACTER

_LINK, _MOUNT, _PLAIN = "link", "mount", "plain"


class _Directory(NamedTuple):
    kind: str
    inode: str  # As text, since it may not fit SQLite's integers.


def _kind(path: str | Path) -> str:
    return _LINK if os.path.islink(path) else _MOUNT if os.path.ismount(path) else _PLAIN


def _directory(path: Path) -> _Directory | None:
    """None if it cannot be listed."""
    try:
        with os.scandir(path):
            return _Directory(_kind(path), str(path.stat().st_ino))
    except OSError:
        return None


class Drives:
    """Knows each named folder, and each mount point or link below one, by its prefix of ids."""

    def __init__(self, database: CacheDatabase) -> None:
        self._database = database

    def _noted(self, roots: Roots) -> dict[str, tuple[Path, _Directory]]:
        return {
            prefix: (roots.root_of(prefix) / os.fsdecode(path), _Directory(*directory))
            for prefix, path, *directory in self._database.run("SELECT * FROM drives")
        }

    def note(self, roots: Roots, folders: Mapping[str, str]) -> None:
        """`folders` were just walked. Each one's id leads to the path of a file in it."""
        noted, paths = self._noted(roots), dict.fromkeys(roots.by_prefix, "")
        for name, file in folders.items():
            path = posixpath.dirname(file)
            while path and f"{name}/" not in paths:
                paths[f"{name}/"] = path
                name, path = posixpath.dirname(name), posixpath.dirname(path)
        for prefix, path in paths.items():
            folder = roots.root_of(prefix) / path
            if path and prefix not in noted and _kind(folder) == _PLAIN:
                continue
            # In this order, so that a drive that is pulled between the two is not taken for empty.
            if not (now := _directory(folder)) or is_absent(folder):
                continue
            if path and now.kind == _PLAIN:
                self._database.run("DELETE FROM drives WHERE prefix = ?", prefix)
            elif noted.get(prefix) != (folder, now):
                query = "INSERT OR REPLACE INTO drives VALUES (?, ?, ?, ?)"
                self._database.run(query, prefix, os.fsencode(path), *now)
        below = (
            f for prefix, (f, _) in self._noted(roots).items() if prefix not in roots.by_prefix
        )
        roots.drives = sorted(below)

    def absent(self, roots: Roots) -> dict[str, Path]:
        """By their prefix, the folders that held pictures and whose drive is away."""
        noted, away = self._noted(roots), dict[str, Path]()
        folders = {prefix: folder for prefix, (folder, _) in noted.items()} | roots.by_prefix
        for prefix, folder in sorted(folders.items()):
            if prefix.startswith(tuple(away)) or not (
                is_absent(folder) and self._has_files(prefix)
            ):
                continue
            then, now = noted[prefix][1] if prefix in noted else None, _directory(folder)
            if then is None:  # It was already empty when the catalogue began to note directories.
                is_alone = sum(map(is_absent, roots.folders)) == 1
                is_away = not (now and is_alone and self._has_moved_out(prefix))
            elif prefix in roots.by_prefix or os.path.lexists(folder):
                is_away = now != then or then.inode == "0"  # Some file systems number nothing.
            else:  # Desktops remove a mount point with its drive, but only a person removes a link.
                is_away = then.kind == _MOUNT and folder.parent.exists()
            if is_away:
                away[prefix] = folder
        return away

    def _has_files(self, prefix: str) -> bool:
        query = "SELECT 1 FROM files WHERE id BETWEEN ? AND ? LIMIT 1"
        return bool(self._database.value(query, prefix, prefix + LAST_CHARACTER))

    def _has_moved_out(self, prefix: str) -> bool:
        """Whether all its pictures are also in other folders."""
        only_here = """
            SELECT 1 FROM files AS own WHERE id BETWEEN ?1 AND ?2 AND hash NOT NULL AND NOT EXISTS
            (SELECT 1 FROM files WHERE hash = own.hash AND id NOT BETWEEN ?1 AND ?2) LIMIT 1
        """
        return not self._database.value(only_here, prefix, prefix + LAST_CHARACTER)
