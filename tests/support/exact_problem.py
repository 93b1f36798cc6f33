"""A small problem in exact fractions, as brute_force.py reads it and as c3g is given it.

`model_text`, `rules_text`, `frame(states)` and `data_frame` are what c3g is given; `str(problem)` shows them.
`statements` maps the keys of brute_force.py to their text, and `line_of(key)` to a line.
`features` come causes first, and `columns` in another order.
"""

import random
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import brute_force
import numpy as np
import pandas as pd

import c3g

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
    lever: bool = False  # then it is no column, and every row has it at 0
    special: tuple = ()  # codes that are not amounts


class Sum(NamedTuple):
    constant: Fraction = Fraction(0)
    terms: tuple = ()  # (factor, "now" or "was" or "change", name), or (factor, a function, its Sums)


class Effect(NamedTuple):
    feature: str
    op: str
    value: object  # a Sum or a category
    body: list


class Shift(NamedTuple):
    feature: str
    amount: Sum
    body: list


class Piece(NamedTuple):
    """`feature ~ value :- body.`"""

    feature: str
    value: Sum
    body: list


class Charge(NamedTuple):
    amount: Fraction | Sum
    body: list


class Weight(NamedTuple):
    feature: str
    weight: Fraction
    direction: str | None  # "<" or ">"
    body: list  # on old values


def written(value):
    if isinstance(value, str):
        return f'"{value}"'
    if not isinstance(value, Sum):
        return f"{float(value):.12g}"
    parts = [_term_text(*term) for term in value.terms]
    parts += [written(value.constant)] if value.constant or not parts else []
    return " + ".join(parts).replace("+ -", "- ")


def _term_text(factor, reading, name):
    if reading in brute_force.READINGS:
        text = name if reading == "now" else f"{reading}({name})"
    elif reading.isalpha():
        text = f"{reading}({', '.join(map(written, name))})"
    else:
        text = f"(({written(name[0])}) {reading} ({written(name[1])}))"
    return text if factor == 1 else f"{written(factor)} * {text}"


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


def _weight_body(rule):
    change = Sum(terms=((1, "change", rule.feature),))
    return [*[("number", change, rule.direction, Sum())] * bool(rule.direction), *rule.body]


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
    nonlinear: bool = False
    rows: list = field(default_factory=list)
    decisions: list = field(default_factory=list)  # (label, body); the first that holds wins
    otherwise: str = "no"
    effects: list = field(default_factory=list)
    shifts: list = field(default_factory=list)
    pieces: list = field(default_factory=list)  # of structural equations
    constraints: list = field(default_factory=list)
    charges: list = field(default_factory=list)
    weights: list = field(default_factory=list)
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
            if f.lever:
                said["range", f.name] = f"lever({f.name}, {written(f.range[0])}, {written(f.range[1])})."
            elif f.range:
                said["range", f.name] = f"range({f.name}, {written(f.range[0])}, {written(f.range[1])})."
            if f.declared and f.categories:
                said["categories", f.name] = _categories_text(f)
            elif f.declared:
                said["step", f.name] = f"step({f.name}, {written(f.step)})."
            if f.special:
                said["special", f.name] = f"special({f.name}, ({', '.join(map(written, f.special))}))."
            if f.weight != 1:
                said["weight", f.name] = f"weight({f.name}, {written(f.weight)})."
            said.update({(flag, f.name): f"{flag}({f.name})." for flag in FLAGS if getattr(f, flag)})
        rules = {
            "effect": [(f"{e.feature} {e.op} {written(e.value)}", e.body) for e in self.effects],
            "shift": [(f"{s.feature} += {written(s.amount)}", s.body) for s in self.shifts],
            "piece": [(f"{p.feature} ~ {written(p.value)}", p.body) for p in self.pieces],
            "constraint": [("", body) for body in self.constraints],
            "charge": [(f"cost({written(c.amount)})", c.body) for c in self.charges],
            "weight": [(f"weight({w.feature}, {written(w.weight)})", _weight_body(w)) for w in self.weights],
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
        dtypes = {name: dtypes[name] for name in self.columns}
        return pd.DataFrame([self.record(state) for state in states], columns=self.columns).astype(dtypes)

    @property
    def data_frame(self):
        return None if self.data is None else self.frame(self.data)

    def explainer(self, model=None):
        model = c3g.RuleModel.parse(self.model_text) if model is None else model
        return c3g.Explainer(model, self.data_frame, rules=c3g.Rules.parse(self.rules_text), cost=self.cost)

    def replay(self, row, answer, lifted=()):
        changes = answer.changes
        acted = changes[changes.kind == "direct"]
        actions = brute_force.exact(self, dict(zip(acted.feature, acted.after, strict=True)))
        return brute_force.apply(self, row, actions, lifted)

    def training_set(self, size=200, noise=0.05):
        rng = random.Random(self.model_text)
        states = [{f.name: usual_value(rng, f) for f in self.features} for _ in range(size)]
        labels = [(label == "yes") != (rng.random() < noise) for label in self.predict(states)]
        labels[:2] = False, True
        return self.frame(states), np.array(labels, dtype=int)

    def on_states(self, predict):
        """A function of a DataFrame as a model for brute force."""
        return lambda states: list(predict(self.frame(states)))

    def __str__(self):
        data = None if self.data is None else self.data_frame.to_dict("list")
        return f"{self.model_text}\n---\n{self.rules_text}\n---\ncost={self.cost} {self.options} data={data}"


def usual_value(rng, feature):
    if feature.lever:
        return Fraction(0)
    if feature.special and rng.random() < 0.35:
        return rng.choice(feature.special)
    return None if feature.has_gaps and rng.random() < 0.3 else rng.choice(feature.categories or feature.grid)
