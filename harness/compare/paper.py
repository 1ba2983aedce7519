"""The one table that goes into a paper: datasets by algorithms, with ranks and a caption."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.compare.tables import Tables
from clusterboard.harness.output.latex import latex_text, tabular
from clusterboard.harness.output.plain import cell, plain_table
from clusterboard.harness.output.tables import markdown_table, markdown_text

DIGITS = 3
_NO_RESULT = "–"
_BESIDE = 5
"""With more algorithms than this, LaTeX sets each deviation under its mean."""
_PAGE_LINES = 40
"""A float cannot break, so a longer table is continued in another."""


@dataclass(frozen=True)
class _Value:
    mean: str
    sd: str = ""
    best: bool = False


_Row = tuple[str, list[_Value]]


class PaperTable:
    """`setting` says in words what was measured, and on what budget."""

    def __init__(self, tables: Tables, setting: str, digits: int) -> None:
        self._tables, self._setting = tables, setting
        summary = tables.summary
        self._names = [cell(name) for name in summary[tables.kind]]
        means, spreads = (tables.by_dataset(column).to_numpy() for column in ("value", "seed_sd"))
        self._body: list[_Row] = [
            (cell(dataset), _values(mean, tables.direction, digits, spread))
            for dataset, mean, spread in zip(tables.datasets, means, spreads, strict=True)
        ]
        ranks = [
            _Value(f"{rank:.2f}", best=name in tables.leaders + tables.rivals)
            for name, rank in zip(summary[tables.kind], summary["mean_rank"], strict=True)
        ]
        self._foot: list[_Row] = [
            ("Mean", _values(summary["mean"].to_numpy(), tables.direction, digits)),
            ("Mean rank", ranks),
        ]

    def plain(self, room: int) -> str:
        """In as many blocks of columns as `room` demands."""
        rows = self._rows([*self._body, *self._foot], str, _plain_value)
        blocks, first = [], 1
        while first <= len(self._names):
            last = first
            while last < len(self._names) and _width(self._block(rows, first, last + 1)) <= room:
                last += 1
            blocks.append(plain_table(self._block(rows, first, last), room)[0])
            first = last + 1
        return "\n".join(
            [*blocks, textwrap.fill(self._caption("A star"), room, break_on_hyphens=False) + "\n"]
        )

    def markdown(self) -> str:
        header = ["Dataset", *map(markdown_text, self._names)]
        rows = self._rows([*self._body, *self._foot], markdown_text, _markdown_value)
        table = markdown_table([header, *rows], [False] + [True] * len(self._names))
        return f"{table}\n{markdown_text(self._caption('Bold'))}\n"

    def latex(self) -> str:
        """Floats that shrink to the width of the text, if they are wider."""
        stacked = len(self._names) > _BESIDE and any(v.sd for _, row in self._body for v in row)
        pages = math.ceil(len(self._body) * (1 + stacked) / _PAGE_LINES)
        size = math.ceil(len(self._body) / pages)
        header = [["Dataset", *map(latex_text, self._names)]]
        caption = latex_text(self._caption("Bold")).replace("chi-squared", r"$\chi^2$")
        floats = []
        for start in range(0, len(self._body), size):
            parts = [self._body[start : start + size]]
            parts += [self._foot] if start + size >= len(self._body) else []
            sections = [list(_latex_rows(part, stacked)) for part in parts]
            title = (
                r"\addtocounter{table}{-1}\caption[]{Continued.}"
                if start
                else f"\\caption{{{caption}}}\n\\label{{tab:comparison}}"
            )
            table = tabular("l" + "c" * len(self._names), header, *sections)
            floats.append(
                f"\\begin{{table*}}[tp]\n\\centering\n{title}\n"
                "\\smallskip\\small\\setlength{\\tabcolsep}{4pt}\n"
                "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
                f"{table.rstrip()}}}\n\\end{{table*}}\n"
            )
        return "% Needs \\usepackage{booktabs,graphicx}\n" + "".join(floats)

    def _caption(self, mark: str) -> str:
        marked = f"{mark} marks the best value of a row, and those equal to it at these digits"
        if self._tables.decisive:
            marked += "; among the mean ranks, those that the tests cannot tell from the best"
        sentences = [self._setting, f"{marked}."]
        if self._tables.summary["no_result"].any():
            sentences.append("A dash is no result: it ranks last, and counts as the worst value.")
        return cell(" ".join([*sentences, self._tables.verdict]))

    @staticmethod
    def _rows(
        rows: Sequence[_Row], escape: Callable[[str], str], show: Callable[[_Value], str]
    ) -> list[list[str]]:
        return [[escape(name), *map(show, values)] for name, values in rows]

    def _block(self, rows: list[list[str]], first: int, last: int) -> pd.DataFrame:
        cells = [[row[0], *row[first : last + 1]] for row in rows]
        return pd.DataFrame(cells, columns=["dataset", *self._names[first - 1 : last]])


def preview(diagram: tuple[str, str] | None) -> str:
    """A whole document around comparison.tex and a diagram, given as its file and caption."""
    figure = diagram and (
        "\\begin{figure*}[tp]\n\\centering\n"
        f"\\includegraphics[width=0.8\\linewidth]{{{diagram[0]}}}\n"
        f"\\caption{{{latex_text(cell(diagram[1]))}}}\n\\end{{figure*}}\n"
    )
    return (
        "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n"
        "\\usepackage{booktabs,graphicx}\n\\begin{document}\n\\input{comparison.tex}\n"
        f"{figure or ''}\\end{{document}}\n"
    )


def _values(
    means: Floats, direction: int, digits: int, spreads: Floats | None = None
) -> list[_Value]:
    def shown(value: float) -> str:
        return "" if math.isnan(value) else f"{value:z.{digits}f}"

    best = shown(direction * np.fmax.reduce(direction * means))
    return [
        _Value(shown(mean), shown(sd), shown(mean) == best) if shown(mean) else _Value(_NO_RESULT)
        for mean, sd in zip(means, means * np.nan if spreads is None else spreads, strict=True)
    ]


def _width(block: pd.DataFrame) -> int:
    """The length of the rule under the header."""
    return len(plain_table(block)[0].splitlines()[1])


def _plain_value(value: _Value) -> str:
    return f"{value.mean}{value.sd and '±'}{value.sd}{'*' * value.best}"


def _markdown_value(value: _Value) -> str:
    return (f"**{value.mean}**" if value.best else value.mean) + (value.sd and f" ± {value.sd}")


def _latex_rows(rows: Sequence[_Row], stacked: bool) -> Iterator[list[str]]:
    for name, values in rows:
        numbers = [latex_text(v.mean) if v.mean == _NO_RESULT else _latex_mean(v) for v in values]
        spreads = [v.sd and rf"{{\scriptsize$\pm {v.sd}$}}" for v in values]
        if stacked and any(spreads):
            yield [rf"\addlinespace[2pt]{latex_text(name)}", *numbers]
            yield [r"\noalign{\vskip-2pt}", *spreads]
        else:
            yield [latex_text(name), *map(str.__add__, numbers, spreads)]


def _latex_mean(value: _Value) -> str:
    return rf"$\mathbf{{{value.mean}}}$" if value.best else f"${value.mean}$"
