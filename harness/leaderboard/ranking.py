"""From records to the table of runs, and from that to the leaderboard."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from clusterboard.harness.leaderboard.eligibility import objection, rounded
from clusterboard.harness.leaderboard.summary import Rules, Verdict
from clusterboard.harness.records import TRACKS, Record

ENTRY = ["dataset", "scaler", "algorithm"]
_FIRST = ["fit_seconds", "n_clusters", "coverage", "score"]
COUNTS = ["n_clusters", "smallest_cluster", "fitted_rows", "fitted_components", "trial"]
_PREFERRED = {
    "algorithm": ("kmeans", "kmedian", "fcm", "gmm", "agglomerative"),
    "scaler": ("standard", "none"),
}
"""The simplest to explain, and to apply to new rows, come first."""


def runs_table(records: Sequence[Record], rules: Rules) -> pd.DataFrame:
    """A row for each run. `chosen` marks the best eligible one of each entry and seed."""
    about = pd.DataFrame(
        (
            (r.run_id, s.dataset, s.scaler, s.algorithm, s.seed, s.params_json, r.outcome.status)
            for r in records
            for s in [r.spec]
        ),
        columns=["run_id", *ENTRY, "seed", "params", "status"],
    )
    reasons = [objection(r.outcome, rules.limits, rules.objectives) for r in records]
    about["eligible"] = [
        r.outcome.status == "ok" and not why for r, why in zip(records, reasons, strict=True)
    ]
    about["reason"] = reasons
    metrics = pd.DataFrame([r.outcome.metrics for r in records], index=about.index, dtype=float)
    present = [name for name in rules.measures if name in metrics]
    metrics = metrics.reindex(columns=list(dict.fromkeys([*_FIRST, *rules.objectives, *present])))
    runs = pd.concat([about, metrics], axis=1).assign(
        track=[r.spec.track for r in records],
        trial=pd.Series([r.spec.trial for r in records], dtype=float),
        partition=[r.outcome.partition for r in records],
        footing=[r.spec.footing for r in records],
    )
    eligible = runs[runs["eligible"]]
    best = merit(eligible, rules, 0).groupby([eligible[name] for name in [*ENTRY, "seed"]]).idxmax()
    runs["chosen"] = runs.index.isin(best)
    if len(rules.objectives) > 1:
        runs["pareto"] = runs.index.isin(_pareto_front(eligible, rules))
    return runs


def leaderboard(runs: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """A row for each entry: its first seed's run, with the metrics' means over seeds.

    Entries are ordered by how many of their seeds lack an eligible run, then by the objective, and
    in an exact tie by fewer clusters and then by the preference for algorithms and scalers.
    """
    entry = runs.groupby(ENTRY, sort=False).ngroup()
    by_entry = runs[runs["chosen"]].groupby(entry[runs["chosen"]])
    board = _representatives(runs, entry, rules)
    averaged = [name for name in rules.measures if name in runs and name not in COUNTS]
    means = by_entry[averaged].mean(skipna=False)
    board.loc[means.index, averaged] = means
    board["seeds"] = by_entry.size().reindex(board.index, fill_value=0)
    board["score_sd"] = by_entry["score"].std()
    board["track"] = runs["track"].map(TRACKS.index).groupby(entry).max().map(TRACKS.__getitem__)
    if any(rules.measures[name].uses_labels for name in rules.objectives):
        board["track"] = TRACKS[-1]

    lacking = runs["seed"].groupby(entry).nunique() - board["seeds"]
    merits = (lacking, -merit(board, rules, 0), board["n_clusters"])
    keys = [
        pd.factorize(board["dataset"])[0],
        ~board["eligible"],
        *(key.where(board["eligible"], 0) for key in merits),
        *(_preference(board[kind], names) for kind, names in _PREFERRED.items()),
    ]
    board = board.iloc[np.lexsort(keys[::-1])]
    board.insert(0, "rank", (board.groupby("dataset").cumcount() + 1).where(board["eligible"]))
    return board.drop(columns="chosen").reset_index(drop=True)


def with_verdicts(
    board: pd.DataFrame, runs: pd.DataFrame, rules: Rules, verdicts: Mapping[str, Verdict]
) -> pd.DataFrame:
    """The leaderboard with each dataset's `evidence`, and with `tied_with`.

    That is the rank of a better entry with the same clusters for every seed, or the same objective.
    """
    partitions = runs[runs["chosen"]].groupby(ENTRY)["partition"].agg(tuple).to_dict()
    clusters = [
        " ".join(verdicts[entry[0]].twins.get(own, own) for own in partitions.get(entry, ()))
        for entry in board[ENTRY].itertuples(index=False, name=None)
    ]
    ranks, dataset = board["rank"], board["dataset"]
    first = ranks.groupby([dataset, pd.Series(clusters, board.index)]).transform("min")
    first = first.groupby([dataset, board["seeds"], merit(board, rules, 0)]).transform("min")
    evidence = [verdicts[name].trust.get("evidence", "") for name in dataset]
    return board.assign(evidence=evidence, tied_with=first.where(first < ranks))


def merit(runs: pd.DataFrame, rules: Rules, objective: int) -> pd.Series:
    """The objective at that place, turned so that higher is better."""
    name = rules.objectives[objective]
    return runs[name].map(rounded).astype(float) * rules.measures[name].direction


def _representatives(runs: pd.DataFrame, entry: pd.Series, rules: Rules) -> pd.DataFrame:
    """Each entry's chosen run of the first seed or, if none is eligible, the best of the rest."""
    seed = pd.factorize(runs["seed"])[0]
    keys = [-merit(runs, rules, 0).fillna(-np.inf), runs["status"] != "ok", seed, ~runs["chosen"]]
    ordered = entry.iloc[np.lexsort(keys)].drop_duplicates().sort_values()
    return runs.loc[ordered.index].set_axis(ordered.to_numpy())


def _preference(names: pd.Series, preferred: tuple[str, ...]) -> pd.Series:
    """Each name's place: the preferred ones in their order, then all others by the alphabet."""
    return names.map([*preferred, *sorted(set(names))].index)


def _pareto_front(runs: pd.DataFrame, rules: Rules) -> list[int]:
    """The runs that no other run on their dataset beats in one objective without losing in one."""
    front = []
    for _, own in runs.groupby("dataset"):
        merits = np.column_stack([merit(own, rules, at) for at in range(len(rules.objectives))])
        for row, point in zip(own.index, merits, strict=True):
            if not ((merits >= point).all(axis=1) & (merits > point).any(axis=1)).any():
                front.append(row)
    return front
