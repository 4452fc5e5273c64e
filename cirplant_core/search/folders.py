"""A subfolder as a person names it, turned into the one that the pictures' ids start with."""

import os
import posixpath
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from ..collection import Collection
from ..errors import CirplantError
from ..index import VectorIndex, composed, span_below

_LISTED = 200


def subfolders(index: VectorIndex) -> frozenset[str]:
    def collect() -> frozenset[str]:
        own = {composed(name).rpartition("/")[0] for name in index.names}
        above = {str(parent) for folder in own for parent in PurePosixPath(folder).parents}
        return frozenset(own | above) - {"", "."}

    return index.derived("subfolders", collect)


def children(collection: Collection, folder: str) -> list[str]:
    """The subfolders that lie directly in this one."""
    names = collection.index.names
    prefix, span = folder and f"{folder}/", span_below(names, folder)
    found, place = list[str](), span.start
    while place < span.stop and len(found) < _LISTED:
        if (slash := names[place].find("/", len(prefix))) < 0:
            place += 1
        else:
            found.append(names[place][:slash])
            place = span_below(names, found[-1]).stop
    return found


def subfolder_named(collection: Collection, folder: str) -> str:
    """Takes "red", "./red/" and the folder's path alike, and refuses a slip of the finger."""
    if not folder:
        return ""
    path, known = Path(os.path.expanduser(folder)), subfolders(collection.index)
    name = composed(posixpath.normpath(path.as_posix().strip("/")))
    if path.is_absolute() or (name not in (*known, ".") and os.path.isdir(path)):
        if (inside := collection.roots.id_of(Path(os.path.realpath(path)))) is not None:
            name = composed(inside)
        elif path.is_absolute() and os.path.isdir(path) and name not in (*known, "."):
            raise CirplantError(f"{folder} is outside the collection. Give one of its subfolders.")
    if name in ("", "."):
        return ""
    if name in known or collection.progress or _is_on_disk(collection, name):
        return name
    if meant := _likeliest(name, known):
        raise CirplantError(f"No picture is in a subfolder {folder!r}. Did you mean {meant!r}?")
    return name


def _is_on_disk(collection: Collection, name: str) -> bool:
    """A folder that merely holds no picture was not mistyped."""
    roots = collection.roots.by_prefix.items()
    below = (root / name.removeprefix(prefix) for prefix, root in roots if name.startswith(prefix))
    return any(each.name in _names_in(each.parent) for each in below)


def _names_in(folder: Path) -> list[str]:
    """As they are spelt, which `exists` ignores on macOS and Windows."""
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []


def _likeliest(name: str, known: frozenset[str]) -> str | None:
    """It may be misspelt, or lack the folders above it."""
    typed, by_lower_case = name.lower(), {each.lower(): each for each in sorted(known)}
    deeper = [each for each in by_lower_case if each.endswith(f"/{typed}")]
    found = deeper or get_close_matches(typed, by_lower_case, 1)
    return by_lower_case[found[0]] if found else None
