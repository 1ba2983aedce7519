"""`clusterboard pick`."""

import argparse
from contextlib import closing

from clusterboard.harness.workers.local import LocalExecutor


def execute(args: argparse.Namespace) -> int:
    with closing(LocalExecutor(None)) as workers:
        return _execute(args, workers)


def _execute(args: argparse.Namespace, workers: LocalExecutor) -> int:
    """The workers import their libraries while we import ours."""
    from clusterboard.harness.cli.printing import print_answer
    from clusterboard.harness.leaderboard.choice import Wish
    from clusterboard.harness.output.terminal import note
    from clusterboard.harness.picking import pick
    from clusterboard.harness.report.folder import results_folder
    from clusterboard.harness.tracking.opening import reading
    from clusterboard.harness.tracking.summaries import load_standings

    wish = Wish(args.clusters, args.run, args.names, args.undo, args.dataset)
    with reading(args.tracking_uri, args.name, args.run) as experiment:
        standings = pick(
            load_standings(experiment).supplied(args.data), wish, args.config_dir, workers
        )
    print_answer(standings)
    answer = "the winner again" if args.undo else "your pick; `clusterboard pick --undo` undoes it"
    note(f"{results_folder(standings.name)} and `predict` now follow {answer}.")
    return 0
