"""MLflow's real UI, in a browser, on a project that was moved to an awkward path."""

import re
import signal
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.processes import (
    CLUSTERBOARD,
    HOST,
    QUIET_MLFLOW,
    Started,
    fetch,
    free_port,
    query,
    table,
    until,
)

pytestmark = pytest.mark.slow

SWEEP = ("run", "dataset=iris", "scaler=standard,robust", "algorithm=kmeans,dbscan", "k=3,4")
SWEEP += ("dbscan.eps=interval(0.5,1)", "trials=6", "trust=false", "--workers", "1")
INKED = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(v => v > 0)"
LOADED = "images => images.filter(image => image.naturalWidth > 100).length"
# MLflow opens its chat panel on a first visit.
SECOND_VISIT = "localStorage.setItem('mlflow.assistant.fab.autoOpenedOnFirstLoad_v1', 'true')"


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    root = tmp_path_factory.mktemp("ui")
    (root / "first").mkdir()
    with Started([*CLUSTERBOARD, *SWEEP], root / "first") as sweep:
        sweep.finish()
    folder = (root / "first").rename(root / "50% of é%41?")
    port = free_port()
    with Started([*CLUSTERBOARD, "ui", "--no-browser", "--port", port], folder) as server:
        server.reaches(lambda: "Press Ctrl-C" in server.output)
        links = dict(re.findall(r"(.+): (http://\S+)", server.output))
        yield SimpleNamespace(
            folder=folder, server=server, links=links, address=f"http://{HOST}:{port}"
        )
        server.send_signal(signal.SIGINT)
        server.finish()
    assert list(root.iterdir()) == [folder]
    assert sorted(path.name for path in folder.iterdir()) == ["mlruns", "results"]


@pytest.fixture
def page(browser, ui):
    """Requests for anything but our server are aborted. A script error fails the test."""
    page, errors = browser.new_page(viewport={"width": 1500, "height": 2200}), []
    expect.set_options(timeout=60_000)
    page.set_default_timeout(60_000)
    page.route(re.compile(f"^(?!{re.escape(ui.address)}/)|/assistant/"), lambda r: r.abort())
    page.add_init_script(f"if (location.host) {SECOND_VISIT}")
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


def card(page, title):
    return page.get_by_test_id("experiment-view-compare-runs-card").filter(has_text=title).first


def assert_parallel_coordinates(page, axes):
    chart = card(page, "Parallel Coordinates")
    expect(chart.locator(".dimension .label")).to_have_text(axes)
    until(lambda: chart.locator("canvas.foreground").evaluate(INKED), 30)


def test_the_leaderboard_is_sorted_and_its_runs_compare_and_open(page, ui):
    board = table(ui.folder, file="leaderboard.csv")
    page.goto(ui.links["Leaderboard"])
    expect(page.get_by_text("4 matching runs")).to_be_visible()
    scores = [page.locator(f'[row-index="{i}"] [col-id="metrics.`score`"]') for i in range(4)]
    assert [float(cell.inner_text()) for cell in scores] == pytest.approx(
        sorted(board["score"], reverse=True), abs=1e-8
    )
    headers = [
        page.locator(f'[role=columnheader][col-id="metrics.`{name}`"]')
        for name in ("score", "n_clusters", "silhouette", "coverage", "ari")
    ]
    for header in headers:
        expect(header).to_be_in_viewport()
    places = [header.bounding_box()["x"] for header in headers]
    assert places == sorted(places)

    for row in (0, 1):
        page.locator(f'.ag-row[row-index="{row}"] input[type=checkbox]').first.check()
    page.get_by_text("Compare", exact=True).click()
    expect(page.get_by_text("Comparing 2 Runs from 1 Experiment")).to_be_visible()
    expect(page.locator(".parcoords .axis-title").filter(has_text="score")).to_have_count(1)

    page.get_by_role("link", name=re.compile("|".join(board["run_id"]))).first.click()
    page.get_by_text(re.compile(r"^iris \(")).first.click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"num rows:\s*150"))
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("pca.png", exact=True).click()
    until(lambda: page.locator("img[src^='blob:'], img[src^='data:']").evaluate_all(LOADED), 60)


def test_the_report_works_inside_the_artifact_view(page, ui):
    (summary,) = query(ui.folder, "SELECT run_uuid FROM runs WHERE name = 'summary'")
    page.goto(f"{ui.address}/#/experiments/1/runs/{summary}/artifacts/report.html")
    report = page.frame_locator("iframe").first
    expect(report.get_by_role("heading", level=1)).to_contain_text("wins with")
    until(lambda: report.locator("img").evaluate_all(LOADED), 30)


def test_the_charts_draw(page, ui):
    page.goto(ui.links["Charts"])
    assert_parallel_coordinates(page, ["algorithm", "scaler", "silhouette", "n_clusters", "score"])
    expect(card(page, re.compile("^score")).locator(".bars .point")).to_have_count(4)
    until(lambda: card(page, re.compile("^clusters")).locator("img").evaluate_all(LOADED) == 4, 60)


def test_a_tuned_algorithm_shows_its_trials_against_its_parameters(page, ui):
    assert list(ui.links) == ["Leaderboard", "Charts", "Trials of dbscan"]
    trials = int(table(ui.folder).query("algorithm == 'dbscan'")["score"].count())
    assert trials > 4
    page.goto(ui.links["Trials of dbscan"])
    assert_parallel_coordinates(page, ["eps", "scaler", "silhouette", "n_clusters", "score"])
    expect(card(page, "eps vs. score").locator(".points .point")).to_have_count(trials)


def test_plain_mlflow_ui_serves_the_same_plots_and_both_stay_on_loopback(ui):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "ui", "--host", HOST, "--port", port]
    command += ["--workers", 1, "--backend-store-uri", "sqlite:///mlruns/mlflow.db"]
    run_id = table(ui.folder)["run_id"][0]
    (plot,) = ui.folder.glob(f"mlruns/artifacts/*/{run_id}/artifacts/pca.png")
    with Started(command, ui.folder, QUIET_MLFLOW) as plain:
        plain.reaches(lambda: fetch(f"http://{HOST}:{port}/health"))
        for address in (ui.address, f"http://{HOST}:{port}"):
            served = fetch(f"{address}/get-artifact?path=pca.png&run_uuid={run_id}")
            assert served == plot.read_bytes()
    assert ui.server.listening() == {HOST}
