"""Seeded random problems, small enough for brute_force.py to try every intervention.

    problem = random_problem(seed)               # linear=True adds shifts and arithmetic across features
    explainer = problem.explainer()              # or problem.explainer(any_other_model)
    for row in problem.rows:                     # exact: Fractions, categories, and None for missing
        answer = explainer.counterfactual(problem.record(row), "yes", **problem.options)
        best = brute_force.cheapest(problem, row)           # None if there is none
        result = problem.replay(row, answer)                # the answer's actions, under brute force
        assert_cheapest(problem, row, answer, brute_force.reaching(problem, row))

`random_problem` also takes `shifts=True` (shifts by constants and old values, without other arithmetic),
`missing=False` (no missing value anywhere), `special=True` (special codes), `equations=True` (with `~`),
`data=True` or `False`, `cost=`, and `forms=`: any of FORMS.
Labels are "yes", "no" and at times "review". Most rows lack "yes": see `problem.predict([row])`.

For another kind of model, fit it on `X, y = problem.training_set()`, where categories are text and y is 1 for
"yes", and give brute force `model=problem.on_states(fitted.predict), target=1`.
"""

import random
from fractions import Fraction
from functools import partial

import brute_force
from exact_problem import Charge, Effect, Feature, Piece, Problem, Shift, Sum, Weight, usual_value

FORMS = "nonlinear", "proportional", "weights", "lever"
ORDER = ["<", "<=", ">", ">="]


