"""Refits a model on bootstrap samples, to learn which answers outlast its retraining."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.base import clone

from c3g.causal.frames import rows_at, to_pandas
from c3g.causal.plausible import aligned
from c3g.errors import C3GError, check_count
from c3g.models.libraries import inherits
from c3g.progress import check_jobs, in_parallel, with_progress

FEW_VALUES = 50  # a column of numbers with no more may be one of categories to the model
ROWS_PER_CATEGORY = 10  # with fewer on average, a column of text holds identifiers


def retrain(model: Any, X: Any, y: Any, n: int = 20, random_state: int = 0, *, n_jobs: int = 1) -> list[Any]:
    """`n` copies of the model, each fitted on a bootstrap sample of `X` and `y`, with a seed of its own.

    Every sample has each class and category at least once, so that each copy takes the rows that the model
    does. A fitted search keeps the parameters that it chose. `y` is None for a model that takes no labels.
    """
    check_count(n, "n", least=1)
    check_count(random_state, "random_state", least=0)
    check_jobs(n_jobs)
    model = getattr(model, "best_estimator_", model)
    _check_can_refit(model)
    table = to_pandas(X, "X")
    if not len(table):
        raise C3GError("`X` must be a DataFrame, or an array of rows and columns, with at least one row.")
    labels = None if y is None else aligned(y, table.index, "y").reset_index(drop=True).rename("y")

    columns = [column for _, column in table.items() if _may_hold_categories(column)]
    if labels is not None and (hasattr(model, "classes_") or _may_hold_categories(labels)):
        columns.append(labels)
    codes = [pd.factorize(column, use_na_sentinel=False)[0] for column in columns]
    random = np.random.default_rng(random_state)
    tasks = (
        delayed(_refitted)(model, X, labels, _sample(len(X), codes, random), int(random.integers(2**31)))
        for _ in range(n)
    )
    return with_progress(in_parallel(tasks, n_jobs), n, "model")


def _is_wittgenstein(model: Any) -> bool:
    return inherits(model, "wittgenstein", "AbstractRulesetClassifier")


def _check_can_refit(model: Any) -> None:
    name = type(model).__name__
    if isinstance(model, type):
        raise C3GError(f"`model` is the class {model.__name__}. Pass an instance of it.")
    if not all(hasattr(model, method) for method in ("fit", "predict", "get_params")):
        raise C3GError(
            f"A {name} cannot be refitted, since it is no estimator with `fit`, `predict` and `get_params`. "
            "Fit copies of it on resampled rows yourself, and pass those as `retrained=`."
        )
    if _is_wittgenstein(model) and getattr(model, "ruleset_", None) is None:
        raise C3GError(f"This {name} is not fitted yet, so its positive class is not known. Call fit first.")
    for part in (model, *model.get_params().values()):
        if inherits(part, "sklearn", "FrozenEstimator") and hasattr(part, "predict"):
            raise C3GError(
                "A FrozenEstimator ignores `fit`, so all copies would be alike. Pass what it holds."
            )


def _may_hold_categories(column: pd.Series) -> bool:
    most = FEW_VALUES if column.dtype.kind in "iuf" else max(FEW_VALUES, len(column) // ROWS_PER_CATEGORY)
    try:
        return column.nunique() <= most
    except TypeError:  # its cells are lists, or the like
        return False


def _sample(size: int, columns: list[np.ndarray], random: np.random.Generator) -> np.ndarray:
    """Positions drawn with replacement, and one more for each code of the `columns` that those lack."""
    rows = random.integers(size, size=size)
    for codes in columns:
        for code in np.flatnonzero(np.bincount(codes[rows], minlength=codes.max() + 1) == 0):
            rows = np.append(rows, random.choice(np.flatnonzero(codes == code)))
    return random.permutation(rows)


def _unfitted(model: Any) -> Any:
    """`clone`, which refuses a CatBoost model with a list among its parameters, such as `cat_features`."""
    if inherits(model, "catboost", "CatBoost"):
        return type(model)(**model.get_params())
    if inherits(model, "sklearn", "Pipeline"):
        steps = [(name, _unfitted(step)) for name, step in model.steps]
        return type(model)(**model.get_params(deep=False) | {"steps": steps})
    return clone(model, safe=False)


def _refitted(model: Any, X: Any, y: pd.Series | None, rows: np.ndarray, seed: int) -> Any:
    X = rows_at(X, rows)
    y = None if y is None else y.iloc[rows].reset_index(drop=True)
    try:
        if _is_wittgenstein(model):  # whose `get_params` leaves some out
            parameters = {name: getattr(model, name) for name in inspect.signature(type(model)).parameters}
            copy = type(model)(**parameters | {"random_state": seed})
            copy.fit(X, None if y is None else y.to_numpy(), pos_class=model.pos_class)
        else:
            copy = _unfitted(model)
            seeds = [name for name in copy.get_params() if name.rpartition("__")[2] == "random_state"]
            if seeds:
                copy.set_params(**dict.fromkeys(seeds, seed))
            copy.fit(X, y)
    except Exception as error:  # each library has errors of its own
        raise C3GError(f"The {type(model).__name__} could not be refitted on `X` and `y`: {error}") from error
    return copy
