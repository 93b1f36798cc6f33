"""One feature's value in a MILP, and the action that may move it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.language.evaluate import OPERATORS
from c3g.language.formulas import Operator
from c3g.solve.domains import category_domain, may_act, number_domain
from c3g.solve.milp.comparisons import Milp, rounded
from c3g.solve.milp.expression import NO, YES, Affine, fixed, known, total
from c3g.solve.objective import usual_value

MOST_STEPS = 2 * 10**7  # the solver cannot count further
NEAR_STEPS = 10**4
ENDLESS = 10**6  # steps to search where a number has no end


class NumberValue:
    """Where it is not `present`, the amount means nothing."""

    def __init__(self, milp: Milp, amount: Affine, present: Affine = YES) -> None:
        self.milp, self.amount, self.present = milp, amount, present

    def compare(self, op: Operator, bound: Affine) -> Affine:
        if self.present.never:
            return NO
        if bound.terms:
            holds = self.milp.compare(self.amount - bound, op)
        elif self.amount.terms:
            holds = self._against(op, bound.constant)
        else:
            holds = known(OPERATORS[op](self.amount.constant, bound.constant))
        return self.milp.all_of((self.present, holds))

    def _against(self, op: Operator, bound: float) -> Affine:
        return self.milp.compare(self.amount, op, bound)


class StepCount(NamedTuple):
    """The values on one side of a known start. `steps` is 0 if none is taken, and 1 for the `first`."""

    first: float
    steps: Affine
    taken: Affine


class SteppedValue(NumberValue):
    """A number that only an action moves from a known start, so that a threshold is a count of steps."""

    def __init__(self, milp: Milp, amount: Affine, step: float, start: float, ways: list[StepCount]):
        super().__init__(milp, amount)
        self.step, self.start, self.ways = step, start, ways

    def _against(self, op: Operator, bound: float) -> Affine:
        if op == "=":
            return self.milp.all_of((self._against(">=", bound), self._against("<=", bound)))
        if op in (">=", "<"):
            bound = grid.just_below(bound)
        upward = self.start <= bound
        way, beyond = self.ways[not upward], NO
        if not way.taken.never and np.isfinite(bound):
            nearest = (grid.step_above if upward else grid.round_down)(bound, self.step)
            more = rounded(float(nearest - way.first) / self.step) * (1 if upward else -1)
            beyond = way.taken if more <= 0 else self.milp.compare(way.steps, ">=", more + 1.0)
        return beyond if upward == (">" in op) else ~beyond


class ReplacedCode(NumberValue):
    """A special code, or else the `new` value, which stays at `usual` unless the code is `replaced`."""

    def __init__(self, milp: Milp, code: float, new: NumberValue, replaced: Affine, usual: float) -> None:
        super().__init__(milp, new.amount + ~replaced * (code - usual))
        self.code, self.new, self.replaced = code, new, replaced

    def _against(self, op: Operator, bound: float) -> Affine:
        """By cases, since a code can be so large as to swamp the solver's tolerance."""
        holds = self.milp.all_of((self.replaced, self.new.compare(op, fixed(bound))))
        return holds + ~self.replaced if OPERATORS[op](self.code, bound) else holds


class ResetValue(NumberValue):
    """The `settled` value, which may lie between steps; or else the `chosen` one, if an action is `taken`."""

    def __init__(self, milp: Milp, amount: Affine, settled: Affine, chosen: Affine, taken: Affine) -> None:
        super().__init__(milp, amount)
        self.settled, self.chosen, self.taken = settled, chosen, taken

    def _against(self, op: Operator, bound: float) -> Affine:
        """By cases, since the solver cannot tell the two kinds of value apart where they are close."""
        cases = (self.taken, self.chosen), (~self.taken, self.settled)
        return total(self.milp.all_of((case, self.milp.compare(value, op, bound))) for case, value in cases)


class CategoryValue:
    """Exactly one of the codes holds. NaN is the code of a missing value."""

    def __init__(self, codes: Iterable[tuple[float, Affine]]) -> None:
        self.codes = [(code, holds) for code, holds in codes if not holds.never]
        self.present = self.among(lambda code: not isnan(code))
        self.amount = total(holds * code for code, holds in self.codes if not isnan(code))

    def among(self, passes: Callable[[float], object]) -> Affine:
        passing = [holds for code, holds in self.codes if passes(code)]
        return YES if len(passing) == len(self.codes) else total(passing)

    def compare(self, op: Operator, bound: Affine) -> Affine:
        return self.among(lambda code: OPERATORS[op](code, bound.constant))


class Jump(NamedTuple):
    taken: Affine
    start: float
    end: float


class ActionVariables(NamedTuple):
    """Its price comes from a number's `rise` or `fall` from `start`, or from the `jumps` that are taken."""

    final: NumberValue | CategoryValue
    up: Affine = NO
    down: Affine = NO
    rise: Affine = NO
    fall: Affine = NO
    start: Affine = NO
    jumps: Sequence[Jump] = ()
    # A missing number jumps to its usual value, and this moves it from there.
    onward: ActionVariables | None = None

    @property
    def taken(self) -> Affine:
        return self.up + self.down


