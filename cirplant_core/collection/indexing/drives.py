"""Tells an unplugged drive from a folder that was emptied.

Both look empty. But an emptied folder is still the directory that held the pictures, and the mount
point that a drive leaves behind is another one. So the catalogue records which directory it saw at
each root folder, and at each mount point or link below one.
"""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from ..catalogue.catalogue import Catalogue, DriveRecord
from ..folders.roots import Roots, is_absent
from ..folders.walk import Folder

_LINK = "link"
_MOUNT = "mount"
_PLAIN = "plain"


def record_drives(catalogue: Catalogue, roots: Roots, walked: Iterable[Folder]) -> None:
    """Record the drives that these folders lie on, in the catalogue and in `roots.drives`."""
    recorded = catalogue.drives()
    for prefix, path in _paths_with_ancestors(roots, walked).items():
        directory = roots.path_of(prefix, path)
        is_root = not path
        if not is_root and prefix not in recorded and _kind(directory) == _PLAIN:
            continue
        # In this order, so that a drive that is pulled between the two is not taken for empty.
        drive = _drive_at(directory, path)
        if drive is None or is_absent(directory):
            continue
        if not is_root and drive.kind == _PLAIN:
            catalogue.remove_drive(prefix)
        elif drive != recorded.get(prefix):
            catalogue.store_drive(prefix, drive)

    roots.drives = sorted(
        roots.path_of(prefix, drive.path)
        for prefix, drive in catalogue.drives().items()
        if prefix not in roots.by_prefix
    )


def offline_folders(catalogue: Catalogue, roots: Roots) -> dict[str, Path]:
    """By their prefix, the folders that held pictures and whose drive is away."""
    recorded = catalogue.drives()
    directories = {prefix: roots.path_of(prefix, drive.path) for prefix, drive in recorded.items()}
    directories.update(roots.by_prefix)

    offline: dict[str, Path] = {}
    for prefix, directory in sorted(directories.items()):
        if prefix.startswith(tuple(offline)):
            continue
        if not (is_absent(directory) and catalogue.has_files_below(prefix)):
            continue
        if prefix in recorded:
            is_away = _is_away(directory, recorded[prefix], is_root=prefix in roots.by_prefix)
        else:  # It was already empty when the catalogue began to record directories.
            is_away = not _was_emptied_into_the_others(catalogue, roots, prefix)
        if is_away:
            offline[prefix] = directory
    return offline


def _is_away(empty_directory: Path, recorded: DriveRecord, *, is_root: bool) -> bool:
    if is_root or os.path.lexists(empty_directory):
        is_another_directory = _drive_at(empty_directory, recorded.path) != recorded
        # Some file systems give every directory the inode 0.
        return is_another_directory or recorded.inode == "0"
    # Desktops remove a mount point with its drive, but only a person removes a link.
    return recorded.kind == _MOUNT and empty_directory.parent.exists()


def _was_emptied_into_the_others(catalogue: Catalogue, roots: Roots, prefix: str) -> bool:
    """Whether this is the only empty root folder, and all its pictures are in the other ones."""
    can_be_listed = _drive_at(roots.by_prefix[prefix], "") is not None
    empty_roots = [folder for folder in roots.folders if is_absent(folder)]
    return can_be_listed and len(empty_roots) == 1 and not catalogue.has_pictures_only_below(prefix)


def _paths_with_ancestors(roots: Roots, folders: Iterable[Folder]) -> dict[str, str]:
    """By prefix, the paths below their root of the roots, these folders and all above them."""
    paths = dict.fromkeys(roots.by_prefix, "")
    for folder in folders:
        name = folder.prefix.removesuffix("/")
        path = folder.path.removesuffix("/")
        while path and f"{name}/" not in paths:
            paths[f"{name}/"] = path
            name = posixpath.dirname(name)
            path = posixpath.dirname(path)
    return paths


def _kind(directory: Path) -> str:
    if os.path.islink(directory):
        return _LINK
    return _MOUNT if os.path.ismount(directory) else _PLAIN


def _drive_at(directory: Path, path_below_root: str) -> DriveRecord | None:
    """What identifies a directory, or None if it cannot be listed."""
    try:
        with os.scandir(directory):
            return DriveRecord(path_below_root, _kind(directory), str(directory.stat().st_ino))
    except OSError:
        return None
