"""A sweep's last stage: the verdicts, the report, the summary run and the result files."""

import numpy as np
import pandas as pd

from clusterboard.harness import exports
from clusterboard.harness.assessment import assess
from clusterboard.harness.config.settings import Component, Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.execute.executor import Executor
from clusterboard.harness.provenance import provenance
from clusterboard.harness.records import Record
from clusterboard.harness.reporting import Reporter
from clusterboard.harness.search.plan import Search
from clusterboard.harness.standings import Standings
from clusterboard.harness.summary import Rules, Summary, Verdict
from clusterboard.harness.tracking import summaries
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.views import save_views

_CSV_ROWS = 100_000
"""Above this many rows, a best run's labels are in its fit.npz only."""


def publish(
    settings: Settings,
    datasets: list[Dataset],
    unreadable: list[str],
    plan: list[Search],
    records: list[Record],
    executor: Executor,
    experiment: Experiment,
    reporter: Reporter,
) -> Standings:
    """Workers test the leaders and draw the figures while this process writes to the store."""
    summary = _summary(settings, datasets, unreadable, records)
    standings = Standings(experiment, summary, records)
    standings.tables = {dataset.name: dataset for dataset in datasets}
    earlier = summaries.latest_summary(experiment)
    with assess(standings, plan, earlier[1] if earlier else None, settings, executor):
        reporter.draw_results(standings)
        _store_tables(settings, datasets, experiment)
        best = list(standings.runs.loc[standings.runs["chosen"], "run_id"])
        summaries.mark_best(experiment, best, lambda run_id: _extras(standings, run_id))
        save_views(experiment, standings.runs, summary.rules)
        files = {"config.yaml": settings.config.encode(), "provenance.json": provenance(datasets)}
    files |= exports.overview_files(standings) | {"report.html": reporter.page(standings)}
    standings.summary_run = summaries.write_summary(experiment, summary, files)
    exports.save(exports.results_folder(experiment.name), files)
    exports.save_winners(standings)
    return standings


def _summary(
    settings: Settings, datasets: list[Dataset], unreadable: list[str], records: list[Record]
) -> Summary:
    footings = {record.spec.dataset: record.spec.footing for record in records}
    return Summary(
        Rules(settings.objectives, settings.limits, settings.scoring.measures()),
        settings.scoring.scaler.name,
        settings.study_tables,
        [(record.spec.key, record.spec.track, record.spec.trial) for record in records],
        {
            d.name: Verdict(
                footings[d.name], d.digest, d.table_digest, d.reading.get("options", {})
            )
            for d in datasets
        },
        unreadable,
    )


def _store_tables(settings: Settings, datasets: list[Dataset], experiment: Experiment) -> None:
    """A user's table leaves this machine only on request. Built-in data is no secret."""
    public = {
        source.name
        for source in settings.sources
        if isinstance(source.origin, Component)
        and source.origin.target
        and source.origin.target.path.startswith("clusterboard.")
    }
    for dataset in datasets:
        ours = dataset.name in public and not dataset.reading
        if experiment.store.location.database or settings.store_table or ours:
            summaries.write_table(experiment, dataset.table_digest, dataset)


def _extras(standings: Standings, run_id: str) -> dict[str, bytes]:
    """What a best run holds beyond the others: tables that MLflow's UI can show."""
    dataset, fit = standings.table(standings.records[run_id].spec.dataset), standings.fit(run_id)
    sizes = np.bincount(fit.labels[fit.labels >= 0])
    clusters = pd.DataFrame({"cluster": range(len(sizes)), "size": sizes})
    if fit.silhouettes is not None and len(fit.silhouettes) == len(fit.labels):
        clusters["silhouette"] = pd.Series(fit.silhouettes).groupby(fit.labels).mean()
    means = pd.DataFrame(dataset.X, copy=False).groupby(fit.labels).mean().loc[0:]
    tables = {
        "clusters.csv": pd.concat([clusters, means.set_axis(dataset.features, axis=1)], axis=1)
    }
    if len(fit.labels) <= _CSV_ROWS:
        rows = {"row": np.flatnonzero(dataset.kept) + 1, "cluster": fit.labels}
        tables["labels.csv"] = pd.DataFrame(rows)
    return {name: exports.csv(table) for name, table in tables.items()}
