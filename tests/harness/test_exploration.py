import argparse
import json

import numpy as np
import pytest
from scipy.stats import skew
from sklearn.datasets import load_breast_cancer

from clusterboard.harness.cli import inspect
from clusterboard.harness.cli.arguments import add_reading
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.exploration import explore
from clusterboard.harness.data.reader.reading import read_dataset


def test_the_figures_of_wdbc_are_those_of_r(fixtures):
    expected = json.loads((fixtures / "exploration_wdbc.json").read_text())
    frame = load_breast_cancer(as_frame=True).data
    figures = explore(read_dataset(frame, ReadOptions()))
    for table, key in ((figures.statistics, "describe"), (figures.pca, "pca")):
        for name, values in expected[key].items():
            np.testing.assert_allclose(table[name], values, rtol=1e-9)
    assert figures.statistics["outliers"].tolist() == expected["outliers"]
    assert figures.duplicates == expected["duplicates"]
    np.testing.assert_allclose(figures.statistics["skew"], skew(frame, bias=False))
    r = np.triu(frame.corr(), k=1)
    np.testing.assert_allclose(figures.correlated["r"], np.sort(r[abs(r) >= 0.9])[::-1])
    assert tuple(figures.correlated.iloc[0, :2]) == ("mean radius", "mean perimeter")


def test_pairs_are_found_across_a_wide_table():
    X = np.random.default_rng(0).normal(size=(60, 600))
    X[:, 590] = -X[:, 300]
    figures = explore(read_dataset(X, ReadOptions()))
    assert figures.correlated.to_numpy().tolist() == [
        ["column 301", "column 591", pytest.approx(-1)]
    ]
    assert figures.pca["variance"].sum() == pytest.approx(600)


def test_inspect_prints_tables_or_json(tmp_path, capsys):
    path = tmp_path / "t.csv"
    path.write_text("id,[red]x\x1b[2J,y,class\n1,1.5,2,a\n2,1.5,2,b\n3,4,1,a\n")
    parser = argparse.ArgumentParser()
    add_reading(parser)
    assert inspect.execute(parser.parse_args([], argparse.Namespace(file=path, json=True))) == 0
    document = json.loads(capsys.readouterr().out)
    assert [document[key] for key in ("rows", "id", "label", "duplicates")] == [3, "id", "class", 1]
    assert document["features"] == ["[red]x\x1b[2J", "y"]
    assert document["columns"][0] == {"name": "id", "role": "id", "reason": "named as an ID"}
    inspect.execute(parser.parse_args([], argparse.Namespace(file=path, json=False)))
    shown = capsys.readouterr().out
    assert "[red]x" in shown
    assert "\x1b" not in shown
    assert "Duplicate rows: 1" in shown


def test_inspect_says_when_it_pairs_only_the_first_columns(tmp_path, capsys, monkeypatch):
    for module in ("data.exploration", "cli.inspect"):
        monkeypatch.setattr(f"clusterboard.harness.{module}.PAIRED", 3)
    X = np.random.default_rng(0).normal(size=(30, 5))
    X[:, 4] = X[:, 3]
    np.save(path := tmp_path / "t.npy", X)
    add_reading(parser := argparse.ArgumentParser())
    inspect.execute(parser.parse_args([], argparse.Namespace(file=path, json=False)))
    assert "No pair among the first 3 features" in capsys.readouterr().out
