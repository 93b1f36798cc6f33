"""The memory that the kernel works in, which Python allocates."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import DTypeLike

from c3g.solve.trees.kernel import branch_and_bound, records
from c3g.solve.trees.kernel.multipliers import DUAL, EDGE
from c3g.solve.trees.kernel.operations import OUTCOME
from c3g.solve.trees.kernel.records import BUCKETS, ActionTables, Forest, Goal, Problem, RuleTables, Workspace
from c3g.solve.trees.kernel.slopes import SLOPE, TANGENT

FIRST_LEAVES, FIRST_DEPTH = 4096, 64  # the lists grow when a search needs more


def new_workspace(forest: Forest, largest_tree: int, goal: Goal, rules: RuleTables) -> Workspace:
    features = rules.support.shape[1]
    return Workspace(
        state=np.zeros(1, records.STATE),
        row=np.zeros(features),
        required=np.zeros(features),
        incumbent=np.zeros(features),
        doubted=np.zeros(features),
        verdicts=np.zeros(8, records.VERDICT),
        boxes=np.zeros(FIRST_DEPTH, records.BOX),
        domains=np.zeros((FIRST_DEPTH, features), records.DOMAIN),
        live=np.zeros(4 * FIRST_LEAVES, records.LIVE_LEAF),
        prices=np.zeros(len(forest.conditions), records.PRICE),
        contested=np.zeros(len(forest.nodes), bool),
        leaves=np.zeros(FIRST_LEAVES, records.LEAF),
        leaf_conditions=np.zeros(4 * FIRST_LEAVES + features, np.int64),
        path=np.zeros(largest_tree // 2 + 2, records.PATH),
        listed_for=np.zeros(features, np.int64),
        bounds=np.zeros(len(goal.sums), records.SUM_BOUND),
        items=np.zeros(FIRST_LEAVES, records.ITEM),
        directions=np.zeros(2 * features, records.DIRECTION),
        gains=np.zeros((2 * features, BUCKETS + 1)),
        knapsack=np.zeros((2, BUCKETS)),
        intervals=np.zeros(features, records.INTERVAL),
        truth=np.zeros(len(rules.formulas), np.int64),
        box_truth=np.zeros(len(rules.formulas), np.int64),
        results=np.zeros(len(rules.operations), OUTCOME),
        box_charges=np.zeros(len(rules.checks)),
        shift_dropped=np.zeros(len(rules.shifts), bool),
        baselines=np.zeros(len(rules.effects)),
        derivatives=np.zeros((len(rules.factors), 2)),
        slopes=np.zeros(len(rules.links), SLOPE),
        tangents=np.zeros(len(rules.mechanisms), TANGENT),
        edges=np.zeros(4 * len(rules.links), EDGE),
        duals=np.zeros(2 * features, DUAL),
    )


@cache
def load_kernel() -> None:
    """Loads the search from the cache, or compiles it, so that no question's time limit pays for that."""

    def empty(*kinds: DTypeLike) -> list[np.ndarray]:
        return [np.zeros(0, kind) for kind in kinds]

    forest = Forest(
        np.zeros(0, records.NODE), np.zeros(0, records.CONDITION), np.zeros((0, 1)), np.zeros(0, np.int64)
    )
    clauses, sums, terms, variables = empty(records.CLAUSE, records.SCORE_SUM, records.TERM, records.VARIABLE)
    goal = Goal(clauses, sums, np.zeros((0, 1)), terms, np.zeros(0, records.STEP))
    rules = RuleTables._make(
        [
            *empty(
                records.FORMULA,
                records.PART,
                records.EXPRESSION,
                records.ADDEND,
                records.FUNCTION,
                records.FACTOR,
            ),
            *empty(records.SHIFT, records.EFFECT, records.MECHANISM, records.CHECK, np.int64, np.int64),
            np.zeros((0, 0), bool),
        ]
    )
    actions = ActionTables(variables, np.zeros(0, bool), np.zeros((0, 2)), np.zeros((0, 1), int), 0, False)
    space = new_workspace(forest, 0, goal, rules)
    branch_and_bound.reset(space.state, 0.0, 0.0, False, False)
    branch_and_bound.run(Problem(forest, goal, rules, actions), space, 0)
