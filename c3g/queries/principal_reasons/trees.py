"""Exact interventional Shapley values for trees (Lundberg et al., 2020), for many rows at once.

A mixture of a row and a reference person reaches a leaf when, for each player on the path, it takes the value
of one who meets that player's conditions. So all that matters of either is the set of players that they fail,
held as the bits of an integer. Rows with the same set form a group, which is worked out once.
"""

from __future__ import annotations

from math import comb
from typing import NamedTuple

import numpy as np

from c3g.queries.principal_reasons.cut_offs import CutOff, just_accepted
from c3g.queries.principal_reasons.players import players
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized
from c3g.solve.trees.kernel.compilation import compiled, entry_point
from c3g.solve.trees.kernel.nodes import meets
from c3g.solve.trees.kernel.records import NONE, Forest

MOST_ON_A_PATH = 63  # players, each with a bit
ROWS_AT_ONCE = 2048
VISITS_AT_ONCE = 50_000_000  # of a node by a row, between chances for Ctrl-C
UNSEEN, UNREACHABLE = -1, -2  # in place of a group
# In a game of a + b + 1 players: the chance that one comes just after `a` given others.
CHANCES = np.array(
    [[1 / ((a + b + 1) * comb(a + b, a)) for b in range(MOST_ON_A_PATH)] for a in range(MOST_ON_A_PATH)]
)


class Game(NamedTuple):
    rows: np.ndarray  # (features, rows)
    people: np.ndarray  # (features, people): the reference
    player_of: np.ndarray  # for each feature
    gains: np.ndarray  # for each node: what it adds to the score, divided by the number of people
    depths: np.ndarray  # for each node
    chances: np.ndarray


class Descent(NamedTuple):
    """The way down to the node in hand. The arrays from `rows` on have a line for each depth."""

    pending: np.ndarray  # nodes
    path: np.ndarray  # the distinct players, each at the place of its bit
    successor: np.ndarray  # for each group: the next, for rows that fail no new player and for those that do
    shares: np.ndarray  # (groups, path): what the leaf costs each group
    rows: np.ndarray  # those that can still reach the node with the help of some person
    group_of: np.ndarray  # for each of those rows
    group_fails: np.ndarray
    person_fails: np.ndarray
    path_length: np.ndarray
    row_count: np.ndarray
    group_count: np.ndarray


