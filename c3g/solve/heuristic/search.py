"""The search for a model that can only be asked. It finds good answers, and proves nothing."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from c3g.solve.asp.facts import Shape
from c3g.solve.bound_model import BoundModel
from c3g.solve.heuristic import penalised, refining, variations
from c3g.solve.heuristic.examples import imitating_rules, nearest_rows
from c3g.solve.heuristic.levers import Levers
from c3g.solve.heuristic.oracle import Oracle, OutOfTime
from c3g.solve.heuristic.trials import Batch, Trials
from c3g.solve.query import Query, Solution

# The work is counted, not timed, so that every run gives the same answer.
FEW_INTERVENTIONS = 2000  # up to here, all are tried
NEIGHBOURS = 30
MOST_SINGLES = 3000  # moves of one feature that are put to the model at once
BRED = 150  # proposals put to the model in a round
SCATTERED = 1000  # in a round, while there is no answer
FRUITLESS_ROUNDS = 10  # before a row is given up
MOST_ROUNDS = 30
PROGRESS = 0.01  # a round that gains less than this share is idle
IDLE_ROUNDS = {True: 2, False: 4}  # that end the search, with scores and without
MOST_POLISHES = 100
MOST_DOUBTS = 20  # answers that the model may take back


class BlackBoxSearch:
    def __init__(self, problem: BoundModel, shape: Shape) -> None:
        self.problem = problem  # nothing is ground, so every shape of question is searched alike

    def __call__(self, rows: np.ndarray, question: Query) -> Iterator[Solution]:
        target = question.target
        oracle = self.problem.kept(("oracle", target), lambda: Oracle(self.problem, target))
        for row in rows:
            deadline = time.monotonic() + question.time_limit
            trials = _searched(oracle, Levers(self.problem, row, question), deadline)
            if trials is None or trials.best is None:
                yield Solution("unknown")
            else:
                actions = trials.all.actions[trials.best].tolist()
                yield Solution("feasible", {p: value for p, value in enumerate(actions) if value == value})


def _searched(oracle: Oracle, levers: Levers, deadline: float) -> Trials | None:
    """The trials as they stand when the search ends, or its time does."""
    trials = None
    with suppress(OutOfTime):
        if (everything := levers.everything(FEW_INTERVENTIONS)) is not None:
            trials = Trials(oracle, levers, deadline, by_scores=False)
            batch = trials.promising(trials.settle(everything, depth=0))
            trials.ask(batch.take(batch.order()))
        else:
            accepted = oracle.study((time.monotonic() + deadline) / 2)
            # Scores alone save a call in each round. If the label then disagrees, start again with both.
            for by_scores in (True, False) if oracle.scores_decide else (False,):
                trials = Trials(oracle, levers, deadline, by_scores)
                _explore(trials, nearest_rows(trials, accepted, NEIGHBOURS))
                _polish(trials)
                if by_scores and trials.confirm():
                    return trials
        assert trials is not None
        for _ in range(MOST_DOUBTS):
            if trials.confirm():
                break
            _polish(trials)
    return trials


def _explore(trials: Trials, examples: np.ndarray) -> None:
    """Rounds of proposals of every kind, with one call of the model for each round."""
    centre, idle = 0, 0
    singles = _singles(trials)
    wide = trials.settle(np.concatenate([examples, variations.scattered(trials, NEIGHBOURS)]))
    probed = trials.ask(singles.plus(trials.promising(wide)))[: len(singles.cost)]
    for turn in range(MOST_ROUNDS):
        before = _standing(trials)
        leaders, misses = variations.leaders(trials), variations.near_misses(trials)
        aimed = [refining.bridged(trials), *_refinements(trials, leaders)]
        if trials.scored and len(probed):
            aimed.append(penalised.combined(trials, centre, probed))
        if turn % 2:
            aimed.append(imitating_rules(trials))
        batch = trials.promising(trials.settle(np.concatenate(aimed)))
        batch = batch.plus(_chanced(trials, leaders, misses, examples))

        probes = batch.take(slice(0))
        if trials.scored and turn % 2:
            centre = int([*leaders, *misses, 0][0])
            probes = trials.thinned(trials.settle(penalised.probes(trials, centre)), MOST_SINGLES)
        probed = trials.ask(probes.plus(batch))[: len(probes.cost)]

        idle = 0 if _gained(before, _standing(trials)) else idle + 1
        patience = FRUITLESS_ROUNDS if trials.best is None else IDLE_ROUNDS[trials.scored]
        if idle >= patience and not len(probed):
            return


def _singles(trials: Trials) -> Batch:
    """Every option of every feature alone, with whatever else the rules then ask for."""
    levers, depth = trials.levers, len(trials.binding) + 1
    bases = levers.nothing()
    if not trials.sound:
        mends = trials.settle(bases, depth + 2, mends=NEIGHBOURS)
        bases = np.concatenate([bases, mends.actions[mends.order()[:1]]])
    proposals = np.concatenate([bases, *(levers.varied(base, levers.options) for base in bases)])
    return trials.promising(trials.settle(proposals, min(depth, 3), mends=3), MOST_SINGLES)


def _refinements(trials: Trials, leaders: np.ndarray) -> Iterator[np.ndarray]:
    for answer in leaders[:3].tolist():
        yield refining.stripped(trials, answer)
        yield refining.scaled(trials, answer, np.array([0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98]))
    if trials.best is not None:
        yield refining.slid(trials, trials.best)


def _chanced(trials: Trials, leaders: np.ndarray, misses: np.ndarray, examples: np.ndarray) -> Batch:
    if trials.best is None:
        proposals = [variations.scattered(trials, SCATTERED)]
        parents = misses if len(misses) else np.zeros(1, int)
        proposals.append(variations.bred(trials, parents, examples, SCATTERED // 2))
        return trials.promising(trials.settle(np.concatenate(proposals)), SCATTERED)
    parents = np.concatenate([np.repeat(leaders[0], len(leaders)), leaders, misses, [0, 0]])
    return trials.promising(trials.settle(variations.bred(trials, parents, examples, 3 * BRED)), BRED)


def _standing(trials: Trials) -> np.ndarray | None:
    """The best answer's objectives, with a subject's value measured from the row's."""
    return None if trials.best is None else trials.all.rank[trials.best, :2] - trials.all.rank[0, :2]


def _gained(before: np.ndarray | None, after: np.ndarray | None) -> bool:
    if before is None or after is None:
        return after is not None
    first = int((before != after).argmax())
    return bool(before[first] - after[first] > PROGRESS * abs(before[first]))


def _polish(trials: Trials) -> None:
    """Until no action can be left out, or moved a step for the better."""
    for _ in range(MOST_POLISHES):
        if trials.best is None:
            return
        proposals = [refining.stripped(trials, trials.best), refining.slid(trials, trials.best)]
        batch = trials.promising(trials.settle(np.concatenate(proposals)))
        if not len(batch.cost):
            return
        trials.ask(batch)
