import csv
import io

import numpy as np
import pandas as pd
import pytest

from clusterboard.geometry.globe import to_points
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.profile import standardised_means
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.writing import write_files
from tests.small_sweep import profile

HALVES = np.repeat([0, 1], 50)
GROUPS = {
    "monthly_spend": [(80, 20), (500, 80), (2000, 300)],
    "purchase_frequency": [(1.5, 0.5), (6, 1.5), (15, 3)],
    "tenure_months": [(3, 1), (18, 4), (48, 8)],
}


def test_segments_are_named_by_their_profile_and_not_their_number():
    random = np.random.RandomState(42)
    frame = pd.DataFrame(
        {
            name: np.concatenate([random.normal(*group, 100) for group in groups])
            for name, groups in GROUPS.items()
        }
    )
    dataset, labels = read_dataset(frame, ReadOptions()), np.repeat([2, 0, 1], 100)
    table = profile(dataset, labels)
    spending = [501.78436696399376, 2019.4688759301343, 77.92306965211814]
    np.testing.assert_allclose(table["monthly_spend mean"], spending)
    np.testing.assert_allclose(table.filter(like="median"), frame.groupby(labels).median())
    assert table["name"][0] == "near average"
    assert table["name"][1].count("high") == 2
    assert table["name"][2].count("low") == 2
    z = (frame - frame.mean()) / frame.std(ddof=0)
    np.testing.assert_allclose(standardised_means(dataset, labels), z.groupby(labels).mean())


def described(labels, features=(), **columns):
    return profile(read_dataset(pd.DataFrame(columns), ReadOptions(features=features)), labels)


def test_noise_comes_last_and_descriptors_show_their_mix():
    sexes = ["f", "m", "m", None, "f", "f"] * 5
    table = described(np.tile([-1, 0, 0, 0, 1, 1], 5), ("x",), x=[0, 9, 9, 9, 1, 1] * 5, sex=sexes)
    assert list(table)[:5] == ["cluster", "name", "size", "share", "distinguishing"]
    assert table.iloc[:, :3].to_numpy().tolist() == [
        [0, "high x", 15],
        [1, "low x", 10],
        [-1, "noise", 5],
    ]
    assert table["sex mix"].tolist() == ["m 67%, missing 33%", "f 100%", "f 100%"]
    assert (
        table["distinguishing"][1]
        == "x 1 against 4.83 overall; sex = f in 100% against 50% overall"
    )


@pytest.mark.parametrize(
    ("values", "name", "fact"),
    [
        (np.linspace(11_400, 92_980, 100), "low x", "x 31,600 against 52,200 overall"),
        (np.linspace(1940, 1996, 100), "early x", "x 1954 against 1968 overall"),
        (np.geomspace(1, 1e4, 100), "low x", "x typically 10 against 100 overall"),
        (np.linspace(1e6, 1e6 + 9, 100), "low x", "x 1,000,002.2 against 1,000,004.5 overall"),
        (np.append(np.linspace(0, 98, 99), 1e9), "low x", "x typically 24.5 against 49.5 overall"),
        (np.repeat([1, 0], [45, 55]), "with x", "x in 90% against 45% overall"),
        (np.repeat(["No", "Yes"], [45, 55]), "without x", "x in 10% against 55% overall"),
        (np.repeat(["a", "b", "c"], [45, 30, 25]), "x = a", "x = a in 90% against 45% overall"),
    ],
    ids=["amount", "year", "skewed", "narrow", "outlier", "flag", "yes or no", "category"],
)
def test_each_kind_of_column_is_told_in_its_own_units(values, name, fact):
    assert described(HALVES, ("x",), x=values).loc[0, ["name", "distinguishing"]].tolist() == [
        name,
        fact,
    ]


