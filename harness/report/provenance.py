"""What a sweep ran on: data, packages and code."""

import json
import platform
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version

from clusterboard.harness.config.settings import Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reading_notes import summary_lines

_PACKAGES = (
    "clusterboard hydra-core matplotlib mlflow numba numpy optuna pandas scikit-fuzzy "
    "scikit-learn scipy"
)


def provenance(
    datasets: Sequence[Dataset], settings: Settings, identities: Mapping[str, str]
) -> bytes:
    """The content of provenance.json. The commit is that of the working folder."""
    commit = _git("rev-parse", "HEAD")
    content = {
        "python": platform.python_version(),
        "platform": platform.platform(),
        "versions": {package: version(package) for package in _PACKAGES.split()},
        "git_commit": commit,
        "git_changes": commit and bool(_git("status", "--porcelain", "--untracked-files=no")),
        "plugins": {
            part.name: {"target": part.target.path, "hash": identities[part.name]}
            for part in settings.parts
            if part.target and not part.target.path.startswith("clusterboard.")
        },
        "data": {
            d.name: {"hash": d.digest, "shape": d.X.shape, "reading": _reading(d)} for d in datasets
        },
    }
    return json.dumps(content, indent=2, ensure_ascii=False).encode()


def _reading(dataset: Dataset) -> list[str]:
    """The notes may quote the file, and are for the terminal alone."""
    return summary_lines(replace(dataset, reading=dataset.reading | {"notes": []}))


def _git(*arguments: str) -> str | None:
    if not shutil.which("git"):
        return None
    done = subprocess.run(
        ["git", "--no-optional-locks", *arguments], capture_output=True, text=True
    )
    return done.stdout.strip() if done.returncode == 0 else None
