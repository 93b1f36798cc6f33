"""c3g beside treecf's exact search, on the same models, rows, costs, grid and time limit, on one core.

Times are CPU milliseconds for each row, through each library's public calls, after one call to warm up.
c3g's are its own: the model's `predict`, with which it checks each answer, stands apart. treecf has no check.

single    the median time to a proof. A row without one counts as endless, so `inf` means that most had none
batch     the time for each row of one batch: the rows that both proved one at a time
dearer    rows where c3g's answer costs more than an optimum that treecf proved on the grid
overrun   the most by which a call of c3g outlasted its limit, in seconds on the clock

With `--other PYTHON`, the c3g of that interpreter is measured too, in the same run.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from own_times import in_batch, one_by_one, under
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits
from timing import timed
from tqdm import tqdm
from treecf_peer import Treecf, best_form
from workloads import TASKS, workload

KINDS = ("tree", "forest 100x6", "XGBoost 500x6", "default forest", "default XGBoost", "default LightGBM")
MOST_ROWS, LEAST_ROWS = 200, 10
SECONDS = 2  # that treecf gets for its rows, beyond the least number
MOST_NODES = 100_000  # on a larger forest treecf outlasts its limit by seconds or minutes, and is not run
LIMIT = 0.5  # seconds for a row


def median_to_proof(answers):
    return np.median(np.where(answers.proved, answers.ms, np.inf))


def node_count(model):
    forest = model[-1] if isinstance(model, Pipeline) else model
    return sum(tree.tree_.node_count for tree in getattr(forest, "estimators_", ()))


def treecf_one_by_one(peer, encoded):
    """Easy workloads get more rows. Also returns the form of its search that is quickest on a few."""
    peer.heuristic(encoded[-1])
    form, runs = best_form([(peer, row) for row in encoded[:3]], LIMIT / 4), []
    for row in encoded:
        if len(runs) >= LEAST_ROWS and sum(run.own_ms for run in runs) > 1000 * SECONDS:
            break
        runs.append(timed(peer.exact, row, LIMIT, form))
    return pd.DataFrame([run.result for run in runs]).assign(ms=[run.own_ms for run in runs]), form


def measure(work, other=None):
    setting, rows = work[:3], work.refused[:LEAST_ROWS]
    if node_count(work.model) <= MOST_NODES:
        peer = Treecf(work)
        theirs, form = treecf_one_by_one(peer, peer.encode(work.refused))
        rows = work.refused[: len(theirs)]
        encoded = peer.encode(rows)
    else:
        theirs = pd.DataFrame(
            {"proved": False, "on_grid": False, "cost": np.nan, "ms": np.nan}, range(len(rows))
        )

    ours = one_by_one(*setting, rows, LIMIT)
    optimum = theirs.proved & theirs.on_grid & theirs.cost.notna()
    figures = {
        "rows": len(rows),
        "proved": ours.proved.sum(),
        "treecf proved": theirs.proved.sum(),
        "dearer": (optimum & ~(ours.cost <= theirs.cost + 1e-5)).sum(),
        "overrun": ours.overrun.max(),
        "single": median_to_proof(ours),
        "single predict": ours.predict_ms.median(),
        "treecf single": median_to_proof(theirs),
    }
    if (both := (ours.proved & theirs.proved).to_numpy()).any():
        figures["batch"], figures["batch predict"] = in_batch(*setting, rows[both], LIMIT)
        figures["treecf batch"] = timed(peer.exact_batch, encoded[both], LIMIT, form).own_ms / both.sum()
    if other:  # on all the rows, proved or not
        figures["whole batch"] = in_batch(*setting, rows, LIMIT)[0]
        figures["other whole batch"] = under(other, in_batch, *setting, rows, LIMIT)[0]
    return figures


def run(quick=False, other=None):
    cases = list(product(TASKS, ("XGBoost 100x6",) if quick else KINDS))
    with threadpool_limits(1):
        table = pd.DataFrame([measure(workload(*case, MOST_ROWS), other) for case in tqdm(cases)])
    return table.set_axis(pd.MultiIndex.from_tuples(cases, names=["data", "model"]))


def summary(table):
    """For each kind of model, over the data sets: times are geometric means."""

    def mean(values):
        return np.exp(np.log(values[np.isfinite(values) & (values > 0)]).mean())

    lines = {}
    for kind, own in table.groupby("model", sort=False):
        single, batch = own["treecf single"] / own.single, own["treecf batch"] / own.batch
        lines[kind] = {
            "proved %": 100 * own.proved.sum() / own.rows.sum(),
            "treecf proved %": 100 * own["treecf proved"].sum() / own.rows.sum(),
            "one call, ms": mean(own.single),
            "its predict, ms": mean(own["single predict"]),
            "times as fast": mean(single),
            "at the least": single.min(),
            "in a batch, ms": mean(own.batch),
            "times as fast in a batch": mean(batch),
            "at the least in a batch": batch.min(),
        }
    return pd.DataFrame(lines).T.rename_axis("model")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="one kind of model")
    parser.add_argument("--other", metavar="PYTHON", help="an interpreter that has another release of c3g")
    parser.add_argument("--csv", help="where to write all the figures")
    options = parser.parse_args()
    figures = run(options.quick, options.other)
    if options.csv:
        figures.to_csv(options.csv, float_format="%.4g")
    print(figures.to_string(float_format="{:.3g}".format), summary(figures).round(2).to_string(), sep="\n\n")
