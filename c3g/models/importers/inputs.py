"""Which columns a model takes, and which of them are categories. A black box can often tell these too."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import Value
from c3g.models.importers.reference import Reference
from c3g.models.layout import Layout, check_width, examples_in
from c3g.models.libraries import inherits, library_of
from c3g.models.pipelines.shapes import input_names
from c3g.models.pipelines.structure import needed_columns, unwrap
from c3g.models.pipelines.tracing import Matrix, trace
from c3g.models.pipelines.transforms import (
    CategoryTable,
    DerivedColumn,
    Opaque,
    Piecewise,
    categories_of,
    plain,
)

Categories = dict[str, tuple[Value, ...]]  # by column

# Where scikit-learn's meta-estimators keep the fitted models that they pass their rows on to.
_INNER_MODELS = ("estimators_", "estimator_", "regressor_", "best_estimator_", "calibrated_classifiers_")


def layout_of(first: Any, reference: Reference) -> tuple[list[str], Layout]:
    """The columns that a model's first step was fitted on, and how to hand it those that it needs."""
    data = reference.data
    names = fitted_names(first, data)
    count = getattr(first, "n_features_in_", None) or None
    if names is not None:
        columns, as_array, ordered = tuple(needed_columns(first, names)), False, True
    elif data is None:
        raise C3GError("The model has no column names. Pass `data`, with the columns that it was fitted on.")
    else:
        check_width(count, data)
        names = list(data.columns)
        columns, as_array, ordered = tuple(names), count is not None, count is not None
    examples = examples_in(data, columns)
    return names, Layout(columns, reference.types, as_array, ordered, reference.labels, examples=examples)


def with_examples(layout: Layout, categories: Categories) -> Layout:
    """The layout with a value that the model takes for every column."""
    examples = {}
    for name in layout.columns:
        example = layout.examples.get(name, 0.0)
        if categories.get(name):
            example = categories[name][0]
        elif name in layout.numbers and isinstance(example, str):
            example = 0.0
        examples[name] = example
    return replace(layout, examples=examples)


def fitted_names(first: Any, data: pd.DataFrame | None) -> list[str] | None:
    """None if it was fitted on an array, or does not say."""
    names = getattr(first, "feature_names_in_", None)
    if library_of(first) in ("optbinning", "category_encoders", "feature_engine"):
        return _names_or_numbers([*map(str, input_names(first) or ())], data)
    if names is None:
        # CatBoost and imodels have these, and number the columns of an array.
        names = getattr(first, "feature_names_", None)
        if names is None or all(str(name).removeprefix("X") == str(i) for i, name in enumerate(names)):
            return None
    if inherits(first, "imodels", "FIGS") and hasattr(first, "_encoder"):  # it has named its one-hot columns
        names = [*names[: -len(first._encoder.get_feature_names_out())], *first._encoder.feature_names_in_]
    if data is not None and library_of(getattr(first, "booster", None)) == "lightgbm":
        spelt = {name.replace(" ", "_"): name for name in data.columns}  # as LightGBM renames them
        names = [spelt.get(name, name) for name in names]
    return [*map(str, names)]


def _names_or_numbers(names: list[str], data: pd.DataFrame | None) -> list[str] | None:
    """Some libraries name the columns of an array too."""
    is_numbered = all(name.removeprefix("x") == str(place) for place, name in enumerate(names))
    return None if is_numbered and (data is None or not set(names) <= set(data.columns)) else names


def offered_categories(columns: list[DerivedColumn], data: pd.DataFrame | None) -> Categories:
    """An imputer's marker, a constant that only it writes, and a special code mean "missing".

    Nobody can choose them. The data adds the categories of which an encoder has kept no record.
    """
    categories = categories_of(columns)
    placeholders: dict[str, set[Any]] = {name: set() for name in categories}
    for name, fill in {(c.feature, fill) for c in columns if c.feature in categories for fill in c.fills}:
        placeholders[name].add(fill.marker)
        if fill.invented and not (data is not None and name in data and data[name].isin([fill.by]).any()):
            placeholders[name].add(fill.by)
    for column in columns:
        if isinstance(column.reader, CategoryTable):
            placeholders[column.feature].update(column.reader.codes)
    for name in _partly_recorded(columns):
        if data is not None and name in data:
            seen = map(plain, data[name].dropna().unique())
            categories[name] = tuple(dict.fromkeys([*categories[name], *seen]))
    return {
        name: tuple(value for value in values if value not in placeholders[name])
        for name, values in categories.items()
    }


def check_all_offered(columns: list[DerivedColumn], data: pd.DataFrame | None) -> None:
    """A proof would otherwise pass over categories that a person could take."""
    for name in sorted(_partly_recorded(columns)) if data is None else ():
        raise Opaque(f"an encoder does not record all the categories of column {name!r}; pass `data`")


def _partly_recorded(columns: list[DerivedColumn]) -> set[str]:
    return {c.feature for c in columns if isinstance(c.reader, CategoryTable) and not c.reader.complete}


def special_codes(columns: list[DerivedColumn]) -> dict[str, tuple[float, ...]]:
    """By raw column, the numbers that a step takes for codes."""
    return {c.feature: c.reader.codes for c in columns if isinstance(c.reader, Piecewise) and c.reader.codes}


def known_categories(model: Any, data: pd.DataFrame | None) -> Categories:
    """What the encoders of a black box say, also those of a pipeline inside a meta-estimator."""
    *transformers, estimator = unwrap(model) or [None]
    if transformers:
        names = fitted_names(transformers[0], data)
        if names is None:
            return {}
        return offered_categories(trace(transformers, Matrix([*map(DerivedColumn, names)]), {}).columns, data)
    categories: Categories = {}
    for inner in _inner_models(estimator):
        categories = known_categories(inner, data) | categories
    return categories


def _inner_models(estimator: Any) -> Iterator[Any]:
    if library_of(estimator) != "sklearn":
        return
    for attribute in _INNER_MODELS:
        held = vars(estimator).get(attribute)
        for inner in held if isinstance(held, list) else [held]:
            inner = inner.estimator if attribute == "calibrated_classifiers_" and inner else inner
            if hasattr(inner, "feature_names_in_"):
                yield inner
