"""`clusterboard delete`."""

import argparse
import sys

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.terminal import note, printable
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.opening import sole_writer
from clusterboard.harness.tracking.removal import find_removable, remove
from clusterboard.harness.tracking.store import Store


def execute(args: argparse.Namespace) -> int:
    with Store(locate(args.tracking_uri)) as store:
        experiment = find_removable(store, args.name)
        loss = (
            f"This removes {args.name} from {store.location}, with its runs and tables, for good."
        )
        if not (args.yes or _agrees(loss)):
            raise UserError(f"{loss} Nothing is removed yet: add --yes to go on.")
        with sole_writer(store, args.name):
            whole = remove(experiment)
    note(f"Removed the runs, files and tables of {args.name}. Your files in results/ stay.")
    if not whole:
        note("The experiment stays in MLflow, since somebody else made it or has runs in it.")
    if not store.location.sql:
        note("The server keeps params and metrics in its trash until `mlflow gc` is run there.")
    return 0


def _agrees(loss: str) -> bool:
    if not sys.stdin.isatty():
        return False
    print(printable(f"{loss} Go on? [y/N] "), end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
