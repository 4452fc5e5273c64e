"""Timing, and printing each figure as its range over several runs."""

import multiprocessing
import os
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

T = TypeVar("T")
Figures = dict[str, float]  # Each name ends with its unit.


def timed(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def apart(work: Callable[..., T], *arguments: Any, env: Mapping[str, str] | None = None) -> T:
    """In a new process, whose peak memory is then its own, and whose libraries read `env`."""
    with (
        mock.patch.dict(os.environ, env or {}),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(work, *arguments).result()


def peak_gigabytes(process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()  # ru_maxrss would include the parent's.
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def against(ours: float, theirs: float, other: str) -> Figures:
    """Two times in seconds, and their ratio."""
    return {"ours, ms": 1000 * ours, f"{other}, ms": 1000 * theirs, "ours / that, ×": ours / theirs}


def processor() -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    about = {key.strip(): value.strip() for key, _, value in lines}
    notable = {"avx2", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_bf16"}
    has = ", ".join(sorted(notable & set(about.get("flags", "").split())))
    kind = f"family {about.get('cpu family')}, model {about.get('model')}"
    return f"{len(os.sched_getaffinity(0))} cores of {about.get('model name')} ({kind}): {has}"


def report(title: str, runs: list[Figures]) -> None:
    print(title)
    for name in runs[0]:
        low, high = (f"{extreme(run[name] for run in runs):.4g}" for extreme in (min, max))
        print(f"  {name}: {low if low == high else f'{low} to {high}'}", flush=True)
