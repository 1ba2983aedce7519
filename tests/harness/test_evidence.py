import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.resolve import named_scaler
from clusterboard.harness.config.settings import Scoring
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.trust.evidence import evidence
from tests.evidence_tables import CLUSTERED, STANDARD, STRUCTURELESS, workbench

SHAPES = [(100, 2), (100, 20), (150, 5), (200, 3), (300, 10)] * 2


def verdict(X):
    return evidence(workbench(np.asarray(X, dtype=float)))["structure"]


def verdicts(make, shapes):
    return [verdict(make(np.random.default_rng(seed), *shape)) for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize("kind", STRUCTURELESS)
def test_structureless_tables_show_no_evidence(kind):
    assert verdicts(STRUCTURELESS[kind], SHAPES).count("none") >= 9


@pytest.mark.parametrize("kind", CLUSTERED)
def test_separate_groups_always_show(kind):
    assert "none" not in verdicts(CLUSTERED[kind], SHAPES[:5])


@pytest.mark.parametrize(
    ("name", "expected"), [("iris", "clear"), ("wine", "weak"), ("breast_cancer", "weak")]
)
def test_real_tables(name, expected):
    assert verdict(getattr(datasets, f"load_{name}")().data) == expected


def test_copies_and_correlated_ratings_are_not_clusters():
    rng = np.random.default_rng(0)
    assert verdict(np.repeat(rng.normal(size=(100, 3)), 6, axis=0)) == "none"
    ratings = rng.normal(size=(800, 1)) + rng.normal(size=(800, 6))
    assert verdict(ratings.round().clip(-2, 2)) == "none"


def test_rounded_or_tiny_blobs_are_clusters():
    rng = np.random.default_rng(0)
    assert (
        verdict((rng.normal(size=(300, 1)) + 10 * (np.arange(300) % 2)[:, None]).round()) == "clear"
    )
    assert (
        verdict(datasets.make_blobs(30, centers=3, cluster_std=0.2, random_state=0)[0]) == "clear"
    )


def test_thin_spirals_are_not_dismissed():
    turn = np.linspace(2, 9, 100)
    arms = (turn * np.exp(1j * (turn + 2 * np.pi * np.arange(3)[:, None] / 3))).ravel()
    assert verdict(np.column_stack([arms.real, arms.imag])) != "none"


def test_an_encoded_category_is_one_discrete_column():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(500, 2)), columns=["a", "b"])
    frame["c"] = np.array(list("cdef"))[rng.integers(4, size=500)]
    table = read_dataset(frame, ReadOptions(features="all"))
    assert evidence(Workbench(table, Scoring(STANDARD)))["structure"] == "none"


@pytest.mark.parametrize(("loyalty", "expected"), [(0, "none"), (0.5, "weak")])
def test_categories_that_go_together_are_evidence(loyalty, expected):
    rng = np.random.default_rng(0)
    own, chance = rng.integers(2, size=(300, 1)), rng.integers(3, size=(300, 8))
    answers = np.array(list("abc"))[np.where(rng.random((300, 8)) < loyalty, own, chance)]
    table = read_dataset(pd.DataFrame(answers).add_prefix("q"), ReadOptions())
    assert evidence(Workbench(table, Scoring(STANDARD)))["structure"] == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "X",
    [
        np.ones((50, 3)),
        np.eye(2),
        np.arange(12.0)[:, None],
        np.outer(np.arange(200.0), [1, 2, 0]),
        np.random.default_rng(0).normal(size=(12, 3)),
        np.random.default_rng(0).normal(size=(40, 1000)),
        np.random.default_rng(0).normal(size=(200, 3)) + 1e9,
    ],
)
def test_awkward_tables_show_no_evidence(X):
    assert verdict(X) == "none"


def test_a_long_table_is_sampled_and_the_answer_repeats():
    X = datasets.make_blobs(30_000, centers=4, cluster_std=0.3, random_state=0)[0]
    found = evidence(workbench(X))
    assert found["structure"] == "clear"
    assert found["evidence_detail"].startswith("In a test on 2,000 rows")
    assert found == evidence(workbench(X))


def test_credit_cards_lose_their_evidence_when_shuffled(public_data):
    table = pd.read_csv(public_data / "files" / "CC GENERAL.csv").loc[:, "BALANCE":"TENURE"]
    X = table.dropna().to_numpy()
    assert verdict(X) != "none"
    shuffled = np.random.default_rng(0).permuted(X, axis=0)
    assert verdict(shuffled) == "none"
    robust = Scoring(named_scaler("robust", {}, None))
    found = [evidence(Workbench(workbench(rows).dataset, robust)) for rows in (X, shuffled)]
    assert [one["structure"] == "none" for one in found] == [False, True]
