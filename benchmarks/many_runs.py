"""A sweep of 10,000 runs: its cost and memory as the store grows, and `compare` on the result."""

from collections.abc import Iterator

import numpy as np

from benchmarks.processes import clusterboard, measure, scratch
from benchmarks.timing import Row

_SWEEP = ["dataset=blobs", "blobs.rows=200", "blobs.seed=range(0,20)", "scaler=standard,minmax"]
_SWEEP += ["algorithm=agglomerative,dbscan,kmedian", "k=range(2,32)", "kmedian.n_init=1"]
_SWEEP += ["agglomerative.linkage=ward,average,complete,single"]
_SWEEP += ["dbscan.eps=range(0.01,1.005,0.01)", "trust=false", "--name", "many"]


def rows() -> Iterator[Row]:
    with scratch() as folder:
        usage = clusterboard(folder, "run", *_SWEEP)
        fetching = measure("benchmarks.plain_search", [], folder).seconds
        comparing = clusterboard(folder, "compare").seconds
        ends = np.loadtxt(folder / "ends.txt") / 1000
    assert len(ends) >= 10_000
    first, last = ends[2000] - ends[0], ends[-1] - ends[-2001]
    early, late = (usage.memory[len(usage.memory) * tenth // 10] / 1e9 for tenth in (2, 8))
    remark = (
        f"{len(ends) / (ends[-1] - ends[0]):.0f} runs a second; {early:.2f} GB after a fifth of "
        f"the time, {late:.2f} GB after four fifths, peak {usage.peak}"
    )
    yield Row("The last 2,000 of 10,000 runs", last, "the first 2,000", first, None, remark)
    remark = "both as whole processes"
    yield Row("compare on 10,000 runs", comparing, "MLflow's search", fetching, 1 / 1.3, remark)
