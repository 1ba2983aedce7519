"""Train the model behind `score`: python -m benchmarks.training TABLES metrics/score/model.json

The figures on held-out tables are printed beside those of the model that is replaced, and are
recorded in the new one.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from benchmarks.training import real
from benchmarks.training.cache import remembered
from benchmarks.training.folds import train
from benchmarks.training.pools import sources
from clusterboard.metrics.score.estimate import Model


def model_text(model: Model, record: Any) -> str:
    """JSON, with a line for the record and for each part of the model."""
    parts = {"record": record} | model._asdict()
    lines = (
        f'"{name}": {json.dumps(part, separators=(",", ":"), default=np.ndarray.tolist)}'
        for name, part in parts.items()
    )
    return "{" + ",\n".join(lines) + "}\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("tables", type=Path, help="holds numeric/, mixed/ and embeddings/")
    parser.add_argument("output", type=Path)
    parser.add_argument("--cache", type=Path, help=remembered.__doc__)
    args = parser.parse_args()
    before = json.loads(args.output.read_bytes()) if args.output.exists() else {}
    every = sources(args.tables.resolve())
    # With more threads, BLAS sums in another order, and the weights would depend on the cores.
    with parallel_config("loky", inner_max_num_threads=1):
        pools = Parallel(-1, verbose=1)(delayed(remembered)(source, args.cache) for source in every)
        text = model_text(*train(dict(zip(every, pools, strict=True)), real.folds(args.tables)))
    args.output.write_text(text, encoding="utf-8")
    for title, model in (("Before", before), ("Now", json.loads(text))):
        if "record" in model:
            print(f"{title}, on held-out tables:\n{pd.DataFrame(model['record']['validation']).T}")
    print("The weights are unchanged." if before == json.loads(text) else "The weights are new.")


if __name__ == "__main__":
    main()
