"""The drafted rules that the model shows: each feature may move only in a way that helps on average."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from c3g.causal import grid
from c3g.language.formulas import Changed, Compare, Formula, Relation, reads, walk
from c3g.language.values import write_name, write_value
from c3g.learn.numbers import FEW_NUMBERS
from c3g.models.forms import DecisionList
from c3g.models.targets import Target
from c3g.queries.plans.clearance import is_two_sided
from c3g.queries.plans.data_rules import USUAL, DataRules, listed, pool, spelt, summed_together
from c3g.queries.plans.trends import Dependence, Trend, points_of
from c3g.solve.bound_model import BoundModel

FEWEST_ACCEPTED = 20  # to tell how far accepted people go
RARE_SHARE, RARE_ROWS = 0.01, 10  # a category with fewer is no destination
MOST_CATEGORIES = 60  # the commonest ones are ranked
# A category that only says that the value is not known is no destination either.
NO_ANSWER = re.compile(r"|\?|n/?a|nan|null|missing|unknown|(no|not)[ _-](known|stated|given|answer).*", re.I)
TIER_HELPERS = (
    "was_in_tier(F, Tier) :- tier(F, Value, Tier), was(F) = Value.",
    "is_in_tier(F, Tier) :- tier(F, Value, Tier), F = Value.",
)


class Directions:
    """The first model's. Others vote with it where it has no scores."""

    def __init__(self, models: Sequence[BoundModel], target: Target, data: DataRules) -> None:
        self.data, self.causal, self.target = data, data.causal, target
        self.is_rules = isinstance(models[0].form, DecisionList)
        read = {position for model in models for position in model.read}
        tied = summed_together(models[0])
        self.positions = [
            position
            for position in data.actionable
            if not read.isdisjoint(self.causal.downstream([position]))
            and not self.causal.features[position].declared("increasing", "decreasing")
            and self.causal.names[position] not in tied
            and np.ptp(data.known(position)) > 0  # else the data says nothing of it
        ]
        self.dependence = Dependence(models, target, len(self.positions), data.twins)
        numbers = [
            position for position in self.positions if self.causal.features[position].categories is None
        ]
        self.trends = {
            position: self._trend(position) for position in numbers if not data.holds_codes(position)
        }

    def lines(self) -> list[str]:
        lines: list[str] = []
        dummies = {position: yes for group, _ in self.data.dummies for position, yes in group.items()}
        for position in self.positions:
            if position in dummies:
                lines += self._dummy(position, dummies[position])
            elif not self._follows_its_twin(position):
                is_number = self.causal.features[position].categories is None
                lines += self._number(position) if is_number else self._category(position)
        return [*lines, *TIER_HELPERS] if any(line.startswith("tier(") for line in lines) else lines

    def _follows_its_twin(self, position: int) -> bool:
        """Of two features that say the same, the one with an order gets the direction."""
        twin = self.data.twins.get(position, (None,))[0]
        if twin is None or twin not in self.data.actionable:
            return False
        features = self.causal.features
        return (features[twin].unordered, twin) < (features[position].unordered, position)

    def _trend(self, position: int) -> Trend:
        feature, amounts = self.causal.features[position], self.data.known(position)
        values = points_of(amounts)
        if self.is_rules or position in self.data.ruled:  # a rule may speak of values that few people have
            low, high = feature.range if feature.declared("range") else (amounts.min(), amounts.max())
            named = [float(test.value) for test in self._tests_on(position) if test.op == "="]
            values = np.union1d(values, np.clip([low, high, *named], low, high))
        return self.dependence.trend(position, values, amounts)

    def _tests_on(self, position: int) -> list[Compare]:
        """The comparisons of a number with an amount in the user's rules."""
        feature = self.causal.features[position]
        tests = (test for test in walk(self.causal.bodies) if isinstance(test, Compare))
        return [test for test in tests if test.feature == feature.name and test.value not in feature.special]

    def _number(self, position: int) -> Iterator[str]:
        name, unless = write_name(self.causal.names[position]), self._unless(position)
        trend = self.trends.get(position)
        if trend is None:
            yield f"indirect({name}).  % its numbers seem to be codes; if so, declare it categorical"
        elif trend.shape == "collinear":
            yield self._no_action(position)
        elif trend.shape == "none":
            yield from self._pushed(position) or [self._no_action(position)]
        elif is_two_sided(self.target):
            return
        elif trend.shape == "peaks":
            peak = write_value(self._rounded(position, trend.peak))
            yield f":- change({name}) > 0, {name} > {peak}{unless}.  % it helps most at about {peak}"
            yield f":- change({name}) < 0, {name} < {peak}{unless}."
        elif unless:
            yield f":- change({name}) {'<' if trend.shape == 'rises' else '>'} 0{unless}."
        else:
            yield f"{'increasing' if trend.shape == 'rises' else 'decreasing'}({name})."
            yield from self._usual_range(position, trend)

    def _pushed(self, position: int) -> list[str]:
        """A number without a trend gives way, just far enough, to one that it may not be passed by.

        Where the model leans the other way, however doubtfully, it only gives way up to a common value.
        """
        orders = [each for each in self.data.orders if each.factor == 1]
        shapes = {other: trend.shape for other, trend in self.trends.items()}
        below = [
            each.lesser for each in orders if each.greater == position and shapes.get(each.lesser) == "rises"
        ]
        above = [
            each.greater for each in orders if each.lesser == position and shapes.get(each.greater) == "falls"
        ]
        if position in self.data.ruled or not (below or above):
            return []
        name = write_name(self.causal.names[position])
        apart = ", ".join(f"{name} != {write_name(self.causal.names[other])}" for other in below or above)
        lines = [
            f"{'increasing' if below else 'decreasing'}({name}).  % no clear trend, so it only gives way:",
            f":- changed({name}), {apart}.",
        ]
        if self.trends[position].leaning == (-1 if below else 1):
            quartile = np.quantile(self.data.known(position), 0.25 if below else 0.75, method="nearest")
            lines.append(
                f":- changed({name}), {name} {'>' if below else '<'} {write_value(float(quartile))}."
            )
        return lines

    def _usual_range(self, position: int, trend: Trend) -> Iterator[str]:
        """Nobody is asked to go further than nearly all people do, or nearly all who are accepted."""
        feature, amounts = self.causal.features[position], self.data.known(position)
        if self.is_rules or position in self.causal.affected or feature.declared("range"):
            return
        values, counts = np.unique(amounts, return_counts=True)
        accepted = self.dependence.accepted[:, position]
        accepted = accepted[np.isin(accepted, values)]
        if len(values) <= FEW_NUMBERS or len(accepted) < FEWEST_ACCEPTED:
            return
        sign, commonest = 1 if trend.shape == "rises" else -1, values[counts.argmax()]
        usual = [
            np.quantile(sign * each, USUAL) for each in (amounts, amounts[amounts != commonest], accepted)
        ]
        # What the user's rules make happen beyond a threshold stays in reach.
        usual += [sign * float(test.value) + feature.step for test in self._tests_on(position)]
        furthest = sign * float(grid.round_up(max(usual), self._step(position)))
        if values[0] < furthest < values[-1]:
            ends = sorted([furthest, float(values[0] if sign > 0 else values[-1])])
            yield f"range({write_name(feature.name)}, {', '.join(map(write_value, ends))}).  % few go further"

    def _category(self, position: int) -> Iterator[str]:
        feature, column = self.causal.features[position], self.data.known(position)
        name, unless = write_name(feature.name), self._unless(position)
        codes, counts = np.unique(column, return_counts=True)
        if feature.levels and not unless and not is_two_sided(self.target):
            shape = self.dependence.trend(position, codes, column).shape
            if shape != "peaks":
                direction = {"rises": f"increasing({name}).", "falls": f"decreasing({name})."}
                yield direction.get(shape) or self._no_action(position)
                return
        ranked = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])
        common = set(codes[counts >= max(RARE_ROWS, RARE_SHARE * len(column))].tolist())
        common = {code for code in common if not NO_ANSWER.fullmatch(str(feature.decode(code)).strip())}
        if feature.declared("categories"):  # the user has chosen the destinations
            common = set(codes.tolist())
        tiers = self.dependence.tiers(position, ranked, column)
        helpful = [code for tier in tiers[1:] for code in tier if code in common and code in feature.choices]
        if not helpful:
            yield self._no_action(position)
            return
        if is_two_sided(self.target):
            return
        if not unless:
            yield f"categories({name}, {listed(feature, helpful)})."
            if len(helpful) == 1 and helpful == tiers[-1]:
                return
        for number, tier in enumerate(tiers, start=1):
            yield f"tier({name}, {pool(feature, tier)}, {number})."
        tiers_of = f"was_in_tier({name}, Old), is_in_tier({name}, New)"
        yield f":- changed({name}), {tiers_of}, New <= Old{unless}."

    def _dummy(self, position: int, yes: float) -> Iterator[str]:
        """Any category of a group may be left, but none that harms or is rare may be entered."""
        feature, column = self.causal.features[position], self.data.known(position)
        tiers, name = self.dependence.tiers(position, np.unique(column), column), write_name(feature.name)
        is_rare = np.count_nonzero(column == yes) < max(RARE_ROWS, RARE_SHARE * len(column))
        if is_rare or (tiers[0] == [yes] and not is_two_sided(self.target)):
            yield f":- changed({name}), {name} = {spelt(feature, yes)}."

    def _no_action(self, position: int) -> str:
        name, unless = write_name(self.causal.names[position]), self._unless(position, causes=False)
        if unless:
            return f":- changed({name}){self._unless(position)}.  % no clear trend"
        return f"indirect({name}).  % no clear trend"

    def _unless(self, position: int, causes: bool = True) -> str:
        """A feature may go any way when it must follow another, by one of the user's rules."""
        causal, leaders = self.causal, set[int]()
        if causes:
            leaders |= causal.causes.get(position, set())
        for constraint in causal.rules.constraints:
            tests = filter(self._is_on_amounts, walk([constraint.body]))
            read = {causal.index[name] for name, _ in reads(tests)}
            if position in read:
                leaders |= read
        leaders = leaders & self.data.moving - {position}
        return "".join(f", not changed({write_name(causal.names[leader])})" for leader in sorted(leaders))

    def _is_on_amounts(self, formula: Formula) -> bool:
        """That a value must be known, as a ratio's parts must, ties it to no other."""
        if isinstance(formula, Compare):
            return formula.value not in self.causal[formula.feature].special
        return isinstance(formula, Changed | Relation)

    def _step(self, position: int) -> float:
        feature = self.causal.features[position]
        return feature.step if feature.declared("step") else self.data.step(position) or feature.step

    def _rounded(self, position: int, value: float) -> float:
        step = self._step(position)
        return float(grid.multiple(np.rint(value / step), step))
