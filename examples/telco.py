"""Customer churn with XGBoost: what would not matter, how high a bill can go, and who is treated differently.

The rules (telco.lp) tie the bill to the services, and the add-ons to having internet.
"""

import argparse
from pathlib import Path

from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

import c3g

CHURNS, STAYS = 1, 0


def customers():
    X, y = c3g.datasets.load("telco")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return train_test_split(X, (y == "Yes").astype(int), test_size=0.2, stratify=y, random_state=0)


def show(title, answers):
    commonest = answers.importance()[["feature", "kind", "rows", "commonest_end"]].head(4)
    print(f"\n== {title} ==\n{answers}\n\nThe first of them:\n{answers[0]}\n")
    print(commonest.to_string(index=False))


def main(quick=False, out=None):
    trees, size = (30, 5) if quick else (100, 50)
    train, test, churned, test_churned = customers()
    model = XGBClassifier(n_estimators=trees, max_depth=4, learning_rate=0.1, enable_categorical=True)
    model.fit(train, churned)
    print(f"Accuracy on {len(test):,} held-out customers: {model.score(test, test_churned):.1%}")
    print(f"Its label {CHURNS} means churns, and {STAYS} means stays.")

    explainer = c3g.Explainer(model, train, rules=c3g.datasets.rules("telco"))
    predicted = model.predict(test)
    leaving, staying = test[predicted == CHURNS][:size], test[predicted == STAYS][:size]

    offers = explainer.counterfactuals(leaving, STAYS)
    show("What would keep the customers who churn", offers)
    still_leaving = explainer.semifactuals(leaving)
    show("They would churn even if", still_leaving)
    still_staying = explainer.semifactuals(staying)
    show("The others would stay even if", still_staying)

    upsold = explainer.semifactuals(staying, maximize="MonthlyCharges", max_changes=None)
    show("The highest bill at which they stay", upsold)
    bills, highest = staying.MonthlyCharges, upsold.states.MonthlyCharges
    print(f"\nThe median bill could go from {bills.median():.2f} to {highest.median():.2f} a month.")

    audited = test[:100] if quick else test
    audits = {feature: explainer.audit(feature, audited) for feature in ("gender", "SeniorCitizen")}
    for feature, audit in audits.items():
        print(f"\n== Audit of {feature} ==\n{audit}")

    if out:
        out.mkdir(parents=True, exist_ok=True)
        offers.plot_importance().savefig(out / "telco_offers.png")
        explainer.leeway(leaving.iloc[0]).plot(top=12).savefig(out / "telco_leeway.png")
        offers.to_html(out / "telco_offers.html", by="SeniorCitizen", title="Keeping customers")
        upsold.to_html(out / "telco_bills.html", by="Contract", title="The highest bills")
    return model, audited, audits, offers, still_leaving, still_staying, upsold


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a small model and a few customers")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="save the pictures and the reports here")
    main(**vars(parser.parse_args()))
