import re
import sys

import pandas as pd
import pytest
from rich.cells import cell_len

from clusterboard.harness.cli import main
from clusterboard.harness.cli.printing import print_answer, print_standings
from clusterboard.harness.leaderboard.alternatives import best_by_clusters
from clusterboard.harness.output.plain import print_table
from clusterboard.harness.output.terminal import paragraph
from clusterboard.harness.report.digest import summary_html, summary_text
from tests.small_sweep import blobs, judged, plan, ranked

TABLE = pd.DataFrame(
    {
        "dataset": ["年間収入と支出の合計金額" * 2, "[bold]b"],
        "params": ["min_cluster_size=182 min_samples=5", "k=3"],
        "mean_score": [0.12345, -0.5],
        "cohesion": [0.25, 0.75],
        "silhouette": [0.375, 0.625],
    }
)


@pytest.fixture
def terminal(capsys, monkeypatch):
    def printed(width, show, *arguments):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("TERM", "unknown")
        show(*arguments)
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize(("width", "hidden"), [(140, 0), (100, 0), (90, 1), (80, 2), (50, 2)])
def test_a_table_fits_the_terminal_and_names_what_it_leaves_out(terminal, width, hidden):
    out = terminal(width, print_table, TABLE, None, ["cohesion", "silhouette"])
    assert max(map(cell_len, out.splitlines())) <= width
    assert {"0.1235", "-0.5000", "[bold]b", "min_cluster_size=182"} <= set(out.split())
    assert ["0.2500" in out, "0.3750" in out] == [hidden < 1, hidden < 2]
    assert ("also shows cohesion" in out) == (hidden > 0)


def test_a_pipe_gets_every_column_on_one_line(capsys):
    print_table(TABLE, spare=["cohesion"])
    header, _, *rows = capsys.readouterr().out.splitlines()
    assert (header.split(), len(rows)) == (list(TABLE), 2)


def test_a_sentence_breaks_between_words(terminal):
    assert terminal(20, paragraph, "a label-free result of a sweep").splitlines() == [
        "a label-free result",
        "  of a sweep",
    ]


@pytest.fixture(scope="module")
def standings():
    return ranked(blobs(), plan(ks=range(2, 7), scales=()))


def test_a_sweep_prints_the_answer_first_in_a_few_plain_lines(standings, terminal):
    trust = {"evidence": "weak", "evidence_detail": "A gap of 1.67.", "doubts": ["They touch."]}
    out = terminal(100, print_answer, judged(standings, trust=trust))
    lines = out.splitlines()
    assert lines[0] == "blobs: 3 clusters found"
    assert lines[1].endswith("not as natural groups. They touch.")
    assert re.fullmatch(r"  0  .*x\d.*: 50 rows \(33%\)", lines[3])
    assert re.search(r"x\d .* against .* overall", lines[4])
    assert re.search(r"clusterboard pick name OPTION\n.*--clusters 4 splits cluster", out, re.S)
    offered = re.findall(r"--clusters (\d)", out) + re.findall(r"[:,] (\d) \(0", out)
    assert sorted(offered) == ["2", "4", "5", "6"]
    assert len(lines) <= 25
    assert "1.67" not in out


def test_a_pick_is_printed_as_the_users_under_their_names(standings):
    two = best_by_clusters(standings, "blobs").loc[2, "run_id"]
    picked = judged(standings, choice={"run_id": two, "names": ["<b>big", "small"]})
    assert "blobs: 2 clusters, picked by you" in summary_text(picked)
    assert "0  <b>big: 100 rows" in summary_text(picked)
    assert "&lt;b&gt;big" in summary_html(picked)


def test_the_noise_is_printed_however_many_clusters_there_are():
    many = ranked(blobs(240, k=12, spread=0.3), [("dbscan", {"eps": 0.12, "min_samples": 5})])
    assert re.search(r"and 2 smaller clusters\n -1  noise", summary_text(many))


def test_a_split_of_noise_is_not_described(standings):
    text = summary_text(judged(standings, trust={"evidence": "none"}))
    assert "Do not act" in text
    assert "against" not in text


def test_the_leaderboard_has_the_rest(standings, capsys):
    votes = [{"index": "score", "k": 5}, {"index": "dunn", "k": 2}, {"index": "elbow", "k": 2}]
    entries = {standings.winner("blobs"): {"stability": [float("nan"), 1.0, 1.0]}}
    print_standings(judged(standings, trust={"entries": entries, "preferred_k": votes}))
    out = capsys.readouterr().out
    assert "The clusters have a stability of 1.00 (0.75 or more is stable)." in out
    assert "Preferred k: 2 by dunn, elbow; 5 by score" in out
    assert re.search(r"merges clusters \d and \d +--clusters 2", out)


def test_inspect_fits_80_columns_and_keeps_the_digits_of_any_unit(terminal, tmp_path):
    table = pd.DataFrame({"income": [1200.5, 30000.5, 112151.25], "dose": [1.5e-6, 2e-6, 7e-6]})
    table.to_csv(tmp_path / "t.csv", index=False)
    out = terminal(80, main, ["inspect", str(tmp_path / "t.csv")])
    assert max(map(cell_len, out.splitlines())) <= 80
    assert {"112151", "1.5e-06"} <= set(out.split())
