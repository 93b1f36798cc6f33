"""What an answer means, in plain Python and exact fractions. It shares no code with c3g.

It works on a `Problem` of exact_problem.py. A row or a state is a dict: a number is a Fraction, a category
is itself, and a missing value is None. A model is any callable from a list of states to a list of outcomes.

    apply(problem, row, actions, lifted=())    -> Result, admissible or not
    interventions(problem, row, ...)           -> every admissible Result, the empty intervention included
    reaching(problem, row, target, model, ...) -> those whose state has the target
    cheapest(problem, row, target, model, ...) -> the best of those by cost and the stated ties, or None
    exact(problem, values)                     -> c3g's floats and NaNs in this module's terms

`lifted` holds keys such as ("immutable", "a"), ("range", "a") and ("constraint", 0), the last by its place in
`problem.constraints`. The same keys name what a Result breaks.
"""

import math
import operator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from statistics import mean, median

import pandas as pd

COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
READINGS = ("now", "was", "change")
BEYOND = 6  # steps to try past each end of a lifted range


@dataclass(frozen=True)
class Result:
    """One intervention. `l1` is its weighted distance, without charges, and `distance` the unweighted one."""

    actions: dict = field(default_factory=dict)
    settled: dict = field(default_factory=dict)
    state: dict = field(default_factory=dict)
    cost: Fraction = Fraction(0)
    l1: Fraction = Fraction(0)
    distance: Fraction = Fraction(0)
    broken: tuple = ()

    @property
    def admissible(self):
        return not self.broken


def exact(problem, values):
    def one(feature, value):
        if pd.isna(value):
            return None
        return value if feature.categories else Fraction(f"{float(value):.12g}")

    return {f.name: one(f, values[f.name]) for f in problem.features if f.name in values}


def is_close(state, other):
    """Whether two states agree, but for the last digits of what ratios and functions give."""

    def close(a, b):
        return abs(a - b) <= 1e-9 * max(1, abs(a)) if type(a) is type(b) is Fraction else a == b

    return state.keys() == other.keys() and all(close(state[name], other[name]) for name in state)


def _function(name, x, y=None):
    """None where it is undefined. Exponents are constants."""
    match name:
        case "*" | "min" | "max":
            return {"*": operator.mul, "min": min, "max": max}[name](x, y)
        case "/":
            return x / y if y else None
        case "abs":
            return abs(x)
        case "**" if y.denominator == 1:
            return x**y if x or y >= 0 else None
    try:
        return Fraction(f"{math.pow(x, y) if name == '**' else getattr(math, name)(x):.15g}")
    except ValueError:
        return None


def total(amount, row, state):
    """The value of a Sum; None if it reads a missing value, or is undefined."""
    value = amount.constant
    for factor, reading, name in amount.terms:
        if reading in READINGS:
            now, was = state.get(name), row[name]
            parts = {"now": [now], "was": [was], "change": [now, was]}[reading]
        else:
            arguments = [total(argument, row, state) for argument in name]
            parts = [None if None in arguments else _function(reading, *arguments)]
        if any(part is None for part in parts):
            return None
        value += factor * (parts[0] - sum(parts[1:]))
    return value


def leaves(amount):
    """The terms of a Sum that read a feature, however deep."""
    for term in getattr(amount, "terms", ()):
        yield from [term] if term[1] in READINGS else (leaf for each in term[2] for leaf in leaves(each))


def is_undefined(sums, row, state):
    """Whether one of them has no value, though none reads a missing one."""
    known = all(total(each._replace(terms=tuple(leaves(each))), row, state) is not None for each in sums)
    return known and any(total(each, row, state) is None for each in sums)


def compare(left, op, right):
    return op == "!=" if left is None or right is None else COMPARE[op](left, right)


def place(feature, value):
    """A number itself, or a category's rank."""
    return feature.categories.index(value) if feature.categories and value is not None else value


def holds(body, row, state):
    return all(_holds(test, row, state) for test in body)


def _holds(test, row, state):
    match test:
        case ("not", inner):
            return not _holds(inner, row, state)
        case ("helper", _, bodies):
            return any(holds(body, row, state) for body in bodies)
        case ("changed", name):
            return state[name] != row[name]
        case ("missing", name):
            return state[name] is None
        case ("number", left, op, right):
            return compare(total(left, row, state), op, total(right, row, state))
        case ("category", reading, feature, op, value):
            own = (row if reading == "was" else state)[feature.name]
            return compare(place(feature, own), op, place(feature, value))
    raise AssertionError(test)


