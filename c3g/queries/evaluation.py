"""Scores the answers of any tool: whether they work, keep to the rules and last, and what they cost."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal import grid
from c3g.causal.columns import as_numbers
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.records import as_frame
from c3g.causal.rows import decode_column, encode_value
from c3g.errors import C3GError, did_you_mean
from c3g.language.ground import Source
from c3g.models.targets import Target, ask
from c3g.queries.plans.refits import is_hand_written, read_refits, survival
from c3g.queries.plans.stability import stability
from c3g.results.blockers import breach
from c3g.solve.batch import Batch
from c3g.solve.binder import Binder
from c3g.solve.bound_model import BoundModel
from c3g.views.explanations import Explanations

FLOAT32_NOISE = 2.0**-24  # of a value: many tools hand back what they did not change in single precision
REFUSED = "the model refuses this state"


def evaluate(batch: Batch, binder: Binder, given: Any, retrained: Any) -> pd.DataFrame:
    """A line for each of the batch's rows, which `binder` has bound."""
    rows = batch.rows
    assert isinstance(rows, pd.DataFrame)
    table, places = _matched(rows, given)
    answered = places >= 0
    table = table.iloc[places[answered]].set_axis(np.flatnonzero(answered))
    states = _completed(batch.model, rows.reset_index(drop=True), table, answered)
    model, before, after = _encoded(binder, batch.model.causal, rows, states)
    for position in model.causal.levers:  # a column of `states` says how far each is used; else it is not
        lever = model.causal.features[position]
        if lever.name in table:
            after[answered, position] = np.nan_to_num([encode_value(lever, v) for v in table[lever.name]])
    refits = read_refits(model, retrained)

    accepted, stable, survived = np.full((3, len(rows)), np.nan)
    for members, query in batch.groups:
        members, target = members[answered[members]], query.target
        accepted[members] = _where_taken(partial(_accepted, model, target=target), states.iloc, members)
        members = members[~np.isnan(accepted[members])]
        if refits:
            survived[members] = _where_taken(partial(survival, refits, target=target), after, members)
        if not is_hand_written(model):
            stable[members] = _where_taken(partial(stability, model, target=target), after, members)

    cost, actions, broken = _priced(model.causal, before, after)
    for row in np.flatnonzero(answered & np.isnan(accepted)):
        broken[row].append(REFUSED)
    columns = {
        "answered": answered,
        "valid": accepted == 1,
        "admissible": answered & np.array([not each for each in broken], bool),
        "cost": np.where(answered, cost, np.nan),
        "actions": np.where(answered, actions, np.nan),
        "stability": stable,
        "survival": survived,
        "broken": np.where(answered, np.array(["; ".join(each) for each in broken], object), ""),
    }
    return pd.DataFrame(columns, rows.index)


def _matched(rows: pd.DataFrame, given: Any) -> tuple[pd.DataFrame, np.ndarray]:
    """The given states as a table, and each row's place in it; -1 for a row that has none."""
    if isinstance(given, Explanations):
        states, has_state = as_frame(given.states, "states"), given.cost.notna().to_numpy()
        causal, after = given._findings.causal, given._findings.after
        for position in causal.levers:
            states[causal.names[position]] = decode_column(causal.features[position], after[:, position])
    else:
        states = as_frame(given, "states", rows.columns)
        if not isinstance(given, pd.DataFrame) and len(states) == len(rows):
            states.index = rows.index  # it has none of its own
        has_state = states.filter(rows.columns).notna().any(axis=1).to_numpy()
    places = np.arange(len(rows))
    if not states.index.equals(rows.index):
        if not (rows.index.is_unique and states.index.is_unique and states.index.isin(rows.index).all()):
            raise C3GError(
                "The index of `states` must say which of `rows` each one answers, and name none twice."
            )
        places = states.index.get_indexer(rows.index)
    return states, np.where(np.append(has_state, False)[places], places, -1)


def _completed(
    model: BoundModel, rows: pd.DataFrame, states: pd.DataFrame, answered: np.ndarray
) -> pd.DataFrame:
    """A state for each row: that of `states` for those that are `answered`, and else the row itself."""
    if not answered.any():
        return rows
    causal = model.causal
    needed = {causal.names[position] for position in model.relevant}
    columns = {}
    for name, own in rows.items():
        if name not in states and name in needed:
            raise C3GError(f"`states` lacks the column {name!r}.{did_you_mean(name, states.columns)}")
        column = states[name].infer_objects() if name in states else own[answered]
        if name in needed and causal[name].categories is None and column.dtype.kind not in "biuf":
            column = pd.Series(as_numbers(column), column.index)
        columns[name] = column if answered.all() else pd.concat([column, own[~answered]]).sort_index()
    return pd.DataFrame(columns)


