"""The researcher's secret, which opens results, exports and targets."""

import os
import secrets

from cirplant_core import CirplantError
from cirplant_core.storage import database_url, home_folder, make_folder
from cirplant_core.storage.database import server_state

_NAME = "secret"  # Of the file in the home, and of the value in the database.


def researcher_secret() -> str:
    """CIRPLANT_SECRET, or else a random one that is made once and stored."""
    chosen = os.environ.get("CIRPLANT_SECRET")
    if chosen:
        return chosen
    url = database_url()
    if url:
        return server_state(url).first_value(_NAME, _random_secret())
    return _secret_in_home(default=_random_secret())


def copy_secret(url: str, *, inward: bool) -> None:
    """Copy it into the database or out of it, so that the researcher's link goes on working.

    A side that has a secret already keeps its own.
    """
    if inward:
        if (home_folder() / _NAME).exists():
            secret = _secret_in_home(default=_random_secret())
            server_state(url).first_value(_NAME, secret)
        return
    stored = server_state(url).value(_NAME)
    if stored:
        _secret_in_home(default=stored)


def _random_secret() -> str:
    return secrets.token_urlsafe(24)


def _secret_in_home(*, default: str) -> str:
    """Read the home's secret. If it has none, `default` is stored first."""
    path = make_folder(home_folder()) / _NAME
    try:
        if not (path.exists() and path.read_text().strip()):
            path.touch(0o600)
            path.write_text(default)
        return path.read_text().strip()
    except OSError as error:
        raise CirplantError(
            f"Cannot keep the researcher's secret in {path}: {error.strerror}. Set CIRPLANT_HOME "
            "to a folder that you can write to, or give a secret in CIRPLANT_SECRET."
        ) from error
