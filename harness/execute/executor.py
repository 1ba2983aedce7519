"""The one interface to workers, be they local processes or a Dask cluster."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from clusterboard.harness.config.settings import Settings

if TYPE_CHECKING:  # Workers start before the main process has imported pandas.
    from clusterboard.harness.data.dataset import Dataset
    from clusterboard.harness.records import Status


@dataclass(frozen=True)
class Call:
    """A function of the dataset's workbench and `args`.

    It is named as `module:function` within the harness, so that the main process need not import
    the numerical libraries behind it.
    """

    function: str
    args: tuple[Any, ...] = ()
    timeout: float | None = None


class TaskFailed(Exception):
    """A call raised, ran out of time, or ended its process."""

    def __init__(self, reason: str, status: "Status" = "failed") -> None:
        super().__init__(reason)
        self.status: Status = status

    def __reduce__(self) -> tuple[Any, ...]:
        return TaskFailed, (str(self), self.status)


class Executor(Protocol):
    def submit(self, call: Call, dataset: "Dataset | None" = None) -> Future[Any]:
        """Start a call. Its future raises `TaskFailed`, or the `UserError` that the call raised."""

    def slots(self) -> int:
        """How many calls can run at once."""

    def close(self) -> None:
        """End all calls, and the processes that ran them."""


def open_executor(settings: Settings) -> Executor:
    """Workers start at once, so that they import their libraries while we read the data."""
    if settings.scheduler:
        from clusterboard.harness.execute.cluster import ClusterExecutor

        return ClusterExecutor(settings.scheduler, settings.scoring)
    from clusterboard.harness.execute.local import LocalExecutor

    return LocalExecutor(settings.workers, settings.scoring)
