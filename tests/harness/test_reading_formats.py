"""One table, saved in every way that people save it, must come back the same."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader import limits
from clusterboard.harness.data.reader.formats import load_table
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.data.reader.suite import list_folder
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.errors import UserError

NAMES = ["id", "town", "income", "score", "class"]
ROWS = [
    ["007", "Köln", "1200.5", "-0.25", "b"],
    ["012", "España", "52000", "1.5", "a"],
    ["031", "Köln", "987.25", "2", "b"],
    ["040", "Crème", "1234567.75", "-3.125", "a"],
    ["058", "España", "15", "0.1", "b"],
]
X = [[float(row[2]), float(row[3])] for row in ROWS]


def text(separator=",", number=str, names=NAMES, end="\n"):
    rows = [[*row[:2], *map(number, row[2:4]), row[4]] for row in ROWS]
    return "".join(separator.join(row) + end for row in [names, *rows])


def grouped(cell, group=",", point="."):
    return f"{float(cell):,}".translate({ord(","): group, ord("."): point})


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


CLEAN = text()
HEAD, BODY = CLEAN.split("\n", 1)
VARIANTS = {
    "clean": CLEAN,
    "semicolons": text(";"),
    "tabs": text("\t"),
    "doubled tab": text("\t").replace("987.25\t", "987.25\t\t"),
    "pipes": text("|"),
    "aligned": text("   ", end=" \n  "),
    "tabs among spaces": text(" ").replace("Köln ", "Köln\t"),
    "padded": text(" , "),
    "quoted after a space": text(", ", number=lambda cell: f'"{cell}"'),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "trailing separator": text(end=",\n"),
    "trailing separator in the header": f"{HEAD},\n{BODY}",
    "trailing separator in the rows": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "blank lines": "\n" + CLEAN.replace("\n031", "\n\n  \n031") + ",,,,\n,,,,\n\n",
    "padded with NULs": CLEAN.replace("Köln", "Köln\0\0"),
    "end-of-file mark": CLEAN + "\x1a",
    "title": "Sales, 2024\n\n" + CLEAN,
    "padded title": "Report for 2024,,,,\n,,,,\n" + CLEAN,
    "export details": "Rows,5\nExported,2024-01-31\n" + CLEAN,
    "comments": "# made by hand, 1, 2, 3, 4\n" + CLEAN.replace("\n031", "\n# more\n031"),
    "names as a comment": "# " + text(" "),
    "group names": "Who,,Values,,\n" + CLEAN,
    "units": f"{HEAD}\n,,EUR,m2,\n{BODY}",
    "totals": CLEAN + "Total,,1288770.5,0.225,\n",
    "footnote": CLEAN + "\nSource: the 2024 survey\n",
    "sep line": "sep=;\n" + text(";"),
    "decimal comma": text(";", lambda cell: cell.replace(".", ",")),
    "decimal comma and spaces": text(" ", lambda cell: cell.replace(".", ",")),
    "quoted decimal comma": text(",", lambda cell: '"' + cell.replace(".", ",") + '"'),
    "thousands commas": text(",", lambda cell: f'"{grouped(cell)}"'),
    "thousands points": text(";", lambda cell: grouped(cell, ".", ",")),
    "thousands spaces": text("\t", lambda cell: grouped(cell, "\u202f", ",")),
    "thousands apostrophes": text(";", lambda cell: grouped(cell, "'")),
    "currency": text(number=lambda cell: cell.replace("-", "-$") if "-" in cell else f"${cell}"),
    "accountants": text(number=lambda cell: f"({cell[1:]})" if "-" in cell else cell),
    "typographic minus": text(number=lambda cell: cell.replace("-", "−")),
    "exponents": text(number=lambda cell: f"{float(cell):+.10E}"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"t/t.csv": CLEAN, "t/README.txt": "About", "__MACOSX/t/._t.csv": "\0"}),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")},
    "cp1252": CLEAN.encode("cp1252"),
    "arff": "% about\n@RELATION t\n@attribute id string\n@attribute 'town' string\n"
    "@attribute income real\n@attribute score {-0.25,1.5,2,-3.125,0.1}\n@attribute class {a,b}\n"
    "@data\n% rows\n" + BODY.replace("Köln", "'Köln'"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(path, ReadOptions(**options))

    return read


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def assert_clean(dataset):
    assert dataset.X.tolist() == X
    assert dataset.features == ("income", "score")
    assert dataset.ids.tolist() == [row[0] for row in ROWS]
    assert dataset.descriptors["town"].tolist() == [row[1] for row in ROWS]
    assert (dataset.classes, dataset.references[0].tolist()) == (("b", "a"), [0, 1, 0, 1, 0])


@pytest.mark.parametrize("variant", VARIANTS)
def test_text_variants_give_the_clean_result(read, variant):
    assert_clean(read(VARIANTS[variant]))


def test_typed_formats_give_the_clean_result(read):
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str})
    assert_clean(read_dataset(frame, ReadOptions()))
    assert_clean(read_dataset(frame.set_index("id"), ReadOptions()))
    assert_clean(read(saved(frame.to_parquet)))
    assert_clean(read(frame.to_json(orient="records", lines=True)))
    assert_clean(read(frame.to_json(orient="records", indent=2)))
    assert_clean(
        read(saved(lambda file: frame.to_excel(file, index=False, startrow=2, startcol=1)))
    )
    assert read(saved(lambda file: np.save(file, np.array(X, dtype=">f8")))).X.tolist() == X


@pytest.mark.parametrize("kind", ["lists", "arrays", "Parquet", "JSON Lines"])
def test_lists_and_flags_keep_their_types(tmp_path, kind):
    columns = {"v": [[0.5, 2], None, [3, 4]], "gappy": [True, None, False], "flag": [True] * 3}
    source = frame = pd.DataFrame(columns | {"x": [1.5, 2.5, 4]})
    if kind == "arrays":
        frame["v"] = [np.float32([0.5, 2]), np.nan, np.float32([3, 4])]
    elif kind == "Parquet":
        frame.to_parquet(source := tmp_path / "t")
    elif kind == "JSON Lines":
        frame.to_json(source := tmp_path / "t", orient="records", lines=True)
    table = load_table(source, ReadOptions())
    assert [cells.to_pylist() for cells in table.columns[:3]] == list(columns.values())
    assert read_dataset(source, ReadOptions(features="x")).X.tolist() == [[1.5], [2.5], [4]]


def test_a_workbook_is_read_from_its_sheet_of_numbers(read):
    def write(file):
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"About": ["Made in May"]}).to_excel(book, sheet_name="Cover")
            pd.DataFrame(X, columns=["a", "b"]).to_excel(book, sheet_name="Data", index=False)
            pd.DataFrame({"c": [1.5, 2.5]}).to_excel(book, sheet_name="Few", index=False)

    assert read(saved(write)).X.tolist() == X
    assert read(saved(write), sheet="few").features == ("c",)
    with pytest.raises(UserError, match="no sheet 'Other'"):
        read(saved(write), sheet="Other")


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *[(word, "utf-8") for word in ("возраст", "Łódź", "ก", "−")],
        *[(word, "cp1252") for word in ("°C", "µg", "Price £", "año", "Größe", "’s")],
    ],
)
def test_text_is_read_in_its_encoding(read, word, encoding):
    assert read(f"{word},b\n1.5,2\n2.5,3\n".encode(encoding)).features == (word, "b")


@pytest.mark.parametrize(("word", "encoding"), [("доход", "cp1251"), ("年齢、性別", "cp932")])
def test_another_code_page_is_asked_for(read, word, encoding):
    content = f"{word},b\n1.5,2\n2.5,3\n".encode(encoding)
    assert read(content, encoding=encoding).features == (word, "b")
    try:
        told = "\n".join(summary_lines(read(content)))
    except UserError as error:
        told = str(error)
    assert "--encoding" in told


def test_an_encoding_may_show_late_or_be_named(read):
    rows = "a,town\n" + "1.5,xy\n" * 160_000 + "2.5,Łódź\n"
    for dataset in (read(rows), read(rows.encode("cp1250"), encoding="cp1250")):
        assert dataset.original()["town"].iloc[-1] == "Łódź"
    assert read(rows.replace("Łódź", "Köln").encode("cp1252")).original()["town"].iloc[-1] == "Köln"


@pytest.mark.parametrize("row", [0, 11, 29])
@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_a_row_of_gaps_keeps_its_place(read, separator, row):
    frame = pd.DataFrame({"key": [f"k{at}" for at in range(30)], "a": np.arange(30) / 4})
    frame.loc[row] = np.nan
    for columns in (["a"], ["key", "a"]):
        dataset = read(frame[columns].to_csv(index=False, sep=separator), decimal=".")
        labels = dataset.labels_table(np.zeros(29, int))
        assert labels["cluster"].isna().tolist() == [at == row for at in range(30)]
    assert labels["key"].tolist() == frame["key"].fillna("").tolist()
    assert (dataset.reading["rows"], dataset.reading["rows_left_out"]) == (30, 1)


@pytest.mark.parametrize("marks", [('"x', '"y'), ('"x', 'y"'), ('"', '"'), ('"x', "y")])
@pytest.mark.parametrize("rows", [(0, 1), (5, 15), (150, 198)])
@pytest.mark.parametrize("line", ["{0}\t{1}\t7\n", "{0},7,{1}\n"])
def test_stray_quotation_marks_swallow_no_rows(read, marks, rows, line):
    words = [dict(zip(rows, marks, strict=True)).get(at, "w") for at in range(200)]
    body = "".join(line.format(at + 0.5, word) for at, word in enumerate(words))
    dataset = read(line.replace("7", "b").format("a", "note") + body)
    assert dataset.X[:, 0].tolist() == [at + 0.5 for at in range(200)]
    assert dataset.original()["note"].tolist() == words


def test_quoted_text_may_run_over_lines(read):
    dataset = read('a,address\n1.5,"1 High St\nLeeds, UK"\n2.5,"say ""no"""\n')
    assert dataset.descriptors["address"].tolist() == ["1 High St\nLeeds, UK", 'say "no"']
    assert "several lines in 1 row, from line 2" in dataset.reading["notes"][0]


