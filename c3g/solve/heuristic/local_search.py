"""Rounds of proposals of every kind, and then hill climbing from the best answer.

Rounds and proposals are counted, not timed, so that every run gives the same answer.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from c3g.solve.budget import Budget, Exhausted
from c3g.solve.heuristic import genetic, lagrangian, line_search
from c3g.solve.heuristic.action_space import ActionSpace
from c3g.solve.heuristic.history import Candidates, History
from c3g.solve.heuristic.oracle import oracle_for
from c3g.solve.query import Solution, as_matrix

NEIGHBOURS = 30  # accepted rows of the data to start from
MOST_SINGLE_MOVES = 3000  # put to the model at once
OFFSPRING = 150  # put to the model in a round
RANDOM_PROPOSALS = 1000  # in a round, while there is no answer
FRUITLESS_ROUNDS = 10  # before a row is given up
MOST_ROUNDS = 30
PROGRESS = 0.01  # a round that gains less than this share is idle
IDLE_ROUNDS = {True: 2, False: 4}  # that end the search, with scores and without
MOST_CLIMBS = 100
MOST_RETRACTIONS = 20  # answers that the model may take back


def enumerated(space: ActionSpace, interventions: np.ndarray, budget: Budget) -> Solution:
    """The best of these interventions. If the budget ends first, the better ones have been tried."""
    history = History(space, budget)
    with suppress(Exhausted):
        candidates = history.promising(history.candidates(interventions, repairs=0))
        history.ask(candidates.take(candidates.order()))
        _confirm(history)
    return history.solution()


def local_search(space: ActionSpace, budget: Budget, incumbent: Solution) -> Solution:
    oracle = oracle_for(*space.query.requirements[0])
    starts = space.nearest(oracle.accepted_examples(budget.share(0.5)), NEIGHBOURS)
    if incumbent.found:
        starts = np.concatenate([as_matrix([incumbent.actions], len(space.row)), starts])
    # Reading the label from the scores saves a call in each round. If `predict` disagrees, start again.
    for trust_scores in (True, False):
        history = History(space, budget, trust_scores)
        with suppress(Exhausted):
            _explore(history, starts)
            _hill_climb(history)
            if history.trusts_scores and not history.confirm():
                continue
            _confirm(history)
        break
    return history.solution()


def _explore(history: History, starts: np.ndarray) -> None:
    """Each round makes one call of the model. Every other round also probes the score around a centre."""
    probes = _single_moves(history)
    spread = history.candidates(np.concatenate([starts, genetic.random_proposals(history, NEIGHBOURS)]))
    probed = history.ask(probes.plus(history.promising(spread)))[: len(probes.cost)]
    centre, idle = 0, 0
    for turn in range(MOST_ROUNDS):
        before = history.best
        elite, near_misses = genetic.elite(history), genetic.near_misses(history)
        aimed = [line_search.between_overshoots(history)]
        for answer in elite[:3].tolist():
            aimed += [line_search.without_each(history, answer), line_search.shrunk(history, answer)]
        if before is not None:
            aimed.append(line_search.along_each(history, before))
        if history.scored and len(probed):
            aimed.append(lagrangian.combined(history, centre, probed))
        candidates = history.promising(history.candidates(np.concatenate(aimed)))
        candidates = candidates.plus(_next_generation(history, elite, near_misses, starts))

        probes = candidates.take(slice(0))
        if history.scored and turn % 2:
            centre = int([*elite, *near_misses, 0][0])
            probes = history.sample(history.candidates(lagrangian.probes(history, centre)), MOST_SINGLE_MOVES)
        probed = history.ask(probes.plus(candidates))[: len(probes.cost)]

        idle = 0 if _made_progress(history, before) else idle + 1
        patience = FRUITLESS_ROUNDS if history.best is None else IDLE_ROUNDS[history.scored]
        if idle >= patience and not len(probed):
            return


def _single_moves(history: History) -> Candidates:
    """Every option of every feature alone, with whatever else the rules then ask for."""
    space, repairs = history.space, len(history.constraints) + 1
    bases = space.nothing()
    if not history.row_is_admissible:
        repaired = history.candidates(bases, repairs + 2, variants=NEIGHBOURS)
        bases = np.concatenate([bases, repaired.actions[repaired.order()[:1]]])
    proposals = np.concatenate([bases, *(space.varied(base, space.options) for base in bases)])
    return history.promising(history.candidates(proposals, min(repairs, 3), variants=3), MOST_SINGLE_MOVES)


def _next_generation(
    history: History, elite: np.ndarray, near_misses: np.ndarray, starts: np.ndarray
) -> Candidates:
    if history.best is None:
        parents = near_misses if len(near_misses) else np.zeros(1, int)
        fresh = genetic.random_proposals(history, RANDOM_PROPOSALS)
        bred = genetic.offspring(history, parents, starts, RANDOM_PROPOSALS // 2)
        return history.promising(history.candidates(np.concatenate([fresh, bred])), RANDOM_PROPOSALS)
    parents = np.concatenate([np.repeat(elite[0], len(elite)), elite, near_misses, [0, 0]])
    bred = genetic.offspring(history, parents, starts, 3 * OFFSPRING)
    return history.promising(history.candidates(bred), OFFSPRING)


def _made_progress(history: History, before: int | None) -> bool:
    """On the first two levels of the objective, measured from the untouched row."""
    if before is None or history.best is None:
        return history.best is not None
    old, new = np.nan_to_num(history.all.key[[before, history.best], :2] - history.all.key[0, :2])
    level = int((old != new).argmax())
    return bool(old[level] - new[level] > PROGRESS * abs(old[level]))


def _hill_climb(history: History) -> None:
    """Until no action of the best answer can be left out, or moved a step for the better."""
    for _ in range(MOST_CLIMBS):
        if history.best is None:
            return
        nearby = [
            line_search.without_each(history, history.best),
            line_search.along_each(history, history.best),
        ]
        candidates = history.promising(history.candidates(np.concatenate(nearby)))
        if not len(candidates.cost):
            return
        history.ask(candidates)


def _confirm(history: History) -> None:
    for _ in range(MOST_RETRACTIONS):
        if history.confirm():
            return
        _hill_climb(history)
