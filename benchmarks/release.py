"""Version 0.1.0 from this repository's history, in an environment of its own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.processes import ROOT, scratch

COMMIT = "c736f4f"


@contextmanager
def released_python() -> Iterator[Path]:
    """An interpreter with the release under its own pins, and with UMAP under ours."""
    with scratch() as folder:
        source, python = folder / "source", folder / "venv/bin/python"
        install = [python, "-m", "pip", "install", "--quiet", "--constraint"]
        for command in (
            ["git", "clone", "--quiet", "--no-checkout", ROOT, source],
            ["git", "-C", source, "checkout", "--quiet", COMMIT],
            [sys.executable, "-m", "venv", folder / "venv"],
            [*install, source / "constraints.txt", source],
            [*install, ROOT / "constraints.txt", "umap-learn"],
        ):
            subprocess.run(command, check=True)
        yield python
