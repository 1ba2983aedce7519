"""A worker process's main loop: calls arrive on standard input, and results leave on its output."""

import gc
import os
import pickle
import signal
import threading
import warnings
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any, BinaryIO


def serve() -> None:
    """Answer calls until the parent goes away."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A plug-in that prints or reads must not touch the pipes.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    warnings.simplefilter("ignore")
    gc.disable()  # Imports make many objects and no garbage.
    from clusterboard.harness.errors import UserError
    from clusterboard.harness.execute import batch  # noqa: F401
    from clusterboard.harness.execute.workbench import Workbench

    gc.freeze()
    gc.enable()
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    benches: dict[str, Workbench] = {}
    while True:
        call, name, new, held = inbox.get()
        benches = {kept: bench for kept, bench in benches.items() if kept in held}
        if new:
            benches[name] = Workbench(*new)
        _reply(replies, "started")
        try:
            function = resolve_name(f"clusterboard.harness.{call.function}")
            _reply(replies, (function(benches.get(name), *call.args), None))
        except UserError as error:
            _reply(replies, (None, error))
        except Exception as error:
            _reply(replies, (None, f"{type(error).__name__}: {error}"))


def _listen(requests: BinaryIO, inbox: SimpleQueue[Any]) -> None:
    """The pipe closes however the parent ends, and then we end too, even in mid-run."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        if hasattr(os, "killpg"):
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)


def _reply(replies: BinaryIO, value: object) -> None:
    message = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    try:
        replies.write(message)
        replies.flush()
    except BrokenPipeError:
        os._exit(1)


if __name__ == "__main__":
    serve()
