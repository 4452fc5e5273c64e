"""A subfolder as a person names it, turned into the one that the pictures' ids start with."""

from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from ..collection import Collection
from ..errors import CirplantError
from ..index import VectorIndex, composed


def subfolders(index: VectorIndex) -> frozenset[str]:
    def collect() -> frozenset[str]:
        own = {composed(name).rpartition("/")[0] for name in index.names}
        above = {str(parent) for folder in own for parent in PurePosixPath(folder).parents}
        return frozenset(own | above) - {"", "."}

    return index.derived("subfolders", collect)


def subfolder_named(collection: Collection, folder: str) -> str:
    """Takes "red", "./red/" and the folder's whole path alike, and refuses a slip of the finger."""
    if not folder:
        return ""
    path, known = Path(folder).expanduser(), subfolders(collection.index)
    name = composed(str(PurePosixPath(path.as_posix().strip("/"))))
    if path.is_absolute() and (inside := collection.roots.id_of(path.resolve())) is not None:
        return inside
    if name in (*known, "."):
        return "" if name == "." else name
    if path.is_absolute() and path.is_dir():
        raise CirplantError(f"{folder} is outside the collection. Give one of its subfolders.")
    by_lower_case = {each.lower(): each for each in known}
    if not collection.progress and (close := get_close_matches(name.lower(), by_lower_case, 1)):
        meant = by_lower_case[close[0]]
        raise CirplantError(f"No picture is in a subfolder {folder!r}. Did you mean {meant!r}?")
    return name
