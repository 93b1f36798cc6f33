"""The condition that each node of a tree stands for, and the leaf that a state reaches."""

from __future__ import annotations

from math import inf, isnan

import numpy as np

from c3g.solve.trees.kernel.compilation import compiled, entry_point
from c3g.solve.trees.kernel.decimals import round_down, round_up
from c3g.solve.trees.kernel.records import NONE, Forest, Record


@compiled
def has_code(code_sets: np.ndarray, start: int, code: int) -> bool:
    return (code_sets[start + (code >> 6)] >> (code & 63)) & 1 == 1


@compiled
def meets(condition: Record, value: float, code_sets: np.ndarray) -> bool:
    if isnan(value):
        return condition.takes_missing
    if not condition.low <= value <= condition.high:
        return False
    return condition.codes == NONE or has_code(code_sets, condition.codes, int(value))


@compiled
def leaf_reached(forest: Forest, root: int, state: np.ndarray) -> int:
    at = root
    while forest.nodes[at].yes != NONE:
        node = forest.nodes[at]
        condition = forest.conditions[forest.nodes[node.yes].condition]
        at = node.yes if meets(condition, state[condition.feature], forest.code_sets) else node.no
    return at


@compiled
def mixed_into(hashed: int, word: int) -> int:
    hashed = (hashed ^ word) * 0x2545F4914F6CDD1D + 1
    return hashed ^ (hashed >> 29)


@entry_point
def add_scores(forest: Forest, roots: np.ndarray, states: np.ndarray, scores: np.ndarray) -> None:
    for root in roots:
        for row in range(len(states)):
            leaf = leaf_reached(forest, root, states[row])
            for output in range(scores.shape[1]):
                scores[row, output] += forest.values[leaf, output]


@entry_point
def state_conditions(forest: Forest, split_at: np.ndarray, splits: np.ndarray, free_word: int) -> None:
    """Gives every node a condition of its own, parents first. New sets of codes start at `free_word`."""
    nodes, conditions = forest.nodes, forest.conditions
    for parent in range(len(nodes)):
        if split_at[parent] == NONE:
            continue
        split = splits[split_at[parent]]
        previous = parent
        while previous != NONE and conditions[previous].feature != split.feature:
            previous = nodes[previous].parent

        for holds in (False, True):
            child = nodes[parent].yes if holds else nodes[parent].no
            nodes[child].parent, nodes[child].previous = parent, previous
            condition = conditions[child]
            condition.feature, condition.takes_missing = split.feature, split.takes_missing == holds
            if split.codes == NONE:
                condition.codes = NONE
                condition.low = np.nextafter(split.threshold, inf) if holds else -inf
                condition.high = inf if holds else split.threshold
            else:
                condition.codes, free_word = free_word, free_word + split.words
                inherited = NONE if previous == NONE else conditions[previous].codes
                _take_codes(condition, split, holds, inherited, forest.code_sets)
            if previous != NONE:
                earlier = conditions[previous]
                condition.takes_missing &= earlier.takes_missing
                condition.low, condition.high = (
                    max(condition.low, earlier.low),
                    min(condition.high, earlier.high),
                )


@entry_point
def narrow_to_steps(conditions: np.ndarray, grids: np.ndarray) -> None:
    for condition in conditions:
        if condition.feature != NONE:
            condition.low_step = round_up(condition.low, grids[condition.feature])
            condition.high_step = round_down(condition.high, grids[condition.feature])


@compiled
def _take_codes(condition: Record, split: Record, holds: bool, inherited: int, code_sets: np.ndarray) -> None:
    for word in range(split.words):
        bits = code_sets[split.codes + word] if holds else ~code_sets[split.codes + word]
        if inherited != NONE:
            bits &= code_sets[inherited + word]
        code_sets[condition.codes + word] = bits
        condition.codes_hash = mixed_into(condition.codes_hash, bits)
    first, last = 0, 64 * split.words - 1
    while first <= last and not has_code(code_sets, condition.codes, first):
        first += 1
    while first <= last and not has_code(code_sets, condition.codes, last):
        last -= 1
    condition.low, condition.high = first, last
