import pytest

from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.config.settings import Interval
from clusterboard.harness.records import Outcome, Search
from clusterboard.harness.search.grid import grid_batches
from clusterboard.harness.search.tuning import Tuning

FINE = {"n_clusters": 3, "coverage": 1.0, "largest_share": 0.5, "smallest_share": 0.2}


def search(axes, trials, *overrides, seed=0):
    settings = resolve(Request(overrides=["algorithm=kmeans", *overrides]))
    parts = settings.scalers[0], settings.algorithms[0]
    return Search("data", "footing", *parts, axes, trials, "label-free", "id", seed=seed), settings


def tune(axes, trials, outcome, *overrides, seed=0):
    tuning, proposed = Tuning(*search(axes, trials, *overrides, seed=seed)), []
    while batch := tuning.ask():
        tuning.tell({spec.key: outcome(**spec.params) for spec in batch})
        proposed += [spec.params for spec in batch]
    return proposed


def peak(x, **_):
    return Outcome("ok", metrics=FINE | {"score": -((x - 0.2) ** 2), "dunn": x})


@pytest.mark.parametrize(
    "bad",
    [
        Outcome("ok", metrics=FINE),
        Outcome("ok", metrics=FINE | {"score": 1.0, "coverage": 0.1}),
        Outcome("failed", "it raised"),
    ],
    ids=["undefined", "ineligible", "failed"],
)
@pytest.mark.parametrize("objective", ["score", "[score,dunn]"])
def test_the_search_leaves_a_bad_region(bad, objective):
    def outcome(x):
        return peak(x) if x < 0.4 else bad

    late = tune({"x": Interval(0, 1)}, 60, outcome, f"objective={objective}")[20:]
    assert sum(params["x"] >= 0.4 for params in late) <= 10  # Random search: 24 of 40.


def test_limits_lead_the_search_to_a_narrow_region():
    def outcome(x):
        return Outcome("ok", metrics=FINE | {"n_clusters": 2 + int(200 * x), "score": x})

    found = tune({"x": Interval(0, 1)}, 30, outcome, "n_clusters=[3,6]")
    assert any(1 <= int(200 * params["x"]) <= 4 for params in found)


@pytest.mark.parametrize("sampler", ["tpe", "random", "qmc", "nsga2"])
def test_each_configuration_runs_once(sampler):
    axes = {"x": Interval(2, 10, whole=True), "kind": ("a", None)}
    found = tune(axes, 30, peak, f"sampler={sampler}")
    assert sorted((p["x"], str(p["kind"])) for p in found) == [
        (x, kind) for x in range(2, 11) for kind in ("None", "a")
    ]


def test_more_trials_continue_a_search_and_seeds_differ():
    axes = {"x": Interval(0.01, 1, log=True), "k": (2, 3, 4)}
    short, long = tune(axes, 11, peak), tune(axes, 25, peak)
    assert long[:11] == short
    assert tune(axes, 11, peak, seed=1) != short


def test_a_grid_runs_whole_whatever_the_budget():
    plan, _ = search({"k": tuple(range(2, 11)), "m": (1.5, 2)}, trials=3)
    batches = list(grid_batches(plan))
    assert [len(batch) for batch in batches] == [9, 9]
    assert len({spec.key for batch in batches for spec in batch}) == 18
