import argparse

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness.cli.arguments import add_reading, reading_options
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.errors import UserError

N = 60
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(2, N))
UNIQUE = RANDOM.choice(100_000, N, replace=False)
CODES = np.arange(N) % 3


@pytest.fixture
def file(tmp_path):
    def write(columns, header=True):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False, header=header)
        return tmp_path / "t.csv"

    return write


def roles(dataset):
    return [column["role"] for column in dataset.reading["columns"]]


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        *[(name, UNIQUE, "id") for name in ("ID", "userId", "CUST_ID", "customerid", "Order No.")],
        ("IDNumber", UNIQUE, "id"),
        ("Unnamed: 0", UNIQUE, "id"),
        ("", CODES, "id"),
        ("anything", np.arange(1, N + 1), "id"),
        ("name", [f"n{value}" for value in UNIQUE], "id"),
        *[(name, UNIQUE, "id") for name in ("MRN", "rownames", "SEQN")],
        ("Policy Number", 100_000 + UNIQUE, "id"),
        ("anything", 10**9 + UNIQUE, "id"),
        ("anything", np.delete(np.arange(1, N + 4), [7, 20, 21]), "id"),
        ("Sample Number", np.arange(N) % 20 + 1, "descriptor"),
        ("salary", 100_000 + UNIQUE, "feature"),
        ("revenue", 10**9 + UNIQUE, "feature"),
        ("Umsatz", 10**9 + 1000 * UNIQUE, "feature"),
        ("mg", 2 * np.arange(N), "feature"),
        ("age", np.arange(N), "feature"),
        ("Sales Order No", 100_000 + UNIQUE, "id"),
        ("sample", 200 + UNIQUE % 20 * 100, "feature"),
        ("n_sku", UNIQUE % 9, "feature"),
        ("patient_id", np.arange(N) // 6, "ignored"),
        ("patient", CODES % 2, "feature"),
        *[(name, UNIQUE, "feature") for name in ("income", "paid", "lipid", "Mach number")],
        ("price", np.sort(UNIQUE), "feature"),
        ("age", np.arange(18, 18 + N), "feature"),
        ("depth", np.arange(N) / 2, "feature"),
        ("ID", np.abs(X), "feature"),
        ("index", X, "feature"),
        ("Year_Birth", 1950 + CODES, "feature"),
        ("class_size", 20 + CODES, "feature"),
        ("store_id", CODES, "descriptor"),
        ("Year", 2000 + CODES, "descriptor"),
        ("area", [f"0{code}170" for code in CODES], "descriptor"),
        ("joined", 45000 + CODES, "descriptor"),
        ("day", 45000 + CODES, "descriptor"),
        ("steps per day", 12000 + CODES, "feature"),
        ("day", pd.date_range("2024-01-01", periods=N), "descriptor"),
        ("target", X, "descriptor"),
        ("Class", CODES, "label"),
        ("species", list("abc") * 20, "label"),
        ("fee", [3] * N, "ignored"),
        ("blank", [None] * N, "ignored"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_role_of_a_first_column(file, name, values, role):
    columns = {name: values, "x": X, "y": Y}
    for source in (file(columns), pd.DataFrame(columns)):
        assert roles(read_dataset(source, ReadOptions())) == [role, "feature", "feature"]


def test_serial_numbers_are_no_features_wherever_they_stand(file):
    shuffled = RANDOM.permutation(N + 5)[:N]
    shuffled[shuffled.argmin()] = 0
    table = file({"x": X, "y": Y, "MRN": 100_000 + UNIQUE, "draw": shuffled})
    assert roles(read_dataset(table, ReadOptions())) == ["feature", "feature", "id", "ignored"]
    assert read_dataset(table, ReadOptions(features="+MRN")).features == ("x", "y", "MRN")


@pytest.mark.parametrize("judges", ["ab", "abcd"])
def test_a_table_of_ranks_is_clustered(file, judges):
    table = file({judge: RANDOM.permutation(N) + 1 for judge in judges})
    assert roles(read_dataset(table, ReadOptions())) == ["feature"] * len(judges)


def test_long_coordinates_are_clustered_and_pointed_out(file):
    dataset = read_dataset(file({"e": 10**8 + UNIQUE, "n": 10**9 - UNIQUE}), ReadOptions())
    assert dataset.features == ("e", "n")
    assert "no value repeats: 'e', 'n'" in dataset.reading["notes"][0]


@pytest.mark.parametrize(
    ("name", "form", "count", "role"),
    [
        ("contact", "p{}@example.org", 3, "ignored"),
        ("Customer Name", "Ann {}", 10, "ignored"),
        ("MRN", "A{}", 10, "ignored"),
        ("order_no", "A{}", 20, "descriptor"),
        ("customer", "kind {}", 3, "feature"),
        ("subject", "topic {}", 6, "feature"),
        ("product name", "tea {}", 10, "feature"),
    ],
)
def test_people_and_serial_numbers_that_recur_are_no_categories(file, name, form, count, role):
    columns = {"x": X, name: [form.format(row % count) for row in range(N)]}
    assert roles(read_dataset(file(columns), ReadOptions())) == ["feature", role]
    assert roles(read_dataset(file(columns), ReadOptions(features=("x", name))))[1] == "feature"
    if "@" in form:
        assert roles(read_dataset(file(columns, header=False), ReadOptions()))[1] == role


def test_an_id_wins_over_counters_and_comes_back_as_given(file):
    ids = [f"0{10**20 + row}" for row in range(N)]
    dataset = read_dataset(file({"": range(N), "x": X, "n": range(N), "id": ids}), ReadOptions())
    assert roles(dataset) == ["ignored", "feature", "ignored", "id"]
    assert dataset.ids.tolist() == ids


def test_a_headerless_file_has_an_id_and_a_label_but_coordinates_stay(file):
    table = file({0: UNIQUE, 1: list("ab") * 30, 2: X}, header=False)
    assert roles(read_dataset(table, ReadOptions())) == ["id", "label", "feature"]
    points = file({0: UNIQUE, 1: UNIQUE[::-1]}, header=False)
    assert roles(read_dataset(points, ReadOptions())) == ["feature", "feature"]
    assert read_dataset(np.c_[UNIQUE, X], ReadOptions()).X.shape == (N, 2)


def test_noise_and_unknown_labels_are_no_class(file):
    labels = ["z", "Noise", "-", "NA", "z", "None"]
    dataset = read_dataset(file({"x": X[:6], "label": labels}), ReadOptions())
    assert dataset.references[0].tolist() == [0, -1, 1, -1, 0, 2]


def test_doubtful_columns_are_pointed_out(file):
    mixed = ["A/5" if row % 4 == 1 else row for row in range(N)]
    dataset = read_dataset(file({"x": X, "ticket": mixed, "kind": CODES}), ReadOptions())
    summary = "\n".join(summary_lines(dataset))
    assert "--label 'kind'" in summary
    assert "'A/5' (line 3)" in summary


def test_flags_overrule(file):
    parser = argparse.ArgumentParser()
    add_reading(parser)
    flags = ["--label", "2", "--id", "KEY", "--drop", r"a\,b", "--features", "id,year"]
    table = file({"id": UNIQUE, "k": CODES, "key": X, "a,b": Y, "year": CODES, "y": Y})
    dataset = read_dataset(table, reading_options(parser.parse_args(flags)))
    assert roles(dataset) == ["feature", "label", "id", "ignored", "feature", "descriptor"]
    with pytest.raises(UserError, match="Did you mean 'year'"):
        read_dataset(table, ReadOptions(drop="yaer"))
    with pytest.raises(UserError, match="Choose one"):
        read_dataset(table, ReadOptions(label="k", features=("k",)))


def test_under_euclidean_distance_a_category_weighs_as_one_feature(file):
    table = file({"x": X, "town": list("cab") * 20})
    dataset = read_dataset(table, ReadOptions(features=("x", "town"), distance="euclidean"))
    assert dataset.features == ("x", "town=a", "town=b", "town=c")
    assert dataset.X[0, 1:].tolist() == [0, 0, 1]
    scaled = dataset.X / dataset.X.std(axis=0) * dataset.weights
    assert scaled[:, 1:].var(axis=0).sum() == pytest.approx(scaled[:, 0].var())


def test_a_row_without_features_keeps_its_line(file):
    table = file({"id": list("abcd"), "x": [1, None, 2, None], "y": [1, None, 2, 3]})
    dataset = read_dataset(table, ReadOptions())
    assert dataset.kept.tolist() == [True, False, True, True]
    assert dataset.ids.tolist() == list("abcd")
    assert dataset.X.tolist() == [[1, 1], [2, 2], [1.5, 3]]


def test_pandas_types_are_understood():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], dtype="Int64"),
            "small": np.float32([0.5, 1, 2]),
            "boxed": pd.Series([1, 2.5, None], dtype=object),
            "kind": pd.Categorical([1, 2, 1]),
            "flag": [True, False, True],
        }
    ).set_axis([7, 3, 9])
    dataset = read_dataset(frame, ReadOptions())
    assert dataset.X.tolist() == [[1, 0.5, 1], [2, 1, 2.5], [3, 2, 1.75]]
    assert list(dataset.descriptors) == ["kind", "flag"]
    assert dataset.ids.tolist() == ["7", "3", "9"]


