"""The answer and the leaderboard as they are printed."""

from collections.abc import Iterator

import pandas as pd

from clusterboard.harness.leaderboard.alternatives import offers
from clusterboard.harness.leaderboard.caveats import caveats
from clusterboard.harness.leaderboard.columns import for_people, preferred_counts, shown_columns
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.study import study_tables
from clusterboard.harness.leaderboard.summary import STABLE, Rules
from clusterboard.harness.output.plain import print_table
from clusterboard.harness.output.terminal import paragraph, say
from clusterboard.harness.report.digest import summary_lines
from clusterboard.harness.report.verdict import conclusion

_IN_FULL = 6
"""With more datasets than this, each shows its winner only."""
_SPARE = ("cohesion", "separation", "tied", "silhouette", "score_sd", "coverage", "params")
"""The columns that a narrow terminal does without, from the first on."""


def print_answer(standings: Standings) -> None:
    """What `run` and `pick` print."""
    for line in summary_lines(standings):
        paragraph(line)
    _print_study(standings)


def print_standings(standings: Standings) -> None:
    """Each dataset's leaderboard, and how far to trust it."""
    summary = standings.summary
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
    paragraph(f"All runs are scored in one space (scoring.scaler={summary.scoring_scaler}).")
    left_out = [f"Left out: {problem}" for problem in summary.unreadable]
    for line in left_out + caveats(standings, standings.datasets):
        paragraph(line)
    _print_study(standings)


def _print_study(standings: Standings) -> None:
    if standings.summary.study_tables:
        for title, table in study_tables(standings.runs).items():
            print_table(_readable(table), f"\n{title}", ["params"])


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
    _print_choices(standings, name)
    for line in _trust_lines(standings, name):
        paragraph(line)
    say()


def _print_choices(standings: Standings, dataset: str) -> None:
    found, objective = offers(standings, dataset), standings.summary.rules.objectives[0]
    if len(found) < 2:
        return
    found.sort(key=lambda one: (not one.best_of_its_count, one.clusters))
    own = "your pick" if standings.picked(dataset) else "the winner"
    table = pd.DataFrame([one.run for one in found])[["n_clusters", objective, "algorithm"]]
    table[f"against {own}"] = [one.relation or f"is {own}" for one in found]
    table["pick with"] = [one.option for one in found]
    print_table(
        _readable(table),
        "The best run for each number of clusters, and others that differ",
        ["algorithm"],
    )
    say()


def _trust_lines(standings: Standings, dataset: str) -> Iterator[str]:
    answer, trust = standings.answer(dataset), standings.summary.verdicts[dataset].trust
    if answer is None:
        return
    found = conclusion(standings, dataset)
    yield " ".join([f"{found.headline}.", found.advice, *found.doubts])
    if "evidence_detail" in trust:
        yield trust["evidence_detail"]
    own = trust.get("entries", {}).get(answer.run_id, {})
    if len(stability := pd.Series(own.get("stability"), dtype=float).dropna()):
        span = " to ".join(dict.fromkeys(f"{v:.2f}" for v in (stability.min(), stability.max())))
        yield f"The clusters have a stability of {span} ({STABLE} or more is stable)."
    if votes := preferred_counts(trust):
        yield "Preferred k: " + "; ".join(f"{k} by {', '.join(by)}" for k, by in votes.items())


def _print_board(table: pd.DataFrame, title: str, rules: Rules) -> None:
    plain = ["coverage"] if "coverage" in table and (table["coverage"] == 1).all() else []
    spare = dict.fromkeys([*plain, *_SPARE])
    print_table(_readable(table), title, [name for name in spare if name not in rules.objectives])


def _no_winner(dataset: str) -> str:
    return f"{dataset}: no run is eligible, so there is no winner."


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    return for_people(table).rename(columns={"n_clusters": "clusters", "tied_with": "tied"})
