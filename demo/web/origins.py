"""Where a request comes from: this machine or another, and our own page or another site's."""

import os
import re

from starlette.datastructures import Headers
from starlette.requests import Request

from ..hosting.launcher import is_loopback

PAGES = ("/", "/judge", "/results")
# Names are compared as text. Other spellings of a loopback address, such as [::ffff:127.0.0.1],
# are ones at which Gradio lets every site read its replies.
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_PORT = re.compile(r":[0-9]+\Z")
_DEFAULT_PORT = re.compile(r":(80|443)\Z")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def has_local_host(request: Request, listening_on: str) -> bool:
    """Another site can point its own name at 127.0.0.1, but the Host then gives that away."""
    host = _PORT.sub("", request.headers.get("host", "").lower())
    return host in _LOCAL_HOSTS or (host == listening_on and is_loopback(host))


def is_from_this_machine(request: Request, listening_on: str) -> bool:
    """A share link's tunnel connects from loopback too, but under the link's name, as a proxy."""
    if request.client is None or not is_loopback(request.client.host):
        return False
    is_forwarded = any(name in request.headers for name in _PROXY_HEADERS)
    return has_local_host(request, listening_on) and not is_forwarded


def is_from_another_site(request: Request) -> bool:
    """Whether a browser sent it for a page that is not ours. Another port is another site.

    Browsers set Sec-Fetch-Site, except over plain HTTP to another machine. There, Origin comes with
    every request that may change something or whose reply may be read. Programs send neither.
    """
    headers = request.headers
    origin = headers.get("origin")
    if origin is None and request.method in ("GET", "HEAD") and request.scope["path"] in PAGES:
        return False  # A link or a Space's frame. These pages hold no data until they ask for it.
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    if origin is None:
        return False
    return _plain(origin.partition("://")[2]) not in _own_hosts(headers)


def _own_hosts(headers: Headers) -> set[str]:
    """The names that a browser may know us by. No other site can make it send these headers."""
    lists = [
        headers.get("host", ""),
        headers.get("x-forwarded-host", ""),
        os.environ.get("SPACE_HOST", ""),
    ]
    return {_plain(host) for host in ",".join(lists).split(",")} - {""}


def _plain(host: str) -> str:
    return _DEFAULT_PORT.sub("", host.strip().lower())
