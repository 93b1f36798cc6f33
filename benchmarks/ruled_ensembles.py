"""What a further rule adds to c3g's own time for a row of Adult, under its causal rules."""

import pandas as pd
from own_times import one_by_one
from threadpoolctl import threadpool_limits
from workloads import workload

import c3g

KINDS = ("forest 100x6", "XGBoost 100x6", "default LightGBM")
RULES = {
    "a constant shift": "capital_loss += 1 :- changed(workclass).",
    "a shift in proportion": "age += change(education_num).",
    "an idle constraint on two numbers": ":- age + hours_per_week > 1000.",
    "a binding constraint on two numbers": ":- change(capital_gain) > 100 * change(hours_per_week).",
}


def run(quick=False):
    """Milliseconds under adult.lp alone, and multiples of them."""
    adult, table = c3g.datasets.rules("adult").read_text(), {}
    with threadpool_limits(1):
        for kind in KINDS:
            work = workload("adult", kind, 10 if quick else 100)
            plain = one_by_one(*work, 10, c3g.Rules.parse(adult)).ms
            table[kind] = {"adult.lp, median ms": plain.median()}
            for name, rule in RULES.items():
                ruled = one_by_one(*work, 10, c3g.Rules.parse(adult + rule)).ms
                table[kind][name] = (
                    f"{ruled.median() / plain.median():.1f} ({ruled.mean() / plain.mean():.1f})"
                )
    return pd.DataFrame(table).rename_axis("rules")


if __name__ == "__main__":
    print(run().to_string())
