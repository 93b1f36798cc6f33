"""Imports an estimator, with the pipeline or search around it."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import Value
from c3g.models.columnwise import Columnwise
from c3g.models.conversion.linear import linear_scores
from c3g.models.conversion.parsed import Link, ParsedEstimator
from c3g.models.conversion.splits import RawColumns
from c3g.models.conversion.trees import tree_scores
from c3g.models.forms import Model, Scores
from c3g.models.importers.boosters import BoosterAdapter
from c3g.models.importers.self_check import check
from c3g.models.layout import Layout, check_width
from c3g.models.pipelines.tracing import Matrix, inherits, library_of, needed, trace, unwrap
from c3g.models.pipelines.transforms import DerivedColumn, Indicator, Opaque, categories_of, plain
from c3g.models.predictors import SEVERAL_TARGETS, EstimatorPredictor, MatrixJudge, PipelineJudge

_LIBRARIES = {"sklearn", "xgboost", "lightgbm"}


def import_estimator(model: Any, data: pd.DataFrame | None) -> Model:
    *transformers, estimator = unwrap(model)
    for part in (*transformers, estimator):
        _check_fitted(part)
    if not hasattr(estimator, "predict"):
        raise C3GError(f"The model ends in a {type(estimator).__name__}, which has no `predict`.")
    adapter = _adapter(estimator)
    if adapter is not None and adapter.booster is estimator:
        model = adapter
    first = transformers[0] if transformers else adapter or estimator
    names, named = _names(first, data)
    layout = Layout.of(needed(first, names) if named else names, named, data)
    labels = getattr(adapter or estimator, "classes_", None)
    classes = None if labels is None else tuple(map(plain, labels))
    if classes and isinstance(classes[0], np.ndarray):
        raise C3GError(SEVERAL_TARGETS)
    if classes and len(classes) == 1:
        raise C3GError(f"The model knows only the class {classes[0]!r}. Fit it on two or more.")
    regressor = classes is None and (adapter is not None or inherits(estimator, "sklearn", "RegressorMixin"))
    predictor = EstimatorPredictor(layout, model, classes is not None and hasattr(model, "predict_proba"))
    black_box = Model(predictor, None, layout.columns, classes, regressor)
    try:
        with warnings.catch_warnings(action="ignore"):
            matrix = trace(transformers, Matrix([DerivedColumn(name) for name in names]))
            parsed = _open(estimator, adapter, matrix, data)
            exact, predictor = _exact(black_box, predictor, parsed, data)
    except Opaque as reason:
        if adapter is not None and not transformers:  # a booster takes text only as a pandas category
            layout = replace(layout, dtypes={**layout.dtypes, **_text_as_categories(layout, data)})
        return replace(black_box, predictor=replace(predictor, layout=layout), opaque_because=str(reason))

    shared = predictor.layout, model, predictor.gives_probabilities
    if not transformers:
        predictor = MatrixJudge(*shared, parsed.shortcut, parsed.inputs, parsed.takes_missing)
    elif parsed.inputs == matrix.sources and not (matrix.sparse and adapter):
        columnwise = Columnwise.of(transformers, names, matrix.sources, exact.categories, predictor.layout)
        predictor = PipelineJudge(*shared, transformers, parsed.shortcut, parsed.takes_missing, columnwise)
    return replace(exact, predictor=predictor)


def _check_fitted(estimator: Any) -> None:
    # Estimators from elsewhere need not show that they are fitted in scikit-learn's way.
    if library_of(estimator) in _LIBRARIES and hasattr(estimator, "fit"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(estimator)
        except NotFittedError:
            raise C3GError(f"The {type(estimator).__name__} is not fitted. Call its `fit` first.") from None


def _adapter(estimator: Any) -> BoosterAdapter | None:
    if inherits(estimator, "xgboost", "Booster") or inherits(estimator, "xgboost", "XGBModel"):
        from c3g.models.importers.xgboost import XGBoostAdapter

        return XGBoostAdapter(estimator)
    if inherits(estimator, "lightgbm", "Booster") or inherits(estimator, "lightgbm", "LGBMModel"):
        from c3g.models.importers.lightgbm import LightGBMAdapter

        return LightGBMAdapter(estimator)
    return None


def _overrides_prediction(estimator: Any) -> bool:
    """A subclass from elsewhere may do anything, and a check on sample rows could miss it."""
    methods = (getattr(estimator, name, None) for name in ("predict", "predict_proba", "decision_function"))
    homes = {(getattr(method, "__module__", None) or "").partition(".")[0] for method in methods if method}
    return not homes <= _LIBRARIES


def _open(estimator: Any, adapter: Any, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
    if _overrides_prediction(estimator):
        raise Opaque(f"{type(estimator).__name__} has its own way to predict")
    if adapter is None:
        from c3g.models.importers.sklearn import parse_sklearn

        parsed = parse_sklearn(estimator, matrix.sources)
        return replace(parsed, takes_missing=False) if matrix.sparse else parsed
    if library_of(adapter.booster) == "xgboost":
        from c3g.models.importers.xgboost import parse_xgboost

        return parse_xgboost(adapter, matrix, data)
    from c3g.models.importers.lightgbm import parse_lightgbm

    return parse_lightgbm(adapter, matrix, data)


def _names(first: Any, data: pd.DataFrame | None) -> tuple[list[str], bool]:
    """The columns that the model's first step was fitted on, and whether it takes them by name."""
    names = getattr(first, "feature_names_in_", None)
    if names is not None:
        if data is not None and library_of(getattr(first, "booster", None)) == "lightgbm":
            spelt = {name.replace(" ", "_"): name for name in data.columns}  # as LightGBM renames them
            names = [spelt.get(name, name) for name in names]
        return [*map(str, names)], True
    if data is None:
        raise C3GError("The model has no column names. Pass `data`, with the columns that it was fitted on.")
    count = getattr(first, "n_features_in_", None)
    check_width(count, data)
    return list(data.columns), count is None


