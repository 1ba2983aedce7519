"""The user's choice of run and names, from the command line and from Python."""

import io
import pickle
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from clusterboard.harness import load
from tests.processes import CLUSTERBOARD, Started, query, run_ids

SWEEP = ("run", "shop.csv", "algorithm=kmeans", "scaler=standard", "--workers", 1)
NAMES = ["=big", "b,c", "<i>", "dé"]
FOLDER = Path("results/shop/shop")


@pytest.fixture(scope="module")
def picked_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    means = np.repeat([[30_000, 80], [60_000, 45], [110_000, 15]], [50, 40, 30], axis=0)
    values = means * np.random.default_rng(0).normal(1, 0.05, means.shape)
    table = pd.DataFrame(values, columns=["income", "spend"])
    table.insert(0, "customer_id", [f"{number:05}" for number in table.index])
    table.to_csv(folder / "shop.csv", index=False)
    table.assign(income=table["income"] + 0.5).to_csv(folder / "new.csv", index=False)
    pick = "pick", "--clusters", 4, "--names", ",".join(n.replace(",", r"\,") for n in NAMES)
    for command in ((*SWEEP, "k=2,3,4"), pick):
        with Started([*CLUSTERBOARD, *command], folder) as process:
            process.finish()
    return folder


@pytest.fixture(autouse=True)
def picked(project, picked_project):
    shutil.copytree(picked_project, project, dirs_exist_ok=True)


def labels(source=FOLDER / "labels.csv"):
    return pd.read_csv(source, dtype={"customer_id": str})


def test_everything_follows_the_pick(project, cli):
    result, written = load(), labels()
    run_id = result.runs.set_index("n_clusters").loc[4, "run_id"]
    assert result.leaderboard["n_clusters"][0] == 3
    assert len(query(project, run_ids())) == 3
    assert list(written["name"].str.lstrip("'")) == [NAMES[c] for c in written["cluster"]]
    assert list(result.labels) == list(written["cluster"])
    assert result.names == list(result.profile["name"][:4]) == NAMES
    assert len(result.findings["shop"].trust["entries"][run_id]["stability"]) == 4
    page = Path("results/shop/report.html").read_text()
    assert "You can act" not in page  # The fourth cluster is half of a real one.
    assert ("&lt;i&gt;" in page, "<i>" in page) == (True, False)

    done = cli("predict", "new.csv")
    assert f"your pick in the experiment shop, with 4 clusters: run {run_id}" in done.err
    pd.testing.assert_frame_equal(labels(io.StringIO(done.out)), written)
    other = cli("predict", "new.csv", "--run", result.leaderboard["run_id"][0])
    assert other.out.startswith("customer_id,cluster\n")


def test_the_pick_survives_until_the_data_changes(cli):
    before = labels()
    shutil.rmtree("results")
    for command in (["report"], [*SWEEP, "k=2,3"], [*SWEEP, "k=3,4", "scoring.scaler=minmax"]):
        assert cli(*command, *["trust=false"] * (command[0] == "run")).code == 0
        pd.testing.assert_frame_equal(labels(), before)
    shutil.copyfile("new.csv", "shop.csv")
    assert "(=big, b,c, <i>, dé) no longer applies" in cli(*SWEEP, "k=3,4", "trust=false").err
    assert (list(labels()), labels()["cluster"].max()) == (["customer_id", "cluster"], 2)


def test_a_pick_from_an_earlier_sweep_does_not_compete(cli):
    best = load().pick(clusters=3).run_id
    assert "3 clusters, picked by you" in cli(*SWEEP, "k=2,4", "trust=false").out
    result = load()
    assert (result.run_id, sorted(result.runs["n_clusters"])) == (best, [2, 4])
    assert best not in set(result.leaderboard["run_id"])
    assert best in cli("leaderboard", "--all", "--format", "csv").out


def test_python_picks_and_undoes():
    result, stale = load(), load()
    assert result.labels.max() == 3
    assert result.pick(undo=True) is result
    assert (result.labels.max(), result.names, list(labels())[-1]) == (2, [], "cluster")
    assert stale.pick(names="a,b,c").names == load().model.names == ["a", "b", "c"]
    assert "a" in set(labels()["name"])
    assert "You can act" in Path("results/shop/report.html").read_text()
    with pytest.raises(ValueError, match="takes a number"):
        result.pick(["a", "b"])
    with pytest.raises(ValueError, match="made on shop, not on other"):
        result.pick(run=result.run_id, dataset="other")


def test_the_pick_is_known_without_the_table():
    labelled = load().labels
    shutil.rmtree("mlruns/artifacts/tables")
    result = load()
    assert (result.names, result.run_id in set(result.runs["run_id"])) == (NAMES, True)
    with pytest.raises(ValueError, match=r"load\(data="):
        result.predict("new.csv")
    assert list(load(data="shop.csv").labels) == list(labelled)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Pick either"),
        (["--clusters", 3, "--undo"], "Pick either"),
        (["--clusters", 9], "runs with 2, 3"),
        (["--names", "a,b"], "has 4 clusters"),
        (["--clusters", 2, "--names", "a,a"], "different names"),
        (["shop", "--run", "0" * 32], "has no run"),
    ],
)
def test_a_wrong_wish_changes_nothing(cli, arguments, cause):
    refused = cli("pick", *arguments)
    assert (refused.code, cause in refused.err) == (2, True), refused.err
    assert load().names == NAMES


def test_a_result_predicts_and_its_model_pickles():
    result, new = load(), labels("new.csv")
    model = pickle.loads(pickle.dumps(result.model))
    shutil.rmtree("mlruns")
    expected = list(labels()["cluster"])
    assert list(model.labels_) == expected
    for rows in (new, new[["spend", "income"]], new.iloc[:, 1:].to_numpy(), "new.csv"):
        assert list(model.predict(rows)) == expected
    assert list(make_pipeline(clone(model)).fit(new[:3]).predict(new)) == expected


def test_rows_without_features_and_in_other_units(cli):
    result, new = load(), labels("new.csv")
    new.loc[0, ["income", "spend"]] = None
    assert result.predict(new)[0] is pd.NA
    assert result.model.predict(new[:1]).tolist() == [-1]
    for factor in (1000, 0.001):
        new.assign(income=new["income"] * factor).to_csv("units.csv", index=False)
        told = cli("predict", "units.csv").err
        assert ("'income' lies far outside" in told, "'spend' lies" in told) == (True, False)
    with pytest.warns(UserWarning, match="'income' lies far outside"):
        result.predict("units.csv")
    assert "far outside" not in cli("predict", "new.csv").err


def test_the_output_has_the_format_of_its_name(cli):
    expected = labels().assign(name=lambda table: table["name"].str.lstrip("'"))
    text = {"dtype": {"customer_id": str}}
    readers = {
        "out.xlsx": lambda file: pd.read_excel(file, **text),
        "out.parquet": pd.read_parquet,
        "out.jsonl": lambda file: pd.read_json(file, lines=True, **text),
        "out.TSV": lambda file: pd.read_csv(file, sep="\t", **text).replace("'=big", "=big"),
    }
    for file, read in readers.items():
        assert cli("predict", "new.csv", "-o", file).code == 0
        assert read(file).to_dict("list") == expected.to_dict("list")
    assert {cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active["C"]} == {"s"}
    assert "Cannot write .xls files" in cli("predict", "new.csv", "-o", "out.xls").err
