"""Plans: how many outlast retraining, what they cost beside other tools' answers, and how long they take.

Every answer is scored by `Explainer.evaluate`, on bootstrap refits that no tool was given.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from dice_peer import DicePeer
from plan_cases import ESTIMATORS, FIXED, FURTHER, RULE_LEARNERS, plan_case
from plan_peers import PEERS, one_by_one
from timing import Watched, timed, watching_predict

ROWS, PEER_ROWS, TIMED_ROWS, MANY_ROWS = 50, 25, 10, 10_000
QUICK_ROWS, ACCEPTED_ROWS = 3, 500
BOOSTERS = ("LightGBM", "XGBoost")
FURTHER_MODELS = (*BOOSTERS, "logistic")
PEER_MODEL, MANY_DATA = "LightGBM", "adult"
OTHER_STABILITIES = (0.6, 0.8, None, 0.99)  # None is the default
BACKGROUND = 200  # rows over which a trend is averaged
QUANTILES = np.linspace(0.01, 0.99, 15)  # at which a number's overall slope is taken
NO_TREND = 0.005  # a smaller fall in the mean probability is no move against the trend
TOP_CODES = {"capital_gain": 99_999}  # the census's own


def scores(table):
    """Of a table from `evaluate`. All but the first are over the valid answers."""
    valid = table[table.valid]
    return {
        "rows": len(table),
        "answered %": 100 * table.valid.mean(),
        "admissible %": 100 * valid.admissible.mean(),
        "survive %": 100 * valid.survival.mean(),
        "cost": valid.cost.mean(),
        "most actions": valid.actions.max(),
    }


def accepts(case, model, frame):
    return np.asarray(model.predict(frame)) == case.target


def chance(case, frame):
    return accepts(case, case.model, frame) if case.given else case.model.predict_proba(frame)[:, 1]


def partial_dependence(case, name, values):
    """The mean chance of acceptance, with everybody at each of these values."""
    people = case.train.head(BACKGROUND)
    everybody = pd.concat([people.assign(**{name: value}) for value in values], ignore_index=True)
    return pd.Series(chance(case, everybody).reshape(len(values), -1).mean(axis=1), values)


def trends(case, actions):
    """For each action: whether it lowers the partial dependence, and whether it also opposes its slope."""
    dips, against = np.zeros((2, len(actions)), bool)
    for name, places in actions.groupby("feature").indices.items():
        column = case.train[name]
        before, after = (actions[side].iloc[places].to_numpy(column.dtype) for side in ("before", "after"))
        is_number = column.dtype.kind in "iuf"
        usual = column.quantile(QUANTILES, interpolation="nearest").to_numpy() if is_number else before
        means = partial_dependence(case, name, np.unique(np.concatenate([before, after, usual])))
        dips[places] = means[before].to_numpy() - means[after].to_numpy() > NO_TREND
        against[places] = dips[places]
        if is_number:
            against[places] &= (after - before) * np.cov(QUANTILES, means[usual])[0, 1] <= 0
    return dips, against


def sense(case, answers, drafted):
    """How many answers have a senseless action."""
    actions = answers.changes[answers.changes.kind == "direct"]
    codes = {(d.feature, code) for d in drafted.declarations if d.kind == "special" for code in d.arguments}
    onto = [(a.feature, a.after) in codes | set(TOP_CODES.items()) for a in actions.itertuples()]
    dips, against = trends(case, actions)
    return {
        "against the trend": actions.index[against].nunique(),
        "into a dip": actions.index[dips].nunique(),
        "onto a code": actions.index[np.array(onto, bool)].nunique(),
    }


def survival(case, count):
    explainer, rows = case.explainer(), case.refused.head(count)
    made = timed(explainer.plans, rows, case.target, retrained=case.given)
    table = explainer.evaluate(rows, made.result, case.target, case.unseen)
    # A plan is a counterfactual, so only the other rows need to be asked whether they have one.
    missed, missed_in_four = (
        explainer.counterfactuals(rows[~table.valid], case.target, max_changes=most).cost.notna().sum()
        for most in (None, 4)
    )
    people = case.accepted.head(ACCEPTED_ROWS).reset_index(drop=True)
    return {
        **scores(table),
        "accepted people survive %": 100 * np.mean([accepts(case, refit, people) for refit in case.unseen]),
        "coverage %": 100 * table.valid.sum() / (table.valid.sum() + missed),
        "coverage within 4 actions %": 100 * table.valid.sum() / (table.valid.sum() + missed_in_four),
        "proved %": 100 * (made.result.status == "optimal").mean(),
        **sense(case, made.result, explainer.common_sense(case.target, retrained=case.given)),
        "mean ms": made.total_ms / len(rows),
        "could survive %": ceiling(case, rows) if case.given else np.nan,
    }


def ceiling(case, rows):
    """The survival of plans that are shown the very refits that score them, and need no common sense."""
    options = {"retrained": case.unseen, "stability": 1, "common_sense": False}
    return 100 * case.explainer().plans(rows, case.target, **options).survival.mean()


def cost_at(survival, tables, reference):
    """A tool's cost at this survival, as a multiple of the reference's; and the survival that it is taken at.

    `tables` has one for each setting, the safest last, and is interpolated between two. A tool that never
    gets there is taken at its nearest. Each is compared with the reference on the rows that both answer.
    """
    shares, costs = [], []
    for table in tables:
        both = reference.valid & table.valid
        if both.any() and 2 * both.sum() >= reference.valid.sum():
            shares.append(reference.survival.mean() + (table.survival - reference.survival)[both].mean())
            costs.append(table.cost[both].mean() / reference.cost[both].mean())
    if not shares:
        return np.nan, np.nan
    first = next((place for place, share in enumerate(shares) if share >= survival), None)
    if first is None:
        return costs[np.argmax(shares)], max(shares)
    around = slice(max(first - 1, 0), first + 1)
    return np.interp(survival, shares[around], costs[around]), max(survival, shares[0])


def cost_ratios(ours, theirs):
    """Our cost over a peer's: at the survival of default plans, and with both tools set to reach 90%."""
    default = ours[None]
    cost, reached = cost_at(default.survival.mean(), theirs.values(), default)
    own_at_90, their_at_90 = (cost_at(0.9, each.values(), default)[0] for each in (ours, theirs))
    return {
        "plan's cost / this": 1 / cost,
        "its survival %": 100 * reached,
        "plan's cost / this, at 90%": own_at_90 / their_at_90,
    }


