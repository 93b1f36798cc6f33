"""Seeded random problems, small enough for brute_force.py to try every intervention.

    problem = random_problem(seed)               # linear=True adds shifts and arithmetic across features
    explainer = problem.explainer()              # or problem.explainer(any_other_model)
    for row in problem.rows:                     # exact: Fractions, categories, and None for missing
        answer = explainer.counterfactual(problem.record(row), "yes", **problem.options)
        best = brute_force.cheapest(problem, row)           # None if there is none
        result = problem.replay(row, answer)                # the answer's actions, under brute force
        assert_cheapest(problem, row, answer, brute_force.reaching(problem, row))

`random_problem` also takes `missing=False` (no missing value anywhere), `data=True` or `False`, and `cost=`.
Labels are "yes", "no" and at times "review". Most rows lack "yes": see `problem.predict([row])`.

For another kind of model, fit it on `X, y = problem.training_set()`, where categories are text and y is 1 for
"yes", and give brute force `model=problem.on_states(fitted.predict), target=1`.

`problem.model_text`, `.rules_text`, `.frame(states)` and `.data_frame` are what c3g is given; `str(problem)`
shows them. `problem.statements` maps the keys of brute_force.py to their text, and `.line_of(key)` to a line.
`problem.features` come causes first, and `problem.columns` in another order.
"""

import random
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import brute_force
import numpy as np
import pandas as pd

import c3g

ORDER = ["<", "<=", ">", ">="]
FLAGS = ["immutable", "indirect", "increasing", "decreasing", "fillable"]


@dataclass
class Feature:
    name: str
    categories: tuple = ()
    ordered: bool = False
    grid: tuple = ()  # a number's usual values
    step: Fraction = Fraction(1)
    range: tuple | None = None
    declared: bool = True  # whether the rules state the step or the categories, which data can show instead
    immutable: bool = False
    indirect: bool = False
    increasing: bool = False
    decreasing: bool = False
    fillable: bool = False
    weight: Fraction = Fraction(1)
    has_gaps: bool = False


class Sum(NamedTuple):
    constant: Fraction = Fraction(0)
    terms: tuple = ()  # (factor, "now" or "was" or "change", name)


class Effect(NamedTuple):
    feature: str
    op: str
    value: object  # a Sum or a category
    body: list


class Shift(NamedTuple):
    feature: str
    amount: Sum
    body: list


class Charge(NamedTuple):
    amount: Fraction
    body: list


def written(value):
    if isinstance(value, str):
        return f'"{value}"'
    if not isinstance(value, Sum):
        return f"{float(value):.12g}"
    parts = [_term_text(*term) for term in value.terms]
    parts += [written(value.constant)] if value.constant or not parts else []
    return " + ".join(parts).replace("+ -", "- ")


def _term_text(factor, reading, name):
    return ("" if factor == 1 else f"{written(factor)} * ") + (
        name if reading == "now" else f"{reading}({name})"
    )


def _test_text(test, helpers):
    match test:
        case ("not", inner):
            return f"not {_test_text(inner, helpers)}"
        case ("helper", name, bodies):
            helpers[name] = " ".join(_rule_text(name, body, helpers) for body in bodies)
            return name
        case ("number", left, op, right):
            return f"{written(left)} {op} {written(right)}"
        case ("category", reading, feature, op, value):
            return f"{_term_text(1, reading, feature.name)} {op} {written(value)}"
    return f"{test[0]}({test[1]})"


def _rule_text(head, body, helpers):
    tests = ", ".join(_test_text(test, helpers) for test in body)
    return f"{head} :- {tests}.".strip() if body else f"{head}."


def _categories_text(feature):
    listed = ", ".join(map(written, feature.categories))
    return f"{'ordered' if feature.ordered else 'categories'}({feature.name}, ({listed}))."


