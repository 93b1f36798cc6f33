"""Scorecards beside optbinning's own counterfactuals, and EBMs beside GAM Coach, each on the same problem.

GAM Coach can take c3g's costs. optbinning measures a change in weight of evidence, so it is run twice: with
c3g's costs as the objective of its program, and as it is, with its measure given to c3g as charges between
bins. Times are CPU time, with the solver that GAM Coach starts. Only c3g asks the model about each answer.
"""

import os
import sys
import warnings
from functools import partial
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pandas as pd
from own_times import explainer_for
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits
from timing import span, timed, watching_predict
from workloads import TASKS, table

import c3g
from c3g.language.values import write_name, write_value

SCORECARDS = ("german credit", "adult", "telco", "credit card")
EBMS = [("german credit", 0), ("german credit", 10), ("adult", 0), ("adult", 10), ("compas", 10)]
ROWS_TO_FIT = 5000
LIMIT = 10  # seconds for a peer's solver
TOLERANCE = 1e-3  # the peers' solvers stop a little short of the optimum


def task_of(name):
    X, y = table(TASKS[name][0])
    X = X.head(ROWS_TO_FIT).astype(dict.fromkeys(X.select_dtypes("category"), object))
    return X, y.head(ROWS_TO_FIT), TASKS[name][1]


def peer_ms(solve, row):
    before = os.times()
    result, ms, _ = timed(solve, row)
    after = os.times()
    children = after.children_user + after.children_system - before.children_user - before.children_system
    return result, ms + 1000 * children


def compared(explainer, solve, refused, count):
    """`solve` gives the cost of the peer's answer, or infinity if it has no valid one."""
    rows, ours, theirs = refused.head(count), [], []
    for place in range(len(rows)):
        with watching_predict():
            ours.append(timed(explainer.counterfactual, rows.iloc[place], 1))
        theirs.append(peer_ms(solve, rows.iloc[[place]]))
    in_batch = timed(explainer.counterfactuals, refused, 1).total_ms / len(refused)
    own_costs = np.array([run.result.lower_bound for run in ours])
    costs, ms = np.transpose(theirs)
    is_equal = np.isclose(costs, own_costs, rtol=TOLERANCE, atol=1e-6)
    return {
        "rows": len(rows),
        "proved": sum(run.result.status in ("optimal", "infeasible") for run in ours),
        "equal optima": is_equal.sum(),
        "peer cheaper": (~is_equal & (costs < own_costs)).sum(),
        "peer, median ms": np.median(ms),
        "c3g, median ms": np.median([run.total_ms for run in ours]),
        "of which in predict": np.median([run.predict_ms for run in ours]),
        "c3g in a batch, mean ms": in_batch,
        "times faster": np.median(ms) / np.median([run.total_ms for run in ours]),
        "in a batch": ms.mean() / in_batch,
    }


def bin_conditions(binning, value):
    if binning.dtype == "categorical":
        return [f"{value} = ({'; '.join(map(write_value, levels))})" for levels in binning.splits]
    lows = ["", *(f"{value} >= {cut!r}" for cut in binning.splits.tolist())]
    highs = [*(f"{value} < {cut!r}" for cut in binning.splits.tolist()), ""]
    return [", ".join(filter(None, ends)) for ends in zip(lows, highs, strict=True)]


def proximity_rules(card):
    """optbinning's proximity: the change in weight of evidence, over the range of the feature's points."""
    lines = []
    for place, (name, bins) in enumerate(card.table("detailed").groupby("Variable")):
        binning, feature = card.binning_process_.get_binned_variable(name), write_name(name)
        evidence = bins.WoE.to_numpy(float)
        scale = np.ptp(evidence * bins.Coefficient.to_numpy(float))
        lines.append(f"weight({feature}, 0).")
        for helper, value in ("now", feature), ("before", f"was({feature})"):
            lines += [f"{helper}({place}, {i}) :- {c}." for i, c in enumerate(bin_conditions(binning, value))]
        for old, new in permutations(range(len(evidence) - 2), 2):  # the last two are special and missing
            charge = abs(evidence[new] - evidence[old]) / scale
            lines.append(f"cost({charge:.9f}) :- before({place}, {old}), now({place}, {new}).")
    return c3g.Rules.parse("\n".join(lines))


def prices(card, features, row):
    """For each variable, c3g's cost of moving to each of the bins that optbinning offers the row."""
    from optbinning.scorecard.counterfactual.model_data import model_data

    process, listed = card.binning_process_, []
    offered = model_data(card, process.transform(row).to_numpy()[0], False)[2]
    for (name, own), bins in zip(process.transform(row, "indices").iloc[0].items(), offered, strict=True):
        binning, feature, value = process.get_binned_variable(name), features[name], row[name].iloc[0]
        if binning.dtype == "numerical":
            firsts = np.ceil(binning.splits / feature.step) * feature.step  # of each bin but the lowest
            nearest = np.concatenate([firsts[:own] - feature.step, [value], firsts[own:]])
            listed.append(np.abs(nearest[bins] - value) / feature.width)
        else:
            listed.append(np.ones(len(bins)))
    return listed


