"""`clusterboard compare`."""

import argparse

from clusterboard.harness.compare.comparison import COLUMNS, compare_experiments
from clusterboard.harness.output.terminal import note, say, width
from clusterboard.harness.report.folder import save
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store
from clusterboard.harness.tracking.summaries import find_experiment, load_standings, summary_run


def execute(args: argparse.Namespace) -> int:
    with Store(locate(args.tracking_uri)) as store:
        experiments = [find_experiment(store, n) for n in dict.fromkeys(args.names or [None])]
        comparison = compare_experiments([load_standings(one) for one in experiments], args.by)
        say(comparison.text(args.format, args.digits, min(width(), COLUMNS)).rstrip("\n"))
        first = experiments[0]
        files = {f"compare/{name}": data for name, data in comparison.files(args.digits).items()}
        first.attach(summary_run(first), files, {})
    folder = save(first.name, files)
    note(f"In {folder / 'compare'}: this table, details.txt, diagrams, and preview.tex to compile.")
    return 0
