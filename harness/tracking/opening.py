"""The two ways into an experiment: to sweep, and to read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from clusterboard.harness.config.settings import Component, Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.summary import Rules
from clusterboard.harness.output.terminal import note
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.naming import Claim
from clusterboard.harness.tracking.store import Store
from clusterboard.harness.tracking.summaries import experiment_of, find_experiment


def load_backend(settings: Settings) -> None:
    """Import now what MLflow would import on opening the store. Nothing is touched."""
    if locate(settings.tracking_uri).sql:
        import mlflow.store.tracking.sqlalchemy_store  # noqa: F401


@contextmanager
def writing(settings: Settings, wanted: str, datasets: Sequence[Dataset]) -> Iterator[Experiment]:
    """The experiment of the wanted name or, if that is other data's, of the next free one."""
    with Store(locate(settings.tracking_uri)) as store:
        claim = Claim(store, settings, datasets, wanted)
        for name in filter(claim.tags, claim.names()):
            with sole_writer(store, name):
                if tags := claim.tags(name):  # A sweep that we waited for may have taken it.
                    if name != wanted:
                        note(f"The name {wanted} went to other work, so this one is {name}.")
                    sendable = _sendable(settings, datasets)
                    experiment = Experiment(store, name, None, tags, sendable, Rules.of(settings))
                    with _tidied(experiment):
                        yield experiment
                    return


def _sendable(settings: Settings, datasets: Sequence[Dataset]) -> frozenset[str]:
    """A user's table leaves this machine only on request. Built-in data is no secret."""
    public = {
        source.name
        for source in settings.sources
        if isinstance(source.origin, Component)
        and source.origin.target
        and source.origin.target.path.startswith("clusterboard.")
    }
    return frozenset(
        d.name for d in datasets if settings.store_table or (d.name in public and not d.reading)
    )


@contextmanager
def _tidied(experiment: Experiment) -> Iterator[Experiment]:
    """After Ctrl-C no run stays RUNNING. If the store is out of reach, the next sweep tidies."""
    try:
        yield experiment
    except KeyboardInterrupt:
        experiment.store.patience = 0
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
def sole_writer(store: Store, name: str) -> Iterator[None]:
    """Wait for this machine's other sweep of that name. A lock ends with its process."""
    if store.location.database and store.exists:  # A store that is refused gets no lock file.
        store.patiently(lambda: store.client)
    lock = FileLock(store.location.lock_file(name))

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
