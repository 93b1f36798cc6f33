"""Proved-cheapest, causally sound counterfactual and semifactual explanations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from c3g.causal.plausible import plausible_range
    from c3g.errors import C3GError
    from c3g.explainer import Explainer
    from c3g.language.rules import Rules
    from c3g.learn.equations import fit_equations
    from c3g.learn.foldse import FoldSE
    from c3g.learn.retrain import retrain
    from c3g.learn.suggest import suggest_rules
    from c3g.models.rules.model import RuleModel
    from c3g.models.targets import Between, Probability
    from c3g.views.explanation import Explanation
    from c3g.views.explanations import Explanations

__all__ = [
    "Between",
    "C3GError",
    "Explainer",
    "Explanation",
    "Explanations",
    "FoldSE",
    "Probability",
    "RuleModel",
    "Rules",
    "fit_equations",
    "plausible_range",
    "retrain",
    "suggest_rules",
]

# Names load on first use, so that `import c3g` and `c3g --help` pay for no heavy library.
_HOMES = {
    "Between": "models.targets",
    "C3GError": "errors",
    "Explainer": "explainer",
    "Explanation": "views.explanation",
    "Explanations": "views.explanations",
    "FoldSE": "learn.foldse",
    "Probability": "models.targets",
    "RuleModel": "models.rules.model",
    "Rules": "language.rules",
    "fit_equations": "learn.equations",
    "plausible_range": "causal.plausible",
    "retrain": "learn.retrain",
    "suggest_rules": "learn.suggest",
}


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("c3g.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'c3g' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"c3g.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "datasets"]