def verdict(body, row, state):
    """In Kleene's logic: 0 for false, 2 for true, and 1 where it hangs on a value that is undefined."""

    def of(test):
        match test:
            case ("not", inner):
                return 2 - of(inner)
            case ("helper", _, bodies):
                return max(verdict(each, row, state) for each in bodies)
            case ("number", left, _, right) if is_undefined([left, right], row, state):
                return 1
        return 2 * _holds(test, row, state)

    return min(map(of, body), default=2)


def _needing_the_undefined(problem, row, state):
    """The keys of the rules that need a value which is undefined in this state."""
    rules = {
        "effect": [(each.value, each.body) for each in problem.effects],
        "shift": [(each.amount, each.body) for each in problem.shifts],
        "piece": [(each.value, each.body) for each in problem.pieces],
        "constraint": [(None, body) for body in problem.constraints],
        "charge": problem.charges,
    }
    for kind, listed in rules.items():
        for index, (head, body) in enumerate(listed):
            held, sums = verdict(body, row, state), [head] * hasattr(head, "terms")
            if held == 1 or (held and is_undefined(sums, amounts(problem, row), amounts(problem, state))):
                yield "undefined", (kind, index)


def amounts(problem, state):
    """The state as effects and shifts compute with it: a special code is as good as missing."""
    coded = [f.name for f in problem.features if f.special and state.get(f.name) in f.special]
    return {**state, **dict.fromkeys(coded)} if coded else state


def _computed(problem, amount, row, state):
    return total(amount, amounts(problem, row), amounts(problem, state))


def _bound(problem, feature, effect, row, state):
    if feature.categories:
        return place(feature, effect.value)
    return _computed(problem, effect.value, row, state)


def _gap(problem, feature, effect, row):
    """How far the untouched row is past the effect's bound; None if it does not break the effect."""
    own = place(feature, amounts(problem, row)[feature.name])
    bound = _bound(problem, feature, effect, row, row)
    if own is None or bound is None or not holds(effect.body, row, row) or compare(own, effect.op, bound):
        return None
    return own - bound


def _is_piece(effect):
    terms = list(leaves(effect.value))
    return effect.op == "=" and terms and all(name != effect.feature for *_, name in terms)


def _kept_gap(problem, feature, effect, row):
    """The effect's own gap; for a piece of an equation, that of the piece that holds, itself first."""
    pieces = [e for e in problem.effects if e.feature == feature.name and _is_piece(e)]
    for piece in [effect, *pieces] if _is_piece(effect) else [effect]:
        if holds(piece.body, row, row) and _bound(problem, feature, piece, row, row) is not None:
            return _gap(problem, feature, piece, row)
    return None


def _applies_unasked(problem, shift, row):
    return holds(shift.body, row, row) and bool(_computed(problem, shift.amount, row, row))


def exceptions(problem, row):
    """The keys of the effects and shifts that the untouched row breaks."""
    effects = [
        ("effect", index)
        for index, effect in enumerate(problem.effects)
        if _gap(problem, problem.feature(effect.feature), effect, row) is not None
    ]
    shifts = [
        ("shift", index)
        for index, shift in enumerate(problem.shifts)
        if amounts(problem, row)[shift.feature] is not None and _applies_unasked(problem, shift, row)
    ]
    return effects + shifts


def _demands(problem, feature, row, state):
    """(operator, bound, key) for each effect on `feature` that is in force."""
    demands = []
    for index, effect in enumerate(problem.effects):
        if effect.feature != feature.name or not holds(effect.body, row, state):
            continue
        bound, gap = _bound(problem, feature, effect, row, state), _kept_gap(problem, feature, effect, row)
        if bound is None or (gap is not None and feature.categories):
            continue
        op = effect.op if gap is None else {"<": "<=", ">": ">="}.get(effect.op, effect.op)
        demands.append((op, bound + (gap or 0), ("effect", index)))
    return demands


def _landing(op, bound, step):
    if op == ">":
        return (math.floor(bound / step) + 1) * step
    return (math.ceil(bound / step) - 1) * step if op == "<" else bound


