import json

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons

from clusterboard.geometry.space import Space
from clusterboard.metrics.catalogue import METRICS, SCORE_PARTS
from clusterboard.metrics.score import MODEL_FILE
from clusterboard.metrics.score.density import density_traits
from clusterboard.metrics.score.estimate import model
from clusterboard.metrics.score.shape import shape_traits
from clusterboard.metrics.score.sketch import ROWS, sketch
from clusterboard.metrics.score.traits import describe
from clusterboard.metrics.scorer import Scorer

X, TRUTH = make_blobs(400, centers=[[0, 0], [8, 0], [0, 8], [8, 8]], random_state=0)
NAMES = ["score", "cohesion", "separation"]


def parts(X, labels):
    values = Scorer(Space(X)).score([labels], NAMES)[0].values
    return np.array([values[name] for name in NAMES])


def kmeans(X, k):
    return KMeans(k, n_init=1, random_state=0).fit_predict(X)


def test_the_parts_say_what_is_wrong():
    assert parts(X, TRUTH).min() > 0.9
    _, cohesion, separation = parts(X, TRUTH // 2)
    assert cohesion < 0.6 < 0.85 < separation
    _, cohesion, separation = parts(X, kmeans(X, 8))
    assert separation < 0.7 < 0.85 < cohesion


def test_score_is_the_harmonic_mean_of_its_parts():
    score, cohesion, separation = parts(X, kmeans(X, 6))
    assert score == pytest.approx(2 / (1 / cohesion + 1 / separation))
    assert set(SCORE_PARTS) <= METRICS.keys()


@pytest.mark.parametrize(
    "data",
    [
        make_moons(500, noise=0.06, random_state=1),
        make_circles(500, noise=0.04, factor=0.5, random_state=1),
        make_blobs(600, n_features=50, centers=6, cluster_std=4, random_state=1),
    ],
)
def test_the_truth_beats_other_partitions(data):
    X, truth = data
    rng = np.random.default_rng(0)
    rivals = [kmeans(X, k) for k in (2, 3, 4, 10, 20)]
    rivals += [rng.permutation(truth), np.where(rng.random(len(X)) < 0.3, -1, truth)]
    assert parts(X, truth)[0] > max(parts(X, labels)[0] for labels in rivals)


def test_splitting_off_outliers_scores_low():
    points = np.vstack([X, [[60, 60], [61, 60], [60, 62]]])
    assert parts(points, np.arange(403) >= 400)[0] < 0.2


def test_origin_unit_order_and_constant_columns_do_not_matter():
    labels, order = kmeans(X, 6), np.random.default_rng(0).permutation(len(X))
    expected = pytest.approx(parts(X, labels), rel=1e-6)
    assert parts(X * 1e-100, labels) == expected
    assert parts(X + 1e6, labels) == expected
    assert parts(X[order], labels[order]) == expected
    assert parts(np.column_stack([X, np.ones(len(X))]), labels) == expected


@pytest.mark.parametrize(("rows", "step"), [(60, 1e-9), (400, 2), (7000, 1e-9), (7000, 0.5)])
def test_repeating_and_shuffling_the_rows_changes_nothing(rows, step):
    points = make_blobs(rows, 3, cluster_std=3, random_state=0)[0] // step
    labels, order = kmeans(points, 4), np.random.default_rng(0).permutation(3 * rows) % rows
    assert parts(points[order], labels[order]) == pytest.approx(parts(points, labels), rel=1e-6)


def test_copies_count_only_where_rows_must_coincide():
    draws = np.random.default_rng(0).integers(50, size=3000)
    assert parts(X[draws], TRUTH[draws]) == pytest.approx(parts(X[:50], TRUTH[:50]))
    assert len(sketch(Space(X // 2)).rows) == len(X)


def test_a_flag_that_goes_with_nothing_makes_no_cluster():
    flag = np.arange(len(X)) % 40 == 0
    points = np.column_stack([X / X.std(axis=0), flag / flag.std()])
    assert parts(points, TRUTH) == pytest.approx(parts(points[:, :2], TRUTH), abs=0.02)
    assert parts(points, np.where(flag, 4, TRUTH))[0] < parts(points, TRUTH)[0] - 0.02
    assert parts(points, flag)[0] < 0.2


def test_the_last_bits_break_no_ties_on_a_grid():
    grid = np.indices((20, 20)).reshape(2, -1).T / 10
    noisy = grid * (1 + 1e-15 * np.random.default_rng(0).normal(size=grid.shape))
    labels = kmeans(grid, 3)
    assert parts(noisy, labels) == pytest.approx(parts(grid, labels), rel=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(3, 1), (4, 2), (12, 300), (60, 1), (300, 25), (900, 2)])
@pytest.mark.parametrize("levels", [1, 2, 1000])
def test_it_is_defined_on_awkward_tables(shape, levels):
    rng = np.random.default_rng(0)
    points, n = rng.integers(levels, size=shape).astype(float), shape[0]
    for labels in (np.arange(n) % 2, np.arange(n) // 2, np.append([0, 0, 1], np.full(n - 3, -1))):
        found = parts(points, labels)
        assert ((found >= 0) & (found <= 1)).all()


def test_large_tables_are_sketched():
    points, truth = make_blobs(100_000, centers=[[0, 0], [8, 0], [0, 8]], random_state=0)
    rows = sketch(Space(points)).rows
    assert len(rows) == ROWS
    assert parts(points, truth)[0] > 0.9
    assert parts(points, np.arange(len(points)) == np.setdiff1d(range(99), rows)[0])[0] == 0


def test_the_model_reads_exactly_the_traits():
    traits = describe(outline := sketch(Space(X)), TRUTH[outline.rows])
    assert (list(traits.clusters), list(traits.whole)) == tuple(map(list, model()[:2]))


def test_noise_joins_the_cluster_around_it():
    outline = sketch(Space(X))
    truth = TRUTH[outline.rows]
    labels = np.where(np.arange(len(X)) % 5, truth, -1)
    filled, traits = density_traits(outline, labels, np.bincount(labels + 1)[1:])
    np.testing.assert_array_equal(filled, truth)
    assert traits["kept"].mean() == pytest.approx(0.8)


def test_gaps_and_splits_match_theory():
    rng = np.random.default_rng(0)
    normal, uniform = rng.normal(size=20_000), 6 + rng.uniform(-(3**0.5), 3**0.5, 20_000)
    points, sizes = np.append(normal, uniform)[:, None], np.array([20_000, 20_000])
    traits = shape_traits(points, np.repeat([0, 1], sizes), sizes)
    assert traits["first_split"] == pytest.approx([2 / np.pi, 3 / 4], abs=0.02)
    assert np.exp(traits["fisher_gap"]) - 0.2 == pytest.approx([3, 3], abs=0.05)


def test_the_model_records_how_it_did_on_held_out_tables():
    validation = json.loads(MODEL_FILE.read_bytes())["record"]["validation"]
    assert validation.keys() == {"numeric", "mixed", "embeddings", "generated"}
    assert all(each["random"] < each["picked"] < each["best"] for each in validation.values())
