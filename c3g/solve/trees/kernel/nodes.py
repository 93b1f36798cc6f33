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
def meets(node: Record, value: float, code_sets: np.ndarray) -> bool:
    if isnan(value):
        return node.takes_missing
    if not node.low <= value <= node.high:
        return False
    return node.codes == NONE or has_code(code_sets, node.codes, int(value))


@compiled
def leaf_reached(forest: Forest, root: int, state: np.ndarray) -> int:
    at = root
    while forest.nodes[at].yes != NONE:
        node = forest.nodes[at]
        yes = forest.nodes[node.yes]
        at = node.yes if meets(yes, state[yes.feature], forest.code_sets) else node.no
    return at


@entry_point
def add_scores(forest: Forest, roots: np.ndarray, states: np.ndarray, scores: np.ndarray) -> None:
    for root in roots:
        for row in range(len(states)):
            leaf = leaf_reached(forest, root, states[row])
            for output in range(scores.shape[1]):
                scores[row, output] += forest.values[leaf, output]


@entry_point
def state_conditions(forest: Forest, split_at: np.ndarray, splits: np.ndarray, free_word: int) -> None:
    """Gives every node its condition, parents first. New sets of codes are written from `free_word` on."""
    nodes, code_sets = forest.nodes, forest.code_sets
    for parent in range(len(nodes)):
        if split_at[parent] == NONE:
            continue
        split = splits[split_at[parent]]
        previous = parent
        while previous != NONE and nodes[previous].feature != split.feature:
            previous = nodes[previous].parent

        for holds in (False, True):
            child = nodes[nodes[parent].yes if holds else nodes[parent].no]
            child.parent, child.previous, child.feature = parent, previous, split.feature
            child.takes_missing = split.takes_missing == holds
            if split.codes == NONE:
                child.codes = NONE
                child.low = np.nextafter(split.threshold, inf) if holds else -inf
                child.high = inf if holds else split.threshold
            else:
                child.codes, free_word = free_word, free_word + split.words
                _on_category(
                    child, split, holds, NONE if previous == NONE else nodes[previous].codes, code_sets
                )
            if previous != NONE:
                earlier = nodes[previous]
                child.takes_missing &= earlier.takes_missing
                child.low, child.high = max(child.low, earlier.low), min(child.high, earlier.high)


@entry_point
def narrow_to_steps(nodes: np.ndarray, grids: np.ndarray) -> None:
    for node in nodes:
        if node.feature != NONE:
            node.low_step = round_up(node.low, grids[node.feature])
            node.high_step = round_down(node.high, grids[node.feature])


@compiled
def _on_category(node: Record, split: Record, holds: bool, inherited: int, code_sets: np.ndarray) -> None:
    for word in range(split.words):
        bits = code_sets[split.codes + word] if holds else ~code_sets[split.codes + word]
        code_sets[node.codes + word] = bits if inherited == NONE else bits & code_sets[inherited + word]
    first, last = 0, 64 * split.words - 1
    while first <= last and not has_code(code_sets, node.codes, first):
        first += 1
    while first <= last and not has_code(code_sets, node.codes, last):
        last -= 1
    node.low, node.high = first, last
