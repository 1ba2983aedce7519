"""Making the user's choice a stored experiment's answer, and rebuilding what shows it."""

from dataclasses import replace
from pathlib import Path

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.choice import Wish, chosen
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.terminal import note
from clusterboard.harness.prediction.predictor import local_scaler
from clusterboard.harness.records import Record, Search
from clusterboard.harness.report import files
from clusterboard.harness.report.drawing import Reporter
from clusterboard.harness.search.planning import start_checks
from clusterboard.harness.tracking import publishing, summaries
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.opening import sole_writer
from clusterboard.harness.trust.assessment import Assessment
from clusterboard.harness.workers.executor import Executor, TaskFailed
from clusterboard.harness.workers.local import LocalExecutor


def pick(
    standings: Standings, wish: Wish, config_dir: str | Path | None, workers: LocalExecutor
) -> Standings:
    """Store the choice with its stability, and write results/NAME/ again. No run is made again."""
    experiment = standings.ledger
    assert isinstance(experiment, Experiment)
    with experiment.store as store, sole_writer(store, experiment.name):
        current = summaries.load_standings(experiment)
        if current.records.keys() != standings.records.keys():
            raise UserError(f"{standings.name} has changed since it was loaded. Load it again.")
        standings, dataset = chosen(replace(current, tables=standings.tables), wish)
        standings = _assessed(standings, dataset, config_dir, workers)
        made = rebuilt(experiment, standings, workers)
        summaries.amend_summary(experiment, standings.summary, made)
        files.save_results(standings, made)
        publishing.show_ranking(experiment, standings)
    return standings


def rebuilt(experiment: Experiment, standings: Standings, workers: Executor) -> dict[str, bytes]:
    """The files that the summary run and results/NAME/ share."""
    datasets = [standings.table(name) for name in standings.datasets]
    files.say_what_is_replaced(standings.name, standings.summary.digests, {})
    reporter = Reporter(datasets, standings.summary.scoring_scaler, workers)
    reporter.draw_results(standings)
    made = files.overview_files(standings) | {"report.html": reporter.page(standings)}
    run_id = summaries.summary_run(experiment)
    return made | {
        name: experiment.file(run_id, name) for name in ("config.yaml", "provenance.json")
    }


def _assessed(
    standings: Standings, dataset: str, config_dir: str | Path | None, workers: LocalExecutor
) -> Standings:
    """With the answer's stability and verdict, if the sweep tested any."""
    answer, summary = standings.answer(dataset), standings.summary
    if answer is None or "entries" not in summary.verdicts[dataset].trust:
        return standings
    scoring = {"scoring.scaler": summary.scoring_scaler}
    settings = resolve(Request(config_dir=config_dir, settings=scoring))
    workers.scoring = settings.scoring
    searches = []
    if answer.run_id not in summary.verdicts[dataset].trust["entries"]:
        try:
            searches.append(_search_of(answer, config_dir, workers))
        except (UserError, TaskFailed) as error:
            note(f"The stability of this run is not tested: {error}")
    return Assessment(standings, searches, summary, settings, workers).result()


def _search_of(record: Record, config_dir: str | Path | None, worker: Executor) -> Search:
    """What refits of a run need. Code comes from this machine, and never from the store."""
    spec = record.spec
    settings = resolve(Request(config_dir=config_dir, settings={"algorithm": spec.algorithm}))
    (algorithm,), identities = start_checks(settings, worker).result()
    version = digest(spec.recipe["scaler"], identities[spec.algorithm])
    if spec.recipe.get("version", version) != version:
        raise UserError(f"{spec.algorithm} has changed since the sweep.")
    sampled = record.outcome.metrics.get("fitted_rows")
    algorithm = replace(algorithm, max_rows=int(sampled) if sampled else None)
    place = spec.dataset, spec.footing, local_scaler(spec, config_dir), algorithm
    return Search(*place, axes={}, trials=0, track=spec.track, identity="", seed=spec.seed)
