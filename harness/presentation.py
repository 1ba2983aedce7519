"""The leaderboard as it is printed."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd

from clusterboard.harness.ranking import with_whole_numbers
from clusterboard.harness.records import TRACKS
from clusterboard.harness.standings import Standings
from clusterboard.harness.study import study_tables
from clusterboard.harness.summary import Rules
from clusterboard.harness.terminal import paragraph, print_table, say
from clusterboard.metrics import catalogue

_WORDS = {"clear": "clear clusters", "weak": "weak clusters", "none": "no evidence of clusters"}
_IN_FULL = 6
"""With more datasets than this, each shows its winner only."""
_SPARE = ("cohesion", "separation", "tied", "silhouette", "score_sd", "coverage", "params")
"""The columns that a narrow terminal does without, from the first on."""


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
        columns += ["evidence"] if (firsts["evidence"] != "").any() else []
        winners = firsts.loc[firsts["eligible"], ["dataset", *columns]]
        _print_board(winners, "Each dataset's winner", summary.rules)
        for name in firsts.loc[~firsts["eligible"], "dataset"]:
            paragraph(_no_winner(name))
    else:
        for name in standings.datasets:
            _print_dataset(standings, name)
    if summary.study_tables:
        for title, table in study_tables(runs).items():
            print_table(_readable(table), title, ["params"])
            say()
    paragraph(f"Indices are Euclidean, on all features under the {summary.scoring_scaler} scaler.")
    for line in _caveats(standings):
        paragraph(line)


def _print_dataset(standings: Standings, name: str) -> None:
    rules = standings.summary.rules
    board = standings.board[standings.board["dataset"] == name]
    ranked = standings.ranked(name)
    if ranked.empty:
        paragraph(_no_winner(name))
    else:
        order = "pool_score" if ranked["pool_score"].notna().any() else rules.objectives[0]
        _print_board(ranked[shown_columns(ranked, rules)], f"{name}, ranked by {order}", rules)
    for entry in board[~board["eligible"]].itertuples():
        paragraph(f"Unranked: {entry.algorithm} ({entry.scaler}): {entry.reason}")
    if "pareto" in standings.runs and not ranked.empty:
        runs = standings.runs[standings.runs["pareto"] & (standings.runs["dataset"] == name)]
        columns = ["algorithm", "scaler", "params", "n_clusters", *rules.objectives]
        first = rules.objectives[0]
        front = runs.drop_duplicates("partition")
        front = front.sort_values(first, ascending=rules.measures[first].direction < 0)
        print_table(_readable(front[columns]), "\nPareto front")
    say()
    for line in trust_lines(standings.summary.verdicts[name].trust, standings.winner(name)):
        paragraph(line)
    say()


def _print_board(table: pd.DataFrame, title: str, rules: Rules) -> None:
    plain = ["coverage"] if "coverage" in table and (table["coverage"] == 1).all() else []
    spare = dict.fromkeys([*plain, *_SPARE])
    print_table(_readable(table), title, [name for name in spare if name not in rules.objectives])


def _no_winner(dataset: str) -> str:
    return f"{dataset}: no run is eligible, so there is no winner."


def trust_lines(trust: dict[str, Any], winner: str | None) -> list[str]:
    """What was measured of a dataset and of its winning run, in sentences."""
    lines = []
    if "evidence" in trust:
        lines.append(
            f"Verdict on the data: {_WORDS[trust['evidence']]}. {trust['evidence_detail']}"
        )
    own = trust.get("entries", {}).get(winner, {})
    if len(stability := pd.Series(own.get("stability"), dtype=float).dropna()):
        span = " to ".join(dict.fromkeys(f"{v:.2f}" for v in (stability.min(), stability.max())))
        lines.append(f"The winner's clusters have a stability of {span} (0.75 or more is stable).")
    if own.get("deciding_feature"):
        lines.append(f"One feature alone decides the winner's clusters: {own['deciding_feature']}.")
    voters = defaultdict(list)
    for item in trust.get("preferred_k", ()):
        voters[item["k"]].append(item["index"])
    if voters:
        votes = sorted(voters.items(), key=lambda vote: (-len(vote[1]), vote[0]))
        lines.append("Preferred k: " + "; ".join(f"{k} by {', '.join(by)}" for k, by in votes))
    return lines


def _caveats(standings: Standings) -> list[str]:
    runs, tracks = standings.runs, set(standings.board["track"])
    lines = [f"Left out: {problem}" for problem in standings.summary.unreadable]
    if standings.board["pool_score"].notna().any():
        lines.append("score judges a run alone; pool_score also weighs the other entries' support.")
    if (standings.board["seeds"] > 1).any():
        lines.append("Metrics are means over the seeds; params and clusters are the first seed's.")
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
        lines.append(f"Fuzzy runs whose centres merged, leaving fewer clusters than k: {count}.")
    for status, words in {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}.items():
        if len(own := runs[runs["status"] == status]):
            first = own.iloc[0]
            lines.append(f"{len(own)} {words}, such as {first['algorithm']}: {first['reason']}")
    return lines


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    """The table with whole counts, and with parameters as `k=3 m=2` in place of JSON."""
    if "params" in table:
        table = table.assign(params=table["params"].map(_settings))
    return with_whole_numbers(table)


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    return for_people(table).rename(columns={"n_clusters": "clusters", "tied_with": "tied"})


def _settings(params: str) -> str:
    return " ".join(f"{name}={value}" for name, value in json.loads(params).items())
