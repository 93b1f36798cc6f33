"""Each question about one row, in units of one counterfactual, on Adult's rule models."""

import sys

import numpy as np
import pandas as pd
from rules import explainer, milliseconds, rule_models


def questions(ex, row):
    """Each question's call, and the number of answers that it gives."""
    nothing = {"actionable": ["age"], "max_changes": 1}
    frame = row.to_frame().T
    return {
        "counterfactual": (lambda: ex.counterfactual(row), 1),
        "semifactual": (lambda: ex.semifactual(row), 1),
        "semifactual, maximize": (lambda: ex.semifactual(row, maximize="capital_gain"), 1),
        "leeway, a feature": (lambda: ex.leeway(row), len(row)),
        "alternatives, an answer": (lambda: ex.alternatives(row, k=3), 3),
        "why": (lambda: ex.why(row), 1),
        "what_if": (lambda: ex.what_if(row, {"education_num": 16}), 1),
        "counterfactual with steps": (lambda: ex.counterfactual(row).steps, 1),
        "counterfactual with region": (lambda: ex.counterfactual(row).region, 1),
        "counterfactual with blockers": (lambda: ex.counterfactual(row, **nothing).blockers, 1),
        "audit": (lambda: ex.audit(["sex", "race"], frame), 1),
        "program": (lambda: ex.program(row), 1),
    }


def run(quick=False):
    columns = {}
    for name, (model, refused) in rule_models(quick).items():
        ex = explainer(model)
        rows = [row for _, row in refused.sample(10 if quick else 100, random_state=0).iterrows()]
        times = pd.DataFrame(
            {asked: milliseconds(call) / count for asked, (call, count) in questions(ex, row).items()}
            for row in rows
        ).apply(np.median)
        columns |= {f"{name}: ms": times, f"{name}: counterfactuals": times / times["counterfactual"]}
    return pd.DataFrame(columns).rename_axis("question").reset_index()


if __name__ == "__main__":
    print(run("--quick" in sys.argv).round(2).to_string(index=False))
