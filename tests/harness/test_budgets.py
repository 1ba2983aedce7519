"""Conditional parameters, budgets of runs and of time, and Optuna's studies."""

import json
import time
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import optuna
import pytest

from clusterboard.harness import load, run
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.errors import UserError
from clusterboard.harness.output import progress
from clusterboard.harness.output.writing import write_files
from clusterboard.harness.result import Result
from clusterboard.harness.search import running, timed
from clusterboard.harness.sweep import sweep_in_memory
from clusterboard.harness.workers import open_executor
from clusterboard.harness.workers.executor import TaskFailed

CUT = """
import time

import numpy as np


class Cut:
    def __init__(self, rule="middle", share=None, side=None, margin=None, pause=0, column=2):
        self.given = rule, share, side, margin, pause, column

    def fit_predict(self, X):
        rule, share, side, margin, pause, column = self.given
        assert (share is None) == (side is None) == (rule == "middle")
        assert (margin is None) == (side != "above")
        time.sleep(pause)
        return X[:, column] > np.quantile(X[:, column], share or 0.5) + (margin or 0)
"""
CONDITIONAL = """
_target_: cut.Cut
rule: [middle, quantile]
share: interval(0.01,0.99)
side: [above, below]
margin: [0, 0.1]
_when_:
  margin: {side: above}
  side: {rule: quantile}
  share: {rule: [quantile]}
"""
FILES = {
    "cut.py": CUT,
    "cut.yaml": CONDITIONAL,
    "quick.yaml": "_target_: cut.Cut\npause: range(0.1,0.14,0.001)",
    "slow.yaml": "_target_: cut.Cut\npause: range(0.3,0.34,0.001)",
    "stuck.yaml": "_target_: cut.Cut\npause: 600",
}
SMALL = ["dataset=iris", "scaler=standard", "trust=false"]


@pytest.fixture(autouse=True)
def plugins(project):
    write_files(Path("conf/algorithm"), {name: text.encode() for name, text in FILES.items()})


@pytest.fixture(scope="module")
def executor():
    with closing(open_executor(resolve(Request(workers=1)))) as opened:
        yield opened


@pytest.fixture
def sweep(executor):
    return lambda *overrides: Result(
        sweep_in_memory(resolve(Request(overrides=[*SMALL, *overrides])), executor)
    )


def points(runs):
    assert set(runs["status"]) == {"ok"}, set(runs["reason"])
    return [json.loads(text) for text in runs["params"]]


def test_a_grid_has_each_active_combination_once(sweep):
    quantile = {"rule": "quantile", "share": 0.3}
    assert sorted(points(sweep("algorithm=cut", "cut.share=0.3").runs), key=str) == [
        {"margin": 0, **quantile, "side": "above"},
        {"margin": 0.1, **quantile, "side": "above"},
        {"rule": "middle"},
        {**quantile, "side": "below"},
    ]


@pytest.mark.parametrize("sampler", ["tpe", "random", "qmc", "nsga2"])
def test_a_study_samples_only_what_is_active(sweep, sampler):
    found = points(sweep("algorithm=cut", f"sampler={sampler}").runs)
    assert len(found) == 12
    assert found.count({"rule": "middle"}) == 1


def test_a_parameter_that_never_applies_is_named(sweep, capsys):
    assert points(sweep("algorithm=cut", "cut.rule=middle").runs) == [{"rule": "middle"}]
    assert "cut.share is not used: it applies only with rule=quantile" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("{shar: {rule: a}}", "Did you mean 'share'"),
        ("{share: {rul: a}}", "Did you mean 'rule'"),
        ("{rule: {share: 0.5}}", "give share a list"),
        ("{rule: {side: a}, side: {rule: b}}", "rule and side may not depend on each other"),
        ("{share: rule}", "takes lines such as"),
    ],
)
def test_a_wrong_condition_names_its_cause(when, words):
    Path("conf/algorithm/cut.yaml").write_text(f"{CONDITIONAL.split('_when_')[0]}_when_: {when}")
    with pytest.raises(UserError, match=words):
        resolve(Request(overrides=["algorithm=cut"]))


