from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from clusterboard.harness import run
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.config.settings import Interval, Limits
from clusterboard.harness.errors import UserError

pytestmark = pytest.mark.usefixtures("project")


def settings(*overrides, **request):
    return resolve(Request(overrides=overrides, **request))


def axes(*overrides):
    return {algorithm.name: algorithm.axes for algorithm in settings(*overrides).algorithms}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize(
    ("value", "axis"),
    [
        ("1.5", (1.5,)),
        ("1.5,2", (1.5, 2)),
        ("[1.5,2]", (1.5, 2)),
        ("2,2.0,3", (2, 3)),
        ("range(2,5)", (2, 3, 4)),
        ("range(1.1,1.35,0.1)", (1.1, 1.2, 1.3)),
        ("range(1.2,2,0.2)", (1.2, 1.4, 1.6, 1.8)),
        ("range(2,1.4,-0.2)", (2, 1.8, 1.6)),
        ("range(-0.3,0.3,0.1)", (-0.3, -0.2, -0.1, 0, 0.1, 0.2)),
        ("sort(range(1.2,2,0.2),reverse=true)", (1.8, 1.6, 1.4, 1.2)),
        ("choice(2,3)", (2, 3)),
        ("interval(1.5,4)", Interval(1.5, 4)),
        ("tag(log,interval(1.5,4))", Interval(1.5, 4, log=True)),
        ("int(interval(2,4))", Interval(2, 4, whole=True)),
    ],
)
def test_the_grammar_gives_grids_and_intervals(value, axis):
    assert axes(f"fcm.m={value}")["fcm"]["m"] == axis


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("algoritm=kmeans", "Did you mean 'algorithm'"),
        ("algorithm=kmeens", "Did you mean 'kmeans'"),
        ("dataset=wdcb", "Did you mean 'wdbc'"),
        ("scaler=standart", "Did you mean 'standard'"),
        ("scoring.scalar=none", "Did you mean 'scoring.scaler'"),
        ("dbscn.eps=1", "Did you mean 'dbscan.eps'"),
        ("eps=1", "Did you mean 'dbscan.eps'"),
        ("objective=silhoutte", "Did you mean 'silhouette'"),
        ("experiment=wdbc_stdy", "Did you mean 'wdbc_study'"),
        ("sampler=tep", "Did you mean 'tpe'"),
        ("k=refrence", "Did you mean 'reference'"),
        ("skfuzzy_cmeans.m=2", "not part of this sweep"),
        ("objective=homogeneity", "cannot be an objective"),
        ("k=0", "at least 1"),
        ("k=2.5", "whole number"),
        ("k=range(5,2)", "no values"),
        ("k=range(2,1000000000000)", "limit of planned runs"),
        ("k=range(2,", "Cannot read"),
        ("trials=0", "at least 1"),
        ("seed=-1", "from 0"),
        ("seed=interval(0,5)", "never tuned"),
        ("min_share=0.7", "2 clusters cannot each hold"),
        (f"name={'x' * 256}", "too long"),
        ("min_share=5", "from 0 to 1"),
        ("n_clusters=[6,3]", "at least 6"),
        ("timeout=soon", "seconds"),
        ("dbscan.eps=interval(4,1)", "must rise"),
        ("scoring.scaler=none,standard", "one scaler"),
        ("algorithm=[]", "at least one algorithm"),
        ("tag=x", "Unknown key"),
        ("k=tag(log,range(2,4))", "only tag"),
        ("budget=0", "at least 1"),
        ("time_budget=0", "seconds above 0"),
    ],
)
def test_a_mistake_names_its_cause(override, words):
    with pytest.raises(UserError, match=words):
        settings(override)


def test_a_later_k_replaces_a_presets_but_not_its_own_layers():
    assert axes("experiment=wdbc_study")["kmeans"]["k"] == tuple(range(1, 11))
    found = axes("kmedian.k=5", "experiment=wdbc_study", "k=3")
    assert "k" not in found["kmeans"]
    assert found["kmedian"]["k"] == (5,)


