"""FoldSE beside FOLD-R++ (`pip install foldrpp`) on Adult: time to fit on one core, and held-out accuracy."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from foldrpp import Foldrpp
from sklearn.model_selection import StratifiedKFold

from c3g import FoldSE, datasets

FOLDS = 5
POSITIVE = "<=50K"  # the larger class, as FOLD-R++ advises


def seconds(fit):
    start = time.process_time()
    fit()
    return time.process_time() - start


def run_foldse(train, test, target):
    model, X, y = FoldSE(), train.drop(columns=target), train[target]
    taken = seconds(lambda: model.fit(X, y))
    return taken, model.score(test.drop(columns=target), test[target]), len(model.rules_.form.decisions)


def run_foldrpp(train, test, target):
    """FOLD-R++ reads its own CSV files. That is not timed."""
    numbers = list(train.select_dtypes("number"))
    words = [name for name in train if name not in (*numbers, target)]
    model = Foldrpp(str_attrs=words, num_attrs=numbers, label=target, pos_val=POSITIVE)
    with tempfile.TemporaryDirectory() as directory:

        def load(frame):
            path = Path(directory, "rows.csv")
            frame.to_csv(path, index=False, na_rep="?")
            return model.load_data(path)

        train_rows, test_rows = load(train), load(test)
    taken = seconds(lambda: model.fit(train_rows))
    right = (test[target] == POSITIVE) == [bool(label) for label in model.predict(test_rows)]
    return taken, right.mean(), len(model.rules)


def run(quick=False):
    X, y = datasets.load("adult")
    table = X.join(y)
    folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y))[: 1 if quick else None]
    lines = []
    for name, learn in (("FoldSE", run_foldse), ("FOLD-R++", run_foldrpp)):
        results = [learn(table.iloc[train], table.iloc[test], y.name) for train, test in folds]
        lines.append((name, *np.mean(results, axis=0)))
    return pd.DataFrame(lines, columns=["learner", "seconds to fit", "accuracy", "rules, without exceptions"])


if __name__ == "__main__":
    print(run("--quick" in sys.argv).round(3).to_string(index=False))
