"""Imports an estimator, with the pipeline, search or wrappers around it."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT32, FLOAT64, OBJECT, ColumnTypes, frame_of, in_dtype
from c3g.errors import C3GError
from c3g.language.formulas import Value
from c3g.models.conversion.linear import linear_scores, with_trees
from c3g.models.conversion.parsed import ParsedEstimator
from c3g.models.conversion.splits import RawColumns
from c3g.models.conversion.trees import tree_scores
from c3g.models.forms import Model, Scores
from c3g.models.importers.calibration import with_wrappers
from c3g.models.importers.inputs import (
    Categories,
    check_all_offered,
    known_categories,
    layout_of,
    offered_categories,
    special_codes,
    with_examples,
)
from c3g.models.importers.reference import Reference
from c3g.models.importers.self_check import check_import
from c3g.models.importers.stages import Stages
from c3g.models.layout import REFUSALS, Layout
from c3g.models.libraries import inherits
from c3g.models.pipelines.precision import StepDtypes
from c3g.models.pipelines.structure import all_parts, custom_part
from c3g.models.pipelines.tracing import Matrix, trace
from c3g.models.pipelines.transforms import (
    Arithmetic,
    DerivedColumn,
    Opaque,
    Round,
    categories_of,
    numbers_of,
    plain,
)
from c3g.models.predictors import SEVERAL_TARGETS, EstimatorPredictor


class Precision(NamedTuple):
    """Where a model computes in less than float64 because of the dtypes that it is given."""

    steps: StepDtypes
    estimator_in_float32: bool


class EstimatorImporter:
    """Imports the model once as far as that is the same for all rows, and then for any rows' dtypes."""

    def __init__(self, model: Any, reference: Reference) -> None:
        self._model, self._data = model, reference.data
        self._stages = stages = Stages(model)
        self._transformers, self._estimator = stages.transformers, stages.estimator
        self._adapter = stages.adapter
        is_bare_booster = self._adapter is not None and self._adapter.booster is model
        asked = self._adapter if is_bare_booster else model
        first = self._transformers[0] if self._transformers else self._adapter or self._estimator
        self._names, layout = layout_of(first, reference)
        with warnings.catch_warnings(action="ignore"):
            self._matrix = self._traced({})
            self._parsed, because = self._parsed_in_float64()
            self._layout, categories = self._inputs(layout)

        classes = _classes(self._adapter or self._estimator)
        can_regress = self._adapter is not None or inherits(self._estimator, "sklearn", "RegressorMixin")
        regressor = classes is None and can_regress
        gives_probabilities = not regressor and hasattr(asked, "predict_proba")
        if inherits(model, "optbinning", "Scorecard"):  # which has the method whatever its estimator
            gives_probabilities &= hasattr(self._estimator, "predict_proba")
        predictor = EstimatorPredictor(asked, self._layout, gives_probabilities, categories)
        self._black_box = Model(predictor, None, layout.columns, classes, regressor, categories, because)

    def signature(self, types: ColumnTypes) -> Hashable:
        """Equal for dtypes on which the model computes alike."""
        try:
            precision = self._precision(types)
        except Opaque as reason:
            return str(reason)
        steps = tuple(precision.steps.get(id(part)) for part in all_parts(self._model))
        blanks = [(name, blank) for name, blank in types.blanks.items() if name in self._black_box.categories]
        return steps, precision.estimator_in_float32, repr(blanks)

    def for_types(self, types: ColumnTypes) -> Model:
        black_box = replace(self._black_box, types=types)
        if not self._layout.ordered:
            given = [name for name in types.dtypes if name in self._layout.columns]
            black_box = replace(black_box, columns=tuple(dict.fromkeys([*given, *self._layout.columns])))
        try:
            with warnings.catch_warnings(action="ignore"):
                return black_box if black_box.opaque_because else self._exact(black_box, types)
        except Opaque as reason:
            return replace(black_box, opaque_because=str(reason))

    def _parsed_in_float64(self) -> tuple[ParsedEstimator | None, str]:
        """Or else the reason why the model is a black box, whatever the dtypes."""
        if because := self._matrix.opaque_because or custom_part(self._model):
            return None, because
        try:
            return self._stages.parse(self._matrix, {}, self._data), ""
        except Opaque as reason:
            return None, str(reason)

    def _inputs(self, layout: Layout) -> tuple[Layout, Categories]:
        """The layout with all that is now known of the columns, and the categories that the model knows."""
        columns, data = (self._parsed or self._matrix).columns, self._data
        categories = offered_categories(columns, data)
        if self._parsed is not None:
            numbers = frozenset(numbers_of(columns))
            layout = replace(layout, category_dtypes=self._parsed.category_dtypes, numbers=numbers)
        elif self._adapter is not None and not self._transformers:
            layout = replace(layout, category_dtypes=self._adapter.category_dtypes(columns, data))
            categories = {
                name: tuple(dtype.categories.tolist()) for name, dtype in layout.category_dtypes.items()
            }
        else:
            categories = known_categories(self._model, data) | categories
        return with_examples(layout, categories), categories

    def _traced(self, dtypes: StepDtypes) -> Matrix:
        return trace(self._transformers, Matrix([DerivedColumn(name) for name in self._names]), dtypes)

    def _precision(self, types: ColumnTypes) -> Precision:
        if self._black_box.opaque_because:
            return Precision({}, False)
        layout = self._layout
        columns = {}
        for name, example in layout.examples.items():
            dtype = types.dtypes.get(name, FLOAT64 if name in layout.numbers else OBJECT)
            if name in layout.numbers or (dtype.kind in "biuf" and name not in self._black_box.categories):
                example = 1  # every dtype holds it
            columns[name] = in_dtype(np.array([example] * 2, object), dtype)
        try:
            with warnings.catch_warnings(action="ignore"):
                sample = frame_of(columns, pd.Index(layout.columns), 2)
                return Precision(*layout.call(self._stages.precision, sample))
        except REFUSALS as error:
            raise Opaque(
                f"the import could not be checked, since the model refuses a test row: {error}"
            ) from error

    def _exact(self, black_box: Model, types: ColumnTypes) -> Model:
        precision = self._precision(types)
        matrix = self._traced(precision.steps) if precision.steps else self._matrix
        parsed = self._stages.parse(matrix, precision.steps, self._data) if precision.steps else self._parsed
        assert parsed is not None and self._parsed is not None
        categories = categories_of(parsed.columns)
        _check_categories(categories, parsed.columns, types)
        check_all_offered(parsed.columns, self._data)

        rounds_all = precision.estimator_in_float32 and self._adapter is not None
        widens_to = _short_widenings(matrix.columns, types, rounds_all)
        casts = {name: Round(dtype) for name, dtype in (widens_to | types.short_floats).items()}
        columns = [
            DerivedColumn(column.feature, (casts[column.feature], *column.steps))
            if column.feature in casts and column.feature not in categories
            else column
            for column in parsed.columns
        ]
        parsed, raw = replace(parsed, columns=columns), RawColumns(categories, types)
        model = replace(
            black_box,
            form=self._form(parsed, raw, precision, black_box.classes),
            widens_to=widens_to,
            special_codes=special_codes(self._parsed.columns),
            refused=raw.refused(columns, parsed.takes_missing),
            partly_known=parsed.partly_known,
            structure=parsed.structure or _structure(parsed),
        )
        check_import(model, parsed, self._layout, self._data)
        return model

    def _form(
        self, parsed: ParsedEstimator, raw: RawColumns, precision: Precision, classes: tuple[Any, ...] | None
    ) -> Scores:
        if precision.estimator_in_float32 and parsed.float32_trees:
            parsed = replace(parsed, trees=parsed.float32_trees)
        if parsed.coefficients is None:
            form = tree_scores(parsed, raw)
        else:
            form = linear_scores(parsed, raw, _largest(self._data), precision.estimator_in_float32)
            form = with_trees(form, tree_scores(parsed, raw)) if parsed.trees else form
        if classes is None and len(form.intercept) > 1:
            raise C3GError(SEVERAL_TARGETS)
        if classes is not None and len(classes) == len(form.intercept) == 2 and form.mean is None:
            form = _one_score(form)
        return with_wrappers(form, self._stages.wrappers, parsed.decision_scale)


