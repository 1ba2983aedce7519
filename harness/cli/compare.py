"""`clusterboard compare`."""

import argparse

import pandas as pd

from clusterboard.harness.compare.comparison import compare
from clusterboard.harness.output.terminal import note, say
from clusterboard.harness.report.folder import save
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store
from clusterboard.harness.tracking.summaries import find_experiment, load_standings, summary_run


def execute(args: argparse.Namespace) -> int:
    with Store(locate(args.tracking_uri)) as store:
        experiments = [find_experiment(store, n) for n in dict.fromkeys(args.names or [None])]
        joined = [load_standings(experiment) for experiment in experiments]
        runs = [one.runs.assign(experiment=one.name) for one in joined]
        boards = [one.board.assign(experiment=one.name) for one in joined]
        comparison = compare(
            pd.concat(runs, ignore_index=True),
            pd.concat(boards, ignore_index=True),
            args.by,
            {name: m for one in joined for name, m in one.summary.rules.measures.items()},
        )
        say(comparison.text(args.format).rstrip("\n"))
        first = experiments[0]
        files = {f"compare/{name}": content for name, content in comparison.files().items()}
        first.attach(summary_run(first), files, {})
    folder = save(first.name, files)
    note(f"Tables and diagrams are in {folder / 'compare'}, and in MLflow's summary run.")
    return 0