def test_new_rows_get_the_training_preparation(file):
    gappy = np.where(CODES == 0, np.nan, X)
    table = file({"id": UNIQUE, "x": gappy, "y": Y, "town": list("ab") * 30, "class": CODES})
    training = read_dataset(table, ReadOptions(features=("x", "y", "town")))
    assert np.array_equal(read_like(table, training, ReadOptions()).X, training.X)
    new = read_like(file({"Town": ["b"], "y": [2], "x": [None]}), training, ReadOptions())
    assert new.X.tolist() == [[np.nanmedian(gappy), 2, 1]]
    assert new.ids is None
    table = file({"id": ["01", "02"], "x": 1, "y": 2, "town": "new"})
    new = read_like(table, training, ReadOptions())
    assert (new.X.tolist(), new.ids.tolist()) == ([[1, 2, 0.5]] * 2, ["01", "02"])
    with pytest.raises(UserError, match="'x', 'town'"):
        read_like(file({"y": [1]}), training, ReadOptions())
    with pytest.raises(UserError, match=r"'high' \(line 3\)"):
        read_like(file({"x": [1, "high"], "y": 1, "town": "a"}), training, ReadOptions())


@pytest.mark.parametrize("lead", [[], [17], ["a"], [17, "a"]])
def test_new_rows_without_names_are_matched_by_position(file, lead):
    table = file({0: UNIQUE, 1: list("ab") * 30, 2: X, 3: Y}, header=False)
    training = read_dataset(table, ReadOptions())
    new = read_like(file([[*lead, 0.5, 2.5]], header=False), training, ReadOptions())
    assert new.X.tolist() == [[0.5, 2.5]]
    assert (new.ids is not None) == (17 in lead)


