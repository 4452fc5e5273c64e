"""The settings in CIRPLANT_DATABASE_URL, and the cause of a failed connection.

No part of the URL is ever quoted, nor any message of libpq's, which quotes parts of it. One slip
of the keyboard turns a password into a host, a port or a database's name.
"""

import re
from typing import Any

from ...errors import CirplantError
from ..home import DATABASE_URL_VARIABLE

_SCHEME = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)  # Other tools add a driver's name.
_MALFORMED = (
    f"{DATABASE_URL_VARIABLE} is not a PostgreSQL URL. Write it as "
    "postgresql://USER:PASSWORD@HOST:PORT/NAME, and percent-encode any @, /, ?, % or space in the "
    "password, such as %40 for @."
)
# Without these limits, a dead server is awaited for minutes.
_DEFAULT_SETTINGS = {
    "application_name": "cirplant",
    "connect_timeout": 5,  # Seconds, as are the next two.
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,  # Milliseconds.
}
# libpq gives a failed connection no code, so its words tell the cause. The first match counts.
_CAUSES = {
    "authentication failed|no password|role .* does not exist": "the user or password is wrong",
    "database .* does not exist": "the server has no database of that name",
    "permission denied|not permitted": "this user may not connect to that database",
    "too many|slots are reserved": "the server has no connection to spare",
    "system is (starting|shutting|in recovery|not yet)": "the server is starting or stopping",
    "invalid .*value|bad value": "an option after the ? has a wrong value",
    "pg_hba": "the server's pg_hba.conf does not admit this; it may need sslmode=require",
    "resolve host|translate host": "the host's name was not found",
    "refused|Is the server running": "nothing answers at that host and port",
    "timeout|timed out": "the host did not answer (a Space may reach only ports 80, 443 and 8080)",
    "closed the connection|reset by peer": "the server closed the connection",
    "SSL|certificate": "the server and the URL's sslmode or certificates do not agree",
}


def connection_settings(url: str) -> dict[str, Any]:
    """Return the keyword arguments for `psycopg.connect`, or raise if the URL is malformed."""
    try:
        from psycopg import Error
        from psycopg.conninfo import conninfo_to_dict
    except ImportError as error:
        raise CirplantError(
            f"{DATABASE_URL_VARIABLE} is set, but PostgreSQL's driver is not installed. Install it "
            "with `pip install 'psycopg[binary]'`, which is what the extra cirplant[postgres] adds."
        ) from error
    scheme = _SCHEME.match(url)
    if not scheme:
        raise CirplantError(_MALFORMED)
    try:
        given = conninfo_to_dict(f"postgresql://{url[scheme.end() :]}")
    except (Error, UnicodeError):
        raise CirplantError(_MALFORMED) from None
    # With either fault, a piece of the password would go to a name server, as a host's name.
    has_stray_at_sign = "@" in f"{given.get('host')}{given.get('dbname')}"
    has_numeric_port = re.fullmatch(r"[0-9,]*", str(given.get("port", "")))
    if has_stray_at_sign or not has_numeric_port:
        raise CirplantError(_MALFORMED)
    return _DEFAULT_SETTINGS | given | {"client_encoding": "UTF8"}


def cause_of_failure(error: BaseException) -> str:
    """Return, in our own words, why libpq could not connect."""
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, str(error)):
            return cause
    return "the connection failed, and psql with the same URL will say why"
