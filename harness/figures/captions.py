"""Names and numbers, cut to the room that figures and tables have for them."""

import json
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.output.wording import counted, parameter_text, percent


def shorten(name: object, room: int = 26) -> str:
    """One printable line that fits `room` letters. The middle goes, as names differ at the ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    keep = min(len(text), room)
    short = text
    while cell_len(short) > room:
        keep -= 1
        short = f"{text[: keep - keep // 2]}…{text[len(text) - keep // 2 :]}"
    return short


def headline(labels: Ints) -> str:
    """The number of clusters and the share of noise."""
    noise = float(np.count_nonzero(labels < 0) / len(labels))
    clusters = counted(int(labels.max()) + 1, "cluster")
    return f"{clusters}, {percent(noise)} noise (grey)" if noise else clusters


def parameters(run: pd.Series) -> dict[str, Any]:
    """The parameters in a row of the runs table or the leaderboard."""
    return json.loads(run["params"]) if isinstance(run["params"], str) else {}


def entry_name(run: pd.Series) -> str:
    """As in "kmeans · robust"."""
    return f"{run['algorithm']} · {run['scaler']}"


def settings(run: pd.Series) -> str:
    """A row's parameters as text."""
    return parameter_text(parameters(run))
