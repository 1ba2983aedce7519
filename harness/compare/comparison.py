"""Algorithms and scalers compared across datasets, in every format."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from clusterboard.harness.compare.contest import ENTRY, Contest
from clusterboard.harness.compare.importance import importance
from clusterboard.harness.compare.tables import BUDGET, Tables, tabulate
from clusterboard.harness.config.settings import Measure
from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.leaderboard.summary import rankable
from clusterboard.harness.output.plain import cell
from clusterboard.harness.output.tables import json_text, markdown_text, records, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = {"table": "txt", "csv": "csv", "json": "json", "markdown": "md", "latex": "tex"}
_OTHER_METRICS = (
    "ari", "ami", "nca", "score", "silhouette", "davies_bouldin", "calinski_harabasz", "dunn",
)  # fmt: skip


@dataclass(frozen=True)
class _Diagram:
    name: str
    title: str
    caption: str
    draw: Callable[[], "Figure"]
    wide: bool = False

    def saved(self, format: str) -> bytes:
        from clusterboard.harness.figures.sheet import save, styled

        with styled(format):
            return save(self.draw(), format)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`scalers` is None unless there are at least two to compare."""

    by: str
    algorithms: Tables
    scalers: Tables | None
    importance: pd.DataFrame
    notes: list[str]

    def text(self, format: str) -> str:
        """The comparison as a "table", or in "csv", "json", "markdown" or "latex"."""
        if format not in _SUFFIXES:
            raise unknown("format", format, _SUFFIXES)
        if format == "csv":
            return render(self.algorithms.summary, format)
        if format == "json":
            return json_text(self._data())
        return "\n".join(_block(part, format) for part in self._parts)

    def files(self) -> dict[str, bytes]:
        """Every format and figure, by file name."""
        files = {f"comparison.{end}": self.text(name).encode() for name, end in _SUFFIXES.items()}
        for diagram, picture in zip(self._diagrams, self._pictures, strict=True):
            files[f"{diagram.name}.png"] = diagram.saved("png")
            files[f"{diagram.name}.svg"] = picture.svg
        return files

    def pictures(self) -> list[Picture]:
        """The figures, for a report."""
        return list(self._pictures)

    @cached_property
    def _pictures(self) -> list[Picture]:
        return [
            Picture(one.name, "comparison", one.title, one.caption, one.saved("svg"), one.wide, at)
            for at, one in enumerate(self._diagrams)
        ]

    @property
    def _contests(self) -> list[Tables]:
        return [self.algorithms, *([self.scalers] if self.scalers else [])]

    @cached_property
    def _diagrams(self) -> list[_Diagram]:
        from clusterboard.harness.compare.diagrams import critical_difference, quality_against_time

        diagrams = [
            _Diagram(
                f"critical_difference_{one.kind}s",
                f"Mean rank of the {one.kind}s by {self.by}",
                one.verdict + " A bar joins those that cannot be told apart." * bool(one.cliques),
                partial(critical_difference, one),
                wide=True,
            )
            for one in self._contests
            if len(one.summary) > 1
        ]
        if (self.algorithms.summary["seconds"] > 0).any():
            caption = f"Mean {self.by} with its 95% interval, against the time of the whole search."
            draw = partial(quality_against_time, self.algorithms, self.by)
            diagrams.append(_Diagram("quality_against_time", "Quality against time", caption, draw))
        return diagrams

    def _data(self) -> dict[str, Any]:
        data: dict[str, Any] = {"by": self.by, "notes": self.notes, "scalers": None}
        for one in self._contests:
            tables = ("summary", "choices", "pairs", "orders")
            data[f"{one.kind}s"] = {
                "datasets": one.datasets,
                "verdict": one.verdict,
                "friedman": one.friedman,
                **{name: records(getattr(one, name)) for name in tables},
            }
        return data | {"importance": records(self.importance)}

    @cached_property
    def _parts(self) -> list[str | tuple[str, pd.DataFrame]]:
        """Sentences and titled tables, in reading order."""
        parts: list[str | tuple[str, pd.DataFrame]] = []
        for one in self._contests:
            quality = one.summary.drop(columns=BUDGET).dropna(axis=1, how="all")
            parts += [(f"{one.kind.capitalize()}s by {self.by}", quality), one.verdict]
        parts += self.notes
        for one in self._contests:
            parts += [(title, table) for title, table in _details(one, self.by) if len(table)]
        if len(self.importance):
            parts.append(("Hyperparameter importance", self.importance))
        return parts


