"""A raise also fills the savings account, so the causal advice asks for less than the independent advice.

The people are simulated: each has savings of 30% of their income, plus something of their own.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import c3g

LIMITS = """
step(income, 100).  step(savings, 10).
increasing(income; savings).
"""
CAUSE = "savings += 0.3 * change(income)."
APPLICANT = {"income": 45_000, "savings": 15_000}


def simulated_loans(size=2000):
    rng = np.random.default_rng(0)
    income = rng.uniform(20_000, 100_000, size).round(-2)
    savings = (0.3 * income + rng.uniform(0, 10_000, size)).round(-1)
    approved = income + 2 * savings + rng.normal(0, 5000, size) > 110_000
    return pd.DataFrame({"income": income, "savings": savings}), np.where(approved, "approved", "rejected")


def main():
    data, decisions = simulated_loans()
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(data, decisions)

    independent = c3g.Explainer(model, data, rules=c3g.Rules.parse(LIMITS)).counterfactual(APPLICANT)
    causal = c3g.Explainer(model, data, rules=c3g.Rules.parse(LIMITS + CAUSE)).counterfactual(APPLICANT)

    print(f"If income and savings were independent:\n{independent}\n")
    print(f"Knowing that {CAUSE}\n{causal}\n")
    print(f"The causal answer costs {1 - causal.cost / independent.cost:.0%} less.")
    return independent, causal


if __name__ == "__main__":
    main()
