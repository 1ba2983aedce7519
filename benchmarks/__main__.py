"""`python -m benchmarks [--other-shapes] [NAME ...]` prints the table of docs/performance.md."""

import argparse
import compileall
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.processes import ROOT
from benchmarks.timing import print_rows

USUAL = ("sweeps", "indices", "density", "centres", "reading", "tracking")
LONG = ("default_sweep", "distant_server", "scale", "many_runs", "dask_workers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(USUAL + LONG))
    parser.add_argument("--other-shapes", action="store_true", help="inputs without a target")
    args = parser.parse_args()
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    for package in ("harness", "algorithms", "geometry", "metrics"):
        compileall.compile_dir(ROOT / package, quiet=1)  # As pip has done for every peer.
    print("| Work | Ours | Fastest peer | Its time | Ratio | Target | Remark |")
    print("|---|--:|---|--:|--:|--:|---|", flush=True)
    for name in args.names or USUAL:
        # A process for each, so that one peer's thread pools cannot slow the next benchmark.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            function = "other_shapes" if args.other_shapes else "rows"
            process.submit(print_rows, name, function).result()


if __name__ == "__main__":
    main()
