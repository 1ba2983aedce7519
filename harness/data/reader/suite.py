"""Folders of datasets: plain tables, or the batteries of Gagolewski's benchmark suite.

A battery is a folder in which NAME.data.gz has references NAME.labels0.gz, NAME.labels1.gz, ...
"""

import glob
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Bools, Ints
from clusterboard.harness.data.reader.content import PROSE, read_content
from clusterboard.harness.data.reader.formats import SUFFIXES, stem, unpacked
from clusterboard.harness.errors import UserError

_DATA = re.compile(r"(.+)\.data(\.gz)?")
_LABELS = re.compile(r".+\.labels(\d+)(\.gz)?")


def in_parts(path: Path) -> bool:
    """Whether a path is a folder that holds one table, as Spark, Dask and Arrow write it."""
    return path.is_dir() and (path.suffix in (".parquet", ".pq") or (path / "_SUCCESS").exists())


def list_folder(path: Path) -> list[tuple[str, Path]]:
    """The name and file of each dataset in a folder of tables, a battery or a folder of these."""
    if in_parts(path):
        return [(stem(path), path)]
    try:
        inner = [folder for folder in sorted(path.iterdir()) if folder.is_dir()]
        found = _battery(path) or _tables(path)
        batteries = [entry for folder in inner for entry in _battery(folder)]
    except OSError as error:
        raise UserError(f"Cannot list {path} ({error.strerror}). Check the path.") from None
    if not found and not batteries:
        raise UserError(
            f"{path} holds no table. Expected files ending in {', '.join(sorted(SUFFIXES))}, "
            "or folders with NAME.data.gz and NAME.labels0.gz."
        )
    return found + batteries


def reference_files(path: Path) -> list[Path]:
    """The files of reference labels beside a suite's data file, in order; else none."""
    if not (data := _DATA.fullmatch(path.name)):
        return []
    siblings = path.parent.glob(f"{glob.escape(data[1])}.labels*")
    numbered = {int(match[1]): file for file in siblings if (match := _LABELS.fullmatch(file.name))}
    return [numbered[number] for number in sorted(numbered)]


def read_references(files: list[Path], kept: Bools) -> tuple[tuple[Ints, ...], tuple[str, ...]]:
    """The kept rows' references, numbered by first appearance, and the first one's classes."""
    numbered = []
    for file in files:
        words = read_content(file)[:].split()
        if len(words) != len(kept) or not all(map(bytes.isdigit, words)):
            raise UserError(
                f"{file.name} must hold a class from 1, or 0 for noise, for each of the "
                f"{len(kept):,} rows; it has {len(words):,} entries."
            )
        labels = np.array(words, dtype=np.float64)[kept]
        numbered.append(pd.factorize(np.where(labels == 0, np.nan, labels)))
    classes = tuple(f"{label:.0f}" for label in numbered[0][1])
    return tuple(codes.astype(np.int64) for codes, _ in numbered), classes


def _battery(folder: Path) -> list[tuple[str, Path]]:
    files = [file for file in sorted(folder.glob("[!.]*.data*")) if _DATA.fullmatch(file.name)]
    if not any(map(reference_files, files)):
        return []
    return [(f"{folder.resolve().name}/{stem(file)}", file) for file in files]


def _tables(folder: Path) -> list[tuple[str, Path]]:
    files = [
        file
        for file in sorted(folder.iterdir())
        if not PROSE.match(file.name)
        and (in_parts(file) or (unpacked(file).suffix.lower() in SUFFIXES and file.is_file()))
    ]
    # Files that differ in format alone keep their suffixes, so that results do not mix.
    stems = Counter(stem(file).casefold() for file in files)
    return [
        (stem(file) if stems[stem(file).casefold()] == 1 else file.name, file) for file in files
    ]
