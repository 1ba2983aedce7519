import subprocess
import sys
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness.figures.catalogue import data_figures, result_figures
from clusterboard.harness.report.page import render_report
from clusterboard.metrics.catalogue import SCORE_PARTS
from tests.small_sweep import AWKWARD_NAMES, blobs, plan, sweep


@pytest.fixture(scope="module")
def findings():
    dataset = blobs(d=6, k=3, names=AWKWARD_NAMES, name="<img src=x>")
    return sweep(dataset, plan(radii=(0.001,)))


@pytest.fixture(scope="module")
def full_page(findings):
    pictures = result_figures(findings) + data_figures(findings.dataset, "standard")
    return render_report("<b>name</b>", "clusterboard run '</pre>.csv'", [(findings, pictures)])


@pytest.fixture(scope="module")
def suite_page(findings):
    datasets = [replace(findings.dataset, name=f"set {at}") for at in range(70)]
    return render_report("suite", "", [(replace(findings, dataset=one), []) for one in datasets])


def words(findings, trust=None, **columns):
    board = findings.leaderboard.assign(tied_with=np.nan).assign(**columns)
    changed = replace(findings, leaderboard=board, trust=trust or {})
    return unescape(render_report("name", "", [(changed, [])]))


def test_the_page_names_the_winner_and_shows_the_parts_of_its_score(findings, full_page):
    best = findings.leaderboard.iloc[0]
    assert f"<h1>{best['algorithm']} wins with 3 clusters</h1>" in full_page
    for part in SCORE_PARTS:
        assert f'data-value="{best[part]:.10g}"' in full_page
        assert f">{part.replace('_', ' ')}" in full_page


def test_users_text_is_escaped(full_page):
    for text in ("<script>alert(1)", "<img src=x>", "<b>name</b>", "</pre>.csv"):
        assert text not in full_page
        assert text in unescape(full_page)


def test_measured_trust_is_worded_from_its_numbers(findings):
    entry = {"stability": [0.9, 0.4, 0.8], "seed_agreement": 0.6, "deciding_feature": "age"}
    trust = {
        "evidence": "none",
        "evidence_detail": "Shuffled rows do as well.",
        "entries": {findings.leaderboard["run_id"][0]: entry | {"feature_agreement": None}},
        "preferred_k": [{"index": "elbow", "k": 17}],
    }
    page = words(findings, trust)
    for expected in (
        "<h1>No evidence of clusters;",
        "Shuffled rows do as well.",
        'poor">2 of 3 clusters',
        "cluster 1, has a mean Jaccard index of 0.40",
        'fair">Partly',
        "not refitted with subsets of features",
        "alone decides the winner's clusters: age",
        "<dt>elbow</dt><dd>17</dd>",
    ):
        assert expected in page


@pytest.mark.parametrize(
    ("columns", "notice"),
    [
        ({"track": "label-tuned"}, "an upper bound"),
        ({"track": "reference-k"}, "read from the labels"),
        ({"estimated": 1.0}, "estimates from a sample"),
        ({"tied_with": [np.nan, 1, 1, np.nan]}, "2 other entries tie with it"),
        ({"tied_with": [np.nan, np.nan, 2, np.nan]}, "tied with 2"),
        ({"rank": np.nan}, "there is no winner"),
    ],
)
def test_a_caveat_appears_only_when_it_holds(findings, columns, notice):
    assert notice in words(findings, **columns)
    assert notice not in words(findings)


def test_a_sweep_in_which_every_run_failed_has_a_page(findings):
    failed = sweep(findings.dataset, [("kmeans", {"k": k, "<boom>": 1}) for k in (2, 3)])
    page = render_report("name", "", [(failed, result_figures(failed))])
    assert "2 of 2 runs failed" in page
    assert "&lt;boom&gt;" in page
    assert " wins " not in page


def test_descriptors_are_profiled(findings):
    dataset = findings.dataset
    towns = pd.DataFrame({"town": np.array(["Oslo", "Lima", "Pune"])[dataset.references[0]]})
    assert "Lima 100%" in words(replace(findings, dataset=replace(dataset, descriptors=towns)))


def test_a_suite_stays_small(suite_page):
    assert "Winners on 70 of 70 datasets" in suite_page
    assert len(suite_page.encode()) < 1_000_000


def test_rendering_imports_neither_matplotlib_nor_mlflow():
    code = "import sys, clusterboard.harness.report.page; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "jinja2" in loaded
    assert not {"matplotlib", "mlflow"} & set(loaded)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. The test fails on any console message, script error, dialog or request."""
    page, file, problems = browser.new_page(), tmp_path / "report.html", []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda problem: problems.append(problem))

    def opened(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert [getattr(problem, "url", problem) for problem in problems] == [file.as_uri()]


def algorithms(page):
    return page.locator(".leaderboard .entry button:visible").all_text_contents()


@pytest.mark.slow
def test_the_leaderboard_sorts_filters_and_opens(findings, show, full_page):
    page, board = show(full_page), findings.leaderboard
    assert algorithms(page) == board["algorithm"].tolist()
    page.get_by_role("button", name="Algorithm").click()
    assert algorithms(page) == sorted(board["algorithm"])
    page.get_by_role("button", name="Algorithm").click()
    assert algorithms(page) == sorted(board["algorithm"], reverse=True)
    for ascending in (True, False):
        page.get_by_role("button", name="Rank").click()
        assert (
            algorithms(page) == board.sort_values("rank", ascending=ascending)["algorithm"].tolist()
        )
        assert algorithms(page)[-1] == "dbscan"
    page.get_by_label("Filter entries").fill("FCM standard")
    assert algorithms(page) == ["fcm"]
    assert page.locator(".detail:visible").count() == 0
    page.get_by_role("button", name="fcm").press("Enter")
    assert page.locator(".detail img:visible").count() == 2
    assert page.locator(".detail .swatch:visible").count() == 3
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.mark.slow
@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("screen", 1280), ("print", 700)])
def test_nothing_sticks_out_of_a_phone_a_screen_or_a_sheet(show, full_page, media, width):
    page = show(full_page)
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    page.get_by_role("button", name="fcm").click()
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.slow
def test_a_suites_dataset_opens_inside_a_sandboxed_frame(show, suite_page):
    page = show(
        '<link rel="icon" href="data:,"><iframe sandbox="allow-scripts" width=900></iframe>'
    )
    page.locator("iframe").evaluate("(frame, html) => { frame.srcdoc = html; }", suite_page)
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="set 42").click()
    assert frame.locator("details[open] summary b").all_text_contents() == ["set 42"]
