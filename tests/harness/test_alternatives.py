import numpy as np
import pytest

from clusterboard.harness.leaderboard import alternatives
from clusterboard.harness.leaderboard.alternatives import best_by_clusters, offers
from clusterboard.harness.leaderboard.relations import relation, unmatched
from tests.small_sweep import blobs, judged, plan, ranked

BASE = np.repeat([0, 1, 2], 100)
ROWS = np.arange(300)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (2 - BASE, "finds the same clusters"),
        (np.where(ROWS >= 250, 3, BASE), "splits cluster 2"),
        (np.minimum(BASE, 1), "merges clusters 1 and 2"),
        (np.repeat([0, 1, 2], [50, 50, 200]), "splits cluster 0; merges clusters 1 and 2"),
        (np.repeat([0, 1, 2], [40, 160, 100]), "splits cluster 0; merges clusters 0 and 1"),
        (np.where(ROWS < 30, 1, BASE), "moves 10% of the rows"),
        (np.where(ROWS < 15, -1, BASE), "calls 5% of the rows noise"),
        (np.repeat([0, 3, 1, 2], [80, 40, 80, 100]), "gathers 13% of the rows in 1 new cluster"),
        (ROWS % 3, "groups the rows differently"),
    ],
)
def test_a_relation_is_worded_from_the_rows_that_two_partitions_share(other, words):
    assert relation(BASE, other) == words


def test_unmatched_rows_do_not_depend_on_numbering():
    assert unmatched(BASE, 2 - BASE) == 0
    assert unmatched(BASE, np.minimum(BASE, 1)) == pytest.approx(1 / 3)


@pytest.fixture(scope="module")
def standings():
    return ranked(blobs(d=2, k=4, spread=1.5), plan(ks=range(2, 7), radii=(0.01, 0.3), k=5))


def test_each_number_of_clusters_gets_the_best_of_all_eligible_runs(standings):
    runs, best = standings.runs, best_by_clusters(standings, "blobs")
    expected = runs[runs["eligible"]].groupby("n_clusters")["score"].max()
    assert best["score"].to_dict() == pytest.approx(expected.to_dict())
    assert not set(best["run_id"]) <= set(standings.board["run_id"])
    assert standings.winner("blobs") in set(best["run_id"])


def test_a_far_count_that_differs_is_offered_among_the_counts(standings, monkeypatch):
    monkeypatch.setattr(alternatives, "_COUNTS", 1)
    monkeypatch.setattr(alternatives, "_REALLY", 0)
    _, *others = offers(standings, "blobs")
    counts = [one.clusters for one in others if one.best_of_its_count]
    assert counts == sorted(counts) == [one.clusters for one in others[: len(counts)]] != []


def test_offers_begin_with_the_answer_and_relate_to_it(standings):
    best = best_by_clusters(standings, "blobs")["run_id"]
    first, *others = offers(judged(standings, choice={"run_id": best[2]}), "blobs")
    assert (first.run["run_id"], first.relation) == (best[2], "")
    by_count = {one.clusters: one for one in others if one.best_of_its_count}
    assert {count: one.run["run_id"] for count, one in by_count.items()} == best.drop(2).to_dict()
    assert by_count[3].relation.startswith("splits cluster")
    assert by_count[3].option == "--clusters 3"
