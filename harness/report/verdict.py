"""The answer in a few sentences, the same in the terminal, the report and the workbook."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from clusterboard.harness.figures.captions import settings
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.wording import counted, in_words, index

Tone = Literal["good", "fair", "poor", "open"]

_ADVICE: dict[str, tuple[Tone, str, str]] = {
    "clear": ("good", "clear", "You can act on these clusters: they stand clearly apart."),
    "weak": ("fair", "weak", "Use these clusters as a working split, not as natural groups."),
    "none": ("poor", "none", "Do not act on any split: data without groups split just as well."),
    "": ("open", "untested", "These clusters were not tested, so they may be chance."),
}


@dataclass(frozen=True)
class Conclusion:
    """What was found in one dataset, and whether to act on it."""

    headline: str
    tone: Tone
    evidence: str
    advice: str
    doubts: Sequence[str] = ()
    origin: str = ""
    """Who or what chose the run."""


def conclusion(standings: Standings, dataset: str) -> Conclusion:
    answer, trust = standings.answer(dataset), standings.summary.verdicts[dataset].trust
    if answer is None:
        advice = "No run finished within the limits on a usable clustering."
        return Conclusion("No run is eligible, so there is no winner", "poor", "", advice)
    evidence, doubts = trust.get("evidence", ""), trust.get("doubts", [])
    # Without groups in the data, what else is wrong with one split is beside the point.
    doubts = doubts[:1] if evidence == "none" else doubts
    clusters = counted(int(answer.outcome.metrics["n_clusters"]), "cluster")
    headline = "No real clusters found" if evidence == "none" else f"{clusters} found"
    if standings.picked(dataset):
        headline = f"{clusters}, picked by you"
    return Conclusion(headline, *_ADVICE[evidence], doubts, _origin(standings, dataset))


def method(run: pd.Series) -> str:
    """Such as "kmeans (k=3), scaler robust"."""
    chosen = f" ({settings(run)})" if settings(run) else ""
    return f"{run['algorithm']}{chosen}, scaler {run['scaler']}"


def tied_algorithms(standings: Standings, dataset: str) -> list[str]:
    """The winner's algorithm, and the others that cannot be told from it."""
    board = standings.ranked(dataset)
    return list(board.loc[(board["rank"] == 1) | (board["tied_with"] == 1), "algorithm"].unique())


def _origin(standings: Standings, dataset: str) -> str:
    runs = standings.runs_of(dataset)
    if standings.picked(dataset) and (answer := standings.answer(dataset)):
        return f"Your pick: {method(runs.set_index('run_id').loc[answer.run_id])}."
    best, (_, *tied) = standings.ranked(dataset).iloc[0], tied_algorithms(standings, dataset)
    values = in_words(f"{name} {index(best[name])}" for name in standings.summary.rules.objectives)
    ties = f" Tied with it: {in_words(tied)}." if tied else ""
    return f"The best of {counted(len(runs), 'run')}: {method(best)}, with {values}.{ties}"
