"""The leaderboard as it is printed."""

import json

import pandas as pd

from clusterboard.harness.ranking import with_whole_numbers
from clusterboard.harness.records import TRACKS
from clusterboard.harness.standings import Standings
from clusterboard.harness.study import study_tables
from clusterboard.harness.summary import Rules
from clusterboard.harness.terminal import print_table, say
from clusterboard.metrics import catalogue

_WORDS = {"clear": "clear clusters", "weak": "weak clusters", "none": "no evidence of clusters"}
_IN_FULL = 6
"""With more datasets than this, each shows its winner only."""


def shown_columns(board: pd.DataFrame, rules: Rules) -> list[str]:
    """The columns that explain a ranking, as far as they hold anything."""
    metrics = list(rules.objectives)
    if metrics[0] == "score":
        metrics = ["pool_score", *metrics, "score_sd", *catalogue.SCORE_PARTS]
    wanted = ["rank", "algorithm", "scaler", "params", "n_clusters", *metrics]
    wanted += ["silhouette", "coverage", "ari", "tied_with"]
    return [name for name in dict.fromkeys(wanted) if name in board and board[name].notna().any()]


def print_standings(standings: Standings) -> None:
    """Each dataset's leaderboard, and how far to trust it."""
    summary, runs = standings.summary, standings.runs
    if len(standings.datasets) > _IN_FULL:
        firsts = standings.board.drop_duplicates("dataset")
        columns = [name for name in shown_columns(firsts, summary.rules) if name != "rank"]
        print_table(_readable(firsts[["dataset", *columns, "evidence"]]), "Each dataset's winner")
        for name in firsts.loc[~firsts["eligible"], "dataset"]:
            say(f"{name}: no run is eligible, so there is no winner.")
    else:
        for name in standings.datasets:
            _print_dataset(standings, name)
    if summary.study_tables:
        for title, table in study_tables(runs).items():
            print_table(_readable(table), title)
            say()
    say(f"Indices are Euclidean, on all features under the {summary.scoring_scaler} scaler.")
    for line in _caveats(standings):
        say(line)


def _print_dataset(standings: Standings, name: str) -> None:
    rules, trust = standings.summary.rules, standings.summary.verdicts[name].trust
    board = standings.board[standings.board["dataset"] == name]
    ranked = standings.ranked(name)
    if ranked.empty:
        say(f"{name}: no run is eligible, so there is no winner.")
    else:
        order = "pool_score" if ranked["pool_score"].notna().any() else rules.objectives[0]
        print_table(_readable(ranked[shown_columns(ranked, rules)]), f"{name}, ranked by {order}")
    for entry in board[~board["eligible"]].itertuples():
        say(f"Unranked: {entry.algorithm} ({entry.scaler}): {entry.reason}")
    if "pareto" in standings.runs:
        runs = standings.runs[standings.runs["pareto"] & (standings.runs["dataset"] == name)]
        columns = ["algorithm", "scaler", "params", "n_clusters", *rules.objectives]
        front = runs.drop_duplicates("partition").sort_values(rules.objectives[0])
        print_table(_readable(front[columns]), "\nPareto front")
    say()
    if "evidence" in trust:
        say(f"Verdict: {_WORDS[trust['evidence']]}. {trust['evidence_detail']}")
    winner = trust.get("entries", {}).get(standings.winner(name), {})
    if winner.get("stability"):
        low, high = min(winner["stability"]), max(winner["stability"])
        say(f"The winner's clusters have a stability of {low:.2f} to {high:.2f} (0.75 is stable).")
    if winner.get("deciding_feature"):
        say(f"One feature alone decides the winner's clusters: {winner['deciding_feature']}.")
    if preferred := trust.get("preferred_k"):
        say("Preferred k: " + ", ".join(f"{item['index']} {item['k']}" for item in preferred))
    say()


def _caveats(standings: Standings) -> list[str]:
    runs, tracks = standings.runs, set(standings.board["track"])
    lines = [f"Left out: {problem}" for problem in standings.summary.unreadable]
    if TRACKS[2] in tracks:
        lines.append("This ranking used the labels: it is an upper bound, not a label-free result.")
    if TRACKS[1] in tracks:
        lines.append("k was taken from the reference labels (track reference-k).")
    if "estimated" in runs:
        lines.append("Pairwise indices are estimates from one shared sample; see silhouette_se.")
    if "fitted_rows" in runs:
        sampled = runs.dropna(subset="fitted_rows").groupby("algorithm", sort=False)["fitted_rows"]
        sizes = ", ".join(f"{name} {rows:,.0f}" for name, rows in sampled.max().items())
        lines.append(f"Fitted on a sample, with the other rows assigned: {sizes}.")
    if "collapsed_centres" in runs and (count := (runs["collapsed_centres"] > 0).sum()):
        lines.append(f"In {count} fuzzy runs, centres collapsed into fewer than k; lower m or k.")
    for status, words in {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}.items():
        if len(own := runs[runs["status"] == status]):
            first = own.iloc[0]
            lines.append(f"{len(own)} {words}, such as {first['algorithm']}: {first['reason']}")
    return lines


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    if "params" in table:
        table = table.assign(params=table["params"].map(_settings))
    return with_whole_numbers(table).rename(columns={"n_clusters": "clusters", "tied_with": "tied"})


def _settings(params: str) -> str:
    return " ".join(f"{name}={value}" for name, value in json.loads(params).items())
