"""Answers under `fit_equations` and under a ratio, carried out in the causal model that made the data."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from threadpoolctl import threadpool_limits
from timing import timed, watching_predict

import c3g

JOBS = {"clerk": 1.0, "driver": 1.1, "nurse": 1.5}  # relative pay
# Each effect's causes, its true mechanism, and the standard deviation of its noise. Causes come first.
MECHANISMS = {
    "income": (["job", "hours"], lambda x: 4000 * x.job.map(JOBS).astype(float) * np.tanh(x.hours / 40), 300),
    "sick_days": (["hours", "age"], lambda x: 6 + 0.1 * x.age + 0.03 * np.maximum(x.hours - 35, 0) ** 2, 2),
    "rate": (["months", "amount"], lambda x: 2 + 0.002 * x.months**2 + np.sqrt(x.amount) / 50, 0.7),
    "payment": (["amount", "months"], lambda x: 100 + 1.1 * x.amount / x.months, 25),
    "savings": (["income", "payment"], lambda x: 9000 + 0.0005 * x.income**2 - 6 * x.payment, 1500),
}
GRAPH = [(cause, effect) for effect, (causes, _, _) in MECHANISMS.items() for cause in causes]


def simulate(size, rng):
    """The people, the noise of each effect, and who was given a loan."""
    people = pd.DataFrame(
        {
            "age": rng.integers(20, 66, size),
            "job": pd.Categorical(rng.choice(list(JOBS), size)),
            "hours": rng.integers(15, 61, size),
            "amount": 100 * rng.integers(20, 201, size),
            "months": rng.integers(18, 61, size),
        }
    )
    noise = pd.DataFrame({name: rng.normal(0, spread, size) for name, (_, _, spread) in MECHANISMS.items()})
    x = settle(noise, people, pd.DataFrame(False, people.index, list(MECHANISMS)))
    merit = x.income / 800 + x.savings / 4000 - x.sick_days / 5 - x.rate / 2 - x.payment / 200
    merit += x.hours / 10 + x.months / 15
    return x, noise, (merit + rng.logistic(0, 0.5, size) > merit.median()).astype(int)


def settle(noise, states, acted):
    """The true consequences: an effect follows its causes and keeps its noise, unless an action sets it."""
    states = states.copy()
    for name, (_, mechanism, _) in MECHANISMS.items():
        natural = (mechanism(states) + noise[name]).round(1 if name == "rate" else 0)
        states[name] = natural.mask(acted[name], states.get(name))
    return states


def simulate_cards(size, rng):
    """Card holders, whose utilisation is the ratio of two other columns, and who was given a loan."""
    x = pd.DataFrame(
        {
            "age": rng.integers(20, 70, size),
            "income": rng.lognormal(8, 0.4, size).round(),
            "late": rng.poisson(0.7, size),
            "inquiries": rng.poisson(2, size),
            "limit": rng.lognormal(8.5, 0.6, size).round(),
        }
    )
    x["balance"] = (x.limit * rng.beta(1.5, 2, size)).round()
    x = settle_cards(x)
    merit = x.income / 2000 + x.age / 40 - 5 * x.util - 0.7 * x.late - 0.2 * x.inquiries - x.balance / 8000
    return x, (merit + rng.logistic(0, 0.6, size) > merit.median()).astype(int)


def settle_cards(states, acted=None):
    """No action sets a ratio."""
    return states.assign(util=states.balance / states.limit)


def measure(model, data, carry_out, rows, rules, margin):
    """`margin` is the least probability that an answer must have, or "plan".

    `carry_out` gives the true states from the answers' states and the features that they act on.
    """
    explainer = c3g.Explainer(model, data, rules=rules, immutable="age")
    explainer.counterfactual(data.iloc[0], time_limit=0.25)
    ask, target = (
        (explainer.plan, 1) if margin == "plan" else (explainer.counterfactual, c3g.Probability(1, margin))
    )
    answers, ms = [], []
    for label in rows.index:
        with watching_predict():
            answer, own_ms, _ = timed(ask, rows.loc[[label]], target, time_limit=5)
        answers.append(answer)
        ms.append(own_ms)
    found = np.array([answer.state is not None for answer in answers])
    states = pd.DataFrame([dict(a.original if a.state is None else a.state) for a in answers], rows.index)
    direct = [set(answer.changes.query("kind == 'direct'").feature) for answer in answers]
    acted = pd.DataFrame({name: [name in each for each in direct] for name in data}, rows.index)
    real = carry_out(states.astype(data.select_dtypes("category").dtypes), acted)
    return {
        "answered": f"{found.mean():.0%}",
        "of those, valid": f"{np.mean(model.predict(real.loc[found, data.columns]) == 1):.0%}",
        "proved": f"{np.mean([answer.status in ('optimal', 'infeasible') for answer in answers]):.0%}",
        "mean cost": np.mean([answer.cost for answer in answers if answer.cost is not None]),
        "median ms": np.median(ms),
        "mean ms": np.mean(ms),
    }


def refusing(data, granted, quick):
    """A default LightGBM, of 100 trees, and people whom it refuses."""
    model = LGBMClassifier(verbose=-1, n_jobs=1, random_state=0).fit(data, granted)
    return model, data[model.predict(data) == 0].head(10 if quick else 100)


def run(quick=False):
    data, noise, granted = simulate(5000, np.random.default_rng(0))
    table = {}
    with threadpool_limits(1):
        model, rows = refusing(data, granted, quick)
        fitted = {"none": [], "fitted": [c3g.fit_equations(data, GRAPH)]}
        limits = {"all": [], "root causes": [c3g.Rules.parse(f"indirect({'; '.join(MECHANISMS)}).")]}
        for acted, equations, margin in product(limits, fitted, (0.5, 0.8, "plan")):
            rules = limits[acted] + fitted[equations]
            table[acted, equations, margin] = measure(
                model, data, partial(settle, noise.loc[rows.index]), rows, rules, margin
            )

        data, granted = simulate_cards(5000, np.random.default_rng(0))
        model, rows = refusing(data, granted, quick)
        ratios = {"none": [], "ratio": [c3g.Rules.parse("util = balance / limit.")]}
        for ratio, margin in product(ratios, (0.5, 0.8)):
            table["cards", ratio, margin] = measure(model, data, settle_cards, rows, ratios[ratio], margin)
    names = ["actions on", "equations", "margin"]
    return pd.DataFrame.from_dict(table, orient="index").rename_axis(names)


def summary(table):
    """The cheapest counterfactuals, and beside them how plans fare."""
    cheapest, plans = table.xs(0.5, level="margin"), table.xs("plan", level="margin")
    shown = cheapest[["median ms", "mean ms", "proved", "answered", "of those, valid"]]
    return shown.assign(**{"plans valid": plans["of those, valid"], "plans' cost": plans["mean cost"]})


if __name__ == "__main__":
    print(run().to_string())
