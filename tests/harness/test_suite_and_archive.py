import dataclasses

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.archive import from_bytes, to_bytes
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.data.reader.suite import list_folder
from clusterboard.harness.errors import UserError


@pytest.fixture
def battery(tmp_path):
    folder = tmp_path / "shapes"
    folder.mkdir()
    np.savetxt(folder / "line.data.gz", [[1, 0.5, 7], [2, 1.5, 7], [3, 9.5, 7]], fmt="%g")
    for number, labels in ((0, [2, 0, 1]), (10, [1, 1, 1]), (2, [1, 1, 2])):
        np.savetxt(folder / f"line.labels{number}.gz", labels, fmt="%d")
    for credit in ("line.txt", "README.txt"):
        (folder / credit).write_text("By someone")
    return folder


def test_batteries_are_listed_without_their_credits(battery):
    expected = [("shapes/line", battery / "line.data.gz")]
    assert list_folder(battery) == list_folder(battery.parent) == expected


def test_a_suite_dataset_has_all_columns_and_all_references(battery):
    dataset = read_dataset(battery / "line.data.gz", ReadOptions())
    assert (dataset.name, dataset.X.shape, dataset.ids) == ("line", (3, 3), None)
    assert np.array(dataset.references).tolist() == [[0, -1, 1], [0, 0, 1], [0, 0, 0]]
    np.savetxt(battery / "line.labels2.gz", [1, 2], fmt="%d")
    with pytest.raises(UserError, match=r"line\.labels2\.gz"):
        read_dataset(battery / "line.data.gz", ReadOptions())


def test_tables_get_distinct_names(tmp_path):
    with pytest.raises(UserError, match="holds no table"):
        list_folder(tmp_path)
    for name in ("a.csv", "a.xlsx", "b.v2.TSV.gz", "README.txt", "~$a.xlsx", "plot.png"):
        (tmp_path / name).touch()
    assert [name for name, _ in list_folder(tmp_path)] == ["a.csv", "a.xlsx", "b.v2"]


FULL = {"id": ["01", "NA", "é", "4"], "x": [0.1, None, 2, 3], "t": ["a", "b", None, "a"]}


@pytest.mark.parametrize("columns", [FULL | {"class": list("uvuv")}, {"x": [0.1, 0.2]}])
def test_an_archive_holds_the_whole_dataset(columns):
    dataset = read_dataset(pd.DataFrame(columns), ReadOptions())
    restored = from_bytes(to_bytes(dataset))
    for field in dataclasses.fields(dataset):
        before, after = getattr(dataset, field.name), getattr(restored, field.name)
        if isinstance(before, pd.Series | pd.DataFrame):
            pd.testing.assert_frame_equal(pd.DataFrame(before), pd.DataFrame(after))
        else:
            np.testing.assert_equal(after, before)
    with pytest.raises(UserError, match="damaged"):
        from_bytes(to_bytes(dataset)[:-30])
