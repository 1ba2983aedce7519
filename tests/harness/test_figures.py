import json
import pickle
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from rich.cells import cell_len
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from clusterboard.harness.config.settings import Limits, Measure
from clusterboard.harness.errors import UserError
from clusterboard.harness.figures.captions import shorten
from clusterboard.harness.figures.catalogue import (
    DATA_FIGURES,
    NAMES,
    RESULT_FIGURES,
    data_figures,
    export_figures,
    result_figures,
)
from clusterboard.harness.figures.entries import scan
from clusterboard.harness.figures.projection import drawing_space
from clusterboard.harness.figures.sheet import styled
from clusterboard.harness.leaderboard.summary import Rules
from clusterboard.harness.output.wording import percent
from tests.small_sweep import AWKWARD_NAMES, blobs, plan, sweep

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def findings():
    dataset = blobs(d=12, k=3, spread=3.0)
    dataset.X[0, 0] = 60
    return sweep(dataset, plan(radii=(0.01, 2.0, 2.4), scales=(2.0, 9.0)), ("score", "dunn"))


def draw(findings, name):
    space = drawing_space(findings.dataset, findings.scoring_scaler)
    with styled("svg"):
        if name in DATA_FIGURES:
            return DATA_FIGURES[name].drawing(findings.dataset, space)
        return RESULT_FIGURES[name].drawing(findings, space)


def texts(findings, name):
    return [text.get_text() for text in draw(findings, name).figure.texts]


def entry_labels(findings):
    return [findings.fits[run].labels for run in findings.leaderboard["run_id"]]