@pytest.mark.parametrize(
    ("format", "step", "expected"),
    [
        ("%d-%m-%Y", "10D", "Jan 2020 to Apr 2021"),
        ("%m/%d/%Y", "10D", "Jan 2020 to Apr 2021"),
        ("%Y-%m-%d", "D", "2020-01-03 to 2020-02-16"),
        ("%d/%m/%Y", "MS", "2020 to 2023"),
    ],
)
def test_dates_are_a_range_that_says_no_more_than_is_sure(format, step, expected):
    dates = pd.date_range("2020-01-01", periods=100, freq=step).strftime(format)
    table = described(HALVES, x=np.linspace(0, 1, 100), joined=dates)
    assert table["joined range"][0].replace("\xa0", " ") == expected


def test_no_name_comes_from_a_difference_within_noise():
    angles, radii = np.random.default_rng(0).uniform(0, 2 * np.pi, 100), 1 + 2 * HALVES
    rings = described(HALVES, x=radii * np.cos(angles), y=radii * np.sin(angles))
    assert rings["name"].tolist() == ["near average (lower spread)", "near average (higher spread)"]
    wide = read_dataset(np.random.default_rng(0).normal(size=(24, 500)), ReadOptions())
    assert set(profile(wide, np.arange(24) % 4)["distinguishing"]) == {""}


def of_kind(X, distance, **fields):
    features = tuple(f"column {at}" for at in range(X.shape[1]))
    kept = np.arange(len(X) + 1) > 0
    return Dataset("t", X, features, np.ones(X.shape[1]), kept, distance=distance, **fields)


def test_vectors_are_described_by_their_most_typical_rows():
    angles = np.array([-3, 1.1, 0, -1, 3, 17, 21.1, 20, 19, 23]) / 20
    X, ids = np.column_stack([np.cos(angles), np.sin(angles)]), pd.Series(list("-abcdefghij"))
    table = profile(of_kind(X, "cosine", ids=ids), np.repeat([0, 1], 5))
    assert table["typical"].tolist() == ["c, d, b", "h, i, g"]
    assert table["name"].tolist() == ["like row 4", "like row 9"]
    assert "column" not in table.to_csv()


def test_places_get_a_centre_and_a_radius_across_the_date_line():
    X = to_points([0] * 10, [179, -179] * 5)
    (row,) = profile(of_kind(X, "haversine"), np.zeros(10, int)).itertuples()
    assert (row.latitude, abs(row.longitude), row.radius_km) == pytest.approx((0, 180, 111.195))
    assert row.distinguishing.startswith("90% lie within 111 km of 0.00°N 180.00°")


def test_names_are_distinct_even_for_clusters_that_are_alike():
    dataset = read_dataset(np.random.default_rng(0).normal(size=(200, 2)), ReadOptions())
    assert profile(dataset, np.arange(200) % 50)["name"].is_unique
    assert profile(dataset, np.full(200, -1))["name"].tolist() == ["noise"]


def test_no_text_becomes_a_formula_and_ids_stay_as_given(tmp_path):
    risky = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    plain = ["007", "12345678901234567890", "-12", "-1.5e-3", "a-b", 'x\r=1,"\r\ny', "é"]
    frame = pd.DataFrame({"=id": risky + plain, "n": -1})
    write_files(tmp_path, {"out.csv": to_csv_text(frame).encode()})
    rows = list(csv.reader(io.StringIO((tmp_path / "out.csv").read_bytes().decode(), newline="")))
    assert rows[0] == ["'=id", "n"]
    assert rows[1:] == [[text, "-1"] for text in [*(f"'{text}" for text in risky), *plain]]
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_gaps_stay_empty_in_columns_of_any_type():
    frame = pd.DataFrame(
        {"a": pd.array([None, -1], "Int64"), "b": [None, -0.5], "c": pd.Categorical(["=x", None])}
    )
    assert to_csv_text(frame) == "a,b,c\n,,'=x\n-1,-0.5,\n"
    assert to_csv_text(frame[:0]) == "a,b,c\n"