class _Generator:
    def __init__(self, seed, linear, shifts, missing, special):
        self.rng, self.helpers = random.Random(seed), 0
        self.linear, self.shifts, self.missing, self.special = linear, shifts, missing, special

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *options):
        return self.rng.choice(options)

    def fraction(self, options):
        return Fraction(self.rng.choice(options.split()))

    def feature(self, name, has_data, number):
        feature = Feature(name, has_gaps=self.missing and self.chance(0.12))
        if not number and self.chance(0.4):
            feature.categories = tuple(self.rng.sample("pqrs", self.pick(2, 3, 3, 4)))
            feature.ordered = self.chance(0.45)
            feature.declared = feature.ordered or not has_data or self.chance(0.5)
        else:
            feature.step = step = self.fraction("1 1 1 1 2 5 0.5 0.1 0.25 1000")
            first = self.pick(0, 0, 0, 1, 7, -2)
            feature.grid = tuple(step * (first + count) for count in range(self.pick(3, 4, 5, 6)))
            if not has_data or self.chance(0.5):
                feature.range = feature.grid[0], feature.grid[-1] + self.pick(0, 0, 0, step / 2)
            feature.declared = not has_data or step not in (1, Fraction("0.1")) or self.chance(0.5)
        if (feature.ordered or not feature.categories) and self.chance(0.15):
            setattr(feature, self.pick("increasing", "decreasing"), True)
        feature.immutable = self.chance(0.04)
        feature.fillable = feature.has_gaps and self.chance(0.6)
        feature.weight = self.fraction("1 1 1 1 1 1 2 3 0.5 0.3 0 1000")
        if self.special and feature.grid and self.chance(0.7):
            self.add_codes(feature)
        return feature

    def add_codes(self, feature):
        """Codes below the usual values, far above them, next to them, or among them."""
        first, last, step = feature.grid[0], feature.grid[-1], feature.step
        places = [first - 7 * step, first - step, last + step, 999 * step, self.pick(*feature.grid[1:-1])]
        feature.special = tuple(self.rng.sample(places, self.pick(1, 2, 3)))
        feature.fillable = self.chance(0.7)

    def data(self, features):
        """Eight rows that show every category and every usual value."""
        columns = {}
        for feature in features:
            values = list(feature.categories or feature.grid)
            values += [usual_value(self.rng, feature) for _ in range(8 - len(values))]
            columns[feature.name] = self.rng.sample(values, 8)
        return [{name: values[line] for name, values in columns.items()} for line in range(8)]

    def row(self, features):
        row = {feature.name: usual_value(self.rng, feature) for feature in features}
        for feature in features:
            if feature.grid and not feature.lever and self.chance(0.1):
                step, grid = feature.step, feature.grid
                row[feature.name] = self.pick(
                    self.pick(*grid) + step * 2 / 5, grid[0] - step, grid[-1] + step
                )
        return row

    def threshold(self, feature):
        return self.pick(*feature.grid[1:], feature.grid[1]) - feature.step * self.fraction("0 0 0 0 0.5 0.2")

    def scaled(self, feature, other, reading):
        """A term in `other` of about the size of `feature`."""
        return feature.step / other.step * self.fraction("1 1 1 -1 2 0.5 -0.5"), reading, other.name

    def expression(self, feature, others):
        terms = tuple(self.scaled(feature, other, "now") for other in others)
        typical = sum(term[0] * self.pick(*other.grid) for term, other in zip(terms, others, strict=True))
        return Sum(self.threshold(feature) - typical, terms)

    def test(self, features, history, depth):
        feature = self.pick(*features)
        name = feature.name
        if depth < 2 and self.chance(0.12):
            self.helpers += 1
            helper = f"h{self.helpers}"
            return "helper", helper, [self.body(features, history, depth + 1) for _ in range(self.pick(1, 2))]
        if history and self.chance(0.2):
            return "changed", name
        if feature.has_gaps and self.chance(0.2):
            return "missing", name
        reading = "was" if history and self.chance(0.08) else "now"
        if feature.categories:
            if not feature.ordered or self.chance(0.3):
                return "category", reading, feature, self.pick("=", "=", "!="), self.pick(*feature.categories)
            op = self.pick(*ORDER)
            values = feature.categories[1:] if op in ("<", ">=") else feature.categories[:-1]
            return "category", reading, feature, op, self.pick(*values)
        op, right = self.pick(*ORDER, *ORDER, "=", "!="), Sum(self.threshold(feature))
        others = [other for other in features if other.grid and other is not feature]
        if history and self.chance(0.15):
            reading, right = "change", Sum(feature.step * self.fraction("0 1 -1 2 -2 1.5"))
        elif self.linear and others and self.chance(0.3):
            right = self.expression(feature, [self.pick(*others)])
        return "number", Sum(terms=((1, reading, name),)), op, right

    def body(self, features, history=True, depth=0, sizes=(1, 1, 2)):
        """Tests that mostly read different features, so that few bodies contradict themselves."""
        chosen = self.rng.sample(features, min(self.pick(*sizes), len(features)))
        scopes = [features if self.chance(0.7 if self.linear else 0.25) else [one] for one in chosen]
        tests = [self.test(scope, history, depth) for scope in scopes]
        return [("not", test) if self.chance(0.4 if test[0] == "helper" else 0.1) else test for test in tests]

    def effect(self, feature, causes):
        body = self.body(causes)
        if feature.categories:
            op = self.pick("=", *ORDER) if feature.ordered else "="
            values = {">": feature.categories[:-1], "<": feature.categories[1:]}.get(op, feature.categories)
            return Effect(feature.name, op, self.pick(*values), body)
        value, numbers = Sum(self.threshold(feature)), [cause for cause in causes if cause.grid]
        if self.linear and numbers and self.chance(0.5):
            value = self.expression(feature, self.rng.sample(numbers, self.pick(1, min(2, len(numbers)))))
            body = self.pick(body, [])
        elif self.chance(0.15):
            value = Sum(feature.step * self.fraction("1 -1 2 0 0.5"), ((1, "was", feature.name),))
        elif self.chance(0.05):
            body = []
        return Effect(feature.name, self.pick("=", *ORDER), value, body)

    def pieces(self, feature, causes):
        """An equation in two pieces. Without arithmetic across features, they read old values."""
        split, cause = self.test(causes, False, 2), self.pick(*[cause for cause in causes if cause.grid])
        reading = "now" if self.linear else "was"
        for body in [split], [split[1] if split[0] == "not" else ("not", split)]:
            constant, ((factor, _, name),) = self.expression(feature, [cause])
            yield Effect(feature.name, "=", Sum(constant, ((factor, reading, name),)), body)

    def shift(self, feature, causes):
        numbers = [cause for cause in causes if cause.grid]
        if numbers and self.chance(0.15):
            amount = Sum(terms=(self.scaled(feature, self.pick(*numbers), "was"),))
            return Shift(feature.name, amount, [("changed", self.pick(*causes).name)])
        if numbers and self.linear and self.chance(0.6):
            amount = Sum(terms=(self.scaled(feature, self.pick(*numbers), "change"),))
            return Shift(feature.name, amount, self.body(causes) if self.chance(0.25) else [])
        return Shift(feature.name, Sum(feature.step * self.fraction("1 -1 2 -2 1.5 -0.5")), self.body(causes))

    def partition(self, causes, depth=0):
        """Bodies of which exactly one holds: the leaves of a small decision tree."""
        if depth == 2 or self.chance(0.25 + 0.35 * depth):
            return [[]]
        split = self.test(causes, self.chance(0.3), 1)
        sides = split, ("not", split)
        return [[side, *rest] for side in sides for rest in self.partition(causes, depth + 1)]

    def equation(self, feature, causes):
        """The pieces of a structural equation, which at times leave some states out."""
        numbers, bodies = [cause for cause in causes if cause.grid], self.partition(causes)
        if len(bodies) > 1 and self.chance(0.25):
            bodies.remove(self.pick(*bodies))
        for body in bodies:
            read = self.rng.sample(numbers, min(self.pick(0, 1, 1, 2), len(numbers)))
            constant, terms = self.expression(feature, read)
            reading = self.pick(*["now"] * 6, "was", "change") if self.linear else "was"
            yield Piece(feature.name, Sum(constant, tuple((k, reading, name) for k, _, name in terms)), body)

    def add_equations(self, problem):
        features = problem.features
        numbers = [place for place, feature in enumerate(features) if place and feature.grid]
        for place in self.rng.sample(numbers, min(self.pick(1, 1, 2), len(numbers))):
            name = features[place].name
            problem.effects = [e for e in problem.effects if (e.feature, e.op) != (name, "=")]
            problem.pieces += self.equation(features[place], features[:place])

    def operation(self, numbers, depth=0):
        """A function and its arguments, which count some of these features in steps."""

        def argument():
            if not depth and self.chance(0.12):
                return Sum(terms=((1, *self.operation(numbers, 1)),))
            chosen = self.rng.sample(numbers, min(self.pick(1, 1, 1, 2), len(numbers)))
            terms = [(1 / f.step, self.pick(*["now"] * 7, "was", "change"), f.name) for f in chosen]
            return Sum(self.fraction("0 0 0 1 1 3 -2"), tuple(terms))

        function = self.pick("*", "*", "/", "/", "/", "**", "**", "min", "max", "abs", "log", "exp", "sqrt")
        if function == "**":
            return function, (argument(), Sum(self.fraction("2 2 3 -1 0.5")))
        if function == "exp":
            return function, (Sum(terms=((1, "min", (argument(), Sum(Fraction(2)))),)),)
        return function, (argument(), argument()) if function in ("*", "/", "min", "max") else (argument(),)

    def curve(self, feature, numbers):
        """A nonlinear expression that comes near the usual values of `feature`."""
        terms = ((feature.step * self.fraction("1 1 -1 2 0.5"), *self.operation(numbers)),)
        if self.chance(0.25):
            terms += (self.scaled(feature, self.pick(*numbers), "now"),)
        state = {each.name: self.pick(*each.grid) for each in numbers}
        typical = brute_force.total(Sum(terms=terms), state, state) or 0
        return Sum(self.threshold(feature) - round(typical / feature.step) * feature.step, terms)

    def add_nonlinear(self, problem):
        """An effect, a shift, an equation, a constraint or a charge, with a nonlinear head or test."""
        numbers = [feature for feature in problem.features if feature.grid]
        feature = self.pick(*numbers[1:])
        name, causes = feature.name, problem.features[: problem.features.index(feature)]
        read = [cause for cause in causes if cause.grid]
        value, body = self.curve(feature, read), self.body(causes) if self.chance(0.3) else []
        test = (
            "number",
            self.curve(feature, read),
            self.pick(*ORDER, *ORDER, "="),
            Sum(self.threshold(feature)),
        )
        test = ("not", test) if self.chance(0.15) else test
        has_pieces = any(piece.feature == name for piece in problem.pieces)
        match self.pick("effect", "effect", "equation", "shift", "constraint", "condition", "charge"):
            case "equation" if not has_pieces:
                problem.effects = [e for e in problem.effects if (e.feature, e.op) != (name, "=")]
                problem.pieces.append(Piece(name, value, body))
            case "shift":
                amount = value._replace(constant=Fraction(0))
                problem.shifts.append(Shift(name, amount, [("changed", self.pick(*causes).name)]))
            case "constraint":
                own = "number", Sum(terms=((1, "now", name),)), self.pick(*ORDER), value
                problem.constraints.append([*body, self.pick(own, test)])
            case "condition":
                bound = Sum(self.threshold(feature))
                problem.effects.append(Effect(name, self.pick(*ORDER), bound, [*body, test]))
            case "charge":
                amount = Sum(terms=((self.fraction("0.1 0.5"), *self.operation(numbers)),))
                problem.charges.append(Charge(amount, [("changed", self.pick(*numbers).name)]))
            case _:
                op = self.pick(*ORDER, *["="] * (0 if has_pieces else 6))
                problem.effects.append(Effect(name, op, value, body))

    def add_proportional_charge(self, problem):
        for feature in [f for f in self.rng.sample(problem.features, 2) if f.grid][:1]:
            factor = self.fraction("0.1 0.25 1 -0.2") / feature.step
            term = factor, self.pick("change", "change", "now"), feature.name
            body = self.body(problem.features) if self.chance(0.4) else []
            problem.charges.append(Charge(Sum(self.fraction("0 0 0.1 -0.25"), (term,)), body))

    def old_test(self, feature):
        if feature.categories:
            return "category", "was", feature, self.pick("=", "!="), self.pick(*feature.categories)
        return (
            "number",
            Sum(terms=((1, "was", feature.name),)),
            self.pick(*ORDER),
            Sum(self.threshold(feature)),
        )

    def add_weights(self, problem):
        for _ in range(self.pick(1, 2, 3, 4)):
            feature = self.pick(*problem.features)
            direction = self.pick("<", ">", None) if feature.grid or feature.ordered else None
            body = [] if direction and self.chance(0.6) else [self.old_test(self.pick(*problem.features))]
            problem.weights.append(Weight(feature.name, self.fraction("0 0.2 0.5 2 3 10"), direction, body))

    def lever(self):
        step = self.fraction("1 1 2 0.5")
        grid = tuple(step * count for count in range(self.pick(0, 0, -1), 3))
        return Feature("w", grid=grid, step=step, range=(grid[0], grid[-1]), lever=True)

    def add_lever_effect(self, problem):
        lever, feature = problem.features[0], self.pick(*problem.features[1:])
        if feature.grid and self.linear:
            problem.shifts.append(Shift(feature.name, Sum(terms=(self.scaled(feature, lever, "now"),)), []))
        elif not any(piece.feature == feature.name for piece in problem.pieces):
            problem.effects.append(self.effect(feature, [lever]))

    def add_rules(self, problem):
        features = problem.features
        for _ in range(self.pick(0, 1, 2, 2, 3, 3, 4) if not self.linear else self.pick(0, 1, 1, 2)):
            place = self.rng.randrange(1, len(features))
            problem.effects.append(self.effect(features[place], features[:place]))
        shiftable = [place for place, feature in enumerate(features) if place and feature.grid]
        for _ in range(self.pick(0, 1, 1, 2, 3) if (self.linear or self.shifts) and shiftable else 0):
            place = self.pick(*shiftable)
            problem.shifts.append(self.shift(features[place], features[:place]))
        numbers = [place for place, feature in enumerate(features) if feature.grid]
        if len(numbers) > 1 and self.chance(0.15):
            place = self.pick(*numbers[1:])
            problem.effects += self.pieces(features[place], features[:place])
        for name in sorted({rule.feature for rule in problem.effects + problem.shifts}):
            problem.feature(name).indirect = self.chance(0.2)
        problem.constraints = [
            self.body(features, sizes=(1, 2, 2, 2)) for _ in range(self.pick(0, 0, 1, 1, 2))
        ]
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            problem.charges.append(Charge(self.fraction("0.1 0.25 0.5 1 2 0"), self.body(features)))

    def add_model(self, problem):
        """A decision list that leans on what effects change, and gives "yes" to some rows only."""
        rules = problem.effects + problem.shifts + problem.pieces
        affected = [problem.feature(rule.feature) for rule in rules]
        columns = [feature for feature in problem.features if not feature.lever]
        sample = [self.row(problem.features) for _ in range(20)]
        for _ in range(30):
            problem.otherwise, label = self.pick(("no", "yes"), ("no", "yes"), ("yes", "no"))
            problem.decisions = [
                (label, self.body(columns, False, sizes=(1, 2, 2))) for _ in range(self.pick(1, 2, 3))
            ]
            for _, body in problem.decisions:
                if affected and self.chance(0.6):
                    body[0] = self.test([self.pick(*affected)], False, 0)
            if self.chance(0.15):
                problem.decisions.insert(0, ("review", self.body(columns, False, sizes=(2,))))
            if 2 <= problem.predict(sample).count("yes") <= 10:
                return

    def add_rows(self, problem):
        """Four rows. Those that have "yes" or break a rule are made rare, not impossible."""
        while len(problem.rows) < 4:
            row = self.row(problem.features)
            odd = brute_force.exceptions(problem, row) or not brute_force.apply(problem, row, {}).admissible
            if self.chance((0.15 if problem.predict([row]) == ["yes"] else 1) * (0.3 if odd else 1)):
                problem.rows.append(row)

    def problem(self, data, cost, equations, forms):
        has_data = self.chance(0.4) if data is None else data
        names = self.rng.sample("abcd", self.pick(2, 3, 3, 3, 4))
        features = [self.feature(name, has_data, self.linear and name in names[-2:]) for name in names]
        if "lever" in forms:
            features, names = [self.lever(), *features[-3:]], names[-3:]
        cost = cost or self.pick("l1", "l1", "l0", "l2", "mad" if has_data else "l1")
        problem = Problem(
            features, sorted(names), cost, self.data(features) if has_data else None, self.linear
        )
        self.add_rules(problem)
        if equations:
            self.add_equations(problem)
        problem.nonlinear = "nonlinear" in forms
        for _ in range(self.pick(1, 1, 2) if problem.nonlinear else 0):
            self.add_nonlinear(problem)
        if "proportional" in forms:
            self.add_proportional_charge(problem)
        if "weights" in forms:
            self.add_weights(problem)
        if "lever" in forms:
            self.add_lever_effect(problem)
        self.add_model(problem)
        self.add_rows(problem)
        if self.chance(0.15):
            problem.options["max_changes"] = self.pick(1, 1, 2)
        if self.chance(0.12):
            problem.options["actionable"] = self.rng.sample(names, len(names) - 1)
        return problem


