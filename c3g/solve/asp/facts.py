"""The causal and the model as facts for the encodings in `asp/`. No user's text reaches clingo."""

from __future__ import annotations

import random
from collections.abc import Iterable
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np

from c3g.causal.effects import shares_gap
from c3g.causal.model import codes_passing
from c3g.language.formulas import (
    MIRRORED,
    TRUE,
    AllOf,
    AnyOf,
    AtLeast,
    Changed,
    Compare,
    Formula,
    Helper,
    Missing,
    Not,
    Operator,
    Relation,
    Sum,
    Term,
    reads,
    walk,
)
from c3g.language.ground import Effect, Source
from c3g.models.forms import DecisionList
from c3g.solve.asp.cells import Axis, Point, constant, own_value
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Aim, Query


class Shape(NamedTuple):
    """What a question adds to the facts. Questions of one shape share a ground program."""

    max_changes: int | None
    aim: Aim
    subject: int | None
    earlier: int  # room for this many earlier answers

    @classmethod
    def of(cls, question: Query) -> Shape:
        return cls(question.max_changes, question.aim, question.subject, -(-len(question.avoid) // 8) * 8)


class Facts:
    """A feature is named by its position in the causal model. `tests` are more formulas to evaluate."""

    def __init__(self, problem: BoundModel, shape: Shape, tests: Iterable[Formula] = ()) -> None:
        self.causal = causal = problem.causal
        self.shape = shape
        self.positions = problem.relevant_with(shape.subject)
        self.axes = {position: Axis(causal, position) for position in self.positions}
        self.lines: list[str] = []
        self.formulas: dict[Formula, int] = {}  # each one's number
        self.row_tests: dict[int, Formula] = {}
        self.statements: dict[Source, int] = {}  # of the constraints
        self.twins: dict[int, int] = {}  # an effect on a number -> the one that keeps a row's gap instead
        self._numbers = count()
        self._shared: dict[tuple[object, ...], int] = {}

        form = problem.form
        decisions = [(d.body, d.label) for d in form.decisions] if isinstance(form, DecisionList) else []
        for formula in walk([TRUE, *causal.bodies, *(body for body, _ in decisions), *tests]):
            self.formulas[formula] = self._formula(formula)
        if isinstance(form, DecisionList):
            labels = {label: number for number, label in enumerate(form.labels)}
            for place, (body, label) in enumerate([*decisions, (TRUE, form.otherwise)], start=1):
                self.add("decision", place, self.formulas[body], labels[label])
        for constraint in causal.rules.constraints:
            statement = self.statements.setdefault(constraint.source, len(self.statements))
            self.add("constraint", statement, self.formulas[constraint.body])
        for number, effect in enumerate(causal.rules.effects):
            self._effect(number, effect)
        self._question(shape)
        for position in self.positions:
            self._feature(position)

    def add(self, predicate: str, *arguments: object) -> None:
        self.lines.append(f"{predicate}({','.join(map(str, arguments))}).")

    def _formula(self, formula: Formula) -> int:
        match formula:
            case Not():
                return self._node("negation", self.formulas[formula.part])
            case AllOf():
                return self._joined("all_of", [self.formulas[part] for part in formula.parts])
            case AnyOf() | Helper():
                return self._joined("any_of", [self.formulas[part] for part in formula.parts])
            case AtLeast():
                number = next(self._numbers)
                self.add("at_least", number, formula.bound)
                for place, (weight, part) in enumerate(zip(formula.weights, formula.parts, strict=True)):
                    self.add("counts", number, place, self.formulas[part], weight)
                return number
        if all(was for _, was in reads([formula])):
            return self._row_test(formula)
        return self._test(formula)

    def _test(self, test: Compare | Missing | Changed | Relation) -> int:
        if isinstance(test, Relation):
            return self._relation(test)
        axis = self.axes[self.causal.index[test.feature]]
        if isinstance(test, Changed):
            axis.isolate_own_value()
            return self._node("on_change", axis.position)
        if isinstance(test, Missing):
            return self._node("negation", self._node("on_cut", axis.position, 0))
        if axis.feature.categories is not None:
            codes = codes_passing(axis.feature, test)
            return self._joined("any_of", [self._compared(axis, "=", constant(code)) for code in codes])
        if isinstance(test.value, str):
            return self._joined("any_of", [])
        return self._compared(axis, test.op, constant(float(test.value)))

    def _relation(self, test: Relation) -> int:
        """One new value against old ones is a cut that floats."""
        (new,) = (term for term in test.sum.terms if not term.was)
        old = tuple(Term(-t.coefficient / new.coefficient, t.feature, True) for t in test.sum.terms if t.was)
        point = Point(Sum(old, -test.sum.constant / new.coefficient))
        op = test.op if new.coefficient > 0 else MIRRORED[test.op]
        known = [self._node("negation", self._row_test(Missing(term.feature, was=True))) for term in old]
        return self._joined(
            "all_of", [*known, self._compared(self.axes[self.causal.index[new.feature]], op, point)]
        )

    def _compared(self, axis: Axis, op: Operator, point: Point) -> int:
        low = 0 if "<" in op else axis.cut(point, under=op != ">")
        parts = [self._node("on_cut", axis.position, low)]
        if ">" not in op:
            high = axis.cut(point, under=op == "<")
            parts.append(self._node("negation", self._node("on_cut", axis.position, high)))
        return self._joined("all_of", parts)

    def _row_test(self, test: Formula) -> int:
        if ("on_row", test) not in self._shared:
            number = self._shared["on_row", test] = next(self._numbers)
            self.row_tests[number] = test
            self.add("on_row", number)
        return self._shared["on_row", test]

    def _node(self, predicate: str, *arguments: int) -> int:
        key = predicate, *arguments
        if key not in self._shared:
            self._shared[key] = next(self._numbers)
            self.add(predicate, self._shared[key], *arguments)
        return self._shared[key]

    def _joined(self, connective: str, parts: list[int]) -> int:
        if len(parts) == 1:
            return parts[0]
        key = connective, frozenset(parts)
        if key not in self._shared:
            number = self._shared[key] = next(self._numbers)
            self.add(connective, number)
            for part in parts:
                self.add("part", number, part)
        return self._shared[key]

    def _effect(self, number: int, effect: Effect) -> None:
        axis = self.axes[self.causal.index[effect.feature]]
        body, bound = self.formulas[effect.body], effect.bound
        point = Point(bound) if isinstance(bound, Sum) else constant(axis.feature.codes[bound])
        landing = self._bound(number, axis, body, effect.op, point)
        if effect.op != "=":
            axis.origins[number] = landing
        if axis.feature.categories is None:
            # The bound reads only old values, so a row that keeps its gap is bounded by its own value.
            twin = self.twins[number] = len(self.causal.rules.effects) + number
            kept: Operator = "=" if effect.op == "=" else ">=" if ">" in effect.op else "<="
            point = point._replace(gap_of=effect) if shares_gap(effect) else own_value(axis.feature)
            self._bound(twin, axis, body, kept, point)

    def _bound(self, effect: int, axis: Axis, body: int, op: Operator, point: Point) -> Point:
        """Returns where the effect takes a value that fails it."""
        feature = axis.position
        self.add("effect", effect, feature, body)
        if "<" not in op:
            self.add("floor", effect, feature, axis.cut(point, under=op != ">"))
        if ">" not in op:
            self.add("ceiling", effect, feature, axis.cut(point, under=op == "<"))
        landing = point._replace(step={">": 1, "<": -1}.get(op, 0))
        if "<" in op:
            self.add("lands_under", effect, feature, axis.cut(landing))
        else:
            self.add("lands_over", effect, feature, axis.cut(landing, under=True))
        return landing

    def _question(self, shape: Shape) -> None:
        if shape.max_changes is not None:
            self.add("max_changes", min(shape.max_changes, len(self.positions)))
        if shape.earlier:
            self.add("earlier", f"1..{shape.earlier}")
        if shape.subject is not None:
            self.add(shape.aim, shape.subject)
        if shape.aim != "cheapest":
            self.lines.append("semifactual.")
            # An action that crosses no threshold counts here, so wherever one can start gets its own cell.
            for axis in self.axes.values():
                axis.isolate_own_value()
                for origin in axis.origins.values():
                    axis.isolate(origin)

    def _feature(self, position: int) -> None:
        self.add("feature", position)
        if position in self.axes:
            self._axis(self.axes[position])

    def _axis(self, axis: Axis) -> None:
        feature, position = axis.feature, axis.position
        if position in self.causal.effects:
            for declared in feature.declared("range") if feature.categories is None else ():
                axis.cut(constant(float(declared.arguments[0])), under=True)
                axis.cut(constant(float(declared.arguments[1])))
            if feature.levels:
                axis.cut(constant(feature.levels - 1))
        size, floating = len(axis.cuts), len(axis.floating)
        self.add("cell", position, f"0..{size}")
        # NaN sorts last, so the fixed cuts come first, in order.
        for rank, cut in enumerate(np.argsort(axis.fixed_values).tolist(), start=1):
            if not floating:
                self.add("position", position, cut, rank)
            elif rank <= size - floating:
                self.add("may_fall_at", position, cut, f"{rank}..{rank + floating}")
            else:
                self.add("may_fall_at", position, cut, f"1..{size}")
        if not feature.unordered:
            for origin in ("old", *axis.origins):
                self.add("origin", position, origin)
        self._ranks(axis, size)

    def _ranks(self, axis: Axis, size: int) -> None:
        """Scattered numbers, so that two answers all but never tie; they grow toward the rarer categories."""
        scatter = random.Random(axis.feature.name.encode(errors="surrogatepass"))
        self.add("action_rank", axis.position, scatter.randrange(1, 1 << 12))
        ranks = [scatter.randrange(1 << 12, 1 << 13) for _ in range(size)]
        if axis.feature.unordered:
            for cell, rank in enumerate(accumulate(ranks), start=1):
                self.add("category_rank", axis.position, cell, rank)
        else:
            for cell, rank in enumerate(ranks, start=1):
                self.add("edge_rank", axis.position, cell, rank)