@pytest.mark.parametrize(
    ("format", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")]
)
def test_every_figure_is_exported(findings, tmp_path, format, start):
    paths = export_figures(findings, tmp_path / "new", format)
    assert [path.name for path in paths] == [f"{name}.{format}" for name in NAMES]
    assert all(path.read_bytes().startswith(start) for path in paths)


def test_a_wrong_name_or_format_is_refused_before_anything_is_written(findings, tmp_path):
    with pytest.raises(UserError, match=r"no figure 'scre'.*scree"):
        export_figures(findings, tmp_path / "new", "svg", ["pca", "scre"])
    with pytest.raises(UserError, match="png, svg, pdf"):
        export_figures(findings, tmp_path / "new", "bmp")
    assert not (tmp_path / "new").exists()


def test_the_parts_make_up_the_whole_under_any_matplotlib_settings(findings):
    whole = result_figures(findings)
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        parts = [picture for part in range(3) for picture in result_figures(findings, part, 3)]
    assert sorted(pickle.loads(pickle.dumps(parts)), key=lambda picture: picture.order) == whole


def test_figures_that_do_not_apply_are_left_out():
    lone = sweep(blobs(d=1, labelled=False), [("kmeans", {"k": 3})])
    pictures = data_figures(lone.dataset, "standard") + result_figures(lone)
    names = {picture.name for picture in pictures}
    assert names == {"histograms", "silhouette"}


def test_no_winner_is_drawn_when_nothing_is_eligible():
    noise = sweep(blobs(), [("dbscan", {"eps": 1e-6, "min_samples": 5})])
    assert [picture.name for picture in result_figures(noise)] == ["k_distance"]


@pytest.mark.parametrize(
    ("dataset", "configurations"),
    [
        (blobs(d=6, k=6, names=AWKWARD_NAMES), plan(scales=())),
        (blobs(60, d=300, names=AWKWARD_NAMES), plan(scales=())),
        (blobs(500, d=2, k=50, spread=0.1), plan(ks=(10, 50), scales=(), k=50)),
    ],
    ids=["names", "300 features", "50 clusters"],
)
def test_no_text_is_clipped_or_overlaps(dataset, configurations):
    awkward = sweep(dataset, configurations)
    for name in NAMES:
        if (drawing := draw(awkward, name)) is None:
            continue
        with styled("svg"):
            boxes = [text.get_window_extent() for text in drawing.figure.texts if text.get_text()]
        page = drawing.figure.bbox.padded(1)
        assert all(page.contains(*box.min) and page.contains(*box.max) for box in boxes), name
        ends = np.array([box.padded(-1.5).extents for box in boxes])
        overlaps = (ends[:, None, :2] < ends[:, 2:]) & (ends[:, None, 2:] > ends[:, :2])
        assert overlaps.all(axis=2).sum() == len(boxes), name


def test_users_names_stay_text_in_an_svg():
    pictures = data_figures(blobs(d=6, k=6, names=AWKWARD_NAMES), "standard")
    written = {text for picture in pictures for text in ElementTree.XML(picture.svg).itertext()}
    assert {*AWKWARD_NAMES[:2], "bell  and break & </text>"} <= written


def test_constant_columns_and_two_rows_are_drawn():
    dataset = replace(blobs(2, d=3, k=2), X=np.array([[1.0, 5, 5], [2, 5, 5]]))
    pictures = data_figures(dataset, "standard")
    assert {"correlations", "scalers"} <= {picture.name for picture in pictures}
    assert "components" not in {picture.name for picture in pictures}  # Both rows are lone.
    assert not any(b"nan" in picture.svg.split(b"<image")[0] for picture in pictures)


def test_the_contingency_table_counts_rows(findings):
    pairs = np.column_stack([entry_labels(findings)[0], findings.dataset.references[0]])
    counts = np.unique(pairs, axis=0, return_counts=True)[1]
    *written, _, _ = (int(text) for text in texts(findings, "contingency") if text.isdigit())
    assert sorted(written) == sorted(counts)


def test_agreement_counts_each_noise_row_as_its_own_cluster(findings):
    partitions = [np.where(p < 0, -1 - np.arange(len(p)), p) for p in entry_labels(findings)]
    assert min(map(min, partitions)) < -1
    expected = [f"{adjusted_rand_score(a, b):z.2f}" for a in partitions for b in partitions]
    assert texts(findings, "agreement")[2 * len(partitions) : -2] == expected


def test_the_k_distance_curve_is_scikit_learns(findings):
    X = drawing_space(findings.dataset, "standard").X
    expected = np.sort(NearestNeighbors(n_neighbors=5).fit(X).kneighbors(X)[0][:, -1])
    np.testing.assert_allclose(
        draw(findings, "k_distance").figure.axes[0].lines[0].get_ydata(), expected
    )


def test_the_pareto_front_is_joined_in_order(findings):
    runs = findings.runs.iloc[:3].assign(
        score=[3, 1, 2], dunn=[1, 1, 3], pareto=[True, False, True]
    )
    front = draw(replace(findings, runs=runs), "pareto").figure.axes[0].lines[1].get_xydata()
    assert front.tolist() == [[2, 3], [3, 1]]


def test_a_scan_passes_through_the_entrys_own_run(findings):
    tried = [
        {"k": 2, "linkage": "ward"},
        {"k": 3, "linkage": "ward"},
        {"k": 3, "linkage": "single"},
    ]
    runs = findings.runs.iloc[:3].assign(params=list(map(json.dumps, tried)), score=[0.3, 0.2, 0.9])
    scanned = scan(replace(findings, runs=runs), runs.iloc[0], "k")
    assert scanned["score"].to_dict() == {2: 0.3, 3: 0.2}


def test_an_ineligible_trial_is_never_the_best_so_far(findings):
    runs = findings.runs[findings.runs["algorithm"] == "dbscan"]
    runs = runs.assign(score=[0.2, 0.9, 0.3], eligible=[True, False, True])
    best = draw(replace(findings, runs=runs), "history").figure.axes[0].lines[1]
    assert list(best.get_ydata()) == [0.2, 0.2, 0.3]


def test_a_users_own_scaler_and_objective_are_drawn_around(findings):
    own = {"scaler": "mine", "my_index": 0.5}
    changed = replace(
        findings,
        scoring_scaler="mine",
        rules=Rules(
            ("my_index",), Limits(), {**findings.rules.measures, "my_index": Measure(1, False)}
        ),
        runs=findings.runs.assign(**own),
        leaderboard=findings.leaderboard.assign(**own),
    )
    names = {picture.name for picture in result_figures(changed)}
    assert {"silhouette", "history", "agreement"} <= names
    assert "k_distance" not in names


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_shortened_name_fits_and_keeps_both_ends(name):
    short = shorten(name, 12)
    assert cell_len(short) <= 12
    assert (short[0], short[-1]) == (name[0], name[-1])


def test_a_share_is_none_or_all_only_if_it_is():
    assert list(map(percent, [0, 1e-4, 0.5, 0.9999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]
