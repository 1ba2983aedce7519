"""Names and numbers, cut to the room that figures and tables have for them."""

import json
import math
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.data.table import counted


def width(text: str) -> int:
    """The room that text takes, in Latin letters."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def shorten(name: object, room: int = 26) -> str:
    """One printable line that fits `room` letters. The middle goes, as names differ at the ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    keep = min(len(text), room)
    short = text
    while width(short) > room:
        keep -= 1
        short = f"{text[: keep - keep // 2]}…{text[len(text) - keep // 2 :]}"
    return short


def number(value: float) -> str:
    """Three significant digits, or all of an integer part; a dash if the value is missing."""
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e11 else f"{value + 0:.3g}"


def percent(share: float) -> str:
    """A share that never rounds to none or to all unless it is so."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def headline(labels: Ints) -> str:
    """The number of clusters and the share of noise."""
    noise = float(np.count_nonzero(labels < 0) / len(labels))
    clusters = counted(int(labels.max()) + 1, "cluster")
    return f"{clusters}, {percent(noise)} noise (grey)" if noise else clusters


def parameters(run: pd.Series) -> dict[str, Any]:
    """The parameters in a row of the runs table or the leaderboard."""
    return json.loads(run["params"]) if isinstance(run["params"], str) else {}


def settings(run: pd.Series) -> str:
    """As in "k=3, m=1.52"."""
    return ", ".join(
        f"{name}={f'{value:.4g}' if isinstance(value, float) else value}"
        for name, value in parameters(run).items()
        if value is not None
    )


def entry_name(run: pd.Series) -> str:
    """As in "kmeans · robust"."""
    return f"{run['algorithm']} · {run['scaler']}"