def _encoded(
    binder: Binder, causal: CausalModel, rows: pd.DataFrame, states: pd.DataFrame
) -> tuple[BoundModel, np.ndarray, np.ndarray]:
    """The model, bound so that it knows the categories of the states too; the rows; and the states."""
    readable, misspelt = states.copy(), []
    for group in causal.one_hot_groups:
        # Columns that spell no one category count as changed one by one, which their group forbids.
        members = [str(member) for member in group.arguments]
        wrong = np.flatnonzero((states[members] == 1).sum(axis=1) != 1)
        for name in members:
            readable[name] = states[name].mask(states.index.isin(wrong), rows[name].to_numpy())
            misspelt.append((name, wrong))
    model, both = binder.bind(pd.concat([rows, readable], ignore_index=True))
    before, after = both[: len(rows)], both[len(rows) :]
    for name, wrong in misspelt:
        cells = states[name].iloc[wrong]
        after[wrong, model.causal.index[name]] = [encode_value(model.causal[name], cell) for cell in cells]
    return model, before, after


def _accepted(model: BoundModel, states: pd.DataFrame, target: Target) -> np.ndarray:
    return target.accepts(ask(model.imported, states, target))


def _where_taken(measure: Callable[[Any], np.ndarray], states: Any, rows: np.ndarray) -> np.ndarray:
    """NaN for each row that a model refuses to judge, such as one with a category that it has never met."""
    try:
        return measure(states[rows]) if len(rows) else np.empty(0)
    except C3GError:
        if len(rows) == 1:
            return np.array([np.nan])
        return np.concatenate([_where_taken(measure, states, half) for half in np.array_split(rows, 2)])


def _priced(
    causal: CausalModel, before: np.ndarray, after: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[list[str]]]:
    """Each state's cost, number of actions and broken rules. What effects do not account for is an action."""
    features = [_naming_itself(feature) for feature in causal.features]
    after = _without_noise(features, after, before)
    settled = Intervention(causal, before, after).settled
    after = _without_noise(features, after, settled)
    for position, feature in enumerate(features):
        if feature.continuous:  # its step is only a precision, which another tool need not share
            moved = (after[:, position] != before[:, position]) & (after[:, position] != settled[:, position])
            after[moved, position] = _on_step(feature, after[moved, position])
    done = Intervention(causal, before, after, features)

    # A state that leaves out an effect breaks a rule, but nobody has acted to hold that value still.
    held = done.direct & ~done.changed & ~done.admissible[:, None]
    erased = np.isnan(after) & ~np.isnan(before)
    cost = done.cost - (done.prices * held).sum(axis=1)
    for position in np.flatnonzero(erased.any(axis=0)).tolist():
        cost += erased[:, position] * done.weights(position).max(axis=1)
    broken = [list(map(breach, done.broken(row))) for row in range(len(after))]
    for row, position in zip(*np.nonzero(erased), strict=True):
        broken[row].append(f"{causal.names[position]} is made missing")
    return cost, ((done.direct & ~held) | erased).sum(axis=1), broken


def _naming_itself(feature: Feature) -> Feature:
    """A keyword argument's source does not say which feature it is about."""
    declarations = [
        each
        if each.source.line
        else replace(each, source=Source(f"{each.kind}({feature.name}) ({each.source})"))
        for each in feature.declarations
    ]
    return replace(feature, declarations=tuple(declarations))


def _without_noise(features: list[Feature], values: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Numbers that only rounding parts from the `expected` ones, or else from a step, are put there."""
    values = values.copy()
    for position, feature in enumerate(features):
        if feature.categories is None:
            own, usual = values[:, position], expected[:, position]
            noise = np.minimum(FLOAT32_NOISE * np.abs(own) + 1e-12 * feature.width, feature.step / 4)
            nearest = _on_step(feature, own)
            on_step = np.where(np.abs(own - nearest) <= noise, nearest, own)
            values[:, position] = np.where(np.abs(own - usual) <= noise, usual, on_step)
    return values


def _on_step(feature: Feature, values: np.ndarray) -> np.ndarray:
    return grid.multiple(np.rint(values / feature.step), feature.step)