def random_problem(
    seed,
    *,
    linear=False,
    shifts=False,
    missing=True,
    special=False,
    equations=False,
    data=None,
    cost=None,
    forms=(),
):
    """A problem whose first row's answer sets off an effect is always taken; duller ones only at times."""
    make = _Generator(seed, linear or "nonlinear" in forms, shifts, missing, special)
    while True:
        problem = make.problem(data, cost, equations, forms)
        row = problem.rows[0]
        best = brute_force.cheapest(problem, row)
        if make.chance(0.03 if best is None else 0.1 if best.settled == row else 1):
            return problem


def shown(problem, row, answer, *more):
    """What it takes to reproduce a failure."""
    told = f"{answer.status}, cost {answer.cost}, at least {answer.lower_bound}\n{answer.changes}"
    return "\n".join(map(str, [problem, problem.record(row), told, *more]))


def checked(problem, row, answer, allowed):
    """The answer under brute force, which must be among `allowed` and report its true state and cost."""
    result = problem.replay(row, answer)
    assert result in allowed, shown(problem, row, answer, result)
    state = brute_force.exact(problem, answer.state)
    assert brute_force.is_close(state, {name: result.state[name] for name in problem.columns}), shown(
        problem, row, answer, result
    )
    assert abs(answer.cost - result.cost) < 1e-6, shown(problem, row, answer, result)
    return result


