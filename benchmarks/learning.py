"""FoldSE beside FOLD-R++ (`pip install foldrpp`) on Adult: time to fit on one core, and held-out accuracy."""

import statistics
import tempfile
import time
from pathlib import Path

from foldrpp import Foldrpp
from sklearn.model_selection import train_test_split

from c3g import FoldSE, datasets

REPEATS = 5
POSITIVE = "<=50K"  # the larger class, as FOLD-R++ advises


def seconds(fit):
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        fit()
        times.append(time.process_time() - start)
    return statistics.median(times)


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


def main():
    X, y = datasets.load("adult")
    train, test = train_test_split(X.join(y), test_size=0.2, random_state=0, stratify=y)
    results = {"FoldSE": run_foldse(train, test, y.name), "FOLD-R++": run_foldrpp(train, test, y.name)}
    print(f"Adult: {len(train):,} training and {len(test):,} test rows. Median CPU time of {REPEATS} fits.\n")
    print("| Learner | Seconds | Accuracy | Rules, without exceptions |\n|---|---|---|---|")
    for name, (taken, accuracy, rules) in results.items():
        print(f"| {name} | {taken:.3f} | {accuracy:.3f} | {rules} |")
    print(f"\nFoldSE is {results['FOLD-R++'][0] / results['FoldSE'][0]:.0f} times as fast.")


if __name__ == "__main__":
    main()
