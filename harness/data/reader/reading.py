"""From a user's table to a dataset: load it, give each column a role, and prepare the features."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterboard.geometry.arrays import Bools, Ints
from clusterboard.harness.config.reading import STDIN, ReadOptions
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader import preparation
from clusterboard.harness.data.reader.cells import (
    as_category,
    as_numbers,
    as_text,
    decimal_mark,
    without_blank_rows,
)
from clusterboard.harness.data.reader.formats import Source, load_table, stem
from clusterboard.harness.data.reader.matching import match_columns
from clusterboard.harness.data.reader.roles import Field, assign_roles, doubts
from clusterboard.harness.data.reader.suite import read_references, reference_files
from clusterboard.harness.data.reader.table import Table, each, find
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted, listing


def read_dataset(source: Source, options: ReadOptions, name: str | None = None) -> Dataset:
    """Read a file, DataFrame or array. `Dataset.reading` records every decision."""
    labellings = reference_files(source) if isinstance(source, Path) else []
    if isinstance(source, pd.DataFrame):
        options = _names_first(options, source.columns)
    with _naming(source):
        if labellings and options.header is None:
            options = replace(options, header=False, decimal=".")
        table, blank = without_blank_rows(load_table(source, options))
        _check_length(table, 2)
        if labellings and not options.features:
            options = replace(options, features=_all_but_named(table, options))
        decimal = options.decimal or decimal_mark(table)
        fields = assign_roles(table, options, decimal)
        dataset = _with_blank_rows(_dataset(name or _name(source), fields), blank)
        dataset.reading.update(decimal=decimal, missing=list(fields[0].missing))
        if labellings and options.label is None:
            references, classes = read_references(labellings, dataset.kept)
            dataset.reading["label"] = listing(path.name for path in labellings)
            dataset = replace(dataset, references=references, classes=classes)
    return dataset


def read_like(source: Source, dataset: Dataset, options: ReadOptions) -> Dataset:
    """New rows, prepared as the rows of `dataset` were. The result has no references."""
    training = _training(dataset)
    recipes = [
        {"name": v.name, "role": "feature"} | ({"levels": v.levels} if v.levels else {})
        for v in dataset.variables
    ]
    missing = (*training.get("missing", ()), *map(str, options.missing))
    with _naming(source):
        table = _load_like(source, training, replace(options, missing=missing))
        decimal = options.decimal or decimal_mark(table, _usual_mark(table, training))
        places = match_columns(table, training, options)
        blocks, notes = [], list(table.notes)
        for recipe in recipes:
            at = places[recipe["name"]]
            if "levels" in recipe:
                text = as_category(table.columns[at], missing)
                blocks.append(preparation.indicators(text, recipe["levels"]))
                if new := sorted(set(text.unique().to_pylist()) - {None, *recipe["levels"]}):
                    notes.append(f"{recipe['name']!r} has new values: {listing(map(repr, new))}.")
            else:
                numbers = as_numbers(table.columns[at], decimal, missing)
                blocks.append([preparation.checked(table, at, numbers)])
        X, kept, counts = preparation.assemble(recipes, blocks, dataset.X)
        if not len(X):
            raise UserError("No row has a value in any feature. Fill in at least one.")
        key = places.get(training.get("id", ""), table.index)
        key = key if options.id is None else find(options.id, table.names, "--id")
    ids = None if key is None else preparation.identifiers(table.columns[key], table.names[key])
    columns = [recipe | {"missing": count} for recipe, count in zip(recipes, counts, strict=True)]
    reading = _reading(table, kept, columns, notes) | {"id": None if ids is None else ids.name}
    return Dataset(
        _name(source), X, dataset.features, dataset.weights, kept, ids=ids, reading=reading
    )


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    """Put the file's name before any complaint."""
    try:
        yield
    except UserError as error:
        if not isinstance(source, Path):
            raise
        raise UserError(f"{'Standard input' if source == STDIN else source}: {error}") from None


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


def _name(source: Source) -> str:
    return stem(source) if isinstance(source, Path) else "data"


def _check_length(table: Table, fewest: int) -> None:
    if len(table) < fewest:
        raise UserError(
            f"The table has {counted(len(table), 'row')} of data. It needs at least {fewest}."
        )


def _with_blank_rows(dataset: Dataset, blank: Bools) -> Dataset:
    """Blank rows have no say in the roles, but keep their places among the rows."""
    if not blank.any():
        return dataset
    kept, places, ids = ~blank, np.flatnonzero(~blank), dataset.ids
    kept[places] = dataset.kept
    if ids is not None:
        ids = ids.set_axis(places).reindex(range(len(blank)), fill_value="")
    dataset.reading.update(rows=len(kept), rows_left_out=int(np.count_nonzero(~kept)))
    return replace(dataset, kept=kept, ids=ids)


