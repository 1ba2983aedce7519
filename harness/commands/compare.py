"""`clusterboard compare`."""

import argparse
import gc
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from clusterboard.harness import exports
from clusterboard.harness.compare.comparison import compare
from clusterboard.harness.standings import load_standings
from clusterboard.harness.terminal import note, say
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store


def execute(args: argparse.Namespace) -> int:
    with _no_collections(), Store(locate(args.tracking_uri)) as store:
        joined = [load_standings(store, name) for name in dict.fromkeys(args.names or [None])]
        runs = [one.runs.assign(experiment=one.experiment.name) for one in joined]
        boards = [one.board.assign(experiment=one.experiment.name) for one in joined]
        comparison = compare(
            pd.concat(runs, ignore_index=True),
            pd.concat(boards, ignore_index=True),
            args.by,
            {name: m for one in joined for name, m in one.summary.rules.measures.items()},
        )
        say(comparison.text(args.format).rstrip("\n"))
        first = joined[0]
        files = {f"compare/{name}": content for name, content in comparison.files().items()}
        first.experiment.attach(first.summary_run, files, {})
    folder = exports.results_folder(first.experiment.name)
    exports.save(folder, files)
    note(f"Tables and diagrams are in {folder / 'compare'}, and in MLflow's summary run.")
    return 0


@contextmanager
def _no_collections() -> Iterator[None]:
    """Reading many runs makes millions of objects and hardly any garbage with cycles."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
