"""Other data never takes a result's place unasked, and nothing stale stays beside a new one."""

import json
import os
import subprocess
import tarfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness import load
from clusterboard.harness.report.files import dataset_folder
from clusterboard.harness.report.folder import results_folder, save
from tests.processes import CLUSTERBOARD, SMALL, add_algorithm

QUICK = ("algorithm=kmeans", "scaler=standard", "k=2", "trust=false", "--workers", 1)
HALVES = """
class Plugin:
    def __init__(self, column):
        self.column = column
    def fit_predict(self, X):
        print("fitting")
        return (X[:, self.column] > CUT).astype(int)
"""


def sales(path, seed):
    Path(path).parent.mkdir(exist_ok=True)
    rows = np.random.default_rng(seed).normal(size=(40, 2)) + np.repeat([[0], [9]], 20, axis=0)
    pd.DataFrame(rows, columns=["a", "b"]).to_csv(path, index=False)
    return rows


def names(folder):
    return {f.relative_to(folder).as_posix() for f in Path(folder).rglob("[!.]*") if f.is_file()}


def test_another_file_gets_another_name_and_an_edited_one_says_so(swept, cli):
    def clustered(name):
        return pytest.approx(load(name).findings["sales"].dataset.X)

    january, february = sales("jan/sales.csv", 1), sales("feb/sales.csv", 2)
    assert "replaces" not in cli("run", "jan/sales.csv", *QUICK).err
    assert "so this one is sales-2" in cli("run", "feb/sales.csv", *QUICK).err
    assert (january, february) == (clustered("sales"), clustered("sales-2"))
    assert names("results/sales") == names("results/sales-2")

    edited = sales("feb/sales.csv", 3)
    assert "replaces the results of sales-2" in cli("run", "feb/sales.csv", *QUICK).err
    assert (january, edited) == (clustered("sales"), clustered("sales-2"))
    for files in ("tables/*", "*/*/artifacts/report.html"):  # Those of iris, January and February.
        assert len(list(Path("mlruns/artifacts").glob(files))) == 3

    assert cli("delete", "sales", "--yes").code == 0
    again = cli("run", "feb/sales.csv", *QUICK).err
    assert ("this one is sales-2" in again, "replaces" in again) == (True, False)
    sales("mar/sales.csv", 4)  # January's results are now in their folder alone.
    assert "replaces the results of sales for" in cli("run", "mar/sales.csv", *QUICK).err


def test_stores_in_one_folder_keep_each_others_tables(swept, cli):
    beside = "--tracking-uri", "mlruns/other.db"
    assert cli(*SMALL, *beside).code == cli("delete", "iris", "--yes", *beside).code == 0
    assert len(load().labels) == 150
    assert cli("delete", "iris", "--yes").code == 0
    assert not list(Path("mlruns/artifacts").rglob("*.*"))


def test_the_folder_shows_one_sweep(swept, cli):
    first = names("results/iris")
    both = [word.replace("iris", "iris,wine") for word in SMALL]
    assert cli(*both, "--name", "iris").code == cli("compare").code == 0
    assert {"wine/labels.csv"} < names("results/iris")
    Path("results/iris/wine/notes.txt").write_text("mine")
    assert "for wine: that data" in cli(*SMALL, "--name", "iris").err
    assert names("results/iris") == first | {"wine/notes.txt"}
    assert not Path("results/iris/compare").exists()


def test_only_our_own_files_are_replaced(project):
    Path("results/data").mkdir(parents=True)
    Path("results/data/config.yaml").write_text("mine")
    folder = save("data", {"config.yaml": b"ours", "a/labels.csv": b"1", "b/labels.csv": b"1"}, "1")
    assert folder == Path("results/data-2") == results_folder("data")
    for dataset in "ab":
        (folder / dataset / "labels.csv").write_text("edited")
    save("data", {"config.yaml": b"new", "a/labels.csv": b"2"}, "2")
    assert {name: Path("results", name).read_text() for name in names("results")} == {
        "data/config.yaml": "mine",
        "data-2/config.yaml": "new",
        "data-2/a/labels.csv": "2",
        "data-2/a/labels (yours 1).csv": "edited",
        "data-2/b/labels.csv": "edited",
    }


def test_distinct_names_have_distinct_folders(project):
    alike = ["x/y", "x_y", "x:y", "x_y-2"]
    assert len({save(name, {"runs.csv": name.encode()}) for name in alike}) == 4
    assert [(results_folder(name) / "runs.csv").read_text() for name in alike] == alike
    datasets = [*alike, "runs.csv", "runs.csv/x", "..", "_"]
    folders = {dataset_folder(name) for name in datasets}
    assert len(folders) == len(datasets)
    assert not {"runs.csv", ".."} & {folder.partition("/")[0] for folder in folders}


def test_a_folder_of_the_first_release_is_still_ours(project):
    ours = {"provenance.json", "runs.csv", "compare/comparison.tex", "gone/figures/pca.svg"}
    mine = {"notes.txt", "backup/labels.csv", "compare/paper.tex", "gone/figures/poster.pptx"}
    about = {"versions": {"clusterboard": "0.1.0"}, "data": {"gone": {"hash": "1"}}}
    for name in ours | mine | {"gone/labels.csv", "leaderboard.csv"}:
        Path("results/x", name).parent.mkdir(parents=True, exist_ok=True)
        Path("results/x", name).write_text(json.dumps(about))
    os.utime("results/x/leaderboard.csv", (time.time() + 3600,) * 2)
    new = dict.fromkeys(["runs.csv", "leaderboard.csv"], b"new")
    assert save("x", new, "1") == Path("results/x")
    assert names("results/x") == {*new, *mine, "leaderboard (yours 1).csv"}


def test_a_format_1_experiment_is_not_replaced_by_another_file(project, fixtures, cli):
    with tarfile.open(fixtures / "format_1.tar.xz") as archive:
        archive.extractall(project, filter="data")
    sales("other/customers.csv", 1)
    assert "so this one is customers-2" in cli("run", "other/customers.csv", *QUICK).err


def test_versions_of_a_plugin_are_never_merged(swept, cli):
    reached = {}
    for cut in (-0.7, 0.5):
        add_algorithm(swept, "halves", HALVES.replace("CUT", str(cut)), "column: [2, 3]")
        assert cli(*SMALL, "algorithm=halves", "seed=0,1" if cut < 0 else "seed=0").code == 0
        reached[cut] = load().leaderboard["ari"][0]
        assert load().names == []  # The pick does not bring an earlier version into the sweep.
        assert cli("pick", "--names", "a,b").code == 0
    Path("all.csv").write_text(cli("leaderboard", "--all", "--format", "csv").out)
    board = pd.read_csv("all.csv").set_index("algorithm")
    versions = board.loc[["halves (other version 1)", "halves"], "ari"]
    assert list(versions) == pytest.approx(list(reached.values()))
    assert '"target": "halves.Plugin"' in Path("results/iris/provenance.json").read_text()


@pytest.mark.parametrize("errors_too", [True, False])
def test_a_closed_pipe_loses_nothing(swept, errors_too):
    add_algorithm(swept, "halves", HALVES.replace("CUT", "0"), "column: [2]")
    reader, writer = os.pipe()
    os.close(reader)
    command = [*CLUSTERBOARD, *SMALL, "algorithm=halves", "--name", "piped"]
    done = subprocess.run(command, stdout=writer, stderr=writer if errors_too else subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 0, done.stderr
    assert list(pd.read_csv("results/piped/runs.csv")["status"]) == ["ok"]
