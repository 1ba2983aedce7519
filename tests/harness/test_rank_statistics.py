import numpy as np
import pytest
from scipy import stats

from clusterboard.harness.compare import statistics


@pytest.mark.parametrize("k", [3, 4, 9, 40])
@pytest.mark.parametrize("digits", [0, 6])
def test_ranks_friedman_and_tau_agree_with_scipy(k, digits):
    values = (np.random.default_rng(k).normal(size=(25, k)) + np.linspace(0, 2, k)).round(digits)
    ranks = statistics.ranks(values)
    assert np.array_equal(ranks, stats.rankdata(-values, axis=1))
    expected = tuple(stats.friedmanchisquare(*values.T))
    assert statistics.friedman(ranks) == pytest.approx(expected, rel=1e-9, abs=0)
    a, b = values.T[:2]
    assert statistics.kendall_tau(a, b) == pytest.approx(stats.kendalltau(a, b).statistic)


@pytest.mark.parametrize(("n", "digits"), [(6, 9), (20, 9), (50, 9), (8, 0), (51, 9), (200, 0)])
@pytest.mark.parametrize("shift", [-0.6, 0, 0.3, 3])
def test_wilcoxon_agrees_with_scipy(n, digits, shift):
    differences = (np.random.default_rng(n).normal(size=n) + shift).round(digits)
    expected = stats.wilcoxon(differences).pvalue
    assert statistics.wilcoxon(differences) == pytest.approx(expected, rel=1e-9, abs=0)


def test_all_ties_give_no_significance():
    assert statistics.wilcoxon(np.zeros(10)) == 1
    assert statistics.friedman(np.full((10, 3), 2.0)) == (0, 1)
    assert statistics.friedman(np.array([[1.0, 2, 3], [3, 2, 1]])) == (0, 1)


def test_holm_by_hand():
    adjusted = statistics.holm(np.array([0.04, 0.01, 0.03, 0.005, 0.6, 0.7]))
    assert adjusted == pytest.approx([0.12, 0.05, 0.12, 0.03, 1, 1])


def test_the_interval_agrees_with_scipy_within_resampling_error():
    values = np.random.default_rng(0).exponential(size=(40, 1))
    expected = stats.bootstrap(values.T, np.mean, method="percentile", rng=1).confidence_interval
    assert statistics.bootstrap_interval(values)[:, 0] == pytest.approx(tuple(expected), abs=0.04)


def test_a_bar_never_joins_two_that_differ():
    different = np.zeros((5, 5), dtype=bool)
    different[0, 2] = different[:4, 4] = True
    assert statistics.cliques(different) == [(0, 1), (1, 3)]
    assert statistics.cliques(np.ones((3, 3), dtype=bool)) == []
