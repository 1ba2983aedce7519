"""The tags, files, views and descriptions through which MLflow shows a ranking."""

from dataclasses import replace
from functools import partial

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import ENDPOINT_NOT_FOUND

from clusterboard.harness.leaderboard.standings import rank
from clusterboard.harness.records import RunSpec
from clusterboard.harness.tracking import marks, server
from clusterboard.harness.tracking.description import NOTE, describe
from clusterboard.harness.tracking.encoding import run_name
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.publishing import show_ranking
from clusterboard.harness.tracking.summaries import load_standings, summary_run
from tests.processes import SMALL, query, table

VIEWS = "SELECT key FROM experiment_tags WHERE key LIKE 'mlflow.sharedViewState.%'"


def tagged(folder, key, value="true"):
    active = "JOIN runs USING (run_uuid) WHERE lifecycle_stage = 'active'"
    return query(folder, f"SELECT run_uuid FROM tags {active} AND key='{key}' AND value='{value}'")


def refresh(change=lambda standings: standings):
    with reading(None, None) as experiment:
        standings = change(load_standings(experiment))
        show_ranking(experiment, standings)
    return standings


def reranked(standings, **changes):
    summary = replace(standings.summary, **changes)
    return rank(standings.name, summary, list(standings.records.values()), standings.ledger)


@pytest.fixture
def writes(monkeypatch):
    """The names of the client's calls that write."""
    made = []
    for name in ("log_batch", "set_tag", "set_experiment_tag", "delete_experiment_tag"):

        def spy(*arguments, name=name, real=getattr(MlflowClient, name), **options):  # noqa: B008
            made.append(name)
            return real(*arguments, **options)

        monkeypatch.setattr(MlflowClient, name, spy)
    return made


def test_an_unchanged_ranking_writes_nothing(swept, writes):
    refresh()
    assert writes == []
    assert tagged(swept, "winner") == [table(swept, file="leaderboard.csv")["run_id"][0]]


def test_the_marks_follow_the_limits(swept, writes):
    def limited(standings):
        rules = standings.summary.rules
        limits = replace(rules.limits, min_clusters=3)
        return reranked(standings, rules=replace(rules, limits=limits))

    two, three = table(swept).sort_values("n_clusters")["run_id"]
    assert tagged(swept, "winner") == [two]
    refresh(limited)
    assert tagged(swept, "winner") == tagged(swept, "rank", "1") == [three]
    assert tagged(swept, "cannot_win", "2 clusters, fewer than 3") == [two]
    assert tagged(swept, "eligible", "false") == [two]
    assert writes.count("log_batch") == 3  # The two runs, and the summary's description.
    refresh()
    assert (tagged(swept, "winner"), tagged(swept, "eligible", "false")) == ([two], [])


def test_a_pick_is_marked_and_its_labels_have_the_names(swept):
    (other,) = table(swept).query("n_clusters == 3")["run_id"]

    def picked(standings):
        choice = {"run_id": other, "names": ["big", "middle", "small"]}
        verdict = replace(standings.summary.verdicts["iris"], choice=choice)
        return reranked(standings, verdicts={"iris": verdict})

    standings = refresh(picked)
    assert tagged(swept, "picked") == [other] != tagged(swept, "winner")
    assert b"\n1,1,middle\n" in standings.ledger.file(other, "labels.csv")
    assert "You picked **kmeans**" in standings.ledger.tags[NOTE]


def test_what_the_user_wrote_stays_and_our_old_views_go(swept):
    with reading(None, None) as experiment:
        client, summary = experiment.store.client, summary_run(experiment)
        edited = experiment.tags[NOTE].replace("wins.", "wins. Ask Ann.")
        experiment.tag(NOTE, edited)
        client.set_tag(summary, NOTE, "Mine")
        for key in ("1700000000", "trials-dbscan"):
            experiment.tag(f"mlflow.sharedViewState.{key}", "{}")
        client.delete_run(tagged(swept, "winner")[0])
    standings = refresh()
    assert tagged(swept, "winner") == [standings.winner("iris")]
    assert query(swept, f"SELECT value FROM experiment_tags WHERE key = '{NOTE}'") == [edited]
    assert tagged(swept, NOTE, "Mine") == [summary]
    assert {key.rpartition(".")[2] for key in query(swept, VIEWS)} == {
        "1700000000",
        "board",
        "plots",
    }


def test_a_view_that_the_server_will_not_remove_is_retired(swept, monkeypatch):
    def refuse(*_):
        raise MlflowException("no such endpoint", ENDPOINT_NOT_FOUND)

    monkeypatch.setattr(MlflowClient, "delete_experiment_tag", refuse)
    with reading(None, None) as experiment:
        experiment.tag("mlflow.sharedViewState.trials-old", "{}")
    refresh()
    assert query(swept, f"{VIEWS} AND value LIKE '%no longer used%'") == [
        "mlflow.sharedViewState.trials-old"
    ]


def test_a_new_sweep_takes_the_marks_from_the_last(swept, cli):
    assert cli(*SMALL, "k=4").code == 0
    assert tagged(swept, "winner") == tagged(swept, "best") == list(table(swept)["run_id"])


def test_a_description_keeps_names_as_text_and_within_a_servers_limit(swept):
    standings = refresh()
    names = [f"[x](javascript:{at}) <b>" for at in range(60)]
    (record, *_), verdict = standings.records.values(), standings.summary.verdicts["iris"]
    records = [
        replace(record, run_id=name, spec=replace(record.spec, dataset=name)) for name in names
    ]
    summary = replace(standings.summary, verdicts=dict.fromkeys(names, verdict))
    text = describe(rank("many", summary, records, standings.ledger), "1", "0" * 32)
    assert len(text) < 5000
    assert "more in the menu of views" in text
    assert "<b>" not in text
    assert "](javascript" not in text


def test_no_port_is_asked_but_that_of_a_live_server(swept, monkeypatch):
    asked = []
    monkeypatch.setattr(server, "_get", lambda port, path: asked.append(port))
    with reading(None, None) as experiment:
        look = partial(server.running_server, experiment.store.location, experiment.info, None)
        look()
        with server._announced(experiment.store.location, 40123):
            look()
        look()
    assert asked == [40123]


def test_run_names_differ_within_what_a_chart_shows():
    names = {
        run_name(RunSpec("", "wine", "", scaler, "mean_shift", 0, params, ""))[:22]
        for scaler in ("standard", "none")
        for params in ({"bandwidth_scale": scale, "pca": 5} for scale in (3.558, 3.571))
    }
    assert len(names) == 4


def test_merits_sort_as_text():
    values = [float("-inf"), -1e9, -2.0, -1e-9, 0.0, 1e-9, 0.5, 0.51, 12.0, 1e300]
    texts = [marks._sortable(value) for value in values]
    assert texts == sorted(set(texts))
    assert marks._sortable(-0.0) == marks._sortable(0.0)
