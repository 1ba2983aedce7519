"""What a user of Hydra expects of configs, overrides, flags and `run`."""

import datetime
import json
import re
import sys
from contextlib import closing
from pathlib import Path

import hydra
import numpy as np
import pytest
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from omegaconf import OmegaConf
from sklearn.cluster import AgglomerativeClustering, Birch, KMeans
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import RobustScaler

from clusterboard.harness import run
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.result import Result
from clusterboard.harness.sweep import sweep_in_memory
from clusterboard.harness.workers import open_executor

pytestmark = pytest.mark.usefixtures("project")
X, SPECIES = load_iris(return_X_y=True)
BASE = (
    "# @package _global_\ndataset: iris\nalgorithm: [kmeans, gmm]\ntrials: 5\nkmeans:\n  tol: 0.1"
)

LOUD = """
class Loud:
    def __init__(self, login):
        self.login = login

    def fit_predict(self, X):
        raise OSError(self.login["word"])
"""


def conf(files):
    write_files(Path("conf"), {name: text.encode() for name, text in files.items()})


def settings(*overrides, **request):
    """The settings, which the saved config must give again."""
    found = resolve(Request(overrides=overrides, **request))
    Path("saved.yaml").write_text(found.config)
    again = resolve(Request(config="saved.yaml"))
    for part in (
        "algorithms",
        "scalers",
        "sources",
        "k",
        "seeds",
        "trials",
        "optional",
        "adjusted",
    ):
        assert getattr(again, part) == getattr(found, part)
    return found


def tree(*overrides, **request):
    return yaml.safe_load(settings(*overrides, **request).written)


def names(parts):
    return [part.name for part in parts]


@pytest.fixture(scope="module")
def runs():
    with closing(open_executor(resolve(Request(workers=1)))) as executor:

        def sweep(*overrides):
            chosen = resolve(Request(overrides=["dataset=iris", "trust=false", *overrides]))
            table = Result(sweep_in_memory(chosen, executor)).runs
            assert set(table["status"]) == {"ok"}, set(table["reason"])
            return table

        yield sweep


def ari(estimator, rows=X):
    return pytest.approx(adjusted_rand_score(SPECIES, estimator.fit_predict(rows)))


@pytest.mark.parametrize(
    "overrides",
    [
        ["+mine.tol=0.1"],
        ["++mine.tol=0.1", "++mine.size=4"],
        ["~mine.size"],
        ["~mine.size=3", "~mine.inner.a"],
        ["mine={size:5}"],
        ["+mine={size:5,other:6}"],
        ["mine.inner={a:7}", "+mine.inner.c.d=8"],
        ["mine.inner.b.1=9"],
        ["mine.inner=null", "+mine.inner=2"],
        ["mine.size=${mine.inner.a}"],
    ],
    ids=" ".join,
)
def test_overrides_do_what_hydras_do(overrides):
    mine = {"_target_": "a.B", "size": 3, "inner": {"a": 1, "b": [1, 2]}}
    conf({"algorithm/mine.yaml": yaml.dump(mine), "plain.yaml": yaml.dump({"mine": mine})})
    with hydra.initialize_config_dir(str(Path("conf").resolve()), version_base="1.3"):
        expected = OmegaConf.to_container(hydra.compose("plain", overrides).mine)
    assert tree("algorithm=mine", *overrides)["mine"] == expected


@pytest.mark.parametrize(("order", "trials"), [("[base, _self_]", 9), ("[_self_, base]", 5)])
def test_a_preset_builds_on_another_in_the_order_of_its_defaults(order, trials):
    child = f"defaults: {order}\ntrials: 9\nkmeans.n_init: 2"
    conf({"experiment/base.yaml": BASE, "experiment/child.yaml": child})
    found = settings("experiment=child")
    assert (found.name, names(found.sources), found.trials) == ("child", ["iris"], trials)
    assert found.algorithms[0].axes == {"n_init": (2,), "tol": (0.1,)}


def test_a_preset_builds_on_ours_and_chooses_options():
    conf({"experiment/mine.yaml": "defaults: [benchmark, override /algorithm: [gmm, fcm], _self_]"})
    found = settings("experiment=mine")
    assert (len(found.sources), names(found.algorithms)) == (9, ["gmm", "fcm"])


def test_an_option_builds_on_another():
    conf({"algorithm/quick.yaml": "defaults: [kmeans, _self_]\nn_init: 1"})
    quick, kmeans = settings("algorithm=quick,kmeans").algorithms
    assert (quick.target, quick.assign) == (kmeans.target, "centres")
    assert (quick.axes["n_init"], kmeans.axes["n_init"]) == ((1,), (10,))


