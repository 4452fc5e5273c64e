"""The secret that opens results, exports and targets."""

import os
import secrets

from cirplant_core import CirplantError
from cirplant_core.storage.files import database_url, home, make_folder

_NAME = "secret"


def researcher_secret() -> str:
    if chosen := os.environ.get("CIRPLANT_SECRET"):
        return chosen
    fresh = secrets.token_urlsafe(24)
    if not (url := database_url()):
        return _kept_at_home(fresh)
    from cirplant_core.storage.database.servers import server_state

    return server_state(url).first_value(_NAME, fresh)


def copy_secret(url: str, *, inward: bool) -> None:
    """To the side that has none yet, so that the researcher's link goes on working."""
    from cirplant_core.storage.database.servers import server_state

    if inward and (home() / _NAME).exists():
        server_state(url).first_value(_NAME, _kept_at_home(secrets.token_urlsafe(24)))
    elif not inward and (secret := server_state(url).value(_NAME)):
        _kept_at_home(secret)


def _kept_at_home(if_none: str) -> str:
    path = make_folder(home()) / _NAME
    try:
        if not (path.exists() and path.read_text().strip()):
            path.touch(0o600)
            path.write_text(if_none)
        return path.read_text().strip()
    except OSError as error:
        raise CirplantError(
            f"Cannot keep the researcher's secret in {path}: {error.strerror}. Set CIRPLANT_HOME "
            "to a folder that you can write to, or give a secret in CIRPLANT_SECRET."
        ) from error