def on_category(milp: Milp, feature: Feature, old: float, settled: CategoryValue) -> ActionVariables:
    starts = [code for code, _ in settled.codes]
    if not starts or not may_act(feature, old):
        return ActionVariables(settled)
    choices = dict.fromkeys(category_domain(feature, old))
    others = list(dict.fromkeys([*starts, *choices]))[1:]
    binaries = [milp.binary() for _ in others]
    milp.exclude_each_other(binaries)
    final = CategoryValue([(starts[0], ~total(binaries)), *zip(others, binaries, strict=True)])
    jumps = []
    for end, ends in final.codes:
        for start, rests in settled.codes:
            if start == end or isnan(end):
                continue
            if end in choices:
                jumps.append(Jump(milp.all_of((rests, ends)), start, end))
            else:
                milp.forbid((rests, ends))
    up = total(jump.taken for jump in jumps if not jump.end < jump.start)
    down = total(jump.taken for jump in jumps if jump.end < jump.start)
    return ActionVariables(final, up, down, jumps=jumps)


def on_number(milp: Milp, feature: Feature, old: float, settled: NumberValue) -> ActionVariables:
    if not may_act(feature, old):
        return ActionVariables(settled)
    step, (low, high) = feature.step, number_domain(feature, old)
    if not np.isfinite(high - low):
        centre = float(np.clip(np.nan_to_num(old), low, high))
        low = max(low, float(grid.round_down(centre - ENDLESS * step, step)))
        high = min(high, float(grid.round_up(centre + ENDLESS * step, step)))
        stays = not settled.amount.terms and settled.amount.constant == old
        milp.truncated[feature.name] = ENDLESS * step if stays else 0.0
    if low > high:
        return ActionVariables(settled)
    if feature.blank(old):
        return _filling(milp, feature, old, low, high)
    if settled.amount.terms:
        return _from_anywhere(milp, feature, settled.amount, low, high)
    return _from_known(milp, feature, settled.amount.constant, low, high)


def _from_known(milp: Milp, feature: Feature, start: float, low: float, high: float) -> ActionVariables:
    step, ways, lengths = feature.step, [], []
    above, below = max(low, grid.step_above(start, step)), min(high, grid.step_below(start, step))
    for side, first, room in ("up", float(above), high - above), ("down", float(below), below - low):
        count, taken = _steps(milp, (feature.name, side), round(room / step) + 1)
        ways.append(StepCount(first, count, taken))
        odd = abs(first - start) - step  # the first move is no whole step from a start between two
        lengths.append(count * step + taken * (odd if abs(odd) > (abs(start) + step) * 1e-15 else 0.0))
    milp.exclude_each_other(way.taken for way in ways)
    final = SteppedValue(milp, lengths[0] - lengths[1] + start, step, start, ways)
    return ActionVariables(final, ways[0].taken, ways[1].taken, lengths[0], lengths[1], fixed(start))


def _from_anywhere(milp: Milp, feature: Feature, settled: Affine, low: float, high: float) -> ActionVariables:
    step, (least, most) = feature.step, milp.bounds(settled)
    if milp.is_multiple(settled, step):
        rise, up = _steps(
            milp, (feature.name, "up"), 0 if feature.decreasing else round((high - least) / step)
        )
        fall, down = _steps(
            milp, (feature.name, "down"), 0 if feature.increasing else round((most - low) / step)
        )
        rise, fall = rise * step, fall * step
        final = NumberValue(milp, settled + rise - fall)
        milp.require(final.compare(">=", fixed(low)), when=up + down)
        milp.require(final.compare("<=", fixed(high)), when=up + down)
    else:
        chosen = _steps(milp, (feature.name, "to"), round((high - low) / step))[0] * step + low
        move = chosen - settled
        up, down = (NO if barred else milp.binary() for barred in (feature.decreasing, feature.increasing))
        milp.require(milp.compare(move, ">"), when=up)
        milp.require(milp.compare(move, "<"), when=down)
        rise, fall = milp.when(up, move, least=0.0), milp.when(down, move * -1.0, least=0.0)
        final = ResetValue(milp, settled + rise - fall, settled, chosen, up + down)
    milp.exclude_each_other((up, down))
    return ActionVariables(final, up, down, rise, fall, settled)


def _filling(milp: Milp, feature: Feature, old: float, low: float, high: float) -> ActionVariables:
    usual = float(np.clip(usual_value(feature), low, high))
    onward, filled = _from_known(milp, feature, usual, low, high), milp.binary()
    milp.require(filled, when=onward.taken)
    if usual < usual_value(feature):
        onward = onward._replace(down=NO)  # the jump has gone down already
    final = NumberValue(milp, onward.final.amount, filled)
    if not isnan(old):  # a special code, which models and rules see until it is replaced
        assert isinstance(onward.final, NumberValue)
        milp.require(~onward.final.compare("=", fixed(old)), when=filled)
        final = ReplacedCode(milp, old, onward.final, filled, usual)
    return ActionVariables(final, filled, jumps=[Jump(filled, np.nan, usual)], onward=onward)


def _steps(milp: Milp, name: tuple[str, str], most: int) -> tuple[Affine, Affine]:
    """A count from 0 to `most`, and whether it is above 0.

    One that is too long is a fraction in the relaxation, and stays near that in a restriction.
    """
    least = 0
    if name in milp.centres:
        centre = round(milp.centres[name])
        least, most = max(centre - NEAR_STEPS, 0), min(centre + NEAR_STEPS, most)
    if most - least <= MOST_STEPS:
        count = milp.variable(0.0, most - least, integer=True) + least if most > 0 else NO
        return count, milp.compare(count, ">=", 1.0)
    stride = most / MOST_STEPS
    strides, taken = milp.variable(0.0, MOST_STEPS), milp.binary()
    milp.constrain(strides - taken * MOST_STEPS, high=0.0)
    milp.constrain(strides - taken * (1 / stride), low=0.0)
    milp.continuous_steps[name] = strides * stride
    return strides * stride, taken
