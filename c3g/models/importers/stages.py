"""Takes a model apart into its transformers, its estimator, and the wrappers around that one's output."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from c3g.errors import C3GError
from c3g.models.conversion.parsed import ParsedEstimator
from c3g.models.importers.ensembles import parse_ensemble
from c3g.models.importers.optbinning import scorecard_steps
from c3g.models.importers.readers import adapter_of, parse_estimator
from c3g.models.libraries import inherits, known_library_of, library_of
from c3g.models.pipelines.precision import StepDtypes, run_steps
from c3g.models.pipelines.structure import members, unwrap
from c3g.models.pipelines.tracing import Matrix, trace
from c3g.models.pipelines.transforms import Opaque

# Estimators from elsewhere need not show that they are fitted in scikit-learn's way.
_SHOW_FITTING = ("sklearn", "xgboost", "lightgbm", "interpret", "category_encoders", "feature_engine")


class Stages:
    """Nested pipelines, scorecards and wrappers, laid out flat."""

    def __init__(self, model: Any) -> None:
        *self.transformers, self.estimator = unwrap(model)
        self.wrappers: list[Any] = []  # from the inside out
        while steps := _steps_inside(self.estimator):
            if _is_wrapper(self.estimator):
                self.wrappers.insert(0, self.estimator)
            self.transformers += steps[:-1]
            self.estimator = steps[-1]
        for part in (*self.transformers, self.estimator):
            _check_fitted(part)
        if not hasattr(self.estimator, "predict"):
            raise C3GError(f"The model ends in a {type(self.estimator).__name__}, which has no `predict`.")
        self.adapter = adapter_of(self.estimator)

    def parse(self, matrix: Matrix, dtypes: StepDtypes, data: pd.DataFrame | None) -> ParsedEstimator:
        """The estimator, given the `matrix` that the transformers make."""
        if matrix.opaque_because:
            raise Opaque(matrix.opaque_because)
        if self.adapter is not None:
            return self.adapter.parse(matrix, data)
        parsed = None
        if known_library_of(self.estimator) != "imodels":  # whose kinds of AdaBoost have their own parser
            parsed = parse_ensemble(self.estimator, matrix, partial(_parse_member, dtypes=dtypes, data=data))
        parsed = parsed or parse_estimator(self.estimator, matrix.columns)
        return replace(parsed, takes_missing=False) if matrix.sparse else parsed

    def precision(self, rows: Any) -> tuple[StepDtypes, bool]:
        """On rows of these dtypes: the steps that use a short float, and whether the estimator does."""
        dtypes, matrix = run_steps(self.transformers, rows)
        for member in members(self.estimator):
            own_dtypes, in_float32 = Stages(member).precision(matrix)
            if in_float32:
                raise Opaque(f"a member of its {type(self.estimator).__name__} rounds integers to float32")
            dtypes |= own_dtypes
        if self.adapter is not None:
            return dtypes, self.adapter.casts_to_float32(matrix)
        from c3g.models.importers.sklearn import is_float32, multiplies_in_float32

        if any(inherits(self.estimator, "imodels", kind) for kind in ("RuleSet", "SlipperClassifier")):
            return dtypes, is_float32(matrix)
        return dtypes, multiplies_in_float32(self.estimator, matrix)


def _steps_inside(estimator: Any) -> list[Any] | None:
    return unwrap(members(estimator)[0]) if _is_wrapper(estimator) else scorecard_steps(estimator)


def _is_wrapper(estimator: Any) -> bool:
    """Whether it changes only the output of a single model."""
    kinds = ("CalibratedClassifierCV", "BaseThresholdClassifier")
    return any(inherits(estimator, "sklearn", kind) for kind in kinds) and len(members(estimator)) == 1


def _parse_member(
    member: Any, matrix: Matrix, dtypes: StepDtypes, data: pd.DataFrame | None
) -> ParsedEstimator:
    stages = Stages(member)
    if stages.wrappers:
        raise Opaque(f"one of its members is a {type(stages.wrappers[-1]).__name__}")
    return stages.parse(trace(stages.transformers, matrix, dtypes), dtypes, data)


def _check_fitted(estimator: Any) -> None:
    is_fitted = library_of(estimator) != "optbinning" or getattr(estimator, "_is_fitted", True)
    if library_of(estimator) in _SHOW_FITTING and hasattr(estimator, "fit"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        if library_of(estimator) == "xgboost":
            from c3g.models.importers.xgboost import check_version

            check_version()
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            is_fitted = False
    if not is_fitted:
        raise C3GError(f"The {type(estimator).__name__} is not fitted. Call its `fit` first.")
