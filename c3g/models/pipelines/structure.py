"""The parts that pipelines, column transformers and searches are made of."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from c3g.models.libraries import inherits, replaced_method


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
    return None


def branches(transformer: Any) -> list[tuple[str, Any, list[int]]]:
    """A ColumnTransformer's parts that give output: each with its name and its columns' positions."""
    positions = transformer._transformer_to_input_indices
    kept = [(name, part) for name, part, _ in transformer.transformers_ if part != "drop"]
    return [(name, part, list(positions[name])) for name, part in kept if len(positions[name])]


def all_parts(model: Any) -> Iterator[Any]:
    """The model and everything in it, at any depth."""
    yield model
    inner = _wrapped(model) or []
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
