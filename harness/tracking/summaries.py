"""The summary run, which a sweep adds at its end, and from which its standings are read back."""

import time
import uuid
from collections.abc import Mapping
from dataclasses import replace

from mlflow.entities import Experiment as MlflowExperiment
from mlflow.entities import Param
from mlflow.exceptions import MlflowException

from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.leaderboard.standings import Standings, rank
from clusterboard.harness.leaderboard.summary import Summary, rankable
from clusterboard.harness.tracking.encoding import KEY, KIND
from clusterboard.harness.tracking.experiment import Experiment, NewRun
from clusterboard.harness.tracking.location import FORMAT_TAG
from clusterboard.harness.tracking.store import Store

_FILE = "summary.json"
_LAST_SWEEP = "clusterboard.last_sweep"


def find_experiment(store: Store, name: str | None) -> Experiment:
    """An existing experiment; without a name, the one whose sweep finished last."""
    condition = f"tags.`{FORMAT_TAG}` != ''"
    found: list[MlflowExperiment] = []
    if store.exists:
        found = store.patiently(lambda: store.client.search_experiments(filter_string=condition))
    if not found:
        raise UserError(
            f"There is no experiment in {store.location}. Start with `clusterboard run`."
        )
    if name is None:
        name = max(found, key=lambda other: float(other.tags.get(_LAST_SWEEP, 0))).name
    elif not any(other.name == name for other in found):
        raise unknown("experiment", name, (other.name for other in found))
    return Experiment(store, name)


def experiment_of(store: Store, run_id: str) -> str:
    """The name of a run's experiment."""

    def look_up() -> str:
        client = store.client
        try:
            return str(client.get_experiment(client.get_run(run_id).info.experiment_id).name)
        except MlflowException as error:
            if error.get_http_status_code() not in (400, 404):
                raise
        return ""

    if name := store.exists and store.patiently(look_up):
        return name
    raise UserError(f"There is no run {run_id} in {store.location}. Take a run_id from runs.csv.")


def latest_summary(experiment: Experiment) -> Summary | None:
    """That of the last sweep, if one has finished."""
    runs = _summary_runs(experiment)
    return Summary.from_json(experiment.file(runs[-1], _FILE)) if runs else None


def summary_run(experiment: Experiment) -> str:
    """The id of the run that holds the summary and the report."""
    return _summary_runs(experiment)[-1]


def write_summary(experiment: Experiment, summary: Summary, files: Mapping[str, bytes]) -> None:
    """Replace the summary run. The old one goes only once the new one is whole."""
    earlier = _summary_runs(experiment)
    facts = {"runs": len(summary.plan), "objective": ",".join(summary.rules.objectives)}
    run = NewRun(
        "summary",
        {KIND: "summary", KEY: uuid.uuid4().hex},
        [Param(name, str(value)) for name, value in facts.items()],
        {},
        {_FILE: summary.to_json().encode(), **files},
    )
    experiment.write(run)
    for old in earlier:
        experiment.delete(old)
    experiment.tag(_LAST_SWEEP, repr(time.time()))


def _summary_runs(experiment: Experiment) -> list[str]:
    condition = f"tags.{KIND} = 'summary' AND attributes.status = 'FINISHED'"
    return [run.info.run_id for run in experiment.search(condition)]


def load_standings(
    experiment: Experiment, by: str | None = None, everything: bool = False
) -> Standings:
    """The latest sweep's runs or, with `everything`, all stored runs on the same footings."""
    summary = latest_summary(experiment)
    if summary is None:
        raise UserError(f"No sweep of {experiment.name!r} has finished. Run its command again.")
    stored = experiment.records()
    records = [
        replace(record, spec=replace(record.spec, track=track, trial=trial))
        for key, track, trial in summary.plan
        if (record := stored.pop(key, None))
    ]
    if everything:
        footings = {(dataset, verdict.footing) for dataset, verdict in summary.verdicts.items()}
        others = [r for r in stored.values() if (r.spec.dataset, r.spec.footing) in footings]
        records += sorted(others, key=lambda r: (r.spec.algorithm, r.spec.scaler, r.spec.key))
    if not records:
        raise UserError(f"The runs of {experiment.name!r} were deleted. Run its command again.")
    if by is not None:
        by = rankable(by, summary.rules.measures, any(by in r.outcome.metrics for r in records))
        summary = replace(summary, rules=replace(summary.rules, objectives=(by,)))
    return rank(experiment.name, summary, records, experiment)
