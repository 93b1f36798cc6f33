"""Interval arithmetic vouches only for boxes in which every point works."""

import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
from random_problems import random_problem
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import c3g
from c3g.arguments import Limits
from c3g.causal import grid
from c3g.queries.regions import works_throughout


def verdicts(explainer, record, target, rng, boxes=12):
    """For random boxes: whether bounds vouch for it, and whether each of its points works."""
    batch = explainer._batch(record, target, Limits())
    row, query = batch.before[0], batch.first_query
    free = [p for p, f in enumerate(query.features) if f.actionable and (f.fillable or not f.blank(row[p]))]
    for _ in range(boxes if free else 0):
        sides = [[np.nan] for _ in row]
        for position in rng.sample(free, min(len(free), rng.choice([1, 2]))):
            feature = query.features[position]
            if feature.categories is None:
                low, high = (
                    round(end / feature.step + half) for end, half in _inward(feature, row[position])
                )
                first = rng.randint(low, high)
                counts = np.arange(first, min(high, first + rng.randint(1, 3)) + 1)
                sides[position] = grid.multiple(counts, feature.step).tolist()
            else:
                sides[position] = [rng.choice(feature.choices)]
        actions = np.array(list(product(*sides)), dtype=float)
        done = query.apply(row, actions)
        works = done.admissible.all() and query.model.reaches(done.after, query.target).all()
        yield works_throughout(query, row, actions[:1], actions[-1:])[0], works


def _inward(feature, own):
    return zip(feature.reach(own), (0.499, -0.499), strict=True)


def assert_sound_and_useful(found):
    assert all(works for vouched, works in found if vouched)
    assert sum(vouched for vouched, _ in found) > sum(works for _, works in found) / 4 > 2


@pytest.mark.seeds(1)
def test_boxes_under_random_rules(seed):
    found, rng = [], random.Random(seed)
    for problem in (random_problem(seed * 25 + number, linear=True) for number in range(25)):
        explainer = problem.explainer()
        for row in problem.rows:
            found += verdicts(explainer, problem.record(row), problem.predict([row])[0], rng, boxes=6)
    assert_sound_and_useful(found)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (LogisticRegression(), [0, 2]),
        (LogisticRegression(C=0.1), c3g.Probability(1, 0.4, 0.95)),
        (RandomForestClassifier(5, max_depth=3, random_state=0), 1),
        (RandomForestClassifier(5, max_depth=3, random_state=0), c3g.Probability(0, at_most=0.4)),
        (GradientBoostingRegressor(n_estimators=20, random_state=0), c3g.Between(0.5, 1.2)),
    ],
)
def test_boxes_under_scores(model, target):
    data = pd.DataFrame(product(range(12), repeat=2), columns=["a", "b"])
    rules = c3g.Rules.parse("b += 0.5 * change(a).")
    explainer = c3g.Explainer(model.fit(data, (data.a + data.b) // 8), data, rules=rules)
    assert_sound_and_useful(list(verdicts(explainer, {"a": 5, "b": 5}, target, random.Random(0), boxes=60)))
