"""Columns whose cells are lists of numbers."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.data.reader.cells import as_category, is_text, is_vector
from clusterboard.harness.data.reader.limits import check_shape
from clusterboard.harness.data.reader.table import Cells, Table
from clusterboard.harness.errors import UserError

LARGEST = 1e150
"""Beyond this, squared distances overflow."""
_SPELT = re.compile(r"\[\s*[-+.\de]+([\s,]+[-+.\de]+){2,}\s*\]")


def with_lists(table: Table) -> Table:
    """The table with text such as "[0.1, 0.2, 0.3]", as a CSV file holds vectors, made lists."""
    columns = [_parsed(cells) if is_text(cells) else cells for cells in table.columns]
    return replace(table, columns=columns)


def _parsed(cells: Cells) -> Cells:
    if not _SPELT.fullmatch(next(filter(None, cells.slice(0, 20).to_pylist()), "")):
        return cells
    inner = pc.utf8_trim(as_category(cells, ("[]",)), "[] \r\n")
    with suppress(pa.ArrowInvalid):  # Some cell holds something else.
        words = pc.ascii_split_whitespace(pc.replace_substring(inner, ",", " "))
        return words.cast(pa.list_(pa.float64()))
    return cells


def elements(table: Table, position: int, length: int) -> list[Floats]:
    """A column of lists as `length` columns. An empty list is a row of gaps."""
    cells, name = table.columns[position], table.names[position]
    check_shape(len(cells), length)
    if not is_vector(cells):
        if as_category(cells, ()).null_count == len(cells):
            return list(np.full((length, len(cells)), np.nan))
        raise UserError(f"Column {name!r} must hold lists of {length} numbers, as in training.")
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    if len(odd := np.flatnonzero((lengths != length) & (lengths != 0))):
        raise UserError(
            f"Column {name!r} must hold lists of {length} numbers, but {table.place(odd[0])} has "
            f"{lengths[odd[0]]}. Make all vectors with the same model."
        )
    block = np.full((len(cells), length), np.nan)
    block[lengths > 0] = pc.list_flatten(cells).to_numpy().reshape(-1, length)
    if len(huge := np.flatnonzero((np.abs(block) > LARGEST).any(axis=1))):
        raise UserError(
            f"Column {name!r} has a value that is infinite or beyond {LARGEST:g} in "
            f"{table.place(huge[0])}. Correct or empty that cell."
        )
    return list(block.T)
