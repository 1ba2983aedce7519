"""What a group of rows can be said to have, in the table's own units and words."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.harness.data.dates import date_text
from clusterboard.harness.data.disclosure import FEW_ROWS, quotable
from clusterboard.harness.output.wording import percent

_SKEW = 0.2
"""A mean this many interquartile ranges from the median is not typical."""
_MOST_LEVELS = 3
_ANSWERS = (("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("1", "0"))


@dataclass(frozen=True, eq=False)
class Trait(ABC):
    """A column, or one level of a category."""

    column: str
    clustered: bool
    among: Ints | None = field(default=None, kw_only=True)
    """The rows of the overall figure, unless all are."""

    @property
    def title(self) -> str:
        return self.column.replace("_", " ")

    @property
    @abstractmethod
    def statistic(self) -> str:
        """What `value` gives."""

    @abstractmethod
    def value(self, rows: Ints | slice) -> float | str:
        """The statistic of some rows."""

    @abstractmethod
    def text(self, value: float | str) -> str:
        """A value as people write it."""

    @abstractmethod
    def epithet(self, rows: Ints, above: bool) -> str:
        """A few words for rows that lie above or below the whole table."""

    def rough(self, rows: Ints) -> str:
        """A description that one more row hardly changes, so that no subtraction gives that row."""
        return self.text(self.value(rows))

    @cached_property
    def overall(self) -> float | str:
        return self.value(slice(None) if self.among is None else self.among)

    def fact(self, rows: Ints) -> str:
        """Such as "Income 31,800 against 52,200 overall"."""
        link = {"share": " in", "median": " typically"}.get(self.statistic, "")
        own, overall = self.text(self.value(rows)), self.text(self.overall)
        return f"{self.title}{link} {own} against {overall} overall"


@dataclass(frozen=True, eq=False)
class Amount(Trait):
    """Numbers: their mean or, if they are skewed, their median."""

    numbers: Floats

    @cached_property
    def _quartiles(self) -> Floats:
        return np.asarray(np.nanquantile(self.numbers, [0, 0.25, 0.5, 0.75, 1]))

    @property
    def years(self) -> bool:
        least, low, _, high, most = self._quartiles
        return bool(least > 1500 and most < 2200 and high - low >= 1)

    @cached_property
    def statistic(self) -> str:
        _, low, median, high, _ = self._quartiles
        gap = abs(np.nanmean(self.numbers) - median)
        # Where most rows hold one value, such as 0, medians would say that all groups are alike.
        return "median" if low < median < high and gap > _SKEW * (high - low) else "mean"

    def value(self, rows: Ints | slice) -> float:
        known = _known(self.numbers[rows])
        if not len(known):
            return np.nan
        return float(np.median(known) if self.statistic == "median" else known.mean())

    def rough(self, rows: Ints) -> str:
        known = _known(self.numbers[rows])
        return f"median {self.text(float(np.median(known)))}" if len(known) else "–"

    def decimals(self, value: float) -> int:
        """Three digits, but enough to tell groups apart, and none that are far below the spread."""
        least, low, _, high, most = self._quartiles
        coarse = 1 - int(np.floor(np.log10((high - low) or (most - least) or 1)))
        own = 2 - int(np.floor(np.log10(abs(value)))) if abs(value) > 0 else coarse
        return 0 if self.years else min(max(own, coarse), coarse + 1)

    @property
    def number_format(self) -> str:
        """For a spreadsheet."""
        decimals = self.decimals(float(self.overall))
        return "0" if self.years else "#,##0" + ("." + "0" * decimals) * (decimals > 0)

    def text(self, value: float | str) -> str:
        if isinstance(value, str) or np.isnan(value):
            return "–"
        return f"{round(value, self.decimals(value)):z{'' if self.years else ','}.15g}"

    def epithet(self, rows: Ints, above: bool) -> str:
        return f"{(('early', 'late') if self.years else ('low', 'high'))[above]} {self.title}"


@dataclass(frozen=True, eq=False)
class Share(Trait):
    """The rows that hold one level of a category or, without a `level`, a yes or a 1."""

    codes: Ints | Floats
    code: int = 1
    level: str | None = None
    statistic = "share"

    @property
    def title(self) -> str:
        return super().title + ("" if self.level is None else f" = {self.level}")

    def value(self, rows: Ints | slice) -> float:
        return float(np.mean(self.codes[rows] == self.code))

    def text(self, value: float | str) -> str:
        return percent(float(value))

    def rough(self, rows: Ints) -> str:
        return ("few", "some", "most")[min(int(3 * self.value(rows)), 2)]

    def epithet(self, rows: Ints, above: bool) -> str:
        most = (self.value(rows) > 0.5) == above
        if self.level is None and most:
            return f"{'with' if above else 'without'} {self.title}"
        return self.title if most else f"{'more' if above else 'less'} often {self.title}"


@dataclass(frozen=True, eq=False)
class Period(Trait):
    """Dates, as the range of most of them: the first and the last are single rows'."""

    days: Floats
    format: str
    statistic = "middle 90%"

    def value(self, rows: Ints | slice) -> str:
        known = _known(self.days[rows])
        ends = np.quantile(known, [0.05, 0.95]) if len(known) else ()
        return " to ".join(dict.fromkeys(date_text(day, self.format) for day in ends))

    def text(self, value: float | str) -> str:
        return str(value) or "–"

    def epithet(self, rows: Ints, above: bool) -> str:
        return f"{'late' if above else 'early'} {self.title}"


class Category:
    """A column of levels, with a trait for each. Yes and no make one trait."""

    def __init__(self, values: pd.Series, clustered: bool) -> None:
        self.column = str(values.name)
        self._codes, levels = pd.factorize(values, use_na_sentinel=False)
        self._counts = np.bincount(self._codes)
        quoted = np.flatnonzero(quotable(self._counts)).tolist()
        self.levels = {at: "missing" if pd.isna(levels[at]) else str(levels[at]) for at in quoted}
        """By code, those that may be quoted."""
        told: dict[int, str | None] = dict(self.levels)
        words = {level.lower(): code for code, level in self.levels.items()}
        for yes, no in _ANSWERS:
            if len(levels) == 2 and words.keys() == {yes, no}:
                told = {words[yes]: None}
        self.traits = [Share(self.column, clustered, self._codes, *level) for level in told.items()]

    def contrasts(self, groups: list[Ints]) -> Floats:
        """(groups, traits) each share's distance from the overall one, in standard deviations."""
        codes = [trait.code for trait in self.traits]
        shares = np.array([self._held(rows)[codes] / len(rows) for rows in groups])
        overall = self._counts[codes] / len(self._codes)
        return np.asarray((shares - overall) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12)))

    def mix(self, rows: Ints) -> str:
        """The commonest levels among some rows, with their shares."""
        held = self._held(rows)
        common = sorted(self.levels, key=lambda code: -held[code])[:_MOST_LEVELS]
        parts = [f"{self.levels[at]} {percent(held[at] / len(rows))}" for at in common if held[at]]
        more = np.count_nonzero(held) - len(parts)
        return ", ".join(parts) + (f" and {more:,} more" if more and parts else "")

    def _held(self, rows: Ints) -> Ints:
        return np.bincount(self._codes[rows], minlength=len(self._counts))


def _known(values: Floats) -> Floats:
    """The values that are not gaps; none, if gaps leave so few that they would be quoted."""
    known = values[~np.isnan(values)]
    return known if len(known) >= min(FEW_ROWS, len(values)) else known[:0]
