"""Train the model behind `score`: python -m benchmarks.training TABLES metrics/score/model.json

There is one network for each fold of the real tables. It never sees that fold, nor every tenth
generated table, and is validated on them. The figures are printed, and recorded in the model.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from benchmarks.training import real
from benchmarks.training.cache import remembered
from benchmarks.training.descent import Example, descend, initial_weights
from benchmarks.training.examples import Described, example, scales
from benchmarks.training.pools import Source, sources
from clusterboard.metrics.score.network import Weights, forward, harmonic_mean

EPOCHS, LAST_EPOCHS = 24, 5
"""On generated tables, and then on the real ones with half of the generated."""
_RATE, _LAST_RATE = 4e-3, 1.5e-3
_VALIDATED = 10


def model_text(pools: Mapping[Source, Described], folds: Mapping[str, int]) -> str:
    """The trained model as JSON, with a line for its record and for each network."""
    described = list(pools.values())
    clusters = scales(
        [p.clusters for p in described], np.concatenate([p.shares for p in described])
    )
    whole = scales([p.whole for p in described])
    generated, held_out = [], {}
    by_fold: list[list[Example]] = [[] for _ in range(real.FOLDS)]
    for source, pool in pools.items():
        case = example(pool, clusters, whole, isinstance(source.family, Path))
        if isinstance(source.family, Path):
            fold = folds[real.origin(source.family.stem)]
            by_fold[fold].append(case)
            held_out[source] = case, [fold]
        elif source.number % _VALIDATED == _VALIDATED - 1:
            held_out[source] = case, list(range(real.FOLDS))
        else:
            generated.append(case)
    networks = Parallel(-1, max_nbytes=None)(
        delayed(_trained)(fold, generated, by_fold) for fold in range(real.FOLDS)
    )
    record = {
        "command": "python -m benchmarks.training TABLES OUTPUT",
        "generated_tables": len(generated),
        "excerpts_of_real_tables": sum(map(len, by_fold)),
        "labellings": sum(len(p.counts) for p in described),
        "epochs": [EPOCHS, LAST_EPOCHS],
        "validation": _validation(held_out, networks),
    }
    listed = [{name: w.tolist() for name, w in network.items()} for network in networks]
    lines = ",\n".join(json.dumps(network, separators=(",", ":")) for network in listed)
    return (
        f'{{"record": {json.dumps(record)},\n"clusters": {json.dumps(clusters)},\n'
        f'"whole": {json.dumps(whole)},\n"networks": [\n{lines}\n]}}\n'
    )


def _trained(fold: int, generated: list[Example], by_fold: list[list[Example]]) -> Weights:
    rng = np.random.default_rng(fold)
    weights = descend(rng, initial_weights(rng, generated[0].inputs), generated, EPOCHS, _RATE)
    last = [case for other, cases in enumerate(by_fold) if other != fold for case in cases]
    last += [case for case in generated if rng.random() < 0.5]
    weights = descend(rng, weights, last, LAST_EPOCHS, _LAST_RATE)
    return {name: values.astype(float).round(4) for name, values in weights.items()}


def _validation(
    held_out: Mapping[Source, tuple[Example, list[int]]], networks: Sequence[Weights]
) -> dict[Any, Any]:
    """By collection: the mean target of the run that is picked, of the best, and of any."""
    rows = []
    for source, (case, judges) in held_out.items():
        estimates = [forward(networks[fold], case.inputs).estimates for fold in judges]
        wanted = harmonic_mean(case.targets).astype(float)
        picked = wanted[harmonic_mean(np.mean(estimates, axis=0)).argmax()]
        collection = source.kind if isinstance(source.family, Path) else "generated"
        rows.append((collection, picked, wanted.max(), wanted.mean()))
    table = pd.DataFrame(rows, columns=["collection", "picked", "best", "random"])
    return table.groupby("collection").mean().round(3).to_dict("index")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("tables", type=Path, help="holds numeric/, mixed/ and embeddings/")
    parser.add_argument("output", type=Path)
    parser.add_argument("--cache", type=Path, help=remembered.__doc__)
    args = parser.parse_args()
    before = json.loads(args.output.read_bytes()) if args.output.exists() else {}
    every = sources(args.tables)
    # With more threads, BLAS sums in another order, and the weights would depend on the machine.
    with parallel_config("loky", inner_max_num_threads=1):
        pools = Parallel(-1, verbose=1)(delayed(remembered)(source, args.cache) for source in every)
        text = model_text(dict(zip(every, pools, strict=True)), real.folds(args.tables))
    args.output.write_text(text, encoding="utf-8")
    for title, model in (("Before", before), ("Now", json.loads(text))):
        if "record" in model:
            print(f"{title}, on held-out tables:\n{pd.DataFrame(model['record']['validation']).T}")
    print("The weights are unchanged." if before == json.loads(text) else "The weights are new.")


if __name__ == "__main__":
    main()
