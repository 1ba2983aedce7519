"""The largest tables that are read. Each limit is checked before the memory is taken."""

from clusterboard.harness.errors import UserError

MAX_ROWS = 10_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000
MAX_BYTES = 2_000_000_000
MAX_LEVELS = 100
"""Of a category that is encoded as a feature."""


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise UserError(
                f"The table has at least {count:,} {what}; the limit is {limit:,}. "
                "Use a sample of its rows or fewer columns."
            )


def check_bytes(size: int) -> None:
    """Refuse a file that is too large once unpacked."""
    if size > MAX_BYTES:
        raise UserError(
            f"The file holds more than the limit of {MAX_BYTES:,} bytes. Use a sample of its rows."
        )
