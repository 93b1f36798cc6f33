"""Credit card holders whom XGBoost expects to default: from the cheapest change to advice that lasts.

The rules (credit_card.lp) make utilisation a ratio, let people wait, and price actions by person.
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

import c3g

RULES = Path(__file__).with_suffix(".lp")
REPAYS, DEFAULTS = 0, 1
DELAYS = ["PAY_0", "PAY_2", "PAY_3", "PAY_4", "PAY_5", "PAY_6"]  # in months, the latest bill first


def card_holders():
    raw, defaulted = c3g.datasets.load("credit_card")
    X = pd.DataFrame(
        {
            "age": raw.AGE,
            "limit": raw.LIMIT_BAL,
            "balance": raw.BILL_AMT1,
            "payment": raw.PAY_AMT1,
            "utilisation": raw.BILL_AMT1 / raw.LIMIT_BAL,
            "clean_months": (raw[DELAYS] <= 0).cumprod(axis=1).sum(axis=1),
        }
    )
    return train_test_split(X, defaulted, test_size=0.2, stratify=defaulted, random_state=0)


def summary(judge, refused, answers, retrained, seconds):
    """Every method is judged under the rules, and by refits that it has not seen."""
    scores = judge.evaluate(refused, answers, REPAYS, retrained).query("answered")
    return {
        "answered": len(scores),
        "proved": (answers.status == "optimal").sum(),
        "possible": scores.admissible.sum(),
        "waits": sum("wait" in set(answer.changes.feature) for answer in answers),
        "mean cost": scores.cost[scores.admissible].mean(),
        "survives a refit": scores.survival.mean(),
        "seconds each": seconds / len(refused),
    }


def main(quick=False):
    trees, size, refits = (20, 3, 2) if quick else (100, 50, 10)
    train, test, defaulted, test_defaulted = card_holders()
    model = XGBClassifier(n_estimators=trees, max_depth=4, learning_rate=0.1).fit(train, defaulted)
    print(f"Accuracy on {len(test):,} held-out card holders: {model.score(test, test_defaulted):.1%}")
    refused = test[model.predict(test) == DEFAULTS][:size]
    retrained = c3g.retrain(model, train, defaulted, n=refits)

    free, ruled = c3g.Explainer(model, train, immutable="age"), c3g.Explainer(model, train, rules=RULES)
    questions = {
        "counterfactuals without rules": free.counterfactuals,
        "counterfactuals": ruled.counterfactuals,
        "plans": ruled.plans,
    }
    lines = {}
    for title, ask in questions.items():
        start = time.process_time()
        answers = ask(refused, REPAYS)
        lines[title] = summary(ruled, refused, answers, retrained, time.process_time() - start)
        print(f"\n== The first two {title} ==\n{answers[0]}\n\n{answers[1]}")
    table = pd.DataFrame.from_dict(lines, orient="index")
    print(f"\n== Of {size} refused card holders (processor time) ==\n{table.round(3).to_string()}")
    return model, refused, answers, table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a small model and three card holders")
    main(**vars(parser.parse_args()))
