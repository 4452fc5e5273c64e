"""`make` in a toy project, with two stand-in package indexes in place of the real ones."""

import os
import shutil
import subprocess
import sys
import threading
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from tests.support.servers import ROOT, free_port

FALLBACK = "Cannot get the CPU-only torch"
PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = """
import os, shutil
def build_editable(folder, *rest, **options):
    return os.path.basename(shutil.copy("toy/toy-1-py3-none-any.whl", folder))
"""


def add_wheel(index, name, version, requires=()):
    (index / name).mkdir(parents=True)
    about = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
        wheel.writestr(f"{about}/METADATA", metadata + needs)
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.fixture
def indexes(tmp_path):
    """The ordinary one has the newer torch, so only keeping the CPU build can leave it in place."""
    add_wheel(tmp_path / "served/cpu", "torch", "2.13.0+cpu", ["sympy"])
    add_wheel(tmp_path / "served/outdated", "torch", "1.0+cpu")
    add_wheel(tmp_path / "served/ordinary", "torch", "2.14.0", ["sympy", "cuda"])
    for name in ("sympy", "cuda", "pip", "setuptools", "wheel", "packaging"):
        add_wheel(tmp_path / "served/ordinary", name, "1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def make(tmp_path, indexes):
    project, tools = tmp_path / "project", tmp_path / "tools"
    shutil.copytree(ROOT / ".dev", project / ".dev")
    for name in ("Makefile", "requirements.txt"):
        shutil.copy(ROOT / name, project)
    (project / "pyproject.toml").write_text(PROJECT)
    (project / "backend.py").write_text(BACKEND)
    add_wheel(project, "toy", "1", ["torch>=2.8"])
    tools.mkdir()
    for name in ("touch", "sh"):
        (tools / name).symlink_to(shutil.which(name))

    def run(installer, cpu_index, *, gpu=False):
        (tools / "nvidia-smi").write_text(f"#!/bin/sh\nexit {0 if gpu else 9}\n")
        (tools / "nvidia-smi").chmod(0o755)
        if installer == "uv":
            (tools / "uv").symlink_to(Path(sys.executable).with_name("uv"))
        env = {"PATH": str(tools), "HOME": str(tmp_path), "TORCH_INDEX": cpu_index}
        env |= dict.fromkeys(["PIP_INDEX_URL", "UV_INDEX_URL"], f"{indexes}/ordinary")
        env |= {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1"}
        env["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
        command = [shutil.which("make"), ".venv/installed", f"PYTHON={sys.executable}"]
        done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        (packages,) = project.glob(".venv/lib/*/site-packages")
        assert (packages / "toy-1.dist-info/INSTALLER").read_text().strip() == installer
        assert (packages / "sympy-1.dist-info").exists()
        (torch,) = packages.glob("torch-*.dist-info")
        return torch.stem, (packages / "cuda-1.dist-info").exists(), done.stderr.count(FALLBACK)

    return run


@pytest.mark.install
@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the ordinary torch has no CUDA.")
@pytest.mark.parametrize("installer", ["pip", "uv"])
class TestTorch:
    def test_without_a_gpu_it_is_the_cpu_build(self, make, indexes, installer):
        assert make(installer, f"{indexes}/cpu") == ("torch-2.13.0+cpu", False, 0)

    def test_with_a_gpu_it_is_the_ordinary_one(self, make, indexes, installer):
        assert make(installer, f"{indexes}/cpu", gpu=True) == ("torch-2.14.0", True, 0)

    def test_out_of_reach_it_is_the_ordinary_one_and_one_line_says_so(self, make, installer):
        assert make(installer, f"http://127.0.0.1:{free_port()}") == ("torch-2.14.0", True, 1)

    def test_so_too_if_that_index_has_none_that_suits(self, make, indexes, installer):
        assert make(installer, f"{indexes}/outdated") == ("torch-2.14.0", True, 1)


@pytest.mark.slow
@pytest.mark.parametrize("minor", [10, 11, 14, 15])
def test_make_and_the_package_take_the_same_pythons(tmp_path, minor):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.version_info = (3, {minor}, 0)")
    command = ["make", "supported-python", f"PYTHON={sys.executable}"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    is_supported = minor in (11, 14)
    assert (f"3.{minor}.0" in SpecifierSet(project["requires-python"])) == is_supported
    assert (done.returncode == 0) == is_supported
    assert is_supported or f"3.11 to 3.14, and this is 3.{minor}" in done.stderr
