"""Equations and nonlinear rules on a grid that is too fine for brute force, against every intervention.

The bounds of the tree search and the cuts of the MILP have little to do on a grid of a few values.
"""

import random
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression

import c3g
from c3g.arguments import Limits
from c3g.solve import portfolio
from c3g.solve.backend import Structure
from c3g.solve.query import UNKNOWN

VALUES = {"a": np.arange(1, 25), "b": np.arange(-10, 11), "c": np.arange(20) / 2, "d": np.arange(16)}
RIGHT_SIDES = [
    "{k} * {x} + {m} * {y}",
    "{k} * {x} - was({y})",
    "{k} * {x} * {y} / 10",
    "{k} * {y} / a + {m} * {x}",
    "{k} * ({x} - 3) ** 2 / 10",
    "{k} * max({x}, {y}, 2) + {m} * abs({y} - 4)",
    "4 * log(a) + {k} * min({x}, 5)",
    "sqrt(a + {y} ** 2) - exp({x} / 12)",
]
HEADS = [
    "{f} ~ {side}.",
    "{f} ~ {side}.  indirect({f}).",
    "{f} ~ {side} :- {x} > 4.  {f} ~ {m} * {x} :- {x} <= 4.",
    "{f} = {side}.",
    "{f} > {side}.",
    "{f} <= {side}.  {f} += {m} * change({x}).",
]
EXTRAS = [
    "weight({x}, 0.2) :- change({x}) < 0.",
    "weight({x}, 4).",
    "increasing({x}).",
    "cost(0.02 * change({x})) :- change({x}) > 0.",
    "cost(0.03 * abs(change({x}))).",
    ":- changed({x}), {x} * a > 60.",
]


@cache
def fitted(kind):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({name: rng.choice(values, 800) for name, values in VALUES.items()})
    merit = data.c / 3 + data.d / 4 - data.a / 10 + np.sin(data.b / 3) + rng.normal(0, 0.5, len(data))
    trees = LGBMClassifier(n_estimators=20, num_leaves=8, learning_rate=0.3, n_jobs=1, verbose=-1)
    model = trees if kind == "trees" else LogisticRegression()
    return model.fit(data, merit > merit.quantile(0.7)), data


def random_rules(rng, effects):
    names = list(VALUES)
    lines = [f"range({name}, {values[0]}, {values[-1]})." for name, values in VALUES.items()]
    lines.append("step(c, 0.5).")
    for place in effects:
        x, y = rng.choices(names[:place], k=2)
        k, m = rng.choices([-1.3, -0.5, 0.3, 0.75, 1, 2], k=2)
        side = rng.choice(RIGHT_SIDES).format(x=x, y=y, k=k, m=m)
        lines.append(rng.choice(HEADS).format(f=names[place], side=side, x=x, m=m))
    lines += [extra.format(x=rng.choice(names)) for extra in rng.sample(EXTRAS, 2)]
    return "\n".join(lines)


@cache
def every_intervention():
    options = [np.append(values, np.nan) for values in VALUES.values()]
    return np.stack(np.meshgrid(*options), axis=-1).reshape(-1, len(VALUES))


@pytest.mark.parametrize("backend", ["trees", "milp"])
@pytest.mark.seeds(8)
def test_the_answer_is_the_best_of_all_interventions(seed, backend):
    rng, (model, data) = random.Random(seed), fitted(backend)
    effects = rng.choice([(1, 2, 3), (2, 3), (3,)] if backend == "trees" else [(2,), (3,)])
    text = random_rules(rng, effects)
    cost = rng.choice(["l1", "l1", "l1", "percentile", "l2", "l0"])
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse(text), cost=cost)
    refused = data[~model.predict(data)].sample(1, random_state=seed)
    batch = explainer._batch(refused, True, Limits(max_changes=rng.choice([None, None, 2])))
    query, row = batch.first_query, batch.before[0]

    (search,) = portfolio.backend_class(backend)(Structure.of(query)).searches(query, row[None])
    solution = search(query.budget(), UNKNOWN)

    done = query.apply(row, every_intervention())
    answers = np.flatnonzero(query.accepts(done))
    assert solution.status == ("optimal" if len(answers) else "infeasible"), text
    if len(answers):
        best = query.best(done, answers)
        assert solution.actions == {p: done.after[best, p] for p in np.flatnonzero(done.direct[best])}, text


def test_local_search_answers_where_a_result_is_too_wide_for_the_milp():
    model = c3g.RuleModel.parse('label("yes") :- y > 5. otherwise("no").')
    rules = c3g.Rules.parse("range(x, 0, 300).  range(y, 0, 1000).  step(x, 1).  y = exp(x).")
    answer = c3g.Explainer(model, rules=rules).counterfactual({"x": 0, "y": 1}, "yes")
    assert (answer.status, answer.state["x"]) == ("feasible", 2)


@pytest.mark.parametrize("rule", ["util >= 0.0001 * balance.", "util ~ 0.0001 * balance - 0.00003 * limit."])
def test_an_action_from_between_fine_steps_ends_strictly_past_a_threshold(rule):
    model = c3g.RuleModel.parse('label("yes") :- util < 0.3. otherwise("no").')
    ranges = "range((balance; limit), 0, 30000).  step((balance; limit), 1).  weight((balance; limit), 50)."
    rules = c3g.Rules.parse(f"{ranges}  range(util, 0, 1).  step(util, 0.000001).  {rule}")
    row = {"balance": 13, "limit": 2100, "util": 3266 / 5250}
    answer = c3g.Explainer(model, rules=rules).counterfactual(row, "yes")
    assert (answer.status, answer.state["util"]) == ("optimal", 0.299999)
