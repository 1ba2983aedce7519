"""One contest's tables: means, ranks, budgets, tests, and the order under other metrics."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from clusterboard.harness.compare import statistics
from clusterboard.harness.compare.contest import CELL, Contest, Results
from clusterboard.harness.compare.statistics import ALPHA, MIN_DATASETS
from clusterboard.harness.config.settings import Measure

BUDGET = ["runs", "failed", "timeout", "skipped", "ineligible", "no_result", "seconds"]


@dataclass(frozen=True, eq=False)
class Tables:
    """Contestants are in the order of their mean ranks. docs/compare.md explains each column."""

    kind: str
    direction: int
    datasets: list[str]
    summary: pd.DataFrame
    choices: pd.DataFrame
    pairs: pd.DataFrame
    orders: pd.DataFrame
    friedman: dict[str, float] | None
    verdict: str

    def by_dataset(self, column: str) -> pd.DataFrame:
        """(datasets, contestants) from a column of `choices`."""
        values = self.choices.pivot(index="dataset", columns="contestant", values=column)
        return values.loc[self.datasets, self.summary[self.kind]].rename_axis(columns=None)

    @property
    def leaders(self) -> list[str]:
        """Those with the best mean rank."""
        ranks = self.summary["mean_rank"]
        return list(self.summary.loc[ranks == ranks.min(), self.kind])

    @property
    def decisive(self) -> bool:
        """Whether the datasets are enough for the tests to tell any two contestants apart."""
        return len(self.pairs) > 0 and len(self.datasets) >= datasets_needed(len(self.pairs))

    @property
    def rivals(self) -> list[str]:
        """The others that decisive tests cannot tell from every leader."""
        if not self.decisive:
            return []
        close = self.pairs[self.pairs["first"].isin(self.leaders) & ~self.pairs["different"]]
        return [name for name in dict.fromkeys(close["second"]) if name not in self.leaders]

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """Stretches of `summary` within which the tests found no difference, if any ran."""
        if "different" not in self.pairs:
            return []
        different = np.zeros((len(self.summary),) * 2, dtype=bool)
        different[np.triu_indices(len(different), 1)] = self.pairs["different"]
        return statistics.cliques(different)


def tabulate(contest: Contest, by: str, measures: dict[str, Measure]) -> Tables:
    """The contest by the metric `by`. The order is also checked under each of `measures`."""
    results = contest.results(by, measures[by].direction)
    summary = _quality(contest, results)
    if measures[by].uses_labels:
        summary["upper_bound"] = contest.upper_bounds(by, results.direction).values.mean(axis=0)
        summary["gap"] = (summary["upper_bound"] - summary["mean"]).abs().round(12)
    summary = summary.assign(**_budgets(contest, results))
    order = np.lexsort((-results.merits.mean(axis=0), summary["mean_rank"])).tolist()
    pairs, friedman = _tests(contest, results, order)
    return Tables(
        contest.kind,
        results.direction,
        contest.datasets,
        summary.iloc[order].reset_index(drop=True),
        _choices(contest, results),
        pairs,
        _orders(contest, results, measures),
        friedman,
        _verdict(contest, pairs, friedman),
    )


def _quality(contest: Contest, results: Results) -> pd.DataFrame:
    low, high = statistics.bootstrap_interval(results.values)
    ahead = results.ranks[:, None, :] - results.ranks[:, :, None]
    return pd.DataFrame(
        {
            contest.kind: contest.names,
            "mean": results.values.mean(axis=0),
            "low": low,
            "high": high,
            "seed_sd": pd.DataFrame(results.spread).mean(),
            "mean_rank": results.ranks.mean(axis=0),
            "firsts": ((ahead >= 0).all(axis=2) & ~results.failed).sum(axis=0),
            "wins": (ahead > 0).sum(axis=(0, 2)),
            "ties": (ahead == 0).sum(axis=(0, 2)) - len(contest.datasets),
            "losses": (ahead < 0).sum(axis=(0, 2)),
        }
    )


def _budgets(contest: Contest, results: Results) -> dict[str, object]:
    runs = contest.runs
    contestant = runs["cell"].to_numpy() % len(contest.names)
    counted = {
        "runs": np.ones(len(runs), dtype=bool),
        **{status: runs["status"] == status for status in ("failed", "timeout", "skipped")},
        "ineligible": (runs["status"] == "ok") & ~runs["eligible"],
    }
    seconds = contest.table(runs.groupby("cell")["fit_seconds"].sum(min_count=1), np.nan)
    return {
        **{
            name: np.bincount(contestant[np.asarray(which)], minlength=len(contest.names))
            for name, which in counted.items()
        },
        "no_result": results.failed.sum(axis=0),
        "seconds": pd.DataFrame(seconds / contest.seeds).mean(),
    }


def _choices(contest: Contest, results: Results) -> pd.DataFrame:
    return contest.choices[[*CELL, "experiment", "scaler", "algorithm", "params"]].assign(
        value=np.where(results.failed, np.nan, results.values).ravel(),
        counted_as=results.values.ravel(),
        seed_sd=results.spread.ravel(),
        rank=results.ranks.ravel(),
    )


def _tests(
    contest: Contest, results: Results, order: list[int]
) -> tuple[pd.DataFrame, dict[str, float] | None]:
    first, second = np.array(list(combinations(order, 2)), dtype=np.int64).reshape(-1, 2).T
    ahead, names = results.ranks[:, second] - results.ranks[:, first], np.array(contest.names)
    pairs = pd.DataFrame({"first": names[first], "second": names[second]}).assign(
        wins=(ahead > 0).sum(axis=0), ties=(ahead == 0).sum(axis=0), losses=(ahead < 0).sum(axis=0)
    )
    if len(contest.datasets) < MIN_DATASETS or pairs.empty:
        return pairs, None
    differences = np.round(results.merits[:, first] - results.merits[:, second], 9)
    pairs["p"] = [statistics.wilcoxon(column) for column in differences.T]
    pairs["p_holm"] = statistics.holm(pairs["p"].to_numpy())
    pairs["different"] = pairs["p_holm"] < ALPHA
    if len(order) == 2:
        return pairs, None
    statistic, p = statistics.friedman(results.ranks)
    pairs["different"] &= p < ALPHA
    return pairs, {"statistic": statistic, "p": p}


def datasets_needed(pairs: int) -> int:
    """A win on all n datasets has p = 2 / 2ⁿ, which Holm multiplies by the number of pairs."""
    return math.floor(math.log2(2 * max(pairs, 1) / ALPHA)) + 1


def _p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _verdict(contest: Contest, pairs: pd.DataFrame, friedman: dict[str, float] | None) -> str:
    n = len(contest.datasets)
    if pairs.empty:
        return f"With one {contest.kind} there is nothing to test."
    if n < MIN_DATASETS:
        return f"Too few datasets for a significance test: {n}, where it needs {MIN_DATASETS}."
    if friedman is None:
        outcome = "differ" if pairs["different"].iloc[0] else "cannot be told apart"
        return f"Wilcoxon test over {n} datasets: {_p_text(pairs['p'].iloc[0])}. The two {outcome}."
    words = (
        f"Friedman test over {n} datasets: chi-squared = {friedman['statistic']:.2f}, "
        f"{_p_text(friedman['p'])}. "
    )
    if friedman["p"] >= ALPHA:
        return words + f"The {contest.kind}s cannot be told apart at the {ALPHA:.0%} level."
    words += (
        f"Pairs that differ at the {ALPHA:.0%} level by Wilcoxon's test with Holm's correction: "
        f"{pairs['different'].sum()} of {len(pairs)}."
    )
    if n < (needed := datasets_needed(len(pairs))):
        words += f" With so many pairs, none can differ on fewer than {needed} datasets."
    return words


def _orders(contest: Contest, main: Results, measures: dict[str, Measure]) -> pd.DataFrame:
    usual, rows = main.ranks.mean(axis=0), []
    for metric, measure in measures.items():
        results = contest.results(metric, measure.direction)
        if np.isfinite(results.values).all():
            ranks = results.ranks.mean(axis=0)
            levels = [np.array(contest.names)[ranks == rank] for rank in np.unique(ranks)]
            rows.append(
                {
                    "metric": metric,
                    "same_order": np.array_equal(*statistics.ranks(np.array([usual, ranks]))),
                    "kendall_tau": statistics.kendall_tau(usual, ranks),
                    "order": " > ".join(" = ".join(level) for level in levels),
                }
            )
    return pd.DataFrame(rows)
