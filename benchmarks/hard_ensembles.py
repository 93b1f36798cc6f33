"""Ensembles on many numbers, where the time limit decides how many rows are proved and how good the rest are.

With `--other PYTHON`, the c3g of that interpreter is measured too, in the same run.
"""

import argparse

import pandas as pd
from own_times import one_by_one, under
from threadpoolctl import threadpool_limits
from workloads import workload

CASES = [
    ("synthetic", "default forest"),
    ("synthetic", "XGBoost 500x6"),
    ("spambase", "default forest"),
    ("credit card", "default forest"),
    ("dropout", "default forest"),
]
LIMIT = 2.0  # seconds for a row


def described(answers):
    return {
        "proved": answers.proved.sum(),
        "unanswered": (answers.cost.isna() & ~answers.proved).sum(),
        "mean cost": answers.cost.mean(),
        "worst cost over its bound": (answers.cost / answers.bound).max(),
        "median ms": answers.ms.median(),
    }


def run(quick=False, other=None):
    lines = {}
    with threadpool_limits(1):
        for case in CASES:
            work = workload(*case, 3 if quick else 20)
            lines[case] = {"rows": len(work.refused), **described(one_by_one(*work, LIMIT))}
            if other:
                theirs = described(under(other, one_by_one, *work, LIMIT))
                lines[case] |= {f"other {name}": value for name, value in theirs.items()}
    return pd.DataFrame(lines.values(), pd.MultiIndex.from_tuples(lines, names=["data", "model"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--other", metavar="PYTHON", help="an interpreter that has another release of c3g")
    print(run(other=parser.parse_args().other).to_string(float_format="{:.4g}".format))