def _structure(parsed: ParsedEstimator) -> str:
    """A linear model of bins and categories becomes a tree for each feature, but nobody thinks of it so."""
    is_linear = parsed.coefficients is not None and not parsed.trees
    return "an additive model" if is_linear and all(column.is_stepwise for column in parsed.columns) else ""


def _classes(estimator: Any) -> tuple[Any, ...] | None:
    if inherits(estimator, "sklearn", "IsolationForest"):
        return -1, 1  # an outlier, and an inlier
    labels = getattr(estimator, "classes_", None)
    classes = () if labels is None else tuple(map(plain, labels))
    if classes and isinstance(classes[0], np.ndarray):
        raise C3GError(SEVERAL_TARGETS)
    if len(classes) == 1:
        raise C3GError(f"The model knows only the class {classes[0]!r}. Fit it on two or more.")
    return classes or None


def _check_categories(
    categories: dict[str, tuple[Value, ...]], columns: list[DerivedColumn], types: ColumnTypes
) -> None:
    for name in sorted(numbers_of(columns).intersection(categories)):
        raise Opaque(f"column {name!r} is read both as a number and as a category")
    for name, values in categories.items():
        if not all(isinstance(value, Value) for value in values):
            raise Opaque(f"the categories of column {name!r} are neither text nor numbers")
    for column in columns:
        blanks = types.blanks.get(column.feature, ())
        is_mixed = len(blanks) > 1 and column.feature in categories
        if is_mixed and len(np.unique(column.leniently(np.array(blanks, object)))) > 1:
            raise Opaque(f"it tells apart the ways in which column {column.feature!r} has missing values")


def _short_widenings(
    columns: list[DerivedColumn], types: ColumnTypes, rounds_all: bool
) -> dict[str, np.dtype]:
    """For each integer column that is computed with in a short float, that float."""
    widens_to = {}
    for column in columns:
        dtype = types.dtypes.get(column.feature)
        if isinstance(dtype, np.dtype) and dtype.kind in "biu":
            used = [step.dtype for step in column.steps if isinstance(step, Arithmetic | Round)]
            first = used[0] if used else column.dtype
            if first != FLOAT64 and np.can_cast(dtype, first):
                widens_to[column.feature] = first
            elif rounds_all:
                widens_to[column.feature] = FLOAT32
    return widens_to


def _largest(data: pd.DataFrame | None) -> dict[str, float]:
    if data is None:
        return {}
    numbers = data.select_dtypes("number", exclude=["timedelta", "complex"]).astype(float)
    return numbers.where(np.isfinite(numbers)).abs().max().fillna(0).to_dict()


def _one_score(form: Scores) -> Scores:
    """A softmax over two classes is the sigmoid of their scores' difference."""
    return replace(form.times(np.array([[-1.0], [1.0]])), link="logistic" if form.link == "softmax" else None)