def _all_but_named(table: Table, options: ReadOptions) -> tuple[int, ...]:
    named = [column for column in (options.id, options.label, *options.drop) if column is not None]
    aside = {find(column, table.names, "--id, --label or --drop") for column in named}
    return tuple(at + 1 for at in range(len(table.columns)) if at not in aside)


def _dataset(name: str, fields: list[Field]) -> Dataset:
    table = fields[0].table
    columns: dict[Field, dict[str, Any]] = {
        field: {"name": field.name, "role": field.role, "reason": field.reason} for field in fields
    }
    features = [field for field in fields if field.role == "feature"]
    if not features:
        found = listing(f"{field.name!r} ({field.reason})" for field in fields)
        raise UserError(
            f"There is no numeric column to cluster, only {found}. Name categories in --features, "
            "or check --separator and --decimal."
        )
    learnt, blocks = zip(*each(preparation.learn, features, len(table)), strict=True)
    recipes = [columns[field] for field in features]
    for recipe, details in zip(recipes, learnt, strict=True):
        recipe |= details
    X, kept, counts = preparation.assemble(recipes, blocks)
    if len(X) < 2:
        raise UserError("Only 1 row has a value in any feature. It needs at least 2.")
    for recipe, count in zip(recipes, counts, strict=True):
        recipe["missing"] = count
    key = next((field for field in fields if field.role == "id"), None)
    label = next((field for field in fields if field.role == "label"), None)
    references, classes = _reference(label, kept) if label else ((), ())
    descriptors = {field.name: _described(field) for field in fields if field.role == "descriptor"}
    return Dataset(
        name,
        X,
        preparation.feature_names(recipes),
        preparation.feature_weights(recipes),
        kept,
        references,
        classes,
        preparation.identifiers(key.cells, key.name) if key else None,
        pa.table(descriptors).filter(kept).to_pandas() if descriptors else pd.DataFrame(),
        _reading(table, kept, list(columns.values()), table.notes + doubts(fields)),
        variables=preparation.variables(recipes),
    )


def _described(field: Field) -> Any:
    """Measurements stay numbers; all else is text."""
    measured = field.reason == "not named in --features" or (field.numeric and not field.whole)
    return field.numbers.values if measured and field.numbers else field.text


def _reference(field: Field, kept: Bools) -> tuple[tuple[Ints, ...], tuple[str, ...]]:
    """Classes are numbered by first appearance; "noise" and gaps are -1."""
    text = field.text
    if field.numbers and not field.strays and field.filled == len(text) - text.null_count:
        # 1 and 1.0 are one class.
        text = as_category(as_text(pa.chunked_array([field.numbers.values])), ())
    names = text.filter(kept).to_pandas()
    codes, classes = pd.factorize(names.mask(names.str.lower() == "noise"))
    return ((codes.astype(np.int64),), tuple(classes)) if len(classes) else ((), ())


def _reading(
    table: Table, kept: Bools, columns: list[dict[str, Any]], notes: list[str]
) -> dict[str, Any]:
    single = {column["role"]: column["name"] for column in columns}
    return {
        "rows": len(kept),
        "rows_left_out": int(np.count_nonzero(~kept)),
        "features": [column["name"] for column in columns if column["role"] == "feature"],
        "id": single.get("id"),
        "label": single.get("label"),
        **table.layout,
        "header": table.header is not None,
        "columns": [c | {"levels": len(c["levels"])} if "levels" in c else c for c in columns],
        "notes": notes,
    }


def _training(dataset: Dataset) -> dict[str, Any]:
    """The dataset's reading; one that came from no table has its features and nothing else."""
    if "columns" in dataset.reading:
        return dataset.reading
    columns = [{"name": name, "role": "feature", "reason": "numbers"} for name in dataset.features]
    return {"columns": columns, "header": True}


def _load_like(source: Source, training: dict[str, Any], options: ReadOptions) -> Table:
    """A few rows say little about their layout, so the training table's fills in."""
    names = {column["name"] for column in training["columns"] if column["role"] == "feature"}
    if options.header is None and training["header"] and all(map(str.isdecimal, names)):
        options = replace(options, header=True)
    # What was text in training must be loaded as text, even if it looks like a number here.
    categories = tuple(column["name"] for column in training["columns"] if "levels" in column)
    table = load_table(source, replace(options, id=training.get("id"), features=categories))
    _check_length(table, 1)
    return table


def _usual_mark(table: Table, training: dict[str, Any]) -> str | None:
    """The training table's decimal mark, if the new one is written like it."""
    alike = table.layout.get("separator") == training.get("separator")
    return training.get("decimal") if alike else None
