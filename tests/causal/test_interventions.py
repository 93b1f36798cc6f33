"""Every intervention on seeded problems, admissible or not, against brute force."""

import itertools
import random

import brute_force
import numpy as np
import pytest
from random_problems import FORMS, random_problem

from c3g.solve.query import Query


def some_interventions(problem, row, rng):
    options = [[None, None, *brute_force.choices(problem, feature, row)] for feature in problem.features]
    every = list(itertools.product(*options))
    for values in rng.sample(every, min(len(every), 40)):
        yield {f.name: value for f, value in zip(problem.features, values, strict=True) if value is not None}


@pytest.mark.seeds(10)
def test_states_and_costs_agree_with_brute_force(seed):
    cost = "percentile" if seed % 2 else None
    problem = random_problem(
        f"apply {seed}", forms=FORMS, cost=cost, equations=seed % 3 == 0, special=seed % 4 == 0
    )
    model, rows = problem.explainer()._binder.bind(problem.frame(problem.rows))
    causal = model.causal

    def held(name, value):
        return causal[name].codes[value] if causal[name].categories else float(value)

    for row, before in zip(problem.rows, rows, strict=True):
        tried = list(some_interventions(problem, row, random.Random(seed)))
        actions = [{causal.index[name]: held(name, value) for name, value in each.items()} for each in tried]
        done = Query.of(model, None).apply(before, actions)
        for place, each in enumerate(tried):
            result = brute_force.apply(problem, row, each)
            failure = f"{problem}\n{row}\n{each}\n{result}\n{done.after[place]} {done.broken(place)}"
            assert done.admissible[place] == result.admissible, failure
            if result.admissible:
                state = {f.name: f.decode(v) for f, v in zip(causal.features, done.after[place], strict=True)}
                assert brute_force.is_close(brute_force.exact(problem, state), result.state), failure
                assert np.isclose(done.cost[place], float(result.cost)), failure
