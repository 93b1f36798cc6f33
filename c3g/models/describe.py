"""A model and its rules, for people to read."""

from __future__ import annotations

from collections.abc import Sized

from c3g.language.rules import Rules
from c3g.models.forms import DecisionList, Model, Scores
from c3g.models.rules.model import RuleModel


def listing(file: Rules | RuleModel) -> str:
    """With the line numbers that answers cite."""
    lines = enumerate(str(file).rstrip().split("\n"), start=1)
    return "\n".join([file.name, *(f"{number:>3}  {line}".rstrip() for number, line in lines)])


def in_words(model: Model, written: RuleModel | None) -> str:
    if isinstance(model.form, DecisionList):
        return listing(written or RuleModel.from_decisions(model.form))
    return account(model)


def account(model: Model) -> str:
    """How the model was read, in a line or two."""
    form = model.form
    if form is None:
        return f"{black_box_note(model)}\nAnswers are valid, but not proved cheapest."
    structure, features = model.structure or _structure(form), _count(form.features, "feature")
    notes = []
    gives_probabilities = getattr(model.predictor, "gives_probabilities", False)
    if gives_probabilities and isinstance(form, Scores) and form.link is None:
        notes.append("Answers for a Probability are not proved cheapest.")
    if codes := sorted({code for own in model.special_codes.values() for code in own}):
        notes.append(f"Its special codes are {', '.join(f'{code:.15g}' for code in codes)}.")
    return f"The model is read exactly: {model.name}, {structure} on {features}.\n{' '.join(notes)}".rstrip()


def black_box_note(model: Model) -> str:
    """Names the cause. Empty for a model that is read exactly."""
    return f"The model is a black box: {model.opaque_because}." if model.form is None else ""


def _structure(form: DecisionList | Scores) -> str:
    if isinstance(form, DecisionList):
        return _count(form.decisions, "rule")
    return "a linear model" if form.slopes else _count(form.trees, "tree")


def _count(things: Sized, noun: str) -> str:
    return f"{len(things):,} {noun}{'s' * (len(things) != 1)}"
