"""The summary run, which a sweep adds at its end, and from which its standings are read back."""

import time
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from mlflow.entities import Param, Run, ViewType
from mlflow.exceptions import MlflowException

from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.leaderboard.standings import Standings, rank
from clusterboard.harness.leaderboard.summary import Summary, rankable
from clusterboard.harness.records import Record
from clusterboard.harness.tracking.encoding import KEY, KIND, REPLACED
from clusterboard.harness.tracking.experiment import Experiment, NewRun
from clusterboard.harness.tracking.location import FORMAT, FORMAT_TAG, check_format
from clusterboard.harness.tracking.shelf import Shelf
from clusterboard.harness.tracking.store import Store

_FILE = "summary.json"
_FINISHED = f"tags.{KIND} = 'summary' AND attributes.status = 'FINISHED'"
_LAST_SWEEP = "clusterboard.last_sweep"


def find_experiment(store: Store, name: str | None) -> Experiment:
    """An existing experiment; without a name, the one whose sweep finished last."""
    found = store.experiment(name) if name else None
    if not (found and FORMAT_TAG in found.tags and found.lifecycle_stage == "active"):
        if not (known := store.experiments()):
            raise UserError(
                f"There is no experiment in {store.location}. Start with `clusterboard run`."
            )
        if name:
            raise unknown("experiment", name, (other.name for other in known))
        found = max(known, key=lambda other: float(other.tags.get(_LAST_SWEEP, 0)))
    check_format(found.tags[FORMAT_TAG], store.location)
    return Experiment(store, found.name, found)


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
    runs = _summary_runs(experiment) if experiment.store.exists else []
    return Summary.from_json(experiment.file(runs[-1], _FILE)) if runs else None


def summary_run(experiment: Experiment) -> str:
    """The id of the run that holds the summary and the report."""
    return _summary_runs(experiment)[-1]


def write_summary(experiment: Experiment, summary: Summary, files: Mapping[str, bytes]) -> None:
    """Replace the summary run. The old one goes, with its files, once the new one is whole."""
    earlier = every_summary(experiment)
    facts = {"runs": len(summary.plan), "objective": ",".join(summary.rules.objectives)}
    run = NewRun(
        "summary",
        {KIND: "summary", KEY: uuid.uuid4().hex},
        [Param(name, str(value)) for name, value in facts.items()],
        {},
        {_FILE: summary.to_json().encode(), **files},
    )
    experiment.write(run)
    remove_tables(experiment, earlier, kept=[v.table for v in summary.verdicts.values()])
    for old in earlier:
        experiment.remove_files(old.info.run_id)
        if old.info.lifecycle_stage == "active":
            experiment.attach(old.info.run_id, {}, {KIND: REPLACED})
            experiment.delete(old.info.run_id)
    experiment.tag(_LAST_SWEEP, repr(time.time()))


def amend_summary(experiment: Experiment, summary: Summary, files: Mapping[str, bytes]) -> None:
    """Change the summary run in place. Its JSON goes last, since all else is derived from it."""
    run_id = summary_run(experiment)
    experiment.tag(FORMAT_TAG, str(FORMAT))
    experiment.attach(run_id, files, {})
    experiment.attach(run_id, {_FILE: summary.to_json().encode()}, {})


def every_summary(experiment: Experiment) -> list[Run]:
    """The summary runs, with those that were deleted and may still have their files."""
    return list(experiment.search(_FINISHED, ViewType.ALL))


def remove_tables(
    experiment: Experiment, summaries: Sequence[Run], kept: Collection[str] = ()
) -> None:
    """Remove these summaries' tables, but for those that are kept or that others rest on."""
    unused = _tables(experiment, summaries) - set(kept)
    if unused and experiment.shelf.shared:
        known = experiment.store.experiments(ViewType.ALL)
        unused -= _next_door(experiment.shelf, {info.artifact_location for info in known})
        for info in known:
            other = Experiment(experiment.store, info.name, info)
            if other.shelf.shared and info.experiment_id != experiment.info.experiment_id:
                unused -= _tables(other, every_summary(other)[-1:])
    experiment.shelf.remove(unused)


def _next_door(shelf: Shelf, own_folders: Collection[str]) -> set[str]:
    """The tables of other SQLite stores in the same folder, which share its artifacts/."""
    own = {folder.rpartition("/")[2] for folder in own_folders}
    others = (folder for folder in shelf.neighbours() if folder.name not in own)
    return _named_in(f.read_bytes() for one in others for f in one.glob(f"*/artifacts/{_FILE}"))


def _tables(experiment: Experiment, summaries: Sequence[Run]) -> set[str]:
    return _named_in(experiment.file_if_there(run.info.run_id, _FILE) for run in summaries)


def _named_in(texts: Iterable[bytes | None]) -> set[str]:
    return {v.table for text in texts if text for v in Summary.from_json(text).verdicts.values()}


def _summary_runs(experiment: Experiment) -> list[str]:
    return [run.info.run_id for run in experiment.search(_FINISHED)]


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
        others.sort(key=lambda r: (r.spec.algorithm, r.spec.scaler, r.spec.key))
        records, summary = _by_version(records + others), replace(summary, carried=())
    if all(record.spec.key in summary.carried for record in records):
        raise UserError(f"The runs of {experiment.name!r} were deleted. Run its command again.")
    if by is not None:
        by = rankable(by, summary.rules.measures, any(by in r.outcome.metrics for r in records))
        summary = replace(summary, rules=replace(summary.rules, objectives=(by,)))
    return rank(experiment.name, summary, records, experiment)


def _by_version(records: list[Record]) -> list[Record]:
    """Runs of an edited plug-in make entries of their own. The first version keeps the name."""
    versions: dict[tuple[str, str, str], list[object]] = {}
    named = []
    for record in records:
        spec, version = record.spec, record.spec.recipe.get("version")
        known = versions.setdefault((spec.dataset, spec.scaler, spec.algorithm), [])
        if version not in known:
            known.append(version)
        if place := known.index(version):
            spec = replace(spec, algorithm=f"{spec.algorithm} (other version {place})")
        named.append(replace(record, spec=spec))
    return named
