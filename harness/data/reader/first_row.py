"""Names or data? Two kinds of table have a first row that looks like the others."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.harness.data.reader.cells import as_text, is_text, kind_of, spread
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
    """Whether most names recur among other values of their own columns.

    A repeated header does so equally often in all. Names such as 0, 1, 2 do among any small
    numbers, and a survey's "Red" may stand above nothing but "Red" and gaps.
    """
    if not (len(table) and table.header and all(map(is_text, table.columns))):
        return False
    if "word" not in map(kind_of, table.header):
        return False
    samples = map(spread, table.columns[:50])
    counts = [
        pc.sum(pc.equal(cells, name)).as_py()
        for name, cells in zip(table.header, samples, strict=False)
        if name and set(cells.unique().to_pylist()) - {name, ""}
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
        if numbered:  # Sparse counts may have such zeros too, but are not symmetric.
            row = [as_text(cells[1:2])[0].as_py() for cells in table.columns]
            pairs = zip(row, as_text(table.columns[0][1:]).to_pylist(), strict=True)
            numbered = all(one == other for one, other in pairs if one and other)
    return first if numbered else []