def tree_shortfalls(model: BoundModel, cut_off: CutOff, states: np.ndarray) -> np.ndarray | None:
    """(states, players): minus the Shapley values of the trees. None if a path tests too many players."""
    forest, roots, depths = model.forest.arrays, model.forest.roots[0], _depths(model)
    features, player_of = players(model)
    people = np.ascontiguousarray(just_accepted(model, cut_off).T)
    gains = forest.values @ cut_off.weights / people.shape[1]
    roots = roots[np.logical_or.reduceat(gains != 0, roots)]  # a tree for a third class adds nothing
    shortfalls = np.zeros((len(states), len(features)))
    for start in range(0, len(states), ROWS_AT_ONCE):
        block = slice(start, start + ROWS_AT_ONCE)
        rows = np.ascontiguousarray(states[block].T)
        game = Game(rows, people, player_of, gains, depths, CHANCES)
        descent = _from_the_root(int(depths.max()) + 1, rows.shape[1], people.shape[1])
        for some in np.array_split(roots, len(depths) * rows.shape[1] // VISITS_AT_ONCE + 1):
            if not _add_shortfalls(forest, some, game, descent, shortfalls[block]):
                return None
    return shortfalls


@memoized
def _depths(model: BoundModel) -> np.ndarray:
    nodes = model.forest.arrays.nodes
    depths, level = np.zeros(len(nodes), int), model.forest.roots[0]
    while len(inner := level[nodes["yes"][level] != NONE]):
        level = np.concatenate([nodes["yes"][inner], nodes["no"][inner]])
        depths[level] = depths[inner[0]] + 1
    return depths


def _from_the_root(levels: int, rows: int, people: int) -> Descent:
    """There, all rows are in one group, and nobody fails anything."""
    return Descent(
        pending=np.zeros(levels + 1, int),
        path=np.zeros(MOST_ON_A_PATH + 1, int),
        successor=np.zeros(2 * rows, int),
        shares=np.zeros((rows, min(levels, MOST_ON_A_PATH))),
        rows=np.tile(np.arange(rows), (levels, 1)),
        group_of=np.zeros((levels, rows), int),
        group_fails=np.zeros((levels, rows), int),
        person_fails=np.zeros((levels, people), int),
        path_length=np.zeros(levels, int),
        row_count=np.full(levels, rows),
        group_count=np.ones(levels, int),
    )


@entry_point
def _add_shortfalls(
    forest: Forest, roots: np.ndarray, game: Game, descent: Descent, shortfalls: np.ndarray
) -> bool:
    for root in roots:
        descent.pending[0], waiting = root, 1
        while waiting:
            waiting -= 1
            at = descent.pending[waiting]
            node, depth = forest.nodes[at], game.depths[at]
            if depth:
                _enter(forest, at, game, descent)
            if descent.path_length[depth] > MOST_ON_A_PATH:
                return False
            if node.yes == NONE:
                _share_out(at, game, descent, shortfalls)
            elif descent.row_count[depth]:
                descent.pending[waiting], descent.pending[waiting + 1] = node.yes, node.no
                waiting += 2
    return True


@compiled
def _enter(forest: Forest, at: int, game: Game, descent: Descent) -> None:
    """Fills in the lines for a node's depth from those of its parent."""
    condition, depth = forest.conditions[forest.nodes[at].condition], game.depths[at]
    feature, above = condition.feature, depth - 1
    place = 0
    while place < descent.path_length[above] and descent.path[place] != game.player_of[feature]:
        place += 1
    descent.path[place] = game.player_of[feature]
    descent.path_length[depth] = max(descent.path_length[above], place + 1)

    for person in range(game.people.shape[1]):
        fails = not meets(condition, game.people[feature, person], forest.code_sets)
        descent.person_fails[depth, person] = descent.person_fails[above, person] | (fails << place)

    for key in range(2 * descent.group_count[above]):
        descent.successor[key] = UNSEEN
    rows = groups = 0
    for index in range(descent.row_count[above]):
        row, group = descent.rows[above, index], descent.group_of[above, index]
        fails = not meets(condition, game.rows[feature, row], forest.code_sets)
        failed = descent.group_fails[above, group] | (fails << place)
        key = 2 * group + (failed != descent.group_fails[above, group])
        if descent.successor[key] == UNSEEN:
            descent.successor[key] = UNREACHABLE
            for person in range(game.people.shape[1]):
                if not failed & descent.person_fails[depth, person]:
                    descent.successor[key], descent.group_fails[depth, groups] = groups, failed
                    groups += 1
                    break
        if descent.successor[key] != UNREACHABLE:
            descent.rows[depth, rows], descent.group_of[depth, rows] = row, descent.successor[key]
            rows += 1
    descent.row_count[depth], descent.group_count[depth] = rows, groups


@compiled
def _share_out(leaf: int, game: Game, descent: Descent, shortfalls: np.ndarray) -> None:
    """The players that only the row fails lose the leaf's gain. Those that only the person fails win it."""
    depth = game.depths[leaf]
    length = descent.path_length[depth]
    for group in range(descent.group_count[depth]):
        own, lost = descent.group_fails[depth, group], 0.0
        own_count = _bits_in(own)
        for place in range(length):
            descent.shares[group, place] = 0.0
        for person in range(game.people.shape[1]):
            theirs = descent.person_fails[depth, person]
            if own & theirs:
                continue
            their_count = _bits_in(theirs)
            if own_count:
                lost += game.chances[their_count, own_count - 1]
            if their_count:
                won = game.chances[their_count - 1, own_count]
                for place in range(length):
                    descent.shares[group, place] -= won * (theirs >> place & 1)
        for place in range(length):
            descent.shares[group, place] += lost * (own >> place & 1)
            descent.shares[group, place] *= game.gains[leaf]

    for index in range(descent.row_count[depth]):
        row, group = descent.rows[depth, index], descent.group_of[depth, index]
        for place in range(length):
            shortfalls[row, descent.path[place]] += descent.shares[group, place]


@compiled
def _bits_in(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
