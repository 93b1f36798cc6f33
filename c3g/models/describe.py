"""A model and its rules, for people to read."""

from __future__ import annotations

from c3g.language.rules import Rules
from c3g.models.forms import DecisionList, Model
from c3g.models.rules.model import RuleModel


def listing(file: Rules | RuleModel) -> str:
    """With the line numbers that answers cite."""
    lines = enumerate(str(file).rstrip().split("\n"), start=1)
    return "\n".join([file.name, *(f"{number:>3}  {line}".rstrip() for number, line in lines)])


def in_words(model: Model, written: RuleModel | None) -> str:
    form = model.form
    if isinstance(form, DecisionList):
        return listing(written or RuleModel.from_decisions(form))
    if form is None:
        return f"A black box: {model.opaque_because}."
    kind = "A linear model" if form.slopes else f"A model of {len(form.trees):,} trees"
    return f"{kind} on {len(form.features):,} features."
