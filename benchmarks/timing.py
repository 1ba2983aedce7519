"""Timing us beside our peers: in turn, on the same input, with the results checked."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from time import perf_counter
from typing import Any

PATIENCE = 3.0
"""Seconds after which a contender is not timed again."""


@dataclass(frozen=True)
class Row:
    """One line of the benchmark's table."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    remark: str = ""


def race(
    work: str,
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    agree: Callable[[Any, Any], bool],
    target: float | None = None,
    rounds: int = 5,
) -> Row:
    """Our best time against the fastest peer's. Raises if a peer's result differs from ours."""
    contenders = {"clusterboard": ours, **peers}
    best = dict.fromkeys(contenders, math.inf)
    spent = dict.fromkeys(contenders, 0.0)
    results = {}
    ours()  # Compilation is reported on its own.
    for _ in range(rounds):
        for name, call in contenders.items():
            if spent[name] < PATIENCE:
                start = perf_counter()
                results[name] = call()
                seconds = perf_counter() - start
                best[name], spent[name] = min(best[name], seconds), spent[name] + seconds
    for name in peers:
        if not agree(results["clusterboard"], results[name]):
            raise AssertionError(f"{work}: our result differs from that of {name}")
    fastest = min(peers, key=best.__getitem__)
    return Row(work, best["clusterboard"], fastest, best[fastest], target)


def _line(row: Row) -> str:
    ratio, target = row.theirs / row.ours, ""
    if row.target is not None:
        target = f"{row.target:.3g}×" + ("" if ratio >= row.target else " **missed**")
    times = f"{row.ours:.3g} s | {row.peer} | {row.theirs:.3g} s"
    return f"| {row.work} | {times} | {ratio:.3g}× | {target} | {row.remark} |"


def print_rows(name: str, function: str) -> None:
    """Run one benchmark, and print its lines of the Markdown table."""
    module = import_module(f"benchmarks.{name}")
    for row in getattr(module, function, tuple)():
        print(_line(row), flush=True)
