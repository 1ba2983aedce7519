import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.workbook import MOST_ROWS, workbook
from clusterboard.harness.report import sheets
from clusterboard.harness.report.answer import WORKBOOK, answer_files
from tests.small_sweep import judged, ranked

RISKY = ["=1+1", "{=SUM(A1)}", "007", "1e5", "http://a.example", "<r>x</r>", "a&b\n<c>", "é"]


def cells(content):
    book = load_workbook(io.BytesIO(content))
    return {sheet.title: list(sheet.values) for sheet in book}


def test_text_stays_text_and_gaps_stay_empty():
    numbers = pd.array([None, *range(len(RISKY) - 1)], "Int64")
    table = pd.DataFrame({"=id": RISKY, "n": numbers, "x": np.nan})
    sheet = load_workbook(io.BytesIO(workbook({"Rows": table})))["Rows"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (t, "s") for t in ["=id", *RISKY]
    ]
    assert list(sheet.values)[1:3] == [(RISKY[0], None, None), (RISKY[1], 0, None)]
    assert workbook({"Rows": table}) == workbook({"Rows": table})


def test_more_rows_than_excel_holds_are_refused_at_once():
    with pytest.raises(UserError, match="Excel holds 1,048,575 rows"):
        workbook({"Rows": pd.DataFrame({"a": range(MOST_ROWS + 1)})})


@pytest.fixture(scope="module")
def standings():
    income = np.r_[np.nan, np.linspace(100, 200, 30), np.linspace(900, 1000, 20)]
    frame = pd.DataFrame({"id": [f"{row:03}" for row in range(51)], "income": income})
    swept = ranked(read_dataset(frame, ReadOptions()), [("kmeans", {"k": 2})])
    return judged(swept, choice={"run_id": swept.winner("data"), "names": ["=poor", "rich"]})


def test_the_workbook_holds_the_answer_its_profile_and_every_row(standings):
    files = answer_files(standings, "data")
    book = cells(files[WORKBOOK])
    assert book["Summary"][0][0] == "data: 2 clusters, picked by you"
    assert book["Summary"][-1][:4] == (1, "rich", 20, 0.4)
    assert book["Clusters"][-3] == ("Column", "Statistic", "All rows", "0: =poor", "1: rich")
    assert book["Clusters"][-1][3:] == pytest.approx((150, 950))
    assert book["Rows"][:3] == [
        ("id", "cluster", "name", "income"),
        ("000", None, None, None),
        ("001", 0, "=poor", 100),
    ]
    assert len(book["Rows"]) == 52
    assert files["labels.csv"].splitlines()[-1] == b"050,1,rich"


def test_a_large_table_loses_its_values_and_then_its_rows_and_says_so(standings, monkeypatch):
    monkeypatch.setattr(sheets, "_CELLS", 50)
    book = cells(answer_files(standings, "data")[WORKBOOK])
    assert (book["Rows"][0], len(book["Rows"])) == (("id", "cluster", "name"), 52)
    monkeypatch.setattr(sheets, "_ROWS", 50)
    book = cells(answer_files(standings, "data")[WORKBOOK])
    assert "Rows" not in book
    assert "labels.csv has the cluster of each of the 51 rows" in str(book["Summary"])
