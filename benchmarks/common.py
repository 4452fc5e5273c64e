"""What several benchmarks share: their arguments, timing, servers and tables."""

import argparse
import logging
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

if TYPE_CHECKING:
    from cirplant_core import Collection

PAGE = 12  # How many results a person sees at once.
SENTENCE_SHARE = 0.85  # How far a baseline's query lies from the picture towards the sentence.

_NOTABLE_INSTRUCTIONS = {"avx2", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_bf16"}


def flickr_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser whose first argument, `flickr`, is the folder of the benchmarks' data."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "flickr",
        type=Path,
        metavar="FLICKR",
        help="the folder that `python -m benchmarks.flickr` builds",
    )
    return parser


def add_boxes_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("boxes", type=Path, metavar="BOXES", help="holds images/ and objects.json")


def open_with_parts(location: Path | str) -> "Collection":
    """A collection that was indexed without parts would otherwise gain them as it is measured."""
    from cirplant_core import Collection

    photos = Collection.open(location)
    photos.wait_for_parts()
    return photos


def hide_warnings() -> None:
    """Keeps cirplant's log out of the printed tables."""
    logging.getLogger("cirplant").setLevel(logging.ERROR)


@contextmanager
def scratch_home() -> Iterator[None]:
    """Keeps what a benchmark stores out of the user's own home."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, CIRPLANT_HOME=folder),
    ):
        yield


def wall_seconds(work: Callable[..., object], *arguments: object) -> float:
    """How long the call takes by the clock."""
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def processor_seconds(work: Callable[..., object], *arguments: object) -> float:
    """How much processor time this process uses during the call, on all its threads."""
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def describe_processor() -> str:
    """The cores that this process may use, with the instructions that matter to speed."""
    about = {}
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        about[key.strip()] = value.strip()
    instructions = _NOTABLE_INSTRUCTIONS & set(about.get("flags", "").split())
    cores = len(os.sched_getaffinity(0))
    model = f"family {about.get('cpu family')}, model {about.get('model')}"
    return (
        f"{cores} cores of {about.get('model name')} ({model}): {', '.join(sorted(instructions))}"
    )


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(folder: Path | str) -> Iterator[str]:
    """Runs `cirplant serve`, and gives its address once all of it has loaded, Gradio included."""
    import httpx

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "demo", "serve", str(folder), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline(), "The server did not start."
            httpx.get(f"{url}/config", timeout=600).raise_for_status()
            yield url
        finally:
            server.terminate()


def table_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(header: Sequence[str], rows: Mapping[str, Sequence[str]]) -> str:
    """A Markdown table. Each row's key is its first cell."""
    lines = [table_row(header), table_row(["---"] * len(header))]
    for name, cells in rows.items():
        lines.append(table_row([name, *cells]))
    return "\n".join(lines)
