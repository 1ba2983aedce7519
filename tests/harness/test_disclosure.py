import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from clusterboard.geometry.space import Space
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.data.disclosure import Audit, blurred_range, quotable
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.figures.catalogue import data_figures, result_figures
from clusterboard.harness.figures.projection import alone
from clusterboard.harness.figures.raster import BOTTOM, LEFT, TOP
from clusterboard.harness.figures.run_plots import RunPlotter
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.records import FIT_FILE, Fit, Outcome, pack_fit, unpack_fit
from clusterboard.harness.report.page import render_report
from clusterboard.harness.tracking.privacy import without_rows
from clusterboard.harness.trust.stability import entry_trust
from tests.harness.test_stability import search_of
from tests.small_sweep import judged, profile, ranked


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


@pytest.fixture(scope="module")
def one_row_apart():
    """Three groups of 20, and one more row that k = 4 sets apart and k = 3 gives to the second."""
    random, centres = np.random.default_rng(0), ((20, 20), (50, 60), (80, 20))
    X = np.vstack([*(random.normal(centre, 2, (20, 2)) for centre in centres), [68, 110]])
    dataset = read_dataset(pd.DataFrame(X, columns=["income", "debt"]), ReadOptions())
    return ranked(dataset, [("kmeans", {"k": k}) for k in (3, 4)])


@pytest.mark.parametrize("picked", [0, 1])
def test_no_sum_of_the_reports_means_gives_a_row(one_row_apart, picked):
    standings = judged(one_row_apart, choice={"run_id": list(one_row_apart.records)[picked]})
    page, income = render_report(standings, {"data": []}), standings.table("data").X[:, 0]
    lines = re.findall(r'class="name">income <small>mean.*', page)
    figures = {float(cell) for cell in re.findall(r">([\d.]+)</td>", "".join(lines))}
    assert len(lines) == 2
    assert f">median {np.median(income[[*range(20, 40), *[60] * picked]]):.1f}<" in lines[1]

    def told(rows):
        return round(income[rows].mean(), 1) in figures

    first, with_it, without_it = slice(20), [*range(20, 40), 60], slice(20, 40)
    assert told(first)
    assert (told(with_it), told(without_it)) == (picked == 0, picked == 1)
    assert (told(slice(61)), told(slice(60))) == (picked == 0, picked == 1)
    assert ("all rows leave out 1 row" in page) == (picked == 1)


def test_the_audit_bounds_each_rows_leverage_and_refuses_no_more():
    random = np.random.default_rng(0)
    place = random.random(80)
    partitions = [np.digitize(place, np.sort(random.random(k))) for k in (2, 3, 3, 4, 6)]
    audit, told, refused = Audit(partitions), [], 0
    for group in (labels == label for labels in partitions for label in np.unique(labels)):
        design = np.column_stack([*told, group]).astype(float)
        safe = np.diag(design @ np.linalg.pinv(design, 1e-9)).max() <= 1 / 5 + 1e-9
        assert audit.admits(np.flatnonzero(group)) == safe
        told, refused = told + [group] * int(safe), refused + (not safe)
    assert min(len(told), refused) > 3


def test_a_server_can_read_only_the_labels_of_a_fit(standings):
    (run_id,), table = standings.records, standings.table("data")
    fit = standings.fit(run_id)
    sent = without_rows(Outcome("ok", files={FIT_FILE: pack_fit(fit)}), table).files[FIT_FILE]
    assert set(np.load(BytesIO(sent))) == {"labels", "nonce", "sealed"}
    assert not any(value.tobytes() in sent for value in fit.centres.ravel() if value % 1)
    assert (unpack_fit(sent).centres, list(unpack_fit(sent).labels)) == (None, list(fit.labels))
    assert pack_fit(unpack_fit(sent, lambda: table.secret)) == pack_fit(fit)
    assert table.digest not in table.secret.hex()


def test_a_fit_opens_despite_arrays_that_it_does_not_know():
    file = BytesIO()
    np.savez(file, labels=[0, 1], exemplars=[-1, 1])
    assert list(unpack_fit(file.getvalue()).labels) == [0, 1]


def test_no_plot_shows_a_lone_row_whichever_cluster_holds_it(one_row_apart):
    standings = one_row_apart
    page = render_report(standings, {"data": data_figures(standings.table("data"), "standard")})
    views = re.findall(r'aria-label="The rows as dots.*?</svg>', page, re.DOTALL)
    assert [view.count("h0") for view in views] == [60, 60]
    assert page.count("leaves out 1 lone row") == 3


def test_a_runs_plot_does_not_change_with_a_far_row():
    grid = np.reshape(np.mgrid[-3:4, -3:4], (2, -1)).T.astype(float)
    plots = []
    for X in (np.vstack([grid, [far, 0]]) for far in (40, 90)):
        fit = Fit(np.zeros(50, dtype=np.int64), landmarks=X.mean(axis=0, keepdims=True))
        plots.append(RunPlotter(Space(X)).plots(fit, None))
    pixels = [np.asarray(Image.open(BytesIO(plot["pca.png"]))) for plot in plots]
    assert (pixels[0] == pixels[1])[TOP:BOTTOM, LEFT:].all()


@pytest.mark.parametrize("rows", [12, 30, 150, 4000])
def test_ordinary_rows_are_not_lone(rows):
    points = np.random.default_rng(rows).normal(size=(rows, 2))
    found = alone(np.vstack([points, [[15, 0], [1e6, 1e6]]]))
    assert (found[-2:].all(), found[:-2].mean() < 0.02) == (True, True)


def test_a_rare_pair_of_ratings_is_not_lone():
    ratings = np.random.default_rng(0).integers(1, 6, (130, 2))
    assert list(np.flatnonzero(alone(np.vstack([ratings, [40.0, 3]])))) == [130]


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
