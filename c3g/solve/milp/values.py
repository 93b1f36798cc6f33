"""One feature's value in an integer program, and the action that may move it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.language.evaluate import OPERATORS
from c3g.language.formulas import Operator
from c3g.solve.milp.comparisons import Arithmetic, rounded
from c3g.solve.milp.linear import NO, YES, Linear, fixed, known, total

MOST_STEPS = 2 * 10**7  # the solver cannot count further
NEAR_STEPS = 10**4
ENDLESS = 10**6  # steps to search where a number has no end


class Number:
    """Where it is not `present`, the amount means nothing."""

    def __init__(self, program: Arithmetic, amount: Linear, present: Linear = YES) -> None:
        self.program, self.amount, self.present = program, amount, present

    def compare(self, op: Operator, bound: Linear) -> Linear:
        if self.present.never:
            return NO
        if bound.terms:
            holds = self.program.compare(self.amount - bound, op)
        elif self.amount.terms:
            holds = self._against(op, bound.constant)
        else:
            holds = known(OPERATORS[op](self.amount.constant, bound.constant))
        return self.program.all_of((self.present, holds))

    def _against(self, op: Operator, bound: float) -> Linear:
        return self.program.compare(self.amount, op, bound)


class Way(NamedTuple):
    """The values on one side of a known start. `steps` is 0 if none is taken, and 1 for the `first`."""

    first: float
    steps: Linear
    taken: Linear


class Stepped(Number):
    """A number that only an action moves from a known start, so that a threshold is a count of steps."""

    def __init__(self, program: Arithmetic, amount: Linear, step: float, start: float, ways: list[Way]):
        super().__init__(program, amount)
        self.step, self.start, self.ways = step, start, ways

    def _against(self, op: Operator, bound: float) -> Linear:
        if op == "=":
            return self.program.all_of((self._against(">=", bound), self._against("<=", bound)))
        if op in (">=", "<"):
            bound = grid.just_below(bound)
        upward = self.start <= bound
        way, beyond = self.ways[not upward], NO
        if not way.taken.never and np.isfinite(bound):
            nearest = (grid.step_above if upward else grid.round_down)(bound, self.step)
            more = rounded(float(nearest - way.first) / self.step) * (1 if upward else -1)
            beyond = way.taken if more <= 0 else self.program.compare(way.steps, ">=", more + 1.0)
        return beyond if upward == (">" in op) else ~beyond


class Category:
    """Exactly one of the codes holds. NaN is the code of a missing value."""

    def __init__(self, codes: Iterable[tuple[float, Linear]]) -> None:
        self.codes = [(code, holds) for code, holds in codes if not holds.never]
        self.present = self.among(lambda code: code == code)
        self.amount = total(holds * code for code, holds in self.codes if code == code)

    def among(self, passes: Callable[[float], object]) -> Linear:
        passing = [holds for code, holds in self.codes if passes(code)]
        return YES if len(passing) == len(self.codes) else total(passing)

    def compare(self, op: Operator, bound: Linear) -> Linear:
        return self.among(lambda code: OPERATORS[op](code, bound.constant))


class Action(NamedTuple):
    """Its price is `length` (squared, for l2) plus the price of the `jumps` that are taken."""

    final: Number | Category
    up: Linear = NO
    down: Linear = NO
    length: Linear = NO  # in widths
    jumps: tuple[tuple[Linear, float], ...] = ()  # whether it is taken, and its length
    oddness: Linear = NO  # breaks the last ties, toward common categories and typical numbers

    @property
    def taken(self) -> Linear:
        return self.up + self.down


def on_category(program: Arithmetic, feature: Feature, old: float, settled: Category) -> Action:
    starts = [code for code, _ in settled.codes]
    if not starts or not may_act(feature, old):
        return Action(settled)
    choices = category_choices(feature, old)
    others = list(dict.fromkeys([*starts, *choices]))[1:]
    flags = [program.flag() for _ in others]
    program.exclude_each_other(flags)
    final = Category([(starts[0], ~total(flags)), *zip(others, flags, strict=True)])
    moves, jumps = defaultdict(list), []
    for end, ends in final.codes:
        for start, rests in settled.codes:
            if start == end or end != end:
                continue
            if end not in choices:
                program.forbid((rests, ends))
                continue
            jump = program.all_of((rests, ends))
            moves[bool(end < start)].append(jump)
            jumps.append((jump, float(feature.distance(start, end, "l1"))))
    oddness = final.amount * (1 / max(len(feature.codes), 1)) if feature.unordered else NO
    return Action(final, total(moves[False]), total(moves[True]), NO, tuple(jumps), oddness)


def on_number(program: Arithmetic, feature: Feature, old: float, settled: Number) -> Action:
    if not may_act(feature, old):
        return Action(settled)
    step, (low, high) = feature.step, feature.reach(old)
    if not np.isfinite(high - low):
        centre = float(np.clip(np.nan_to_num(old), low, high))
        low, high = max(low, centre - ENDLESS * step), min(high, centre + ENDLESS * step)
        stays = not settled.amount.terms and settled.amount.constant == old
        program.cut_short[feature.name] = ENDLESS * step if stays else 0.0
    low, high = number_ends(feature, old, low, high)
    if low > high:
        return Action(settled)
    if old != old:
        return _filling(program, feature, low, high)
    if settled.amount.terms:
        return _from_anywhere(program, feature, settled.amount, low, high)
    return _from_known(program, feature, settled.amount.constant, low, high)


def _from_known(program: Arithmetic, feature: Feature, start: float, low: float, high: float) -> Action:
    step, ways, lengths = feature.step, [], []
    above, below = max(low, grid.step_above(start, step)), min(high, grid.step_below(start, step))
    for side, first, room in ("up", float(above), high - above), ("down", float(below), below - low):
        count, taken = _steps(program, (feature.name, side), round(room / step) + 1)
        ways.append(Way(first, count, taken))
        odd = abs(first - start) - step  # the first move is no whole step from a start between two
        lengths.append(count * step + taken * (odd if abs(odd) > (abs(start) + step) * 1e-15 else 0.0))
    program.exclude_each_other(way.taken for way in ways)
    final = Stepped(program, lengths[0] - lengths[1] + start, step, start, ways)
    return Action(final, ways[0].taken, ways[1].taken, total(lengths) * (1 / feature.width))


def _from_anywhere(program: Arithmetic, feature: Feature, settled: Linear, low: float, high: float) -> Action:
    step, (least, most) = feature.step, program.bounds(settled)
    if program.is_multiple(settled, step):
        rise, up = _steps(
            program, (feature.name, "up"), 0 if feature.decreasing else round((high - least) / step)
        )
        fall, down = _steps(
            program, (feature.name, "down"), 0 if feature.increasing else round((most - low) / step)
        )
        rise, fall = rise * step, fall * step
        final = Number(program, settled + rise - fall)
        program.require(final.compare(">=", fixed(low)), when=up + down)
        program.require(final.compare("<=", fixed(high)), when=up + down)
    else:
        move = _steps(program, (feature.name, "to"), round((high - low) / step))[0] * step + low - settled
        up, down = (NO if barred else program.flag() for barred in (feature.decreasing, feature.increasing))
        program.require(program.compare(move, ">"), when=up)
        program.require(program.compare(move, "<"), when=down)
        rise, fall = program.when(up, move, least=0.0), program.when(down, move * -1.0, least=0.0)
        final = Number(program, settled + rise - fall)
    program.exclude_each_other((up, down))
    return Action(final, up, down, (rise + fall) * (1 / feature.width))


def _filling(program: Arithmetic, feature: Feature, low: float, high: float) -> Action:
    typical = float(np.clip(grid.round_down(feature.typical, feature.step), low, high))
    around, filled = _from_known(program, feature, typical, low, high), program.flag()
    program.require(filled, when=around.taken)
    return Action(
        Number(program, around.final.amount, filled), filled, NO, NO, ((filled, 1.0),), around.length
    )


def _steps(program: Arithmetic, name: tuple[str, str], most: int) -> tuple[Linear, Linear]:
    """A count from 0 to `most`, and whether it is above 0.

    One that is too long is a fraction in the relaxed program, and stays near that in a cautious one.
    """
    least = 0
    if name in program.centres:
        centre = round(program.centres[name])
        least, most = max(centre - NEAR_STEPS, 0), min(centre + NEAR_STEPS, most)
    if most - least <= MOST_STEPS:
        count = program.variable(0.0, most - least, integer=True) + least if most > 0 else NO
        return count, program.compare(count, ">=", 1.0)
    stride = most / MOST_STEPS
    strides, taken = program.variable(0.0, MOST_STEPS), program.flag()
    program.keep(strides - taken * MOST_STEPS, high=0.0)
    program.keep(strides - taken * (1 / stride), low=0.0)
    program.uncounted[name] = strides * stride
    return strides * stride, taken


def may_act(feature: Feature, old: float) -> bool:
    return feature.actionable and (feature.fillable or not feature.blank(old))


def category_choices(feature: Feature, old: float) -> list[float]:
    known = not feature.blank(old)
    low = old if known and feature.increasing else -np.inf
    high = old if known and feature.decreasing else np.inf
    return [float(code) for code in feature.choices if low <= code <= high]


def number_ends(feature: Feature, old: float, low: float, high: float) -> tuple[float, float]:
    """The least and greatest value that an action may set between `low` and `high`."""
    low = max(low, old) if feature.increasing and old == old else low
    high = min(high, old) if feature.decreasing and old == old else high
    return float(grid.round_up(low, feature.step)), float(grid.round_down(high, feature.step))
