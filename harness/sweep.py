"""A sweep from start to end. Read `sweep` to follow a run from the command to the leaderboard."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clusterboard.harness.config.settings import Settings, private_values
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.sources import load_datasets
from clusterboard.harness.data.summary import summary_lines
from clusterboard.harness.errors import UserError
from clusterboard.harness.execute.executor import Executor
from clusterboard.harness.progress import Progress
from clusterboard.harness.publishing import publish
from clusterboard.harness.reporting import Reporter
from clusterboard.harness.search.driver import Driver
from clusterboard.harness.search.plan import Search
from clusterboard.harness.search.planning import make_plan, start_checks
from clusterboard.harness.secrets import without_credentials
from clusterboard.harness.standings import Standings
from clusterboard.harness.terminal import note
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.lock import sole_writer
from clusterboard.harness.tracking.store import Store

_DESCRIBED = 5
"""Up to this many datasets have their reading printed in full."""


def sweep(settings: Settings, executor: Executor) -> Standings:
    """Plan the runs, make those that are missing, and publish the results."""
    datasets, unreadable, plan = prepare(settings, executor)
    name = experiment_name(settings, datasets)
    with Store(locate(settings.tracking_uri)) as store, sole_writer(store, name):
        experiment = Experiment(store, name)
        reporter = Reporter(datasets, settings.scoring.scaler.name, executor)
        with _tidy_if_stopped(experiment, executor):
            with Progress(sum(search.size for search in plan)) as progress:
                driver = Driver(settings, datasets, executor, experiment, progress.advance)
                records = driver.run(plan)
            return publish(
                settings, datasets, unreadable, plan, records, executor, experiment, reporter
            )


def prepare(
    settings: Settings, executor: Executor
) -> tuple[list[Dataset], list[str], list[Search]]:
    """Read the data and plan the searches. Mistakes show here, before anything is written."""
    checks = start_checks(settings, executor)
    try:
        datasets, unreadable = load_datasets(settings.sources, settings.suite)
        plan = make_plan(settings, datasets, checks, executor)
    except UserError as error:  # A plug-in may quote the arguments that it refuses.
        error.args = (without_credentials(str(error), private_values(settings)),)
        raise
    for dataset in datasets:
        note("\n".join(summary_lines(dataset)[: None if len(datasets) <= _DESCRIBED else 1]))
    for problem in unreadable:
        note(f"Left out: {problem}")
    return datasets, unreadable, plan


def experiment_name(settings: Settings, datasets: list[Dataset]) -> str:
    """The given name, else that of the data."""
    if settings.name:
        return settings.name
    names = [
        source.origin.resolve().name
        for source in settings.sources
        if isinstance(source.origin, Path) and source.origin.is_dir()
    ] or [dataset.name for dataset in datasets]
    return ("+".join(names) if len(names) <= 3 else f"{names[0]}+{len(names) - 1}")[:100]


@contextmanager
def _tidy_if_stopped(experiment: Experiment, executor: Executor) -> Iterator[None]:
    """After Ctrl-C no run stays RUNNING. If the store is out of reach, the next sweep tidies."""
    try:
        yield
    except KeyboardInterrupt:
        executor.close()
        experiment.store.patience = 0
        with suppress(UserError):
            if experiment.opened:
                experiment.discard_unfinished()
        raise
