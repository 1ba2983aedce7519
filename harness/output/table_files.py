"""A table in the format that a file's name asks for."""

import gzip
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.workbook import workbook

Writer = Callable[[pd.DataFrame], bytes]


def _csv(table: pd.DataFrame) -> bytes:
    return to_csv_text(table).encode()


_WRITERS: dict[str, Writer] = {
    ".csv": _csv,
    ".csv.gz": lambda table: gzip.compress(_csv(table)),
    ".txt": _csv,
    ".tsv": lambda table: to_csv_text(table, "\t").encode(),
    ".xlsx": lambda table: workbook({"Rows": table}),
    ".parquet": lambda table: table.to_parquet(index=False),
    ".json": lambda table: table.to_json(orient="records", force_ascii=False).encode(),
    ".jsonl": lambda table: table.to_json(orient="records", force_ascii=False, lines=True).encode(),
}


def writer_for(file: Path) -> Writer:
    """A name without an ending gets CSV."""
    for ending, writer in _WRITERS.items():
        if file.name.lower().endswith(ending) or not file.suffix:
            return writer
    raise UserError(f"Cannot write {file.suffix} files. End the name in {', '.join(_WRITERS)}.")