def compare(
    runs: pd.DataFrame, leaderboard: pd.DataFrame, by: str | None, measures: Mapping[str, Measure]
) -> Comparison:
    """Compare the label-free choices in the tables of one or more experiments, by a metric."""
    _require_one_footing(runs)
    by = _metric(runs, by, measures)
    wanted = {name: measures[name] for name in (by, *_OTHER_METRICS) if name in runs}
    measured = set(runs.loc[runs[by].notna(), "dataset"])
    notes = _left_out(sorted(set(leaderboard["dataset"]) - measured), f"no run has {by}")
    numbers = runs.reindex(columns=list({*wanted, "fit_seconds"})).astype(float)
    flags = runs[["eligible", "chosen"]].astype(bool)
    runs = runs[[*ENTRY, "params", "seed", "status"]].assign(**numbers, **flags)
    entries = leaderboard.loc[
        leaderboard["dataset"].isin(measured), [*ENTRY, "track", "params", "rank"]
    ]
    algorithms, scalers = (Contest(kind, runs, entries) for kind in ("algorithm", "scaler"))
    if not algorithms.datasets:
        raise UserError(
            f"No dataset was given to all of {', '.join(algorithms.names)}. "
            "Run them on the same datasets, or compare the experiments one at a time."
        )
    notes += _left_out(algorithms.left_out, "not every algorithm was run on them")
    several = entries["scaler"].nunique() > 1 and scalers.datasets
    if several and scalers.left_out != algorithms.left_out:
        notes += _left_out(scalers.left_out, "not every scaler was run on them (scalers only)")
    table = tabulate(algorithms, by, wanted)
    return Comparison(
        by,
        table,
        tabulate(scalers, by, wanted) if several else None,
        importance(algorithms.runs, by, wanted[by].direction),
        notes + _cautions(table, entries, by),
    )


def _require_one_footing(runs: pd.DataFrame) -> None:
    # A search that could not start has scored nothing.
    scored = runs[runs["status"] == "ok"]
    footings = scored.groupby("dataset")["footing"].nunique()
    for dataset in footings.index[footings > 1][:1]:
        experiments = sorted(set(scored.loc[scored["dataset"] == dataset, "experiment"]))
        raise UserError(
            f"The runs on {dataset!r} in {', '.join(experiments)} were scored on different "
            "footings: the data, the scoring space or the version of the indices differs. Run them "
            "again with the same data and scoring.scaler, or compare them one at a time."
        )


def _metric(runs: pd.DataFrame, by: str | None, measures: Mapping[str, Measure]) -> str:
    finished = runs[runs["status"] == "ok"]
    if finished.empty:
        raise UserError(
            "No run has finished, so there is nothing to compare. See runs.csv for why."
        )
    if by is None:
        labelled = "ari" in runs and finished.groupby("dataset")["ari"].count().all()
        by = "ari" if labelled else "score"
    return rankable(by, measures, by in runs and runs[by].notna().any())


def _left_out(datasets: list[str], reason: str) -> list[str]:
    return [f"Datasets left out because {reason}: {', '.join(datasets)}."] if datasets else []


def _cautions(table: Tables, entries: pd.DataFrame, by: str) -> list[str]:
    notes = []
    if "upper_bound" in table.summary:
        notes.append(f"upper_bound used the labels: it is the best eligible run by {by}.")
    if (entries["track"] != "label-free").any():
        notes.append("Contestants marked (reference k) or (label-tuned) were helped by the labels.")
    if table.summary["no_result"].any():
        notes.append(
            f"A contestant with no result on a dataset ranks last there, and counts as the worst "
            f"{by} of any run on it (at most 0, where higher is better)."
        )
    if changed := table.orders.loc[~table.orders["same_order"], "metric"].tolist():
        notes.append(f"The order of the algorithms changes under {', '.join(changed)}.")
    elif len(table.orders) > 1 and len(table.summary) > 1:
        notes.append("The order of the algorithms is the same under every metric checked.")
    return notes


def _details(one: Tables, by: str) -> Iterator[tuple[str, pd.DataFrame]]:
    yield f"Budgets of the {one.kind}s", one.summary[[one.kind, *BUDGET]]
    yield f"Pairs of {one.kind}s", one.pairs
    if len(one.summary) > 1:
        yield f"Order of the {one.kind}s under each metric", one.orders
    values = one.choices.pivot(index="dataset", columns="contestant", values="value")
    table = values[one.summary[one.kind].tolist()].reset_index(allow_duplicates=True)
    yield f"Each {one.kind}'s {by} on each dataset", table.rename_axis(columns=None)


def _block(part: str | tuple[str, pd.DataFrame], format: str) -> str:
    """A sentence, or a title and its table. In LaTeX the words are comments."""
    words, table = (part, None) if isinstance(part, str) else part
    words = cell(words)
    if format == "markdown":
        words = markdown_text(words) if table is None else f"### {markdown_text(words)}\n"
    elif format == "latex":
        words = f"% {words}"
    return f"{words}\n{'' if table is None else render(table, format)}"
