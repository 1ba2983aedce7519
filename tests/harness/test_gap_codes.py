"""A far, repeated code is a gap; a far value that may be real is not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.data.reader.reading import read_dataset

RANDOM = np.random.default_rng(0)
NORMAL, OTHER = RANDOM.normal(size=(2, 200))
RATINGS = RANDOM.integers(1, 6, 200)


def table(values, first):
    return pd.DataFrame({"x": np.r_[first, values[len(first) :]], "y": OTHER})


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (NORMAL, [-999] * 6),
        (NORMAL, [-99.99] * 2),
        (NORMAL, [9999] * 120),
        (np.exp(10 + NORMAL), [-999] * 6),
        (RATINGS, [98, 98, 99, 99]),
        (RATINGS, [-999, -999, 999, 999]),
        (2000 + (5 * NORMAL).round(), [-1] * 6),
        (50 + 5 * NORMAL, [-1] * 6),
    ],
)
def test_a_code_gives_the_result_of_an_empty_cell_and_is_reported(values, codes):
    coded = read_dataset(table(values, codes), ReadOptions())
    assert_array_equal(coded.X, read_dataset(table(values, [np.nan] * len(codes)), ReadOptions()).X)
    assert f"as a gap in {len(codes)} cells of x" in coded.reading["notes"][0]
    assert_array_equal(read_like(table(values, codes), coded, ReadOptions()).X, coded.X)
    assert read_dataset(table(values, codes), ReadOptions(keep_codes=True)).X[0, 0] == codes[0]


@pytest.mark.parametrize(
    ("values", "far"),
    [
        (NORMAL, [-999]),
        (NORMAL, [500] * 6),
        (NORMAL, [-50] * 6),
        (1000 + NORMAL, [0] * 60),
        (50 + 10 * NORMAL, [99] * 6),
        (RATINGS, [-1] * 6),
        ((10 + 3 * NORMAL).round(), [-1] * 6),
        (RATINGS * 0, [999] * 6),
        (RATINGS * 10 - 1, [999] * 6),
        (RATINGS % 2 * 9.99, [99.99] * 30),
        (RATINGS % 2 * 10 + 10, [99] * 30),
        (21 + NORMAL, [-80] * 30),
        (8 + 2 * NORMAL, [97, 98, 99] * 30),
    ],
    ids=[
        *("once", "no code", "negative", "zeros", "near", "scale", "tail", "two values"),
        *("prices", "free plan", "steps", "freezer", "percentages"),
    ],
)
def test_other_far_values_stay(values, far):
    assert_array_equal(read_dataset(table(values, far), ReadOptions()).X, table(values, far))


def test_a_code_that_is_sure_in_one_column_counts_in_the_others():
    frame = table(NORMAL, [-999] * 6).assign(balance=2000 * OTHER, z=NORMAL**2)
    frame.loc[10:13, "balance"] = frame.loc[20, "z"] = -999
    columns = read_dataset(frame, ReadOptions()).reading["columns"]
    assert [column["missing"] for column in columns] == [6, 0, 4, 1]


def test_a_new_row_may_bring_a_code_that_training_lacked():
    training = read_dataset(table(NORMAL, []), ReadOptions())
    new = pd.DataFrame({"x": [-999, 40], "y": 1})
    rows = read_like(new, training, ReadOptions())
    assert rows.X[:, 0].tolist() == [np.median(NORMAL), 40]
    assert "-999 as a gap in 1 cell" in rows.reading["notes"][0]
    assert read_like(new, training, ReadOptions(keep_codes=True)).X[0, 0] == -999


def test_among_many_columns_of_counts_a_few_end_at_99_by_chance():
    counts = np.random.default_rng(0).poisson(3, (30, 100))
    counts[0, :3] = 99
    assert_array_equal(read_dataset(counts, ReadOptions()).X, counts)


def test_a_new_value_is_read_alike_in_any_company():
    training = read_dataset(table(21 + NORMAL, []), ReadOptions())
    new = pd.DataFrame({"x": [-5, -999, -1234.5], "y": 1})
    right = [-5, np.median(21 + NORMAL), -1234.5]
    assert read_like(new, training, ReadOptions()).X[:, 0].tolist() == right
    assert [
        read_like(new[at : at + 1], training, ReadOptions()).X[0, 0] for at in range(3)
    ] == right
