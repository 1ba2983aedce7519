"""The runs that are offered beside the answer."""

import shlex
from dataclasses import dataclass
from math import inf

import pandas as pd

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.leaderboard.ranking import merit
from clusterboard.harness.leaderboard.relations import relation, unmatched
from clusterboard.harness.leaderboard.standings import Standings

_COUNTS = 10
"""How many numbers of clusters are offered: those nearest to the answer's."""
_EXAMINED, _DIFFERENT = 20, 3
"""Of this many best partitions, at most so many others are offered."""
_REALLY = 0.2
"""The share of unmatched rows from which two partitions really differ."""


@dataclass(frozen=True, eq=False)
class Offer:
    """A run that is the answer, or could be picked as such."""

    run: pd.Series
    """Its row of the runs table or, for the winner, of the leaderboard."""
    labels: Ints
    relation: str
    """What it does to the answer's clusters; nothing for the answer itself."""
    best_of_its_count: bool
    option: str
    """What `clusterboard pick` takes for it."""

    @property
    def clusters(self) -> int:
        return int(self.run["n_clusters"])


def best_by_clusters(standings: Standings, dataset: str) -> pd.DataFrame:
    """The best eligible run for each number of clusters, indexed by that number."""
    return _by_clusters(_best_first(standings, dataset))


def offers(standings: Standings, dataset: str, alone: bool = False) -> list[Offer]:
    """The answer and, unless `alone`, each count's best run and then some that really differ."""
    answer = standings.answer(dataset)
    if answer is None:
        return []
    ranked = _best_first(standings, dataset)
    counts = _by_clusters(ranked)
    base = standings.fit(answer.run_id).labels

    def offer(run: pd.Series, labels: Ints) -> Offer:
        best = run["run_id"] in counts["run_id"].to_numpy()
        option = f"--clusters {run['n_clusters']:.0f}" if best else f"--run {run['run_id']}"
        words = "" if run["run_id"] == answer.run_id else relation(base, labels)
        return Offer(run, labels, words, best, option)

    every = pd.concat([ranked, standings.runs_of(dataset)])
    own = every[every["run_id"] == answer.run_id].iloc[0]
    gaps = (counts["n_clusters"] - own["n_clusters"]).abs()
    near = gaps.mask(counts["run_id"] == standings.winner(dataset), -1).nsmallest(_COUNTS).index
    found = [offer(own, base)]
    if alone:
        return found
    for _, run in counts.loc[sorted(near)].iterrows():
        if run["run_id"] != answer.run_id:
            found.append(offer(run, standings.fit(run["run_id"]).labels))
    most, seen = len(found) + _DIFFERENT, {one.run["partition"] for one in found}
    for _, run in ranked.drop_duplicates("partition").head(_EXAMINED).iterrows():
        if len(found) < most and run["partition"] not in seen:
            labels = standings.fit(run["run_id"]).labels
            if all(unmatched(one.labels, labels) >= _REALLY for one in found):
                found.append(offer(run, labels))
    # One that differs may be the best of a far count.
    found[1:] = sorted(found[1:], key=lambda one: one.clusters if one.best_of_its_count else inf)
    return found


def pick_command(standings: Standings, dataset: str) -> str:
    """`clusterboard pick` for this dataset, up to the option that names a run."""
    place = ["--dataset", dataset] if len(standings.datasets) > 1 else []
    return shlex.join(["clusterboard", "pick", standings.name, *place])


def _by_clusters(ranked: pd.DataFrame) -> pd.DataFrame:
    best = ranked.drop_duplicates("n_clusters")
    return best.set_axis(best["n_clusters"].astype(int).to_numpy()).sort_index()


def _best_first(standings: Standings, dataset: str) -> pd.DataFrame:
    """The eligible runs: the winner, then by the objective, and in a tie as their entries rank."""
    rules, board = standings.summary.rules, standings.ranked(dataset)
    runs = standings.runs[(standings.runs["dataset"] == dataset) & standings.runs["eligible"]]
    runs = runs.merge(board[["algorithm", "scaler", "rank"]]).sort_values("rank", kind="stable")
    runs = runs.loc[merit(runs, rules, 0).sort_values(ascending=False, kind="stable").index]
    return pd.concat([board.head(1), runs]).drop_duplicates("run_id").reset_index(drop=True)
