"""Black boxes: c3g beside DiCE and NICE, on an MLP, an RBF SVM and k-nearest neighbours."""

import argparse

import pandas as pd
from contest import Case, adult, compare
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from timing import span

from c3g import datasets

ROWS, QUICK_ROWS = 15, 3
MODELS = {
    "MLP": lambda: MLPClassifier((64, 32), early_stopping=True, n_iter_no_change=30, random_state=0),
    "RBF SVM": lambda: CalibratedClassifierCV(SVC(), ensemble=False),  # the peers need probabilities
    "k-NN": lambda: KNeighborsClassifier(15),
}


def german_credit():
    X, y = datasets.load("german_credit")
    refused = datasets.catalogue().undesired["german_credit"]
    return X, y != refused, datasets.rules("german_credit").read_text()


def breast_cancer():
    """The Wisconsin diagnostic data that scikit-learn ships: 30 numbers, and no rules."""
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return X, y == 1, ""


DATA = {"Adult": adult, "German credit": german_credit, "Breast cancer": breast_cancer}


def run(quick=False):
    lines = [
        {"data": data, "model": model, **line}
        for data, load in DATA.items()
        for model, make in MODELS.items()
        for line in compare(Case(load, make(), QUICK_ROWS if quick else ROWS))
    ]
    return pd.DataFrame(lines)


def summary(table):
    """For each data set, the range over its models."""
    found = {}
    for data, lines in table.assign(share=table["c3g's cost"] / table["mean cost"]).groupby(
        "data", sort=False
    ):
        # A method that answers few rows picks the easy ones, and says little of the rest.
        dice = lines[lines.tool.str.startswith("DiCE") & (2 * lines.answered >= lines.rows)]
        found[data] = {
            "cost / DiCE's best": span(dice.groupby("model").share.max()),
            "cost / NICE's": span(lines[lines.tool == "NICE"].share),
            **{
                f"{tool}, ms": span(lines[lines.tool == tool]["median ms"])
                for tool in ("c3g", "DiCE random", "NICE")
            },
        }
    return pd.DataFrame(found).T.rename_axis("data")


def targets(table):
    """Whether c3g meets each of its aims, for each data set and model."""
    met = {}
    for key, lines in table.groupby(["data", "model"], sort=False):
        lines = lines.set_index("tool")
        ours, dice = lines.loc["c3g"], lines.filter(like="DiCE", axis=0)
        share = lines["c3g's cost"] / lines["mean cost"]
        met[key] = {
            "valid and sound": ours["valid"] == 1 and ours["break a rule"] == 0,
            "answers as many as DiCE": ours["answered"] >= dice["answered"].max(),
            "half DiCE's cost": share[dice.index].max() <= 0.5,
            "NICE's cost": share["NICE"] <= 1,
            "DiCE random's time": ours["median ms"] <= lines.loc["DiCE random", "median ms"],
        }
    return pd.DataFrame.from_dict(met, orient="index")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help=f"{QUICK_ROWS} rows for each model")
    results = run(parser.parse_args().quick)
    print(results.round(3).to_string(index=False), targets(results).to_string(), sep="\n\n")
