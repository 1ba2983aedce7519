import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("algorithms", "conf", "geometry", "harness", "metrics")


def shipped_files():
    files = (file for folder in FOLDERS for file in (ROOT / folder).rglob("*") if file.is_file())
    return [file.relative_to(ROOT) for file in files if "__pycache__" not in file.parts]


def test_the_package_list_is_complete():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(["clusterboard", *f.parent.parts]) for f in shipped_files() if f.suffix == ".py"
    }
    assert set(listed) == found | {"clusterboard"}


def test_kernels_work_where_no_cache_can_be_written(project):
    # With only IPython's locator left, numba finds no cache folder, as on a read-only install.
    code = "from clusterboard.metrics import dunn; print(dunn([[0], [1], [5], [7]], [0, 0, 1, 1]))"
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.stdout.strip() == b"2.0", done.stderr


@pytest.mark.slow
def test_the_wheel_does_the_main_job_beside_a_users_metrics_py(project):
    source = project / "source"
    for file in [*shipped_files(), *(f.name for f in ROOT.iterdir() if f.is_file())]:
        (source / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, source / file)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", source], check=True)
    (wheel,) = project.glob("*.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {f"clusterboard/{file.as_posix()}" for file in shipped_files()} <= names

    # A new environment that sees our dependencies, but not the editable install's import hook.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    python = project / "env/bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", wheel], check=True)
    (packages,) = project.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    Path("metrics.py").write_text("raise SystemExit('not ours')")
    subprocess.run([project / "env/bin/clusterboard", "run", "dataset=iris"], check=True)
    assert ",failed," not in Path("results/iris/runs.csv").read_text()
    assert Path("results/iris/report.html").stat().st_size > 100_000
    assert list(packages.glob("clusterboard/geometry/__pycache__/*.nbi"))
