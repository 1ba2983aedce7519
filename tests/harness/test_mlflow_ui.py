"""MLflow's real UI, in a browser, on a project that was moved to an awkward path."""

import re
import signal
import sys
from types import SimpleNamespace

import pytest
from mlflow import MlflowClient
from playwright.sync_api import expect
from sklearn.datasets import load_iris

from clusterboard.harness import load
from tests.processes import (
    CLUSTERBOARD,
    HOST,
    QUIET_MLFLOW,
    Started,
    fetch,
    free_port,
    table,
    until,
)

pytestmark = pytest.mark.slow

ONE = ("run", "flowers.csv", "scaler=standard,none", "algorithm=dbscan,gmm,kmeans,agglomerative")
ONE += ("k=2,3", "dbscan.eps=interval(0.15,1)", "trials=8", "--workers", "1")
DATASETS = "iris,wine,moons,circles,blobs,anisotropic,uniform,unequal_density,income_age"
NINE = ("run", f"dataset={DATASETS}", "scaler=standard", "algorithm=gmm,kmeans", "k=2,3")
NINE += ("trust=false", "--name", "nine", "--workers", "1")
INKED = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(v => v > 0)"
LOADED = "images => images.filter(image => image.naturalWidth > 100).length"
# MLflow opens its chat panel on a first visit.
SECOND_VISIT = "localStorage.setItem('mlflow.assistant.fab.autoOpenedOnFirstLoad_v1', 'true')"


def links(output):
    return dict(re.findall(r"(.+): (http://\S+)", output))


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    root = tmp_path_factory.mktemp("ui")
    (root / "first").mkdir()
    flowers = load_iris(as_frame=True).data
    flowers.insert(0, "flower_id", [f"F{number:03}" for number in flowers.index])
    flowers.to_csv(root / "first/flowers.csv", index=False)
    for command in (NINE, ONE):
        with Started([*CLUSTERBOARD, *command], root / "first") as sweep:
            sweep.finish()
    folder = (root / "first").rename(root / "50% of é%41?")
    port = free_port()
    with Started([*CLUSTERBOARD, "ui", "--no-browser", "--port", port], folder) as server:
        server.reaches(lambda: "Press Ctrl-C" in server.output)
        yield SimpleNamespace(
            folder=folder,
            server=server,
            links=links(server.output),
            port=port,
            address=f"http://{HOST}:{port}",
        )
        server.send_signal(signal.SIGINT)
        server.finish()
    assert list(root.iterdir()) == [folder]
    assert sorted(path.name for path in folder.iterdir()) == ["flowers.csv", "mlruns", "results"]


@pytest.fixture
def page(browser, ui):
    """Requests for anything but our server are aborted. A script error fails the test."""
    page, errors = browser.new_page(viewport={"width": 1500, "height": 2200}), []
    expect.set_options(timeout=60_000)
    page.context.set_default_timeout(60_000)
    page.context.route(
        re.compile(f"^(?!{re.escape(ui.address)}/)|/assistant/"), lambda r: r.abort()
    )
    page.context.add_init_script(f"if (location.host) {SECOND_VISIT}")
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


def cells(page, column, count):
    return [page.locator(f'[row-index="{row}"] [col-id="{column}"]') for row in range(count)]


def followed(page, name):
    """A description's links open in a new tab."""
    with page.expect_popup() as opened:
        page.locator("a[target=_blank]").get_by_text(name, exact=True).click()
    return opened.value


def assert_rows(page, run_ids):
    """The table on screen has exactly these runs, in this order."""
    expect(page.get_by_text(f"{len(run_ids)} matching run")).to_be_visible()
    for row, run_id in enumerate(run_ids):
        expect(page.locator(f'[row-index="{row}"] a[href*="{run_id}"]').first).to_be_visible()


def test_the_rows_are_the_leaderboards_and_they_compare_and_open(page, ui):
    board = table(ui.folder, "flowers", "leaderboard.csv")
    assert board["score"].round(9).duplicated().any()
    page.goto(ui.links["Leaderboard"])
    assert_rows(page, board["run_id"])
    for name in ("rank", "tied_with"):
        shown = [cell.inner_text().strip("-") for cell in cells(page, f"tags.`{name}`", len(board))]
        assert shown == [f"{value:.0f}".replace("nan", "") for value in board[name]]
    winner = board.iloc[0]
    expect(page.get_by_text(f"{winner.n_clusters} clusters wins. The data has")).to_be_visible()
    headers = [
        page.locator(f'[role=columnheader][col-id="metrics.`{name}`"]')
        for name in ("score", "n_clusters", "silhouette", "coverage")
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
    page.get_by_text(re.compile(r"^flowers \(")).first.click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"num rows:\s*150"))
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("pca.png", exact=True).click()
    until(lambda: page.locator("img[src^='blob:'], img[src^='data:']").evaluate_all(LOADED), 60)