@pytest.mark.parametrize("names", [["a", "note"], ["note", "a"]])
def test_quoted_lines_stay_together_throughout_a_large_file(read, names):
    frame = pd.DataFrame({"a": np.arange(3000) + 0.5, "note": ["line\n" * 400, "x\n"] * 1500})
    frame["note"] += "end"
    dataset = read(frame[names].to_csv(index=False), distance="euclidean")
    assert dataset.X[:, 0].tolist() == frame["a"].tolist()
    assert dataset.descriptors["note"].tolist() == frame["note"].tolist()


def test_whatever_pandas_writes_comes_back_whole(tmp_path):
    random = np.random.default_rng(0)
    words = ["New York", "x, y", "5;4;8;2", 'say "hi"', '5" pipe', "% urban", "# 1", "two\nlines"]
    for _ in range(150):
        numbers = random.normal(size=(12, 4)).round(2)
        frame = pd.DataFrame(numbers, columns=list("abcd")).mask(random.random((12, 4)) < 0.1)
        text = random.choice([*random.choice(words, 2), "plain"], 12)
        frame.insert(random.integers(5), "note", text)
        separator, quoting = random.choice(list(",;\t|")), int(random.integers(3))
        frame.to_csv(tmp_path / "t", index=False, sep=str(separator), quoting=quoting)
        table = load_table(tmp_path / "t", ReadOptions())
        assert table.names == list(frame)
        assert table.columns[table.names.index("note")].to_pylist() == text.tolist()


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for span in merged:
        book.active.merge_cells(span)
    return saved(book.save)


