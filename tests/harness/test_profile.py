import csv
import io

import numpy as np
import pandas as pd

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.profile import profile, standardised_means
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.writing import write_files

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
    assert table["name"][1] == "high monthly spend, high tenure months"
    assert table["name"][2].count("low") == 2
    z = (frame - frame.mean()) / frame.std(ddof=0)
    np.testing.assert_allclose(standardised_means(dataset, labels), z.groupby(labels).mean())


def test_noise_comes_last_and_descriptors_show_their_mix():
    frame = pd.DataFrame({"x": [0, 9, 9, 9, 1, 1] * 5, "sex": ["f", "m", "m", None, "f", "f"] * 5})
    table = profile(
        read_dataset(frame, ReadOptions(features=("x",))), np.tile([-1, 0, 0, 0, 1, 1], 5)
    )
    assert list(table)[:5] == ["cluster", "name", "size", "share", "distinguishing"]
    assert table.iloc[:, :3].to_numpy().tolist() == [
        [0, "high x", 15],
        [1, "low x", 10],
        [-1, "noise", 5],
    ]
    assert table["sex mix"].tolist() == ["m 67%, missing 33%", "f 100%", "f 100%"]
    assert table["distinguishing"][0] == "x (+1.0 sd)"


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
