"""The part of a model in which each feature adds its own points. There, Shapley values are points lost."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from c3g.language.formulas import reads
from c3g.models import scoring
from c3g.models.forms import Scores, Tree
from c3g.queries.principal_reasons.cut_offs import CutOff, just_accepted
from c3g.queries.principal_reasons.players import players
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized


def points_lost(model: BoundModel, cut_off: CutOff, states: np.ndarray) -> np.ndarray:
    """(states, players): by the slopes, and by the trees too if they are all additive."""
    return _points_of_those_accepted(model, cut_off) - _points(model, cut_off, states)


@memoized
def additive_trees(model: BoundModel) -> dict[int, Scores] | None:
    """Each player's own trees as a model; None if some tree reads two players."""
    form, player_of = model.form, players(model).of_feature
    assert isinstance(form, Scores)
    trees: dict[int, list[Tree]] = defaultdict(list)
    for tree in form.trees:
        splits = [form.splits[split] for split in set(tree.split.tolist()) - {-1}]
        read = {int(player_of[model.causal.index[name]]) for name, _ in reads(splits)}
        if len(read) > 1:
            return None
        for player in read:
            trees[player].append(tree)
    return {player: _with_only(form, own) for player, own in trees.items()}


def _with_only(form: Scores, trees: list[Tree]) -> Scores:
    used = np.setdiff1d(np.concatenate([tree.split for tree in trees]), [-1])
    renumbered = [replace(t, split=np.where(t.split < 0, -1, used.searchsorted(t.split))) for t in trees]
    return Scores(0 * form.intercept, tuple(form.splits[split] for split in used), tuple(renumbered))


@memoized
def _points_of_those_accepted(model: BoundModel, cut_off: CutOff) -> np.ndarray:
    return _points(model, cut_off, just_accepted(model, cut_off)).mean(axis=0)


def _points(model: BoundModel, cut_off: CutOff, states: np.ndarray) -> np.ndarray:
    assert isinstance(model.form, Scores)
    features, player_of = players(model)
    points, truth = np.zeros((len(states), len(features))), model.causal.truth(states)
    for name, slope in model.form.slopes.items():
        position = model.causal.index[name]
        values = model.form.clipped(name, states[:, position])
        points[:, player_of[position]] += values * (slope @ cut_off.weights)
    for player, own in (additive_trees(model) or {}).items():
        points[:, player] += scoring.scores(own, truth) @ cut_off.weights
    return points
