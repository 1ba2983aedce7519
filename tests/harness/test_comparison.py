import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest

from clusterboard.harness.errors import UserError
from tests.compared_runs import compared, failure, ladder, run


def summary(rows, by=None):
    return compared(rows, by).algorithms.summary.set_index("algorithm")


def test_worked_example():
    # One order on all 8 datasets: χ² = n(k - 1) = 16 and p = e⁻⁸. Each pair has p = 2 / 2⁸.
    found = compared(ladder(8)).algorithms
    assert found.friedman == pytest.approx({"statistic": 16, "p": math.exp(-8)})
    assert found.pairs["p"].tolist() == [2 / 256] * 3
    assert found.pairs["p_holm"].tolist() == [6 / 256] * 3
    assert found.cliques == []
    table = found.summary
    assert table["mean"].tolist() == pytest.approx([0.9, 0.765, 0.63])
    assert table["mean_rank"].tolist() == [1, 2, 3]
    assert table[["wins", "ties", "losses"]].to_numpy().tolist() == [
        [16, 0, 0],
        [8, 0, 8],
        [0, 0, 16],
    ]
    assert table["low"][1] < 0.765 < table["high"][1]
    assert found.orders[["metric", "same_order", "kendall_tau", "order"]].to_numpy().tolist() == [
        ["ari", True, 1, "a > b > c"],
        ["score", False, -1, "c > b > a"],
    ]


def test_too_few_datasets_get_no_p_value():
    found = compared(ladder(5))
    data = json.loads(found.text("json"))["algorithms"]
    assert data["friedman"] is None
    assert set(data["pairs"][0]) == {"first", "second", "wins", "ties", "losses"}
    assert "Too few datasets" in found.text("table")
    assert "p =" not in found.text("table")


def test_two_contestants_need_no_friedman_test():
    found = compared(ladder(6, "ab")).algorithms
    assert found.friedman is None
    assert found.pairs[["p", "different"]].to_numpy().tolist() == [[2 / 64, True]]


def test_the_choice_is_label_free_and_the_bound_is_not():
    rows = [
        run("d", "a", 0.4, score=0.9, scaler="robust"),
        run("d", "a", 0.7, score=0.8),
        run("d", "a", 0.8, score=0.1),
        run("d", "a", 1.0, score=1.0, eligible=False),
    ]
    row = summary(rows).loc["a"]
    assert row[["mean", "upper_bound", "gap"]].tolist() == pytest.approx([0.4, 0.8, 0.4])
    assert row[["runs", "ineligible", "seconds"]].tolist() == [4, 1, 4]
    scalers = compared(rows).scalers.summary
    assert dict(zip(scalers["scaler"], scalers["mean"], strict=True)) == {
        "standard": 0.7,
        "robust": 0.4,
    }


def test_seeds_are_averaged_and_a_failed_seed_counts():
    rows = [run("d", "a", 0.8), run("d", "a", 0.6, seed=1), failure("d", "a", "timeout", seed=2)]
    row, values = summary(rows).loc["a"], [0.8, 0.6, 0]
    assert row[["mean", "upper_bound"]].tolist() == pytest.approx([np.mean(values)] * 2)
    assert row["seed_sd"] == pytest.approx(np.std(values, ddof=1))
    assert row[["timeout", "no_result"]].tolist() == [1, 0]


def test_failures_rank_last_and_never_flatter_a_mean():
    rows = [
        run("easy", "a", 0.9),
        run("easy", "b", 0.9),
        run("hard", "a", -0.1),
        failure("hard", "b"),
    ]
    table = summary(rows)
    assert table["mean"].tolist() == pytest.approx([0.4, 0.4])
    assert table["mean_rank"].to_dict() == {"a": 1.25, "b": 1.75}
    assert table.loc["b", ["failed", "no_result", "ties", "losses"]].tolist() == [1, 1, 1, 1]


def test_lower_can_be_better():
    rows = [run("d", name, 0, davies_bouldin=value) for name, value in (("a", 2.0), ("b", 1.0))]
    table = summary([*rows, failure("d", "c")], "davies_bouldin")
    assert list(table["mean"].items()) == [("b", 1), ("a", 2), ("c", 2)]
    assert table["mean_rank"].tolist() == [1, 2, 3]
    assert "upper_bound" not in table


def test_a_sweep_with_no_eligible_run_is_all_ties():
    table = summary([run("d", name, 0.3, eligible=False) for name in "ab"])
    assert table[["mean", "mean_rank", "no_result"]].to_numpy().tolist() == [[0, 1.5, 1]] * 2


def test_experiments_join_by_dataset_and_track():
    first, second = run("d", "a", 0.5), {"experiment": "two"}
    assert summary([first, run("e", "a", 0.7, **second)])["mean"].to_dict() == {"a": 0.6}
    assert list(summary([first, run("d", "a", 0.7, **second)]).index) == ["a [two]", "a [one]"]
    helped = run("d", "a", 0.7, track="reference-k", **second)
    assert list(summary([first, helped]).index) == ["a (reference k)", "a"]


def test_datasets_that_not_all_were_given_are_left_out():
    found = compared([*ladder(2), run("extra", "a", 1.0)])
    assert found.algorithms.datasets == ["d0", "d1"]
    assert "extra" in found.notes[0]


def test_an_algorithm_that_suits_few_datasets_does_not_take_the_others_away():
    found = compared([*ladder(8), run("d0", "special", 1.0)])
    assert len(found.algorithms.datasets) == 8
    assert found.notes[0] == "Left out, as not run on every dataset: special."


