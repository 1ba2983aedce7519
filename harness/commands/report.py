"""`clusterboard report`: results/NAME/ from the store, with no fit."""

import argparse
from contextlib import closing

from clusterboard.harness import exports
from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.execute.local import LocalExecutor
from clusterboard.harness.reporting import Reporter
from clusterboard.harness.standings import load_standings
from clusterboard.harness.terminal import say
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store


def execute(args: argparse.Namespace) -> int:
    # Figures use a worker's dataset only, and never its scoring space.
    workers = LocalExecutor(2, Scoring(Component("none", None)))
    with closing(workers), Store(locate(args.tracking_uri)) as store:
        standings = load_standings(store, args.name)
        standings.supply(args.data)
        datasets = [standings.table(name) for name in standings.datasets]
        reporter = Reporter(datasets, standings.summary.scoring_scaler, workers)
        reporter.draw_results(standings)
        files = exports.overview_files(standings) | {"report.html": reporter.page(standings)}
        for name in ("config.yaml", "provenance.json"):
            files[name] = standings.experiment.file(standings.summary_run, name)
        folder = exports.results_folder(standings.experiment.name)
        exports.save(folder, files)
        exports.save_winners(standings)
        if args.figures:
            from clusterboard.harness.figures.catalogue import export_figures

            for name in standings.datasets:
                target = folder / exports.dataset_folder(name) / "figures"
                export_figures(standings.findings(name), target, args.figures)
    say(str(folder / "report.html"))
    return 0
