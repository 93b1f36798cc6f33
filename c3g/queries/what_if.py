"""The state that the user's own actions lead to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from c3g.causal.effects import exceptions
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.rows import as_series, changed_record, encode_value
from c3g.errors import C3GError, did_you_mean
from c3g.queries.steps import steps
from c3g.results.changes import changes_of, charges_of
from c3g.solve import verify
from c3g.solve.binder import Binder
from c3g.views.what_if import WhatIf


def what_if(binder: Binder, record: Mapping[str, Any], actions: Mapping[str, Any]) -> WhatIf:
    problem, before = binder.bind(record)
    causal = problem.causal
    taken = _encoded(causal, actions)
    done = Intervention(causal, before, taken[None])

    def outcome(state: np.ndarray) -> Any:
        return verify.predict(problem, None, record, before, [state])[0].tolist()[0]

    original = as_series(causal, record)
    result = WhatIf(original, outcome(before), done.broken(0), exceptions(causal, before[0]))
    if result.broken:
        return result
    return replace(
        result,
        state=as_series(causal, changed_record(causal, record, before[0], done.after[0])),
        new_outcome=outcome(done.after),
        cost=float(done.cost[0]),
        steps=steps(problem, before[0], np.where(done.direct[0], taken, np.nan), None),
        charges=charges_of(done),
        _changes=changes_of(done),
        _regressor=problem.imported.regressor,
    )


def _encoded(causal: CausalModel, actions: Mapping[str, Any]) -> np.ndarray:
    if not hasattr(actions, "items"):
        raise C3GError(
            f"`actions` must be a dict of new values by column name, not {type(actions).__name__}."
        )
    taken = np.full(len(causal.features), np.nan)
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
        taken[causal.index[name]] = code
    return taken
