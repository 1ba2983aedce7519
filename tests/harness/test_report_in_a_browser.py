import re
import shutil
import subprocess

import pytest

from clusterboard.harness.figures.catalogue import data_figures, result_figures
from clusterboard.harness.report.page import render_report
from tests.small_sweep import AWKWARD_NAMES, blobs, copied, plan, ranked

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def standings():
    return ranked(blobs(d=6, k=3, names=AWKWARD_NAMES), plan(ks=range(2, 11), radii=(0.001,)))


@pytest.fixture(scope="module")
def full_page(standings):
    findings = standings.findings("blobs")
    pictures = result_figures(findings) + data_figures(findings.dataset, "standard")
    return render_report(standings, {"blobs": pictures})


@pytest.fixture(scope="module")
def suite_page(standings):
    return render_report(copied(standings, 50), {})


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
    assert {getattr(problem, "url", problem) for problem in problems} == {file.as_uri()}


def algorithms(page):
    return page.locator(".leaderboard .entry button:visible").all_text_contents()


def test_the_leaderboard_sorts_filters_and_opens(standings, show, full_page):
    page, board = show(full_page), standings.board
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
    assert "pick name --run " in page.locator(".detail:visible").inner_text()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def choice(page, clusters):
    return page.get_by_role("radio", name=re.compile(rf"^{clusters} \d"))


def shown(page):
    """How many clusters have a card, a colour in the view, and a column in the table."""
    parts = (".cards li", "svg path", ".grid .badge")
    return [page.locator(f".panel:visible {part}").count() for part in parts]


def test_another_number_of_clusters_is_shown_with_its_command(show, full_page):
    page = show(full_page)
    assert shown(page) == [3, 3, 3]
    choice(page, 5).click()
    assert shown(page) == [5, 5, 5]
    note = page.locator(".other:visible").inner_text()
    assert re.search(r"it splits cluster.*clusterboard pick name --clusters 5$", note)
    choice(page, 3).click()
    assert (shown(page), page.locator(".other:visible").count()) == ([3, 3, 3], 0)


def test_the_keyboard_switches_clusters(show, full_page):
    page = show(full_page)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert shown(page) == [4, 4, 4]
    outline = "getComputedStyle(document.activeElement.parentElement).outlineStyle"
    assert page.evaluate(outline) == "solid"


def test_back_shows_what_was_chosen_and_typed(show, full_page):
    page = show(full_page)
    choice(page, 2).click()
    page.get_by_label("Filter entries").fill("fcm")
    page.goto("about:blank")
    page.go_back()
    page.get_by_text("1 of 4").wait_for()
    assert (algorithms(page), shown(page)) == (["fcm"], [2, 2, 2])


def test_a_link_and_an_address_unfold_a_dataset_and_take_the_focus_there(show, suite_page):
    page = show(suite_page)
    page.get_by_role("link", name="set 42").press("Enter")
    page.locator("#d43[open] > summary:focus").wait_for()
    page.goto(page.url.replace("#d43", "#d4"))
    page.reload()
    assert page.locator("details[open] > summary:focus b").all_text_contents() == ["set 3"]


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("screen", 1280), ("print", 700)])
def test_nothing_sticks_out_of_a_phone_a_screen_or_a_sheet(show, full_page, media, width):
    page = show(full_page)
    page.get_by_role("button", name="fcm").click()
    choice(page, 10).click()
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    cut = "texts => texts.filter(text => text.scrollHeight > text.clientHeight + 1).length"
    assert page.locator(".cards :is(b, p):visible").evaluate_all(cut) == 0


def test_rows_keep_their_names_while_a_table_scrolls_on_a_phone(show, full_page):
    page = show(full_page)
    page.set_viewport_size({"width": 390, "height": 800})
    choice(page, 10).click()
    page.evaluate("for (const box of document.querySelectorAll('.scroll')) box.scrollLeft = 9999")
    for table in (".grid", ".leaderboard"):
        first, name = (page.locator(f"{table}:visible tbody {c}").first for c in ("td", ".name"))
        assert first.bounding_box()["x"] < 0 <= name.bounding_box()["x"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext reads the printed pages")
def test_print_repeats_headings_and_unfolds_every_dataset(show, suite_page):
    page = show(suite_page)
    text = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=page.pdf(format="A5"))
    sheets = text.decode().split("\f")
    assert re.match(r"\s*Dataset +Rows +Clusters", sheets[1])
    assert text.count(b"Leaderboard") == 50
    assert page.locator("details[open]").count() == 0


def test_a_suites_dataset_opens_inside_a_sandboxed_frame(show, suite_page):
    page = show(
        '<link rel="icon" href="data:,"><iframe sandbox="allow-scripts" width=900></iframe>'
    )
    page.locator("iframe").evaluate("(frame, html) => { frame.srcdoc = html; }", suite_page)
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="set 42").click()
    assert frame.locator("details[open] summary b").all_text_contents() == ["set 42"]
