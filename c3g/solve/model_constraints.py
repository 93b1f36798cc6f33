"""Constraints that come with a model, and not with the user's rules."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import pandas as pd

from c3g.language.formulas import Changed, Compare, Formula
from c3g.language.ground import Constraint, Source
from c3g.language.logic import all_of
from c3g.models.forms import DecisionList, Model
from c3g.models.rules.model import RuleModel


def constraints_of(
    model: Model, written: RuleModel | None, data: pd.DataFrame | None
) -> Iterator[Constraint]:
    """No answer ends in a bin that the model refuses, or near a threshold that was rounded in print."""
    for name, bins in model.refused.items():
        source = Source(f"a bin of {name} that the model refuses", text=f"the model refuses a bin of {name}")
        for low, high in bins:
            inside: list[Formula] = [Changed(name)]
            inside += [Compare(name, ">", low)] if low > -inf else []
            inside += [Compare(name, "<=", high)] if high < inf else []
            yield Constraint(all_of(inside), source)
    if written is not None and isinstance(model.form, DecisionList):
        yield from written.rounding_constraints(model.form, data)
