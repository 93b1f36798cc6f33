"""The same question gets the same answer."""

import itertools
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from lenders import ROW, changed, encoded, lending, library, rule_model, tree

import c3g


def tied_answers(n_jobs=1, order=1):
    """Answers that only the fixed order decides, for a rule model, a tree and a linear model."""
    X = pd.DataFrame(
        itertools.product([0, 1], [0, 1], ["DE", "FR", "NO", "US"]), columns=["a", "b", "country"]
    )
    rules = rule_model('label("yes") :- a >= 1. label("yes") :- b >= 1. label("yes") :- country != "US".')
    y = rules.predict(X)
    models = [rules, encoded(tree()).fit(X, y), encoded(library("linear")).fit(X, y)]
    batches = [c3g.Explainer(model, X).counterfactuals(X[::order], n_jobs=n_jobs) for model in models]
    return [batch.states.sort_index().to_csv() for batch in batches]


class TestTheSameAnswerEveryTime:
    def test_in_any_batch_order_and_job_count(self):
        assert tied_answers() == tied_answers(order=-1) == tied_answers(n_jobs=2)

    def test_in_another_process_under_another_hash_seed(self):
        other = subprocess.run(
            [sys.executable, "-c", "import test_determinism; print(test_determinism.tied_answers())"],
            env={
                **os.environ,
                "PYTHONHASHSEED": "2718",
                "PYTHONPATH": str(Path(__file__).parents[1] / "support"),
            },
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
            check=True,
        )
        assert other.stdout.strip() == str(tied_answers())

    @pytest.mark.parametrize("family", ["rules", "tree"])
    def test_after_pickling_an_explainer_that_was_used(self, family):
        explainer = lending(family)
        answer = explainer.counterfactual(ROW)
        assert changed(pickle.loads(pickle.dumps(explainer)).counterfactual(ROW)) == changed(answer)
