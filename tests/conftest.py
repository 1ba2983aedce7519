import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
# A shell's background job ignores SIGINT, and so would every process that a test wants to stop.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets (`suite/` and `files/`), which is not part of the project."""
    if "CLUSTERBOARD_DATA" not in os.environ:
        pytest.skip("set CLUSTERBOARD_DATA to the folder of public data sets")
    return Path(os.environ["CLUSTERBOARD_DATA"]).resolve()


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(project, capsys):
    """Runs a command in this process, in `project`. Gives its exit code and its two outputs."""
    from clusterboard.harness.cli import main

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
