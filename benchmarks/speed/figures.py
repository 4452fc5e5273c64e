"""Named measurements, and how several runs of them are printed."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")
Figures = dict[str, float]  # One run's measurements. Each name ends with its unit.


def in_new_process(work: Callable[..., T], *arguments: object) -> T:
    """Calls `work` in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def beside_baseline(our_seconds: float, baseline: str, baseline_seconds: float) -> Figures:
    return {
        "ours, ms": 1000 * our_seconds,
        f"{baseline}, ms": 1000 * baseline_seconds,
        "ours / that, ×": our_seconds / baseline_seconds,
    }


def print_ranges(title: str, runs: list[Figures]) -> None:
    """Prints the lowest and the highest value of each figure."""
    print(title)
    for name in runs[0]:
        values = [run[name] for run in runs]
        low = f"{min(values):.4g}"
        high = f"{max(values):.4g}"
        spread = low if low == high else f"{low} to {high}"
        print(f"  {name}: {spread}", flush=True)
