"""What a question minimises, in the order that `asp/questions.lp` lists."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from c3g.solve.milp.judging import subject_scale
from c3g.solve.milp.linear import NO, Linear, total
from c3g.solve.milp.state import State
from c3g.solve.milp.values import Action

FIRST_TANGENTS = 0.7 ** np.arange(16)  # as shares of the longest move
SQUARE_UNIT = 1e-3  # small squares must stand out from the solver's tolerance
ODDNESS = 1e-4


class Square:
    """A move's length squared, as straight pieces that are added where the solver's answers show the need."""

    def __init__(self, state: State, length: Linear) -> None:
        self.program, self.length = state.program, length
        self.from_above = state.question.aim == "costliest"
        self.longest = self.program.bounds(length)[1]
        self.value = self.program.variable(0.0, self.longest**2 / SQUARE_UNIT) * SQUARE_UNIT
        self._knots = [0.0, self.longest]
        if self.from_above:
            self._under(length * self.longest, NO)
        else:
            for share in FIRST_TANGENTS:
                self._touch(float(share) * self.longest)

    def tighten(self, point: np.ndarray) -> bool:
        at = self.length.at(point)
        if (self.value.at(point) - at * at) * (1 if self.from_above else -1) <= 1e-9:
            return False
        if any(abs(at - knot) <= 1e-12 for knot in self._knots[0 if self.from_above else 2 :]):
            return False
        self._knots.append(at)
        if not self.from_above:
            for share in (1.0, 0.9, 1.1, 0.97, 1.03):
                self._touch(at * share)
            return True
        for low, high in pairwise(sorted(self._knots)):
            if at in (low, high):
                beyond = (
                    self.program.compare(self.length, "<", low),
                    self.program.compare(self.length, ">", high),
                )
                self._under(self.length * (low + high) - low * high, total(beyond))
        return True

    def _touch(self, at: float) -> None:
        self.program.keep((self.value - self.length * (2 * at) + at * at) * (1 / SQUARE_UNIT), low=0.0)

    def _under(self, chord: Linear, unless: Linear) -> None:
        self.program.keep((self.value - chord - unless * self.longest**2) * (1 / SQUARE_UNIT), high=0.0)


class Objectives:
    """`goals` decide the status, and `ties` only choose among equally good answers."""

    def __init__(self, state: State) -> None:
        self.state, self.squares = state, list[Square]()
        causal, question, actions = state.causal, state.question, state.actions
        weights = {position: question.features[position].weight for position in actions}
        prices = [self._price(action) * weights[p] for p, action in actions.items() if weights[p]]
        cost = total([*prices, *(state.holds(c.body) * c.amount for c in causal.rules.charges)])
        self.goals = [cost * -1.0 if question.aim == "costliest" else cost]
        if question.subject is not None:
            self.goals.insert(0, actions[question.subject].final.amount * subject_scale(question))

        # Answers that cost more than this may have been left out.
        self.horizon = min(
            (
                causal[name].weight * float(causal[name].distance(0.0, far, causal.cost))
                for name, far in state.program.cut_short.items()
            ),
            default=np.inf,
        )

        lengths = {p: total([a.length, *(taken * far for taken, far in a.jumps)]) for p, a in actions.items()}
        self.count = total(action.taken for action in actions.values())
        self.oddness = total(action.oddness for action in actions.values())
        distance = total(lengths.values()) + self.oddness * ODDNESS
        weighted = any(weight != 1 for weight in weights.values())
        if causal.cost == "l0":
            self.ties = [total(lengths[p] * weights[p] for p in actions)] * weighted + [distance]
        elif weighted or causal.rules.charges or causal.cost == "l2" or self.oddness.terms:
            self.ties = [self.count, distance]
        else:
            self.ties = [self.count]

    def tighten(self, point: np.ndarray) -> bool:
        return any([square.tighten(point) for square in self.squares])  # noqa: C419  (all are tightened)

    def _price(self, action: Action) -> Linear:
        cost, length = self.state.causal.cost, action.length
        if cost == "l0":
            return action.taken
        if cost == "l2" and length.terms:
            self.squares.append(Square(self.state, length))
            length = self.squares[-1].value
        return total([length, *(taken * far ** (2 if cost == "l2" else 1) for taken, far in action.jumps)])
