"""From records to the table of runs, and from that to the leaderboard."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from clusterboard.harness.eligibility import objection, rounded
from clusterboard.harness.records import TRACKS, Record
from clusterboard.harness.summary import Rules, Verdict

ENTRY = ["dataset", "scaler", "algorithm"]
_FIRST = ["fit_seconds", "n_clusters", "coverage", "score"]
_COUNTS = ["n_clusters", "smallest_cluster", "fitted_rows", "trial"]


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
    best = (
        _merit(eligible, rules, 0).groupby([eligible[name] for name in [*ENTRY, "seed"]]).idxmax()
    )
    runs["chosen"] = runs.index.isin(best)
    if len(rules.objectives) > 1:
        runs["pareto"] = runs.index.isin(_pareto_front(eligible, rules))
    return runs


def leaderboard(runs: pd.DataFrame, rules: Rules, verdicts: Mapping[str, Verdict]) -> pd.DataFrame:
    """A row for each entry: its first seed's run, with the metrics' means over seeds.

    Entries are ordered by how many of their seeds lack an eligible run, then by `pool_score` where
    there is one and else by the objective, then as they were planned.
    """
    pool = {run: value for v in verdicts.values() for run, value in v.pool_scores.items()}
    entry = runs.groupby(ENTRY, sort=False).ngroup()
    chosen = runs.assign(pool_score=runs["run_id"].map(pool).astype(float))[runs["chosen"]]
    by_entry = chosen.groupby(entry[chosen.index])
    board = _representatives(runs, entry, rules)
    averaged = [n for n in rules.measures if n in runs and n not in _COUNTS] + ["pool_score"]
    board["pool_score"] = np.nan
    means = by_entry[averaged].mean(skipna=False)
    board.loc[means.index, averaged] = means
    board["seeds"] = by_entry.size().reindex(board.index, fill_value=0)
    board["score_sd"] = by_entry["score"].std()
    board["track"] = runs["track"].map(TRACKS.index).groupby(entry).max().map(TRACKS.__getitem__)
    if any(rules.measures[name].uses_labels for name in rules.objectives):
        board["track"] = TRACKS[-1]

    merit = _merit(board, rules, 0)
    if rules.objectives[0] == "score":
        merit = board["pool_score"].map(rounded).fillna(merit)
    lacking = runs["seed"].groupby(entry).nunique() - board["seeds"]
    keys = [
        board.index,
        -merit.where(board["eligible"], 0),
        lacking.where(board["eligible"], 0),
        ~board["eligible"],
    ]
    board = board.iloc[np.lexsort([*keys, pd.factorize(board["dataset"])[0]])]
    ranks = (board.groupby("dataset").cumcount() + 1).where(board["eligible"])
    board.insert(0, "rank", ranks)
    board["evidence"] = [verdicts[name].trust.get("evidence", "") for name in board["dataset"]]
    board["tied_with"] = _ties(board, by_entry["partition"].agg(tuple), verdicts)
    return board.drop(columns="chosen").reset_index(drop=True)


def with_whole_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The table for files and terminals, where a count reads 3 and not 3.0."""
    counts = [name for name in ["rank", "tied_with", *_COUNTS] if name in table]
    return table.astype(dict.fromkeys(counts, "Int64"))


def _merit(runs: pd.DataFrame, rules: Rules, objective: int) -> pd.Series:
    name = rules.objectives[objective]
    return runs[name].map(rounded).astype(float) * rules.measures[name].direction


def _representatives(runs: pd.DataFrame, entry: pd.Series, rules: Rules) -> pd.DataFrame:
    """Each entry's chosen run of the first seed or, if none is eligible, the best of the rest."""
    seed = pd.factorize(runs["seed"])[0]
    keys = [-_merit(runs, rules, 0).fillna(-np.inf), runs["status"] != "ok", seed, ~runs["chosen"]]
    ordered = entry.iloc[np.lexsort(keys)].drop_duplicates().sort_values()
    return runs.loc[ordered.index].set_axis(ordered.to_numpy())


def _ties(board: pd.DataFrame, partitions: pd.Series, verdicts: Mapping[str, Verdict]) -> pd.Series:
    """The rank of a better entry that has this one's partition for every seed."""
    keys = [
        " ".join(verdicts[name].twins.get(own, own) for own in partitions.get(entry, ()))
        for entry, name in board["dataset"].items()
    ]
    group = pd.Series(keys, board.index)
    first = board["rank"].groupby([board["dataset"], group]).transform("min")
    return first.where(first < board["rank"])


def _pareto_front(runs: pd.DataFrame, rules: Rules) -> list[int]:
    """The runs that no other run on their dataset beats in one objective without losing in one."""
    front = []
    for _, own in runs.groupby("dataset"):
        merits = np.column_stack([_merit(own, rules, at) for at in range(len(rules.objectives))])
        for row, merit in zip(own.index, merits, strict=True):
            if not ((merits >= merit).all(axis=1) & (merits > merit).any(axis=1)).any():
                front.append(row)
    return front
