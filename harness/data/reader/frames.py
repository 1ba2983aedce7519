"""From a DataFrame or an array to a table whose columns keep their types."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.cells import (
    as_numbers,
    as_text,
    decimal_mark,
    is_flag,
    is_number,
)
from clusterboard.harness.data.reader.limits import check_shape
from clusterboard.harness.data.reader.table import Cells, Table
from clusterboard.harness.errors import UserError


def from_array(source: Any, kind: str, options: ReadOptions) -> Table:
    """Rows × columns, or one column."""
    array = np.asanyarray(source)  # A masked array keeps its gaps.
    if array.ndim == 0:
        raise UserError(
            f"Cannot read a {type(source).__name__}. Give a DataFrame or a dense array."
        )
    if array.ndim > 2:
        raise UserError(f"The array has shape {array.shape}. Give dense rows × columns.")
    check_shape(len(array), array.shape[1] if array.ndim == 2 else 1)
    array = array.astype(np.int8 if array.dtype == bool else array.dtype.newbyteorder("="))
    return from_frame(pd.DataFrame(array, copy=False), kind, options)


def from_frame(frame: pd.DataFrame, kind: str, options: ReadOptions) -> Table:
    """An index other than 0, 1, 2, ... becomes the last column."""
    check_shape(*frame.shape)
    series = [column for _, column in frame.items()]
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    header = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame]
    index = None
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        index = len(series)
        series.append(frame.index.to_flat_index().to_series())
        header.append(str(frame.index.name or ""))
    categories = frozenset(at for at, column in enumerate(series) if column.dtype == "category")
    columns = [typed_cells(column, options) for column in series]
    return Table(
        columns, None if unnamed else header, {"format": kind}, categories=categories, index=index
    )


def typed_cells(column: pd.Series, options: ReadOptions) -> Cells:
    """The column in its own type if `Cells` has that, and else as text."""
    if column.dtype.kind in "iuf":
        if isinstance(column.dtype, pd.SparseDtype) or column.dtype.kind == "f":
            column = column.to_numpy(dtype=np.float64, na_value=np.nan)
        return pa.chunked_array(pa.array(column, from_pandas=True))
    if column.dtype.kind not in "bO" or column.dtype in ("category", "string", "str"):
        return _text(column)
    with suppress(pa.ArrowException, TypeError, OverflowError):  # The types are mixed.
        cells = pa.chunked_array(pa.array(column, from_pandas=True))
        if is_flag(cells) or is_number(cells):
            return cells
        if "binary" in str(cells.type):
            return cells.cast(pa.large_binary())
        if re.fullmatch(r"\w*list<\w+: (u?int\d+|\w*float|double)>.*", str(cells.type)):
            return cells.cast(pa.list_(pa.float64()), safe=False)
    return _mixed(column, options)


def _mixed(column: pd.Series, options: ReadOptions) -> Cells:
    """Among typed fractions, only the cells of text are read by a decimal mark."""
    typed = np.array([isinstance(v, float | np.floating | Decimal) for v in column], dtype=bool)
    values = column.where(typed).to_numpy(dtype=np.float64, na_value=np.nan)
    if not (np.floor(values) < values).any():
        return _text(column)
    text = _text(column.mask(typed))
    mark = options.decimal or decimal_mark(Table([text], [str(column.name)], {}))
    numbers = as_numbers(text, mark, options.missing)
    cells = pa.chunked_array(pa.array(np.where(typed, values, numbers.values), from_pandas=True))
    if not len(numbers.strays):
        return cells
    # Words keep the column from being clustered. Its numbers must not be named with them.
    spelled = pc.replace_substring(as_text(cells), ".", options.decimal or ".")
    marked = pc.or_(pa.array(typed), pc.match_substring(text, ","))
    return pc.if_else(pc.and_(marked, cells.is_valid()), spelled, text)


def _text(column: pd.Series) -> Cells:
    text = pa.chunked_array(pa.array(column.astype("string"))).cast(pa.string())
    return pc.utf8_trim_whitespace(text.fill_null(""))