def test_limits_are_read():
    assert settings("n_clusters=[3,6]", "min_share=0.05").limits == Limits(3, 6, 0.05)
    assert settings("n_clusters=4").limits == Limits(4, 4)


def test_a_users_option_wins_and_other_files_are_not_read():
    write("conf/algorithm/kmeans.yaml", "_target_: sklearn.cluster.KMeans\nn_init: 3")
    write("conf/config.yaml", "not: [valid")
    write("conf/algorithm/broken.yaml", "not: [valid")
    assert axes("algorithm=kmeans") == {"kmeans": {"n_init": (3,)}}
    with pytest.raises(UserError, match=r"broken\.yaml"):
        settings("algorithm=broken")


def test_a_preset_may_be_written_in_hydras_way():
    text = "# @package _global_\ndefaults:\n  - override /dataset: wine\n  - _self_\ntrials: 7"
    write("conf/experiment/mine.yaml", text)
    found = settings("+experiment=mine")
    assert (found.name, found.sources[0].name, found.trials) == ("mine", "wine", 7)


def test_a_generators_parameters_sweep():
    found = settings("dataset=blobs", "blobs.rows=50,80", "blobs.noise=0.1")
    assert [source.name for source in found.sources] == ["blobs-rows=50", "blobs-rows=80"]


def test_the_saved_config_gives_the_same_settings():
    first = settings("experiment=wdbc_study", "fcm.m=tag(log,interval(1.1,3))", "seed=1,2")
    write("saved.yaml", first.config)
    assert settings(config="saved.yaml") == first


def test_the_saved_config_holds_no_secret(monkeypatch):
    monkeypatch.setenv("SERVICE_WORD", "hunter22")
    write("conf/algorithm/mine.yaml", "_target_: a.B\nword: ${oc.env:SERVICE_WORD}")
    found = settings("algorithm=mine", "tracking.uri='http://me:hunter22@127.0.0.1:1'")
    assert found.algorithms[0].private == {"word": "hunter22"}
    assert "hunter22" not in found.config + repr(found)


def test_a_path_is_never_interpolated():
    assert settings(data=["${oc.env:HOME}.csv"]).sources[0].origin == Path("${oc.env:HOME}.csv")


def test_columns_may_be_given_as_numpy_and_pandas_values():
    reading = {"features": pd.Index(["a", "b"]), "drop": np.array([3]), "label": np.int64(4)}
    saved = yaml.safe_load(settings(data=["t.csv"], reading=reading).config)["read"]
    assert [saved[key] for key in reading] == [["a", "b"], [3], 4]


def test_an_empty_list_of_files_is_not_the_default_dataset():
    with pytest.raises(UserError, match="empty"):
        run([])


def test_an_option_may_have_a_dot_in_its_name():
    write("conf/algorithm/birch.v2.yaml", "_target_: sklearn.cluster.Birch\nthreshold: 0.5")
    first = settings("algorithm=birch.v2", "birch.v2.threshold=0.2")
    write("saved.yaml", first.config)
    for found in first, settings(config="saved.yaml"):
        assert found.algorithms[0].axes == {"threshold": (0.2,)}


def test_the_config_of_a_table_in_memory_asks_for_the_table():
    table = np.eye(3)
    write("saved.yaml", settings(data=[table], reading={"label": 3}).config)
    with pytest.raises(UserError, match="Give the table again"):
        settings(config="saved.yaml")
    assert settings(data=[table], config="saved.yaml").sources[0].reading == {"label": 3}


@pytest.mark.parametrize("option", [["--tracking-uri", "u"], ["--tracking-uri=u"]])
def test_the_store_may_be_named_before_the_command(cli, option):
    assert "kmeans" in cli(*option, "list").out
