"""The one interface to workers, be they local processes or a Dask cluster."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from clusterboard.harness.config.plugins import Target

if TYPE_CHECKING:  # Workers start before the main process has imported pandas.
    from clusterboard.harness.data.dataset import Dataset
    from clusterboard.harness.fit.workbench import Workbench
    from clusterboard.harness.records import Status

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value", covariant=True)


@dataclass(frozen=True)
class Call(Generic[Value]):
    """A function and its arguments, pickled at once: other threads send it while we go on."""

    pickled: bytes
    dataset: "Dataset | None" = None
    timeout: float | None = None
    plugins: Sequence[Target] = ()
    """What the worker loads before the timeout's clock starts."""

    def within(self, timeout: float | None, plugins: Sequence[Target]) -> "Call[Value]":
        """The same call with a time limit."""
        return Call(self.pickled, self.dataset, timeout, plugins)


def call(
    function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Call[Value]:
    """A call that needs no data."""
    return Call(pickle.dumps((function, args, kwargs)))


def call_on(
    dataset: "Dataset",
    function: Callable[Concatenate["Workbench", Arguments], Value],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Call[Value]:
    """A call whose first argument is the worker's workbench for the dataset."""
    return Call(pickle.dumps((function, args, kwargs)), dataset)


class TaskFailed(Exception):
    """A call raised, ran out of time, or ended its process."""

    def __init__(self, reason: str, status: "Status" = "failed") -> None:
        super().__init__(reason)
        self.status: Status = status


class Executor(Protocol):
    def submit(self, call: Call[Value]) -> Future[Value]:
        """Start a call. Its future raises `TaskFailed`, or the `UserError` that the call raised."""

    def slots(self) -> int:
        """How many calls can run at once."""

    def close(self) -> None:
        """End all calls, and the processes that ran them."""