def test_the_default_metric_needs_labels_on_every_dataset():
    rows = [*ladder(1), *(run("bare", name, np.nan) for name in "abc")]
    assert compared(rows).by == "score"
    assert compared(rows, "ari").algorithms.datasets == ["d0"]


@pytest.mark.parametrize(
    ("rows", "by", "message"),
    [
        ([run("d", "a", 1), run("d", "b", 1, experiment="two", footing="g")], None, "alike"),
        ([run("d", "a", 1), run("e", "b", 1)], None, "No dataset was given to all"),
        ([run("d", "a", np.nan)], "ari", "needs datasets with labels"),
        ([failure("d", "a")], None, "No run has finished"),
        (ladder(1), "silhuette", "Did you mean 'silhouette'"),
        (ladder(1), "n_clusters", "cannot rank"),
    ],
)
def test_refusals(rows, by, message):
    with pytest.raises(UserError, match=message):
        compared(rows, by)


@pytest.mark.parametrize("decisive", ["eps", "linkage"])
def test_importance_finds_the_parameter_that_matters(decisive):
    rng, rows = np.random.default_rng(0), []
    for scale in (1, 100, 10_000):
        for eps, idle, linkage in rng.random((40, 3)):
            params = {
                "eps": eps * scale,
                "m": idle,
                "linkage": "abcd"[int(4 * linkage)],
                "pca": None,
            }
            ari = {"eps": eps, "linkage": linkage}[decisive]
            rows.append(run(f"d{scale}", "a", ari, params=json.dumps(params)))
    shares = compared(rows).importance.set_index("parameter")["importance"]
    assert set(shares.index) == {"eps", "m", "linkage"}
    assert shares[decisive] > 0.8


def test_a_conditional_parameter_is_judged_only_where_it_is_active():
    # The kernel decides everything. Were "no gamma" one of gamma's values, gamma would too.
    rng, rows = np.random.default_rng(0), []
    for gamma, noise in rng.random((120, 2)):
        rbf = len(rows) % 2
        params = {"kernel": "rbf", "gamma": gamma} if rbf else {"kernel": "linear"}
        rows.append(run("d", "a", 0.9 - 0.5 * rbf + noise / 10, params=json.dumps(params)))
    shares = compared(rows).importance.set_index("parameter")["importance"]
    assert shares["kernel"] > 0.95


def test_outside_labels_are_no_scaler():
    rows = [*ladder(7), *(run(f"d{at}", "theirs", 1.0, scaler="external") for at in range(7))]
    found = compared(rows)
    assert found.scalers is None
    assert found.algorithms.leaders == ["theirs"]
    assert "The labels of theirs were computed elsewhere." in found.setting
    two = compared([*rows, *(row | {"scaler": "none"} for row in ladder(7))])
    assert set(two.scalers.summary["scaler"]) == {"none", "standard"}
    assert "different algorithms" not in " ".join(two.notes)
    uneven = compared([*rows, *(row | {"scaler": "none"} for row in ladder(7, "a"))])
    assert "different algorithms" in " ".join(uneven.notes)
    assert "(scalers: none, standard; not all for every algorithm)" in uneven.setting


def alternating(datasets):
    """a and b take turns to win, and c is always last."""
    return [
        run(f"d{at}", name, ari - at / 100 * (name == "c"))
        for at in range(datasets)
        for name, ari in zip("abc", (0.9, 0.8 + 0.2 * (at % 2), 0.5), strict=True)
    ]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ladder(8), "a ranks best by ARI over 8 datasets. The lead over every other algorithm is"),
        (ladder(5), "That may be chance: telling any two of 3 algorithms apart takes at least 7"),
        (ladder(6), "takes at least 7 datasets."),
        (ladder(7), "The lead over every other algorithm is significant."),
        (alternating(9), "The lead is significant over c, but may be chance over b."),
        (alternating(8), "a and b tie for the best rank by ARI over 8 datasets."),
        ([row for row in alternating(9) if row["algorithm"] != "c"], "lead is not significant"),
        ([run("d", name, 1.0) for name in "ab"], "All 2 algorithms tie by ARI over 1 dataset."),
    ],
)
def test_the_conclusion_claims_no_more_than_the_tests_show(rows, words):
    assert words in compared(rows).conclusion


def test_files_hold_every_format_and_do_not_depend_on_the_order_of_runs():
    rows = ladder(7, ["$a_1$ <b>", "dataset", "c&d"])
    files = compared(rows).files()
    assert files == compared(rows[::-1]).files()
    figures = ("critical_difference_algorithms", "quality_against_time")
    assert set(files) == {
        *(f"comparison.{end}" for end in ("txt", "csv", "json", "md", "tex")),
        *(f"details.{end}" for end in ("txt", "md", "tex")),
        "preview.tex",
        *(f"{name}.{end}" for name in figures for end in ("pdf", "png", "svg")),
    }
    assert files[f"{figures[0]}.png"].startswith(b"\x89PNG")
    assert "$a_1$ <b>  1.00" in ElementTree.fromstring(files[f"{figures[0]}.svg"]).itertext()
    assert rb"c\&d & 0.6400" in files["details.tex"]
    assert b"<b>" not in files["comparison.md"] + files["details.md"]


def test_one_untimed_contestant_has_no_pictures():
    found = compared([run("d", "a", 0.5, fit_seconds=np.nan)])
    assert found.pictures() == []
    assert "nothing to test" in found.text("markdown")