def test_nine_datasets_open_on_their_winners_and_lead_to_each_leaderboard(page, ui):
    board = table(ui.folder, "nine", "leaderboard.csv")
    page.goto(ui.links["Experiment nine"])
    assert_rows(page, board.query("rank == 1")["run_id"])
    names = cells(page, "params.`dataset`", 9)
    assert [cell.inner_text() for cell in names] == DATASETS.split(",")
    expect(names[0]).to_be_in_viewport()
    wine = followed(page, "wine")
    assert_rows(wine, board.query("dataset == 'wine'")["run_id"])
    wine.close()
    title = "Each dataset's winner"
    for dataset, own in board.groupby("dataset"):
        page.get_by_role("button", name=title).click()
        page.get_by_text(title := f"Leaderboard of {dataset}", exact=True).click()
        assert_rows(page, own["run_id"])


def test_the_winners_labels_are_the_local_file(page, ui):
    page.goto(ui.links["Leaderboard"])
    page.locator('[row-index="0"] a[href*="/runs/"]').first.click()
    page.get_by_role("tab", name="Artifacts").click()
    with page.expect_response(re.compile("get-artifact.*labels.csv")) as fetched:
        page.get_by_text("labels.csv", exact=True).click()
    expect(page.get_by_text("F000", exact=True)).to_be_visible()
    assert fetched.value.body() == (ui.folder / "results/flowers/flowers/labels.csv").read_bytes()


def test_the_summary_names_the_winner_and_leads_to_the_report(page, ui):
    page.goto(ui.links["Summary"])
    expect(page.get_by_text("clusters wins.")).to_be_visible()
    report = followed(page, "Report").frame_locator("iframe").first
    expect(report.get_by_role("heading", level=1)).to_be_visible()
    until(lambda: report.locator("img").evaluate_all(LOADED), 30)


def test_the_charts_draw(page, ui):
    page.goto(ui.links["Charts"])
    expect(card(page, re.compile("^score")).locator(".bars .point")).to_have_count(8)
    assert_parallel_coordinates(page, ["algorithm", "scaler", "silhouette", "n_clusters", "score"])


def test_both_plots_begin_with_the_winners(page, ui):
    board = table(ui.folder, "flowers", "leaderboard.csv")
    page.goto(ui.links["Plots"])
    for title in ("clusters", "silhouettes"):
        grid = card(page, re.compile(f"^{title}"))
        until(lambda: grid.locator("img").evaluate_all(LOADED) == len(board), 60)  # noqa: B023
        shown = re.findall(r"^(\w+) \S+ \((\w+)\)", grid.inner_text(), re.MULTILINE)
        assert shown == list(zip(board["algorithm"], board["scaler"], strict=True))


def test_trials_show_one_scaler_and_those_that_cannot_win_last_with_the_reason(page, ui):
    trials = table(ui.folder, "flowers").query("algorithm == 'dbscan' and scaler == 'standard'")
    barred = trials[~trials["eligible"]]
    assert 0 < len(barred) < len(trials)
    link = ui.links["Trials of dbscan (standard)"]
    page.goto(link)
    assert_parallel_coordinates(page, ["eps", "silhouette", "n_clusters", "score"])
    points = card(page, "eps vs. score").locator(".points .point")
    expect(points).to_have_count(int(trials["score"].count()))

    page.goto(link.replace("&compareRunsMode=CHART", ""))
    reasons = cells(page, "tags.`cannot_win`", len(trials))
    expect(reasons[-1]).to_be_in_viewport()
    assert sorted(cell.inner_text() for cell in reasons[-len(barred) :]) == sorted(barred["reason"])
    (best,) = trials.query("chosen")["run_id"]
    expect(page.locator(f'[row-index="0"] a[href*="{best}"]').first).to_be_visible()


def test_a_second_ui_uses_the_server_and_follows_a_deleted_winner(page, ui, swept):
    board = table(ui.folder, "nine", "leaderboard.csv").query("dataset == 'wine'")
    client = MlflowClient(ui.address)
    client.delete_run(board["run_id"].iloc[0])
    command = [*CLUSTERBOARD, "ui", "--no-browser", "--port", ui.port]
    with Started([*command, "nine"], ui.folder) as second:
        page.goto(links(second.finish())["Leaderboard of wine"])
    now = load("nine", tracking_uri=ui.folder / "mlruns").leaderboard.query("dataset == 'wine'")
    assert now["run_id"].iloc[0] != board["run_id"].iloc[0]
    assert_rows(page, now["run_id"])
    client.restore_run(board["run_id"].iloc[0])
    with Started([*CLUSTERBOARD, "ui", "nine", "--no-browser"], ui.folder) as third:
        assert links(third.finish())["Leaderboard"].startswith(ui.address)
    with Started(command, swept) as another_store:
        assert "is in use" in another_store.finish(2)


def test_plain_mlflow_ui_serves_the_same_plots_and_both_stay_on_loopback(ui):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "ui", "--host", HOST, "--port", port]
    command += ["--workers", 1, "--backend-store-uri", "sqlite:///mlruns/mlflow.db"]
    run_id = table(ui.folder, "flowers").query("status == 'ok'")["run_id"].iloc[0]
    (plot,) = ui.folder.glob(f"mlruns/artifacts/*/{run_id}/artifacts/pca.png")
    with Started(command, ui.folder, QUIET_MLFLOW) as plain:
        plain.reaches(lambda: fetch(f"http://{HOST}:{port}/health"))
        for address in (ui.address, f"http://{HOST}:{port}"):
            served = fetch(f"{address}/get-artifact?path=pca.png&run_uuid={run_id}")
            assert served == plot.read_bytes()
    assert ui.server.listening() == {HOST}