def _predicted(problem, feature, row, state):
    """The right side of the piece of the feature's structural equation that holds; None if none does."""
    pieces = [p for p in problem.pieces if p.feature == feature.name and holds(p.body, row, state)]
    assert len(pieces) <= 1
    return _computed(problem, pieces[0].value, row, state) if pieces else None


def _settle(problem, feature, row, state, demands):
    """The settled value, and the keys of the effects that it cannot meet."""
    value = place(feature, row[feature.name])
    if value is None or value in feature.special:
        return value, []
    shifted = sum(
        _computed(problem, shift.amount, row, state) or 0
        for shift in problem.shifts
        if shift.feature == feature.name
        and holds(shift.body, row, state)
        and not _applies_unasked(problem, shift, row)
    )
    before, after = _predicted(problem, feature, row, row), _predicted(problem, feature, row, state)
    if before is not None and after is not None:
        shifted += after - before
    if shifted:
        steps = math.floor(abs(shifted) / feature.step + Fraction(1, 2))
        value += steps * feature.step * (1 if shifted > 0 else -1)
    landings = [
        _landing(op, bound, feature.step) for op, bound, _ in demands if not compare(value, op, bound)
    ]
    value = max(landings, key=lambda landing: abs(landing - value), default=value)
    if feature.categories and not 0 <= value < len(feature.categories):
        return row[feature.name], [key for *_, key in demands]
    unmet = [key for op, bound, key in demands if not compare(value, op, bound)]
    return feature.categories[int(value)] if feature.categories else value, unmet


def seen(problem, feature):
    values = [line[feature.name] for line in problem.data or () if not feature.lever]
    return [value for value in values if value is not None and value not in feature.special]


def choices(problem, feature, row, lifted=()):
    """The values that an action may set."""
    if feature.categories:
        return list(feature.categories)
    own = amounts(problem, row)[feature.name]
    ends = feature.range or [v for v in [*seen(problem, feature), own] if v is not None]
    extra = BEYOND if ("range", feature.name) in lifted else 0
    first, last = math.ceil(min(ends) / feature.step) - extra, math.floor(max(ends) / feature.step) + extra
    return [count * feature.step for count in range(first, last + 1)]


def width(problem, feature):
    """What a move is divided by."""
    if feature.categories:
        return len(feature.categories) - 1
    values = seen(problem, feature)
    if problem.cost != "mad" or not values:
        ends = values or feature.range
        return max(ends) - min(ends) or 1
    deviations = (average(abs(value - average(values)) for value in values) for average in (median, mean))
    return next((deviation for deviation in deviations if deviation), 1)


def _percentile(problem, feature, value, scale):
    """Mid-ranks of the data's values, joined by straight lines; beyond them, and without any, as `l1`."""
    values = [] if feature.categories else seen(problem, feature)
    if not values:
        return Fraction(value) / scale

    def rank(x):
        return Fraction(sum((v < x) + (v <= x) for v in values), 2 * len(values))

    inside = min(max(value, min(values)), max(values))
    low, high = max(v for v in values if v <= inside), min(v for v in values if v >= inside)
    between = (rank(high) - rank(low)) * (inside - low) / (high - low) if low < high else 0
    return rank(low) + between + (value - inside) / scale


def _weight(problem, feature, row, start, end):
    """For an action from `start`, which is None where it has no direction."""
    weights = [
        rule.weight
        for rule in problem.weights
        if rule.feature == feature.name
        and holds(rule.body, row, row)
        and (rule.direction is None or compare(end, rule.direction, start))
    ]
    return max(weights, default=feature.weight)


def _breaches(feature, before, settled, after, acted):
    """The kinds of declaration that one feature's course breaks."""
    before, settled, after = (place(feature, value) for value in (before, settled, after))
    known = before is not None and before not in feature.special
    checks = {
        "special": after != before and after in feature.special,
        "immutable": feature.immutable and (acted or after != before),
        "indirect": feature.indirect and acted,
        "fillable": not known and acted and not feature.fillable,
        "increasing": feature.increasing and known and after < max(before, settled),
        "decreasing": feature.decreasing and known and after > min(before, settled),
        "range": feature.range and after != before and not feature.range[0] <= after <= feature.range[1],
    }
    return [(kind, feature.name) for kind, breached in checks.items() if breached]


