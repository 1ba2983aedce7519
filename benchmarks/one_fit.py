"""One estimator in a process of its own: `python -m benchmarks.one_fit NAME data.parquet`.

Version 0.1.0 runs this too, so each import waits until it is needed.
It leaves the labels and the seconds of the fit alone in fit.npz.
"""

import sys
from time import perf_counter

import numpy as np
import pandas as pd


def main() -> None:
    name, table = sys.argv[1], pd.read_parquet(sys.argv[2]).drop(columns="label")
    if name == "MeanShift":
        from clusterboard.algorithms import MeanShift

        estimator = MeanShift(8).fit(table[:300])  # Loads the kernels.
    else:
        from clusterboard.harness import AutoCluster

        estimator = AutoCluster()
    start = perf_counter()
    labels = estimator.fit(table).labels_
    np.savez("fit.npz", labels=labels, seconds=perf_counter() - start)


if __name__ == "__main__":
    main()
