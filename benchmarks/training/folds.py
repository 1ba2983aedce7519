"""Training two networks for each fold of the real tables, and judging them on the unseen one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.training import real
from benchmarks.training.descent import Example, Schedule, descend, initial_weights
from benchmarks.training.examples import Described, example, scales
from benchmarks.training.pools import Source
from clusterboard.geometry.arrays import Bools
from clusterboard.metrics.score.estimate import Model, estimates
from clusterboard.metrics.score.network import Weights, harmonic_mean

ON_GENERATED = Schedule(epochs=18, rate=4e-3, decay=0.05)
ON_ALL = Schedule(epochs=4, rate=1.2e-3, decay=0.05)
WARY = Schedule(epochs=4, rate=2e-3, decay=2)
_WIDE = np.log(3.5)
_VALIDATED = 10
"""One generated table in this many is held out."""


def train(pools: Mapping[Source, Described], folds: Mapping[str, int]) -> tuple[Model, Any]:
    """The model, and the record of how it was made and how it did."""
    every = list(pools.values())
    clusters = scales([p.clusters for p in every], np.concatenate([p.shares for p in every]))
    whole = scales([p.whole for p in every])
    of_the_table = np.array([all(np.ptp(p.whole[name]) == 0 for p in every) for name in whole])
    jitter = np.where(of_the_table, 0.5, 0.35)
    generated, wide, held_out = [], [], {}
    by_fold: list[list[Example]] = [[] for _ in range(real.FOLDS)]
    for source, pool in pools.items():
        case = example(pool, clusters, whole)._replace(jitter=0.4 * jitter, cluster_jitter=0.1)
        if isinstance(source.family, Path):
            # Real classes follow the data less closely, so their pools are ranked less sharply.
            case = case._replace(temperature=0.1, jitter=jitter, cluster_jitter=0.25)
            fold = folds[real.origin(source.family.stem)]
            by_fold[fold].append(case)
            held_out[source] = case, fold
        elif source.number % _VALIDATED == _VALIDATED - 1:
            held_out[source] = case, source.number // _VALIDATED % real.FOLDS
        else:
            generated.append(case)
            wide += [case] * bool(pool.whole["columns"][0] > _WIDE)
    seen = [[c for cases in by_fold if cases is not own for c in cases] for own in by_fold]
    trained = Parallel(-1, max_nbytes=None)(
        delayed(_networks)(fold, generated, wide, cases, of_the_table)
        for fold, cases in enumerate(seen)
    )
    model = Model(clusters, whole, [pair[0] for pair in trained], [pair[1] for pair in trained])
    return model, {
        "generated_tables": len(generated),
        "excerpts_of_real_tables": sum(map(len, by_fold)),
        "labellings": sum(len(p.counts) for p in every),
        "schedules": [each._asdict() for each in (ON_GENERATED, ON_ALL, WARY)],
        "validation": _validation(model, pools, held_out),
    }


def _networks(
    seed: int,
    generated: Sequence[Example],
    wide: Sequence[Example],
    excerpts: Sequence[Example],
    of_the_table: Bools,
) -> list[Weights]:
    rng, inputs = np.random.default_rng(seed), generated[0].inputs
    main = descend(rng, initial_weights(rng, inputs), generated, ON_GENERATED)
    main = descend(rng, main, [*excerpts, *(c for c in generated if rng.random() < 0.5)], ON_ALL)

    def blind(case: Example) -> Example:
        return case._replace(
            inputs=case.inputs._replace(whole=case.inputs.whole * ~of_the_table),
            jitter=case.jitter * ~of_the_table,
        )

    wary = descend(rng, initial_weights(rng, inputs), list(map(blind, [*excerpts, *wide])), WARY)
    wary["context"][of_the_table] = wary["third"][-len(of_the_table) :][of_the_table] = 0
    return [{name: w.astype(float).round(4) for name, w in each.items()} for each in (main, wary)]


def _validation(
    model: Model, pools: Mapping[Source, Described], held_out: Mapping[Source, tuple[Example, int]]
) -> Any:
    """By collection: the mean target of the run that is picked, of the best, and of any."""
    rows = []
    for source, (case, fold) in held_out.items():
        traits = pools[source].whole, pools[source].clusters["pieces"]
        scores = harmonic_mean(estimates(model.without(fold), case.inputs, *traits))
        wanted = harmonic_mean(case.targets).astype(float)
        collection = source.kind if isinstance(source.family, Path) else "generated"
        rows.append((collection, wanted[scores.argmax()], wanted.max(), wanted.mean()))
    table = pd.DataFrame(rows, columns=["collection", "picked", "best", "random"])
    return table.groupby("collection").mean().round(3).to_dict("index")
