"""New rows, read and prepared as the rows of a dataset were."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader import preparation
from clusterboard.harness.data.reader.assembly import account, details
from clusterboard.harness.data.reader.cells import as_category, as_numbers, blank_rows, decimal_mark
from clusterboard.harness.data.reader.formats import Source, load_table
from clusterboard.harness.data.reader.gap_codes import codes_note, new_codes
from clusterboard.harness.data.reader.lists import elements, with_lists
from clusterboard.harness.data.reader.matching import match_columns
from clusterboard.harness.data.reader.matrices import place_rows
from clusterboard.harness.data.reader.reading import check_length, naming, source_name
from clusterboard.harness.data.reader.table import Table, find
from clusterboard.harness.data.variables import Variable
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import listing


def read_like(source: Source, dataset: Dataset, options: ReadOptions) -> Dataset:
    """The rows in the coordinates of `dataset`. There are no references, and X may be empty."""
    if options.distance not in (None, dataset.distance):
        raise UserError(f"The clustering used --distance {dataset.distance}. New rows follow it.")
    training, variables = _training(dataset), dataset.variables
    missing = (*training.get("missing", ()), *options.missing)
    with naming(source):
        table = _load_like(source, training, replace(options, missing=missing))
        decimal = options.decimal or decimal_mark(table, _usual_mark(table, training))
        places = match_columns(table, training, options)
        if dataset.anchors is None:
            values, notes = _values(table, places, variables, decimal, missing)
            if dataset.measured and not (options.keep_codes or training.get("keep_codes", True)):
                notes += _blank_codes(values, dataset)
            X, kept = preparation.coordinates(variables, values, dataset.distance, dataset.X)
            if (blank := blank_rows(table) & kept).any():  # As in training, though gaps be levels.
                X, kept = X[~blank[kept]], kept & ~blank
            found = details(variables, values, kept)
        else:
            columns = tuple(Variable(name, range(0)) for name in dataset.anchors.index)
            values, notes = _values(table, places, columns, decimal, missing)
            X, kept = place_rows(np.column_stack(values), dataset)
            found = {variables[0].name: {}}
        key = places.get(training.get("id", ""), table.index)
        key = key if options.id is None else find(options.id, table.names, "--id")
    ids = None if key is None else preparation.identifiers(table.columns[key], table.names[key])
    entries = [{"name": name, "role": "feature", **own} for name, own in found.items()]
    reading = account(table, kept, dataset.distance, entries, notes)
    return Dataset(
        source_name(source),
        X,
        dataset.features,
        dataset.weights,
        kept,
        ids=ids,
        reading=reading | {"id": None if ids is None else ids.name},
        distance=dataset.distance,
        variables=variables,
    )


def _values(
    table: Table,
    places: dict[str, int],
    variables: tuple[Variable, ...],
    decimal: str,
    missing: tuple[str, ...],
) -> tuple[list[Floats], list[str]]:
    """Those of each variable, and notes on levels that training did not have."""
    lengths = Counter(variable.vector for variable in variables)
    lists = {
        name: iter(elements(with_lists(table), places[name], length))
        for name, length in lengths.items()
        if name
    }
    values, notes = [], []
    for variable in variables:
        at = places[variable.vector or variable.name]
        if variable.vector:
            values.append(next(lists[variable.vector]))
        elif variable.levels:
            text = as_category(table.columns[at], missing)
            values.append(preparation.positions(text, variable.levels))
            if new := sorted(text.filter(values[-1] < 0).unique().to_pylist()):
                notes.append(f"{variable.name!r} has new values: {listing(map(repr, new))}.")
        else:
            numbers = as_numbers(table.columns[at], decimal, missing)
            values.append(preparation.checked(table, at, numbers))
    return values, notes


def _blank_codes(values: list[Floats], dataset: Dataset) -> list[str]:
    codes, counts = [], {}
    for at, variable in enumerate(dataset.variables):
        if variable.levels or variable.vector:
            continue
        if own := new_codes(values[at], dataset.X[:, variable.columns.start], variable.codes):
            coded = np.isin(values[at], own)
            values[at] = np.where(coded, np.nan, values[at])
            counts[variable.name] = int(coded.sum())
            codes += own
    return codes_note(codes, counts)


def _training(dataset: Dataset) -> dict[str, Any]:
    """The dataset's reading, with a matrix's columns. Generated data has only its features."""
    if "columns" not in dataset.reading:
        columns = [{"name": name, "role": "feature"} for name in dataset.features]
        return {"columns": columns, "header": True}
    if dataset.anchors is None:
        return dataset.reading
    matrix = [{"name": name, "role": "feature"} for name in dataset.anchors.index]
    parts = (matrix if "span" in column else [column] for column in dataset.reading["columns"])
    return dataset.reading | {"columns": [column for part in parts for column in part]}


def _load_like(source: Source, training: dict[str, Any], options: ReadOptions) -> Table:
    """A few rows say little about their layout, so the training table's fills in."""
    names = {column["name"] for column in training["columns"] if column["role"] == "feature"}
    if options.header is None and training["header"] and all(map(str.isdecimal, names)):
        options = replace(options, header=True)
    # What was text in training must be loaded as text, even if it looks like a number here.
    categories = tuple(column["name"] for column in training["columns"] if "levels" in column)
    if options.header is None and not training["header"] and len(categories) == len(names):
        options = replace(options, header=False)
    table = load_table(source, replace(options, id=training.get("id"), features=categories))
    check_length(table, 1)
    return table


def _usual_mark(table: Table, training: dict[str, Any]) -> str | None:
    """The training table's decimal mark, if the new one is written like it."""
    alike = table.layout.get("separator") == training.get("separator")
    return training.get("decimal") if alike else None
