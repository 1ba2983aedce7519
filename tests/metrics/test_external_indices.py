from itertools import permutations

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn import metrics as sk

from clusterboard.geometry.partitions import canonical
from clusterboard.metrics import external
from clusterboard.metrics.external import adjusted_rand, external_indices


def singletons(labels):
    return np.where(labels < 0, labels.max() + 1 + np.arange(len(labels)), labels)


def indices(labels, *references):
    return external_indices(canonical(labels), [canonical(truth) for truth in references])


def case(seed):
    rng = np.random.default_rng(seed)
    n, classes, k = rng.choice([15, 80, 600]), rng.integers(2, 5), rng.integers(2, 6)
    truth = rng.permutation(np.arange(n) % classes)
    labels = np.where(rng.random(n) < rng.random(), truth % k, rng.integers(k, size=n))
    labels[rng.random(n) < 0.3 * (seed % 2)] = -1
    truth[rng.random(n) < 0.2 * (seed % 3 == 0)] = -1
    return labels, truth


@pytest.mark.parametrize("seed", range(24))
def test_against_scikit_learn_and_brute_force(seed, monkeypatch):
    if seed % 4 < 2:
        monkeypatch.setattr(external, "_DENSE_CELLS", 0)
    labels, truth = case(seed)
    found = indices(labels, truth)
    labels, truth = labels[truth >= 0], truth[truth >= 0]
    split = singletons(labels)
    table = np.array([[np.sum((truth == t) & (labels == c)) for c in range(5)] for t in set(truth)])
    sizes = np.array([np.sum(truth == t) for t in set(truth)])
    k = len(sizes)
    matchings = np.array([table[range(k), match] for match in permutations(range(5), k)])
    entropies = entropy(sizes) + entropy(np.bincount(split))
    assert found == pytest.approx(
        {
            "ari": sk.adjusted_rand_score(truth, split),
            "ari_first": sk.adjusted_rand_score(truth, split),
            "ami": sk.adjusted_mutual_info_score(truth, split),
            "nmi": sk.normalized_mutual_info_score(truth, split),
            "homogeneity": sk.homogeneity_score(truth, split),
            "completeness": sk.completeness_score(truth, split),
            "v_measure": sk.v_measure_score(truth, split),
            "fowlkes_mallows": sk.fowlkes_mallows_score(truth, split),
            "variation_of_information": entropies - 2 * sk.mutual_info_score(truth, split),
            "purity": table.max(axis=0).sum() / len(truth),
            "matched_accuracy": matchings.sum(axis=1).max() / len(truth),
            "nca": ((matchings / sizes).mean(axis=1).max() - 1 / k) / (1 - 1 / k),
        },
        abs=1e-10,
    )


@pytest.mark.parametrize("seed", range(12))
def test_adjusted_rand_makes_singletons_of_both_sides_noise(seed):
    a, b = case(seed)
    expected = sk.adjusted_rand_score(singletons(a), singletons(b))
    assert adjusted_rand(a, b) == pytest.approx(expected, abs=1e-14)
    assert adjusted_rand(b * 10**9, a.astype(np.int8)) == adjusted_rand(a, b)


def test_adjusted_rand_of_trivial_and_mismatched_labellings():
    assert adjusted_rand([0, 0, 0], ["a", "a", "a"]) == 1
    assert adjusted_rand([-1, -1, -1], [0, 1, 2]) == 1
    assert adjusted_rand([0, 0, 0], [-1, -1, -1]) == 0
    with pytest.raises(ValueError, match="differ in length"):
        adjusted_rand([0, 1], [0])


def test_all_indices_use_the_best_matching_reference():
    labels, coarse, useless = np.arange(40) // 10, np.arange(40) // 20, np.zeros(40, dtype=int)
    first = sk.adjusted_rand_score(coarse, labels)
    assert indices(labels, coarse, labels) == indices(labels, labels) | {"ari_first": first}
    found = indices(labels, useless, labels)
    assert found["ari"] == 1
    assert "under two classes" in found["ari_first"]


def test_undefined_indices_have_reasons():
    truth = np.arange(12) // 6
    one, noise = indices(np.zeros(12, dtype=int), truth), indices(np.full(12, -1), truth)
    assert (one["ari"], one["completeness"]) == (0, "there is only one cluster")
    assert (noise["purity"], noise["fowlkes_mallows"]) == (0, "no two rows share a cluster")
    for useless in (np.zeros(12, dtype=int), np.arange(12), np.full(12, -1)):
        assert all(isinstance(outcome, str) for outcome in indices(truth, useless).values())


def test_ami_of_large_clusters():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=50_000)
    labels = np.where(rng.random(50_000) < 0.02, truth, rng.integers(12, size=50_000))
    expected = sk.adjusted_mutual_info_score(truth, labels)
    assert indices(labels, truth)["ami"] == pytest.approx(expected, abs=1e-11)


def test_a_million_rows_with_noise_equal_the_same_with_singletons():
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=1_000_000)
    labels = np.where(rng.random(len(truth)) < 0.2, -1, truth)
    noisy, split = indices(labels, truth), indices(singletons(labels), truth)
    for name in ("ari", "ami", "nmi", "variation_of_information", "matched_accuracy"):
        assert noisy[name] == pytest.approx(split[name], rel=1e-10)
    assert noisy["ari"] == pytest.approx(sk.adjusted_rand_score(truth, singletons(labels)))
    assert (noisy["purity"], split["purity"]) == (np.mean(labels >= 0), 1)
