"""What the charges add to the rank, over `Workspace.intervals`."""

from __future__ import annotations

from math import inf

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.formulas import applies, tidy_extreme
from c3g.solve.trees.kernel.records import FALSE, NONE, TRUE, RuleTables, Workspace


@compiled
def least_charges(rules: RuleTables) -> float:
    """A lower bound that needs no intervals."""
    total = 0.0
    for check in rules.checks:
        if check.charge < 0:
            total += check.charge if check.amount == NONE else -inf
    return total


@compiled
def least_charge(rules: RuleTables, space: Workspace, number: int) -> float:
    check = rules.checks[number]
    if check.amount == NONE:
        truth = space.truth[check.body]
        return check.charge if truth == TRUE or (truth != FALSE and check.charge < 0) else 0.0
    amount, sign = rules.expressions[check.amount], 1.0 if check.charge > 0 else -1.0
    truth = applies(rules, space, as_index(check.body), amount)
    if truth == FALSE or (truth != TRUE and sign > 0):
        return 0.0
    return sign * max(tidy_extreme(rules, space, amount, -sign, 0.0), 0.0)