def test_a_condition_may_name_k_as_the_estimator_does():
    Path("conf/algorithm/few.yaml").write_text(
        "defaults: [kmeans]\nn_clusters: [2, 3]\n_when_: {n_init: {n_clusters: 2}}"
    )
    few = resolve(Request(overrides=["algorithm=few"])).algorithms[0]
    assert few.conditions == {"n_init": {"k": (2,)}}


def test_the_estimate_of_the_time_left_knows_the_deadline(monkeypatch, capsys):
    times = iter([0, 20])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(times)))
    progress.Progress(100, deadline=30).advance(True)
    assert "at most 0:00:10 left" in capsys.readouterr().err


def test_no_estimate_rests_on_the_first_runs_or_on_the_wait_for_them(monkeypatch, capsys):
    times = iter([0, *range(500, 600)])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(times)))
    shown = progress.Progress(100)
    for _ in range(40):
        shown.advance(True)
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["1/100 runs", "12/100 runs", "23/100 runs", "34/100 runs, about 0:01:04 left"]


@pytest.mark.parametrize(
    ("seconds", "start", "ends"), [(600, 3, (450, 540)), (40, 10, (25, 29)), (10, 6, (7.5, 8.24))]
)
def test_a_slow_start_leaves_more_of_the_budget_for_the_report(seconds, start, ends):
    assert running._ends(seconds, start) == pytest.approx(ends)


def test_a_budget_gives_every_algorithm_as_many_runs(sweep, capsys):
    overrides = "algorithm=cut,kmeans,gmm", "kmeans.k=range(2,20)", "gmm.k=2,3", "seed=0,1"
    runs = sweep(*overrides, "budget=5").runs
    counts = runs.groupby(["algorithm", "seed"])["params"].nunique()
    assert counts.to_dict() == {
        (name, seed): count
        for name, count in {"cut": 5, "kmeans": 5, "gmm": 2}.items()
        for seed in (0, 1)
    }
    assert max(point["k"] for point in points(runs[runs["algorithm"] == "kmeans"])) > 6
    assert "than budget=5, and run whole: gmm has 2." in capsys.readouterr().err


def test_a_budget_samples_a_grid_that_is_too_large_to_run(sweep):
    axes = "kmeans.n_init=range(1,4)", "kmeans.max_iter=range(1,20000)", "k=range(2,30)"
    assert len(sweep("algorithm=kmeans", *axes, "budget=3").runs) == 3


def test_draws_differ_by_dataset_and_not_by_company(sweep):
    both = sweep("dataset=iris,wine", "algorithm=fcm", "k=3", "trials=3").runs
    iris, wine = (set(runs["params"]) for _, runs in both.groupby("dataset"))
    assert not iris & wine
    assert set(sweep("dataset=wine", "algorithm=fcm", "k=3", "trials=3").runs["params"]) == wine


def test_a_study_is_the_search(sweep):
    result = sweep("algorithm=cut,kmeans", "k=2,3,4", "trials=20", "max_share=0.6")
    study, runs = result.study("cut"), result.runs.query("algorithm == 'cut'")
    assert [trial.params for trial in study.trials] == points(runs)
    assert not runs["eligible"].all()
    assert study.best_trial.user_attrs["run_id"] == runs.query("chosen")["run_id"].item()
    assert {t.distributions["share"].high for t in study.trials if "share" in t.params} == {0.99}
    assert optuna.importance.get_param_importances(study)["share"] > 0
    for plot in ("optimization_history", "slice", "contour", "parallel_coordinate", "rank", "edf"):
        assert getattr(optuna.visualization, f"plot_{plot}")(study).data
    assert [trial.params["k"] for trial in result.study("kmeans").trials] == [2, 3, 4]


def test_a_study_has_the_objectives_directions_and_the_failures(sweep):
    objectives = "objective=[davies_bouldin,dunn]"
    study = sweep("algorithm=quick", "quick.pause=0", "quick.column=0,2,9", objectives).study(
        "quick"
    )
    assert [direction.name for direction in study.directions] == ["MINIMIZE", "MAXIMIZE"]
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "COMPLETE", "FAIL"]
    assert optuna.visualization.plot_pareto_front(study).data