def assert_cheapest(problem, row, answer, allowed):
    """The answer is the cheapest of `allowed` by the stated ties, or rightly says that there is none."""
    if not allowed:
        assert (answer.status, answer.state) == ("infeasible", None), shown(problem, row, answer)
        return
    rank = partial(brute_force.rank, problem)
    best = min(allowed, key=rank)
    failure = partial(shown, problem, row, answer, best)
    assert answer.state is not None, failure()
    result = checked(problem, row, answer, allowed)
    assert answer.lower_bound <= best.cost + 1e-5, failure()
    assert (answer.status, rank(result)) == ("optimal", rank(best)), failure()


def assert_extremes(problem, row, explainer, allowed, limits):
    """Each ordered feature is taken as far as any `allowed` result takes it, at the least cost."""
    for feature in problem.features:
        if row[feature.name] is None or (feature.categories and not feature.ordered):
            continue
        own = brute_force.place(feature, row[feature.name])
        for aim, sign in ("maximize", 1), ("minimize", -1):
            gains = [
                sign * (brute_force.place(feature, result.state[feature.name]) - own) for result in allowed
            ]
            most = max(gains, default=0)
            furthest = [result for result, gain in zip(allowed, gains, strict=True) if gain == most > 0]
            print(aim, feature.name, limits)
            answer = explainer.semifactual(problem.record(row), **{aim: feature.name}, **limits)
            assert_cheapest(problem, row, answer, furthest)
