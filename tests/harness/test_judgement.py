import pytest

from clusterboard.harness.config.settings import Limits
from clusterboard.harness.leaderboard.eligibility import breaches
from clusterboard.harness.trust.judgement import judgement

FIRM = {"stability": [0.99, 0.9]}


@pytest.mark.parametrize(
    ("structure", "score", "refits", "verdict", "doubt"),
    [
        ("clear", 0.9, FIRM, "clear", None),
        ("clear", 0.46, FIRM, "weak", "score only 0.46"),
        ("clear", 0.9, {"stability": [0.9, 0.36]}, "weak", "Cluster 1 did not come back"),
        ("clear", 0.9, {"stability": [0.5, 0.36]}, "weak", "2 of the clusters"),
        ("clear", 0.9, {"problem": "out of time"}, "weak", "could not be tested"),
        ("clear", None, {}, "weak", "No clustering"),
        ("weak", 0.9, FIRM, "weak", "touch or overlap"),
        ("none", 0.9, FIRM, "none", "random"),
    ],
)
def test_one_verdict_weighs_the_data_and_the_run(structure, score, refits, verdict, doubt):
    found = judgement(structure, score, refits)
    assert found["evidence"] == verdict
    assert [doubt in own for own in found["doubts"]] == [True] * bool(doubt)


def test_only_the_default_max_share_yields_to_a_convincing_score():
    run = {"n_clusters": 2, "coverage": 1, "largest_share": 0.97, "smallest_share": 0.03}
    assert not breaches(run | {"score": 0.9}, Limits())
    assert breaches(run | {"score": 0.3}, Limits())
    assert breaches(run | {"score": 0.9}, Limits(max_share=0.95))
