"""Random problems with a rule, tree or linear model, for the tests of an answer's parts."""

from typing import NamedTuple

import brute_force
from random_problems import random_problem
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

KINDS = ["rules", "rules with arithmetic", "forest", "forest with arithmetic", "linear"]


class Case(NamedTuple):
    problem: object
    explainer: object
    model: object  # for brute force
    target: object
    fitted: object = None

    def answers(self, status=("optimal", "feasible"), **options):
        problem = self.problem
        for row in problem.rows:
            answer = self.explainer.counterfactual(
                problem.record(row), self.target, **problem.options | options
            )
            if answer.status in status:
                yield row, answer

    def works(self, row, interventions):
        """For each set of actions: whether it is admissible, and whether it gives the target."""
        results = [brute_force.apply(self.problem, row, actions) for actions in interventions]
        outcomes = self.model([result.state for result in results])
        return [(r.admissible, o == self.target) for r, o in zip(results, outcomes, strict=True)]


def random_case(seed, kind, **options):
    """`options` are those of `random_problem`."""
    linear = "arithmetic" in kind or (kind == "linear" and seed % 2 == 1)
    if kind.startswith("rules"):
        problem = random_problem(seed, linear=linear, **options)
        return Case(problem, problem.explainer(), problem.predict, "yes")
    problem = random_problem(seed, linear=linear, missing=False, **{"data": True, "cost": "l1"} | options)
    text = [feature.name for feature in problem.features if feature.categories]
    encoder = make_column_transformer((OneHotEncoder(), text), remainder=StandardScaler(), sparse_threshold=0)
    forest = RandomForestClassifier(3, max_depth=3, random_state=0)
    fitted = make_pipeline(encoder, LogisticRegression() if kind == "linear" else forest)
    fitted.fit(*problem.training_set())
    return Case(problem, problem.explainer(fitted), problem.on_states(fitted.predict), 1, fitted)
