"""The constants that a file shows beside each feature."""

from __future__ import annotations

from itertools import pairwise

from c3g.language.formulas import Value
from c3g.language.program import Program
from c3g.language.rewrite import ARITHMETIC
from c3g.language.syntax import GroundingLimit, descendants, is_call
from c3g.language.terms import Terms
from c3g.language.values import plain


def visible_constants(program: Program) -> dict[str, tuple[Value, ...]]:
    terms = Terms({}, False, program.symbols, GroundingLimit())
    found: dict[str, dict[Value, None]] = {}
    for node in descendants(node for rule in program.written for node in rule.nodes):
        if node.kind != "compare":
            continue
        for pair in pairwise(node.parts):
            for side, other in (pair, pair[::-1]):
                feature = side.parts[0] if is_call(side, "was", "change") else side
                if feature.kind != "name":
                    continue
                for end in other.parts if other.kind == "interval" else [other]:
                    if end.kind == "constant" or all(
                        part.kind in ("constant", *ARITHMETIC) for part in descendants([end])
                    ):
                        found.setdefault(feature.value, {})[plain(terms.ground(end, {}))] = None
    return {name: tuple(values) for name, values in found.items()}
