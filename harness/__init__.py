"""Sweeps from Python: `run` makes one, and `load` reads one back."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from clusterboard.harness.errors import UserError
from clusterboard.harness.workers.garbage import seldom_collected

if TYPE_CHECKING:
    from pandas import DataFrame

    from clusterboard.harness.estimator import AutoCluster
    from clusterboard.harness.result import Result

__all__ = ["AutoCluster", "load", "run"]


def __getattr__(name: str) -> Any:
    """The estimator needs scikit-learn, for which no command should wait."""
    if name != "AutoCluster":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with seldom_collected():
        from clusterboard.harness.estimator import AutoCluster

    return AutoCluster


@overload
def run(data: Any = None, *, dry_run: Literal[True], **settings: Any) -> "DataFrame": ...
@overload
def run(data: Any = None, *, dry_run: Literal[False] = False, **settings: Any) -> "Result": ...
def run(
    data: Any = None,
    *,
    overrides: Sequence[str] | Mapping[str, Any] = (),
    name: str | None = None,
    workers: int | None = None,
    tracking_uri: str | None = None,
    config_dir: str | Path | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    config_name: str | None = None,
    dry_run: bool = False,
    **settings: Any,
) -> "Result | DataFrame":
    """Sweep a DataFrame, an array, a file or a folder; without data, WDBC.

    The arguments are those of `clusterboard run`. `settings` takes the reading options, such as
    `label`, and any key of the config, such as `algorithm=["kmeans", "gmm"]` or
    `kmeans={"n_init": 3}`. `config` is a file, a dict or a `DictConfig`; the last two may stand in
    the place of `data`. `dry_run` prints the plan and returns it as a table. A mistake raises
    `UserError`, a `ValueError`.
    """
    began = time.monotonic()
    from clusterboard.harness.config.resolve import Request, resolve
    from clusterboard.harness.workers import open_executor

    if isinstance(data, Mapping) and config is None:
        data, config = None, data
    tables = _several(data)
    if data is not None and not tables:
        raise UserError("The list of files is empty. Check the pattern that made it.")
    overrides = [overrides] if isinstance(overrides, str) else overrides
    places = name, workers, tracking_uri, config_dir
    resolved = resolve(Request(tables, overrides, {}, *places, config, settings, config_name))
    with closing(open_executor(resolved)) as executor, seldom_collected():
        from clusterboard.harness import sweep
        from clusterboard.harness.result import Result

        if dry_run:
            return sweep.dry_run(resolved, executor)
        return Result(sweep.sweep(resolved, executor, began), config_dir)


def load(
    name: str | None = None,
    *,
    tracking_uri: str | None = None,
    data: Any = None,
    config_dir: str | Path | None = None,
) -> "Result":
    """A stored experiment, by default the latest. `data` supplies a table that is not stored."""
    from clusterboard.harness.result import Result
    from clusterboard.harness.tracking.opening import reading
    from clusterboard.harness.tracking.summaries import load_standings

    with reading(tracking_uri, name) as experiment:
        return Result(load_standings(experiment).supplied(_several(data)), config_dir)


def _several(data: Any) -> list[Any]:
    """A list of paths is several files; any other list is one table's rows."""
    if isinstance(data, list | tuple) and all(isinstance(item, str | Path) for item in data):
        return list(data)
    return [] if data is None else [data]
