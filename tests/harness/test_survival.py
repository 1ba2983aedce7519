"""Bad runs, other sweeps and bad disks."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.processes import (
    CLUSTERBOARD,
    FINISHED,
    SMALL,
    add_algorithm,
    assert_same_results,
    assert_stored_once,
    query,
    run_ids,
    table,
    until,
)

WAYWARD = """
import ctypes, os, resource, signal, sys, time
from pathlib import Path
import numba, numba.extending, numpy as np

def typed_slowly(): ...

@numba.extending.overload(typed_slowly)
def _():
    time.sleep(4.5)
    return lambda: 0

def wait(library):
    Path(f"pid.{os.getpid()}").touch()
    while not Path("mended").exists():
        library.sleep(1 if library is time else 600)

def segfault():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)

WAYS = {
    "fine": lambda: print("chatter"),
    "raises": lambda: 1 / 0,
    "memory": lambda: np.empty(2**60, np.uint8),
    "quits": lambda: sys.exit(3),
    "exits": lambda: os._exit(4),
    "segfaults": segfault,
    "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "waits": lambda: wait(time),
    "holds_the_gil": lambda: wait(ctypes.PyDLL(None)),
    "compiles": lambda: numba.njit(lambda: typed_slowly())(),
}

class Plugin:
    def __init__(self, how): self.how = how
    def fit_predict(self, X):
        if not Path("mended").exists():
            WAYS[self.how]()
        return (X[:, 2] > -0.7).astype(int)
