"""Expressions as a rule would write them."""

from __future__ import annotations

from c3g.language.formulas import Operation, Sum
from c3g.language.values import write_name, write_value


def write_reading(feature: str, was: bool) -> str:
    return f"was({write_name(feature)})" if was else write_name(feature)


def addends(total: Sum) -> list[tuple[float, str]]:
    """Each term and operation: its coefficient, and the text of what that multiplies."""
    linear = [(coefficient, write_reading(name, was)) for coefficient, name, was in total.terms]
    return linear + [(coefficient, _write_operation(each)) for coefficient, each in total.nonlinear]


def write_sum(total: Sum) -> str:
    parts = [text if factor == 1 else f"{write_value(factor)} * {text}" for factor, text in addends(total)]
    if total.constant or not parts:
        parts.append(write_value(total.constant))
    return parts[0] + "".join(f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in parts[1:])


def _write_operation(operation: Operation) -> str:
    if operation.function.isalpha():
        return f"{operation.function}({', '.join(map(write_sum, operation.arguments))})"
    texts = map(write_sum, operation.arguments)
    return f" {operation.function} ".join(f"({text})" if " " in text else text for text in texts)
