"""Imports a user's own composer, named as `package.module:Class` or `file.py:Class`."""

import importlib
import importlib.util
import os
import re
import sys
from pathlib import Path
from types import ModuleType

from ..errors import CirplantError
from ..storage import content_hash
from .base import Composer
from .outside_calls import describe_error

_CODE_NAME = re.compile(r".+\.py(:\w*)?|[\w.]+:\w+")


def is_code_name(name: str) -> bool:
    """Whether opening the composer of this name would import code."""
    # A checkpoint's folder may have a colon in its name too.
    return bool(_CODE_NAME.fullmatch(name)) and not os.path.isdir(name)


def import_composer(name: str) -> Composer:
    """Import the class that `name` gives, and return an instance of it."""
    if name.endswith(".py"):
        source = name
        class_name = ""
    else:
        source, _, class_name = name.rpartition(":")
    classes = _composer_classes(_import(source))
    if class_name not in classes:
        raise CirplantError(
            f"{name!r} does not name a subclass of cirplant_core.Composer. Write {source}:CLASS "
            f"(it has: {', '.join(classes) or 'none'})."
        )
    try:
        composer = classes[class_name]()
    except (Exception, SystemExit) as error:
        raise CirplantError(f"{class_name}.__init__ raised {describe_error(error)}.") from error
    composer.name = name
    return composer


def _composer_classes(module: ModuleType) -> dict[str, type[Composer]]:
    return {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Composer) and value is not Composer
    }


def _import(source: str) -> ModuleType:
    try:
        if source.endswith(".py"):
            return _import_file(source)
        _add_to_path(Path.cwd())  # `python -m` does this, but an installed command does not.
        return importlib.import_module(source)
    except CirplantError:
        raise
    except (Exception, SystemExit) as error:
        raise CirplantError(f"Importing {source} raised {describe_error(error)}.") from error


def _import_file(name: str) -> ModuleType:
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise CirplantError(f"There is no file {name}. Check the path.")
    _add_to_path(path.parent)  # For the files beside it that it imports.
    module_name = f"cirplant_composer_{content_hash(os.fsencode(path))[:8]}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[module_name] = module  # Dataclasses and pickle look a class's module up by name.
    spec.loader.exec_module(module)
    return module


def _add_to_path(folder: Path) -> None:
    # Last, so that a stray file there cannot stand in for an installed package.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
