import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.data.disclosure import blurred_range, quotable
from clusterboard.harness.data.profile import profile
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.figures.catalogue import data_figures, result_figures
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.report.page import render_report
from clusterboard.harness.trust.stability import entry_trust
from tests.harness.test_stability import search_of
from tests.small_sweep import ranked


@pytest.fixture(scope="module")
def standings():
    """Two groups, and one far row with a town, a plan and a class of its own."""
    random, rows = np.random.default_rng(0), range(121)
    frame = pd.DataFrame(
        {
            "id": [f"secret-{row}" for row in rows],
            "email": [f"secret{row}@example.org" if row % 10 else "secret@none" for row in rows],
            "income": [*random.normal(200, 9, 60), *random.normal(400, 9, 60), 7770],
            "debt": [*random.normal(60, 3, 60), *random.normal(20, 3, 60), -888],
            "town": ["Oslo"] * 60 + ["Lima"] * 60 + ["secret town"],
            "plan": ["basic"] * 60 + ["plus"] * 60 + ["secret plan"],
            "class": ["a"] * 60 + ["b"] * 60 + ["secret class"],
        }
    )
    dataset = read_dataset(frame, ReadOptions(features=("income", "debt", "plan")))
    dataset = replace(dataset, reading=dataset.reading | {"notes": ["Skipped 'secret title'."]})
    return ranked(dataset, [("kmeans", {"k": 3})])


def test_the_report_and_its_figures_tell_nothing_of_single_rows(standings):
    findings = standings.findings("data")
    pictures = data_figures(findings.dataset, "standard") + result_figures(findings)
    page = render_report(standings, {"data": pictures})
    drawn = [b64decode(svg).decode() for svg in re.findall(r"svg\+xml;base64,([^\"]*)", page)]
    words = " ".join(re.findall(r">([^<]+)<", " ".join([page.partition("<body")[2], *drawn])))
    assert all(common in words for common in ("Oslo", "basic", "too few rows"))
    assert not re.findall(r"secret[^<]{0,20}|7,?770|[-−]888", words)


def test_the_report_leaves_out_the_rows_that_an_error_quotes(standings):
    failed = {"status": "failed", "eligible": False, "reason": "ValueError: [[7770.5 -888. ]]"}
    runs = pd.concat([standings.runs, standings.runs.assign(**failed, run_id="x", algorithm="y")])
    page = render_report(replace(standings, runs=runs.reset_index(drop=True)), {"data": []})
    assert ("ValueError: [...]" in page, "7770.5" in page) == (True, False)


def test_a_rare_level_that_decides_is_not_named():
    frame = pd.DataFrame({"a": np.linspace(0, 1, 200), "plan": ["basic"] * 200})
    frame.loc[100:, "plan"], frame.loc[::70, "plan"] = "plus", "secret"
    dataset = read_dataset(frame, ReadOptions(features=("a", "plan"), distance="euclidean"))
    labels = (frame["plan"] == "secret").to_numpy(dtype=np.int64)
    search = search_of("clusterboard.algorithms.KMeans")
    bench = Workbench(dataset, Scoring(search.scaler))
    named = entry_trust(bench, search, search.spec({"k": 2}), labels)["deciding_feature"]
    assert named.startswith("plan=rare value")


def test_a_local_profile_quotes_no_rare_value(standings):
    findings = standings.findings("data")
    (fit,) = findings.fits.values()
    table = profile(findings.dataset, fit.labels)
    assert table["size"].tolist() == [60, 60, 1]
    assert "secret" not in table.to_csv()


@pytest.mark.parametrize(
    ("counts", "expected"),
    [([9, 5, 4], 2), ([20] + [1] * 21, 0), ([6] * 100, 0), ([60] * 100, 100)],
    ids=["a rare level", "mostly unique", "addresses in orders", "many towns"],
)
def test_which_values_may_be_quoted(counts, expected):
    assert quotable(np.array(counts)).sum() == expected


def test_a_range_is_round_and_leaves_out_the_extremes():
    assert blurred_range(np.append(np.linspace(1730, 98_765, 500), 666_666)) == (0, 100_000)
    assert blurred_range(np.repeat([0.0, 1.0], 10)) == (0, 1)
