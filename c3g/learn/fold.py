"""FOLD-SE (Wang and Gupta, arXiv 2208.07912): learns default rules with exceptions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import AllOf, Formula, Helper, Not
from c3g.language.ground import Decision, Source
from c3g.learn.literals import Literal, SlottedFrame
from c3g.models.forms import DecisionList
from c3g.models.rules.text import as_value


@dataclass(frozen=True)
class DefaultRule:
    """Holds when all its literals do, and none of its exceptions."""

    literals: tuple[Literal, ...]
    exceptions: tuple[DefaultRule, ...] = ()


def learn_rules(X: pd.DataFrame, y: Any, ratio: float = 0.5, tail: float = 0.005) -> DecisionList:
    """Rules that predict `y` from the raw columns of `X`.

    A rule stops growing when it covers at most `ratio` wrong rows for each right one; those become its
    exceptions. A rule or exception that is right on less than the share `tail` of all rows is dropped.
    """
    require_shares(ratio=ratio, tail=tail)
    _check(X, y)
    codes, found = pd.factorize(np.asarray(y, dtype=object), sort=True)
    labels = [as_value(label, "Each label in y") for label in found]
    learner = Learner(SlottedFrame(X), ratio, least=tail * len(X))
    rules, otherwise = learner.two_classes(codes) if len(labels) == 2 else learner.many_classes(codes)
    names = (f"ab{number}" for number in count(1) if f"ab{number}" not in X.columns)
    decisions = [
        Decision(labels[code], learner.formula(rule, names), Source("FOLD-SE")) for code, rule in rules
    ]
    return DecisionList(tuple(decisions), labels[otherwise])


def require_shares(**shares: float) -> None:
    for name, share in shares.items():
        if not isinstance(share, Real) or not 0 <= share <= 1:
            raise C3GError(f"{name} must be a number from 0 to 1, not {share!r}.")


def _check(X: pd.DataFrame, y: Any) -> None:
    if X.empty:
        raise C3GError(f"X needs at least one row and one column, but its shape is {X.shape}.")
    if X.columns.has_duplicates:
        raise C3GError(f"X has two columns named {X.columns[X.columns.duplicated()][0]!r}. Rename one.")
    if np.shape(y) != (len(X),):
        raise C3GError(
            f"y needs one label for each of the {len(X)} rows of X, but its shape is {np.shape(y)}."
        )
    if unlabelled := pd.isna(np.asarray(y, dtype=object)).sum():
        raise C3GError(f"y is missing in {unlabelled} of {len(X)} rows. Drop those rows.")


@dataclass(frozen=True)
class Learner:
    """Rows are arrays of positions in the table, and classes are codes."""

    table: SlottedFrame
    ratio: float
    least: float  # the fewest positives that a rule must cover

    def two_classes(self, codes: np.ndarray) -> tuple[list[tuple[int, DefaultRule]], int]:
        """Rules for the larger class, and the class of the rows that they leave."""
        larger = int(np.bincount(codes).argmax())
        rules = self.rule_set(np.flatnonzero(codes == larger), np.flatnonzero(codes != larger))
        return [(larger, rule) for rule in rules], 1 - larger if rules else larger

    def many_classes(self, codes: np.ndarray) -> tuple[list[tuple[int, DefaultRule]], int]:
        """One rule at a time, for the largest class among the remaining rows that has one."""
        rules: list[tuple[int, DefaultRule]] = []
        rows = np.arange(len(codes))
        while found := self._next_decision(rows, codes[rows]):
            rules.append(found)
            rows = rows[~self.covers(found[1], rows)]
        otherwise = int(np.bincount(codes[rows]).argmax())
        while rules and rules[-1][0] == otherwise:
            rules.pop()
        return rules, otherwise

    def _next_decision(self, rows: np.ndarray, codes: np.ndarray) -> tuple[int, DefaultRule] | None:
        for code in np.argsort(-np.bincount(codes), kind="stable"):
            if rule := self.rule(rows[codes == code], rows[codes != code]):
                return int(code), rule
        return None

    def rule_set(self, positives: np.ndarray, negatives: np.ndarray) -> list[DefaultRule]:
        rules = []
        while rule := self.rule(positives, negatives):
            rules.append(rule)
            positives = positives[~self.covers(rule, positives)]
        return rules

    def rule(self, positives: np.ndarray, negatives: np.ndarray) -> DefaultRule | None:
        least = max(self.least, 1)
        literals: list[Literal] = []
        exceptions: list[DefaultRule] = []
        while len(positives) >= least and (literal := self.table.best(positives, negatives)):
            literals.append(literal)
            positives = positives[self.table.holds(literal, positives)]
            negatives = negatives[self.table.holds(literal, negatives)]
            if len(negatives) <= self.ratio * len(positives):
                exceptions = self.rule_set(negatives, positives)
                break
        rule = self._tidy(literals, exceptions)
        return rule if literals and self.covers(rule, positives).sum() >= least else None

    def covers(self, rule: DefaultRule, rows: np.ndarray) -> np.ndarray:
        covered = np.ones(len(rows), bool)
        for literal in rule.literals:
            covered &= self.table.holds(literal, rows)
        for exception in rule.exceptions:
            covered &= ~self.covers(exception, rows)
        return covered

    def formula(self, rule: DefaultRule, names: Iterator[str]) -> Formula:
        parts = [self.table.formula(literal) for literal in rule.literals]
        if rule.exceptions:
            name = next(names)
            parts.append(Not(Helper(name, tuple(self.formula(each, names) for each in rule.exceptions))))
        return AllOf(tuple(parts))

    def _tidy(self, literals: list[Literal], exceptions: list[DefaultRule]) -> DefaultRule:
        """Moves one-literal exceptions into the body, and drops the literals that another implies."""
        simple = [rule for rule in exceptions if len(rule.literals) == 1 and not rule.exceptions]
        body = dict.fromkeys([*literals, *(self.table.negate(rule.literals[0]) for rule in simple)])
        needed = [one for one in body if not any(self._implies(other, one) for other in body if other != one)]
        return DefaultRule(tuple(needed), tuple(rule for rule in exceptions if rule not in simple))

    def _implies(self, strong: Literal, weak: Literal) -> bool:
        if self.table.column[strong.slot] != self.table.column[weak.slot]:
            return False
        if "=" in (strong.op, weak.op):
            # Only a value that is no number can be tested by `=`.
            return weak.op == "=" and weak.negated and not strong.negated and strong.slot != weak.slot
        is_upper = (strong.op == "<=") != strong.negated
        if is_upper != ((weak.op == "<=") != weak.negated) or (strong.negated and not weak.negated):
            return False
        return strong.slot <= weak.slot if is_upper else strong.slot >= weak.slot
