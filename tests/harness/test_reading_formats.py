"""One table, saved in every way that people save it, must come back the same."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader import limits
from clusterboard.harness.data.reader.formats import load_table
from clusterboard.harness.data.reader.reading import read_dataset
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
    "blank rows": "\n" + CLEAN.replace("\n031", "\n\n,,,,\n  \n031") + ",,,,\n\n",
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
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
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


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_floats_are_correctly_rounded_in_a_large_file(read, separator, decimal):
    random = np.random.default_rng(0)
    values = random.normal(size=(60_000, 2)) * 10.0 ** random.integers(-30, 30, (60_000, 2))
    lines = (separator.join(map(repr, row)).replace(".", decimal) for row in values.tolist())
    assert np.array_equal(read("\n".join(lines)).X, values)


def test_faults_far_below_the_first_lines_are_found(read):
    rows = "x,y\n" + "".join(f"{row}.5,{row % 7}.25\n" for row in range(5000))
    assert read(rows + ",\nNA,NA\n?,1.5\n").kept.tolist() == [True] * 5000 + [False, True]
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
    assert "1 missing value imputed with the median: a (1)" in summary_lines(dataset)[1]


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
        ('a,b\n1,x\n2,"y\n3,z\n4,z\n', "line 3 is not closed"),
        ('[{"a": 1}, {"a": 2}]', "not a table"),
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
    ids=lambda value: repr(value[:20]),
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
