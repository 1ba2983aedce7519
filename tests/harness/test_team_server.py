"""A real `mlflow server` with logins: what it gets to store, and what a second user can do."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterboard.harness import load
from tests.processes import HOST, QUIET_MLFLOW, SMALL, Started, add_algorithm, fetch, free_port

pytestmark = pytest.mark.slow

PASSWORD = "a-long-test-password"
SETTINGS = """[mlflow]
default_permission = READ
database_uri = sqlite:///logins.db
admin_username = admin
authorization_function = mlflow.server.auth:authenticate_request_basic_auth
auth_cache_ttl_seconds = 600
"""
OUTLIER = {"income": 987654.25, "spend": 765432.5, "visits": 543219.75}
MEDOIDS = """
import numpy as np
class Plugin:
    def __init__(self, fails):
        self.fails = fails
    def fit_predict(self, X):
        if self.fails:
            raise ValueError(f"cannot cluster {X[-1].tolist()}")
        self.cluster_centers_ = X[[0, 50, 100]]
        return np.linalg.norm(X[:, None] - self.cluster_centers_, axis=2).argmin(axis=1)
"""


class Team:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    def uri(self, user):
        return f"http://{user}:{PASSWORD}@{HOST}:{self.port}"

    def logins(self):
        from mlflow.server.auth.client import AuthServiceClient

        return AuthServiceClient(self.uri("admin"))

    def client(self, user):
        import mlflow

        return mlflow.MlflowClient(self.uri(user))

    def found(self, markers):
        """The markers that are in any byte that the server stored, its log included."""
        stored = [file.read_bytes() for file in self.folder.rglob("*") if file.is_file()]
        stored.append(self.process.output.encode())
        return {marker for marker in markers if any(marker in content for content in stored)}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("team"))
    (team.folder / "logins.ini").write_text(SETTINGS)
    command = [sys.executable, "-m", "mlflow", "server", "--app-name", "basic-auth", "--workers", 1]
    command += ["--host", HOST, "--port", team.port, "--backend-store-uri", "sqlite:///mlflow.db"]
    environment = QUIET_MLFLOW | {
        "MLFLOW_AUTH_CONFIG_PATH": "logins.ini",
        "MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": PASSWORD,
    }
    with Started(command, team.folder, environment) as team.process:
        team.process.reaches(lambda: fetch(f"http://{HOST}:{team.port}/health"))
        for user in ("first", "second"):
            team.logins().create_user(user, PASSWORD)
        yield team


def plant():
    """A file of people, and the bytes that must not leave with it."""
    random = np.random.default_rng(0)
    values = np.repeat([[20, 50, 80], [60, 10, 30], [90, 90, 10]], 50, axis=0)
    table = pd.DataFrame(random.normal(values, 4), columns=list(OUTLIER))
    table.loc[150] = OUTLIER
    rows = table.to_numpy()
    table.insert(0, "customer_id", [f"KEY{number:05}Z" for number in table.index])
    table["name"] = [f"Zebulon Q{number}x" for number in table.index]
    table["email"] = [f"q{number}@quux.example" for number in table.index]
    table["town"] = ["Bonn", "Linz", "Graz"] * 50 + ["Nowhereville"]
    Path("people.csv").write_text(f"Ward seven, confidential\n\n{table.to_csv(index=False)}")
    new = table.assign(income=table["income"] + random.normal(0, 25, len(table)))
    new.to_csv("new.csv", index=False)
    texts = ["KEY00", "Zebulon", "quux.example", "Nowhereville", "Ward seven"]
    for value in OUTLIER.values():
        texts += [f"{int(value)}.", f"{int(value):,}", f"{round(value):,}"]
    binary = {row.astype(kind).tobytes() for row in rows for kind in ("<f8", "<f4")}
    return {text.encode() for text in texts} | binary | {value.tobytes() for value in rows[-1]}


def test_no_row_and_no_person_reaches_the_server(team, project, cli):
    markers = plant()
    add_algorithm(project, "medoids", MEDOIDS, "fails: [false, true]\n_assign_: centres")
    Path("ward").mkdir()
    shutil.copy("people.csv", "ward")
    Path("ward/broken.csv").write_text("a,b\n" + "1.5,2\n2.5,3\n" * 9 + "Zebulon,4\n")
    folder = "run", "ward", "algorithm=kmeans", "k=3", "--tracking-uri", team.uri("first")
    assert "Zebulon" in cli(*folder).err
    sweep = ["run", "people.csv", "algorithm=kmeans,kmedian,fcm,mean_shift,medoids", "trials=3"]
    sweep += ["scaler=none,standard", "k=2,4", "max_share=1", "--workers", 1]
    remote = "--tracking-uri", team.uri("first")
    for command in (sweep, ["report", "--data", "people.csv"], ["leaderboard"]):
        done = cli(*command, *remote)
        assert done.code == 0, done.err
    runs = load(tracking_uri=remote[1]).runs
    assert (runs["smallest_cluster"] == 1).any()
    assert "ValueError: cannot cluster [...]" in set(runs["reason"])
    assert (
        "store_table"
        in cli("predict", "new.csv", "--log-model", "--data", "people.csv", *remote).err
    )
    assert team.found(markers) == set()
    assert cli("delete", "ward", "--yes", *remote).code == 0
    fits = [np.load(file) for file in team.folder.rglob("fit.npz")]
    assert len(fits) == (runs["status"] == "ok").sum()
    assert {name for fit in fits for name in fit} == {"labels", "nonce", "sealed"}
    columns = {name for file in team.folder.rglob("clusters.csv") for name in pd.read_csv(file)}
    assert columns == {"cluster", "size", "silhouette"}
    page = Path("results/people/report.html").read_bytes()
    assert {marker for marker in markers if marker in page} == set()

    assert cli(*sweep).code == 0
    local = load().runs
    chosen = (runs["status"] == "ok") & (runs["scaler"] == "none") & runs["trial"].isna()
    for here, there in zip(local["run_id"][chosen], runs["run_id"][chosen], strict=True):
        found = cli("predict", "new.csv", "--run", there, "--data", "people.csv", *remote)
        assert found.out == cli("predict", "new.csv", "--run", here).out != ""

    assert cli(*sweep, "tracking.store_table=true", *remote).code == 0
    assert len(team.found(markers)) > 150
    sent = {file.read_bytes() for file in team.folder.rglob("labels.csv")}
    assert Path("results/people/people/labels.csv").read_bytes() in sent
    assert cli("delete", "people", "--yes", *remote).code == 0
    assert team.found(markers) == set()


def test_a_second_user_who_may_edit_repeats_a_sweep(team, cli):
    def sweep(user, *more):
        return cli(*SMALL, *more, "--tracking-uri", team.uri(user))

    assert sweep("first").code == 0
    client = team.client("first")
    number = client.get_experiment_by_name("iris").experiment_id
    refused = sweep("second", "k=4")
    assert (refused.code, "access rights" in refused.err) == (2, True)
    assert "Trying again" not in refused.err

    (winner,) = client.search_runs([number], "tags.winner = 'true'")
    client.delete_run(winner.info.run_id)
    client.set_experiment_tag(number, "mlflow.sharedViewState.trials-old", "{}")
    looked = cli("ui", "iris", "--no-browser", "--tracking-uri", team.uri("second"))
    assert (looked.code, "out of date" in looked.err, PASSWORD in looked.out) == (0, True, False)
    assert f"Leaderboard: http://{HOST}:{team.port}/#/" in looked.out

    team.logins().grant_user_permission("second", "experiment", number, "EDIT")
    client.create_run(number, tags={"kind": "run", "clusterboard.key": "half-written"})
    for more in ("k=2,3,4", "k=3,4"):
        done = sweep("second", more)
        assert done.code == 0, done.err
    assert len(load("iris", tracking_uri=team.uri("first")).runs) == 2
    assert len(client.search_runs([number], "tags.kind = 'summary'")) == 1
    assert len(client.search_runs([number], "tags.winner = 'true'")) == 1
    assert "mlflow.sharedViewState.trials-old" not in client.get_experiment(number).tags
    assert not client.search_runs([number], "attributes.status = 'RUNNING'")
    reports = team.folder.glob(f"mlartifacts/{number}/*/artifacts/report.html")
    assert sorted(bool(file.read_bytes().strip()) for file in reports) == [False, False, True]

    assert cli("delete", "iris", "--yes", "--tracking-uri", team.uri("second")).code == 2
    assert load("iris", tracking_uri=team.uri("second")).labels is not None
    wrong = cli("leaderboard", "--tracking-uri", team.uri("first").replace(PASSWORD, "hunter2"))
    assert (wrong.code, wrong.err.count("\n"), "401" in wrong.err) == (2, 1, True)
