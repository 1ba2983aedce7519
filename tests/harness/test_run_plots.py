from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA

from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space
from clusterboard.harness.figures import raster
from clusterboard.harness.figures.colours import DISTINCT, NOISE_COLOUR, PALETTE, cluster_colours
from clusterboard.harness.figures.projection import Projection, silhouette_bars, view_limits
from clusterboard.harness.figures.run_plots import RunPlotter
from clusterboard.harness.records import Fit

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def mask(png, colour):
    pixels = np.asarray(Image.open(BytesIO(png)).convert("RGB"))
    return (pixels == list(bytes.fromhex(colour[1:]))).all(axis=2)


def lab(colour, vision):
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    x, y, z = np.cbrt(to_xyz @ np.clip(vision @ linear, 0, 1) / to_xyz.sum(axis=1))
    return np.array([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
def test_the_first_colours_and_noise_differ_for_colour_blind_readers(vision):
    seen = [lab(colour, np.array(VISION[vision])) for colour in (*DISTINCT, NOISE_COLOUR)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 10


def test_a_cluster_keeps_its_colour_when_the_others_merge_and_it_is_renumbered():
    X, groups = make_blobs([200, 150, 120, 100, 80], 3, random_state=3)
    space, fine = Space(X), canonical(groups)
    coarse = canonical(np.where(groups >= 3, 3, groups))
    assert (fine != coarse)[groups == 1].all()
    before, after = (np.array(cluster_colours(space, labels))[labels] for labels in (fine, coarse))
    assert (before == after)[groups < 3].all()


@pytest.mark.parametrize("k", [2, 10, len(PALETTE)])
def test_no_two_clusters_share_a_colour(k):
    rng = np.random.default_rng(k)
    colours = cluster_colours(Space(rng.normal(size=(300, 2))), canonical(rng.integers(-1, k, 300)))
    assert len(set(colours)) == k + 1
    assert colours[-1] == NOISE_COLOUR


@pytest.mark.parametrize("shape", [(80, 6), (10, 40)])
def test_the_projection_is_scikit_learns(shape):
    X = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1) + 1e6
    view, oracle = Projection(Space(X)), PCA(3, svd_solver="full").fit(X)
    np.testing.assert_allclose(view.shares[:3], oracle.explained_variance_ratio_)
    np.testing.assert_allclose(view.place(X), oracle.transform(X), atol=1e-6)


def test_clusters_and_noise_are_drawn_where_they_lie():
    X = np.random.default_rng(0).normal(size=(300, 2)) + np.repeat([-20, 0, 20], 100)[:, None] * [
        1,
        0,
    ]
    space, labels = Space(X), np.repeat([0, -1, 1], 100)
    png = RunPlotter(space).plots(Fit(labels), None)["pca.png"]
    left, right, grey = (
        np.nonzero(mask(png, colour))[1] for colour in cluster_colours(space, labels)
    )
    assert left.max() < grey.min() < grey.max() < right.min()


def test_silhouette_bars_fall_within_each_cluster_and_noise_is_last():
    values, labels = np.array([0.0, -1, 0.5, 1, 0.25, -0.5]), np.array([-1, 0, 1, 1, 0, 1])
    widths, owners = silhouette_bars(values, labels, 6)
    assert widths.tolist() == [0.25, -1, 1, 0.5, -0.5, 0]
    assert owners.tolist() == [0, 0, 1, 1, 1, -1]


def test_the_silhouette_plot_shows_the_scored_rows_at_their_values():
    space, labels = Space(np.arange(40.0).reshape(20, 2)), np.repeat([0, 1], 10)
    fit = Fit(labels, silhouettes=np.array([0.5, 0.5, 0.5, -1.0]))
    png = RunPlotter(space).plots(fit, np.array([0, 1, 2, 15]))["silhouette.png"]
    first, second = (mask(png, colour) for colour in cluster_colours(space, labels)[:2])
    assert first.any(axis=1).sum() / second.any(axis=1).sum() == pytest.approx(3, rel=0.02)
    assert first.sum(axis=1).max() / second.sum(axis=1).max() == pytest.approx(0.5, rel=0.02)


def test_a_lone_row_among_many_is_drawn():
    X = np.random.default_rng(0).normal(size=(50_000, 2))
    labels = np.zeros(len(X), dtype=np.int64)
    labels[123] = 1
    view = Projection(Space(X))
    assert 123 not in view.rows
    assert 123 in view.drawn(labels)


def test_one_far_row_does_not_squeeze_the_view():
    assert view_limits(np.append(np.linspace(0, 1, 500), 1e9))[1] < 3


@pytest.mark.parametrize("d", [1, 2, 300])
@pytest.mark.parametrize("spread", [0, 1e-12, 1, 1e12])
def test_any_partition_gets_both_plots_whatever_was_plotted_before(d, spread):
    X = np.random.default_rng(0).normal(size=(120, d)) * spread
    plotter = RunPlotter(Space(X))
    fits = [
        Fit(np.full(120, -1)),
        Fit(np.zeros(120, dtype=np.int64), landmarks=X[:1] + 1e15),
        Fit(np.arange(120), landmarks=X),
        Fit(np.arange(120) % 50, silhouettes=np.linspace(-1, 1, 120)),
    ]
    for fit in fits:
        plots = plotter.plots(fit, None)
        assert plots == RunPlotter(Space(X)).plots(fit, None)
        sizes = {name: Image.open(BytesIO(png)).size for name, png in plots.items()}
        assert sizes == dict.fromkeys(["pca.png", "silhouette.png"], (raster.WIDTH, raster.HEIGHT))
