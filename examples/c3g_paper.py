"""The experiments of the C3G paper, with its published rules and with rules learned afresh.

Every answer is checked here, by the model's own `predict` and by the causal rules written out in pandas.
"""

import argparse
import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import wittgenstein
from sklearn.model_selection import train_test_split

import c3g

CATALOGUE = c3g.datasets.catalogue()
MARRIED = "Married-civ-spouse"


class Classifier(NamedTuple):
    model: Any
    refused: Any  # the label that it gives to the undesired class
    features: int
    trained_on: int | None = None
    reported: float | None = None

    def refuses(self, rows):
        return np.array(self.model.predict(rows.reset_index(drop=True))) == self.refused


def published(name, learner):
    model, entry = c3g.datasets.published(name, learner), CATALOGUE.loc[name]
    reported = entry.reported[learner]["accuracy"]
    return Classifier(model, entry.undesired, len(model.features), reported=reported)


def learned(learner, X, undesired):
    if learner == "foldse":
        model = c3g.FoldSE().fit(X, undesired)
        return Classifier(model, True, len(model.rules_.features), len(X))
    model = wittgenstein.RIPPER(random_state=0)
    model.fit(X, undesired, pos_class=True)
    features = {condition.feature for rule in model.ruleset_.rules for condition in rule.conds}
    return Classifier(model, True, len(features), len(X))


def possible_adults(before, after):
    """The paper's causal rules, adult_paper.lp, said again without c3g."""
    husband, wife = after.relationship == "Husband", after.relationship == "Wife"
    return (
        ((husband | wife) == (after.marital_status == MARRIED))
        & ((after.marital_status != "Never-married") | (after.age <= 29))
        & (~husband | ((after.sex == "Male") & (after.age > 27)))
        & (~wife | (after.sex == "Female"))
    )


def possible_applicants(before, after):
    """What german_credit.lp says of the five features that the published model reads."""
    closed = after.checking_status.isin(["no checking", "<0"])
    return (
        (after.credit_history == before.credit_history)
        & ((after.checking_status == before.checking_status) | ~closed)
        & (after.credit_amount >= before.credit_amount / 2)
    )


CAUSAL = {
    "adult": (c3g.datasets.rules("adult_paper"), possible_adults),
    "german_credit": (c3g.datasets.rules("german_credit"), possible_applicants),
}


def timed(call):
    start = time.process_time()
    return call(), 1000 * (time.process_time() - start)


def people(regions, somebody):
    """One person from each region of a pair: its least number, or its first category."""
    corners = [
        {name: values.low if hasattr(values, "low") else values.values[0] for name, values in region.items()}
        for region in regions
    ]
    return pd.DataFrame([somebody.to_dict() | corner for corner in corners])


def measure(name, classifier, X, test, undesired, most_pairs):
    """Lists the paper's pairs, answers each refused test row, and checks both."""
    rules, possible = CAUSAL[name] if name == "adult" else (None, None)
    explainer = c3g.Explainer(classifier.model, X, rules=rules)
    refused = classifier.refuses(test)
    accepted = pd.Series(classifier.model.predict(test[~refused].reset_index(drop=True))).iloc[0]

    pairs, pair_time = timed(lambda: explainer.pairs(accepted)[:most_pairs])
    answers, row_time = timed(lambda: explainer.counterfactuals(test[refused], accepted))

    answered = answers.cost.notna()
    before = pd.concat([people([pair.refused for pair in pairs], X.iloc[0]), test[refused][answered]])
    after = pd.concat([people([pair.accepted for pair in pairs], X.iloc[0]), answers.states[answered]])
    return {
        "features": classifier.features,
        "trained on": classifier.trained_on,
        "accuracy": np.mean(refused == undesired),
        "reported": classifier.reported,
        "pairs": len(pairs),
        "ms/pair": pair_time / len(pairs),
        "rows": len(answers),
        "answered": answered.mean(),
        "ms/row": row_time / len(answers),
        "valid": np.mean(classifier.refuses(before) & ~classifier.refuses(after)),
        "causal": possible(before, after).mean() if possible else None,
    }


def experiments(quick):
    lines = {}
    for name, entry in CATALOGUE[CATALOGUE.reported.map(bool)].iterrows():
        X, y = c3g.datasets.load(name)
        X, undesired = X.drop(columns="fnlwgt", errors="ignore"), y == entry.undesired
        train, test = train_test_split(X, test_size=0.2, stratify=undesired, random_state=0)
        if quick:
            train, test = train[:300], test[:200]
        for learner in entry.reported:
            classifiers = {
                "published": published(name, learner),
                "learned": learned(learner, train, undesired[train.index]),
            }
            for origin, classifier in classifiers.items():
                figures = measure(name, classifier, X, test, undesired[test.index], 5 if quick else 100)
                lines[name, learner, origin] = figures
    return pd.DataFrame.from_dict(lines, orient="index").astype(float)


def costs(quick):
    """The published FOLD-SE models, for the refused people who meet the causal rules to begin with."""
    # A capital gain is so cheap that it answers nearly everybody, and no causal rule has a say in it.
    cases = {
        "adult": ("adult", []),
        "adult, no gain": ("adult", ["capital_gain"]),
        "german_credit": ("german_credit", []),
    }
    lines = {}
    for case, (name, fixed) in cases.items():
        X, _ = c3g.datasets.load(name)
        classifier, (causal_rules, possible) = published(name, "foldse"), CAUSAL[name]
        rows = X[classifier.refuses(X) & possible(X, X)][: 100 if quick else None]
        for cost in ("l0", "l1", "l2"):
            found = {
                label: c3g.Explainer(
                    classifier.model, X, rules=rules, cost=cost, immutable=fixed
                ).counterfactuals(rows)
                for label, rules in {"without": None, "with": causal_rules}.items()
            }
            # Costs compare only on the same people: the rules leave some of the hardest without an answer.
            both = found["with"].cost.notna() & found["without"].cost.notna()
            for label, answers in found.items():
                answered, kinds = answers.cost.notna(), answers.changes.kind[both]
                lines[case, cost, label] = {
                    "rows": len(rows),
                    "answered": answered.mean(),
                    "mean cost": answers.cost[both].mean(),
                    "actions": (kinds == "direct").sum() / both.sum(),
                    "effects": (kinds == "induced").sum() / both.sum(),
                    "valid": np.mean(~classifier.refuses(answers.states[answered])),
                    "causal": possible(rows, answers.states)[answered].mean(),
                }
    return pd.DataFrame.from_dict(lines, orient="index")


def show(title, table):
    styles = dict.fromkeys(["accuracy", "reported", "answered", "valid", "causal"], "{:.1%}".format)
    styles |= dict.fromkeys(["features", "trained on", "pairs", "rows"], "{:,.0f}".format)
    styles |= {"mean cost": "{:.4f}".format}
    print(f"{title}\n{table.to_string(formatters=styles, float_format='{:.2f}'.format, na_rep='-')}\n")


def main(quick=False):
    models, prices = experiments(quick), costs(quick)
    show("Models and their counterfactuals (accuracy on a held-out fifth; processor time)", models)
    show("Cost without and with causal rules", prices)
    return models, prices


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a few hundred rows of each data set")
    main(**vars(parser.parse_args()))
