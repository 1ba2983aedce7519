"""`clusterboard report`: results/NAME/ from the store, with no fit."""

import argparse
from contextlib import closing
from typing import TYPE_CHECKING

from clusterboard.harness.workers.local import LocalExecutor

if TYPE_CHECKING:
    from clusterboard.harness.leaderboard.standings import Standings


def execute(args: argparse.Namespace) -> int:
    with closing(LocalExecutor(None)) as workers:
        return _execute(args, workers)


def _execute(args: argparse.Namespace, workers: LocalExecutor) -> int:
    """The workers import their libraries while we import ours."""
    from clusterboard.harness.output.terminal import say
    from clusterboard.harness.picking import rebuilt
    from clusterboard.harness.report import files as exports
    from clusterboard.harness.tracking.opening import reading
    from clusterboard.harness.tracking.summaries import load_standings

    with reading(args.tracking_uri, args.name) as experiment:
        standings = load_standings(experiment).supplied(args.data)
        files = rebuilt(experiment, standings, workers)
        if args.figures:
            files |= _figures(standings, args.figures)
        folder = exports.save_results(standings, files)
    say(str(folder / "report.html"))
    return 0


def _figures(standings: "Standings", format: str) -> dict[str, bytes]:
    from clusterboard.harness.figures.catalogue import figure_files
    from clusterboard.harness.report import files as exports

    return {
        f"{exports.dataset_folder(name)}/figures/{file}": content
        for name in standings.datasets
        for file, content in figure_files(standings.findings(name), format).items()
    }
