"""A worker process's main loop: calls arrive on standard input, and results leave on its output."""

import gc
import io
import os
import pickle
import sys
import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO

from clusterboard.harness.workers.deadline import LOADING, WORKING, report_compiling
from clusterboard.harness.workers.nursery import breed

_LIBRARIES = (
    "clusterboard.harness.fit.batch",
    "clusterboard.harness.figures.run_plots",
    "clusterboard.harness.figures.catalogue",
    "sklearn.cluster",
)


class _Remarks(io.FileIO):
    """A plug-in's `print` does not fail its run when nobody reads any longer."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def load_libraries() -> None:
    """What nearly every sweep needs. numba sets itself up when it first loads a kernel."""
    warnings.simplefilter("ignore")
    gc.disable()  # Imports make many objects and no garbage.
    for module in _LIBRARIES:
        import_module(module)
    import numpy as np

    from clusterboard.geometry.disjoint_sets import number_sets

    number_sets(np.arange(1), np.arange(1))
    gc.freeze()
    gc.enable()


def serve() -> None:
    """Answer calls until the parent goes away."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A plug-in that prints or reads must not touch the pipes.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _Remarks(2, "w"), errors="replace", write_through=True
    )
    if hasattr(os, "register_at_fork"):  # Nor must a process that it forks.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    load_libraries()
    from clusterboard.harness.errors import UserError
    from clusterboard.harness.fit.workbench import Workbench

    reply = partial(_reply, replies)
    calling = False
    report_compiling(lambda state: reply(state) if calling else None)
    benches: dict[str, Workbench] = {}
    while requests.peek(1):
        call, plugins, name, new, held = pickle.load(requests)
        benches = {kept: bench for kept, bench in benches.items() if kept in held}
        if new:
            benches[name] = Workbench(*new)
        reply(LOADING)
        for plugin in plugins:
            with suppress(UserError):  # The call itself reports it.
                plugin.load()
        reply(WORKING)
        calling = True
        result: tuple[Any, UserError | str | None]
        try:
            function, args, kwargs = pickle.loads(call)
            result = function(*([benches[name]] if name else []), *args, **kwargs), None
        except UserError as error:
            result = None, error
        except BaseException as error:  # A plug-in may call sys.exit.
            result = None, f"{type(error).__name__}: {error}"
        calling = False
        reply(result)
        del call, new, result


def _reply(replies: BinaryIO, value: object) -> None:
    message = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    try:
        replies.write(message)
        replies.flush()
    except BrokenPipeError:
        os._exit(1)


if __name__ == "__main__":
    if "loaded" in sys.argv:
        load_libraries()
    if "nursery" in sys.argv:
        breed()
    serve()
