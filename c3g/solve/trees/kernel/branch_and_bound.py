"""Depth-first branch and bound over boxes of actions, with iterative deepening on the cost.

A box gives each feature a domain of options. Its cheapest point bounds its rank from below, and the slack is
what may still be spent under the cutoff. A box is pruned when the rules leave it no admissible point, or when
the trees cannot reach the target within the slack. A low cutoff leaves few leaves in reach, so the search
starts with one, and raises it pass by pass. Each pass without an answer proves a lower bound.
"""

from __future__ import annotations

from math import inf, isnan, log, nan

import numpy as np

from c3g.solve.trees.kernel import branching, leaves
from c3g.solve.trees.kernel.bounds import bound_scores, clause_values
from c3g.solve.trees.kernel.compilation import as_index, compiled, entry_point, part_of_caller
from c3g.solve.trees.kernel.domains import ROUNDING, differ, open_domain
from c3g.solve.trees.kernel.effects import note_exceptions
from c3g.solve.trees.kernel.nodes import leaf_reached, mixed_into
from c3g.solve.trees.kernel.prices import preference, rank_at, tie_at
from c3g.solve.trees.kernel.propagation import propagate, revise
from c3g.solve.trees.kernel.records import AT_OR_ABOVE, AT_OR_BELOW, NONE, Problem, Record, Workspace
from c3g.solve.trees.kernel.relaxation import limit_reach
from c3g.solve.trees.kernel.rule_branching import split_for_rules

# Why `run` returns.
FINISHED, PAUSED, IN_DOUBT, OUT_OF_ROOM = range(4)
GO_ON = 4

FIRST_SLACK = 1e-3
# The slack grows so that each pass has about this many times the boxes of the last, within these factors.
BOX_GROWTH, LEAST_GROWTH, MOST_GROWTH = 8.0, 1.15, 1.4
ROOT_GROWTH = 2.0  # after a pass that ended at its root
# At first, and while each tree has few live leaves, leaves are listed for this many times a pass's slack.
FIRST_LOOKAHEAD, LOOKAHEAD, FEW_LEAVES = 16.0, 4.0, 3
MOST_LOOKAHEAD = 0.45  # in cost: at 1, every category comes into reach at once
MOST_IMPROVEMENTS = 32  # in one pass. More are mostly tiny, so the cutoff is then bisected instead
BOX_WORK = 40  # for any box, where one live leaf counts as 1
TIE = 1e-9
ANYWHERE = 1e200  # finite, so that a rate of 0 makes it 0


@entry_point
def reset(states: np.ndarray, cutoff: float, most: float, deepens: bool, first_only: bool) -> None:
    """Makes ready for a new row. No answer has a rank of `most` or more."""
    state = states[0]
    state.depth, state.verdicts, state.cutoff, state.most = NONE, 0, cutoff, most
    state.deepens, state.first_only = deepens, first_only
    state.incumbent.rank, state.lower_bound, state.listed_leaves = inf, -inf, NONE
    state.listed_cutoff, state.last_boxes, state.growth, state.root_margin = -inf, 0, ROOT_GROWTH, -inf


@entry_point
def run(problem: Problem, space: Workspace, work: int) -> tuple[int, int]:
    """Goes on with the search for about this much work. Returns why it stopped, and the work done."""
    state = space.state[0]
    start = state.work
    while state.work < start + work:
        if state.depth == NONE:
            outcome = _start_pass(problem, space)
        elif space.boxes[state.depth].children == NONE:
            outcome = _examine(problem, space)
        elif space.boxes[state.depth].children < 2:
            outcome = _open_child(problem, space)
        else:
            state.depth, outcome = state.depth - 1, GO_ON
        if outcome != GO_ON:
            return outcome, state.work - start
        if state.depth == NONE and not _next_cutoff(state):
            return FINISHED, state.work - start
    return PAUSED, state.work - start


@compiled
def _limit(state: Record) -> float:
    """Only ranks below this are of interest. Those that tie with the incumbent are."""
    return min(state.cutoff, state.most, _tying(state.incumbent.rank))


@compiled
def _tying(rank: float) -> float:
    return rank + 2 * ROUNDING * max(1.0, abs(rank))


@compiled
def _next_cutoff(state: Record) -> bool:
    """Ends a pass. False if the search is complete."""
    if state.improvements > MOST_IMPROVEMENTS:
        state.cutoff = (max(state.lower_bound, state.root_bound) + state.incumbent.rank) / 2
        return True
    state.lower_bound = _limit(state)
    if state.lower_bound < state.cutoff or state.cutoff == inf:
        state.lower_bound = inf
        return False
    boxes_grew = max((state.boxes + 4) / (state.last_boxes + 4), 1.01)
    most_growth = ROOT_GROWTH if state.boxes <= 1 else MOST_GROWTH
    state.growth = min(max(state.growth ** (log(BOX_GROWTH) / log(boxes_grew)), LEAST_GROWTH), most_growth)
    state.last_boxes = state.boxes
    state.cutoff = state.root_bound + max((state.cutoff - state.root_bound) * state.growth, FIRST_SLACK)
    # A pass just short of the incumbent is as hard as the proof itself.
    a_little_more = state.root_bound + (state.cutoff - state.root_bound) * state.growth**0.5
    if a_little_more > min(state.incumbent.rank, state.ceiling, state.most):
        state.cutoff = inf
    return state.deepens


