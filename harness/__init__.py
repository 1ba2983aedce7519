"""Sweeps from Python: `run` makes one, and `load` reads one back."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clusterboard.harness.errors import UserError

if TYPE_CHECKING:
    from clusterboard.harness.result import Result

__all__ = ["load", "run"]


def run(
    data: Any = None,
    *,
    overrides: Sequence[str] = (),
    name: str | None = None,
    workers: int | None = None,
    tracking_uri: str | None = None,
    config_dir: str | Path | None = None,
    config: str | Path | None = None,
    **reading: Any,
) -> "Result":
    """Sweep a DataFrame, an array, a file or a folder; without data, WDBC.

    The arguments are those of `clusterboard run`. `reading` takes `label`, `id`, `drop`,
    `features` and the other reading options. A mistake raises `UserError`, a `ValueError`.
    """
    from clusterboard.harness.config.resolve import Request, resolve
    from clusterboard.harness.workers import open_executor

    texts = [overrides] if isinstance(overrides, str) else list(overrides)
    given = {option: value for option, value in reading.items() if value is not None}
    tables = _several(data)
    if data is not None and not tables:
        raise UserError("The list of files is empty. Check the pattern that made it.")
    settings = resolve(
        Request(tables, texts, given, name, workers, tracking_uri, config_dir, config)
    )
    with closing(open_executor(settings)) as executor:
        from clusterboard.harness.result import Result
        from clusterboard.harness.sweep import sweep

        return Result(sweep(settings, executor))


def load(name: str | None = None, *, tracking_uri: str | None = None, data: Any = None) -> "Result":
    """A stored experiment, by default the latest. `data` supplies a table that is not stored."""
    from clusterboard.harness.result import Result
    from clusterboard.harness.tracking.opening import reading
    from clusterboard.harness.tracking.summaries import load_standings

    with reading(tracking_uri, name) as experiment:
        return Result(load_standings(experiment).supplied(_several(data)))


def _several(data: Any) -> list[Any]:
    """A list of paths is several files; any other list is one table's rows."""
    if isinstance(data, list | tuple) and all(isinstance(item, str | Path) for item in data):
        return list(data)
    return [] if data is None else [data]
