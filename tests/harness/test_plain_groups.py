"""Where the groups lie far apart, the default sweep's winner is exactly those groups."""

from contextlib import closing
from itertools import count as counter

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.sweep import sweep_in_memory
from clusterboard.harness.workers import open_executor


@pytest.fixture(scope="module")
def winner(tmp_path_factory):
    """Sweeps a table, and gives the winner's labels and the verdict. One worker serves all."""
    folder, numbers = tmp_path_factory.mktemp("tables"), counter()

    def sweep(X, overrides=("trust=false",)):
        file = folder / f"table{next(numbers)}.parquet"
        pd.DataFrame(X).add_prefix("x").to_parquet(file)
        standings = sweep_in_memory(resolve(Request([file], overrides, workers=1)), executor)
        (name,) = standings.datasets
        return standings.fit(standings.winner(name)).labels, standings.summary.verdicts[name].trust

    with closing(open_executor(resolve(Request(workers=1)))) as executor:
        yield sweep


def groups(seed, rows, columns, count, repeats=1, rare=0.0, flags=0):
    """Normal groups whose centres are at least 12 standard deviations apart, in random order."""
    rng = np.random.default_rng(seed)
    few = round(rare * rows)
    truth = np.append(np.arange(rows - few) % (count - bool(few)), np.full(few, count - 1))
    if columns < 3:
        side = int(np.ceil(count ** (1 / columns))) + 1
        centres = rng.permutation(np.indices((side,) * columns).reshape(columns, -1).T)[:count]
    else:
        centres = rng.normal(size=(count, columns))
    gap = rng.uniform(12, 30) * max(1, columns / 8) ** 0.5
    X = (centres * gap / pdist(centres).min())[truth] + rng.normal(size=(rows, columns))
    X = np.hstack([X, rng.random((rows, flags)) < np.resize([0.5, 0.01, 0.2], flags)])
    order = rng.permutation(rows * repeats) % rows
    return X[order], truth[order]


def drawn(seed):
    rng = np.random.default_rng([seed, 1])
    rows, columns, count = np.exp(rng.uniform(np.log([12, 1, 2]), np.log([2000, 500, 61])))
    rows, columns, count = int(rows), int(columns), int(min(count, max(3, rows / 6)))
    twists = [{}, {"repeats": 10 if rows < 300 else 2}, {"flags": 3}, {"rare": 0.01 * (rows > 600)}]
    return groups(seed, rows, columns, count, **twists[seed % 4])


def assert_exact(winner, X, truth):
    labels = winner(X)[0]
    assert (labels.min(), labels.max()) == (0, truth.max())
    assert adjusted_rand_score(truth, labels) == 1


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("shape", "twist"),
    [
        ((12, 2, 3), {}),
        ((100, 2, 4), {"repeats": 10}),
        slow((18, 2, 3), {}),
        slow((12, 1, 2), {}),
        slow((12, 500, 2), {}),
        slow((1000, 5, 2), {"rare": 0.04}),
        slow((2000, 5, 2), {"rare": 0.005}),
        slow((2000, 2, 4), {"rare": 0.005}),
        slow((600, 1, 12), {}),
        slow((600, 4, 3), {"flags": 3}),
        slow((1200, 384, 12), {}),
        slow((2000, 384, 40), {}),
        slow((1200, 2, 60), {}),
        slow((20_000, 3, 5), {"rare": 0.01}),
    ],
    ids=str,
)
def test_the_winner_is_exact_at_the_extremes(winner, shape, twist):
    assert_exact(winner, *groups(0, *shape, **twist))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_winner_is_exact_on_any_such_table(winner, seed):
    assert_exact(winner, *drawn(seed))


@pytest.mark.slow
def test_rows_drawn_many_times_are_not_clusters(winner):
    X, truth = groups(0, 50, 2, 4)
    draws = np.random.default_rng(0).integers(50, size=5000)
    assert_exact(winner, X[draws], truth[draws])


@pytest.mark.slow
def test_the_verdict_is_clear_only_over_the_right_winner(winner):
    X, _ = groups(0, 300, 3, 3)
    assert winner(X, ["algorithm=kmeans"])[1]["evidence"] == "clear"
    trust = winner(X, ["algorithm=kmeans", "n_clusters=7"])[1]
    assert (trust["structure"], trust["evidence"]) == ("clear", "weak")
    assert len(trust["doubts"]) == 2
