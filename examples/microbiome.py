"""Which few gut species make a forest call a sample colorectal cancer? c3g against DiCE with pruning.

Every changed abundance must end inside the controls' range. The answers explain the forest; they are not
medical advice.
"""

import argparse
import contextlib
import io
import random
import time
import warnings
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import c3g


def abundances():
    """Parts per million, for the taxa that average at least 10 and occur in a tenth of the samples."""
    X, y = c3g.datasets.load("crc")
    common = (X.mean() >= 1e-5) & ((X > 0).mean() >= 0.1)
    return (X.loc[:, common] * 1e6).round(), y


def composition(taxa):
    """Abundances are shares of a whole: what one taxon loses, others must gain."""
    names = ", ".join(f"`{taxon}`" for taxon in taxa)
    return c3g.Rules.parse(f"constant_sum(({names})).")


def centred_log_ratios(samples):
    """Each abundance against the geometric mean of its sample. One part per million stands in for none."""
    logs = np.log(samples + 1)
    return logs.sub(logs.mean(axis=1), axis=0)


def pruned(forest, patient, candidates):
    """Undoes each candidate's changes, smallest first, wherever the sample still passes for a control."""
    start, states = patient.to_numpy(), candidates.to_numpy(dtype=float, copy=True)
    rows = np.arange(len(states))
    for taxa in np.abs(states - start).argsort(axis=1).T:
        trial = states.copy()
        trial[rows, taxa] = start[taxa]
        if (trial != states).any():
            passes = forest.predict(pd.DataFrame(trial, columns=patient.index)) == "Control"
            states[passes] = trial[passes]
    return pd.DataFrame(states, columns=patient.index)


def dice(forest, X, y, patients, ranges, method, tries):
    """For each patient, the sparsest of `tries` answers after pruning; the patient, if none is valid."""
    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    class Numbered:
        """DiCE takes the classes to be 0 and 1."""

        predict_proba = forest.predict_proba

        def predict(self, rows):
            return forest.predict_proba(rows).argmax(axis=1)

    random.seed(0)
    np.random.seed(0)
    table = pd.concat([X, (y == "Control").astype(int)], axis=1)
    data = dice_ml.Data(dataframe=table, continuous_features=list(X), outcome_name=y.name)
    search = dice_ml.Dice(data, dice_ml.Model(Numbered(), backend="sklearn"), method=method)
    limits = {taxon: list(ends) for taxon, ends in ranges.items()}
    states = patients.copy()
    for sample, patient in patients.iterrows():
        with (
            contextlib.suppress(UserConfigValidationException),  # how DiCE says that it found nothing
            contextlib.redirect_stderr(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            found = search.generate_counterfactuals(
                patients.loc[[sample]], total_CFs=tries, permitted_range=limits, posthoc_sparsity_param=None
            )
            answers = pruned(forest, patient, found.cf_examples_list[0].final_cfs_df[list(X)])
            answers = answers[forest.predict(answers) == "Control"]
            if len(answers):
                states.loc[sample] = answers.loc[(answers != patient).sum(axis=1).idxmin()]
    return states


def score(forest, patients, states, ranges, seconds):
    """The same checks for every method, from its answers alone."""
    low, high = pd.DataFrame(ranges).to_numpy()
    valid = forest.predict(states) == "Control"
    changed = states != patients
    in_range = (~changed | ((states >= low) & (states <= high))).all(axis=1)
    return {
        "valid": valid.sum(),
        "in range": (valid & in_range).sum(),
        "sum kept": (valid & (states.sum(axis=1) == patients.sum(axis=1))).sum(),
        "mean taxa": changed[valid].sum(axis=1).mean(),
        "most taxa": changed[valid].sum(axis=1).max(),
        "seconds each": seconds / len(patients),
    }


def main(quick=False, out=None, log_ratios=False):
    trees, size = (11, 1 if log_ratios else 3) if quick else (101, 20)  # an odd number of trees cannot tie
    X, y = abundances()
    classifier = RandomForestClassifier(trees, random_state=0, oob_score=not quick)
    # Every log-ratio moves with every taxon, so c3g searches that pipeline as a black box.
    forest = make_pipeline(FunctionTransformer(centred_log_ratios), classifier) if log_ratios else classifier
    forest.fit(X, y)
    patients = X[(y == "CRC") & (forest.predict(X) == "CRC")].sample(size, random_state=0)
    ranges = c3g.plausible_range(X, y, "Control")
    print(f"{X.shape[1]} taxa, {len(X)} samples, {trees} trees, {size} patients")
    if not quick:
        print(f"Out-of-bag accuracy: {classifier.oob_score_:.1%}")

    scores, cohorts = {}, {}
    for method, rules in {"c3g": None, "c3g, constant sum": composition(X)}.items():
        start = time.process_time()
        explainer = c3g.Explainer(forest, X, rules=rules, ranges=ranges, cost="l0")
        answers = cohorts[method] = explainer.counterfactuals(patients, "Control")
        scores[method] = score(forest, patients, answers.states, ranges, time.process_time() - start)
        print(f"\n== {method} ==\n{answers}\n\nThe first patient:\n{answers[0]}\n")
        print(f"Changes that head for the controls' median: {answers.concordance(X, y, 'Control'):.0%}")
        commonest = answers.importance()[["feature", "rows", "up", "down", "median_move"]].head(8)
        print(commonest.to_string(index=False))

    if find_spec("dice_ml"):
        for method, tries in product(["genetic", "random"], [1] if quick else [1, 5]):
            start = time.process_time()
            states = dice(forest, X, y, patients, ranges, method, tries)
            seconds = time.process_time() - start
            scores[f"DiCE {method}, pruned, best of {tries}"] = score(
                forest, patients, states, ranges, seconds
            )
    else:
        print("\nThe comparison with DiCE is skipped: dice-ml is not installed.")
    table = pd.DataFrame.from_dict(scores, orient="index")
    print(f"\n== Of {size} patients (processor time) ==\n{table.round(2).to_string()}")

    if out:
        out.mkdir(parents=True, exist_ok=True)
        answers = cohorts["c3g, constant sum"]
        answers.plot_heatmap(X, y, "Control").savefig(out / "microbiome_heatmap.png")
        answers.plot_importance().savefig(out / "microbiome_importance.png")
        answers.to_html(out / "microbiome.html", reference=(X, y, "Control"), columns=[], title="Microbiome")
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a small forest and very few patients")
    parser.add_argument("--log-ratios", action="store_true", help="give the forest centred log-ratios")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="save the pictures and the report here")
    main(**vars(parser.parse_args()))