@pytest.mark.parametrize("decimal", [",", None])
def test_typed_numbers_ignore_the_decimal_mark(read, decimal):
    rows = [[1.001, 2.125], ["1,5", 3.375], [2, 4.625], ["n/a", 1.125]]
    expected = [[1.001, 2.125], [1.5, 3.375], [2, 4.625], [1.5, 1.125]]
    assert read(workbook([["a", "b"], *rows]), decimal=decimal).X.tolist() == expected
    frame = pd.DataFrame(rows).astype(object)
    frame[1] = [Decimal(str(value)) for value in frame[1]]
    assert read_dataset(frame, ReadOptions(decimal=decimal)).X.tolist() == expected
    lines = "".join(json.dumps({"a": a, "b": b}) + "\n" for a, b in rows)
    assert read(lines, decimal=decimal).X.tolist() == expected
    with pytest.raises(UserError, match=r"but also 'tbd' \(row 6\)\."):
        read(workbook([["a", "b"], *rows, ["tbd", 1]]), decimal=decimal)


@pytest.mark.parametrize("index", [None, "shop"])
@pytest.mark.parametrize("levels", [([2023, 2024], ["sales", "cost"]), (["a", "b"], [2023, 2024])])
def test_two_rows_of_names_are_joined(read, levels, index):
    values = np.random.default_rng(0).random((6, 4)).round(4)
    columns = pd.MultiIndex.from_product(levels)
    frame = pd.DataFrame(values, pd.Index(list("uvwxyz"), name=index), columns)
    for content in (saved(frame.to_excel), frame.to_csv()):
        dataset = read(content)
        assert dataset.features == tuple(f"{upper} {lower}" for upper, lower in columns)
        assert (dataset.X.tolist(), dataset.ids.tolist()) == (values.tolist(), list("uvwxyz"))