def _extended(problem, result, feature, row, settled, demands, action, scale, lifted):
    """`result` with one more feature visited. An action that sets the settled value is no action."""
    name, acted = feature.name, action is not None and action != settled
    after = action if acted else settled
    broken = _breaches(feature, row[name], settled, after, acted)
    weight = price = d = 0
    if acted:
        start, end = place(feature, settled), place(feature, after)
        broken += [key for op, bound, key in demands if not compare(end, op, bound)]
        if settled is None or row[name] in feature.special or (feature.categories and not feature.ordered):
            start, d = None, Fraction(1)
        else:
            d = Fraction(abs(end - start)) / scale
        weight, price = (
            _weight(problem, feature, row, start, end),
            {"l0": 1, "l2": d * d}.get(problem.cost, d),
        )
        if problem.cost == "percentile" and start is not None:
            price = abs(
                _percentile(problem, feature, end, scale) - _percentile(problem, feature, start, scale)
            )
    return Result(
        {**result.actions, name: action} if acted else result.actions,
        {**result.settled, name: settled},
        {**result.state, name: after},
        result.cost + weight * price,
        result.l1 + weight * d,
        result.distance + d,
        result.broken + tuple(key for key in broken if key not in lifted),
    )


def _finished(problem, result, row, lifted):
    broken = [
        ("constraint", index)
        for index, body in enumerate(problem.constraints)
        if ("constraint", index) not in lifted and holds(body, row, result.state)
    ]
    if problem.nonlinear:
        broken += [key for key in _needing_the_undefined(problem, row, result.state) if key not in lifted]
    charges = sum(
        max(0, _computed(problem, amount, row, result.state) or 0) if hasattr(amount, "terms") else amount
        for amount, body in problem.charges
        if holds(body, row, result.state)
    )
    return replace(result, cost=result.cost + charges, broken=result.broken + tuple(broken))


def apply(problem, row, actions, lifted=()):
    """Where `actions` lead. The problem's `actionable` and `max_changes` play no part."""
    result = Result()
    for feature in problem.features:
        demands = _demands(problem, feature, row, result.state)
        settled, unmet = _settle(problem, feature, row, result.state, demands)
        action, scale = actions.get(feature.name), width(problem, feature)
        result = _extended(problem, result, feature, row, settled, demands, action, scale, lifted)
        if feature.name in result.actions and action not in choices(problem, feature, row, lifted):
            unmet.append(("choice", feature.name))
        result = replace(result, broken=result.broken + tuple(key for key in unmet if key not in lifted))
    return _finished(problem, result, row, lifted)


def interventions(problem, row, lifted=(), **limits):
    """Every admissible intervention. `actionable=` and `max_changes=` replace the problem's own."""
    limits = {**problem.options, **limits}
    actionable, most = limits.get("actionable"), limits.get("max_changes")
    results = [Result()]
    for feature in problem.features:
        free = actionable is None or feature.name in actionable
        offered, scale = choices(problem, feature, row, lifted) if free else [], width(problem, feature)
        longer = []
        for result in results:
            demands = _demands(problem, feature, row, result.state)
            settled, unmet = _settle(problem, feature, row, result.state, demands)
            if unmet:
                continue
            actions = [] if len(result.actions) == most else [value for value in offered if value != settled]
            for action in [None, *actions]:
                longer.append(
                    _extended(problem, result, feature, row, settled, demands, action, scale, lifted)
                )
        results = [result for result in longer if result.admissible]
    finished = (_finished(problem, result, row, lifted) for result in results)
    return [result for result in finished if result.admissible]


def reaching(problem, row, target="yes", model=None, lifted=(), **limits):
    """The admissible interventions with the target: a label, or a predicate on the model's outcome."""
    accepts = target if callable(target) else lambda outcome: outcome == target
    results = interventions(problem, row, lifted, **limits)
    outcomes = (model or problem.predict)([result.state for result in results]) if results else []
    return [result for result, outcome in zip(results, outcomes, strict=True) if accepts(outcome)]


def rank(problem, result):
    """Cost, and then the stated tie-breaks."""
    return result.cost, result.l1 if problem.cost == "l0" else len(result.actions), result.distance


def cheapest(problem, row, target="yes", model=None, lifted=(), **limits):
    """The best counterfactual of a row that lacks the target; None if there is none."""
    results = reaching(problem, row, target, model, lifted, **limits)
    return min(results, key=lambda result: rank(problem, result), default=None)