def beside_optbinning(name, count, own_measure=False):
    from optbinning import BinningProcess, Scorecard
    from optbinning.scorecard import Counterfactual
    from optbinning.scorecard.counterfactual.mip import CFMIP

    X, y, fixed = task_of(name)
    # The peer cannot take a feature that has a single bin.
    binning = BinningProcess(list(X), selection_criteria={"iv": {"min": 0.02}})
    card = Scorecard(binning, LogisticRegression()).fit(X, y)
    peer, refused = Counterfactual(card).fit(X), X[card.predict(X) == 0]
    free = [each for each in card.binning_process_.get_support(names=True).tolist() if each not in fixed]
    options = {"objectives": {"proximity": 1}, "max_changes": len(free), "actionable_features": free}
    explainer = explainer_for(card, X, fixed, proximity_rules(card) if own_measure else None)
    features = explainer._binder.bound_model.causal
    costs = {label: prices(card, features, X.loc[[label]]) for label in refused.index[:count]}

    def solve(row):
        def objectives(program, solver, *arguments):
            terms = (costs[row.index[0]][i][j] * chosen for (i, j), chosen in program.choices.items())
            return {"proximity": solver.Sum(terms)}

        def variables(program, *arguments, original=CFMIP.decision_variables):
            made = original(program, *arguments)
            program.choices = made[6]
            return made

        changes = {} if own_measure else {"compute_objectives": objectives}
        with patch.multiple(CFMIP, decision_variables=variables, **changes):
            peer.generate(row, 1, "binary", 1, time_limit=LIMIT, **options)
        return peer._optimizer.solver_.Objective().Value() if peer.status == "OPTIMAL" else np.inf

    return compared(explainer, solve, refused.head(count if own_measure else 10 * count), count)


def beside_gam_coach(name, pairs, count):
    import gamcoach
    import pulp
    from interpret.glassbox import ExplainableBoostingClassifier

    X, y, fixed = task_of(name)
    ebm = ExplainableBoostingClassifier(interactions=pairs, outer_bags=2, n_jobs=1, random_state=0).fit(X, y)
    numbers = [each for each, kind in zip(X, ebm.feature_types_in_, strict=True) if kind == "continuous"]
    as_text = X.astype(dict.fromkeys(X.columns.difference(numbers), str))
    widths = {each: np.ptp(X[each]) for each in numbers}
    peer = gamcoach.GAMCoach(ebm, as_text.to_numpy(object), widths, adjust_cat_distance=False)
    # It reads its own answers by the names that an EBM's attributes once had.
    ebm.feature_names, ebm.feature_types = peer.feature_names, peer.feature_types
    explainer = explainer_for(ebm, X, fixed)
    options = {
        "features_to_vary": [each for each in X if each not in fixed],
        "continuous_integer_features": [each for each in numbers if (X[each] % 1 == 0).all()],
        "categorical_weight": 1.0,
        "verbose": 0,
    }

    def solve(row):
        with patch.object(pulp.apis, "PULP_CBC_CMD", partial(pulp.PULP_CBC_CMD, timeLimit=LIMIT)):
            found = peer.generate_cfs(as_text.loc[row.index].to_numpy(object), **options)
        return found.values[0] if found.values and ebm.predict(found.data)[0] == 1 else np.inf

    return compared(explainer, solve, X[ebm.predict(X) == 0].head(10 * count), count)


def run(quick=False):
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        lines = {f"scorecard, {name}": beside_optbinning(name, 3 if quick else 30) for name in SCORECARDS}
        for name in SCORECARDS[:2]:
            lines[f"scorecard, {name}, optbinning's measure"] = beside_optbinning(
                name, 2 if quick else 10, True
            )
        for name, pairs in EBMS:
            lines[f"EBM with {pairs} pairs, {name}"] = beside_gam_coach(name, pairs, 2 if quick else 8)
    return pd.DataFrame(lines.values(), pd.Index(lines, name="model"))


def summary(figures):
    """How many times as fast c3g is, from the least to the most over the data sets."""
    kinds = figures.index.str.replace(r", (german credit|adult|telco|credit card|compas)", "", regex=True)
    lines = {
        kind: {
            "rows": own.rows.sum(),
            "equal optima": own["equal optima"].sum(),
            "peer cheaper": own["peer cheaper"].sum(),
            "times as fast, one call": span(own["times faster"]),
            "in a batch": span(own["in a batch"]),
        }
        for kind, own in figures.groupby(kinds, sort=False)
    }
    return pd.DataFrame(lines).T.rename_axis("model")


if __name__ == "__main__":
    print(run("--quick" in sys.argv).to_string(float_format="{:.3g}".format))
