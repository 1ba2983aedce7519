"""From a user's table to a dataset: load it, and give each column a role and the table a kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from clusterboard.harness.config.reading import STDIN, ReadOptions
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.assembly import from_columns, from_matrix, with_blank_rows
from clusterboard.harness.data.reader.cells import decimal_mark, without_blank_rows
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.data.reader.first_row import with_right_header
from clusterboard.harness.data.reader.formats import Source, load_table, stem
from clusterboard.harness.data.reader.gap_codes import blank_codes
from clusterboard.harness.data.reader.kinds import choose_kind, describes_by_number
from clusterboard.harness.data.reader.lists import with_lists
from clusterboard.harness.data.reader.matrices import find_matrix
from clusterboard.harness.data.reader.roles import assign_roles
from clusterboard.harness.data.reader.selection import Selection, obey
from clusterboard.harness.data.reader.suite import read_references, reference_files
from clusterboard.harness.data.reader.table import Table, each, find
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted, listing


def read_dataset(
    source: Source, options: ReadOptions, name: str | None = None, format_1: bool = False
) -> Dataset:
    """Read a file, DataFrame or array. `Dataset.reading` records every decision.

    With `format_1`, columns get the roles that they had when a store of that format was written.
    """
    labellings = reference_files(source) if isinstance(source, Path) else []
    if isinstance(source, pd.DataFrame):
        options = _names_first(options, source.columns)
    if format_1 or labellings:
        options = replace(options, distance=options.distance or "euclidean", keep_codes=True)
    with naming(source):
        if labellings and options.header is None:
            options = replace(options, header=False, decimal=".")
        table = load_table(source, options)
        if options.header is None and not format_1:
            table = with_right_header(table)
        table, blank = without_blank_rows(table)
        check_length(table, 2)
        table = table if format_1 else with_lists(table)
        if labellings and not options.features:
            options = replace(options, features=_all_but_named(table, options))
        decimal = options.decimal or decimal_mark(table)
        missing, positions = options.missing, range(len(table.columns))
        fields = each(lambda at: Field(table, at, decimal, missing), positions, len(table))
        dataset = _dataset(name or source_name(source), fields, options, format_1)
        dataset = with_blank_rows(dataset, blank)
        dataset.reading.update(
            decimal=decimal, missing=list(missing), keep_codes=bool(options.keep_codes)
        )
        if labellings and options.label is None:
            references, classes = read_references(labellings, dataset.kept)
            dataset.reading["label"] = listing(path.name for path in labellings)
            dataset = replace(dataset, references=references, classes=classes)
    return dataset


def read_again(source: Source, options: ReadOptions, name: str, digest: str) -> Dataset | None:
    """The dataset with this digest, if the source gives it today or gave it under format 1."""
    errors = []
    for format_1 in (False, True):
        try:
            if (dataset := read_dataset(source, options, name, format_1)).digest == digest:
                return dataset
        except UserError as error:
            errors.append(error)
    if len(errors) == 2:
        raise errors[0]
    return None


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the file's name before any complaint."""
    try:
        yield
    except UserError as error:
        if not isinstance(source, Path):
            raise
        raise UserError(f"{'Standard input' if source == STDIN else source}: {error}") from None


def source_name(source: Source) -> str:
    """What a dataset is called by default."""
    return stem(source) if isinstance(source, Path) else "data"


def check_length(table: Table, fewest: int) -> None:
    """Refuse a table with too few rows."""
    if len(table) < fewest:
        raise UserError(
            f"The table has {counted(len(table), 'row')} of data. It needs at least {fewest}."
        )


def _names_first(options: ReadOptions, names: pd.Index) -> ReadOptions:
    """An integer that names one of a DataFrame's columns means that column, as in pandas."""
    positions = {name: at + 1 for at, name in enumerate(names) if pd.api.types.is_integer(name)}

    def place(column: Any) -> Any:
        return positions.get(column, column)

    return replace(
        options,
        label=place(options.label),
        id=place(options.id),
        drop=tuple(map(place, options.drop)),
        features=tuple(map(place, options.features)),
    )


def _all_but_named(table: Table, options: ReadOptions) -> tuple[int, ...]:
    named = [column for column in (options.id, options.label, *options.drop) if column is not None]
    aside = {find(column, table.names, "--id, --label or --drop") for column in named}
    return tuple(at + 1 for at in range(len(table.columns)) if at not in aside)


def _dataset(name: str, fields: list[Field], options: ReadOptions, format_1: bool) -> Dataset:
    selection = obey(fields, options)
    asked = options.distance == "precomputed"
    if (asked or not (options.distance or options.features)) and (
        matrix := find_matrix(fields, asked)
    ):
        return from_matrix(name, fields, matrix, asked)
    assign_roles(fields, format_1)
    selection.apply(fields)
    notes = []
    if not options.keep_codes and options.distance != "cosine":
        numbers = [f for f in fields if f.numeric and f.role in ("feature", "descriptor")]
        notes = blank_codes([f for f in numbers if f.role == "feature" or describes_by_number(f)])
    if format_1:  # Lists were text then.
        selection = Selection([], only=True, everything=False)
    return from_columns(name, fields, choose_kind(fields, selection, options.distance), notes)
