"""Where a budget leaves only a few choices, scoring them all is quicker than any bound."""

from __future__ import annotations

import numpy as np

from c3g.solve.trees.space import Space

MOST_SLOTS = 60_000  # choices in all groups but the widest, times the terms that they may reach
MOST_PRODUCTS = 4_000_000  # the same, times the options of the widest group
OVERHEAD = 16  # what each choice costs besides, in terms, and each term in choices


def try_all(space: Space, budget: float) -> bool:
    """Offers the space every choice with a rank up to `budget`. If there are too many, none, and False."""
    terms, limits = space.terms, np.array([budget, *space.limits])[:, None, None]
    within, spent, groups = space.open.copy(), np.zeros((len(limits), 1)), []
    for group, options in enumerate(space.free):
        if options.second <= budget:
            groups.append((group, (options.extra[0] <= budget).nonzero()[0]))
        else:
            within &= options.at_best
            if len(limits) > 1:
                spent += options.extra[:, options.best, None]
    groups.sort(key=lambda pair: len(pair[1]))
    live = within.take(terms.leaf).nonzero()[0]

    steps = []  # for each group, which choice so far goes on with which option
    for group, kept in groups:
        count, width = spent.shape[1] + OVERHEAD, len(live) + OVERHEAD
        if count * width > MOST_SLOTS or count * width * len(kept) > MOST_PRODUCTS:
            return False
        totals = spent[:, :, None] + space.free[group].extra[:, None, kept]
        earlier, option = (totals <= limits).all(axis=0).nonzero()
        spent = totals[:, earlier, option]
        steps.append((group, kept, earlier, option))
    if not steps:
        return False

    leaves, reached, choices = terms.leaf[live], np.ones((1, len(live)), bool), space.home[None]
    for group, kept, earlier, option in steps[:-1]:
        reached = reached[earlier] & space.free[group].allow(kept, leaves)[option]
        choices = choices[earlier]
        choices[:, group] = kept[option]
    group, kept, earlier, option = steps[-1]
    gains = (terms.sum[live] == np.arange(len(terms.base))[:, None]) * terms.gain[live]
    sums = (reached * gains[:, None]) @ space.free[group].allow(kept, leaves).T.astype(float)
    sums = sums[:, earlier, option] + terms.base[:, None]
    hopeful = ((terms.goal.room(sums) >= 0) & (spent[0] < space.to_beat)).nonzero()[0]
    if len(hopeful):
        choices = choices[earlier[hopeful]]
        choices[:, group] = kept[option[hopeful]]
        space.offer(choices, spent[0, hopeful], sums[:, hopeful])
    return True
