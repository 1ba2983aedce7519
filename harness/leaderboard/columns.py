"""The leaderboard's columns as people read them."""

import json
from collections import defaultdict

import pandas as pd

from clusterboard.harness.leaderboard.ranking import COUNTS
from clusterboard.harness.leaderboard.summary import Rules, Trust
from clusterboard.harness.output.wording import parameter_text
from clusterboard.metrics import catalogue


def shown_columns(board: pd.DataFrame, rules: Rules) -> list[str]:
    """The columns that explain a ranking, as far as they hold anything."""
    metrics = list(rules.objectives)
    if metrics[0] == "score":
        metrics = [*metrics, "score_sd", *catalogue.SCORE_PARTS]
    wanted = ["rank", "algorithm", "scaler", "params", "n_clusters", *metrics]
    wanted += ["silhouette", "coverage", "ari", "tied_with"]
    return [name for name in dict.fromkeys(wanted) if name in board and board[name].notna().any()]


def preferred_counts(trust: Trust) -> dict[int, list[str]]:
    """The indices that prefer each number of clusters; the most preferred first."""
    voters = defaultdict(list)
    for vote in trust.get("preferred_k", ()):
        voters[vote["k"]].append(vote["index"])
    return dict(sorted(voters.items(), key=lambda item: (-len(item[1]), item[0])))


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    """The table with whole counts, and with parameters as `k=3 m=2` in place of JSON."""
    if "params" in table:
        table = table.assign(params=table["params"].map(json.loads).map(parameter_text))
    return with_whole_numbers(table)


def with_whole_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The table for files and terminals, where a count reads 3 and not 3.0."""
    counts = [name for name in ["rank", "tied_with", *COUNTS] if name in table]
    return table.astype(dict.fromkeys(counts, "Int64"))
