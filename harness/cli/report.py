"""`clusterboard report`: results/NAME/ from the store, with no fit."""

import argparse
from contextlib import closing

from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.terminal import say
from clusterboard.harness.report import files as exports
from clusterboard.harness.report.drawing import Reporter
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.summaries import load_standings, summary_run
from clusterboard.harness.workers.local import LocalExecutor


def execute(args: argparse.Namespace) -> int:
    # Figures use a worker's dataset only, and never its scoring space.
    workers = LocalExecutor(2, Scoring(Component("none", None)))
    with closing(workers), reading(args.tracking_uri, args.name) as experiment:
        standings = load_standings(experiment).supplied(args.data)
        datasets = [standings.table(name) for name in standings.datasets]
        reporter = Reporter(datasets, standings.summary.scoring_scaler, workers)
        reporter.draw_results(standings)
        files = exports.overview_files(standings) | {"report.html": reporter.page(standings)}
        for name in ("config.yaml", "provenance.json"):
            files[name] = experiment.file(summary_run(experiment), name)
        if args.figures:
            files |= _figures(standings, args.figures)
        folder = exports.save_results(standings, files)
    say(str(folder / "report.html"))
    return 0


def _figures(standings: Standings, format: str) -> dict[str, bytes]:
    from clusterboard.harness.figures.catalogue import figure_files

    return {
        f"{exports.dataset_folder(name)}/figures/{file}": content
        for name in standings.datasets
        for file, content in figure_files(standings.findings(name), format).items()
    }
