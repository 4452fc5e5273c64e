"""What Gradio's launch needs put right: its log on a Space, its share link and its tunnel."""

import asyncio
import os

SHARE_LINK_EXPIRES = (
    "The share link lasts a week at most, and only until this command stops. The next start gets "
    "another link, so put a longer study on a Space or a server of your own."
)


def space_address() -> str | None:
    """A Space with a domain of its own lists several hosts, with commas between."""
    host = os.environ.get("SPACE_HOST", "").partition(",")[0].strip()
    return f"https://{host}" if host else None


def prepare_gradio() -> None:
    """Call before making a server, to keep Gradio's own tracebacks out of the log."""
    from gradio import http_server, queueing, utils

    # On a Space, Gradio starts a thread to swap in an edited `demo` Blocks, which we do not have.
    http_server.get_space = lambda: None
    # Gradio makes an event loop for each of these and drops it unclosed, which Python may report
    # with a traceback. Since Python 3.10 they need no loop until they are used.
    utils.safe_get_lock = queueing.safe_get_lock = asyncio.Lock
    utils.safe_get_stop_event = asyncio.Event


def close_tunnels() -> None:
    """Gradio leaves this to `atexit`, which `os._exit` skips. A tunnel that was left running would
    publish whatever listened on our port next."""
    from gradio.tunneling import CURRENT_TUNNELS

    for tunnel in CURRENT_TUNNELS:
        if tunnel.proc:
            tunnel.proc.kill()
            tunnel.proc.wait()
