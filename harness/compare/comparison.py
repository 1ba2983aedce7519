"""Algorithms and scalers compared across datasets, in every format."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from clusterboard.harness.compare import words
from clusterboard.harness.compare.contest import ENTRY, Contest
from clusterboard.harness.compare.importance import importance
from clusterboard.harness.compare.paper import DIGITS, PaperTable, preview
from clusterboard.harness.compare.tables import BUDGET, Tables, tabulate
from clusterboard.harness.config.settings import Measure
from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.summary import rankable
from clusterboard.harness.output.plain import cell, plain_table
from clusterboard.harness.output.tables import json_text, markdown_text, records, render
from clusterboard.harness.output.wording import metric_name
from clusterboard.harness.records import OUTSIDE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = 100
"""The most that a line of plain text takes."""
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
    setting: str
    """What was measured, and on what budget."""

    @property
    def conclusion(self) -> str:
        """Which algorithm leads, and whether that is significant, in plain words."""
        return words.conclusion(self.algorithms, self.by)

    def text(self, format: str, digits: int = DIGITS, room: int = COLUMNS) -> str:
        """The main result as a "table", or in "csv", "json", "markdown" or "latex"."""
        if format not in _SUFFIXES:
            raise unknown("format", format, _SUFFIXES)
        if format == "csv":
            return render(self.algorithms.summary, format)
        if format == "json":
            return json_text(self._data())
        table = PaperTable(self.algorithms, self.setting, digits)
        if format != "table":
            return table.latex() if format == "latex" else table.markdown()
        remarks = [words.conclusion(one, self.by) for one in self._contests[1:]] + self.notes
        ends = [_block(sentence, format, room) for sentence in [*remarks, self.conclusion]]
        return "\n".join([table.plain(room), *ends])

    def files(self, digits: int = DIGITS) -> dict[str, bytes]:
        """Every format and figure, by file name."""
        texts = {f"comparison.{end}": self.text(name, digits) for name, end in _SUFFIXES.items()}
        for name in ("table", "markdown", "latex"):
            blocks = (_block(part, name, COLUMNS) for part in self._parts)
            texts[f"details.{_SUFFIXES[name]}"] = "\n".join(blocks)
        ranks = next((one for one in self._diagrams if one.name.endswith("_algorithms")), None)
        texts["preview.tex"] = preview((f"{ranks.name}.pdf", ranks.caption) if ranks else None)
        files = {name: text.encode() for name, text in texts.items()}
        for diagram in self._diagrams:
            files |= {f"{diagram.name}.{end}": diagram.saved(end) for end in ("pdf", "png", "svg")}
        return files

    def pictures(self) -> list[Picture]:
        """The figures, for a report."""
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

        by = metric_name(self.by)
        diagrams = [
            _Diagram(
                f"critical_difference_{one.kind}s",
                f"Mean rank of the {one.kind}s by {by}",
                words.conclusion(one, self.by)
                + " A bar joins those that the tests cannot tell apart." * bool(one.cliques),
                partial(critical_difference, one),
                wide=True,
            )
            for one in self._contests
            if len(one.summary) > 1
        ]
        if (self.algorithms.summary["seconds"] > 0).any():
            caption = f"Mean {by} with its 95% interval, against the time of the whole search."
            draw = partial(quality_against_time, self.algorithms, by)
            diagrams.append(_Diagram("quality_against_time", "Quality against time", caption, draw))
        return diagrams

    def _data(self) -> dict[str, Any]:
        data: dict[str, Any] = {"by": self.by, "notes": self.notes, "scalers": None}
        for one in self._contests:
            tables = ("summary", "choices", "pairs", "orders")
            data[f"{one.kind}s"] = {
                "datasets": one.datasets,
                "conclusion": words.conclusion(one, self.by),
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
        if "upper_bound" in self.algorithms.summary:
            parts.append(f"upper_bound used the labels: it is the best eligible run by {self.by}.")
        if self.algorithms.summary["no_result"].any():
            parts.append(
                "A contestant with no result on a dataset ranks last there, and counts as the "
                f"worst {self.by} of any run on it (at most 0, where higher is better)."
            )
        parts += self.notes
        for one in self._contests:
            parts += [(title, table) for title, table in _details(one, self.by) if len(table)]
        if len(self.importance):
            parts.append(("Hyperparameter importance", self.importance))
        return parts


def across_datasets(standings: Standings) -> Comparison | None:
    """A sweep's comparison, if it has several datasets and several algorithms with a result."""
    board = standings.board
    if len(standings.datasets) < 2 or board.loc[board["eligible"], "algorithm"].nunique() < 2:
        return None
    try:
        return compare_experiments([standings])
    except UserError:  # The datasets are of kinds that share no algorithms.
        return None


