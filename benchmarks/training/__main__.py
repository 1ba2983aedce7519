"""Train the model behind `score`: python -m benchmarks.training metrics/score/model.json"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.training.descent import descend
from benchmarks.training.examples import Described, described_pool, example, scales

DATASETS = 3500
NETWORKS = 4


def model_text(pools: Sequence[Described]) -> str:
    """The trained model as JSON, with a line for each network."""
    clusters = scales([p.clusters for p in pools], np.concatenate([p.shares for p in pools]))
    whole = scales([p.whole for p in pools])
    examples = [example(described, clusters, whole) for described in pools]
    networks = [
        {name: w.astype(float).round(4).tolist() for name, w in descend(examples, seed).items()}
        for seed in range(NETWORKS)
    ]
    lines = ",\n".join(json.dumps(network, separators=(",", ":")) for network in networks)
    return (
        f'{{"clusters": {json.dumps(clusters)},\n"whole": {json.dumps(whole)},\n'
        f'"networks": [\n{lines}\n]}}\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--datasets", type=int, default=DATASETS)
    args = parser.parse_args()
    pools = Parallel(-1, verbose=1)(delayed(described_pool)(seed) for seed in range(args.datasets))
    args.output.write_text(model_text(pools), encoding="utf-8")


if __name__ == "__main__":
    main()
