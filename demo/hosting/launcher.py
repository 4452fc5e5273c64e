"""Starting and stopping the one Gradio server, whose only port leads to our gate."""

import asyncio
import ipaddress
import os
import socket
import subprocess
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from starlette.types import ASGIApp, Receive, Scope, Send

from cirplant_core import CirplantError

if TYPE_CHECKING:  # Gradio is slow to import.
    from gradio.tunneling import Tunnel

_PORTS = range(7860, 7960)
_TUNNEL_EXIT_SECONDS = 5


def is_loopback(host: str) -> bool:
    """A name other than localhost counts as the network, whatever it resolves to today."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


@dataclass(frozen=True)
class Listening:
    """Where the server is to listen, and who may come in."""

    host: str = "127.0.0.1"  # A name or an address, with no brackets around an IPv6 one.
    port: int | None = None
    auth: str | None = None  # USER:PASSWORD
    share: bool = False  # Whether to get a public link from Gradio too.

    def free_port(self) -> int:
        """Find a port to listen on. Gradio's search takes five seconds a port on a wrong host."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        ports = [self.port] if self.port else _PORTS
        for port in ports:
            with suppress(OSError):
                socket.create_server((self.host, port), family=family).close()
                socket.create_server(("127.0.0.1", port)).close()  # Gradio wants this free too.
                return port
        raise self.cannot_listen()

    def cannot_listen(self) -> CirplantError:
        port = self.port or f"{_PORTS[0]} and up"
        return CirplantError(
            f"Cannot listen on {self.host}, port {port}. Stop what is using it, or choose another "
            "--host or --port."
        )


class Launched(NamedTuple):
    """A running server."""

    local_url: str
    share_url: str | None
    tunnels: list["Tunnel"]  # Those of the share link.

    def stop(self) -> None:
        """End the share link's tunnel, and then close the port. A second call does nothing."""
        import gradio as gr

        for tunnel in self.tunnels:
            _end_tunnel(tunnel)
        gr.close_all(verbose=False)


def _end_tunnel(tunnel: "Tunnel") -> None:
    """A tunnel that outlived our server would publish whatever listened on its port next.

    Gradio ends it only when the program exits, which is too late, and not at all after a signal.
    """
    process = tunnel.proc
    if process is None:
        return
    tunnel.proc = None  # Or Gradio would report killing it again at exit.
    process.kill()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_TUNNEL_EXIT_SECONDS)


def launch(
    listening: Listening,
    endpoints: Sequence[Callable[..., Any]],
    middleware: Callable[[ASGIApp], ASGIApp],
) -> Launched:
    """Serve `endpoints` in the background. `middleware` sees every request before Gradio does."""
    host = listening.host
    port = listening.free_port()
    _prepare_environment(host)
    import gradio as gr
    from gradio.tunneling import CURRENT_TUNNELS

    class Server(gr.Server):
        # With `add_middleware`, Gradio's CORS rules would wrap ours, and let other sites read
        # the photos with a signed-in visitor's password.
        def __init__(self) -> None:
            super().__init__(openapi_url=None)
            self.outermost = middleware(super().__call__)

        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            await self.outermost(scope, receive, send)

    async def start() -> Launched:
        server = Server()
        earlier_tunnels = list(CURRENT_TUNNELS)
        for endpoint in endpoints:
            # Our own queue is bounded, and refuses at once; Gradio's would let callers pile up.
            server.api(endpoint, name=endpoint.__name__, concurrency_limit=None)
        _, local_url, share_url = server.launch(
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
        tunnels = [tunnel for tunnel in CURRENT_TUNNELS if tunnel not in earlier_tunnels]
        return Launched(local_url.rstrip("/"), share_url, tunnels)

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
    exempt_hosts = proxies.get("no")
    if not proxies or exempt_hosts == "*":
        return
    proxies["no"] = f"{exempt_hosts},{host}" if exempt_hosts else host
    # Set them all, since on macOS and Windows any one variable hides the system's settings.
    for scheme, value in proxies.items():
        os.environ[f"{scheme}_proxy"] = value
