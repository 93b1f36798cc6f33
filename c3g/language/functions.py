"""Tells calls of the built-in functions, such as `log(x)`, from terms that only name something."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches

from c3g.language.syntax import Node
from c3g.language.values import Symbol

OF_ONE, OF_SEVERAL = ("abs", "log", "exp", "sqrt"), ("min", "max")
_INSTEAD = {
    "ln": "Write log(x).",
    "log10": "Write log(x) / log(10).",
    "log2": "Write log(x) / log(2).",
    "log1p": "Write log(1 + x).",
    "pow": "Write x ** y.",
    "clip": "Write min(max(x, Low), High).",
}


def with_functions(node: Node, own: Collection[tuple[str, int]]) -> Node:
    """Marks the calls of functions in it. Those in `own` stay terms, as the file's helpers hold them."""
    if not node.parts:
        return node
    node = node.having([with_functions(part, own) for part in node.parts])
    if node.kind == "call" and _is_function(node.value, len(node.parts)):
        return node if (node.value, len(node.parts)) in own else node._replace(kind="function")
    return node


def advice_on(value: object) -> str:
    """For a term with arguments that stands where a number must."""
    if not (isinstance(value, Symbol) and value.name and value.arguments):
        return ""
    name = value.name
    if _is_function(name, len(value.arguments)):
        return f" A helper's head has {name}(...) as a term. Compute it in the body, as in X = {name}(...)."
    if name in OF_ONE or name in OF_SEVERAL:
        return f" {name} takes {'one argument' if name in OF_ONE else 'two or more arguments'}."
    if name in _INSTEAD:
        return f" {_INSTEAD[name]}"
    for close in get_close_matches(name[:200], [*OF_ONE, *OF_SEVERAL, "was", "change"], n=1):
        return f" Did you mean {close}?"
    return f" The functions are {', '.join(OF_SEVERAL + OF_ONE)}."


def _is_function(name: str, arity: int) -> bool:
    return name in (OF_ONE if arity == 1 else OF_SEVERAL)
