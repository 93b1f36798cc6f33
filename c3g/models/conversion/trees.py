"""Rewrites an estimator's trees so that they split on raw columns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from c3g.models.conversion.parsed import MAX_NODES, Nodes, ParsedEstimator
from c3g.models.conversion.splits import RawColumns, Route, Split
from c3g.models.forms import Scores, Tree
from c3g.models.pipelines.transforms import Opaque

_Bounds = tuple[float, float, bool]  # on a path, a number is in (low, high], or may be missing
_ANYTHING: _Bounds = (-np.inf, np.inf, True)


def tree_scores(parsed: ParsedEstimator, raw: RawColumns) -> Scores:
    routes, tests = _routes(parsed, raw)
    positions: dict[Split, int] = {}
    # The extra last entries are for leaves, whose test is -1.
    split = [positions.setdefault(r.tries[0][0], len(positions)) if len(r.tries) == 1 else -1 for r in routes]
    split_of = np.array([*split, -1])
    yes_is_left = np.array([*(not route.otherwise for route in routes), True])

    trees, room = [], MAX_NODES
    for nodes, test in zip(parsed.trees, tests, strict=True):
        inner = test >= 0
        if _is_in_order(nodes, inner) and (split_of[test[inner]] >= 0).all():
            left, right = np.where(inner, nodes.left, -1), np.where(inner, nodes.right, -1)
            keep = yes_is_left[test]
            value = np.where(inner[:, None], 0.0, nodes.value)
            tree = Tree(split_of[test], np.where(keep, left, right), np.where(keep, right, left), value)
        else:
            tree = _rebuilt(nodes, [routes[t] if t >= 0 else None for t in test.tolist()], positions, room)
        trees.append(tree)
        room -= len(tree.split)
    formulas = tuple(split.formula() for split in positions)
    return Scores(
        parsed.intercept,
        formulas,
        tuple(trees),
        link=parsed.link,
        noise=parsed.noise,
        vote=parsed.vote,
        curve=parsed.curve,
        mean=parsed.mean,
    )


def _is_in_order(nodes: Nodes, inner: np.ndarray) -> bool:
    """Pruning can leave nodes that nothing reaches, and children that stand before their parents."""
    ordered = np.minimum(nodes.left, nodes.right)[inner] > np.flatnonzero(inner)
    return len(inner) == 2 * len(ordered) + 1 and bool(ordered.all())


def _routes(parsed: ParsedEstimator, raw: RawColumns) -> tuple[list[Route], list[np.ndarray]]:
    """A route for each distinct test, and for each tree its nodes' positions among them."""
    trees = parsed.trees
    if not trees:
        return [], []
    starts = np.cumsum([0, *(len(tree.left) for tree in trees)])
    threshold = np.concatenate([tree.threshold for tree in trees], dtype=float)
    by_codes = np.zeros(len(threshold), bool)
    code_sets: dict[tuple[int, ...], int] = {}
    for start, tree in zip(starts, trees, strict=False):
        for node, codes in tree.codes.items():
            threshold[start + node] = code_sets.setdefault(codes, len(code_sets))
            by_codes[start + node] = True
    group = np.concatenate([tree.column for tree in trees], dtype=np.int64) * 2 + by_codes
    missing_left = np.concatenate([tree.missing_left for tree in trees]).astype(bool)

    inner = np.flatnonzero(np.concatenate([tree.left for tree in trees]) >= 0)
    inner = inner[np.lexsort((missing_left[inner], threshold[inner], group[inner]))]
    is_new = np.ones(len(inner), bool)
    is_new[1:] = np.any(
        [key[inner[1:]] != key[inner[:-1]] for key in (group, threshold, missing_left)], axis=0
    )
    test = np.full(len(threshold), -1)
    test[inner] = np.cumsum(is_new) - 1

    distinct, listed = inner[is_new], list(code_sets)
    routes: list[Route] = []
    for key, first, count in zip(
        *np.unique(group[distinct], return_index=True, return_counts=True), strict=True
    ):
        derived, chosen = parsed.columns[key // 2], distinct[first : first + count]
        if key % 2:
            routes += raw.by_codes(derived, [listed[int(i)] for i in threshold[chosen]], missing_left[chosen])
        else:
            routes += raw.by_threshold(derived, threshold[chosen], missing_left[chosen])
    return routes, np.split(test, starts[1:-1])


def _rebuilt(nodes: Nodes, routes: Sequence[Route | None], positions: dict[Split, int], room: int) -> Tree:
    """The tree with each test written out as its splits, less those that the path has already decided."""
    children = nodes.right.tolist(), nodes.left.tolist()
    split: list[int] = []
    origin: list[int] = []
    branches: tuple[list[int], list[int]] = [], []  # no, yes
    stack: list[tuple[int, int, dict[str, _Bounds], int, bool]] = [(0, 0, {}, -1, False)]
    while stack:
        node, tried, bounds, parent, branch = stack.pop()
        route = routes[node]
        position = -1
        if route is not None:
            if tried == len(route.tries):
                stack.append((children[route.otherwise][node], 0, bounds, parent, branch))
                continue
            test, left = route.tries[tried]
            ways = [(node, tried + 1), (children[left][node], 0)]
            narrowed = _narrowed(test, bounds)
            if len(narrowed) == 1:
                stack.append((*ways[next(iter(narrowed))], bounds, parent, branch))
                continue
            position = positions.setdefault(test, len(positions))
            stack += [(*ways[holds], within, len(split), holds) for holds, within in narrowed.items()]
        if parent >= 0:
            branches[branch][parent] = len(split)
        split.append(position)
        origin.append(node)
        for side in branches:
            side.append(-1)
        if len(split) > room:
            raise Opaque(f"its trees need more than {MAX_NODES:,} nodes to speak of raw columns")
    splits = np.array(split)
    value = np.where(splits[:, None] < 0, nodes.value[origin], 0.0)
    return Tree(splits, np.array(branches[True]), np.array(branches[False]), value)


def _narrowed(split: Split, bounds: dict[str, _Bounds]) -> dict[bool, dict[str, _Bounds]]:
    """The bounds after each outcome of the split that can still occur."""
    if split.values:
        return {False: bounds, True: bounds}
    low, high, missing = bounds.get(split.feature, _ANYTHING)
    after = {
        False: (low, min(high, split.cut), missing and not split.missing),
        True: (max(low, split.cut), high, missing and split.missing),
    }
    return {holds: bounds | {split.feature: b} for holds, b in after.items() if b[0] < b[1] or b[2]}
