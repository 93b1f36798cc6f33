"""Imports an estimator, with the pipeline or search around it."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import Value
from c3g.models.boosters import Predictor
from c3g.models.checking import check
from c3g.models.columnwise import Columnwise
from c3g.models.forms import Model, Scores
from c3g.models.judges import SEVERAL_TARGETS, EstimatorJudge, MatrixJudge, PipelineJudge
from c3g.models.layout import Layout, check_width
from c3g.models.linear import linear_scores
from c3g.models.opened import Link, Opened
from c3g.models.pipelines import Matrix, inherits, library_of, needed, trace, unwrap
from c3g.models.sources import Indicator, Opaque, Source, categories_of, plain
from c3g.models.splits import RawColumns
from c3g.models.trees import tree_scores

_LIBRARIES = {"sklearn", "xgboost", "lightgbm"}


def import_estimator(model: Any, data: pd.DataFrame | None) -> Model:
    *transformers, estimator = unwrap(model)
    for part in (*transformers, estimator):
        _check_fitted(part)
    if not hasattr(estimator, "predict"):
        raise C3GError(f"The model ends in a {type(estimator).__name__}, which has no `predict`.")
    predictor = _predictor(estimator)
    if predictor is not None and predictor.booster is estimator:
        model = predictor
    first = transformers[0] if transformers else predictor or estimator
    names, named = _names(first, data)
    layout = Layout.of(needed(first, names) if named else names, named, data)
    labels = getattr(predictor or estimator, "classes_", None)
    classes = None if labels is None else tuple(map(plain, labels))
    if classes and isinstance(classes[0], np.ndarray):
        raise C3GError(SEVERAL_TARGETS)
    if classes and len(classes) == 1:
        raise C3GError(f"The model knows only the class {classes[0]!r}. Fit it on two or more.")
    regressor = classes is None and (
        predictor is not None or inherits(estimator, "sklearn", "RegressorMixin")
    )
    judge = EstimatorJudge(layout, model, classes is not None and hasattr(model, "predict_proba"))
    black_box = Model(judge, None, layout.columns, classes, regressor)
    try:
        with warnings.catch_warnings(action="ignore"):
            matrix = trace(transformers, Matrix([Source(name) for name in names]))
            opened = _open(estimator, predictor, matrix, data)
            exact, judge = _exact(black_box, judge, opened, data)
    except Opaque as reason:
        if predictor is not None and not transformers:  # a booster takes text only as a pandas category
            layout = replace(layout, dtypes={**layout.dtypes, **_text_as_categories(layout, data)})
        return replace(black_box, judge=replace(judge, layout=layout), opaque_because=str(reason))

    shared = judge.layout, model, judge.gives_probabilities
    if not transformers:
        judge = MatrixJudge(*shared, opened.shortcut, opened.inputs, opened.takes_missing)
    elif opened.inputs == matrix.sources and not (matrix.sparse and predictor):
        columnwise = Columnwise.of(transformers, names, matrix.sources, exact.categories, judge.layout)
        judge = PipelineJudge(*shared, transformers, opened.shortcut, opened.takes_missing, columnwise)
    return replace(exact, judge=judge)


def _check_fitted(estimator: Any) -> None:
    # Estimators from elsewhere need not show that they are fitted in scikit-learn's way.
    if library_of(estimator) in _LIBRARIES and hasattr(estimator, "fit"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(estimator)
        except NotFittedError:
            raise C3GError(f"The {type(estimator).__name__} is not fitted. Call its `fit` first.") from None


def _predictor(estimator: Any) -> Predictor | None:
    if inherits(estimator, "xgboost", "Booster") or inherits(estimator, "xgboost", "XGBModel"):
        from c3g.models.from_xgboost import XGBoostPredictor

        return XGBoostPredictor(estimator)
    if inherits(estimator, "lightgbm", "Booster") or inherits(estimator, "lightgbm", "LGBMModel"):
        from c3g.models.from_lightgbm import LightGBMPredictor

        return LightGBMPredictor(estimator)
    return None


def _overrides_prediction(estimator: Any) -> bool:
    """A subclass from elsewhere may do anything, and a check on sample rows could miss it."""
    methods = (getattr(estimator, name, None) for name in ("predict", "predict_proba", "decision_function"))
    homes = {(getattr(method, "__module__", None) or "").partition(".")[0] for method in methods if method}
    return not homes <= _LIBRARIES


def _open(estimator: Any, predictor: Any, matrix: Matrix, data: pd.DataFrame | None) -> Opened:
    if _overrides_prediction(estimator):
        raise Opaque(f"{type(estimator).__name__} has its own way to predict")
    if predictor is None:
        from c3g.models.from_sklearn import open_sklearn

        opened = open_sklearn(estimator, matrix.sources)
        return replace(opened, takes_missing=False) if matrix.sparse else opened
    if library_of(predictor.booster) == "xgboost":
        from c3g.models.from_xgboost import open_xgboost

        return open_xgboost(predictor, matrix, data)
    from c3g.models.from_lightgbm import open_lightgbm

    return open_lightgbm(predictor, matrix, data)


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
    model: Model, judge: EstimatorJudge, opened: Opened, data: pd.DataFrame | None
) -> tuple[Model, EstimatorJudge]:
    """The model with its form, checked against its public `predict`; and the judge that calls that."""
    categories = categories_of(opened.sources)
    offered = _without_placeholders(categories, opened.sources, data)
    layout = judge.layout
    examples = {name: (offered.get(name) or (0.0,))[0] for name in layout.columns}
    # The data may hold as text or objects what the model reads as numbers.
    numbers = {s.feature for s in opened.sources if not isinstance(s.reader, Indicator)} - set(categories)
    dtypes = {name: kind for name, kind in layout.dtypes.items() if name not in numbers or kind.kind != "O"}
    examples |= {name: value for name, value in layout.examples.items() if name in dtypes.keys() - offered}
    layout = replace(layout, dtypes={**dtypes, **opened.category_dtypes}, examples=examples)
    judge = replace(judge, layout=layout)

    raw = RawColumns(categories, layout.blanks)
    form = (
        tree_scores(opened, raw)
        if opened.coefficients is None
        else linear_scores(opened, raw, _largest(data))
    )
    if model.classes is None and len(form.intercept) > 1:
        raise C3GError(SEVERAL_TARGETS)
    if model.classes is not None and len(model.classes) == len(form.intercept) == 2:
        form = _one_score(form)
    model = replace(model, judge=judge, form=form, categories=offered)
    check(model, opened, layout, data)
    return model, judge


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
    categories: dict[str, tuple[Value, ...]], sources: list[Source], data: pd.DataFrame | None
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
