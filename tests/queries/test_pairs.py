"""Pairs against every intervention of every possible person."""

import json
import os
import pickle
import random
from dataclasses import replace
from itertools import product

import brute_force
import pytest
from random_problems import random_problem
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from test_audit import everybody
from test_leeway import fitted

import c3g


def frozen(problem, *states):
    return tuple(tuple(state[feature.name] for feature in problem.features) for state in states)


def on_steps(seed):
    """A small problem whose effects move a value by whole steps, or to a fixed number."""
    for attempt in range(1000):
        problem = random_problem(f"{seed} {attempt}", missing=False)
        moves = [(e.value, problem.feature(e.feature).step) for e in problem.effects]
        if len(problem.features) < 4 and not any(getattr(v, "terms", 0) and v.constant % s for v, s in moves):
            return replace(problem, options={})
    raise AssertionError


def true_pairs(problem, predict, target):
    pairs = [(p, r.state) for p in everybody(problem) for r in brute_force.interventions(problem, p)]
    states = list({frozen(problem, state): state for pair in pairs for state in pair}.items())
    label = dict(zip(dict(states), predict([s for _, s in states]), strict=True)) if states else {}
    labelled = [(x, y, label[frozen(problem, x)], label[frozen(problem, y)]) for x, y in pairs]
    return [(x, y, old, new) for x, y, old, new in labelled if old != new and target in (None, new)]


def members(problem, pair, values):
    """Every two states in a pair's regions."""
    courses = []
    for feature in problem.features:
        name, inside = feature.name, []
        for old, new in product(feature.categories or feature.grid, values[feature.name]):
            plain = [value if feature.categories else float(value) for value in (old, new)]
            if (old != new) != (name in pair.changed):
                continue
            if name in pair.refused and not (
                plain[0] in pair.refused[name] and plain[1] in pair.accepted[name]
            ):
                continue
            if name not in pair.by or (
                float(brute_force.place(feature, new) - brute_force.place(feature, old)) in pair.by[name]
            ):
                inside.append((old, new))
        courses.append(inside)
    return {(*zip(*each, strict=True), pair.outcome, pair.new_outcome) for each in product(*courses)}


def moved(feature, old, new, move):
    sign = {"fixed": "=", "changed": "!=", "up": ">", "down": "<"}[move]
    return brute_force.compare(brute_force.place(feature, new), sign, brute_force.place(feature, old))


def assert_agrees(problem, target=None, model=None, **moves):
    explainer = problem.explainer(model)
    predict = problem.predict if model is None else problem.on_states(model.predict)
    inner = explainer._binder.bound_model
    listed = {inner.causal.names[p] for p in inner.relevant}.union(*moves.values())
    moves["fixed"] = [*moves.get("fixed", ()), *(set(problem.columns) - listed)]
    truth = {
        (*frozen(problem, x, y), old, new)
        for x, y, old, new in true_pairs(problem, predict, target)
        if all(moved(problem.feature(n), x[n], y[n], move) for move, names in moves.items() for n in names)
    }
    values = {
        f.name: {*(f.categories or f.grid), *(each[1][place] for each in truth)}
        for place, f in enumerate(problem.features)
    }
    listing, covered = list(explainer.pairs(target, **moves)), set()
    for pair in listing:
        inside = members(problem, pair, values)
        assert inside <= truth and not inside <= covered, f"{problem}\n{pair}\n{inside - truth}"
        covered |= inside
    assert covered == truth, f"{problem}\n{truth - covered}"
    sizes = [len(pair.changed) for pair in listing]
    assert sizes == sorted(sizes)


@pytest.mark.seeds(24)
def test_the_regions_hold_every_pair_and_nothing_else(seed):
    assert_agrees(on_steps(seed), "yes" if seed % 3 else None)


@pytest.mark.seeds(8)
def test_features_held_or_forced(seed):
    problem = on_steps(f"forced {seed}")
    feature = random.Random(seed).choice(problem.features)
    kinds = ["fixed", "changed"] + (["up", "down"] if feature.ordered or feature.grid else [])
    assert_agrees(problem, "yes", **{kinds[seed % len(kinds)]: [feature.name]})


@pytest.mark.seeds(4)
def test_a_decision_tree(seed):
    problem = on_steps(f"tree {seed}")
    assert_agrees(problem, 1, fitted(problem, DecisionTreeClassifier(max_depth=3, random_state=0)))


def loan(rules=""):
    model = c3g.RuleModel.parse('label("no") :- pay < 60. label("no") :- job = "none". otherwise("yes").')
    domains = 'range(pay, 0, 100). categories(job, ("none", "clerk", "cook")).'
    return c3g.Explainer(model, rules=c3g.Rules.parse(domains + rules))


def test_the_listing_is_short_and_reads_as_sentences():
    pairs = loan(":- change(pay) > 10.").pairs("yes")
    assert sorted(str(pair) for pair in pairs if len(pair.changed) == 1) == [
        "no -> yes: change job from none to {clerk, cook}, where pay is [60, 100].",
        "no -> yes: change pay from [50, 59] to [60, 69] (up by [1, 10]), where job is {clerk, cook}.",
    ]


def test_a_listing_goes_on_after_pickling():
    pairs = loan().pairs("yes")
    first = pairs[0]
    copy = pickle.loads(pickle.dumps(pairs))
    assert copy[0] == first and list(copy) == list(pairs) and pairs[1:3] == list(pairs)[1:3]
    assert [json.loads(json.dumps(pairs.to_dict(n)))["complete"] for n in (1, 100)] == [False, True]
    assert not loan().pairs("yes", fixed=["pay", "job"])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: loan().pairs(up="job"), "no order"),
        (lambda: loan().pairs(up="pay", fixed="pay"), "both `fixed` and `up`"),
        (lambda: loan(":- pay > 2 * was(pay).").pairs(), "arithmetic on pay"),
        (lambda: loan("pay += 5 :- changed(job).").pairs(), "shifts"),
        (
            lambda: (p := on_steps(0)).explainer(fitted(p, RandomForestClassifier(2))).pairs(),
            "single decision tree",
        ),
    ],
)
def test_what_it_refuses(ask, message):
    with pytest.raises(c3g.C3GError, match=message):
        ask()


@pytest.mark.parametrize("learner", ["foldse", "ripper"])
@pytest.mark.parametrize("name", ["adult", "car", "dropout", "mushroom", "titanic", "voting"])
def test_the_first_pair_of_each_published_model(name, learner):
    if name != "adult" and not os.environ.get("C3G_DATA"):
        pytest.skip("C3G_DATA is not set")
    X, model = c3g.datasets.load(name)[0], c3g.datasets.published(name, learner)
    pair = c3g.Explainer(
        model, X, rules=c3g.datasets.rules("adult_paper") if name == "adult" else None
    ).pairs()[0]
    assert (len(pair.changed), pair.outcome) == (1, c3g.datasets.catalogue().undesired[name])
    for region, label in ((pair.refused, pair.outcome), (pair.accepted, pair.new_outcome)):
        ends = {n: v.low if hasattr(v, "low") else v.values[0] for n, v in region.items()}
        assert set(model.predict(X.dropna(subset=model.form.features).head(50).assign(**ends))) == {label}
