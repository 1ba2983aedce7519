"""results/NAME/, which shows one sweep. A list of our files tells them from the user's own."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from glob import escape
from hashlib import sha256
from itertools import chain, count
from pathlib import Path

from clusterboard.harness.output.terminal import note
from clusterboard.harness.output.writing import explained, write_files

_LIST = ".clusterboard.json"
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.+$')
OWN_NAMES = ("runs.csv", "leaderboard.csv", "report.html", "config.yaml", "provenance.json")
_DATASET_NAMES = ("labels.csv", "profile.csv", "figures/*.png", "figures/*.svg", "figures/*.pdf")
_COMPARISON_NAMES = ("comparison.*", "critical_difference_*", "quality_against_time.*")
_WRITING = 60
"""Seconds within which a sweep's files are written."""


@dataclass(frozen=True)
class _Contents:
    experiment: str
    edition: str = ""
    """Files of one edition show the same runs, ranking and answers."""
    files: dict[str, list[str]] = field(default_factory=dict)
    """The hashes of what we wrote under each path, and while writing, of what was there."""

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), sort_keys=True).encode()


def safe_name(name: str) -> str:
    """A name that any system takes for one folder."""
    return _UNSAFE.sub("_", name)


def results_folder(experiment: str) -> Path:
    """The first folder of its name that is the experiment's own, or free."""
    stem = safe_name(experiment)
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    folders = (Path("results", name) for name in names)
    with explained(Path("results")):
        return next(f for f in folders if _contents(f, experiment).experiment == experiment)


def save(experiment: str, files: Mapping[str, bytes], edition: str | None = None) -> Path:
    """Write files into the experiment's folder. A new edition takes our older files away."""
    folder = results_folder(experiment)
    with explained(folder):
        before = _contents(folder, experiment)
        listed, renewed = dict(before.files), edition not in (None, before.edition)
        for name in listed.keys() - files.keys() if renewed else ():
            if _hash_of(folder / name) in listed.pop(name):
                _remove(folder, name)
        for name, content in files.items():
            old, new = _hash_of(folder / name), sha256(content).hexdigest()
            if (folder / name).exists() and old not in [new, *listed.get(name, ())]:
                _set_aside(folder / name)
                old = ""
            listed[name] = [new, old] if old else [new]
        after = replace(before, edition=edition or before.edition, files=listed)
        write_files(folder, {_LIST: after.to_json(), **files})
        settled = {name: hashes[:1] for name, hashes in listed.items()}
        write_files(folder, {_LIST: replace(after, files=settled).to_json()})
    return folder


def data_shown(folder: Path) -> dict[str, str]:
    """The hash of each dataset whose results a folder shows, if it is one of ours."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        provenance = json.loads((folder / "provenance.json").read_bytes())
        if "clusterboard" in provenance["versions"]:
            return {name: about["hash"] for name, about in provenance["data"].items()}
    return {}


def _contents(folder: Path, experiment: str) -> _Contents:
    """A free folder is that experiment's, and one that we did not make is nobody's."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return _Contents(**json.loads((folder / _LIST).read_bytes()))
    if not folder.exists() or (
        folder.is_dir() and not any(f.is_file() for f in folder.rglob("[!.]*"))
    ):
        return _Contents(experiment)
    return _unlisted(folder, experiment) if data_shown(folder) else _Contents("")


def _unlisted(folder: Path, experiment: str) -> _Contents:
    """A folder of ours that has no list, as 0.1 wrote them. Its files are known by name.

    They were written along with provenance.json, but for a comparison. Others are the user's.
    """
    written = (folder / "provenance.json").stat().st_mtime
    names = [f"{escape(one)}/{name}" for one in data_shown(folder) for name in _DATASET_NAMES]
    files = (file for pattern in (*OWN_NAMES, *names) for file in folder.glob(pattern))
    found = [file for file in files if abs(file.stat().st_mtime - written) < _WRITING]
    found += [file for pattern in _COMPARISON_NAMES for file in folder.glob(f"compare/{pattern}")]
    return _Contents(
        experiment, "", {f.relative_to(folder).as_posix(): [_hash_of(f)] for f in found}
    )


def _hash_of(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


def _remove(folder: Path, name: str) -> None:
    """Remove a file, and the folders that this leaves empty."""
    with suppress(OSError):
        (folder / name).unlink()
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _set_aside(file: Path) -> None:
    """What the user wrote or edited is kept."""
    places = (file.with_stem(f"{file.stem} (yours {number})") for number in count(1))
    kept = file.rename(next(place for place in places if not place.exists()))
    note(f"{file} held changes of yours. They are kept as {kept.name}.")
