"""The way to the servers' shared state, which is loaded only where PostgreSQL is used."""

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .servers import ServerState


@lru_cache(maxsize=4)  # It holds an open database.
def server_state(url: str) -> "ServerState":
    """Return this process's one ServerState for the database at `url`."""
    from .servers import ServerState

    return ServerState(url)
