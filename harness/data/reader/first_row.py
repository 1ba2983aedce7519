"""Names or data? Two kinds of table have a first row that looks like the others."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.harness.data.reader.cells import as_text, is_text, spread
from clusterboard.harness.data.reader.table import Table


def with_right_header(table: Table) -> Table:
    """The table, with a header that was guessed by the look of the first row put right."""
    if table.layout["format"] not in ("text", "Excel"):
        return table
    if table.header is not None and _holds_levels(table):
        columns = [
            pa.chunked_array([[name], *cells.chunks], pa.string())
            for name, cells in zip(table.header, table.columns, strict=True)
        ]

        def place(row: int) -> str:
            return table.place(row - 1) if row else "the first row"

        return replace(table, columns=columns, header=None, place=place)
    if table.header is None and (names := _matrix_names(table)):
        columns = [cells[1:] for cells in table.columns]
        return replace(table, columns=columns, header=names, place=lambda row: table.place(row + 1))
    return table


def _holds_levels(table: Table) -> bool:
    """Whether most names recur in their own columns, and not just as a repeated header would."""
    if not (len(table) and table.header and all(map(is_text, table.columns))):
        return False
    counts = [
        pc.sum(pc.equal(spread(cells), name)).as_py()
        for name, cells in zip(table.header[:50], table.columns, strict=False)
        if name
    ]
    return len(set(counts)) > 1 and 2 * sum(map(bool, counts)) > len(counts)


def _matrix_names(table: Table) -> list[str]:
    """The first row, if it numbers the columns of a square matrix of whole numbers."""
    width = len(table.columns)
    if width < 4 or len(table) - width not in (0, 1):
        return []
    first = [as_text(cells[:1])[0].as_py() for cells in table.columns]
    if len(table) == width:
        numbered = first == as_text(table.columns[0]).to_pylist() and not first[0]
    else:
        diagonal = (as_text(cells[at + 1 : at + 2])[0] for at, cells in enumerate(table.columns))
        numbered = len(set(first)) == width and all(cell.as_py() == "0" for cell in diagonal)
    return first if numbered else []
