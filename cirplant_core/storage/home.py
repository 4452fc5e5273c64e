"""The folder CIRPLANT_HOME: where it is, who may read it, and how it is laid out."""

import os
import re
import secrets
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

# The names that we make directly in the home, with the logs and locks of the databases.
_OUR_NAMES = re.compile(r"cache|studies|trained|secret|(dialogues|edits)\.(.*sqlite.*|lock)")
_OTHER_ACCOUNTS = stat.S_IRWXG | stat.S_IRWXO


def home() -> Path:
    chosen = os.environ.get("CIRPLANT_HOME") or platformdirs.user_data_dir("cirplant", False)
    return Path(chosen).expanduser().absolute()


def cache() -> Path:
    """The cache folder. Everything in it can be rebuilt, so it is safe to delete."""
    return home() / "cache"


def trained() -> Path:
    """The folder of the models that were trained here. Earlier versions' are moved into it."""
    folder = home() / "trained"
    for old in [*cache().glob("checkpoints/*"), *cache().glob("sample-checkpoint*")]:
        new = folder / old.name
        if old.is_dir() and not new.exists():
            # Another process may be moving it too. Otherwise the next call tries again.
            with suppress(OSError):
                folder.mkdir(mode=stat.S_IRWXU, exist_ok=True)
                _move(old, new)
    return folder


def _move(old: Path, new: Path) -> None:
    """Whole or not at all, even if the cache is a link to another disk."""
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
    home().mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    trained()


def keep_home_private() -> None:
    """Close our files to other accounts, and the home itself unless it has other uses.

    CIRPLANT_HOME may name a folder such as /tmp, which is not ours to close.
    """
    with suppress(OSError):
        entries = list(home().iterdir())
        ours = [entry for entry in entries if _OUR_NAMES.fullmatch(entry.name)]
        for entry in ours:
            _close_to_others(entry)
        is_for_everyone = home().stat().st_mode & stat.S_ISVTX
        if len(ours) == len(entries) and not is_for_everyone:
            _close_to_others(home())


def _close_to_others(path: Path) -> None:
    with suppress(OSError):  # It may be another account's, or on a disk that has no permissions.
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _OTHER_ACCOUNTS:
            path.chmod(mode & ~_OTHER_ACCOUNTS)