@part_of_caller
def _start_pass(problem: Problem, space: Workspace) -> int:
    """The box at depth 0 holds the listed leaves. Its only child is the root of the pass."""
    state, listing = space.state[0], space.boxes[0]
    state.improvements = state.boxes = 0
    if state.listed_leaves == NONE or _limit(state) > state.listed_cutoff:
        work = state.work
        if not _list_leaves(problem, space):
            state.work = work  # what a row is charged must not depend on the room that earlier rows made
            return OUT_OF_ROOM
    state.depth, listing.children, listing.branch = 0, 1, NONE  # as if the first of two were done
    return GO_ON


@part_of_caller
def _list_leaves(problem: Problem, space: Workspace) -> bool:
    """A walk of the trees costs more than a short pass, so it serves several. False if there is no room."""
    state, listing, domains = space.state[0], space.boxes[0], space.domains[0]
    state.work += BOX_WORK
    is_first = state.listed_leaves == NONE
    if is_first:
        note_exceptions(problem, space)
    if not _open_root(problem, space):
        state.cutoff = state.listed_cutoff = listing.bound = inf
        return True
    if is_first:
        _take_extent(problem, state, domains)

    limit = _limit(state)
    if state.deepens and state.cutoff < inf:
        has_few = state.listed_leaves < FEW_LEAVES * len(problem.goal.terms)
        lookahead = FIRST_LOOKAHEAD if is_first else LOOKAHEAD if has_few else 1.0
        later_cutoff = state.cutoff + min((state.cutoff - state.root_bound) * (lookahead - 1), MOST_LOOKAHEAD)
        limit = max(limit, min(later_cutoff, state.most, _tying(state.incumbent.rank)))
    if not propagate(problem, space, listing, domains, limit):
        listing.bound, listing.end_live = inf, 0
    elif not leaves.collect(problem, space, limit - listing.bound):
        return False
    state.listed_cutoff, state.listed_leaves = limit, listing.end_live
    return True


@compiled
def _open_root(problem: Problem, space: Workspace) -> bool:
    for feature in range(len(space.row)):
        domain, variable = space.domains[0, feature], problem.actions.variables[feature]
        old, required = space.row[feature], space.required[feature]
        open_domain(domain, variable, old)
        if not isnan(required):
            if domain.flat or required > old:
                branching.restrict(domain, variable, AT_OR_ABOVE, required, True)
            if domain.flat or required < old:
                branching.restrict(domain, variable, AT_OR_BELOW, required, True)
        if variable.mechanism != NONE and not (isnan(old) or variable.holds_code):
            # Nothing is known yet of where it settles.
            domain.settled_low, domain.settled_high = -ANYWHERE, ANYWHERE
        if not revise(problem, space, domain, feature):
            return False
    return True


@compiled
def _take_extent(problem: Problem, state: Record, domains: np.ndarray) -> None:
    """About the least and the greatest rank of any point, between which the cutoff rises."""
    state.root_bound = state.ceiling = 0.0
    for feature in range(len(domains)):
        domain, variable = domains[feature], problem.actions.variables[feature]
        if domain.low <= domain.high:
            ends = (
                rank_at(domain, variable, problem.actions.knots, domain.low),
                rank_at(domain, variable, problem.actions.knots, domain.high),
            )
            state.ceiling += max(ends[0], ends[1], 0.0)
            state.root_bound += domain.floor if not domain.may_stay else min(ends[0], ends[1], 0.0)
    for check in problem.rules.checks:
        state.ceiling += max(check.charge, 0.0)
        state.root_bound += min(check.charge, 0.0)
    if isnan(state.cutoff):
        state.cutoff = state.root_bound + FIRST_SLACK


@part_of_caller
def _open_child(problem: Problem, space: Workspace) -> int:
    state = space.state[0]
    depth = state.depth + 1
    parent = space.boxes[depth - 1]
    if parent.bound >= _limit(state):
        state.depth -= 1
        return GO_ON
    if depth == len(space.boxes) or 2 * parent.end_live - parent.first_live >= len(space.live):
        return OUT_OF_ROOM

    box, domains = space.boxes[depth], space.domains[depth]
    for feature in range(len(domains)):
        domains[feature] = space.domains[depth - 1, feature]
    state.work += BOX_WORK + len(domains)
    is_first, has_options = parent.children == 0, True
    parent.children += 1
    if parent.branch != NONE:
        domain, variable = domains[parent.feature], problem.actions.variables[parent.feature]
        branching.restrict(domain, variable, parent.branch, parent.value, is_first)
        has_options = revise(problem, space, domain, parent.feature)
    if has_options and propagate(problem, space, box, domains, _limit(state)):
        leaves.narrow(problem, space, depth, _limit(state) - box.bound)
        state.depth, box.children = depth, NONE
    return GO_ON


