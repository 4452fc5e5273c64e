"""Who can reach a server, what they get, and what the environment must not change about that."""

import socket

import psutil
import pytest

from cirplant_core.storage import content_hash
from demo.cli.serve import is_public
from demo.hosting.launcher import Listening
from tests.support.library import make_library
from tests.support.servers import free_port

PHOTO = "paris/tower.jpg"


@pytest.mark.parametrize(
    ("listening", "asked", "public"),
    [
        (Listening(), None, False),
        (Listening("localhost"), None, False),
        (Listening("::1"), None, False),
        (Listening("127.0.0.2"), None, False),
        (Listening(), True, True),
        (Listening("0.0.0.0"), None, True),
        (Listening("::"), None, True),
        (Listening("192.0.2.7"), None, True),
        (Listening("my-laptop"), None, True),
        (Listening("0.0.0.0"), False, False),
        (Listening("0.0.0.0", auth="a:b"), None, False),
        (Listening("0.0.0.0", auth="a:b"), True, True),
        (Listening(share=True), None, True),
        (Listening(share=True), False, True),
        (Listening(share=True, auth="a:b"), None, False),
    ],
)
def test_without_a_password_other_machines_get_public_mode(listening, asked, public):
    assert is_public(listening, asked) == public


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "public"), [([], True), (["--no-public"], False)])
def test_an_inherited_host_gives_away_no_original_unless_asked(serve, tmp_path, flags, public):
    library = make_library(tmp_path / "library")
    server = serve("serve", library, *flags, env={"GRADIO_SERVER_NAME": "0.0.0.0"}).indexed()
    original = (library / PHOTO).read_bytes()
    saved = server.http.get("/api/save", params={"id": content_hash(original) if public else PHOTO})
    assert (saved.raise_for_status().content != original) == public
    assert ("this is public mode" in server.log.read_text()) == public


@pytest.mark.slow
@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http"), ("ALL_PROXY", "socks5")])
def test_it_starts_behind_a_proxy_and_sends_it_nothing(serve, variable, scheme):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"{scheme}://127.0.0.1:{proxy.getsockname()[1]}"
        server = serve("study", "serve", "practice", env={variable: address, "no_proxy": ""})
        assert server.http.get("/judge").status_code == 200
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.mark.slow
def test_there_is_one_port_and_other_sites_cannot_read_it(serve, folder):
    asks_for_more = {
        "GRADIO_NUM_WORKERS": "2",
        "GRADIO_SSR_MODE": "true",
        "GRADIO_DEBUG": "1",
        "GRADIO_SERVER_NAME": "::1",
        "GRADIO_SERVER_PORT": str(port := free_port()),
    }
    server = serve("serve", folder, "--host", "127.0.0.1", "--auth", "a:b", env=asks_for_more)
    process = psutil.Process(server.process.pid)
    sockets = [each for p in (process, *process.children(True)) for each in p.net_connections()]
    assert [each.laddr for each in sockets if each.status == "LISTEN"] == [("127.0.0.1", port)]
    for path in ("api/collection", "config"):
        for origin, status in (("http://photos.test", 200), ("http://elsewhere.test", 403)):
            reply = server.http.get(
                f"http://127.0.0.1:{port}/{path}",
                headers={"origin": origin, "host": "photos.test"},
                auth=("a", "b"),
            )
            assert reply.status_code == status
        assert not [name for name in reply.headers if name.startswith("access-control")]
