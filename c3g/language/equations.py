"""Structural equations with additive noise, as shifts: the right side's new value less its old one.

A shift for each pair of an old and a new piece would grow with the square of their number. So each piece has
three: one for a row that stays in it, one for a row that leaves it, and one for a row that enters it.
Leaving adds the row's residual, and entering adds the way from the old value to the new right side.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from c3g.language.arithmetic import FeatureTerm, Linear, combined
from c3g.language.definedness import on_amounts, undefined
from c3g.language.formulas import FALSE, Formula, Operation, Sum
from c3g.language.ground import GroundRules, Shift, Source
from c3g.language.logic import all_of, any_of, negated
from c3g.language.overlap import find_overlap
from c3g.language.substitution import as_old, beforehand, operation_renamed
from c3g.language.syntax import Rule
from c3g.language.terms import Terms
from c3g.language.text import Mistake, clash
from c3g.language.values import write_name


class Piece(NamedTuple):
    """`feature ~ value :- body.`"""

    value: Linear
    body: Formula
    rule: Rule


def as_shifts(feature: str, pieces: Sequence[Piece], terms: Terms) -> list[Shift]:
    """None of them moves an untouched row, so no row is an exception to an equation."""
    pieces = _merged(pieces)
    holds = [_holds(piece, terms) for piece in pieces]
    _check_disjoint(feature, pieces, holds, terms)
    held = [beforehand(each) for each in holds]
    any_holds, any_held = any_of(holds), any_of(held)
    own = Linear({FeatureTerm(feature, was=True): 1})

    leaving, arriving = [], []
    for (new, _, rule), now, before in zip(pieces, holds, held, strict=True):
        old = _old_value(new, rule.at)
        change = _difference(new, old, rule.at)
        arriving.append(Shift(feature, change, all_of([now, before]), rule.source, "new"))
        if len(pieces) > 1:
            leaves = all_of([before, negated(now), any_holds])
            enters = all_of([now, negated(before), any_held])
            leaving.append(Shift(feature, _difference(own, old, rule.at), leaves, rule.source, "old"))
            arriving.append(Shift(feature, _difference(new, own, rule.at), enters, rule.source, "new"))
    # A change is put down to the last shift that applies, which should be the piece that holds now.
    return [shift for shift in (*leaving, *arriving) if shift.body is not FALSE and shift.amount != Sum()]


def check_equations(files: Sequence[GroundRules]) -> None:
    """A feature has one equation, in one file, and no effect with `=` beside it."""
    equations: dict[str, Source] = {}
    for rules in files:
        own = {shift.feature: shift.source for shift in reversed(rules.shifts) if shift.piece}
        for feature, source in own.items():
            if feature in equations:
                fault = f"{write_name(feature)} has an equation in two files. Keep all its pieces in one."
                raise clash(fault, source, equations[feature])
        equations |= own
    for effect in (effect for rules in files for effect in rules.effects):
        if effect.op == "=" and effect.feature in equations:
            fault = (
                f"{write_name(effect.feature)} has both ~ and =. "
                "Make this a piece of the equation with ~, or a bound with <= or >=."
            )
            raise clash(fault, effect.source, equations[effect.feature])


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    """The instances of a statement that have the same right side are one piece."""
    alike: dict[tuple[int, Sum], list[Piece]] = {}
    for piece in pieces:
        alike.setdefault((piece.rule.at, piece.value.as_sum(piece.rule.at)), []).append(piece)
    return [group[0]._replace(body=any_of(each.body for each in group)) for group in alike.values()]


def _holds(piece: Piece, terms: Terms) -> Formula:
    """A piece does not hold if its right side is undefined, or reads a missing value or a special code."""
    total = piece.value.as_sum(piece.rule.at)
    return all_of([piece.body, on_amounts(total, terms.kind), negated(undefined(total))])


def _check_disjoint(feature: str, pieces: Sequence[Piece], holds: Sequence[Formula], terms: Terms) -> None:
    overlap = find_overlap(holds, terms, pieces[0].rule.at)
    if overlap is None:
        return
    first, second = pieces[overlap.first].rule, pieces[overlap.second].rule
    both = f"This piece of {write_name(feature)} and the one on line {first.source.line}"
    if first.at == second.at:
        both = f"Two instances of this piece of {write_name(feature)}"
    when = f"hold when {', '.join(overlap.example)}" if overlap.example else "always hold"
    raise Mistake(
        second.at,
        f"{both} both {when}. Give them conditions that exclude each other, or add up their right sides.",
    )


def _old_value(value: Linear, at: int) -> Linear:
    def old(part: FeatureTerm | Operation) -> FeatureTerm | Operation:
        return operation_renamed(part, as_old) if isinstance(part, Operation) else part._replace(was=True)

    parts = [(factor, Linear({old(part): 1})) for part, factor in value.coefficients.items()]
    return combined([*parts, (value.constant, Linear({}, 1))], at)


def _difference(left: Linear, right: Linear, at: int) -> Sum:
    return combined([(1, left), (-1, right)], at).as_sum(at)
