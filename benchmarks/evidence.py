"""How often each kind of table gets each verdict: `python -m benchmarks.evidence`."""

from collections import Counter

import numpy as np
from sklearn import datasets

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.trust.evidence import evidence
from tests.evidence_tables import CLUSTERED, STRUCTURELESS, Maker, workbench

SEEDS = range(10_000, 10_100)
"""The thresholds were set on seeds below 1,000."""


def drawn(make: Maker, seed: int) -> Floats:
    """A table of 100 to 5,000 rows and 2 to 20 columns, both log-uniform."""
    rng = np.random.default_rng(seed)
    n, d = np.exp(rng.uniform(np.log([100, 2]), np.log([5001, 21]))).astype(int)
    return make(rng, int(n), int(d))


def main() -> None:
    """Print the verdicts of each kind as a Markdown table, then those of three real tables."""
    print("| Kind | none | weak | clear |\n|---|---:|---:|---:|")
    for kind, make in (STRUCTURELESS | CLUSTERED).items():
        count = Counter(evidence(workbench(drawn(make, seed)))["structure"] for seed in SEEDS)
        print(f"| {kind} | {count['none']} | {count['weak']} | {count['clear']} |", flush=True)
    for name in ("iris", "wine", "breast_cancer"):
        print(name, *evidence(workbench(getattr(datasets, f"load_{name}")().data)).values())


if __name__ == "__main__":
    main()