def test_positions_that_could_mean_two_things_are_not_guessed(file):
    table = file({0: UNIQUE, 1: X, 2: Y, 3: CODES}, header=False)
    training = read_dataset(table, ReadOptions(label=4))
    new = file([[17, 0.5, 2]], header=False)
    with pytest.raises(UserError, match="--id"):
        read_like(new, training, ReadOptions())
    assert read_like(new, training, ReadOptions(id=1)).X.tolist() == [[0.5, 2]]


@pytest.mark.parametrize(
    "content", ["b;a\n2;1,234\n", "a;b\n1,234;2\n", "a,b\n1.234,2\n", "a\tb\n1.234\t2\n"]
)
def test_one_new_row_takes_its_decimal_mark_from_a_like_training_table(tmp_path, content):
    (tmp_path / "old.csv").write_text("a;b\n1,5;2\n2,5;3\n")
    (tmp_path / "new.csv").write_text(content)
    training = read_dataset(tmp_path / "old.csv", ReadOptions())
    assert read_like(tmp_path / "new.csv", training, ReadOptions()).X.tolist() == [[1.234, 2]]


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [3, 0, 1, 2], [10, 20, 30, 40]])
def test_an_integer_is_a_frames_name_before_it_is_a_position(names):
    frame = pd.DataFrame(dict(zip(names, [X, Y, X * Y, CODES], strict=True)))
    dataset = read_dataset(frame, ReadOptions(label=names[3], drop=names[:1]))
    assert roles(dataset) == ["ignored", "feature", "feature", "label"]
    assert roles(read_dataset(frame, ReadOptions(label=4)))[3] == "label"


def test_what_python_callers_may_mistake_is_named():
    with pytest.raises(UserError, match="add them to the table"):
        ReadOptions(label=list(CODES))
    with pytest.raises(UserError, match="Cannot read a dict"):
        read_dataset({"x": X}, ReadOptions())


def test_a_column_whose_squares_vanish_is_refused(file):
    with pytest.raises(UserError, match=r"'x' lie within 1e-150"):
        read_dataset(file({"x": X * 1e-200, "y": Y}), ReadOptions())
    assert read_dataset(file({"x": X * 1e-140, "y": Y}), ReadOptions()).X.shape == (N, 2)


def test_a_masked_value_is_missing():
    masked = np.ma.masked_equal([[1, 5], [-999, 6], [4, 9]], -999)
    assert read_dataset(masked, ReadOptions()).X[:, 0].tolist() == [1, 2.5, 4]
