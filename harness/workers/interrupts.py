"""Ctrl-C and SIGTERM, which may arrive at any moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stoppable() -> Iterator[None]:
    """Both signals raise KeyboardInterrupt, even if a library turns it into another error."""
    asked: list[int] = []

    def stop(number: int, _: object) -> None:
        asked.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, stop)
    if callable(signal.getsignal(signal.SIGINT)):  # A shell's background job ignores it.
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    except Exception as error:
        if asked:
            raise KeyboardInterrupt from error
        raise


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back one signal until the block ends. A second one acts at once."""
    main = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if main else ()
    handlers = {stop: handler for stop in stops if callable(handler := signal.getsignal(stop))}
    held: list[int] = []

    def restore() -> None:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)

    def hold(stop: int, _: object) -> None:
        held.append(stop)
        restore()

    try:
        for stop in handlers:
            signal.signal(stop, hold)
        yield
    finally:
        restore()
        if held:
            signal.raise_signal(held[0])
