"""Keeping two sweeps of one name apart."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from clusterboard.harness.hashing import digest
from clusterboard.harness.terminal import note
from clusterboard.harness.tracking.store import Store


@contextmanager
def sole_writer(store: Store, name: str) -> Iterator[None]:
    """Wait for this machine's other sweep of that name. A lock ends with its process."""
    if database := store.location.database:
        if store.exists:  # A store that is refused gets no lock file.
            store.patiently(lambda: store.client)
        file = database.parent / "locks" / digest(database.name, name)
    else:
        owner = digest(str(store.location), name, str(Path.home()))
        file = Path(tempfile.gettempdir()) / f"clusterboard-{owner}.lock"
    lock = FileLock(file)

    def acquired() -> bool:
        with suppress(Timeout):
            lock.acquire(blocking=False)
        return lock.is_locked

    try:
        if not store.patiently(acquired):
            note(f"Another sweep named {name!r} is running. Waiting for it to finish.")
            lock.acquire()
        yield
    finally:
        lock.release()
