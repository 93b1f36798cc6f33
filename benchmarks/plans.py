"""Plans: how many outlast retraining, what they cost beside other tools' answers, and how long they take.

Every answer is scored by `Explainer.evaluate`, on bootstrap refits that no tool was given.
"""

import sys

import numpy as np
import pandas as pd
from dice_peer import DicePeer
from plan_cases import ESTIMATORS, FIXED, RULE_LEARNERS, plan_case
from plan_peers import PEERS, one_by_one
from timing import Watched, timed, watching_predict

ROWS, PEER_ROWS, TIMED_ROWS, MANY_ROWS = 50, 15, 10, 10_000
QUICK_ROWS, ACCEPTED_ROWS = 3, 500
BOOSTERS = ("LightGBM", "XGBoost")
PEER_MODEL, MANY_DATA = "LightGBM", "adult"
WORK_LIMIT = {"random forest": 0.5}  # for each row, in about seconds; the others have the default limit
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


def survival(case, kind, count):
    explainer, rows = case.explainer(), case.refused.head(count)
    options = {"retrained": case.given, "work_limit": WORK_LIMIT.get(kind)}
    made = timed(explainer.plans, rows, case.target, **options)
    table = explainer.evaluate(rows, made.result, case.target, case.unseen)
    # A plan is a counterfactual, so only the other rows need to be asked whether they have one.
    missed = explainer.counterfactuals(rows[~table.valid], case.target, work_limit=0.5).cost.notna().sum()
    people = case.accepted.head(ACCEPTED_ROWS).reset_index(drop=True)
    return {
        **scores(table),
        "accepted people survive %": 100 * np.mean([accepts(case, refit, people) for refit in case.unseen]),
        "coverage %": 100 * table.valid.sum() / (table.valid.sum() + missed),
        "proved %": 100 * (made.result.status == "optimal").mean(),
        **sense(case, made.result, explainer.common_sense(case.target, retrained=case.given)),
        "mean ms": made.total_ms / len(rows),
    }


def cost_ratio(ours, theirs):
    """Our cost over a peer's, at the setting where its answers survive as often as ours.

    `theirs` has a table for each setting, the safest last, and is interpolated between two. A peer that never
    gets there is taken at its nearest. Each setting is compared on the rows that both answer.
    """
    gaps, costs = [], []
    for table in theirs:
        both = ours.valid & table.valid
        if both.any() and 2 * both.sum() >= ours.valid.sum():
            gaps.append((table.survival - ours.survival)[both].mean())
            costs.append(table.cost[both].mean() / ours.cost[both].mean())
    if not gaps:
        return {}
    first = next((place for place, gap in enumerate(gaps) if gap >= 0), None)
    if first is None:
        return {"plan's cost / this": 1 / costs[np.argmax(gaps)], "survival short by": -100 * max(gaps)}
    around = slice(max(first - 1, 0), first + 1)
    return {"plan's cost / this": 1 / np.interp(0, gaps[around], costs[around]), "survival short by": 0.0}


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
        yield {"part": "equal survival", "tool": tool, **cost_ratio(ours[None], theirs.values())}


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
    yield {"part": "survival", "tool": "plan", **survival(case, kind, QUICK_ROWS if quick else ROWS)}
    if kind in BOOSTERS:
        yield from ({"part": "time", **line} for line in times(case, QUICK_ROWS if quick else TIMED_ROWS))
    if kind == PEER_MODEL:
        yield from beside_the_peers(case, QUICK_ROWS if quick else PEER_ROWS)
    if (data, kind) == (MANY_DATA, PEER_MODEL):
        yield {"part": "many", "tool": "plan", **many(case, 10 * QUICK_ROWS if quick else MANY_ROWS)}


def run(quick=False):
    lines = [
        {"data": data, "model": kind, **line}
        for data in (["german_credit"] if quick else FIXED)
        for kind in [*ESTIMATORS, *RULE_LEARNERS]
        for line in measure(data, kind, quick)
    ]
    return pd.DataFrame(lines)


def summary(table):
    """The share of plans that survive, with that of really accepted people in brackets."""
    lines = table[table.part == "survival"]
    ours, people = (lines[name].map("{:.0f}".format) for name in ("survive %", "accepted people survive %"))
    cells = lines.assign(cell=ours + " (" + people + ")").pivot(index="model", columns="data", values="cell")
    return cells.reindex(index=[*ESTIMATORS, *RULE_LEARNERS], columns=list(FIXED)).fillna("not run")


if __name__ == "__main__":
    print(run("--quick" in sys.argv).round(2).to_csv(index=False))
