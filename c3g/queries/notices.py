"""Joins each refused row's plan to its principal reasons, in a letter."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.models.targets import Labels, Target
from c3g.render.letters import Letter
from c3g.results.principal_reasons import Shortfalls
from c3g.views.explanations import Explanations


def wanted_outcome(target: Any) -> Any:
    """The default target is any other outcome, which would tell an accepted person how to be refused."""
    if target is None:
        raise C3GError("A notice must know which outcome the person wanted, so it needs a `target`.")
    return target


def check_plans(plans: Explanations, model: Mapping[str, Any], keywords: Mapping[str, Any]) -> None:
    """For plans that were made already. `model` is the Explainer's own, as a record names it."""
    for keyword in keywords:
        raise C3GError(f"These plans are made already, so pass `{keyword}=` to `plans`.")
    for plan in plans[:1]:
        if plan.standard is None or plan.provenance is None or plan.provenance.facts["model"] != model:
            raise C3GError("`frame` holds answers that are not plans for this model. Pass the rows.")


def notices(letter: Letter, reasons: Shortfalls, plans: Explanations) -> pd.Series:
    refused, letters = np.flatnonzero(~reasons.accepted), []
    for row in refused.tolist():
        plan = plans[row]
        if _unordered(plan.target) != _unordered(reasons.targets[row]):
            raise C3GError("`frame` holds plans for another `target`. Pass the rows.")
        letters.append(letter.write(plan, reasons.of_row(row)))
    return pd.Series(letters, plans.status.index[refused], object, "notice")


def _unordered(target: Target) -> Any:
    return (frozenset(target.labels), target.others) if isinstance(target, Labels) else target