def test_an_infinite_value_is_a_category_and_spoils_no_importance(sweep):
    Path("conf/algorithm/optics.yaml").write_text("_target_: sklearn.cluster.OPTICS")
    study = sweep("algorithm=optics", "optics.max_eps=1,inf", "optics.xi=0.1,0.2").study("optics")
    assert study.trials[0].distributions["max_eps"].choices == (1, float("inf"))
    assert sum(optuna.importance.get_param_importances(study).values()) == pytest.approx(1)


def test_an_ambiguous_study_says_what_to_add(sweep):
    result = sweep("algorithm=kmeans", "k=3", "seed=0,1", "scaler=none,standard")
    with pytest.raises(UserError, match=r"Add scaler= .*'standard'.* and seed= \(one of \[0, 1\]"):
        result.study("kmeans")
    with pytest.raises(UserError, match="Did you mean 'kmeans'"):
        result.study("kmean")
    assert len(result.study("kmeans", scaler="none", seed=0).trials) == 1


def test_optunas_verbosity_is_left_as_found(sweep):
    optuna.logging.set_verbosity(optuna.logging.INFO)
    sweep("algorithm=cut", "trials=2").study("cut")
    assert optuna.logging.get_verbosity() == optuna.logging.INFO


def test_several_algorithms_that_hang_leave_the_last_its_share(sweep, executor, monkeypatch):
    """The clock jumps by each run's limit, as if none ever ended."""
    limits, submit = [], executor.submit

    def hang(call):
        if call.timeout is None:
            return submit(call)
        limits.append(call.timeout)
        stopped = Future()
        stopped.set_exception(TaskFailed("stopped", "timeout"))
        return stopped

    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(limits) + len(limits))
    monkeypatch.setattr(timed, "time", clock)
    monkeypatch.setattr(executor, "submit", hang)
    sweep("algorithm=kmeans,kmedian,gmm,fcm,spectral", "k=3", "time_budget=4000")
    assert sum(limits[:4]) <= 4 / 5 * 3000


@pytest.mark.slow
def test_time_is_shared_and_a_run_that_hangs_starves_nobody(sweep, capsys):
    sweep("algorithm=cut", "trials=1")
    began = time.monotonic()
    runs = sweep("algorithm=stuck,slow,quick", "time_budget=30").runs
    assert time.monotonic() - began < 60
    seconds = runs.groupby("algorithm")["fit_seconds"].sum()
    assert 0.5 < seconds["slow"] / seconds["quick"] < 2.5
    assert list(runs.query("algorithm == 'stuck'")["status"]) == ["timeout"]
    assert "the same command continues" in capsys.readouterr().err


@pytest.mark.slow
def test_checks_that_ran_out_of_time_are_made_by_the_next_sweep():
    overrides = [*SMALL, "algorithm=quick", "quick.pause=0", "trust=true"]
    run(overrides=[*overrides, "trust=false"], workers=1)
    for seconds, cut_short in (0.01, True), (None, False):
        trust = run(overrides=overrides, time_budget=seconds, workers=1).findings["iris"].trust
        assert ("the time_budget ran out" in str(trust)) == cut_short


@pytest.mark.slow
def test_the_checks_of_the_leaders_end_with_the_time_too(sweep):
    sweep("algorithm=cut", "trials=1")
    began = time.monotonic()
    result = sweep("algorithm=slow", "slow.pause=3", "trust=true", "time_budget=10")
    assert time.monotonic() - began < 25  # Its refits take more than a minute.
    assert result.labels is not None
    assert "the time_budget ran out" in str(result.findings["iris"].trust)


@pytest.mark.slow
def test_a_sweep_that_ran_out_of_time_continues_to_the_unbounded_result(sweep):
    overrides = ["algorithm=cut,quick", "cut.pause=0.2", "quick.pause=range(0.2,0.21,0.001)"]
    counts = []
    for seconds in (0.01, 8, 0.01, 600):
        runs = run(overrides=[*SMALL, *overrides, f"time_budget={seconds}"], workers=1).runs
        counts.append((runs["status"] == "ok").sum())
    assert counts[0] == 0
    assert counts[1] == counts[2]
    whole = sweep(*overrides)
    assert points(runs) == points(whole.runs)
    after, before = load().study("cut"), whole.study("cut")
    assert [(t.distributions, t.params, t.value) for t in after.trials] == [
        (t.distributions, t.params, t.value) for t in before.trials
    ]
