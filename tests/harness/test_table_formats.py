import json

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.tables import render

FRAME = pd.DataFrame({"name": ["=a|b", "mean_shift"], "p": [1 / 3, np.nan], "n": [1, 20]})


def test_each_format_of_a_small_table():
    assert render(FRAME, "csv") == "name,p,n\n'=a|b,0.3333333333333333,1\nmean_shift,,20\n"
    assert json.loads(render(FRAME, "json")) == [
        {"name": "=a|b", "p": 1 / 3, "n": 1},
        {"name": "mean_shift", "p": None, "n": 20},
    ]
    assert render(FRAME, "table").splitlines() == [
        "name             p   n",
        "──────────────────────",
        "=a|b        0.3333   1",
        "mean_shift          20",
    ]
    assert render(FRAME, "markdown").splitlines() == [
        "| name | p | n |",
        "| --- | ---: | ---: |",
        r"| =a\|b | 0.3333 | 1 |",
        "| mean_shift |  | 20 |",
    ]
    assert render(FRAME, "latex").splitlines() == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"name & p & n \\",
        r"\midrule",
        r"=a\textbar{}b & 0.3333 & 1 \\",
        r"mean\_shift &  & 20 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize(
    ("format", "text", "escaped"),
    [
        ("latex", r"[a] \b{c} 5% $#&", r"{[}a] \textbackslash{}b\{c\} 5\% \$\#\&"),
        ("markdown", "<b>[a](b) _c_ *d*\ne", r"\<b\>\[a\](b) \_c\_ \*d\* e"),
        ("table", "a\x1b[31m\nb", r"a\x1b[31m b"),
    ],
)
def test_text_stays_text_in_headers_and_cells(format, text, escaped):
    assert render(pd.DataFrame({text: [text]}), format).count(escaped) == 2


def test_missing_tiny_and_infinite_values():
    frame = pd.DataFrame({"rank": pd.array([1, None], "Int64"), "p": [2e-9, np.inf]})
    assert json.loads(render(frame, "json")) == [{"rank": 1, "p": 2e-9}, {"rank": None, "p": None}]
    assert "| 1 | 2.0e-09 |" in render(frame, "markdown")
    assert json.loads(render(frame[:0], "json")) == []


def test_an_unknown_format_is_refused():
    with pytest.raises(UserError, match="Did you mean 'latex'"):
        render(FRAME, "latx")