def test_merged_cells_are_filled(read):
    rows = [
        ["Shops", *[None] * 4],
        ["id", 2023, None, 2024, None],
        [None, "sales", "cost", "sales", "cost"],
    ]
    rows += [[1, 1.5, 2, 3, 4], [2, None, 5, 6, 7], [3, 9.5, 1, 1, 1], [4, 8.5, 2, 2, 2]]
    dataset = read(workbook(rows, ["A1:E1", "A2:A3", "B2:C2", "D2:E2", "B4:B5"]))
    assert dataset.X[:, 0].tolist() == [1.5, 1.5, 9.5, 8.5]
    for found in (
        dataset,
        read(workbook(rows)),
        read(pd.DataFrame(rows, dtype=object).to_csv(index=False, header=False)),
    ):
        assert found.features == ("2023 sales", "2023 cost", "2024 sales", "2024 cost")
        assert (found.ids.name, len(found.kept)) == ("id", 4)


@pytest.mark.parametrize("kind", ["parquet", "csv", "hive"])
def test_a_folder_of_parts_is_one_table(tmp_path, kind):
    frame = pd.DataFrame({"a": np.arange(24) / 4, "group": np.repeat(["x", "y"], 12)})
    (folder := tmp_path / f"t.{kind}".replace("hive", "parquet")).mkdir()
    if kind == "hive":
        frame.to_parquet(folder, partition_cols=["group"])
    else:
        for at in range(12):
            write = getattr(frame[2 * at : 2 * at + 2], f"to_{kind}")
            write(folder / f"part-{at}.{kind}", index=False)
    (folder / "_SUCCESS").touch()
    for given in (folder, tmp_path):
        ((name, path),) = list_folder(given)
        dataset = read_dataset(path, ReadOptions())
        assert (name, dataset.X[:, 0].tolist()) == ("t", frame["a"].tolist())
        assert dataset.original()["group"].tolist() == frame["group"].tolist()


def test_files_and_documents_in_cells_are_ignored(read):
    frame = pd.DataFrame({"blob": [b"\xff\0", b"\x89"], "a": [1.5, 2.5]})
    long = frame.assign(blob=["x, y " * 30_000, "z"]).to_csv(index=False)
    for dataset in (read(saved(frame.to_parquet)), read(long)):
        assert [column["role"] for column in dataset.reading["columns"]] == ["ignored", "feature"]
        assert dataset.X.tolist() == [[1.5], [2.5]]


def test_an_archive_of_arrays_gives_its_matrix(read):
    assert read(saved(lambda file: np.savez_compressed(file, X))).X.tolist() == X
    assert read(saved(lambda file: np.savez(file, a=np.eye(2), b=X)), sheet="b").X.tolist() == X
    dataset = read(saved(lambda file: np.savez(file, X=X, y=[4, 7, 4, 7, 7], seed=1)))
    assert (dataset.X.tolist(), dataset.references[0].tolist()) == (X, [0, 1, 0, 1, 1])
    assert dataset.reading["notes"] == ["Read X, y of the arrays X, y, seed."]


def test_standard_input_is_read_like_a_file(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(VARIANTS["gzip"]))
    monkeypatch.setattr("sys.stdin", stream)
    assert_clean(dataset := read_dataset(Path("-"), ReadOptions()))
    assert dataset.name == "stdin"
    with pytest.raises(UserError, match=r"Standard input: .* empty"):
        read_dataset(Path("-"), ReadOptions())


