"""c3g beside treecf's exact search, on the same models, rows, costs, grid and time limit, on one core.

Times are CPU milliseconds for each row, through each library's public calls, after one call to warm up.

single    the median time to a proof. A row without one counts as endless, so `inf` means that most had none
batch     the time for each row of one batch: the rows that both proved one at a time
dearer    rows where c3g's answer costs more than an optimum that treecf proved on the grid
hurried   the mean cost of treecf's heuristic, and of c3g with 3/4 of the heuristic's time as its limit,
          which leaves room for the model's check. NaN means that c3g left a row without an answer
adult.lp  c3g's median time with these causal rules, as a multiple of its time without
overrun   the most by which a call of c3g outlasted its limit, in seconds on the clock
"""

import argparse
import time
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from treecf_peer import Treecf, best_form
from workloads import TASKS, workload

import c3g

LIBRARIES = ("forest", "xgboost", "lightgbm")
PROVED = ("optimal", "infeasible")
MOST_ROWS = 40


def timed(call, *arguments, **options):
    start = time.process_time()
    return call(*arguments, **options), 1000 * (time.process_time() - start)


def explainer_for(work, rules=None):
    explainer = c3g.Explainer(work.model, work.data, rules=rules, immutable=work.fixed)
    explainer.counterfactual(work.refused.iloc[-1], 1, time_limit=0.25)
    return explainer


def one_by_one(explainer, rows, limit):
    """The answers, their times, and the longest call by the clock."""
    answers, times, longest = [], [], 0.0
    for _, row in rows.iterrows():
        start = time.monotonic()
        answer, taken = timed(explainer.counterfactual, row, 1, time_limit=limit)
        longest = max(longest, time.monotonic() - start)
        answers.append(answer)
        times.append(taken)
    return answers, np.array(times), longest


def valid_share(work, answers):
    states = pd.DataFrame([answer.state for answer in answers if answer.state is not None])
    return float(np.mean(work.model.predict(states.astype(work.data.dtypes)) == 1)) if len(states) else np.nan


def measure(task, library, trees, limit, least_rows):
    work = workload(task, library, trees, MOST_ROWS + 1)
    peer = Treecf(work)
    encoded = peer.encode(work.refused)
    peer.heuristic(encoded[-1])
    form = best_form([(peer, row) for row in encoded[:3]], limit / 4)
    runs = []  # easy workloads get more rows
    while (
        len(runs) < min(MOST_ROWS, len(encoded) - 1) and sum(ms for _, ms in runs) < 1000 * limit * least_rows
    ):
        runs.append(timed(peer.exact, encoded[len(runs)], limit, form))
    theirs, their_times = pd.DataFrame([answer for answer, _ in runs]), np.array([ms for _, ms in runs])
    rows, encoded = work.refused[: len(runs)], encoded[: len(runs)]

    ours, our_times, longest = one_by_one(explainer_for(work), rows, limit)
    proved, costs = np.array([a.status in PROVED for a in ours]), np.array([a.cost for a in ours], float)
    optimum = theirs.proved & theirs.on_grid & theirs.cost.notna()
    figures = {
        ("rows", ""): len(rows),
        ("proved", "c3g"): proved.sum(),
        ("proved", "treecf"): theirs.proved.sum(),
        ("single", "c3g"): np.median(np.where(proved, our_times, np.inf)),
        ("single", "treecf"): np.median(np.where(theirs.proved, their_times, np.inf)),
    }
    if (both := proved & theirs.proved.to_numpy()).any():
        batch = timed(explainer_for(work).counterfactuals, rows[both], 1, time_limit=limit)[1]
        figures["batch", "c3g"] = batch / both.sum()
        figures["batch", "treecf"] = timed(peer.exact_batch, encoded[both], limit, form)[1] / both.sum()

    guesses, guess_times = zip(*(timed(peer.heuristic, row) for row in encoded), strict=True)
    guessed = np.array([guess.cost for guess in guesses])
    hurried, hurried_times, _ = one_by_one(explainer_for(work), rows, 0.75 * np.mean(guess_times) / 1000)
    figures |= {
        ("dearer", ""): (optimum & ~(costs <= theirs.cost + 1e-5)).sum(),
        ("valid", ""): valid_share(work, [*ours, *hurried]),
        ("hurried cost", "c3g"): np.array([a.cost for a in hurried], float)[guessed == guessed].mean(),
        ("hurried cost", "treecf"): np.nanmean(guessed),
        ("hurried time", "c3g"): hurried_times.mean(),
        ("hurried time", "treecf"): np.mean(guess_times),
        ("overrun", ""): max(0.0, longest - limit),
    }
    if task.startswith("adult"):
        ruled_times = one_by_one(explainer_for(work, c3g.datasets.rules("adult")), rows, limit)[1]
        figures["adult.lp", ""] = np.median(ruled_times) / np.median(our_times)
    return figures


def run(quick=False):
    sizes, limit, least_rows = ((100,), 0.25, 5) if quick else ((50, 500), 1.0, 8)
    cases = list(product(TASKS, LIBRARIES, sizes))
    with threadpool_limits(1):
        table = pd.DataFrame([measure(*case, limit, least_rows) for case in cases])
    table.index = pd.MultiIndex.from_tuples(cases, names=["data", "model", "trees"])
    table.columns = pd.MultiIndex.from_tuples(table.columns)
    for call in "single", "batch":
        place = table.columns.get_loc((call, "treecf")) + 1
        table.insert(place, (call, "ratio"), table[call, "treecf"] / table[call, "c3g"])
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="100 trees, fewer rows and a shorter limit")
    print(run(parser.parse_args().quick).to_string(float_format="{:.3g}".format))
