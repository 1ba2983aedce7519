"""Counts, lists, numbers and parameters, as all messages, figures and pages write them."""

import math
from collections.abc import Iterable, Mapping

_ACRONYMS = ("ari", "ami", "nmi", "nca", "dbcv", "disco")


def listing(items: Iterable[str], most: int = 8) -> str:
    """The first few items, and how many follow."""
    every = list(items)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def in_words(items: Iterable[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(count: int, noun: str) -> str:
    """Such as "1 row" and "2,240 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    """Three significant digits, or all of an integer part; a dash if the value is missing."""
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e11 else f"{value + 0:.3g}"


def index(value: float) -> str:
    """Three decimals, so that a column of indices lines up."""
    return f"{value:z.3f}" if abs(value) < 100 else number(value)


def percent(share: float) -> str:
    """A share that never rounds to none or to all unless it is so."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def parameter_text(params: Mapping[str, object]) -> str:
    """Such as "k=3 m=1.52"."""
    return " ".join(f"{name}={params[name]}" for name in sorted(params))


def metric_name(metric: str) -> str:
    """Such as "ARI" and "silhouette"."""
    return metric.upper() if metric in _ACRONYMS else metric