@pytest.mark.slow
def test_run_inspect_and_predict_take_standard_input(cli, monkeypatch):
    rows = "x,y\n" + "".join(f"{at % 2 * 9 + at / 50},{at / 40}\n" for at in range(20))

    def piped(*arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(rows.encode())))
        return cli(*arguments).out

    assert json.loads(piped("inspect", "-", "--json"))["name"] == "stdin"
    piped("run", "-", "algorithm=kmeans", "scaler=none", "k=2", "trust=false", "workers=1")
    labels = pd.read_csv("results/stdin/stdin/labels.csv")["cluster"].tolist()
    assert labels in ([0, 1] * 10, [1, 0] * 10)
    assert pd.read_csv(io.StringIO(piped("predict", "-")))["cluster"].tolist() == labels


ARFF = r"""@relation r
@attribute 'it\'s' real % a remark
% @attribute gone real
@attribute "kind" {'p q', 'say "a"', '5%, or so'}
@attribute outcome {1,2}
@data
1.5,'p q',1
%9.5,'p q',1
2.5, "p q", 2 % a remark, it's
3.5,"say \"a\"",1
4.5,'say "a"',2
5.5,'5%, or so',2
"""


def test_arff_is_read_as_the_format_defines(read):
    dataset = read(ARFF, features="it's")
    assert dataset.X[:, 0].tolist() == [1.5, 2.5, 3.5, 4.5, 5.5]
    assert dataset.descriptors["kind"].tolist() == ["p q"] * 2 + ['say "a"'] * 2 + ["5%, or so"]
    assert (read(ARFF).reading["label"], dataset.classes) == ("outcome", ("1", "2"))
    with pytest.raises(UserError, match="Line 13 has 2 fields"):
        read(ARFF + "6.5,1\n")


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_floats_are_correctly_rounded_in_a_large_file(read, separator, decimal):
    random = np.random.default_rng(0)
    values = random.normal(size=(60_000, 2)) * 10.0 ** random.integers(-30, 30, (60_000, 2))
    lines = (separator.join(map(repr, row)).replace(".", decimal) for row in values.tolist())
    assert np.array_equal(read("\n".join(lines)).X, values)


def test_faults_far_below_the_first_lines_are_found(read):
    rows = "x,y\n" + "".join(f"{row}.5,{row % 7}.25\n" for row in range(5000))
    assert read(rows + ",\nNA,NA\n?,1.5\n").kept.tolist() == [True] * 5000 + [False] * 2 + [True]
    with pytest.raises(UserError, match=r"'tbd' \(line 5003\)"):
        read(rows + "\ntbd,1.5\n")


@pytest.mark.parametrize(
    ("content", "features", "rows"),
    [
        ("1,5;2,5\n3,5;4,25\n", ("column 1", "column 2"), 2),
        ("1,5\n3,7\n3,9\n", ("column 1", "column 2"), 3),
        ("x\n1.5\n2.5\n", ("x",), 2),
        ("body mass\n1.5\n2.5\n", ("body mass",), 2),
        ("0,1\n0.5,1.5\n2.5,0.25\n", ("0", "1"), 2),
        ("0,1\n4,4\n4,9\n", ("column 1", "column 2"), 3),
        (",0,1\n0,0.5,1.5\n1,2.5,0.25\n", ("0", "1"), 2),
        ("land,1990,2000,2010\nA,1.5,2,3\nB,2.5,3,4\n", ("1990", "2000", "2010"), 2),
        ('"a" "b"\n"r1" 1.5 2\n"r2" 2.5 3\n', ("a", "b"), 2),
        ("sample,400.5,401\nA,0.1,0.2\nB,0.3,0.4\n", ("400.5", "401"), 2),
        ("% fat,mass\n1.5,2\n2.5,3\n", ("% fat", "mass"), 2),
        ("a,b,ratings\n5.13,4.87,5;4;8;2;8\n1.5,2.5,1;2;3;4;5\n", ("a", "b"), 2),
        ('5.13,4.87,"5;4;8;2;8"\n1.5,2.5,"1;2;3;4;5"\n', ("column 1", "column 2"), 2),
        ("a\tb\tv\n5.1\t4\t5,4,8,2,8\n1.5\t2\t1,2,3,4,5,6\n", ("a", "b"), 2),
        ("k,a,b\n% urban,1,2\n% rural,3,5\nall,4,4\nnone,2,1\n", ("a", "b"), 4),
        ("# of shops;1;2\n% rural;3;5\n", ("column 2", "column 3"), 2),
        ("k a b\n%urban 1 2\n%rural 3 5\n# 4 4\nall 2 1\n", ("a", "b"), 3),
        ("r,g,1850,1860,1870\nA,1,0.5,0.2,0.1\nB,2,0,1,2\n", ("g", "1850", "1860", "1870"), 2),
        ("r,g,1850,1900,1913\nA,1,0.5,0.2,0.1\nB,2,0.1,1,2\n", ("g", "1850", "1900", "1913"), 2),
        ("r,2020,2010,2005\nA,15,22,31\nB,21,1,2\n", ("2020", "2010", "2005"), 2),
        ("My data,,\n,,\n1.5,2,7\n2.5,3,7\n", ("column 1", "column 2"), 2),
        ("Made,in May,,\n,a,b,c\nx,1.5,2,1\ny,2.5,3,2\n", ("a", "b", "c"), 2),
        ("a,a\n1.5,2\n2.5,3\n", ("a", "a (2)"), 2),
        ("My data\n1.5,2,3\n2.5,3,4\n", ("column 1", "column 2", "column 3"), 2),
        (",,3\n1.5,2,4\n2.5,3,5\n3.5,1,5\n", ("column 1", "column 2", "column 3"), 4),
        ("a,b\nNA,NA\n1.5,2\n2.5,3\n", ("a", "b"), 3),
        ('note,a\n"x;1\ny",1.5\n"z;2",2\n', ("a",), 2),
    ],
)
def test_names_are_told_from_data(read, content, features, rows):
    dataset = read(content)
    assert (dataset.features, len(dataset.kept)) == (features, rows)


