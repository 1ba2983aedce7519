"""Public files as people have them."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.data.reader.suite import list_folder
from clusterboard.harness.errors import UserError

WHOLESALE = {"label": "Channel", "drop": "Region"}
MARKETING = ["Education", "Marital_Status", "Dt_Customer"]


@pytest.mark.parametrize(
    ("name", "options", "shape", "key", "label", "descriptors", "gaps"),
    [
        ("wdbc.data", {}, (569, 30), "column 1", "column 2", [], 0),
        ("data.csv", {}, (569, 30), "id", "diagnosis", [], 0),
        ("wdbc.arff", {}, (569, 30), "IDNumber", "class", [], 0),
        ("Mall_Customers.csv", {}, (200, 3), "CustomerID", None, ["Gender"], 0),
        ("penguins.csv", {}, (342, 4), None, "species", ["island", "sex", "year"], 0),
        ("winequality-red.csv", {"label": "quality"}, (1599, 11), None, "quality", [], 0),
        ("seeds_dataset.txt", {"label": "8"}, (210, 7), None, "column 8", [], 0),
        ("marketing_campaign.csv", {}, (2240, 23), "ID", None, MARKETING, 24),
        ("Wholesale customers data.csv", WHOLESALE, (440, 6), None, "Channel", [], 0),
        ("CC GENERAL.csv", {}, (8950, 17), "CUST_ID", None, [], 314),
        ("cluto-t4-8k.arff", {}, (8000, 2), None, "CLASS", [], 0),
    ],
)
def test_files_are_read_rightly(public_data, name, options, shape, key, label, descriptors, gaps):
    path = public_data / "files" / name
    dataset = read_dataset(path, ReadOptions(**options))
    assert dataset.X.shape == shape
    assert (dataset.reading["id"], dataset.reading["label"]) == (key, label)
    assert list(dataset.descriptors) == descriptors
    assert sum(column.get("missing", 0) for column in dataset.reading["columns"]) == gaps
    assert len(dataset.kept) == (344 if name == "penguins.csv" else shape[0])
    assert sum((labels < 0).sum() for labels in dataset.references) == 764 * ("cluto" in name)
    assert np.array_equal(read_like(path, dataset, ReadOptions()).X, dataset.X)


@pytest.mark.parametrize("name", ["wdbc.data", "data.csv", "wdbc.arff"])
def test_copies_of_wdbc_equal_the_built_in_bit_for_bit(public_data, name):
    X, target = load_breast_cancer(return_X_y=True)
    dataset = read_dataset(public_data / "files" / name, ReadOptions())
    assert dataset.X.tobytes() == X.tobytes()
    assert np.array_equal(dataset.references[0], target)


def test_a_header_that_is_too_short_is_named(public_data):
    path = public_data / "files" / "wdbc_3name_header.data"
    with pytest.raises(UserError, match="Line 1 has 3 names"):
        read_dataset(path, ReadOptions())
    assert read_dataset(path, ReadOptions(header=False)).X.shape == (569, 30)


def test_the_suite_equals_numpys_reading(public_data):
    found = list_folder(public_data / "suite")
    assert len(found) == len(list(public_data.glob("suite/*/*.data.gz"))) > 0
    for name, path in found:
        dataset = read_dataset(path, ReadOptions())
        labels = np.loadtxt(public_data / "suite" / f"{name}.labels0.gz")
        assert np.array_equal(dataset.X, np.loadtxt(path)), name
        assert np.array_equal(dataset.references[0] < 0, labels == 0), name