@part_of_caller
def _examine(problem: Problem, space: Workspace) -> int:
    """Prunes the box in hand, or decides how to split it. Its point may become the incumbent."""
    state = space.state[0]
    box, domains = space.boxes[state.depth], space.domains[state.depth]
    state.boxes += 1
    slack, within_limits = _limit(state) - box.bound, not branching.breaks_limits(problem, domains)
    _take_key(problem, box, domains, state.candidate)
    is_better = _is_better(state.candidate, state.incumbent)
    is_best_of_box = box.culprit == NONE
    margin = -inf if is_best_of_box and not is_better else bound_scores(problem, space, box, slack)
    if state.depth == 1:
        state.root_margin = margin
    if margin < 0:
        state.depth -= 1
        return GO_ON

    on_target = _may_be_on_target(problem, space)
    if (
        on_target
        and box.feasible
        and within_limits
        and is_better
        and state.candidate.rank < min(state.cutoff, state.most)
    ):
        verdict = _verdict(problem, space, domains)
        if verdict == NONE:
            return IN_DOUBT
        on_target = verdict == 1
        if on_target:
            _take_incumbent(space, domains)
            if state.first_only:
                return FINISHED
            if is_best_of_box or state.improvements > MOST_IMPROVEMENTS:
                state.depth = NONE if state.improvements > MOST_IMPROVEMENTS else state.depth - 1
                return GO_ON

    if not within_limits:
        is_split = branching.split_for_limits(box, domains)
    else:
        is_split = not on_target and branching.split_for_scores(problem, space, box, domains, slack)
    if not is_split and box.culprit != NONE:
        is_split = split_for_rules(problem, space, box, domains, slack)
    box.children = 0 if is_split else 2
    limit_reach(problem, space, domains, _limit(state) - box.bound)
    return GO_ON


@compiled
def _take_key(problem: Problem, box: Record, domains: np.ndarray, key: Record) -> None:
    key.rank, key.tie, key.preference = box.charges_at_point, 0.0, 0.0
    for feature in range(len(domains)):
        domain, variable = domains[feature], problem.actions.variables[feature]
        if domain.acts:
            key.rank += rank_at(domain, variable, problem.actions.knots, domain.point)
            key.tie += tie_at(domain, variable, domain.point)
            key.preference += preference(domain, variable, domain.point)


@compiled
def _is_better(key: Record, other: Record) -> bool:
    if differ(key.rank, other.rank):
        return key.rank < other.rank
    if abs(key.tie - other.tie) > TIE:
        return key.tie < other.tie
    return key.preference < other.preference - TIE


@compiled
def _take_incumbent(space: Workspace, domains: np.ndarray) -> None:
    state = space.state[0]
    gap = state.candidate.rank - max(state.lower_bound, state.root_bound)
    state.improvements += state.deepens and gap > TIE and differ(state.candidate.rank, state.incumbent.rank)
    state.incumbent.rank, state.incumbent.tie = state.candidate.rank, state.candidate.tie
    state.incumbent.preference = state.candidate.preference
    for feature in range(len(domains)):
        space.incumbent[feature] = domains[feature].point if domains[feature].acts else nan


@compiled
def _may_be_on_target(problem: Problem, space: Workspace) -> bool:
    for clause in problem.goal.clauses:
        if clause_values(problem.goal, clause, space.bounds)[1] < clause.necessary:
            return False
    return True


@compiled
def _verdict(problem: Problem, space: Workspace, domains: np.ndarray) -> int:
    """1 if the point has the target and 0 if not; NONE if it is within rounding, and the model must be asked.

    The model says the same of all states whose leaves have the same values, so verdicts go by their hash.
    """
    state, goal = space.state[0], problem.goal
    for feature in range(len(domains)):
        space.doubted[feature] = domains[feature].point
    state.doubted, is_sure = 0, True
    for clause in goal.clauses:
        if clause_values(goal, clause, space.bounds)[0] >= clause.sufficient:
            continue
        is_sure &= clause.counts_votes
        for total in goal.sums[clause.first_sum : clause.end_sum]:
            for term in goal.terms[total.first_term : total.end_term]:
                leaf = leaf_reached(problem.forest, term.root, space.doubted)
                is_sure &= not leaves.is_inexact(problem, term, leaf)
                for value in problem.forest.values[leaf]:
                    state.doubted = mixed_into(state.doubted, as_index(np.float64(value).view(np.int64)))
    if is_sure:
        return 1
    for verdict in space.verdicts[: state.verdicts]:
        if verdict.leaves == state.doubted:
            return int(verdict.accepted)
    return NONE
