"""Findings from the real fitting, scoring and ranking, without a store or worker processes."""

from dataclasses import replace
from itertools import product

import numpy as np
from sklearn.datasets import make_blobs

from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.data.contrasts import Traits
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.profile import Profile
from clusterboard.harness.fit.batch import run_batch
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.leaderboard.ledger import MemoryLedger
from clusterboard.harness.leaderboard.standings import rank
from clusterboard.harness.leaderboard.summary import Rules, Summary, Verdict
from clusterboard.harness.records import FIT_FILE, Search

AWKWARD_NAMES = (
    "<script>alert(1)</script>",
    "cost $\\frac{ in $",
    "年間収入と支出の合計金額（税込み・前年比較）",
    "Средний доход домохозяйства за последние двенадцать месяцев",
    "bell\x07 and\nbreak & </text>",
    "_" + "very_long_name_" * 12,
)


def blobs(rows=150, d=4, k=3, labelled=True, names=(), name="blobs", spread=0.7):
    X, classes = make_blobs(rows, d, centers=k, cluster_std=spread, random_state=1)
    features = (*names, *(f"x{at}" for at in range(d)))[:d]
    return Dataset(
        name,
        X,
        features,
        np.ones(d),
        np.ones(rows, dtype=bool),
        (classes,) if labelled else (),
        (*names, *(f"class {at}" for at in range(k)))[:k] if labelled else (),
    )


def profile(dataset, labels):
    return Profile(dataset, Traits(dataset), labels).table()


def plan(ks=(2, 3, 4), radii=(0.01, 0.5, 0.8), scales=(2.0, 30.0), k=3):
    return [
        *(("kmeans", {"k": k}) for k in ks),
        *(("fcm", {"k": k, "m": m}) for m in (1.5, 2.0)),
        *(("dbscan", {"eps": eps, "min_samples": 5}) for eps in radii),
        *(("mean_shift", {"bandwidth_scale": scale}) for scale in scales),
    ]


def sweep(dataset, configurations, objectives=("score",)):
    return ranked(dataset, configurations, objectives).findings(dataset.name)


def judged(standings, **changes):
    """With other fields in each dataset's verdict, such as `trust` and `choice`."""
    verdicts = {name: replace(v, **changes) for name, v in standings.summary.verdicts.items()}
    return replace(standings, summary=replace(standings.summary, verdicts=verdicts))


def copied(standings, count):
    """As if the only dataset had been swept under `count` names."""
    (own,), names = standings.datasets, [f"set {at}" for at in range(count)]
    records, ledger = [], MemoryLedger()
    for name, record in product(names, standings.records.values()):
        spec = replace(record.spec, dataset=name, footing=name, key=f"{record.run_id}{name}")
        files = {FIT_FILE: standings.ledger.file(record.run_id, FIT_FILE)}
        records += ledger.log([(spec, replace(record.outcome, files=files), None)], None)
    verdicts = dict.fromkeys(names, standings.summary.verdicts[own])
    tables = [replace(standings.table(own), name=name) for name in names]
    return rank("suite", replace(standings.summary, verdicts=verdicts), records, ledger, tables)


def ranked(dataset, configurations, objectives=("score",)):
    """All but k-means count as tuned."""
    names = ",".join(dict.fromkeys(name for name, _ in configurations))
    settings = resolve(Request(overrides=[f"algorithm={names}", "scaler=standard"]))
    bench, ledger, records = Workbench(dataset, settings.scoring), MemoryLedger(), []
    for algorithm in settings.algorithms:
        place = dataset.name, "footing", settings.scalers[0], algorithm
        search = Search(*place, {}, 0, "label-free", algorithm.name)
        specs = [search.spec(params) for name, params in configurations if name == algorithm.name]
        if algorithm.name != "kmeans":
            specs = [replace(spec, trial=trial) for trial, spec in enumerate(specs)]
        for spec, outcome in zip(specs, run_batch(bench, search, specs), strict=True):
            records += ledger.log([(spec, outcome, dataset)], None)
    rules = Rules(objectives, settings.limits, settings.scoring.measures())
    verdicts = {dataset.name: Verdict("footing", dataset.digest, "", {})}
    summary = Summary(rules, "standard", False, [], verdicts, [])
    return rank("name", summary, records, ledger, [dataset])
