import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale, scale
from stepmix.stepmix import StepMix

from clusterboard.algorithms.latent_classes import LatentClasses
from clusterboard.algorithms.variables import find_variables

LEVELS = (3, 2, 5, 4, 2, 3)


def survey(n, seed=0):
    """Three classes, their answers as codes, and one number."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    shares = [rng.dirichlet(np.full(count, 0.7), 3) * 0.9 + 0.1 / count for count in LEVELS]
    codes = np.column_stack([rng.multinomial(1, p[truth]).argmax(axis=1) for p in shares])
    return truth, codes, 50 + 10 * rng.normal(truth)[:, None]


def indicators(codes):
    return np.hstack([np.eye(count)[column] for column, count in zip(codes.T, LEVELS, strict=True)])


@pytest.mark.parametrize("with_number", [False, True])
def test_the_fit_is_that_of_stepmix(with_number):
    _, codes, number = survey(3000)
    parts = {"answers": {"model": "categorical", "n_columns": len(LEVELS)}}
    if with_number:
        parts["number"] = {"model": "gaussian_tied", "n_columns": 1}
    table, X = (np.hstack([left, number[:, :with_number]]) for left in (codes, indicators(codes)))
    theirs = StepMix(3, measurement=parts, abs_tol=1e-7, n_init=2, random_state=0, progress_bar=0)
    theirs.fit(table)
    ours = LatentClasses(3, random_state=0).fit(X)
    # Our one added row in each class costs a little likelihood.
    assert ours.log_likelihood_ == pytest.approx(3000 * theirs.score(table), abs=1)
    probabilities = theirs.predict_proba(table)
    difference = (
        ours.memberships_[:, np.argsort(ours.weights_)]
        - probabilities[:, np.argsort(probabilities.sum(axis=0))]
    )
    assert np.abs(difference).mean() < 0.01


def test_one_class_has_the_likelihood_and_parameters_of_independent_variables():
    _, codes, number = survey(200)
    model = LatentClasses(1).fit(np.hstack([number, indicators(codes)]))
    likelihood = sum(np.log(np.bincount(column)[column] / 200).sum() for column in codes.T)
    likelihood += norm.logpdf(number, number.mean(), number.std()).sum()
    parameters = sum(LEVELS) - len(LEVELS) + 2
    assert model.diagnostics()["bic"] == pytest.approx(parameters * np.log(200) - 2 * likelihood)


def test_scaling_and_a_left_out_level_change_nothing():
    _, codes, number = survey(400)
    X = np.hstack([indicators(codes), number])
    expected = LatentClasses(3, random_state=0).fit(X)
    for other in scale(X), minmax_scale(X), X * 1e-9 + 1, np.delete(X, [2, 4], axis=1):
        model = LatentClasses(3, random_state=0).fit(other)
        assert adjusted_rand_score(model.labels_, expected.labels_) > 0.98
        assert_allclose(model.predict_proba(other[:7]), model.memberships_[:7])


@pytest.mark.parametrize(
    ("rows", "starts", "gapped"),
    [
        (["10010", "01001", "00110"], [0, 3], [False, False]),
        (["1010", "0101", "0010", "0001"], [0, 2], [True, False]),
        # A rare yes never meets the next category's first level.
        (["0100", "1010", "0001", "0010"], [0, 1], [True, False]),
        (["11", "10", "01", "00"], [0, 1], [True, True]),
        # A level that no row has, and a number, between indicators.
        (["100", "001"], [0], [False]),
        (["100", "011", "020"], [0, 1], [True, True]),
        (["0", "1", "2"], [], []),
    ],
)
def test_categories_are_read_off_the_indicators(rows, starts, gapped):
    X = np.array([list(row) for row in rows], dtype=float)
    variables = find_variables(scale(X))
    assert (variables.starts.tolist(), variables.gapped.tolist()) == (starts, gapped)
    assert_array_equal(variables.encode(scale(X))[:, : variables.levels].sum(axis=1), len(starts))


def test_a_long_table_does_not_stall_where_all_classes_are_alike():
    truth, codes, number = survey(20_000, seed=1)
    model = LatentClasses(3, n_init=3, random_state=0).fit(np.hstack([indicators(codes), number]))
    assert_allclose(np.sort(model.weights_), np.sort(np.bincount(truth)) / 20_000, atol=0.02)


def test_equal_rows_are_one_class():
    assert_array_equal(LatentClasses(1).fit_predict(np.ones((5, 3))), 0)


def test_the_linear_form_gives_the_probabilities():
    _, codes, number = survey(400)
    X = scale(np.delete(np.hstack([number, indicators(codes)]), [3, 5], axis=1))
    model = LatentClasses(3, random_state=0).fit(X[:300])
    values = X[300:] @ model.coef_.T + model.intercept_
    assert_allclose(softmax(values, axis=1), model.predict_proba(X[300:]))
