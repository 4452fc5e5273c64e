"""Where our data lives: the folder CIRPLANT_HOME, its layout, and who may read it."""

import os
import re
import secrets
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

DATABASE_URL_VARIABLE = "CIRPLANT_DATABASE_URL"

# The names that we make directly in the home, with the logs and locks of the databases.
_OUR_NAMES = re.compile(r"cache|studies|trained|secret|(dialogues|edits)\.(.*sqlite.*|lock)")
_OTHER_ACCOUNTS = stat.S_IRWXG | stat.S_IRWXO


def database_url() -> str | None:
    """Return PostgreSQL's address, or None for SQLite files in the home. It may hold a password."""
    return os.environ.get(DATABASE_URL_VARIABLE, "").strip() or None


def home_folder() -> Path:
    """Return the folder that CIRPLANT_HOME names, or else the platform's folder for our data."""
    chosen = os.environ.get("CIRPLANT_HOME")
    if not chosen:
        chosen = platformdirs.user_data_dir("cirplant", appauthor=False)
    return Path(chosen).expanduser().absolute()


def cache_folder() -> Path:
    """Return the cache folder. Everything in it can be rebuilt, so it is safe to delete."""
    return home_folder() / "cache"


def trained_folder() -> Path:
    """Return the folder of the models that were trained on this machine."""
    folder = home_folder() / "trained"
    _move_models_out_of_cache(folder)
    return folder


def _move_models_out_of_cache(destination: Path) -> None:
    """Earlier versions kept trained models in the cache, which a user may delete."""
    cache = cache_folder()
    for old in [*cache.glob("checkpoints/*"), *cache.glob("sample-checkpoint*")]:
        new = destination / old.name
        if old.is_dir() and not new.exists():
            # Another process may be moving it too. After any other failure, the next call retries.
            with suppress(OSError):
                destination.mkdir(mode=stat.S_IRWXU, exist_ok=True)
                _move_folder(old, new)


def _move_folder(old: Path, new: Path) -> None:
    """Move a folder whole or not at all, even if the cache is a link to another disk."""
    with suppress(OSError):
        old.rename(new)
        return
    draft = new.with_name(f".{secrets.token_hex(6)}")
    try:
        shutil.copytree(old, draft)
        draft.rename(new)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(old)


def make_home() -> None:
    """Make the home, or bring an earlier version's up to date."""
    home_folder().mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    _move_models_out_of_cache(home_folder() / "trained")


def keep_home_private() -> None:
    """Close our files to other accounts, and the home itself unless it has other uses.

    CIRPLANT_HOME may name a folder such as /tmp, which is not ours to close.
    """
    home = home_folder()
    with suppress(OSError):
        entries = list(home.iterdir())
        ours = [entry for entry in entries if _OUR_NAMES.fullmatch(entry.name)]
        for entry in ours:
            _close_to_others(entry)
        is_for_everyone = home.stat().st_mode & stat.S_ISVTX
        if len(ours) == len(entries) and not is_for_everyone:
            _close_to_others(home)


def _close_to_others(path: Path) -> None:
    with suppress(OSError):  # It may be another account's, or on a disk that has no permissions.
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _OTHER_ACCOUNTS:
            path.chmod(mode & ~_OTHER_ACCOUNTS)
