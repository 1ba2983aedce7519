"""The two ways into an experiment: to sweep, and to read."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.terminal import note
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store
from clusterboard.harness.tracking.summaries import experiment_of, find_experiment


@contextmanager
def writing(uri: str | None, name: str) -> Iterator[Experiment]:
    """After Ctrl-C no run stays RUNNING. If the store is out of reach, the next sweep tidies."""
    with Store(locate(uri)) as store, _sole_writer(store, name):
        experiment = Experiment(store, name)
        try:
            yield experiment
        except KeyboardInterrupt:
            store.patience = 0
            with suppress(UserError):
                if experiment.opened:
                    experiment.discard_unfinished()
            raise


@contextmanager
def reading(uri: str | None, name: str | None, run_id: str | None = None) -> Iterator[Experiment]:
    """The named experiment, else that of the run, else the latest."""
    with Store(locate(uri)) as store:
        yield find_experiment(store, name or (run_id and experiment_of(store, run_id)))


@contextmanager
def _sole_writer(store: Store, name: str) -> Iterator[None]:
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
