"""A composer from `package.module:Class` or `file.py:Class`."""

import importlib
import importlib.util
import os
import re
import sys
from pathlib import Path
from types import ModuleType

from ..errors import CirplantError
from ..storage.files import content_hash
from .base import Composer
from .outside_calls import describe

_CODE = re.compile(r".+\.py(:\w*)?|[\w.]+:\w+")


def is_code_name(name: str) -> bool:
    """A checkpoint's folder may have a colon in its name, and stays a checkpoint."""
    return bool(_CODE.fullmatch(name)) and not os.path.isdir(name)


def import_composer(name: str) -> Composer:
    place, _, class_name = (name + ":" if name.endswith(".py") else name).rpartition(":")
    try:
        module = _import_file(place) if place.endswith(".py") else _import_module(place)
    except CirplantError:
        raise
    except (Exception, SystemExit) as error:
        raise CirplantError(f"Importing {place} raised {describe(error)}.") from error
    offered = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Composer) and value is not Composer
    }
    if class_name not in offered:
        raise CirplantError(
            f"{name!r} does not name a subclass of cirplant_core.Composer. Write {place}:CLASS "
            f"(it has: {', '.join(offered) or 'none'})."
        )
    try:
        composer = offered[class_name]()
    except (Exception, SystemExit) as error:
        raise CirplantError(f"{class_name}.__init__ raised {describe(error)}.") from error
    composer.name = name
    return composer


def _look_also_in(folder: Path) -> None:
    """Last, so that a stray file there cannot stand in for an installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import_module(name: str) -> ModuleType:
    _look_also_in(Path.cwd())  # `python -m` does this, but an installed command does not.
    return importlib.import_module(name)


def _import_file(name: str) -> ModuleType:
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise CirplantError(f"There is no file {name}. Check the path.")
    _look_also_in(path.parent)  # For the files beside it that it imports.
    unique = f"cirplant_composer_{content_hash(os.fsencode(path))[:8]}"
    spec = importlib.util.spec_from_file_location(unique, path)
    assert spec and spec.loader
    # Dataclasses and pickle look a class's module up by its name.
    module = sys.modules[unique] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


names_code = is_code_name  # SEAM: is_code_name
