"""Starting and stopping the one Gradio server, whose only port leads to our gate."""

import asyncio
import ipaddress
import os
import socket
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import psutil
from starlette.types import ASGIApp, Receive, Scope, Send

from cirplant_core import CirplantError

_PORTS = range(7860, 7960)
_PATIENCE_SECONDS = 5


def is_loopback(host: str) -> bool:
    """A name other than localhost counts as the network, whatever it resolves to today."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


@dataclass(frozen=True)
class Listening:
    host: str = "127.0.0.1"  # A name or an address, with no brackets around an IPv6 one.
    port: int | None = None
    auth: str | None = None  # USER:PASSWORD
    share: bool = False

    def free_port(self) -> int:
        """Gradio's own search would take five seconds a port to refuse a wrong host."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        for port in [self.port] if self.port else _PORTS:
            with suppress(OSError):
                socket.create_server((self.host, port), family=family).close()
                socket.create_server(("127.0.0.1", port)).close()  # Gradio wants this free too.
                return port
        raise self.cannot_listen()

    def cannot_listen(self) -> CirplantError:
        return CirplantError(
            f"Cannot listen on {self.host}, port {self.port or f'{_PORTS[0]} and up'}. Stop what "
            "is using it, or choose another --host or --port."
        )


class Launched(NamedTuple):
    local_url: str
    share_url: str | None
    tunnels: list[psutil.Process]

    def stop(self) -> None:
        """Gradio leaves a share link's tunnel to `atexit`, which `os._exit` skips. One that was
        left running would publish whatever listened on our port next."""
        import gradio as gr

        for tunnel in self.tunnels:
            with suppress(psutil.Error):
                tunnel.kill()
                tunnel.wait(_PATIENCE_SECONDS)
        gr.close_all(verbose=False)


def launch(
    listening: Listening,
    endpoints: Sequence[Callable[..., Any]],
    middleware: Callable[[ASGIApp], ASGIApp],
) -> Launched:
    """Serve `endpoints` in the background. `middleware` sees every request before Gradio does."""
    port, host = listening.free_port(), listening.host
    _prepare_environment(host)
    import gradio as gr

    class Server(gr.Server):  # type: ignore[misc]
        # With `add_middleware`, Gradio's CORS rules would wrap ours, and let other sites read
        # the photos with a signed-in visitor's password.
        def __init__(self) -> None:
            super().__init__(openapi_url=None)
            self.outermost = middleware(super().__call__)

        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            await self.outermost(scope, receive, send)

    async def start() -> Launched:
        server, earlier = Server(), psutil.Process().children()
        for endpoint in endpoints:
            # Our own queue is bounded, and refuses at once; Gradio's would let callers pile up.
            server.api(endpoint, name=endpoint.__name__, concurrency_limit=None)
        _, local, shared = server.launch(
            server_name=f"[{host}]" if ":" in host else host,
            server_port=port,
            share=listening.share,
            prevent_thread_lock=True,
            quiet=True,
            run_history=False,
            enable_monitoring=False,
            mcp_server=False,
            # Each of these two would open more ports, if the environment asked for it.
            ssr_mode=False,
            num_workers=0,
        )
        started = [each for each in psutil.Process().children() if each not in earlier]
        return Launched(local.rstrip("/"), shared, started if listening.share else [])

    try:
        # Outside an event loop, Gradio makes several and drops them unclosed, which Python logs.
        return asyncio.run(start())
    except OSError as error:
        raise listening.cannot_listen() from error


def _prepare_environment(host: str) -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    # Gradio would try to bind GRADIO_SERVER_NAME whatever the host, and with GRADIO_DEBUG never
    # return. With SYSTEM=spaces it would start a second server that reloads code.
    for name in ("GRADIO_SERVER_NAME", "GRADIO_SERVER_PORT", "GRADIO_DEBUG"):
        os.environ.pop(name, None)
    if os.environ.get("SYSTEM") == "spaces":
        del os.environ["SYSTEM"]
    _bypass_proxies("localhost" if host == "0.0.0.0" else host)


def _bypass_proxies(host: str) -> None:
    """Gradio's launch sends requests to its own port, which a proxy cannot reach."""
    proxies = urllib.request.getproxies()
    if proxies and (exempt := proxies.get("no")) != "*":
        proxies["no"] = f"{exempt},{host}" if exempt else host
        # All of them, since on macOS and Windows any one variable hides the system's settings.
        os.environ.update({f"{scheme}_proxy": value for scheme, value in proxies.items()})
