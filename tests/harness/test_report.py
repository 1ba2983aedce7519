import re
import subprocess
import sys
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness.compare.comparison import across_datasets
from clusterboard.harness.figures.catalogue import data_figures, result_figures
from clusterboard.harness.leaderboard.alternatives import best_by_clusters
from clusterboard.harness.report.answer import answer_files
from clusterboard.harness.report.digest import summary_text
from clusterboard.harness.report.page import render_report
from clusterboard.metrics.catalogue import SCORE_PARTS
from tests.small_sweep import AWKWARD_NAMES, blobs, copied, judged, plan, ranked

NAME = "<img src=x>"


@pytest.fixture(scope="module")
def standings():
    dataset = blobs(d=6, k=3, names=AWKWARD_NAMES, name=NAME)
    return replace(ranked(dataset, plan(radii=(0.001,))), name="<b>'</pre>")


@pytest.fixture(scope="module")
def full_page(standings):
    findings = standings.findings(NAME)
    pictures = result_figures(findings) + data_figures(findings.dataset, "standard")
    return render_report(standings, {NAME: pictures})


def words(standings, **verdict):
    return unescape(render_report(judged(standings, **verdict), {NAME: []}))


def test_the_page_opens_on_the_answer_and_shows_the_parts_of_its_score(standings, full_page):
    best = standings.board.iloc[0]
    assert "<h1>3 clusters found</h1>" in full_page
    assert re.search(r"against \S+ overall", full_page.partition("<h2>")[0])
    for part in SCORE_PARTS:
        assert f'data-value="{best[part]:.10g}"' in full_page
        assert f">{part.replace('_', ' ')}" in full_page


def test_users_text_is_escaped(full_page):
    for text in ("<script>alert(1)", NAME, "<b>'</pre>"):
        assert text not in full_page
        assert text in unescape(full_page)


def test_measured_trust_is_worded_from_its_numbers(standings):
    entry = {"stability": [0.9, 0.4, 0.8], "seed_agreement": 0.6, "deciding_feature": "age"}
    trust = {
        "evidence": "weak",
        "evidence_detail": "Shuffled rows do nearly as well.",
        "doubts": ["The groups touch."],
        "entries": {standings.winner(NAME): entry | {"feature_agreement": None}},
        "preferred_k": [{"index": "elbow", "k": 17}],
    }
    page = words(standings, trust=trust)
    for expected in (
        "not as natural groups.</b> The groups touch.",
        "Shuffled rows do nearly as well.",
        'poor">2 of 3 do',
        "cluster 1: it overlaps with its refits by 0.40",
        'fair">Partly',
        "not refitted with some columns left out",
        "alone decides the clusters: age",
        "<dt>17</dt><dd>elbow</dd>",
    ):
        assert expected in page


def test_a_split_of_noise_is_folded_away_and_earns_no_tick(standings):
    entries = {standings.winner(NAME): {"stability": [1.0, 1.0, 1.0]}}
    page = words(standings, trust={"evidence": "none", "entries": entries})
    assert "<h1>No real clusters found</h1>" in page
    assert (
        page.index("Do not act") < page.index('<details class="anyway">') < page.index("overall<")
    )
    assert "answer good" not in page
    doubts = ["No groups.", "Unstable."]
    assert "Unstable." not in summary_text(
        judged(standings, trust={"evidence": "none", "doubts": doubts})
    )


def test_two_features_are_not_checked_by_dropping_one():
    flat = ranked(blobs(d=2, name=NAME), [("kmeans", {"k": 3})])
    entries = {flat.winner(NAME): {"feature_agreement": 0.1}}
    assert "columns left out" not in words(flat, trust={"entries": entries})


def test_the_page_follows_a_pick(standings):
    choice = {"run_id": best_by_clusters(standings, NAME).loc[2, "run_id"], "names": ["A&B", "C"]}
    page = words(standings, choice=choice, trust={"evidence": "clear"})
    assert "<h1>2 clusters, picked by you</h1>" in page
    assert "<b>A&B</b>" in page.partition("<h2>")[0]


@pytest.mark.parametrize(
    ("columns", "notice"),
    [
        ({"track": "label-tuned"}, "an upper bound"),
        ({"track": "reference-k"}, "read from the labels"),
        ({"estimated": 1.0}, "estimates from a sample"),
        ({"fitted_rows": 100.0}, "Fitted on a sample"),
    ],
)
def test_a_caveat_appears_only_when_it_holds(standings, full_page, columns, notice):
    runs, entries = standings.runs.assign(**columns), standings.entries.assign(**columns)
    assert notice in words(replace(standings, runs=runs, entries=entries))
    assert notice not in full_page


def test_merged_centres_are_a_caveat_of_the_answer_alone():
    swept = ranked(blobs(name=NAME), [("kmeans", {"k": 3}), ("fcm", {"k": 6, "m": 50.0})])
    (fuzzy,) = swept.runs.loc[swept.runs["collapsed_centres"] > 0, "run_id"]
    assert "centres merged" not in words(swept) + summary_text(swept)
    picked = judged(swept, choice={"run_id": fuzzy})
    assert "centres merged" in words(picked)
    assert "centres merged" in summary_text(picked)


def test_a_doubtful_run_does_not_make_the_data_doubtful(standings):
    page = words(standings, trust={"structure": "clear", "evidence": "weak"})
    assert 'hold groups?</dt><dd><b class="answer good">Yes' in page


def test_a_sweep_in_which_every_run_failed_has_a_page():
    failed = ranked(blobs(), [("kmeans", {"k": k, "<boom>": 1}) for k in (2, 3)])
    page = render_report(failed, {"blobs": result_figures(failed.findings("blobs"))})
    assert "2 of 2 runs failed" in page
    assert "&lt;boom&gt;" in page
    assert "there is no winner" in page


@pytest.mark.parametrize("eps", [1e-6, 99], ids=["all noise", "one cluster"])
def test_a_run_that_cannot_win_can_be_picked(eps):
    swept = ranked(blobs(name=NAME), [("dbscan", {"eps": eps, "min_samples": 5})])
    picked = judged(swept, choice={"run_id": next(iter(swept.records))})
    assert "picked by you" in words(picked)
    assert "picked by you" in summary_text(picked)
    assert len(answer_files(picked, NAME)) == 3


def test_descriptors_are_profiled(standings):
    dataset = standings.table(NAME)
    towns = pd.DataFrame({"town": np.array(["Oslo", "Lima", "Pune"])[dataset.references[0]]})
    page = words(replace(standings, tables={NAME: replace(dataset, descriptors=towns)}))
    assert re.search(r"town = Lima <small>share</small></th><td>33%.*>100%<", page)


def test_several_datasets_get_a_result_in_words_and_show_their_ties(standings):
    suite = copied(standings, 9)
    comparison = across_datasets(suite)
    page = render_report(suite, {}, comparison)
    assert comparison.conclusion in unescape(page).partition("<h2>")[0]
    assert len(re.findall(r"tie of \d</span> kmeans(,| and) fcm", page)) == 9
    assert len(page.encode()) < 300_000


def test_rendering_imports_neither_matplotlib_nor_mlflow():
    code = "import sys, clusterboard.harness.report.page; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "jinja2" in loaded
    assert not {"matplotlib", "mlflow"} & set(loaded)