def beside_the_peers(case, count):
    explainer, rows = case.explainer(), case.refused.head(count)

    def scored(states):
        return explainer.evaluate(rows, states, 1, case.unseen)

    cheapest = explainer.counterfactuals(rows, 1)
    senseless = sense(case, cheapest, explainer.common_sense(1))
    yield {"part": "peers", "tool": "counterfactual", **scores(scored(cheapest)), **senseless}
    ours = {}
    for stability in OTHER_STABILITIES:
        ours[stability] = scored(explainer.plans(rows, 1, **{"stability": stability} if stability else {}))
        yield {"part": "peers", "tool": "plan", "setting": stability, **scores(ours[stability])}
    for tool, answers in PEERS.items():
        theirs = {setting: scored(states) for setting, states in answers(case, rows)}
        for setting, table in theirs.items():
            yield {"part": "peers", "tool": tool, "setting": setting, **scores(table)}
        yield {"part": "equal survival", "tool": tool, **cost_ratios(ours, theirs)}


def times(case, count):
    """One row at a time. A first question, which drafts the rules, stands apart."""
    first, *rows = one_by_one(case.refused.head(count + 1))
    explainer, dice = case.explainer(), DicePeer(Watched(case.model), case.train, "random", case.fixed)
    for tool, answer in ("plan", lambda row: explainer.plan(row, 1)), ("DiCE random", dice.counterfactual):
        setting_up = timed(answer, first).total_ms
        with watching_predict():
            _, own, predict = zip(*(timed(answer, row) for row in rows), strict=True)
        total = np.add(own, predict)
        medians = {"own ms": np.median(own), "predict ms": np.median(predict), "median ms": np.median(total)}
        yield {"tool": tool, "rows": len(rows), **medians, "mean ms": total.mean(), "first ms": setting_up}


def many(case, count):
    explainer, rows = case.explainer(), case.refused.head(count)
    made = timed(explainer.plans, rows, 1)
    answered = 100 * made.result.cost.notna().mean()
    return {"rows": len(rows), "answered %": answered, "seconds": made.total_ms / 1000}


def measure(data, kind, quick=False):
    case = plan_case(data, kind)
    yield {"part": "survival", "tool": "plan", **survival(case, QUICK_ROWS if quick else ROWS)}
    if data in FURTHER:
        return
    if kind in BOOSTERS:
        yield from ({"part": "time", **line} for line in times(case, QUICK_ROWS if quick else TIMED_ROWS))
    if kind == PEER_MODEL:
        yield from beside_the_peers(case, QUICK_ROWS if quick else PEER_ROWS)
    if (data, kind) == (MANY_DATA, PEER_MODEL):
        yield {"part": "many", "tool": "plan", **many(case, 10 * QUICK_ROWS if quick else MANY_ROWS)}


def run(quick=False):
    cases = [*product(["german_credit"] if quick else FIXED, [*ESTIMATORS, *RULE_LEARNERS])]
    if not quick:
        cases += product(FURTHER, FURTHER_MODELS)
    return pd.DataFrame(
        {"data": data, "model": kind, **line} for data, kind in cases for line in measure(data, kind, quick)
    )


def summary(table):
    """The share of plans that survive, with that of really accepted people in brackets."""
    lines = table[table.part == "survival"]
    ours, people = (lines[name].map("{:.0f}".format) for name in ("survive %", "accepted people survive %"))
    cells = lines.assign(cell=ours + " (" + people + ")").pivot(index="data", columns="model", values="cell")
    cells = cells.reindex(index=[*FIXED, *FURTHER], columns=[*ESTIMATORS, *RULE_LEARNERS]).fillna("")
    return cells.rename(lambda data: data.removeprefix("ocean_").replace("_default", "").replace("_", " "))


if __name__ == "__main__":
    print(run("--quick" in sys.argv).round(2).to_csv(index=False))
