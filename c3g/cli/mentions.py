"""The columns that a model and its rules speak of, found without binding them to the data."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from c3g.errors import C3GError
from c3g.language.program import Program
from c3g.language.rules import Rules
from c3g.language.syntax import descendants
from c3g.language.text import Text
from c3g.models.rules.model import RuleModel


def mentioned(columns: list[str], models: Iterable[Any], rules: Iterable[Rules]) -> set[str]:
    names = {name for model in models for name in _read_by(model, columns)}
    for each in rules:
        statements = Program(Text(str(each), each.name)).written
        nodes = descendants(node for statement in statements for node in statement.nodes)
        names.update(node.value for node in nodes if node.kind == "name")
    return names


def _read_by(model: Any, columns: list[str]) -> list[str]:
    if not isinstance(model, RuleModel):
        # XGBoost's names, or LightGBM's, in which a space has become an underscore.
        names = model.feature_name() if hasattr(model, "feature_name") else model.feature_names or ()
        return [column for column in columns if column in names or column.replace(" ", "_") in names]
    with suppress(C3GError):  # FOLD's spellings may match no column
        model = model.resolved(columns)
    return model.features