"""


def wayward(project, ways, batch=1):
    add_algorithm(project, "wayward", WAYWARD, f"_batch_: {batch}\nhow: [{ways}]")
    return "run", "dataset=iris", "scaler=standard", "algorithm=wayward", "trust=false"


def outcomes(project):
    runs = table(project).astype({"reason": object}).fillna({"reason": ""})
    return {json.loads(run.params)["how"]: run for run in runs.itertuples()}


def stuck_worker(project):
    return next((int(file.suffix[1:]) for file in project.glob("pid.*")), None)


def test_bad_runs_are_recorded_and_can_be_retried(swept, cli):
    command = *wayward(swept, "fine, quits, raises, memory", batch=4), "--workers", 1
    assert cli(*command).code == 0
    before = outcomes(swept)
    assert {how: (run.status, run.reason.split(":")[0]) for how, run in before.items()} == {
        "fine": ("ok", ""),
        "raises": ("failed", "ZeroDivisionError"),
        "memory": ("failed", "MemoryError"),
        "quits": ("failed", "SystemExit"),
    }
    (swept / "mended").touch()
    assert "Fitted 3 runs" in cli(*command, "--retry").err
    after = outcomes(swept)
    assert {run.status for run in after.values()} == {"ok"}
    assert after["fine"].run_id == before["fine"].run_id
    assert query(swept, run_ids(status="'FAILED'")) == []


@pytest.mark.slow
def test_runs_that_hang_or_end_their_process_fail_alone(project, start):
    command = wayward(project, "exits, fine, segfaults, killed, holds_the_gil", batch=2)
    start(*command, "timeout=4").finish()
    assert {how: (run.status, run.reason) for how, run in outcomes(project).items()} == {
        "fine": ("ok", ""),
        "exits": ("failed", "its process exited with code 4"),
        "segfaults": ("failed", "its process died of SIGSEGV"),
        "killed": ("failed", "its process died of SIGKILL, as when memory runs out"),
        "holds_the_gil": ("timeout", "no result within 4 s"),
    }
    assert_stored_once(project)
    (project / "mended").touch()
    assert "Fitted 1 runs" in start(*command, "timeout=60", "--workers", 1).finish()
    assert outcomes(project)["holds_the_gil"].status == "ok"


@pytest.mark.slow
def test_compiling_and_importing_do_not_count_against_the_timeout(swept, start):
    command = wayward(swept, "compiles, fine")
    (swept / "conf/algorithm/wayward.py").write_text(f"{WAYWARD}\ntime.sleep(4.5)")
    start(*command, "timeout=4", "--workers", 2).finish()
    assert list(table(swept)["status"]) == ["ok", "ok"]


def test_a_worker_that_holds_the_gil_ends_with_its_parent(swept, start):
    sweep = start(*wayward(swept, "fine, holds_the_gil"), "--workers", 1)
    sweep.reaches(lambda: stuck_worker(swept) and len(query(swept, FINISHED)) == 3)
    assert stuck_worker(swept) in [process.pid for process in sweep.family()]
    assert sweep.listening() == set()
    sweep.kill()
    until(lambda: not sweep.family(), 10)


@pytest.mark.slow
def test_a_second_sweep_of_one_name_waits_and_a_killed_worker_loses_no_run(project, start):
    command = *wayward(project, "fine, waits"), "--workers", 1
    first = start(*command)
    first.reaches(lambda: stuck_worker(project))
    second = start(*command)
    second.reaches(lambda: "Another sweep named 'iris' is running" in second.output)
    os.kill(stuck_worker(project), signal.SIGKILL)
    (project / "mended").touch()
    assert "Fitted 2 runs" in first.finish()
    assert "Fitted 0 runs" in second.finish()
    assert list(table(project)["status"]) == ["ok", "ok"]
    assert_stored_once(project)


@pytest.mark.slow
def test_two_first_sweeps_at_once_share_one_store(project, start, small_project):
    for sweep in [start(*SMALL), start(*SMALL, "--name", "other")]:
        sweep.finish()
    assert_same_results(project, small_project)
    ids = [*table(project)["run_id"], *table(project, "other")["run_id"]]
    assert len(set(ids)) == 4
    assert sorted(query(project, FINISHED)) == sorted(ids)


@pytest.mark.slow
def test_an_experiment_that_is_deleted_midway_ends_in_one_message(swept, start):
    from mlflow import MlflowClient

    sweep = start(*wayward(swept, "waits"), "--workers", 1)
    sweep.reaches(lambda: stuck_worker(swept))
    MlflowClient(f"sqlite:///{swept}/mlruns/mlflow.db").delete_experiment("1")
    (swept / "mended").touch()
    assert "It was deleted in MLflow meanwhile" in sweep.finish(2)


def test_a_stop_that_a_library_disguises_is_still_a_stop(project, cli):
    (project / "conf/dataset").mkdir(parents=True)
    (project / "conf/dataset/slow.yaml").write_text("_target_: slow.make")
    (project / "conf/dataset/slow.py").write_text(
        "import signal\ntry: signal.raise_signal(signal.SIGTERM)\n"
        "except KeyboardInterrupt: raise ImportError('initialization failed') from None"
    )
    stopped = cli("run", "dataset=slow", "--workers", 1)
    assert (stopped.code, stopped.err.split(".")[0]) == (130, "Stopped")


def confined(*options):
    """A command prefix that runs in namespaces of its own, where even root meets real limits."""
    prefix = "unshare", "--user", *options
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("this needs Linux's user namespaces")
    return prefix


def assert_one_message(output):
    (message,) = [line for line in output.splitlines() if line.startswith("Error")]
    assert "the disk has room and that the folder can be written" in message
    assert output.strip().endswith(message)


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", [200, 3000])
def test_a_full_disk_ends_in_one_message_and_loses_nothing(project, start, kilobytes):
    disk, larger = project / "disk", project / "larger"
    disk.mkdir()
    script = (
        f'mount -t tmpfs -o size={kilobytes}k tmpfs disk && cd disk && "$@"; '
        "code=$?; cp -r . ../larger; exit $code"
    )
    program = *confined("--map-root-user", "--mount"), "sh", "-c", script, "sh", *CLUSTERBOARD
    command = [word.replace("k=2,3", "k=range(2,22)") for word in SMALL]
    assert_one_message(start(*command, program=program).finish(2))
    kept = query(larger, FINISHED)
    # The smaller disk cannot hold an empty store; the other fills up midway.
    assert 0 < len(kept) < 20 if kilobytes > 1000 else not kept
    assert f"Fitted {20 - len(kept)} runs" in start(*command, folder=larger).finish()
    assert_stored_once(larger)


@pytest.mark.slow
@pytest.mark.parametrize("locked", [".", "mlruns", "results"])
def test_a_read_only_folder_ends_in_one_message(project, small_project, start, locked):
    if locked != ".":
        shutil.copytree(small_project, project, dirs_exist_ok=True)
    program = (*confined(), *CLUSTERBOARD) if os.geteuid() == 0 else CLUSTERBOARD
    before = query(project, FINISHED)
    subprocess.run(["chmod", "-R", "a-w", project / locked], check=True)
    try:
        assert_one_message(start(*SMALL, program=program).finish(2))
    finally:
        subprocess.run(["chmod", "-R", "u+w", project / locked], check=True)
    assert query(project, FINISHED) == before
