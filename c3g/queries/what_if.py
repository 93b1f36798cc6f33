"""The state that the user's own actions lead to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from c3g.causal.effects import exceptions
from c3g.causal.model import CausalModel
from c3g.causal.rows import as_series, changed_record, encode_value
from c3g.errors import C3GError, did_you_mean
from c3g.models.targets import OWN_LABEL, Target
from c3g.queries.steps import steps
from c3g.results.changes import changes_of, charges_of
from c3g.solve import verify
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query
from c3g.views.what_if import WhatIf


def what_if(
    model: BoundModel, record: Mapping[str, Any], before: np.ndarray, actions: Any, target: Target | None
) -> WhatIf:
    """Outcomes are given in the terms of the target, if there is one."""
    causal, query = model.causal, Query.of(model, target or OWN_LABEL)
    taken = _encoded(causal, actions)
    done = query.apply(before, taken)
    # The model need not be able to judge a state that the rules forbid.
    states = [before, done.after] if done.admissible[0] else [before]
    outcomes = np.concatenate(verify.predict(model, target, record, before, states)).tolist()

    result = WhatIf(
        as_series(causal, record), outcomes[0], done.broken(0), exceptions(causal, before)[0], target
    )
    if not done.admissible[0]:
        return result
    return replace(
        result,
        state=as_series(causal, changed_record(causal, record, before[0], done.after[0])),
        new_outcome=outcomes[1],
        cost=float(done.cost[0]),
        steps=steps(query, before, np.where(done.direct, taken, np.nan), outcomes[1:])[0],
        charges=charges_of(done),
        _changes=changes_of(done),
        _regressor=model.regressor,
    )


def _encoded(causal: CausalModel, actions: Any) -> np.ndarray:
    if not hasattr(actions, "items"):
        raise C3GError(
            f"`actions` must be a dict of new values by column name, not {type(actions).__name__}."
        )
    taken = np.full((1, len(causal.features)), np.nan)
    for key, value in actions.items():
        name = str(key)
        if name not in causal.index:
            raise C3GError(f"`actions` names {name!r}, which is no column.{did_you_mean(name, causal.names)}")
        categories, code = causal[name].categories, encode_value(causal[name], value)
        if np.isnan(code):
            raise C3GError(f"`actions` gives {name!r} no value. An action cannot make a value missing.")
        if categories is not None and code >= len(categories):
            raise C3GError(
                f"`actions` sets {name!r} to {value!r}, which is none of its categories."
                f"{did_you_mean(value, categories)}"
            )
        taken[0, causal.index[name]] = code
    return taken