@dataclass
class Problem:
    features: list
    columns: list
    cost: str
    data: list | None = None
    linear: bool = False
    rows: list = field(default_factory=list)
    decisions: list = field(default_factory=list)  # (label, body); the first that holds wins
    otherwise: str = "no"
    effects: list = field(default_factory=list)
    shifts: list = field(default_factory=list)
    constraints: list = field(default_factory=list)
    charges: list = field(default_factory=list)
    options: dict = field(default_factory=dict)  # actionable and max_changes

    def feature(self, name):
        return next(feature for feature in self.features if feature.name == name)

    def predict(self, states):
        return [
            next((label for label, body in self.decisions if brute_force.holds(body, s, s)), self.otherwise)
            for s in states
        ]

    @property
    def model_text(self):
        helpers = {}
        rules = [_rule_text(f'label("{label}")', body, helpers) for label, body in self.decisions]
        orders = [_categories_text(feature) for feature in self.features if feature.ordered]
        return "\n".join([*orders, *rules, *helpers.values(), f'otherwise("{self.otherwise}").'])

    @property
    def statements(self):
        said, helpers = {}, {}
        for f in self.features:
            if f.range:
                said["range", f.name] = f"range({f.name}, {written(f.range[0])}, {written(f.range[1])})."
            if f.declared and f.categories:
                said["categories", f.name] = _categories_text(f)
            elif f.declared:
                said["step", f.name] = f"step({f.name}, {written(f.step)})."
            if f.weight != 1:
                said["weight", f.name] = f"weight({f.name}, {written(f.weight)})."
            said.update({(flag, f.name): f"{flag}({f.name})." for flag in FLAGS if getattr(f, flag)})
        rules = {
            "effect": [(f"{e.feature} {e.op} {written(e.value)}", e.body) for e in self.effects],
            "shift": [(f"{s.feature} += {written(s.amount)}", s.body) for s in self.shifts],
            "constraint": [("", body) for body in self.constraints],
            "charge": [(f"cost({written(c.amount)})", c.body) for c in self.charges],
        }
        for kind, listed in rules.items():
            said.update({(kind, index): _rule_text(*rule, helpers) for index, rule in enumerate(listed)})
        return said | {("helper", name): text for name, text in helpers.items()}

    @property
    def rules_text(self):
        return "\n".join(self.statements.values())

    def line_of(self, key):
        return list(self.statements).index(key) + 1

    def record(self, state):
        def plain(value):
            return float(value) if isinstance(value, Fraction) else np.nan if value is None else value

        return {name: plain(state[name]) for name in self.columns if name in state}

    def frame(self, states):
        dtypes = {feature.name: object if feature.categories else float for feature in self.features}
        return pd.DataFrame([self.record(state) for state in states], columns=self.columns).astype(dtypes)

    @property
    def data_frame(self):
        return None if self.data is None else self.frame(self.data)

    def explainer(self, model=None):
        model = c3g.RuleModel.parse(self.model_text) if model is None else model
        return c3g.Explainer(model, self.data_frame, rules=c3g.Rules.parse(self.rules_text), cost=self.cost)

    def replay(self, row, answer, lifted=()):
        changes = answer.changes
        acted = changes.feature[changes.kind == "direct"]
        actions = brute_force.exact(self, {name: answer.state[name] for name in acted})
        return brute_force.apply(self, row, actions, lifted)

    def training_set(self, size=200, noise=0.05):
        rng = random.Random(self.model_text)
        states = [{f.name: _usual_value(rng, f) for f in self.features} for _ in range(size)]
        labels = [(label == "yes") != (rng.random() < noise) for label in self.predict(states)]
        labels[:2] = False, True
        return self.frame(states), np.array(labels, dtype=int)

    def on_states(self, predict):
        """A function of a DataFrame as a model for brute force."""
        return lambda states: list(predict(self.frame(states)))

    def __str__(self):
        data = None if self.data is None else self.data_frame.to_dict("list")
        return f"{self.model_text}\n---\n{self.rules_text}\n---\ncost={self.cost} {self.options} data={data}"


def _usual_value(rng, feature):
    return None if feature.has_gaps and rng.random() < 0.3 else rng.choice(feature.categories or feature.grid)