def test_config_name_and_the_users_own_groups():
    conf({f"effort/{name}.yaml": f"# @package _global_\ntrials: {name}" for name in (3, 30)})
    conf({"main.yaml": "defaults: [effort: '3', experiment: benchmark, _self_]\nseed: 4"})
    found = settings(config_name="main")
    assert (found.trials, found.seeds, len(found.sources)) == (3, (4,), 9)
    assert settings("effort='30'", config_name="main.yaml").trials == 30
    assert settings("+effort='30'").trials == 30


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("defaults: [nonexistent]", "Could not load 'experiment/nonexistent'"),
        ("defaults: [mine]", "lead back to it"),
        ("defaults: [override /datset: wine]", "Could not override 'datset"),
        ("defaults: [override /dataset: wien]", "Did you mean 'wine'"),
        ("defaults: [override /hydra/launcher: joblib]", "hydra/launcher .* --workers"),
        ("hydra:\n  sweeper:\n    n_trials: 3", "hydra.sweeper .* trials="),
        ("algorithm:\n  n_init: 3", "under that name"),
        ("trials: ???", "needs a value"),
        ("unused: 3", "Unknown key 'unused'"),
        ("hydra: 3", "hydra has no effect"),
        ("experiment: benchmark", "builds on another with"),
    ],
)
def test_nothing_in_a_preset_is_ignored(text, words):
    conf({"experiment/mine.yaml": text})
    with pytest.raises(UserError, match=words):
        settings("experiment=mine")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("hydra/launcher=joblib", "--workers N"),
        ("+hydra/sweeper=optuna", "sampler="),
        ("hydra.run.dir=x", "--name"),
        ("hydra.verbose=true", "hydra.verbose has no effect"),
        ("--info", "--cfg job"),
        ("--cfg hydra", "job"),
        ("--resolve", "--cfg job"),
        ("--config-name nothing", "Unknown config"),
        ("+algorithm@quick=kmeans", "defaults: [kmeans]"),
        ("algorithm.n_init=3", "kmeans.n_init=3"),
        ("+trials=3", "++trials"),
        ("+kmeans.n_init=3", "++kmeans.n_init"),
        ("+unused=3", "Unknown key"),
        ("~kmeans.tol", "not set"),
        ("~kmeans.n_init=3", "not set to that"),
        ("~kmeans", "~algorithm=kmeans"),
        ("~timeout", "or null"),
        ("~algorithm=birch", "not among"),
        ("kmeans._partial_=true", "the object itself"),
        ("trials=5 budget=5", "one of them"),
        ("scaler=quantile quantile.n_quantiles=10,20", "defaults: [quantile]"),
        ("scaler=quantile quantile.n_quantiles=range(10,20)", "do not sweep"),
        ("kmeans.init={key:${oc.env:PATH},size:'choice(1,2)'}", "init.size cannot sweep"),
        ("scoring.scaler='none,robust'", "one scaler"),
        ("name=a,b", "takes one value"),
        ("name='a${'", "name has a broken ${"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_the_way_to_do_it(cli, arguments, words):
    refused = cli("run", *arguments.split())
    assert (refused.code, words in refused.err) == (2, True), refused.err


def test_the_commands_choices_replace_those_of_a_named_config():
    conf({f"effort/{name}.yaml": f"# @package _global_\ntrials: {name}" for name in (3, 30)})
    conf({"main.yaml": "defaults: [effort: '3', experiment: wdbc_study, _self_]"})
    conf({"keyed.yaml": "experiment: wdbc_study"})
    for name in "main", "keyed":
        assert settings(config_name=name).study_tables
        assert not settings("~experiment", config_name=name).study_tables
        assert not settings("experiment=benchmark", config_name=name).study_tables
    assert settings("experiment=benchmark", "effort='30'", config_name="main").trials == 30


def test_a_preset_does_not_outweigh_the_command_in_silence():
    conf({"experiment/mine.yaml": "algorithm: kmeans\nbudget: 4\nkmeans.k: 3"})
    assert "k" not in settings("experiment=mine", "k=auto").algorithms[0].axes
    with pytest.raises(UserError, match="budget=null"):
        settings("experiment=mine", "trials=30")
    assert settings("experiment=mine", "trials=30", "budget=null").trials == 30


def test_the_saved_config_repeats_what_would_not_come_out_the_same_again():
    assert settings("seed='${oc.decode:${now:1%f}}'").seeds[0] >= 10**6
    assert settings("+kmeans.jobs=${workers}", workers=2).algorithms[0].axes["jobs"] == (2,)
    assert settings(data=["t.csv"], reading={"label": "1e3"}).sources[0].reading["label"] == "1e3"


def test_text_with_commas_names_several_metrics():
    found = settings(settings={"objective": "silhouette,dunn", "scoring.metrics": "dbcv, gap"})
    assert found.objectives == ("silhouette", "dunn")
    assert {"dbcv", "gap"} <= set(found.scoring.extra)


def test_a_setting_with_nothing_to_act_on_is_named(runs, capsys):
    grid = "algorithm=dbscan", "dbscan.eps=1", "scaler=none"
    runs(*grid)
    assert "no effect" not in capsys.readouterr().err
    runs(*grid, "k=3", "trials=5", "sampler=qmc", "suite.min_rows=9")
    told = re.findall(r"(\S+) has no effect", capsys.readouterr().err)
    assert told == ["k", "sampler", "suite.min_rows", "trials"]


def test_a_projects_own_folder_does_not_take_over_our_key():
    conf({"sampler/weighted.yaml": "replacement: true"})
    assert settings("sampler=qmc").sampler == "qmc"


def test_plus_adds_an_option_and_tilde_takes_one_out():
    usual = names(settings().algorithms)
    assert names(settings("+algorithm=skfuzzy_cmeans").algorithms) == [*usual, "skfuzzy_cmeans"]
    assert names(settings("~algorithm=dbscan").algorithms) == [n for n in usual if n != "dbscan"]
    assert names(settings("+dataset=iris,wine").sources) == ["wdbc", "iris", "wine"]
    assert names(settings("++data=t.csv").sources) == [None]
    assert names(settings("+dataset=iris", data=["t.csv"]).sources) == [None, "iris"]
    assert settings("experiment=wdbc_study", "~objective").objectives == ("score",)


def test_resolvers_and_keys_of_ones_own(monkeypatch):
    monkeypatch.setenv("CHOICE", "gmm,fcm")
    found = settings("name=${now:%Y}", "algorithm=${oc.env:CHOICE}", "+few=4", "k=${few}")
    assert (found.name, found.k) == (str(datetime.date.today().year), (4,))
    assert names(found.algorithms) == ["gmm", "fcm"]


def test_a_number_from_the_environment_is_decoded_as_the_error_says(monkeypatch):
    monkeypatch.setenv("TASK", "3")
    with pytest.raises(UserError, match="reads a number") as refused:
        settings("seed=${oc.env:TASK}")
    remedy = re.search("'.*'", str(refused.value))[0]
    assert settings(f"seed={remedy}").seeds == (3,)


def test_cfg_job_prints_the_config_and_runs_nothing(cli, project, monkeypatch):
    monkeypatch.setenv("WORD", "hunter22")
    conf({"main.yaml": "algorithm: kmeans\nk: ${trials}\nkmeans:\n  word: ${oc.env:WORD}"})
    for flags, k in ([], "${trials}"), (["--resolve"], 12):
        shown = yaml.safe_load(
            cli("run", "-cn", "main", "--cfg", "job", *flags, "~kmeans.n_init").out
        )
        assert (shown["k"], shown["kmeans"]["word"]) == (k, "${oc.env:WORD}")
        assert "n_init" not in shown["kmeans"]
    assert not (project / "mlruns").exists()


def test_nested_targets_are_built_and_can_be_swept(runs):
    birch = "_target_: sklearn.cluster.Birch\n_k_: none\nn_clusters:\n  _target_: last.step"
    last = "from sklearn.cluster import KMeans\ndef step(k):\n    return KMeans(k, random_state=0)"
    conf({"algorithm/birch.yaml": birch, "algorithm/last.py": last})
    overrides = "algorithm=birch", "scaler=none", "birch.n_clusters.k=2,3"
    found = runs(*overrides)
    assert [json.loads(text)["n_clusters.k"] for text in found["params"]] == [2, 3]
    assert list(found["ari"]) == [ari(Birch(n_clusters=KMeans(k, random_state=0))) for k in (2, 3)]
    conf({"algorithm/last.py": f"{last}\n"})
    assert not set(runs(*overrides)["run_id"]) & set(found["run_id"])


def test_a_pipeline_is_a_scaler_and_a_list_may_stand_for_a_tuple(runs):
    robust = {"_target_": "sklearn.preprocessing.RobustScaler", "quantile_range": [10, 90]}
    steps = [robust, {"_target_": "sklearn.decomposition.PCA", "n_components": 1}]
    piped = {"_target_": "sklearn.pipeline.make_pipeline", "_args_": steps}
    conf({"scaler/wide.yaml": yaml.dump(robust), "scaler/piped.yaml": yaml.dump(piped)})
    found = runs(
        "scaler=wide,piped", "algorithm=agglomerative", "agglomerative.linkage=ward", "k=3"
    )
    wide, ward = RobustScaler(quantile_range=(10, 90)).fit_transform(X), AgglomerativeClustering(3)
    assert list(found["ari"]) == [ari(ward, wide), ari(ward, PCA(1).fit_transform(wide))]


def test_an_estimator_may_find_its_own_number_of_clusters(runs):
    cut = "_target_: sklearn.cluster.AgglomerativeClustering\nn_clusters: null"
    conf({"algorithm/cut.yaml": f"{cut}\ndistance_threshold: 10"})
    found = runs("algorithm=cut,kmeans", "scaler=none", "k=2,4").query("algorithm == 'cut'")
    assert list(found["ari"]) == [ari(AgglomerativeClustering(None, distance_threshold=10))]


@pytest.mark.parametrize(
    ("target", "init"),
    [
        ("clusterboard.algorithms.KMedians", [X[::15].tolist()]),
        ("sklearn.cluster.KMeans", X[::15].tolist()),
    ],
)
def test_starting_centres_go_with_their_k(runs, target, init):
    conf({"algorithm/given.yaml": yaml.dump({"_target_": target, "init": init})})
    assert list(runs("algorithm=given", "scaler=none", "k=10")["n_clusters"]) == [10]


@pytest.mark.parametrize(
    ("overrides", "scalers", "told"),
    [
        ([], {"none", "quantile"}, False),
        (["scaler=none,minmax"], {"none"}, True),
        (["scaler=minmax"], {"none", "quantile"}, True),
        (["scaler=minmax", "own._scalers_=null"], {"minmax"}, False),
    ],
)
def test_a_plugin_runs_under_the_scalers_that_it_names(runs, capsys, overrides, scalers, told):
    conf({"algorithm/own.yaml": "defaults: [kmeans]\n_scalers_: [none, quantile]"})
    found = runs("algorithm=own,gmm", "k=3", *overrides).groupby("algorithm")["scaler"].agg(set)
    assert (found["own"], "quantile" in found["gmm"]) == (scalers, False)
    assert ("own runs under none" in capsys.readouterr().err) == told


def test_keywords_dicts_and_overrides_say_the_same():
    expected = settings("algorithm=kmeans,gmm", "k=2,3", "kmeans.n_init=2", "scoring.scaler=none")
    given = {"algorithm": ("kmeans", "gmm"), "k": np.arange(2, 4), "kmeans": {"n_init": 2}}
    given["scoring.scaler"] = "none"
    for place in "settings", "config", "overrides":
        assert resolve(Request(**{place: given})) == expected
    assert settings(config=OmegaConf.create(given | {"k": [2, 3]})) == expected
    with pytest.raises(UserError, match="algorithm cannot be a Birch"):
        settings(settings={"algorithm": Birch()})
    with pytest.raises(UserError, match="Did you mean 'algorithm'"):
        run(algoritm="kmeans")


def test_a_dry_run_returns_the_plan(project, capsys):
    plan = run(dataset="iris", algorithm="kmeans", scaler="none", k=range(2, 5), dry_run=True)
    assert plan[["dataset", "algorithm", "runs"]].to_numpy().tolist() == [["iris", "kmeans", 3]]
    assert "# 3 runs planned" in capsys.readouterr().out
    assert list(project.iterdir()) == []


@pytest.mark.parametrize(
    "route", ["${secret}", "${.other}", "a${oc.select:secret}", "[1, '${secret}']"]
)
def test_the_environment_is_private_by_any_route(monkeypatch, route):
    monkeypatch.setenv("WORD", "hunter22")
    conf({"algorithm/mine.yaml": f"_target_: a.B\nword: {route}\nother: ${{secret}}\nopen: ${{k}}"})
    found = settings("algorithm=mine", "+secret=${oc.env:WORD}")
    assert found.algorithms[0].axes == {"open": ("auto",)}
    assert "hunter22" in str(found.algorithms[0].private["word"])
    assert "hunter22" not in found.config + repr(found)


@pytest.mark.parametrize("key", ["algorithm", "trials", "sampler", "experiment", "kmeans.max_rows"])
def test_an_error_does_not_quote_the_environment(monkeypatch, key):
    monkeypatch.setenv("WORD", "hunter22")
    with pytest.raises(UserError, match=r"\$WORD") as refused:
        settings(f"{key}=${{oc.env:WORD}}")
    assert "hunter22" not in str(refused.value)


@pytest.mark.slow
def test_a_failure_does_not_quote_a_part_of_a_private_argument(monkeypatch, cli, project):
    monkeypatch.setenv("WORD", "hunter22")
    monkeypatch.setenv("PLACE", "hunter23")
    Path("hunter23").mkdir()
    np.savetxt("hunter23/t.csv", X, delimiter=",")
    conf(
        {
            "algorithm/loud.py": LOUD,
            "algorithm/loud.yaml": "_target_: loud.Loud\nlogin:\n  word: ${oc.env:WORD}",
            "dataset/t.yaml": "path: ${oc.env:PLACE}/t.csv",
        }
    )
    done = cli("run", "dataset=t", "algorithm=loud", "scaler=none", "trust=false", "--workers", 1)
    assert "OSError: ***" in Path("results/t/runs.csv").read_text()
    assert "hunter2" not in done.out + done.err
    assert [f for f in project.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()] == []


def test_a_key_that_only_an_address_needs_is_not_saved():
    found = settings("+word=hunter22", "tracking.uri='http://me:${word}@127.0.0.1:1'")
    assert "hunter22" in found.tracking_uri
    assert "hunter22" not in found.config


def test_a_dictconfig_may_hold_keys_for_its_own_interpolations():
    assert settings(config=OmegaConf.create({"few": 3, "k": "${few}"})).k == (3,)


def test_a_node_takes_along_the_variables_that_it_refers_to(monkeypatch):
    monkeypatch.setenv("WORD", "hunter22")
    node = {"algorithm": {"_target_": "a.B", "word": "${oc.select:login.word,none}"}}
    app = OmegaConf.create({"login": {"word": "${oc.env:WORD}"}, "alias": "${login}", "it": node})
    assert settings(config=app.it).algorithms[0].private == {"word": "hunter22"}
    app.it.algorithm.word = "${alias.word}"
    with pytest.raises(UserError, match=r"alias\.word"):
        settings(config=app.it)


APP = """
defaults: [_self_]
seed: 7
service:
  word: ${oc.env:WORD}
clustering:
  experiment: child
  seed: ${seed}
  name: ${hydra:job.name}
  algorithm:
    _target_: locked.Locked
    word: Bearer ${service.word}
"""
LOCKED = """
class Locked:
    def __init__(self, word):
        assert word == "Bearer hunter" + "22"

    def fit_predict(self, X):
        return X[:, 2] > X[:, 2].mean()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 14), reason="@hydra.main does not run on Python 3.14")
def test_run_works_inside_hydra_main_and_leaves_hydra_as_found(project, monkeypatch, capfd):
    child = "defaults: [base, _self_]\nscaler: none\ntrust: false"
    conf({"app.yaml": APP, "locked.py": LOCKED, "experiment/base.yaml": BASE})
    conf({"experiment/child.yaml": child})
    monkeypatch.setenv("WORD", "hunter22")
    quiet = "hydra/job_logging=none", "hydra/hydra_logging=none"
    monkeypatch.setattr(sys, "argv", ["app", "seed=8", "hydra.job.name=app", *quiet])
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    results = []

    @hydra.main(str(project / "conf"), "app", version_base="1.2")
    def app(cfg):
        before, theirs = dict(Singleton._instances), GlobalHydra.instance().hydra
        results.append(run(cfg.clustering, workers=1))
        assert (Singleton._instances, GlobalHydra.instance().hydra) == (before, theirs)
        assert str(hydra.version.getbase()) == "1.2"
        assert hydra.compose("app").seed == 7

    app()
    made = results[0].runs[["dataset", "algorithm", "seed", "status"]].to_numpy().tolist()
    assert (results[0].name, made) == ("app", [["iris", "Locked", 8, "ok"]])
    assert "hunter22" not in "".join(capfd.readouterr())
    assert [f for f in project.rglob("*") if f.is_file() and b"hunter22" in f.read_bytes()] == []
