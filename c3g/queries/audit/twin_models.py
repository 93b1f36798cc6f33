"""A model of two people, which accepts them when the user's model treats them differently."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from c3g.causal.transition import beforehand, rewritten
from c3g.errors import C3GError
from c3g.language.formulas import FALSE, TRUE, Compare, Formula, Missing, Test, reads
from c3g.language.ground import Decision, Source
from c3g.language.logic import all_of, any_of, negated
from c3g.models.forms import DecisionList, Model, Scores
from c3g.models.targets import OWN_LABEL, Labels, Probability, Target, opposites
from c3g.queries.audit.twin_network import Doubling
from c3g.solve.bound_model import BoundModel
from c3g.solve.trees.goal import Goal, Way

TWINS = Source("twins")
DIFFER = 0  # the doubled model's label for twins whose outcomes differ


def _both(doubling: Doubling, splits: tuple[Formula, ...]) -> tuple[list[Formula], list[Formula]]:
    """The splits as they read on each person. Nothing is folded away, so that each keeps its shape."""

    def on(was: bool, test: Test) -> Formula:
        assert isinstance(test, Compare | Missing)
        return replace(test, feature=doubling.names[test.feature, was])

    return rewritten(splits, partial(on, True)), rewritten(splits, partial(on, False))


def parting(problem: BoundModel, doubling: Doubling) -> Formula:
    """That some tree sends the two different ways. Without it, each person on a tie would pass as twins."""
    form = problem.form
    if not isinstance(form, Scores) or any(map(doubling.differs, form.slopes)):
        return TRUE
    first, second = _both(doubling, form.splits)
    moving = _moving(form, doubling)
    apart = {
        split: any_of(all_of([a, negated(b)]) for a, b in ((one, other), (other, one)))
        for split, (one, other) in enumerate(zip(first, second, strict=True))
        if moving[split]
    }
    ways = []
    for tree in form.trees:
        below = list[Formula]([FALSE]) * len(tree.split)  # that they part at this node or under it
        for node in np.flatnonzero(tree.split >= 0)[::-1].tolist():
            split = tree.split[node]
            yes = all_of([first[split], below[tree.yes[node]]])
            no = all_of([negated(first[split]), below[tree.no[node]]])
            below[node] = any_of([yes, no, *([apart[split]] if split in apart else [])])
        ways.append(below[0])
    return any_of(ways)


def _moving(form: Scores, doubling: Doubling) -> np.ndarray:
    """For each split, whether it can part the two. One more, at the end, stands for a leaf."""
    return np.array([*(doubling.differs(reads([split])[0][0]) for split in form.splits), False])


def twin_forms(model: Model, doubling: Doubling, target: Target) -> Iterator[DecisionList | Scores]:
    """A doubled model for each way in which the outcomes can differ."""
    form = model.form
    assert form is not None
    labels = form.labels if isinstance(form, DecisionList) else model.classes or ()
    if isinstance(form, DecisionList) and isinstance(target, Probability):
        raise C3GError("This model gives no probabilities. Give a label as `target`.")
    sides: list[tuple[Target, Target]]
    if target is OWN_LABEL:
        sides = [(Labels((label,)), Labels((label,), others=True)) for label in labels]
    else:
        sides = [pair for other in opposites(target) for pair in ((other, target), (target, other))]
    if isinstance(form, DecisionList):
        turns = any_of(
            all_of([beforehand(form.gives(first.accepts(labels))), form.gives(second.accepts(labels))])
            for first, second in sides
        )
        yield DecisionList((Decision(DIFFER, doubling.restated([turns])[0], TWINS),), DIFFER + 1)
        return
    for first, second in sides:
        for ways in product(Goal(model, first).ways, Goal(model, second).ways):
            yield _scores(form, doubling, *ways)


def _scores(form: Scores, doubling: Doubling, first: Way, second: Way) -> Scores:
    """A score for each condition, by how much it fails; so score 0 is the greatest when all of them hold."""
    if not np.isfinite([(c.needed, c.ample) for c in (*first, *second)]).all():
        raise C3GError("Without `frame`, this Probability cannot be audited. Give a label as `target`.")
    none = np.zeros(len(form.intercept))
    rows = [(none, none, 0.0)]
    rows += [(np.array(c.weights), none, (c.needed + c.ample) / 2) for c in first]
    rows += [(none, np.array(c.weights), (c.needed + c.ample) / 2) for c in second]
    # The sum of two opposed conditions is implied, but in it all that the two people share cancels out.
    rows += [
        (np.array(a.weights), np.array(b.weights), (a.needed + a.ample + b.needed + b.ample) / 2)
        for a, b in product(first, second)
        if not np.add(a.weights, b.weights).any()
    ]
    *weights, bounds = (np.array(column) for column in zip(*rows, strict=True))
    of_first, of_second = (-each.T for each in weights)
    shared = of_first + of_second

    numbers: dict[Formula, int] = {}
    moving, (firsts, seconds) = _moving(form, doubling), _both(doubling, form.splits)
    seconds = [new if moved else old for old, new, moved in zip(firsts, seconds, moving, strict=False)]
    one, other = (
        np.array([*(numbers.setdefault(split, len(numbers)) for split in splits), -1])
        for splits in (firsts, seconds)
    )
    trees = []
    for tree in form.trees:
        copies = [(one, of_first), (other, of_second)] if moving[tree.split].any() else [(one, shared)]
        trees += [replace(tree, split=place[tree.split], value=tree.value @ use) for place, use in copies]
    slopes: dict[str, np.ndarray] = {}
    for (name, slope), (was, use) in product(form.slopes.items(), ((True, of_first), (False, of_second))):
        slopes[doubling.names[name, was]] = slopes.get(doubling.names[name, was], 0.0) + slope @ use
    noise = max((c.ample - c.needed for c in (*first, *second)), default=0.0) / 2
    return Scores(form.intercept @ shared + bounds, tuple(numbers), tuple(trees), slopes, None, noise)