class _Generator:
    def __init__(self, seed, linear, missing):
        self.rng, self.linear, self.missing, self.helpers = random.Random(seed), linear, missing, 0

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
        return feature

    def data(self, features):
        """Eight rows that show every category and every usual value."""
        columns = {}
        for feature in features:
            values = list(feature.categories or feature.grid)
            values += [_usual_value(self.rng, feature) for _ in range(8 - len(values))]
            columns[feature.name] = self.rng.sample(values, 8)
        return [{name: values[line] for name, values in columns.items()} for line in range(8)]

    def row(self, features):
        row = {feature.name: _usual_value(self.rng, feature) for feature in features}
        for feature in features:
            if feature.grid and self.chance(0.1):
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

    def shift(self, feature, causes):
        numbers = [cause for cause in causes if cause.grid]
        if numbers and self.chance(0.6):
            amount = Sum(terms=(self.scaled(feature, self.pick(*numbers), "change"),))
            return Shift(feature.name, amount, self.body(causes) if self.chance(0.25) else [])
        return Shift(feature.name, Sum(feature.step * self.fraction("1 -1 2 -2 1.5 -0.5")), self.body(causes))

    def add_rules(self, problem):
        features = problem.features
        for _ in range(self.pick(0, 1, 2, 2, 3, 3, 4) if not self.linear else self.pick(0, 1, 1, 2)):
            place = self.rng.randrange(1, len(features))
            problem.effects.append(self.effect(features[place], features[:place]))
        for _ in range(self.pick(0, 1, 1, 2) if self.linear else 0):
            place = self.pick(*[place for place, feature in enumerate(features) if place and feature.grid])
            problem.shifts.append(self.shift(features[place], features[:place]))
        for name in sorted({rule.feature for rule in problem.effects + problem.shifts}):
            problem.feature(name).indirect = self.chance(0.2)
        problem.constraints = [
            self.body(features, sizes=(1, 2, 2, 2)) for _ in range(self.pick(0, 0, 1, 1, 2))
        ]
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            problem.charges.append(Charge(self.fraction("0.1 0.25 0.5 1 2 0"), self.body(features)))

    def add_model(self, problem):
        """A decision list that leans on what effects change, and gives "yes" to some rows only."""
        affected = [problem.feature(rule.feature) for rule in problem.effects + problem.shifts]
        sample = [self.row(problem.features) for _ in range(20)]
        for _ in range(30):
            problem.otherwise, label = self.pick(("no", "yes"), ("no", "yes"), ("yes", "no"))
            problem.decisions = [
                (label, self.body(problem.features, False, sizes=(1, 2, 2)))
                for _ in range(self.pick(1, 2, 3))
            ]
            for _, body in problem.decisions:
                if affected and self.chance(0.6):
                    body[0] = self.test([self.pick(*affected)], False, 0)
            if self.chance(0.15):
                problem.decisions.insert(0, ("review", self.body(problem.features, False, sizes=(2,))))
            if 2 <= problem.predict(sample).count("yes") <= 10:
                return

    def add_rows(self, problem):
        """Four rows. Those that have "yes" or break a rule are made rare, not impossible."""
        while len(problem.rows) < 4:
            row = self.row(problem.features)
            odd = brute_force.exceptions(problem, row) or not brute_force.apply(problem, row, {}).admissible
            if self.chance((0.15 if problem.predict([row]) == ["yes"] else 1) * (0.3 if odd else 1)):
                problem.rows.append(row)

    def problem(self, data, cost):
        has_data = self.chance(0.4) if data is None else data
        names = self.rng.sample("abcd", self.pick(2, 3, 3, 3, 4))
        features = [self.feature(name, has_data, self.linear and name in names[-2:]) for name in names]
        cost = cost or self.pick("l1", "l1", "l0", "l2", "mad" if has_data else "l1")
        problem = Problem(
            features, sorted(names), cost, self.data(features) if has_data else None, self.linear
        )
        self.add_rules(problem)
        self.add_model(problem)
        self.add_rows(problem)
        if self.chance(0.15):
            problem.options["max_changes"] = self.pick(1, 1, 2)
        if self.chance(0.12):
            problem.options["actionable"] = self.rng.sample(names, len(names) - 1)
        return problem


def random_problem(seed, *, linear=False, missing=True, data=None, cost=None):
    """A problem whose first row's answer sets off an effect is always taken; duller ones only at times."""
    make = _Generator(seed, linear, missing)
    while True:
        problem = make.problem(data, cost)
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
    assert brute_force.exact(problem, answer.state) == result.state, shown(problem, row, answer, result)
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
    if answer.status == "feasible" and problem.linear and problem.cost == "l2":
        return  # a quadratic cost over coupled numbers needs no proof
    assert (answer.status, rank(result)) == ("optimal", rank(best)), failure()
