"""Terminals that lack Unicode, folders that cannot be written to, and a Hub that says no."""

import os
import shutil
import subprocess
import sys

import pytest

from cirplant_core import CirplantError, Collection
from cirplant_core.datasets import open_dataset
from cirplant_core.encoders import open_encoder
from cirplant_core.storage import locked, model_folder
from demo.cli import collections
from tests.support.servers import FAKE_CLI, ROOT


def run_cli(*arguments, prefix=(), **env):
    command = [*prefix, *FAKE_CLI, *map(str, arguments)]
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True, timeout=300
    )


@pytest.mark.slow
def test_a_name_that_the_terminal_cannot_encode_is_escaped(folder):
    (folder / "red/sea-0.png").rename(folder / "海.png")
    done = run_cli("search", folder, "--text", "red", "-k", 36, PYTHONIOENCODING="cp1252")
    assert done.returncode == 0, done.stderr
    assert "\\u6d77.png" in done.stdout


@pytest.fixture
def unprivileged():
    """What to put before a command so that permissions bind it, as they do not bind root."""
    if os.geteuid():
        return ()
    prefix = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-all")
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("Root can write anywhere, and setpriv cannot take that away here.")
    return prefix


@pytest.mark.slow
@pytest.mark.parametrize("command", ["index", "search", "serve", "study report", "study serve"])
def test_a_read_only_home_is_one_message(command, folder, cirr, home, cli, unprivileged):
    cli("index", folder)
    cli("study", "create", "pilot", "--dataset", cirr, "--pairs", 2)
    (folder / "red/sea-0.png").unlink()
    for path in [*home.rglob("*"), home]:
        path.chmod(0o555)
    arguments = ["pilot"] if command.startswith("study") else [folder]
    if command == "search":
        arguments += ["--text", "red"]
    done = run_cli(*command.split(), *arguments, prefix=unprivileged)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert str(home) in message and ("is writable" in message or "CIRPLANT_HOME" in message)


def test_a_secret_that_cannot_be_kept_names_both_remedies(home):
    from demo.web.secret import researcher_secret

    (home / "secret").mkdir(parents=True)
    with pytest.raises(CirplantError, match=r"CIRPLANT_HOME.*CIRPLANT_SECRET"):
        researcher_secret()


def test_a_lock_that_cannot_be_made_says_where_and_what_to_do(home):
    (home / "a.lock").mkdir(parents=True)
    with (
        pytest.raises(CirplantError, match=r"a\.lock.*CIRPLANT_HOME"),
        locked(home / "a.lock"),
    ):
        pass


def test_any_other_trouble_with_a_file_is_one_message(folder, cli, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device", "/disk/vectors")

    monkeypatch.setattr(collections, "open_collection", full_disk)
    assert "Cannot use /disk/vectors: No space left" in cli("index", folder, code=1).err


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """The names that the Hub's client was asked for. It puts each model in `tmp_path`."""
    asked = []

    def snapshot_download(name, **options):
        asked.append(name)
        (tmp_path / "model.safetensors").touch()
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    return asked


def test_a_model_is_used_though_its_receipt_is_damaged_or_cannot_be_written(
    downloads, home, tmp_path
):
    model_folder("some/model")
    (receipt,) = (home / "cache/downloads").iterdir()
    receipt.write_text("")
    assert model_folder("some/model") == tmp_path
    shutil.rmtree(home / "cache")
    (home / "cache").touch()
    assert model_folder("some/model") == tmp_path


def test_spaces_round_a_name_are_ignored_unless_a_folder_has_them(downloads, folder, tmp_path):
    for name in (" some/model", "some/model\n"):
        model_folder(name)
    assert downloads == ["some/model"]
    assert Collection.open(folder, model=" fake ").encoder.name == "fake"
    assert open_encoder(" resnet18").space == open_encoder("resnet18").space
    assert open_dataset(" sample ").kind == "sample"
    (odd := tmp_path / "model ").mkdir()
    assert model_folder(str(odd)) == odd


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "remedy"), [(401, "hf auth login"), (403, "terms"), (429, "Wait"), (500, "later")]
)
def test_a_refusal_from_the_hub_is_put_in_words(folder, hub, cli_on_hub, status, remedy):
    hub.failing = status
    for arguments in ([folder, "--model", "some/model"], ["hf://datasets/some/photos"]):
        message = cli_on_hub("index", *arguments, code=1).err.splitlines()[-1]
        assert f"HTTP {status}" in message and remedy in message and "Not now." in message
        assert "HfHubHTTPError" not in message


def test_the_tests_themselves_reach_only_the_stand_in(hub):
    from huggingface_hub import HfApi, hf_api, hf_hub_url

    addresses = [HfApi().endpoint, hf_api.api.endpoint, hf_hub_url("me/model", "config.json")]
    assert all(each.startswith(hub.url) for each in [*addresses, os.environ["HF_ENDPOINT"]])


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["win32", "linux"])
def test_only_on_windows_are_native_libraries_loaded_before_mcp_reads_its_input(folder, platform):
    script = f"""
import sys, types, demo.cli, demo.cli.mcp, demo.mcp_server
demo.cli.mcp.sys = types.SimpleNamespace(platform={platform!r})
loaded = lambda _: print([name in sys.modules for name in ("scipy.linalg", "faiss", "torch")])
demo.mcp_server.serve_over_stdio = loaded
demo.cli.main(["mcp", sys.argv[1]])
"""
    command = [sys.executable, "-c", script, folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str([platform == "win32"] * 3)