def compare_experiments(joined: Sequence[Standings], by: str | None = None) -> Comparison:
    """Compare what one or more experiments chose, by a metric."""
    return compare(
        pd.concat([one.runs.assign(experiment=one.name) for one in joined], ignore_index=True),
        pd.concat([one.board.assign(experiment=one.name) for one in joined], ignore_index=True),
        by,
        {name: m for one in joined for name, m in one.summary.rules.measures.items()},
        list(dict.fromkeys(one.summary.rules.objectives[0] for one in joined)),
        sum(one.summary.unfinished for one in joined),
    )


def compare(
    runs: pd.DataFrame,
    leaderboard: pd.DataFrame,
    by: str | None,
    measures: Mapping[str, Measure],
    objectives: Sequence[str] = ("score",),
    unfinished: int = 0,
) -> Comparison:
    """The same from their tables, each with an `experiment` column.

    `objectives` chose the runs, and a time budget cut `unfinished` searches short.
    """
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
    algorithms = Contest("algorithm", runs, entries)
    if not algorithms.datasets:
        raise UserError(
            f"No dataset was given to all of {', '.join(algorithms.names)}. "
            "Run them on the same datasets, or compare the experiments one at a time."
        )
    notes += _left_out(algorithms.left_out, "not every algorithm was run on them")
    scaled = entries[entries["scaler"] != OUTSIDE]
    scalers = Contest("scaler", runs, scaled) if scaled["scaler"].nunique() > 1 else None
    if scalers and scalers.datasets and scalers.left_out != algorithms.left_out:
        notes += _left_out(scalers.left_out, "not every scaler was run on them (scalers only)")
    if scalers and scalers.runs.groupby("scaler")["algorithm"].agg(frozenset).nunique() > 1:
        notes.append("The scalers ran different algorithms. Name both to compare scalers fairly.")
    for contest in filter(None, (algorithms, scalers)):
        if contest.absent:
            notes.append(f"Left out, as not run on every dataset: {', '.join(contest.absent)}.")
    table = tabulate(algorithms, by, wanted)
    return Comparison(
        by,
        table,
        tabulate(scalers, by, wanted) if scalers and scalers.datasets else None,
        importance(algorithms.runs, by, wanted[by].direction),
        notes + _cautions(table, entries),
        words.setting(algorithms, by, table.direction, objectives, unfinished),
    )


def _require_one_footing(runs: pd.DataFrame) -> None:
    # A search that could not start has scored nothing.
    scored = runs[runs["status"] == "ok"]
    footings = scored.groupby("dataset")["footing"].nunique()
    for dataset in footings.index[footings > 1][:1]:
        experiments = sorted(set(scored.loc[scored["dataset"] == dataset, "experiment"]))
        raise UserError(
            f"The runs on {dataset!r} in {', '.join(experiments)} were not scored alike: "
            "the data, the scoring space or the version of the indices differs. Run them "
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


def _cautions(table: Tables, entries: pd.DataFrame) -> list[str]:
    notes = []
    if (entries["track"] != "label-free").any():
        notes.append("Contestants marked (reference k) or (label-tuned) were helped by the labels.")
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
    if one.kind == "scaler":  # The algorithms' is the main table.
        table = one.by_dataset("value").reset_index(allow_duplicates=True)
        yield f"Each scaler's {by} on each dataset", table


def _block(part: str | tuple[str, pd.DataFrame], format: str, room: int) -> str:
    """A sentence, or a title and its table. In LaTeX the words are comments."""
    line, table = (part, None) if isinstance(part, str) else part
    line = cell(line)
    if format == "markdown":
        line = markdown_text(line) if table is None else f"### {markdown_text(line)}\n"
    else:
        line = f"% {line}" if format == "latex" else textwrap.fill(line, room)
    if table is None:
        return f"{line}\n"
    return f"{line}\n{plain_table(table, room)[0] if format == 'table' else render(table, format)}"
