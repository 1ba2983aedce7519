import pytest

from clusterboard.harness.config.settings import Component, Limits, Scoring
from clusterboard.harness.leaderboard.ranking import leaderboard, runs_table, with_verdicts
from clusterboard.harness.leaderboard.summary import Rules, Verdict
from clusterboard.harness.records import Outcome, Record, RunSpec

MEASURES = Scoring(Component("none", None)).measures()


def record(algorithm, seed=0, k=2, status="ok", partition=None, **metrics):
    name = f"{algorithm}/{seed}/{k}"
    fine = {"n_clusters": k, "coverage": 1.0, "largest_share": 0.5, "smallest_share": 0.2}
    spec = RunSpec(name, "data", "footing", "none", algorithm, seed, {"k": k}, "label-free")
    if status != "ok":
        return Record(name, spec, Outcome(status, "it broke"))
    return Record(name, spec, Outcome("ok", "", fine | metrics, {}, partition or name))


def rank(*records, objectives=("silhouette",), limits=None):
    rules = Rules(objectives, limits or Limits(), MEASURES)
    runs = runs_table(records, rules)
    verdicts = {"data": Verdict("footing", "", "", {})}
    return runs, with_verdicts(leaderboard(runs, rules), runs, rules, verdicts)


@pytest.mark.parametrize(
    ("metrics", "words"),
    [
        ({"n_clusters": 1, "largest_share": 1.0, "coverage": 0.9}, "one cluster"),
        ({"n_clusters": 0, "coverage": 0.0}, "every row is noise"),
        ({"largest_share": 1999 / 2000}, "in one cluster"),
        ({"coverage": 0.21}, "covers 21.0%"),
    ],
)
def test_a_degenerate_run_keeps_its_row_and_does_not_win(metrics, words):
    _, board = rank(record("odd", silhouette=0.9, **metrics), record("plain", silhouette=0.1))
    assert list(board["algorithm"]) == ["plain", "odd"]
    assert board["rank"].isna().tolist() == [False, True]
    assert words in board["reason"][1]


def test_a_run_exactly_at_the_limits_is_eligible():
    runs, _ = rank(record("a", silhouette=0.1, coverage=0.5, largest_share=0.95))
    assert runs["eligible"].all()


def test_seeds_are_averaged_and_never_picked():
    _, board = rank(
        record("lucky", 0, silhouette=0.1),
        record("lucky", 1, silhouette=0.9),
        record("steady", 0, k=2, silhouette=0.2),
        record("steady", 0, k=3, silhouette=0.5),
        record("steady", 1, k=2, silhouette=0.7),
        record("steady", 1, k=3, silhouette=0.3),
        record("fragile", 0, status="failed"),
        record("fragile", 1, silhouette=0.99),
    )
    assert list(board["algorithm"]) == ["steady", "lucky", "fragile"]
    assert list(board["silhouette"]) == pytest.approx([0.6, 0.5, 0.99])
    assert board["run_id"][0] == "steady/0/3"


def test_last_bits_do_not_rank_and_equal_partitions_tie():
    _, board = rank(
        record("a", silhouette=0.5, partition="same"),
        record("b", silhouette=0.5 + 1e-13, partition="same"),
    )
    assert list(board["algorithm"]) == ["a", "b"]
    assert board["tied_with"].fillna(0).tolist() == [0, 1]


def test_lower_can_be_better():
    records = record("a", davies_bouldin=2.0), record("b", davies_bouldin=1.0)
    assert list(rank(*records, objectives=("davies_bouldin",))[1]["algorithm"]) == ["b", "a"]


def test_the_pareto_front_holds_the_unbeaten_runs():
    points = {2: (0.9, 0.1), 3: (0.5, 0.5), 4: (0.5, 0.4), 5: (0.1, 0.9)}
    records = [record("a", k=k, silhouette=s, dunn=d) for k, (s, d) in points.items()]
    runs, _ = rank(*records, objectives=("silhouette", "dunn"))
    assert list(runs["pareto"]) == [True, True, False, True]


def test_a_sweep_in_which_all_runs_failed_still_has_a_board():
    _, board = rank(record("a", status="failed"), record("b", status="timeout"))
    assert board["rank"].isna().all()
    assert list(board["reason"]) == ["it broke"] * 2


def test_entries_tie_only_if_they_agree_for_every_seed():
    found = {"a": "pq", "b": "pq", "c": "pr"}
    _, board = rank(
        *(
            record(name, seed, silhouette=0.4 if own == "r" else 0.5, partition=own)
            for name, partitions in found.items()
            for seed, own in enumerate(partitions)
        )
    )
    assert board["tied_with"].fillna(0).tolist() == [0, 1, 0]


def test_an_entry_gains_nothing_from_having_been_given_more_seeds():
    repeated = [record("repeated", seed, silhouette=0.2) for seed in range(3)]
    fragile = [record("fragile", seed, status="failed") for seed in (1, 2)]
    _, board = rank(
        record("broken", status="failed"),
        *repeated,
        record("fragile", silhouette=0.9),
        *fragile,
        record("once", silhouette=0.5),
    )
    assert list(board["algorithm"]) == ["once", "repeated", "fragile", "broken"]


def test_one_number_picks_an_entrys_run_and_orders_the_entries():
    records = record("b", score=0.5), record("a", k=2, score=0.9), record("a", k=3, score=0.1)
    assert list(rank(*records, objectives=("score",))[1]["run_id"]) == ["a/0/2", "b/0/2"]


@pytest.mark.parametrize("step", [1, -1])
def test_exact_ties_go_by_a_fixed_preference_and_are_shown(step):
    records = [record(name, k=3, silhouette=0.5) for name in ("mine", "dbscan", "gmm", "kmeans")]
    records += [record("spectral", k=2, silhouette=0.5), record("fcm", silhouette=0.4)]
    _, board = rank(*records[::step])
    assert list(board["algorithm"]) == ["spectral", "kmeans", "gmm", "dbscan", "mine", "fcm"]
    assert board["tied_with"].fillna(0).tolist() == [0, 1, 1, 1, 1, 0]
