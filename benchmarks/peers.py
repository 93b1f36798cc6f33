"""c3g beside treecf, DiCE and NICE, on Adult under its causal rules, for five kinds of model."""

import sys
from functools import partial

import pandas as pd
from contest import TIME_LIMIT, TOOLS, Case, Reply, adult, compare, scaled
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import OneHotEncoder
from treecf_peer import FORMS, Treecf, best_form
from workloads import Workload
from xgboost import XGBClassifier

ROWS, QUICK_ROWS = 30, 3
# treecf takes a lone tree only as a forest of one. An odd number of trees spares DiCE the ties at p = 0.5.
TREES = {
    "tree": lambda: RandomForestClassifier(
        1, max_depth=8, max_features=None, bootstrap=False, random_state=0
    ),
    "forest": lambda: RandomForestClassifier(101, max_depth=6, random_state=0),
    "XGBoost": lambda: XGBClassifier(n_estimators=100, max_depth=6, learning_rate=0.1, n_jobs=1),
}
OTHERS = {
    "logistic": lambda: LogisticRegression(max_iter=1000),
    "MLP": lambda: MLPClassifier((64, 32), early_stopping=True, n_iter_no_change=30, random_state=0),
}


def one_hot(X):
    words = list(X.select_dtypes(exclude="number"))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((encoder, words), remainder="passthrough")


def treecf_tool(case):
    """Each row gets an explainer with its own limits, and its encoding, before the clock starts."""
    data = case.train.astype(dict.fromkeys(case.train.select_dtypes(exclude="number"), "category"))
    work = Workload(case.model, data, tuple(case.fixed), None)
    ready = {}
    for row in case.rows:
        peer = Treecf(work, case.weights, case.limits(row))
        ready[row.index[0]] = peer, peer.encode(row)[0]
        peer.exact(peer.encode(row)[0], 0.01, FORMS[1])  # it compiles on its first call
    form = best_form(list(ready.values())[:3], TIME_LIMIT / 10)

    def answer(row, limits):
        peer, encoded = ready[row.index[0]]
        found = peer.exact(encoded, TIME_LIMIT, form)
        return Reply(partial(peer.decode, found.state), found.proved)

    return answer


def run(quick=False):
    common = {name: TOOLS[name] for name in ("c3g", "DiCE random", "DiCE genetic", "NICE")}
    with_treecf = {"c3g": TOOLS["c3g"], "treecf exact": treecf_tool, **common}
    lines = [
        {"model": name, **line}
        for models, prepare, tools in ((TREES, one_hot, with_treecf), (OTHERS, scaled, common))
        for name, make in models.items()
        for line in compare(Case(adult, make(), QUICK_ROWS if quick else ROWS, prepare), tools)
    ]
    table = pd.DataFrame(lines)
    shares = {f"{name} %": 100 * table[name] for name in ("proved", "valid", "break a rule")}
    return table[["model", "tool", "own ms", "predict ms", "median ms"]].assign(
        **{"cost / c3g's": table["mean cost"] / table["c3g's cost"]},
        **{"answered %": 100 * table.answered / table.rows, **shares},
    )


if __name__ == "__main__":
    print(run("--quick" in sys.argv).round(2).to_string(index=False))
