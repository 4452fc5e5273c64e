"""New environments: a wheel, a git address, and a Space as Spaces builds and runs one."""

import io
import math
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from cirplant_core import Collection, Study
from tests.support.fakes import COLOURS
from tests.support.pages import answer, consent, say
from tests.support.servers import ROOT

pytestmark = [pytest.mark.install, pytest.mark.model]
MAKE_BLOCKS = """
from cirplant_core import Collection
from cirplant_demo import dialogue_blocks
dialogue_blocks(Collection.open("sample"))
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder):
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def assert_serves_the_sample(server):
    http = server.indexed().http
    assert http.get("/ui/search/search.js").status_code == 200
    assert http.post("/api/dialogues", json={"reference": "still-000"}).json()["count"] == 12
    server.stop()


@pytest.fixture
def checkout(tmp_path):
    """A repository of what git tracks or would track, as it is on disk now."""
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "checkout" / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *command, cwd=tmp_path / "checkout")
    return tmp_path / "checkout"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_serves_the_sample_outside_the_checkout(
    source, checkout, tmp_path, serve, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    address = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", checkout)
        (address,) = (tmp_path / "dist").glob("*.whl")
    scripts = new_environment(tmp_path / "env")
    run(scripts / "pip", "install", "--no-deps", address)
    shutil.rmtree(checkout)
    # The dependencies are borrowed here; the Space below installs them all afresh.
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert re.search("Requires: .*faiss-cpu", run(scripts / "pip", "show", "cirplant"))
    installed = {path.name for path in packages.iterdir()}
    assert installed & {"cirplant_core", "cirplant_demo", "demo"} == {
        "cirplant_core",
        "cirplant_demo",
    }
    (tmp_path / "demo.py").write_text("raise SystemExit(1)")  # The user's own.
    run(scripts / "python", "-c", MAKE_BLOCKS, cwd=tmp_path)
    assert_serves_the_sample(serve("serve", command=[scripts / "cirplant"], cwd=tmp_path))
    space = tmp_path / "space"
    run(
        scripts / "cirplant", "space", "sample", "--composer", "blend", "--out", space, cwd=tmp_path
    )
    run(scripts / "pip", "uninstall", "--yes", "cirplant")
    assert_serves_the_sample(serve(command=[scripts / "python", "app.py"], cwd=space))


def test_app_py_runs_in_a_checkout(checkout, serve):
    assert_serves_the_sample(serve(command=[sys.executable, "app.py"], cwd=checkout))


def finds_yellow(page):
    """A Space's ids say nothing, so this looks at the first picture, whose top is its colour."""
    say(page, "yellow")
    address = page.locator("#content .tile img").first.evaluate("image => image.src")
    image = Image.open(io.BytesIO(page.request.get(address).body())).convert("RGB")
    top = image.resize((1, 2), Image.BOX).getpixel((0, 0))
    return min(COLOURS, key=lambda name: math.dist(COLOURS[name], top)) == "yellow"


@pytest.mark.browser
def test_a_space_keeps_every_judgment_through_a_wipe(
    tmp_path, folder, hub, cli_on_hub, serve, new_page, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    Study.create("pilot", dataset="sample", split="val", pairs=4, checks=0, completion_code="DONE")
    hosted = ("--study", "pilot", "--store", "me/answers", "--push", "me/app")
    Collection.open(folder)  # The stand-in Hub has no models, so this fetches ours first.
    cli_on_hub("space", folder, "--out", tmp_path / "built", *hosted)
    pushed = hub.repositories["spaces/me/app"]

    # Spaces installs the requirements before it copies the code, with its own additions.
    (tmp_path / "requirements.txt").write_bytes(pushed.files["requirements.txt"])
    sdk = re.search(rb'sdk_version: "(.*)"', pushed.files["README.md"])[1].decode()
    scripts = new_environment(tmp_path / "env")
    torch = f"torch=={version('torch').partition('+')[0]}"  # Spaces' image has one already.
    extras = (f"gradio[oauth,mcp]=={sdk}", "spaces", torch)
    run(scripts / "pip", "install", "--no-compile", "-r", "requirements.txt", *extras, cwd=tmp_path)

    def boot(**variables):
        disk = tmp_path / "disk"
        shutil.rmtree(disk, ignore_errors=True)
        for name, content in pushed.files.items():
            (disk / name).parent.mkdir(parents=True, exist_ok=True)
            (disk / name).write_bytes(content)
        # As with preload_from_hub, the model is on the disk; the stand-in Hub has no models.
        shutil.copytree(
            Path(os.environ["CIRPLANT_HOME"], "cache/downloads"), disk / "home/cache/downloads"
        )
        env = hub.env | pushed.secrets | {"CIRPLANT_HOME": str(disk / "home"), "SYSTEM": "spaces"}
        env |= {
            "SPACE_ID": "me/app",
            "SPACE_HOST": "me-app.hf.space",
            "GRADIO_SERVER_NAME": "127.0.0.1",
        }
        return serve(
            command=[scripts / "python", "app.py"], cwd=disk, env=env | variables
        ).indexed()

    server, page = boot(), new_page()
    assert server.http.get("/api/collection").json()["public"]
    page.goto(server.url)
    page.wait_for_selector(".tile")
    assert finds_yellow(page)
    page.goto(f"{server.url}/judge?participant=ann")
    consent(page)
    answer(page, 1)
    answer(page, 2)
    expect(page.locator("#count")).to_have_text("3 of 4")
    server.stop()

    # `spaces` needs a few names as a CUDA build of torch has them, which ZeroGPU's is.
    (torch_source,) = (tmp_path / "env").glob("lib/*/site-packages/torch/__init__.py")
    with torch_source.open("a") as source:
        source.write('\ntorch.version.cuda, torch._C._cuda_init = "12.8", None\n')
        source.write("torch.cuda._is_in_bad_fork = builtins.bool\n")
    zero_gpu = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": hub.url}
    server = boot(**zero_gpu, ZEROGPU_OFFLOAD_DIR=str(tmp_path / "offload"))
    assert "/startup-report" in hub.paths
    page.goto(server.url)
    page.wait_for_selector(".tile")
    assert finds_yellow(page)
    page.goto(f"{server.url}/judge?participant=ann")
    answer(page, 3)
    answer(page, 4)
    expect(page.locator("#code")).to_have_text("DONE")
    server.kill()  # The code is shown only once the store has the answers.

    results = (
        boot()
        .http.get("/api/results", headers={"x-secret": pushed.secrets["CIRPLANT_SECRET"]})
        .json()
    )
    assert (results["judgments"], results["warning"]) == (4, None)
    assert "4 judgments" in cli_on_hub("study", "pull", "pilot").out
