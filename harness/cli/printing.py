"""The leaderboard as it is printed."""

from collections import defaultdict

import pandas as pd

from clusterboard.harness.leaderboard.caveats import caveats
from clusterboard.harness.leaderboard.columns import for_people, shown_columns
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.study import study_tables
from clusterboard.harness.leaderboard.summary import Rules, Trust
from clusterboard.harness.output.plain import print_table
from clusterboard.harness.output.terminal import paragraph, say

_WORDS = {"clear": "clear clusters", "weak": "weak clusters", "none": "no evidence of clusters"}
_IN_FULL = 6
"""With more datasets than this, each shows its winner only."""
_SPARE = ("cohesion", "separation", "tied", "silhouette", "score_sd", "coverage", "params")
"""The columns that a narrow terminal does without, from the first on."""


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
    trusts = {name: verdict.trust for name, verdict in summary.verdicts.items()}
    left_out = [f"Left out: {problem}" for problem in summary.unreadable]
    for line in left_out + caveats(runs, standings.board, trusts):
        paragraph(line)


def _print_dataset(standings: Standings, name: str) -> None:
    rules = standings.summary.rules
    board = standings.board[standings.board["dataset"] == name]
    ranked = standings.ranked(name)
    if ranked.empty:
        paragraph(_no_winner(name))
    else:
        title = f"{name}, ranked by {rules.objectives[0]}"
        _print_board(ranked[shown_columns(ranked, rules)], title, rules)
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


def trust_lines(trust: Trust, winner: str | None) -> list[str]:
    """What was measured of a dataset and of its winning run, in sentences."""
    lines = []
    if "evidence" in trust:
        lines.append(
            f"Verdict on the data: {_WORDS[trust['evidence']]}. {trust['evidence_detail']}"
        )
    own = trust.get("entries", {}).get(winner or "", {})
    if len(stability := pd.Series(own.get("stability"), dtype=float).dropna()):
        span = " to ".join(dict.fromkeys(f"{v:.2f}" for v in (stability.min(), stability.max())))
        lines.append(f"The winner's clusters have a stability of {span} (0.75 or more is stable).")
    voters = defaultdict(list)
    for item in trust.get("preferred_k", ()):
        voters[item["k"]].append(item["index"])
    if voters:
        votes = sorted(voters.items(), key=lambda vote: (-len(vote[1]), vote[0]))
        lines.append("Preferred k: " + "; ".join(f"{k} by {', '.join(by)}" for k, by in votes))
    return lines


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    return for_people(table).rename(columns={"n_clusters": "clusters", "tied_with": "tied"})