def _text_as_categories(layout: Layout, data: pd.DataFrame | None) -> dict[str, Any]:
    text = [name for name, dtype in layout.dtypes.items() if dtype.kind == "O"]
    return {} if data is None else {name: data[name].astype("category").dtype for name in text}


def _exact(
    model: Model, predictor: EstimatorPredictor, parsed: ParsedEstimator, data: pd.DataFrame | None
) -> tuple[Model, EstimatorPredictor]:
    """The model with its form, checked against its public `predict`; and the predictor that calls that."""
    categories = categories_of(parsed.sources)
    offered = _without_placeholders(categories, parsed.sources, data)
    layout = predictor.layout
    examples = {name: (offered.get(name) or (0.0,))[0] for name in layout.columns}
    # The data may hold as text or objects what the model reads as numbers.
    numbers = {s.feature for s in parsed.sources if not isinstance(s.reader, Indicator)} - set(categories)
    dtypes = {name: kind for name, kind in layout.dtypes.items() if name not in numbers or kind.kind != "O"}
    examples |= {name: value for name, value in layout.examples.items() if name in dtypes.keys() - offered}
    layout = replace(layout, dtypes={**dtypes, **parsed.category_dtypes}, examples=examples)
    predictor = replace(predictor, layout=layout)

    raw = RawColumns(categories, layout.blanks)
    form = (
        tree_scores(parsed, raw)
        if parsed.coefficients is None
        else linear_scores(parsed, raw, _largest(data))
    )
    if model.classes is None and len(form.intercept) > 1:
        raise C3GError(SEVERAL_TARGETS)
    if model.classes is not None and len(model.classes) == len(form.intercept) == 2:
        form = _one_score(form)
    model = replace(model, predictor=predictor, form=form, categories=offered)
    check(model, parsed, layout, data)
    return model, predictor


def _largest(data: pd.DataFrame | None) -> dict[str, float]:
    if data is None:
        return {}
    numbers = data.select_dtypes("number", exclude=["timedelta", "complex"]).astype(float)
    return numbers.where(np.isfinite(numbers)).abs().max().fillna(0).to_dict()


def _one_score(form: Scores) -> Scores:
    """A softmax over two classes is the sigmoid of their scores' difference."""
    trees = tuple(replace(tree, value=np.diff(tree.value)) for tree in form.trees)
    slopes = {feature: np.diff(slope) for feature, slope in form.slopes.items()}
    link: Link = "logistic" if form.link == "softmax" else None
    return Scores(np.diff(form.intercept), form.splits, trees, slopes, link, 2 * form.noise)


def _without_placeholders(
    categories: dict[str, tuple[Value, ...]], sources: list[DerivedColumn], data: pd.DataFrame | None
) -> dict[str, tuple[Value, ...]]:
    """An imputer's marker, and a constant that only it writes, mean "missing": nobody can choose them."""
    placeholders: dict[str, set[Any]] = {}
    for feature, fill in {(s.feature, fill) for s in sources if s.feature in categories for fill in s.fills}:
        own = placeholders.setdefault(feature, set())
        own.add(fill.marker)
        if fill.invented and not (data is not None and feature in data and data[feature].eq(fill.by).any()):
            own.add(fill.by)
    return {
        feature: tuple(value for value in values if value not in placeholders.get(feature, ()))
        for feature, values in categories.items()
    }
