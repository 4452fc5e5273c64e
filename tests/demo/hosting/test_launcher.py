"""What the system, a Space or a share link would otherwise get wrong around the server."""

import mimetypes
import os
import sys

import pytest
from gradio.tunneling import BINARY_FILENAME

from demo.web.static_files import UI
from tests.support.web import client_for

pytestmark = pytest.mark.slow
# Stands in for Gradio's tunnel program, and connects to nothing.
FRPC = """
import os, time
open(__file__ + ".pid", "w").write(str(os.getpid()))
print("start proxy success: https://tunnel.example", flush=True)
time.sleep(300)
"""


def test_the_pages_keep_their_types_whatever_the_system_says(photos, monkeypatch):
    client, expected = client_for(photos), {}
    for path in UI.rglob("*.*"):
        expected[f"/ui/{path.relative_to(UI).as_posix()}"] = mimetypes.MimeTypes().guess_type(
            path.name
        )[0]
    for path in UI.rglob("*.*"):  # As a Windows registry may have it.
        monkeypatch.setitem(mimetypes.types_map, path.suffix, "text/plain")
    assert mimetypes.guess_type("dom.js")[0] == "text/plain"
    expected |= dict.fromkeys(["/", "/judge", "/results"], "text/html")
    for address, media_type in expected.items():
        served = client.get(address).headers["content-type"].partition(";")[0]
        assert served == media_type.replace("application/javascript", "text/javascript"), address


def test_a_share_link_says_when_it_ends_and_its_tunnel_ends_with_us(serve, tmp_path):
    program = tmp_path / "hf/gradio/frpc" / BINARY_FILENAME
    program.parent.mkdir(parents=True)
    program.write_text(f"#!{sys.executable}{FRPC}")
    program.chmod(0o755)
    env = {"HF_HOME": str(tmp_path / "hf"), "GRADIO_SHARE_SERVER_ADDRESS": "127.0.0.1:1"}
    server = serve("study", "serve", "practice", "--share", env=env)
    assert "://tunnel.example/judge" in server.log.read_text()
    assert "a week at most" in server.log.read_text()
    tunnel = int(program.with_name(f"{program.name}.pid").read_text())
    os.kill(tunnel, 0)
    server.stop()
    with pytest.raises(ProcessLookupError):
        os.kill(tunnel, 9)
    assert "Killing tunnel" not in server.log.read_text()


def test_on_a_space_the_log_holds_only_our_own_lines(serve):
    space = {"SYSTEM": "spaces", "SPACE_ID": "me/app", "SPACE_HOST": "me-app.hf.space,example.org"}
    # This reports each event loop that is dropped unclosed, as Python otherwise does only at times.
    warnings = {"PYTHONWARNINGS": "always:unclosed event loop:ResourceWarning"}
    server = serve("study", "serve", "practice", env=space | warnings)
    assert server.http.get("/judge").status_code == 200
    server.stop()
    log = server.log.read_text()
    assert "Participants: https://me-app.hf.space/judge" in log
    assert not [word for word in ("Traceback", "GRADIO_HOT_RELOAD", "event loop") if word in log]
