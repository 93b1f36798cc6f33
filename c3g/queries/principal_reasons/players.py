"""The players of the Shapley game: the columns that the model reads, with a one-hot group as one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized


class Players(NamedTuple):
    features: list[int]  # for each player, the position of its feature, or of its one-hot group
    of_feature: np.ndarray  # for each feature, its player; -1 where the model does not read it


@memoized
def players(model: BoundModel) -> Players:
    """In order of name, so that the order of the columns cannot matter."""
    causal = model.causal
    group_of = {str(member): group.feature for group in causal.one_hot_groups for member in group.arguments}
    name_of = {
        position: group_of.get(causal.names[position], causal.names[position]) for position in model.read
    }
    numbers = {name: number for number, name in enumerate(sorted(set(name_of.values())))}
    of_feature = np.full(len(causal.names), -1)
    of_feature[list(name_of)] = [numbers[name] for name in name_of.values()]
    return Players([causal.index[name] for name in numbers], of_feature)
