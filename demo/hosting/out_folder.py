"""The folder that a Space is built in. Building again deletes only what a build put there."""

import shutil
from pathlib import Path

from cirplant_core import CirplantError
from cirplant_core.storage.files import home, make_folder
from cirplant_core.study.replication.stores import hub_repository

from .environment import SETTINGS_NAME

DATA_FOLDERS = ("collection", "studies")  # What a private dataset may hold for a Space.
_MARK = ".built-by-cirplant"
_BUILT = {*DATA_FOLDERS, "cirplant_core", "demo", "checkpoint", "model", "__pycache__"}
_BUILT |= {"app.py", "requirements.txt", "LICENSE", "README.md", SETTINGS_NAME}
_ANSWER_FILES = ("progress-*.json", "progress.sqlite*")


def private_folder(out: Path) -> Path:
    return out.with_name(f"{out.name}-private-data")


def check_out(out: Path, store: str | None) -> None:
    """Refuse a folder that answers would be written into, or that holds someone's own files."""
    out, keeping_answers = out.expanduser().resolve(), {"CIRPLANT_HOME": home()}
    if store and not hub_repository(store):
        keeping_answers["--store"] = Path(store)
    for folder in (out, private_folder(out)):
        for name, path in keeping_answers.items():
            if path.resolve().is_relative_to(folder):
                raise CirplantError(
                    f"{name} is inside {folder}, which each build replaces and a push publishes. "
                    "Keep the two apart."
                )
    _built_earlier(out)


def _built_earlier(folder: Path) -> list[Path]:
    """What an earlier build left there. Anything else that would be deleted is refused."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    if entries and not (folder / _MARK).exists():
        raise CirplantError(f"{folder} holds other files. Choose a new or empty --out.")
    entries = [path for path in entries if not path.name.startswith(".")]  # Such as a clone's .git.
    answers = (found for path in entries for kind in _ANSWER_FILES for found in path.rglob(kind))
    if found := next(answers, None):
        raise CirplantError(
            f"{found.parent} holds a study's answers, which building here would delete. Move "
            "that folder elsewhere, or choose another --out."
        )
    if added := [path.name for path in entries if path.name not in _BUILT]:
        raise CirplantError(
            f"{folder} holds files that no build made: {', '.join(added[:5])}. Move them "
            "elsewhere, or choose another --out."
        )
    return entries


def clear(folder: Path) -> None:
    for path in _built_earlier(folder):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    (make_folder(folder) / _MARK).touch()
