"""Branch and bound under a budget, on many nodes at once.

A node holds each group to a stretch of its options, and knows the least that each leaf would cost from there.
No tree can give more than its best leaf within the budget, so a node whose trees then fall short is dropped.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c3g.solve.trees.branch import UNOPENED, Branch
from c3g.solve.trees.lanes import Lanes
from c3g.solve.trees.space import Space

UNITS = 8000  # in the budget; four times as many still fit in 16 bits
SLIGHT = 1e-5  # more than single precision can lose
# Work is counted in slots, one for each term of each node.
STEP = 150_000  # what a step costs, however small
NARROW = 20_000  # a smaller step is widened by making more stretches at once
WIDE = 500_000  # a larger step is parted, to stay in the processor's cache
SAMPLE = 12  # nodes that have a say in which group is split next


class Nodes(NamedTuple):
    lanes: Lanes
    over: (
        np.ndarray
    )  # (uses, nodes, slots): a leaf's least use in units, less the limit. Negative is in reach
    ceiling: int  # that limit for the rank
    spent: np.ndarray  # (uses, nodes): by the least options of the stretches
    stretch: np.ndarray  # (nodes, branches)
    depths: tuple[int, ...]  # for each branch
    pending: tuple[int, ...]  # the branches in which a node may still have several options


class Bounding:
    """Offers the space its best answer with a rank up to `budget`, unless the space has a better one."""

    def __init__(self, space: Space, budget: float) -> None:
        self.space, self.terms, self.budget = space, space.terms, budget
        self.stack: list[Nodes] = []
        self.work = 0
        limits = np.array([budget, *space.limits])
        self.scales = np.array([UNITS / max(budget, 1e-30) * (1 - SLIGHT), *[1.0] * len(space.limits)])
        self.groups, within = [], space.open.copy()
        needs, spent = np.zeros((len(limits), len(within)), np.float32), np.zeros((len(limits), 1))
        for group, options in enumerate(space.free):
            if options.second <= budget:
                self.groups.append(group)
                needs += options.needs
            else:
                within &= options.at_best
                if len(limits) > 1:
                    spent[:, 0] += options.extra[:, options.best]
        limits -= spent[:, 0]
        within &= (needs <= (limits * (1 + SLIGHT)).astype(np.float32)[:, None]).all(axis=0)
        leaves = within.nonzero()[0]
        self.branches = [Branch(space.free[group], limits, self.scales, leaves) for group in self.groups]
        if limits.min() < 0 or not all(len(branch.kept) for branch in self.branches):
            return

        count = len(self.branches)
        each = np.array([branch.options.needs.take(leaves, axis=1) for branch in self.branches], np.float32)
        each = each.reshape(count, len(limits), len(leaves)) * self.scales.astype(np.float32)[:, None]
        self.needs = each.astype(np.int16)  # (branches, uses, leaves within the budget)
        self.column = np.empty(len(within), int)  # of each such leaf in `needs`
        self.column[leaves] = np.arange(len(leaves))
        live = leaves if self.terms.one_per_leaf else within.take(self.terms.leaf).nonzero()[0]
        lanes = Lanes(self.terms, live, self.terms.base)
        over = self.needs.sum(axis=0, dtype=np.int16).take(self.column[lanes.leaf], axis=1)
        over -= np.array([UNITS, *limits[1:]], np.int16)[:, None] + 1
        stretch = np.zeros((1, count), np.int32)
        self._keep(
            Nodes(lanes, over[:, None], UNITS + 1, spent, stretch, (UNOPENED,) * count, (*range(count),))
        )

    def run(self, allowance: float) -> bool:
        """Does about this much more work. True once there is none left."""
        allowance += self.work
        while self.stack and self.work <= allowance:
            self.space.check_time()
            nodes = self.stack.pop()
            if nodes.spent[0].min() <= self._limit():
                self._split(self._narrowed(nodes))
        return not self.stack

    def _limit(self) -> float:
        return min(self.budget, self.space.to_beat)

    def _narrowed(self, nodes: Nodes) -> Nodes:
        """Without the leaves that none of these nodes can reach, once they are enough to pay for the copy."""
        lanes = nodes.lanes
        if nodes.over.size < NARROW // 4:
            return nodes
        live = (nodes.over.min(axis=1).max(axis=0) < 0)[lanes.slot]
        if np.count_nonzero(live) >= 0.85 * len(live):
            return nodes
        narrow = Lanes(self.terms, lanes.live[live], lanes.base)
        slots = lanes.slot[live][narrow.kept][narrow.place]
        return nodes._replace(lanes=narrow, over=nodes.over.take(slots, axis=2))

    def _choose(self, nodes: Nodes) -> int:
        """The branch on which the bound leans most: where the trees' best leaves still need a move."""
        lanes, pending = nodes.lanes, list(nodes.pending)
        if len(pending) == 1:
            return pending[0]
        sample = slice(None, None, -(-len(nodes.stretch) // SAMPLE))
        over, stretch = nodes.over[:, sample], nodes.stretch[sample]
        points = (over.max(axis=0) >> 15) & lanes.points
        paid = (nodes.spent[0, sample] * self.scales[0] - nodes.ceiling + 1).astype(np.int16)
        best = lanes.greatest(points)
        lead = best - lanes.greatest(points * (over[0] <= paid[:, None]))  # over what needs no further move
        node, slot = (points == best.T.take(lanes.tree, axis=1)).nonzero()
        needs = self.needs[:, 0].take(self.column[lanes.leaf[slot]], axis=1)[pending]
        met = np.array([self.branches[b].stretches(nodes.depths[b]).units[0][stretch[:, b]] for b in pending])
        moves = np.sqrt(np.maximum((needs - met.take(node, axis=1)).astype(np.float32), 0))
        return pending[(moves @ lead[lanes.tree[slot], node].astype(np.float32)).argmax()]

    def _split(self, nodes: Nodes) -> None:
        lanes, chosen = nodes.lanes, self._choose(nodes)
        branch, depth = self.branches[chosen], nodes.depths[chosen]
        size = nodes.over.size + 8 * len(nodes.stretch)
        halvings = max(1, (NARROW // size).bit_length() - 1)
        if branch.options.line is None:  # a stretch of categories says nothing, so go to single ones
            halvings = max(halvings, (16 * WIDE // size).bit_length() - 1)
        deeper = min(max(depth, 0) + halvings, branch.deepest)
        old, new = branch.stretches(depth), branch.stretches(deeper)
        parent = old.first.searchsorted(new.first, "right") - 1
        node, part = (nodes.stretch[:, chosen, None] == parent).nonzero()
        spent = nodes.spent[:, node] + (new.least - old.least[:, parent])[:, part]
        limit = self._limit()
        within = (spent <= np.array([limit, *self.space.limits])[:, None]).all(axis=0)
        node, part, spent = node[within], part[within], spent[:, within]
        if not len(node):
            return

        # What each new stretch adds to the cost of each leaf. A leaf that it leaves out goes beyond reach.
        used = np.bincount(part).nonzero()[0]
        needs = self.needs[chosen].take(self.column[lanes.leaf], axis=1)[:, None]
        rise = np.maximum(needs, new.units[:, used, None]) - np.maximum(
            needs, old.units[:, parent[used], None]
        )
        rise[0] += ~branch.options.may_allow(new.first[used], new.last[used], lanes.leaf) * np.int16(
            UNITS + 2
        )
        ceiling = min(nodes.ceiling, int(limit * self.scales[0]) + 2)
        if ceiling < nodes.ceiling:
            rise[0] += np.int16(nodes.ceiling - ceiling)
        over = nodes.over.take(node, axis=1)
        over += rise.take(used.searchsorted(part), axis=1)

        stretch = nodes.stretch[node]
        stretch[:, chosen] = part
        depths = (*nodes.depths[:chosen], deeper, *nodes.depths[chosen + 1 :])
        done = deeper == branch.deepest or (new.first[used] == new.last[used]).all()
        pending = tuple(other for other in nodes.pending if other != chosen or not done)
        self._keep(Nodes(lanes, over, ceiling, spent, stretch, depths, pending))

    def _keep(self, nodes: Nodes) -> None:
        """Stacks those of the new nodes that may hold an answer, the most promising on top."""
        lanes, over = nodes.lanes, nodes.over
        self.work += STEP + over.size
        signs = over >> 15
        in_reach = signs[0] if len(signs) == 1 else np.bitwise_and.reduce(signs)  # as all bits, or none
        points = lanes.in_sum @ lanes.greatest(in_reach & lanes.points)
        room = self.terms.goal.room(points * self.terms.point + lanes.base[:, None])
        alive = (room >= 0).nonzero()[0]
        if len(alive) and not nodes.pending:
            self._offer(nodes, alive, in_reach[alive] != 0)
        elif len(alive):
            over &= in_reach  # so that nothing grows past 16 bits
            count = min(len(alive), -(-len(alive) * (over[:, 0].size + 8) // WIDE))
            for batch in [alive] if count == 1 else np.array_split(alive[room[alive].argsort()], count):
                spent, stretch = nodes.spent[:, batch], nodes.stretch[batch]
                self.stack.append(nodes._replace(over=over.take(batch, axis=1), spent=spent, stretch=stretch))

    def _offer(self, nodes: Nodes, alive: np.ndarray, reached: np.ndarray) -> None:
        """These nodes have one option for each group, and so one leaf in each tree."""
        lanes = nodes.lanes
        sums = lanes.in_sum @ lanes.greatest(reached * self.terms.gain[lanes.term]) + lanes.base[:, None]
        choices = self.space.home[None].repeat(len(alive), axis=0)
        for group, branch, depth, stretch in zip(
            self.groups, self.branches, nodes.depths, nodes.stretch[alive].T, strict=True
        ):
            choices[:, group] = branch.stretches(depth).first[stretch]
        self.space.offer(choices, nodes.spent[0, alive], sums)
