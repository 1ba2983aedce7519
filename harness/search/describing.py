"""A plan as a table and in words, and where it does less than its settings suggest."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from clusterboard.harness.config.settings import Settings
from clusterboard.harness.records import Search


def plan_table(settings: Settings, searches: list[Search]) -> pd.DataFrame:
    """A row for each search."""
    return pd.DataFrame(
        {
            "dataset": search.dataset,
            "scaler": search.scaler.name,
            "algorithm": search.algorithm.name,
            "seed": search.seed,
            "runs": search.size,
            "sampler": settings.sampler if search.tuned else "grid",
            "space": search.obstacle[1] if search.obstacle else _space(search),
        }
        for search in searches
    )


def plan_lines(table: pd.DataFrame) -> Iterator[str]:
    """The table as comments for a YAML file."""
    for row in table.itertuples():
        kind = "in a grid" if row.sampler == "grid" else f"{row.sampler} trials"
        place = f"{row.dataset} {row.scaler} {row.algorithm} seed={row.seed}"
        yield f"# {place}: {row.runs} {kind}: {row.space}"
    yield f"# {table['runs'].sum()} runs planned"


def _space(search: Search) -> str:
    conditions, used = search.algorithm.conditions, _used(search)
    return " ".join(
        f"{name}={','.join(map(str, axis)) if isinstance(axis, tuple) else axis}"
        + (f" (if {_needs(conditions[name])})" if name in conditions else "")
        for name, axis in search.axes.items()
        if name in used
    )


def _used(search: Search) -> set[str]:
    return {parameter for branch in search.branches for parameter in branch}


def _needs(needs: Mapping[str, tuple[object, ...]]) -> str:
    return " and ".join(f"{name}={','.join(map(str, values))}" for name, values in needs.items())


def shortfalls(settings: Settings, searches: list[Search]) -> Iterator[str]:
    """Parameters that never apply, scalers that an algorithm refuses, and spaces under budget."""
    yield from _idle_keys(settings, searches)
    by_algorithm: dict[str, list[Search]] = {}
    for search in searches:
        if not (search.obstacle or search.algorithm.labels):
            by_algorithm.setdefault(search.algorithm.name, []).append(search)
    smaller, named = [], {scaler.name for scaler in settings.scalers} - settings.optional
    for name, own in by_algorithm.items():
        for parameter, needs in own[0].algorithm.conditions.items():
            if parameter not in _used(own[0]):
                yield f"{name}.{parameter} is not used: it applies only with {_needs(needs)}."
        scalers = dict.fromkeys(search.scaler.name for search in own)
        if own[0].algorithm.scalers and named - scalers.keys():
            yield f"{name} runs under {', '.join(scalers)}; {name}._scalers_=null lifts that limit."
        if sizes := sorted({s.size for s in own if s.size < (s.budget or 0)}):
            smaller.append(f"{name} has {sizes[0]}" + f" to {sizes[-1]}" * (len(sizes) > 1))
    if smaller:
        yield (
            f"Some spaces hold fewer configurations than budget={settings.budget}, and run "
            f"whole: {', '.join(smaller)}."
        )


def _idle_keys(settings: Settings, searches: list[Search]) -> Iterator[str]:
    idle = {}
    if not any(search.tuned for search in searches):
        idle["trials"] = idle["sampler"] = "every search is a grid. budget=N samples grids"
    if not any("k" in search.axes or search.obstacle for search in searches):
        idle["k"] = "no algorithm takes it. To limit the number of clusters, use n_clusters"
    if not any(isinstance(s.origin, Path) and s.origin.is_dir() for s in settings.sources):
        idle["suite"] = "it filters a folder, and none was given"
    for key in sorted(settings.asked):
        if reason := idle.get(key.partition(".")[0]):
            yield f"{key} has no effect: {reason}."
