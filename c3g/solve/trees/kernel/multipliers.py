"""Chooses the multipliers of `relaxation.py`. Any that are not negative give a valid bound.

Those of the effects that the point must move come first, by dual ascent, as they raise the bound itself.
The others share a part of what is left, and raise only the prices of conditions.
"""

from __future__ import annotations

from math import inf

import numpy as np

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.records import Record, Workspace, record

EDGE = record(cause=int, slope=float)  # a move in the direction `cause` carries an effect at most this fast
# One direction of a feature in the Lagrangian relaxation.
DUAL = record(
    own_price=float,  # of an action, for each unit
    multiplier=float,
    rebate=float,
    floor=float,  # the feature's least relaxed price
    old=float,  # the row's own value
    free=float,  # how far it can be carried with no move of a cause
    end=float,  # and how far at all
    room=float,  # from the point to the furthest final value
    shortfall=float,  # from `free` to the point
    is_carried=bool,  # causes can carry it beyond the point
    is_linear=bool,  # an action costs at least `own_price` for each unit
    first_edge=int,
    end_edge=int,
    # For choosing the multipliers.
    flow=float,  # how fast its rebate would grow
    wish=float,  # what it asks to add to its multiplier
    grant=float,  # the share of their wishes that it allows its effects
    rises=bool,
)

SHARED = 0.9  # of a cause's price. With all of it gone, the cause would move for free
MOST_ASCENTS = 8
NEARLY = 1 - 1e-9


@compiled
def choose_multipliers(space: Workspace, order: np.ndarray) -> None:
    """`order` lists the directions, causes first."""
    for place in range(len(order)):
        if space.duals[order[place]].shortfall > 0:
            for _ in range(MOST_ASCENTS):
                if not _ascend(space, order[: place + 1]):
                    break
    _share(space, order)


@compiled
def marginal_price(dual: Record) -> float:
    """The least that a further move costs for each unit, before the rebate."""
    return dual.multiplier if dual.is_carried else dual.own_price


@compiled
def _spare(dual: Record) -> float:
    return max(marginal_price(dual) * NEARLY - dual.rebate, 0.0)


@compiled
def _ascend(space: Workspace, order: np.ndarray) -> bool:
    """Raises the last direction's multiplier until a cause has no price left to give. False if it cannot.

    Such a cause is passed over if it has too little room to make up the shortfall. Else its own multiplier
    must rise along.
    """
    duals, last = space.duals, as_index(order[-1])
    for direction in order:
        duals[direction].flow = 0.0
    duals[last].flow, shortfall, step = 1.0, duals[last].shortfall, inf
    for direction in order[::-1]:
        dual = duals[direction]
        dual.rises = False
        if dual.flow == 0:
            continue
        if direction != last and _spare(dual) > 1e-9 * dual.rebate:
            step = min(step, _spare(dual) / dual.flow)
        elif direction != last and dual.flow * dual.room < shortfall:
            shortfall -= dual.flow * dual.room
        elif direction == last or dual.is_carried:
            dual.rises, step = True, min(step, (dual.own_price * NEARLY - dual.multiplier) / dual.flow)
            for edge in space.edges[dual.first_edge : dual.end_edge]:
                duals[edge.cause].flow += dual.flow * edge.slope
            if dual.first_edge == dual.end_edge:
                return False
        else:
            return False
    if not 1e-9 * duals[last].multiplier < step < inf:
        return False
    for direction in order:
        if duals[direction].rises:
            _raise(space, duals[direction], step * duals[direction].flow)
    return True


@compiled
def _share(space: Workspace, order: np.ndarray) -> None:
    """Each effect asks for the price of the cheapest way to move it, and its causes grant what they can."""
    duals = space.duals
    for direction in order:
        dual = duals[direction]
        dual.flow, dual.wish = 0.0, 0.0
        if dual.first_edge < dual.end_edge:
            dual.wish = dual.own_price * NEARLY - dual.multiplier
            for edge in space.edges[dual.first_edge : dual.end_edge]:
                cause = duals[edge.cause]
                dual.wish = min(dual.wish, (_spare(cause) + cause.wish * cause.is_carried) / edge.slope)
            for edge in space.edges[dual.first_edge : dual.end_edge]:
                duals[edge.cause].flow += dual.wish * edge.slope
    for direction in order:
        dual, granted = duals[direction], 1.0
        for edge in space.edges[dual.first_edge : dual.end_edge]:
            granted = min(granted, duals[edge.cause].grant)
        if dual.wish > 0:
            _raise(space, dual, dual.wish * granted)
        dual.grant = SHARED * _spare(dual) / dual.flow if dual.flow > 0 else 1.0


@compiled
def _raise(space: Workspace, dual: Record, amount: float) -> None:
    dual.multiplier += amount
    for edge in space.edges[dual.first_edge : dual.end_edge]:
        space.duals[edge.cause].rebate += amount * edge.slope
