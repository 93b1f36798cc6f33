"""Notices a model that was fitted again, since proofs about its old form would be false of the new one."""

from __future__ import annotations

from typing import Any

from c3g.errors import C3GError
from c3g.models.pipelines.tracing import unwrap

# What `fit` replaces, or with a warm start lengthens, in the libraries whose models are imported.
LEARNED = ("tree_", "estimators_", "_predictors", "coef_", "dual_coef_", "_Booster", "ruleset_", "rules_")


class Fit:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._parts = self._learned()

    def check(self) -> None:
        parts = self._learned()
        pairs = zip(parts, self._parts, strict=False)
        if len(parts) != len(self._parts) or any(now is not then for now, then in pairs):
            raise C3GError("The model was fitted again after this Explainer was made. Make a new Explainer.")

    def _learned(self) -> list[Any]:
        held = getattr((unwrap(self._model) or [None])[-1], "__dict__", {})
        parts = [held[name] for name in LEARNED if name in held]
        return [part[-1] if isinstance(part, list) and part else part for part in parts]
