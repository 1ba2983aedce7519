"""Finding the training table's columns in a table of new rows."""

from typing import Any

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.cells import is_wordy
from clusterboard.harness.data.reader.table import Table, find, folded
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted, listing


def match_columns(table: Table, reading: dict[str, Any], options: ReadOptions) -> dict[str, int]:
    """The position in `table` of each training feature, and of what else it has, by name."""
    columns = reading["columns"]
    alike = {folded(name): at for at, name in reversed(list(enumerate(table.names)))}
    exact = {name: at for at, name in enumerate(table.names)}
    named = {
        column["name"]: at
        for column in columns
        if (at := exact.get(column["name"], alike.get(folded(column["name"])))) is not None
    }
    needed = [column["name"] for column in columns if column["role"] == "feature"]
    absent = [name for name in needed if name not in named]
    if table.header is None or (absent and not reading["header"]):
        return _by_position(table, columns, options)
    if absent:
        raise UserError(
            f"The table lacks {counted(len(absent), 'column')} that the clustering used: "
            f"{listing(map(repr, absent), most=50)}. Add or rename them."
        )
    return named


def _by_position(
    table: Table, columns: list[dict[str, Any]], options: ReadOptions
) -> dict[str, int]:
    """The training order, perhaps without the label, the ID, or all that is not a feature."""
    flags = [("--id", options.id), ("--label", options.label)]
    flags += [("--drop", column) for column in options.drop]
    aside = {find(given, table.names, flag) for flag, given in flags if given is not None}
    positions = [at for at in range(len(table.columns)) if at not in {*aside, table.index}]
    declared = {flag[2:] for flag, given in flags if given is not None}
    features = [column for column in columns if column["role"] == "feature"]
    readings: dict[tuple[int, ...], list[dict[str, int]]] = {}
    for absent in (
        (),
        ("label",),
        ("id",),
        ("label", "id"),
        ("label", "id", "descriptor", "ignored"),
    ):
        names = [column["name"] for column in columns if column["role"] not in {*absent, *declared}]
        if len(names) == len(positions):
            found = dict(zip(names, positions, strict=True))
            readings.setdefault(tuple(found[column["name"]] for column in features), []).append(
                found
            )
    if not readings:
        raise UserError(
            f"The table has {counted(len(positions), 'column')}, matched by position for lack of "
            f"names. Give the training table's {len(columns)}, or only its features: "
            f"{listing(column['name'] for column in features)}."
        )
    sound = [
        alternatives
        for places, alternatives in readings.items()
        if len(readings) == 1
        or not any(
            "levels" not in column and is_wordy(table.columns[at], ())
            for column, at in zip(features, places, strict=True)
        )
    ]
    if len(sound) != 1:
        raise UserError(
            "The table has no names and fewer columns than the training table. Say which of its "
            "columns are not features with --id, --label or --drop."
        )
    # With the features in the same places, the spare column is the ID unless it holds words.
    first, last = sound[0][0], sound[0][-1]
    spare = [first[c["name"]] for c in columns if c["role"] == "id" and c["name"] in first]
    return last if spare and is_wordy(table.columns[spare[0]], ()) else first
