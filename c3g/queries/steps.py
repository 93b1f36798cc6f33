"""An order for the actions. Each state on the way is what the actions so far lead to."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import accumulate, pairwise, takewhile
from operator import or_

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.models.targets import Target
from c3g.render.steps import step_between
from c3g.results.steps import Step
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query

MOST_ORDERED = 10  # up to this many actions, every order is weighed; a subset of them is a bit mask


def steps(problem: BoundModel, row: np.ndarray, actions: np.ndarray, question: Query | None) -> list[Step]:
    """Without a question, any outcome may come on the way."""
    acted = _causes_first(problem, actions)
    if not acted:
        return []
    ways = _Ways(problem, row, actions, acted, question)
    chain = ways.best() if len(acted) <= MOST_ORDERED else ways.greedy()
    return [
        step_between(ways.done, ways.at[last] if last else None, ways.at[now], ways.of(now & ~last), outcome)
        for (last, now), outcome in zip(
            pairwise([0, *chain]), ways.outcomes[[ways.at[mask] for mask in chain]].tolist(), strict=True
        )
    ]


def _causes_first(problem: BoundModel, actions: np.ndarray) -> list[int]:
    causal = problem.causal
    depth = {position: rank for rank, position in enumerate(causal.affected)}
    return sorted(np.flatnonzero(~np.isnan(actions)).tolist(), key=lambda p: depth.get(p, -1))


class _Ways:
    def __init__(
        self,
        problem: BoundModel,
        row: np.ndarray,
        actions: np.ndarray,
        acted: list[int],
        question: Query | None,
    ) -> None:
        self.problem, self.row, self.actions, self.acted = problem, row, actions, acted
        self.question = question
        self.everything = (1 << len(acted)) - 1

    def of(self, mask: int) -> list[int]:
        return [position for bit, position in enumerate(self.acted) if mask >> bit & 1]

    def best(self) -> list[int]:
        """The chain with the fewest untimely states, then the most steps, then causes first."""
        self._try(list(range(1, self.everything + 1)))
        allowed = [mask for mask in self.at if self.done.admissible[self.at[mask]] or mask == self.everything]

        @cache
        def onward(mask: int) -> tuple[int, int, tuple[int, ...]]:
            if mask == self.everything:
                return 0, 0, ()
            return min(
                (untimely + self.untimely[later], count - 1, (later, *rest))
                for later in _least([m for m in allowed if m & mask == mask and m != mask])
                for untimely, count, rest in [onward(later)]
            )

        return list(onward(0)[2])

    def greedy(self) -> list[int]:
        """Each step is a single action if one is admissible; else all the rest, less any that can wait."""
        chain, mask = list[int](), 0
        while mask != self.everything:
            bits = [1 << bit for bit in range(len(self.acted)) if not mask >> bit & 1]
            if straight := self._straight(mask, bits):
                chain, mask = [*chain, *straight], straight[-1]
                continue
            later = self._first([mask | bit for bit in bits], lambda m: self.untimely[m])
            if later is None:
                later = self.everything
                while fewer := self._first([later ^ b for b in bits if later & b and later ^ b != mask], int):
                    later = fewer
            chain.append(mask := later)
        self._try(chain)
        return chain

    def _straight(self, mask: int, bits: list[int]) -> list[int]:
        """The actions one by one in their own order, for as long as nothing speaks against that."""
        masks = list(accumulate(bits, or_, initial=mask))[1:]
        self._try(masks)
        return list(takewhile(lambda m: self.done.admissible[self.at[m]] and not self.untimely[m], masks))

    def _first(self, masks: list[int], key: Callable[[int], int]) -> int | None:
        self._try(masks)
        return min((mask for mask in masks if self.done.admissible[self.at[mask]]), key=key, default=None)

    def _try(self, masks: list[int]) -> None:
        problem, question = self.problem, self.question
        taken = np.full((len(masks), len(self.actions)), np.nan)
        for bit, position in enumerate(self.acted):
            taken[[bool(mask >> bit & 1) for mask in masks], position] = self.actions[position]
        self.at = {mask: index for index, mask in enumerate(masks)}
        self.done = (
            problem.apply(self.row, taken, question)
            if question
            else Intervention(problem.causal, self.row, taken)
        )
        # The model need not be able to judge a state that the rules forbid.
        target: Target | None = question.target if question else None
        asked = np.flatnonzero(self.done.admissible)
        self.outcomes = np.full(len(masks), None, object)
        self.outcomes[asked] = problem.outcomes(self.done.after[asked], target)
        # A counterfactual should reach its target only at the end, and a semifactual should never leave it.
        untimely = np.zeros(len(masks), int)
        if question:
            untimely[asked] = question.target.accepts(self.outcomes[asked]) == (question.aim == "cheapest")
        self.untimely = dict(zip(masks, untimely.tolist(), strict=True))


def _least(masks: list[int]) -> list[int]:
    """Of sets in rising order, those that hold no other."""
    least: list[int] = []
    for mask in masks:
        if not any(mask & smaller == smaller for smaller in least):
            least.append(mask)
    return least
