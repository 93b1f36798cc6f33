"""The commands and their options."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from c3g.cli.option_types import ByColumn, Version, character, count_from, encoding, field

EVERY_FORMAT = "text", "json", "csv", "html"
MODEL_FILES = "rules (.lp, .pl, JRip's .txt), XGBoost (.json, .ubj), LightGBM (.txt), CatBoost (.cbm, .json)"


def parse(arguments: Sequence[str]) -> Namespace:
    """`--weight COLUMN=W` is short for `--weight COLUMN W`."""
    words: list[str] = []
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word.startswith("--weight="):
            words, word = [*words, "--weight"], word.removeprefix("--weight=")
        is_joined = words[-1:] == ["--weight"] and not following.replace(".", "").isdecimal()
        words.extend(word.rsplit("=", 1) if is_joined else [word])
    return parser().parse_args(words)


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="c3g",
        description="The cheapest things to do so that a model says yes, and what follows from them.",
        epilog="Start with `c3g demo`. `c3g COMMAND --help` lists a command's options.",
    )
    top.add_argument("--version", action=Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> ArgumentParser:
        each = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        each.set_defaults(run=f"c3g.cli.{module}:{name.replace('-', '_')}")
        return each

    command("demo", "demo", "learn rules from census data, and explain them")
    _learn(command("learn", "learn", "learn a rule model from a table"))
    _check(command("check", "check", "find errors, how a model is read, and the rows that break each rule"))

    plan = command("plan", "questions", "sensible advice with a safety margin, for each row")
    _question(plan, EVERY_FORMAT)
    _planning(plan)
    reasons = command("reasons", "questions", "the principal reasons for each row's refusal, ranked")
    _question(reasons, EVERY_FORMAT)
    _most_reasons(reasons)
    _notice(command("notice", "notices", "a letter for each refused row: the reasons, and a plan"))
    _question(
        command("common-sense", "questions", "the rules that plans assume"), ("text",), "none; give one"
    )

    explain = command("explain", "questions", "the cheapest way to another outcome, for each row")
    _question(explain, EVERY_FORMAT)
    _max_cost(_search(explain, max_changes=None, jobs=True))

    semifactual = command("semifactual", "questions", "what could change with the outcome staying the same")
    _question(semifactual, EVERY_FORMAT, "the row's own")
    aim = _search(semifactual, max_changes=1, jobs=True).add_mutually_exclusive_group()
    aim.add_argument("--maximize", metavar="COLUMN", help="make this column as high as it can be")
    aim.add_argument("--minimize", metavar="COLUMN", help="make this column as low as it can be")

    alternatives = command("alternatives", "questions", "different ways to another outcome, cheapest first")
    _question(alternatives, ("text", "json"))
    search = _search(alternatives, max_changes=None, jobs=False)
    search.add_argument("-k", type=count_from(1), default=3, help="how many ways (default: 3)")
    search.add_argument("--semifactual", action="store_true", help="changes that keep the outcome instead")
    _max_cost(search)

    why = command("why", "questions", "values that alone settle each row's outcome, with proof")
    _question(why, ("text", "json"), "the row's own")

    audit = command("audit", "questions", "whether some columns alone can change the outcome")
    _question(audit, ("text", "json"), rows_needed=False)
    _columns(audit, "--features", "the columns to change, immutable or not", required=True)
    _limits(audit)
    _verify(command("verify", "verify", "check stored answers against a model and its rules"))
    return top


def _learn(command: ArgumentParser) -> None:
    command.add_argument("data", type=Path, metavar="DATA.csv")
    command.add_argument("--label", required=True, metavar="COLUMN", help="the column to predict")
    _columns(command, "--ignore", "columns not to learn from, such as identifiers")
    _columns(command, "--keep", "columns to learn from although they look like row numbers")
    command.add_argument(
        "--ratio", type=float, default=0.5, help="wrong rows a rule may cover per right one (default: 0.5)"
    )
    command.add_argument(
        "--tail", type=float, default=0.005, help="least share of rows a rule must get right (default: 0.005)"
    )
    _output(command)
    _dialect(command)


def _check(command: ArgumentParser) -> None:
    command.add_argument("files", type=Path, nargs="+", metavar="FILE", help="of rules, or of a model")
    command.add_argument(
        "--data", type=Path, metavar="DATA.csv", help="check names and values against these rows"
    )
    _dialect(command)


def _notice(command: ArgumentParser) -> None:
    _model(command)
    _rows(command, "names its letter")
    add = command.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    form = command.add_mutually_exclusive_group()
    form.add_argument("--format", choices=("text", "html"), default="text", help="default: text")
    form.add_argument("--template", metavar="FILE", help="a Jinja2 template of your own")
    add("--field", type=field, action="append", default=[], metavar="NAME=TEXT", help="for the template")
    _most_reasons(command)
    _knowledge(command)
    _target(command, "none; give what the applicants wanted")
    _planning(command)
    _dialect(command)


def _verify(command: ArgumentParser) -> None:
    _model(command)
    command.add_argument("records", type=Path, metavar="RECORDS.json", help="answers, as JSON")
    command.set_defaults(rows=None)
    _formats(command, ("text", "json"))
    _knowledge(command, "none")
    _dialect(command)


def _question(
    command: ArgumentParser,
    formats: tuple[str, ...],
    default_target: str = "any but the row's own",
    rows_needed: bool = True,
) -> None:
    _model(command)
    _rows(command, "names each row in text", rows_needed)
    _formats(command, formats)
    _knowledge(command)
    _target(command, default_target)
    _dialect(command)


def _model(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", type=Path, metavar="MODEL", help=MODEL_FILES)
    add("--otherwise", metavar="LABEL", help="the label when no rule holds, if the model does not give it")


def _rows(command: ArgumentParser, use_of_id: str, needed: bool = True) -> None:
    add = command.add_argument
    if needed:
        add("rows", type=Path, metavar="ROWS.csv", help="the rows to ask about")
    else:
        add("rows", type=Path, metavar="ROWS.csv", nargs="?", help="the rows to ask about (default: anybody)")
    add("--row", type=count_from(1), nargs="+", action="extend", metavar="N", help="only these rows, from 1")
    add("--id", metavar="COLUMN", help=f"the column that {use_of_id}")


def _formats(command: ArgumentParser, formats: tuple[str, ...]) -> None:
    command.add_argument("--format", choices=formats, help="default: as the output's name ends, else text")
    command.set_defaults(formats=formats)
    _output(command)


def _knowledge(command: ArgumentParser, usual_data: str = "ROWS") -> None:
    group = command.add_argument_group("what can change, and at what cost")
    add = group.add_argument
    add("--rules", type=Path, action="append", default=[], metavar="RULES.lp", help="causal and cost rules")
    add("--data", type=Path, metavar="DATA.csv", help=f"gives values and scales (default: {usual_data})")
    add("--cost", choices=("l1", "l0", "l2", "mad", "percentile"), default="l1", help="default: l1")
    _columns(group, "--immutable", "columns that never change")
    _by_column(group, "--range", ("LO", "HI"), "where it may go")
    _by_column(group, "--weight", ("W",), "multiplies its cost, whatever the rules say; also as COLUMN=W")


def _target(command: ArgumentParser, default: str) -> None:
    add = command.add_argument_group("the outcome to reach").add_argument
    add("--target", nargs="+", action="extend", metavar="LABEL", help=f"default: {default}")
    add("--at-least", type=float, metavar="X", help="the target's probability, or a regressor's prediction")
    add("--at-most", type=float, metavar="X", help="likewise")


def _most_reasons(command: ArgumentParser) -> None:
    command.add_argument("-k", type=count_from(1), default=4, help="the most reasons for a row (default: 4)")


def _search(command: ArgumentParser, max_changes: int | None, jobs: bool) -> Any:
    group = command.add_argument_group("the search")
    _columns(group, "--actionable", "act on these columns only", default=None)
    group.add_argument(
        "--max-changes",
        type=count_from(0),
        default=max_changes,
        metavar="N",
        help=f"the most actions in an answer (default: {max_changes or 'any number'})",
    )
    _limits(group)
    if jobs:
        add = group.add_argument
        add("--jobs", dest="n_jobs", type=int, default=1, metavar="N", help="processes; -1 uses every core")
    return group


def _max_cost(group: Any) -> None:
    group.add_argument("--max-cost", type=float, metavar="X", help="no answer costs more (default: no limit)")


def _planning(command: ArgumentParser) -> None:
    _max_cost(_search(command, max_changes=4, jobs=True))
    add = command.add_argument_group("how safe and sensible a plan is").add_argument
    add(
        "--stability",
        type=float,
        default=0.95,
        metavar="SHARE",
        help="of similar cases, or of the retrained models, that must accept (default: 0.95)",
    )
    add("--retrained", type=Path, nargs="+", action="extend", metavar="MODEL", help="refits of the model")
    add("--no-common-sense", dest="common_sense", action="store_false", help="draft no rules beside yours")


def _dialect(command: ArgumentParser) -> None:
    group = command.add_argument_group("reading tables (CSV, .gz, .zip, .xlsx, .parquet)")
    add = group.add_argument
    add("--sep", type=character, help="between cells, such as ';' or tab (default: detected)")
    add("--decimal", choices=(".", ","), metavar="MARK", help="before the decimals (default: detected)")
    add("--thousands", type=character, metavar="MARK", help="between groups of digits (default: detected)")
    add("--encoding", type=encoding, help="such as cp1252 (default: UTF-8, or UTF-16 by its mark)")
    add("--sheet", metavar="NAME", help="of a workbook that has several")
    add("--skip", type=count_from(0), metavar="N", help="lines above the column names (default: detected)")
    add("--skip-footer", action="store_true", help="leave out notes and totals below the last row")
    _columns(group, "--names", "the names of the columns, for a file that has none")
    add(
        "--missing",
        nargs="+",
        action="extend",
        metavar="MARK",
        help="what stands for a missing value, besides an empty cell (default: ? NA N/A NaN null)",
    )
    _columns(group, "--text", "columns that hold categories, exactly as they are spelt")


def _output(command: ArgumentParser) -> None:
    command.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")


def _limits(group: Any) -> None:
    group.add_argument(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="for each row (default: 10, or none with --work-limit)",
    )
    group.add_argument(
        "--work-limit",
        type=float,
        metavar="UNITS",
        help="for each row; a unit takes about a second, but is counted, so that a run can be repeated",
    )


def _columns(group: Any, flag: str, summary: str, **more: Any) -> None:
    more = {"default": [], **more}
    group.add_argument(flag, nargs="+", action="extend", metavar="COLUMN", help=summary, **more)


def _by_column(group: Any, flag: str, numbers: tuple[str, ...], summary: str) -> None:
    names = "COLUMN", *numbers
    group.add_argument(
        flag, dest=f"{flag[2:]}s", action=ByColumn, nargs=len(names), default={}, metavar=names, help=summary
    )
