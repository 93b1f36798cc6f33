"""Rule models on Adult under its causal rules, beside treecf's exact search on the equivalent tree."""

import sys
from functools import cache

import numpy as np
import pandas as pd
import wittgenstein
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from timing import timed, watching_predict
from treecf_peer import FORMS, Treecf
from workloads import ADULT, Workload, table

import c3g

TIME_LIMIT = 10


@cache
def rule_models(quick):
    """Each model with the rows that it refuses."""
    X, y = table("adult")
    training = slice(3000 if quick else int(0.8 * len(X)))
    ripper = wittgenstein.RIPPER(random_state=0)
    ripper.fit(X[training].reset_index(drop=True), y[training].to_numpy(), pos_class=1)
    models = {"FOLD-SE": c3g.FoldSE().fit(X, y), f"RIPPER, {len(ripper.ruleset_.rules)} rules": ripper}
    return {
        name: (model, X[np.equal(model.predict(X.reset_index(drop=True)), 0)])
        for name, model in models.items()
    }


def explainer(model):
    return c3g.Explainer(model, table("adult")[0], rules=c3g.datasets.rules("adult"))


def milliseconds(call, *arguments):
    """Its own, without the model's `predict`."""
    with watching_predict():
        return timed(call, *arguments).own_ms


def treecf_milliseconds(model, refused):
    """Single and in batch, on a forest of one tree that gives each row of the data the rules' label."""
    X = table("adult")[0]
    labels, X = model.predict(X), X.drop(columns="education")  # no use to it, so it is spared them
    words = list(X.select_dtypes("category"))
    encoder = OneHotEncoder(categories=[list(X[word].cat.categories) for word in words], sparse_output=False)
    tree = make_pipeline(
        make_column_transformer((encoder, words), remainder="passthrough"),
        RandomForestClassifier(1, bootstrap=False, max_features=None, random_state=0),
    ).fit(X, labels)
    assert (tree.predict(X) == labels).all()
    peer = Treecf(Workload(tree, X, ADULT, refused))
    rows = peer.encode(refused[X.columns])
    assert all(peer.exact(row, TIME_LIMIT, form).proved for row in rows[:3] for form in FORMS)

    def times(form):
        single = np.median([milliseconds(peer.exact, row, TIME_LIMIT, form) for row in rows])
        return single, milliseconds(peer.exact_batch, rows, TIME_LIMIT, form) / len(rows)

    quickest = np.min([times(form) for form in FORMS], axis=0)
    return {"treecf exact, defaults": times({}), "treecf exact, quickest form": tuple(quickest)}


def run(quick=False):
    models, calls = rule_models(quick), 20 if quick else 200
    model, refused = models["FOLD-SE"]
    peer = treecf_milliseconds(model, refused.sample(calls, random_state=0))
    lines = [(tool, "FOLD-SE, as a tree", *times) for tool, times in peer.items()]
    for name, (model, refused) in models.items():
        one_by_one, all_at_once = explainer(model), explainer(model)
        rows = [row for _, row in refused.sample(calls, random_state=0).iterrows()]
        with watching_predict():
            single = np.median([timed(one_by_one.counterfactual, row)[1:] for row in rows], axis=0)
            batch = np.array(timed(all_at_once.counterfactuals, refused)[1:]) / len(refused)
        lines += [("c3g", name, single[0], batch[0]), ("the model's predict", name, single[1], batch[1])]
    return pd.DataFrame(lines, columns=["time in", "model", "single call, ms", "batch, ms a row"])


if __name__ == "__main__":
    print(run("--quick" in sys.argv).round(3).to_string(index=False))
