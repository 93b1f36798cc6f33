"""The drafted rules that the data alone shows: special codes, round steps and invariants."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.special import off_the_codes
from c3g.language.formulas import Compare, Sum, walk
from c3g.language.values import write_name, write_value
from c3g.learn.invariants import Exclusion, Order, dummy_groups, exclusions, orders
from c3g.learn.numbers import FEW_NUMBERS, is_multiple, round_steps, special_codes
from c3g.queries.plans.refits import is_hand_written
from c3g.queries.plans.stability import FEWEST_ROWS
from c3g.queries.plans.trends import Twins
from c3g.solve.bound_model import BoundModel

MOST_CATEGORIES = 50  # in a column that takes part in an invariant
MOST_COLUMNS = 200  # among which invariants are sought
FEWEST_CODES, MOSTLY = 10, 0.9
MANY_ZEROS = 0.1  # of the rows
USUAL = 0.97  # the quantile of a number beyond which no plan leads
ROWS_PER_VALUE = 20  # with so many, a number that the data lacks is one that does not occur


class DataRules:
    """About the features that can matter to any of the models. Each method gives lines of a rule file."""

    def __init__(self, models: Sequence[BoundModel]) -> None:
        self.model, self.causal = models[0], models[0].causal
        self.features = self.causal.features
        # Keeping off a special code says nothing of a feature's amounts.
        self.ruled = self.causal.features_in_rules([each.body for each in off_the_codes(self.features)])
        self.codes: dict[int, tuple[float, ...]] = {}
        self.columns: dict[int, np.ndarray] = {}  # with NaN for what is missing or special
        spelling = {str(name) for group in self.causal.one_hot_groups for name in group.arguments}
        for position in sorted({position for model in models for position in model.relevant}):
            feature, column = self.features[position], self.model.sample[:, position]
            if feature.categories is None and not feature.special:
                self.codes[position] = tuple(
                    c for c in special_codes(column) if not self._is_in_range(feature, c)
                )
            blank = feature.blank(column) | np.isin(column, self.codes.get(position, ()))
            is_known = np.count_nonzero(~blank) >= FEWEST_ROWS
            is_column = not feature.is_lever and feature.name not in spelling
            if is_known and is_column and _can_be_written(feature):
                self.columns[position] = np.where(blank, np.nan, column)
        self.actionable = [position for position in self.columns if self.features[position].actionable]
        self.moving = self.causal.downstream(p for p, each in enumerate(self.features) if each.actionable)
        self.moving -= {position for position in self.moving if self.features[position].immutable}

    def known(self, position: int) -> np.ndarray:
        column = self.columns[position]
        return column[~np.isnan(column)]

    def special(self) -> Iterator[str]:
        for position, codes in self.codes.items():
            if codes and position in self.columns and position in self.moving:
                feature, name = self.features[position], self._name(position)
                # The declaration would change what the user's effects do.
                if any(position == each or position in causes for each, causes in self.causal.causes.items()):
                    yield f":- changed({name}), {name} = {pool(feature, codes)}."
                else:
                    yield f"special({name}, {listed(feature, codes)})."

    def steps(self) -> Iterator[str]:
        for position in self.actionable:
            feature, name = self.features[position], write_name(self.features[position].name)
            if feature.categories is not None or feature.declared("step") or self._is_tied(position):
                continue
            is_free = position not in self.ruled and not is_hand_written(self.model)
            if step := self.step(position):
                yield f"step({name}, {write_value(step)})."
                if position not in self.causal.affected and not is_hand_written(self.model):
                    half = write_value(step / 2)
                    yield f":- changed({name}), -{half} < change({name}) < {half}."
                    yield from self._gap_above_zero(position, step)
            elif is_free and self._has_gaps(position) and not self.holds_codes(position):
                values = np.unique(self.known(position)).tolist()
                others = ", ".join(f"{name} != {write_value(value)}" for value in values)
                yield f":- changed({name}), {others}."

    def _gap_above_zero(self, position: int, step: float) -> Iterator[str]:
        """Where many people have none of an amount, hardly anybody may have just a little."""
        amounts = self.known(position)
        if position in self.ruled or amounts.min() != 0 or np.mean(amounts == 0) < MANY_ZEROS:
            return
        least = float(grid.round_down(np.quantile(amounts[amounts > 0], 1 - USUAL), step))
        if least > step:
            name = self._name(position)
            yield f":- changed({name}), 0 < {name} < {write_value(least)}.  % few have so little"

    def holds_codes(self, position: int) -> bool:
        """Whether the column's numbers seem to name categories: many, whole and scattered."""
        feature, amounts = self.features[position], self.known(position)
        if self._count(position) < FEWEST_CODES or feature.step != 1 or not self._has_gaps(position):
            return False
        # Terms, prices and sizes are scattered too, but mostly by round distances.
        distances = amounts - np.quantile(amounts, 0.5, method="nearest")
        is_round = any(np.mean(distances % divisor == 0) >= MOSTLY for divisor in (2, 3, 5))
        return not is_round and not feature.declared("step")

    def step(self, position: int) -> float | None:
        """The coarsest round step that still reaches every value that the user's rules single out."""
        feature = self.features[position]
        low, high = feature.range
        lands_on_steps = any(effect.op in ("<", ">") for effect in self.causal.effects.get(position, ()))
        amounts = [shift.amount for shift in self.causal.shifts.get(position, ())]
        varies = not all(amount.is_constant for amount in amounts)
        if lands_on_steps or varies:  # another step would change those effects
            return None
        exact = [*self._singled_out(feature), *(float(each.constant) for each in amounts)]
        for step in round_steps(self.known(position), feature.step):
            is_fine = step * 4 <= high - low
            if is_fine and all(is_multiple(value, step) for value in exact):
                return step
        return None

    @cached_property
    def orders(self) -> list[Order]:
        numbers = [p for p in self._paired if self.features[p].categories is None and self._count(p) > 2]
        found = orders({position: self.columns[position] for position in numbers}) if numbers else ()
        return [each for each in found if self._guard(each.lesser, each.greater)]

    @cached_property
    def dummies(self) -> list[tuple[dict[int, float], bool]]:
        """Columns that spell one category, each with its "yes"; and whether one of them is always set."""
        ons = {p: _yes(feature, self.model.sample[:, p]) for p, feature in enumerate(self.features)}
        yes = {p: value for p, value in ons.items() if value is not None and p not in self.ruled}
        found = dummy_groups({position: self.model.sample[:, position] == yes[position] for position in yes})
        return [
            ({p: yes[p] for p in run}, always) for run, always in found if set(run) & set(self.actionable)
        ]

    def invariants(self) -> Iterator[str]:
        for group, always in self.dummies:
            tests = (f"{p}: {self._name(p)} = {spelt(self.features[p], yes)}" for p, yes in group.items())
            yield f":- #count{{ {'; '.join(tests)} }} {'!=' if always else '>'} 1."
        for lesser, greater, factor in self.orders:
            limit = self._name(greater) if factor == 1 else f"{write_value(factor)} * {self._name(greater)}"
            yield f":- {self._name(lesser)} > {limit}, {self._guard(lesser, greater)}."
        for each in self._exclusions:
            if guard := self._guard(each.column, each.other):
                feature, other = self.features[each.column], self.features[each.other]
                test = (
                    f"= {pool(other, each.excluded)}"
                    if each.only is None
                    else f"!= {spelt(other, each.only)}"
                )
                premise = f"{self._name(each.column)} = {spelt(feature, each.value)}"
                yield f":- {premise}, {self._name(each.other)} {test}, {guard}."

    @cached_property
    def twins(self) -> Twins:
        """The features that another one repeats, value for value."""
        found: dict[int, tuple[int, dict[float, float]]] = {}
        for column, value, other, _, only in self._exclusions:
            if only is not None:
                for first, second, pair in ((column, other, (value, only)), (other, column, (only, value))):
                    twin, says = found.setdefault(first, (second, {}))
                    if twin == second:
                        says[pair[0]] = pair[1]
        return found

    @cached_property
    def _exclusions(self) -> list[Exclusion]:
        columns = {}
        for position in self._paired:
            is_number = self.features[position].categories is None
            if self._count(position) <= (FEW_NUMBERS if is_number else MOST_CATEGORIES):
                columns[position] = self.columns[position]
        # Among counts and grades, a missing pair is mostly a matter of order, which is said more simply.
        is_count = {p: self.features[p].categories is None and self._count(p) > 2 for p in columns}
        return [
            each
            for each in exclusions(columns)
            if each.only is not None or not (is_count[each.column] or is_count[each.other])
        ]

    @cached_property
    def _paired(self) -> list[int]:
        spelling = {position for group, _ in self.dummies for position in group}
        return [position for position in self.columns if position not in spelling][:MOST_COLUMNS]

    def _guard(self, *pair: int) -> str:
        """A row that breaks an invariant may stay as it is. Empty where the user's rules relate the two."""
        moving = [self._name(position) for position in pair if position in self.moving]
        first, second = pair
        causes = self.causal.causes
        if not moving or first in causes.get(second, ()) or second in causes.get(first, ()):
            return ""
        return f"changed({'; '.join(moving)})"

    def _name(self, position: int) -> str:
        return write_name(self.features[position].name)

    def _count(self, position: int) -> int:
        return len(np.unique(self.known(position)))

    def _has_gaps(self, position: int) -> bool:
        """Whether the column has few values, and they leave out most steps even where rows are dense."""
        feature, amounts = self.features[position], self.known(position)
        if self._count(position) > min(FEW_NUMBERS, len(amounts) / ROWS_PER_VALUE) or feature.declared(
            "range"
        ):
            return False
        low, high = np.quantile(amounts, [0.05, 0.95])
        return bool(high - low > 2 * len(np.unique(amounts.clip(low, high))) * feature.step)

    def _is_tied(self, position: int) -> bool:
        """Whether an equation that the user stated may call for any value."""
        return self.features[position].name in summed_together(self.model)

    def _singled_out(self, feature: Feature) -> list[float]:
        """The values that a rule asks for exactly; for a hand-written model, all its thresholds too."""
        tests = [test for test in walk(self.causal.bodies) if isinstance(test, Compare) and test.op == "="]
        if is_hand_written(self.model):
            tests = [test for test in walk(self.model.bodies) if isinstance(test, Compare)]
        values = [t.value for t in tests if t.feature == feature.name and t.value not in feature.special]
        effects = self.causal.effects.get(self.causal.index[feature.name], ())
        values += [e.bound.constant for e in effects if isinstance(e.bound, Sum) and e.op == "="]
        return [float(value) for value in values if not isinstance(value, str) and np.isfinite(value)]

    @staticmethod
    def _is_in_range(feature: Feature, value: float) -> bool:
        """The user's own range says that the value is an amount."""
        return bool(feature.declared("range")) and feature.range[0] <= value <= feature.range[1]


def summed_together(model: BoundModel) -> set[str]:
    """The members of the user's `constant_sum` groups."""
    groups = [group for feature in model.causal.features for group in feature.declared("constant_sum")]
    return {str(name) for group in groups for name in group.arguments}


def spelt(feature: Feature, value: float) -> str:
    decoded = feature.decode(value)
    return write_value(decoded.item() if isinstance(decoded, np.generic) else decoded)


def listed(feature: Feature, values: Sequence[float], separator: str = ", ") -> str:
    items = separator.join(spelt(feature, value) for value in values)
    return f"({items})" if len(values) > 1 else items


def pool(feature: Feature, values: Sequence[float]) -> str:
    return listed(feature, values, "; ")


def _yes(feature: Feature, column: np.ndarray) -> float | None:
    """What stands for 1 or True, in a column that holds only that and its opposite."""
    if feature.categories is None:
        return 1.0 if np.array_equal(np.unique(column), [0, 1]) else None
    return float(feature.codes[True]) if set(feature.categories) == {False, True} else None


def _can_be_written(feature: Feature) -> bool:
    return all(
        isinstance(value, str | int | float | np.number | np.bool_) for value in feature.categories or ()
    )
