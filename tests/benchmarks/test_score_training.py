import json

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.metrics import adjusted_rand_score

from benchmarks.training.__main__ import model_text
from benchmarks.training.descent import Schedule, descend, initial_weights, loss_and_gradient
from benchmarks.training.examples import described_pool, example, scales
from benchmarks.training.folds import train
from benchmarks.training.pools import GENERATORS, Source, pool, table
from benchmarks.training.real import origin
from benchmarks.training.targets import targets, wallace
from clusterboard.metrics.score.estimate import model
from clusterboard.metrics.score.network import harmonic_mean


@pytest.fixture(scope="module")
def pools():
    return {s: described_pool(s, pool(s)) for s in (Source("wide_clouds", 1), Source("apart", 9))}


@pytest.fixture(scope="module")
def examples(pools):
    return [example(p, scales([p.clusters]), scales([p.whole])) for p in pools.values()]


def test_generators_are_seeded():
    for generator in GENERATORS:
        X, _, truth = table(source := Source(generator.__name__, 0))
        assert np.isfinite(X).all()
        assert truth.max() >= 1
        np.testing.assert_array_equal(X, table(source)[0])


def test_related_tables_have_one_origin():
    assert origin("banking12") == origin("banking40") != origin("banknote_authentication")
    assert origin("wdbc") == origin("breast_cancer_wisconsin_prognostic")


def test_the_harmonic_mean_of_the_wallace_coefficients_is_the_ari():
    rng = np.random.default_rng(0)
    truth = rng.integers(-1, 4, 300)
    labels = np.where(rng.random(300) < 0.6, truth // 2, rng.integers(-1, 5, 300))
    apart = np.where(labels < 0, 10 + np.arange(300), labels)
    expected = adjusted_rand_score(truth[truth >= 0], apart[truth >= 0])
    assert harmonic_mean(wallace(labels, truth)) == pytest.approx(expected)


def test_a_spare_cluster_costs_more_than_its_pairs():
    truth = np.repeat([0, 1], 500)
    assert targets(truth, truth) == pytest.approx([1, 1])
    assert targets(np.append(truth[:-1], 2), truth) == pytest.approx([1, 0.93], abs=0.005)


def test_the_gradient_matches_finite_differences(examples):
    rng = np.random.default_rng(0)
    case = examples[0]._replace(targets=examples[0].targets.astype(float))
    weights = {n: w.astype(float) for n, w in initial_weights(rng, case.inputs).items()}
    gradient = loss_and_gradient(weights, case)[1]
    for name, values in weights.items():
        step = 1e-7 * rng.normal(size=values.shape)
        up, down = (loss_and_gradient(weights | {name: values + s}, case)[0] for s in (step, -step))
        assert (up - down) / 2 == pytest.approx((gradient[name] * step).sum(), rel=1e-3)


def test_descent_lowers_the_loss(examples):
    start = initial_weights(np.random.default_rng(0), examples[0].inputs)
    before, after = (
        sum(loss_and_gradient(weights, case)[0] for case in examples)
        for weights in (
            start,
            descend(np.random.default_rng(0), start, examples, Schedule(300, 4e-3, 0)),
        )
    )
    assert after < before / 2


def test_training_writes_a_model_of_the_shipped_form_with_its_record(pools):
    with parallel_config("sequential"):
        written, shipped = json.loads(model_text(*train(pools, {}))), model()
    assert written["record"]["generated_tables"] == 1
    figures = written["record"]["validation"]["generated"]
    assert figures["best"] >= max(figures["picked"], figures["random"])
    assert list(written["clusters"]) == list(shipped.clusters)
    assert list(written["whole"]) == list(shipped.whole)
    for name, values in shipped.networks[0].items():
        assert np.shape(written["networks"][0][name]) == values.shape
