"""Columns of text that hold dates."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from clusterboard.geometry.arrays import Floats

_EPOCH = pd.Timestamp(0, tz="UTC")
_SPREADSHEET_EPOCH = 25_569
"""1970-01-01, as a spreadsheet counts days."""
_MONTHLY = 120
"""Dates that span more days than this are written as months."""


def as_days(text: pd.Series) -> tuple[Floats, str]:
    """Days since 1970, NaN where unreadable, and a format that writes no more than is sure."""
    codes, values = pd.factorize(text)
    if values.str.fullmatch(r"\d{5}").all():
        readings = [values.astype(float).to_numpy() - _SPREADSHEET_EPOCH]
    else:
        readings = [_read(values, format) for format in _formats(values[0])]
    read = [np.count_nonzero(~np.isnan(days)) for days in readings]
    if not any(read):
        return np.full(len(text), np.nan), ""
    days, *rivals = (days for days, count in zip(readings, read, strict=True) if count == max(read))
    months = np.nanmax(days) - np.nanmin(days) > _MONTHLY
    return np.append(days, np.nan)[codes], "%Y" if rivals else "%b\xa0%Y" if months else "%Y-%m-%d"


def date_text(day: float, format: str) -> str:
    return str((_EPOCH + pd.Timedelta(days=int(day))).strftime(format))


def _formats(example: str) -> list[str]:
    """With the month first and with the day first, as far as the example allows."""
    with warnings.catch_warnings(action="ignore"):
        month, day = (guess_datetime_format(example, dayfirst=first) for first in (False, True))
    if month and month.startswith("%Y"):
        return ["ISO8601" if month.startswith("%Y-%m-%d") else month]
    return [format for format in dict.fromkeys([month, day]) if format]


def _read(values: pd.Index, format: str) -> Floats:
    times = pd.to_datetime(values, format=format, errors="coerce", utc=True)
    return np.asarray((times - _EPOCH) / pd.Timedelta(days=1))
