import shutil
from contextlib import ExitStack

import pytest

from tests.processes import CLUSTERBOARD, SMALL, Started

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("there is no chromium on PATH, so nothing was tried in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)


@pytest.fixture
def start(project):
    """Starts a command as a real process, which ends with the test at the latest."""
    with ExitStack() as started:

        def command(*arguments, folder=project, program=CLUSTERBOARD, **environment):
            return started.enter_context(Started([*program, *arguments], folder, environment))

        yield command


@pytest.fixture(scope="session")
def small_project(tmp_path_factory):
    """A folder after the sweep `SMALL`. Tests change only copies of it."""
    folder = tmp_path_factory.mktemp("small")
    with Started([*CLUSTERBOARD, *SMALL], folder) as sweep:
        sweep.finish()
    return folder


@pytest.fixture
def swept(project, small_project):
    """The working folder, as a copy of `small_project`."""
    return shutil.copytree(small_project, project, dirs_exist_ok=True)