@pytest.mark.parametrize(
    ("content", "option", "first"),
    [
        ("a;b\n1,234;5\n2,500;5\n", {"decimal": ","}, 1.234),
        ("a;b\n1.234;5\n2.500;5\n", {"decimal": ","}, 1234),
        ("a\tb\n1.234\t5\n987\t5\n", {"decimal": "."}, 1.234),
        ("a,7,3\n1.5,2.5,1\n2.5,3.5,2\n", {"header": True}, 1.5),
        ("a,b\n1.5,2,3\n1.5,3,4\n2.5,3,4\n", {"header": False}, 1.5),
        ("a,b\n1.5,2\ntbd,3\n2.5,4\n", {"missing": ("tbd",)}, 1.5),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, content, option, first):
    with pytest.raises(UserError, match=f"--(no-)?{next(iter(option))}"):
        read(content)
    assert read(content, **option).X[0, 0] == first


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NaN", "null", "None", "?", "-", "#DIV/0!"])
def test_missing_values_get_the_median_and_are_counted(read, word):
    dataset = read(f"a,b\n1.5,1\n{word},2\n2.5,3\n9.5,4\n")
    assert dataset.X[:, 0].tolist() == [1.5, 2.5, 2.5, 9.5]
    assert "1 missing value filled with the median: a (1)" in summary_lines(dataset)[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\n", "0 rows"),
        ("a,b\n1,2\n", "1 row"),
        ("a,b\nx,y\nx,z\n", "no numeric column"),
        ("a,b\n1.5,2\n\n-inf,3\n", "'-inf' (line 4)"),
        ("a,b\n1.5,2\n1e200,3\n", "(line 3)"),
        ("a,b\nabout 3,2\n1.5,3\n2.5,4\n", "'about 3' (line 2)"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 fields"),
        ("a,b\n1,2\n4,5,6\n6,7\n", "Line 3 has 3 fields"),
        ('a,b\n1,x\n2,"y,z\n3,z\n4,z\n', "Line 3 has 3 fields"),
        ("<?xml version='1.0'?><a/>", "not a table"),
        ('// rows\n{"a": 1, "b": 2}\n{"a": 2, "b": 3}\n', "JSON records"),
        ('{"a": 1}\n{"a": 2', "JSON records"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "a.csv, b.csv"),
        (saved(lambda file: np.savez(file, a=X, b=X)), "--sheet"),
        (np.random.default_rng(0).bytes(3000), "binary file"),
        (bytes(3000), "binary file"),
        (b"PK\3\4\0\0broken", "Excel workbook"),
        (b"\xd0\xcf\x11\xe0\0", ".xlsx"),
        (gzip.compress(CLEAN.encode())[:-20], "Cannot read"),
        (saved(lambda file: np.save(file, np.array([{}]))), "NumPy array"),
        (saved(lambda file: np.save(file, np.ones((2, 2, 2)))), "shape (2, 2, 2)"),
        ("@relation r\n@attribute a real\n@data\n{0 1}\n", "sparse"),
        (",".join("1" * (limits.MAX_COLUMNS + 1)), "limit is 50,000"),
        (b"1\n" * (limits.MAX_ROWS + 1), "limit is 10,000,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_one_plain_message(read, content, message):
    with pytest.raises(UserError, match=rf"table\.csv: .*{re.escape(message)}"):
        read(content)


def test_limits_hold_before_memory_is_taken(read, monkeypatch):
    with pytest.raises(UserError, match="cells"):
        read_dataset(np.broadcast_to(1.0, (1_000_000, 1000)), ReadOptions())
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(UserError, match="10,000 bytes"):
        read(gzip.compress(b"1,2\n" * 10_000))


def test_empty_lines_in_a_single_column_are_reported(read):
    assert "Empty lines are no rows" in read("a\n1.5\n\n\n2.5\n").reading["notes"][0]
    assert not read("a\n1.5\n2.5\n\n").reading["notes"]


ANSWERS = "x,y,z\ny,z,x\nx,z,z\n" * 4


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("0,1,2\n" + "1,0,2\n0,0,1\n2,1,1\n0,2,0\n0,1,1\n" * 3, "0 1 2", 15),
        ("Red,Blue,sex\n" + "Red,,f\nRed,Blue,m\n,,m\n" * 4, "Red Blue sex", 12),
        ("My survey,,\n,,\na,b,c\n" + ANSWERS, "a b c", 12),
        (("a,b,c\n" + ANSWERS).replace(",", " "), "a b c", 12),
        ("a,b,c\n" + "x,y,more\n" * 2 + "x,y,2\ny,z,4\ny,y,4\nx,z,more\n" * 9, "a b c", 38),
        ("a,b,c\n" + ANSWERS + 'x,",z\n' + ANSWERS + 'y,",x\n', "a b c", 26),
        ("t,a,b\n" + '"Good, cheap, fast\nok, 5, yes\nbye",1,2\ny,3,5\n' * 3, "t a b", 6),
        ('t,a,b\n"' + "So, then, 1, 2, 3\n" * 12_000 + '",1,2\ny,3,5\n', "t a b", 2),
        (" a\t b \r\n" + "  1.5   2 \r\n \r\n 10.5  -3\r\n" * 3, "a b", 6),
        ("a b\n" + " 1.5  2\n 3.5  4\n" * 5000 + "# 12\n 1.5  2\n", "a b", 10_001),
        ("n a\n" + '"p  q"   1.5\n"r"  2\n' * 3, "n a", 6),
        ("lot,.9,.8,.7,.6,.5\n" + "x,1,2,5,3,1\ny,2,1,1,4,7\n" * 3, "lot .9 .8 .7 .6 .5", 6),
        ("lot,.5,1.5,2.5\n" + "x,1,2,5\ny,2,1,1\n" * 5, "lot .5 1.5 2.5", 10),
    ],
    ids=[
        *("digits", "ticks", "title", "spaces", "grades", "ditto", "prose", "letter", "aligned"),
        *("late comment", "aligned quotes", "wavelengths", "doses"),
    ],
)
def test_no_row_is_lost_and_no_header_becomes_one(read, content, names, rows):
    reading = read(content).reading
    assert [column["name"] for column in reading["columns"]] == names.split()
    assert reading["rows"] == rows


def test_sparse_counts_are_no_matrix_under_a_row_of_names(read):
    assert read("3,1,2,4\n0,1,1,0\n2,0,0,1\n1,0,0,3\n0,2,1,0\n").X.shape == (5, 4)


@pytest.mark.parametrize(("cell", "level"), [("'p, q'", "p, q"), ("O'Hara", "O'Hara")])
def test_arff_with_single_quotes_alone(read, cell, level):
    head = "@relation r\n@attribute s string\n@attribute x real\n@data\n"
    assert read(head + f"{cell},1\n'A',2\n" * 2).variables[0].levels == ("A", level)


def test_json_by_columns_as_pandas_writes_it(read):
    assert read('{"a":{"0":1.5,"2":2.5},"b":{"0":3,"2":4}}').X.tolist() == [[1.5, 3], [2.5, 4]]
    assert read('{"a":{"0":1.5}}\n{"a":{"0":2.5}}\n').features == ("a.0",)
