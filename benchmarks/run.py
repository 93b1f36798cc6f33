"""Runs benchmarks, and writes their figures, tables and pictures into docs/."""

import argparse
import math
import os
import re
from importlib import import_module
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
# `scale` comes first, since a child's peak memory counts what its parent held.
NAMES = (
    *("scale", "peers", "plans", "rules", "questions", "learning"),
    *("ensembles", "hard_ensembles", "ruled_ensembles", "equations", "reasons"),
    *("arithmetic", "catboost_models", "additive", "principal_reasons", "blackbox", "breadth"),
)
PICTURES = {"peers": "draw", "plans": "draw_plans"}


def cell(value):
    if not isinstance(value, float):
        return str(value)
    return "" if not math.isfinite(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def as_markdown(table):
    table = table if table.index.names == [None] else table.reset_index()
    names = [name if isinstance(name, str) else ", ".join(filter(None, name)) for name in table.columns]
    lines = [names, ["---"] * len(names), *(map(cell, line) for line in table.itertuples(index=False))]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write(name, table):
    """The full figures are kept as CSV. The page shows the benchmark's `summary`, if it has one."""
    (DOCS / "figures").mkdir(exist_ok=True)
    has_index = table.index.names != [None]
    table.to_csv(DOCS / "figures" / f"{name}.csv", float_format="%.4g", index=has_index)
    if name in PICTURES:
        getattr(import_module("picture"), PICTURES[name])(table).savefig(
            DOCS / "images" / f"{name}.png", dpi=110
        )
    shown = getattr(import_module(name), "summary", lambda whole: whole)(table)
    page = DOCS / "benchmarks.md"
    between = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page.write_text(
        between.sub(lambda _: f"{as_markdown(shown)}\n", page.read_text("utf-8"), count=1), "utf-8"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; peers by default"
    )
    parser.add_argument("--all", action="store_true", help="run every benchmark")
    parser.add_argument("--quick", action="store_true", help="a few rows only; the docs are left as they are")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark named {min(unknown)}")
    os.environ["OMP_NUM_THREADS"] = "1"  # before numpy loads
    for name in NAMES if options.all else options.names or ["peers"]:
        table = import_module(name).run(options.quick)
        print(f"{name}\n\n{as_markdown(table)}\n", flush=True)
        if not options.quick:
            write(name, table)


if __name__ == "__main__":
    main()
