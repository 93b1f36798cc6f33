"""The columns that a model and its rules speak of, found without binding them to the data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from c3g.language.program import Program
from c3g.language.rules import Rules
from c3g.language.syntax import descendants
from c3g.language.text import Text
from c3g.models.rules.fold_reader import is_fold
from c3g.models.rules.model import RuleModel


def mentioned(models: Iterable[Any], rules: Iterable[Rules], exact: bool = False) -> list[str]:
    """Those of the models come first. FOLD prints names in lower case, so its own are not `exact`."""
    names = [name for model in models for name in _read_by(model, exact)]
    for each in rules:
        statements = Program(Text(str(each), each.name)).written
        nodes = descendants(node for statement in statements for node in statement.nodes)
        names.extend(node.value for node in nodes if node.kind == "name")
    return names


def _read_by(model: Any, exact: bool) -> Iterable[str]:
    if isinstance(model, RuleModel):
        return [] if exact and is_fold(str(model)) else model.features
    if hasattr(model, "feature_name"):  # LightGBM
        return model.feature_name()
    return getattr(model, "feature_names", None) or getattr(model, "feature_names_", None) or ()
