"""The parts that pipelines, column transformers and searches are made of."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from c3g.models.libraries import inherits, library_of, replaced_method

_SCORECARD_PARTS = ("scorecard", "binning_process_", "estimator_")


def unwrap(model: Any) -> list[Any]:
    """The transformers that a row passes through, then the estimator, out of pipelines and searches."""
    inner = _wrapped(model)
    return [model] if inner is None else [step for each in inner for step in unwrap(each)]


def _wrapped(model: Any) -> list[Any] | None:
    if inherits(model, "sklearn", "Pipeline"):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [step for step in steps if not hasattr(step, "fit_resample")]  # samplers act only in fitting
    if inherits(model, "sklearn", "BaseSearchCV") and hasattr(model, "best_estimator_"):
        return [model.best_estimator_]
    if inherits(model, "sklearn", "FrozenEstimator"):
        return [model.estimator]
    is_shrunk_later = inherits(model, "imodels", "HSTree") and not hasattr(model, "n_features_in_")
    if is_shrunk_later or inherits(model, "imodels", "HSC45TreeClassifier"):
        return [model.estimator_]
    return None


def members(model: Any) -> list[Any]:
    """The distinct fitted models to which a wrapper or a voting ensemble hands its rows as they are."""
    if inherits(model, "sklearn", "_BaseVoting"):
        return getattr(model, "estimators_", [])
    if inherits(model, "sklearn", "BaseThresholdClassifier"):
        may_be_prefitted = inherits(model, "sklearn", "FixedThresholdClassifier")
        return [model.estimator_] if hasattr(model, "estimator_") else [model.estimator] * may_be_prefitted
    if inherits(model, "sklearn", "CalibratedClassifierCV"):
        inner = [fold.estimator for fold in getattr(model, "calibrated_classifiers_", [])]
        return list({id(each): each for each in inner}.values())
    return []


def branches(transformer: Any) -> list[tuple[str, Any, list[int]]]:
    """A ColumnTransformer's parts that give output: each with its name and its columns' positions."""
    positions = transformer._transformer_to_input_indices
    kept = [(name, part) for name, part, _ in transformer.transformers_ if part != "drop"]
    return [(name, part, list(positions[name])) for name, part in kept if len(positions[name])]


def all_parts(model: Any) -> Iterator[Any]:
    """The model and everything in it, at any depth."""
    yield model
    inner = _wrapped(model) or members(model)
    if library_of(model) in ("optbinning", "c3g"):
        inner = [part for name in _SCORECARD_PARTS if (part := vars(model).get(name)) is not None]
    if inherits(model, "sklearn", "ColumnTransformer") and hasattr(model, "transformers_"):
        inner = [part for _, part, _ in branches(model)]
    for part in inner:
        yield from all_parts(part)


def custom_part(model: Any) -> str:
    """Names a part with a method of its own, if there is one. A check on sample rows could miss that."""
    for part in all_parts(model):
        if method := replaced_method(part):
            return f"{type(part).__name__} has its own `{method}`"
    return ""


def needed_columns(first: Any, names: list[str]) -> list[str]:
    """The named columns that a pipeline's first step does not drop."""
    if not inherits(first, "sklearn", "ColumnTransformer"):
        return names
    return [names[i] for i in sorted({i for _, _, positions in branches(first) for i in positions})]
