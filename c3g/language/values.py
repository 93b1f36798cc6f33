"""Ground terms: exact numbers, text, bools and symbols, and how each is written."""

from __future__ import annotations

import math
import re
import sys
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias
from unicodedata import is_normalized

from c3g.language.syntax import MAX_NESTING
from c3g.language.text import Mistake

MAX_BITS = 2_000  # of a denominator: enough for every float
MAX_SYMBOL_SIZE = 100_000
MAX_AMOUNT = 1e30  # so that solving can multiply and square amounts, and stay within a float
MIN_AMOUNT = 1e-30
_LARGEST = int(sys.float_info.max)
_KEYWORDS = {"not", "true", "false"}
_IDENTIFIER = re.compile(r"_*[a-z][A-Za-z0-9_]*")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[nt\\\"`])")


class Symbol(NamedTuple):
    """A name with its arguments. A tuple has the name ""."""

    name: str
    arguments: tuple[Any, ...] = ()
    size: int = 1
    depth: int = 0


Number: TypeAlias = int | Fraction
Ground: TypeAlias = Number | float | str | Symbol  # the only floats are #inf and #sup


def size_of(value: Ground) -> int:
    return value.size if isinstance(value, Symbol) else 1


def compound(name: str, arguments: tuple[Ground, ...], at: int) -> Symbol:
    inner = [argument for argument in arguments if isinstance(argument, Symbol)]
    size = 1 + sum(map(size_of, arguments))
    depth = 1 + max((symbol.depth for symbol in inner), default=0) if arguments else 0
    if size > MAX_SYMBOL_SIZE or depth > MAX_NESTING:
        raise Mistake(at, "This term grows past the limit on size. Bound the recursion that builds it.")
    return Symbol(name, arguments, size, depth)


def is_number(value: object) -> bool:
    return type(value) in (int, Fraction)


def bounded(number: Number, at: int) -> Number:
    """The number, as an int when whole."""
    if number.denominator.bit_length() > MAX_BITS or abs(number.numerator) > _LARGEST * number.denominator:
        raise out_of_bounds(at)
    return number.numerator if number.denominator == 1 else number


def out_of_bounds(at: int) -> Mistake:
    return Mistake(at, "This number is past the limit: it is larger or finer than a float can hold.")


def amount(number: Any, at: int, divisor: bool = False) -> float:
    """A number that solving does arithmetic with. A threshold is only compared, and may be any float."""
    size = abs(float(number))
    if size > MAX_AMOUNT or (divisor and size < MIN_AMOUNT):
        sizes = f"between {MIN_AMOUNT:g} and {MAX_AMOUNT:g}" if divisor else f"at most {MAX_AMOUNT:g}"
        raise Mistake(at, f"{float(number):g} is past the limit: its size must be {sizes}. Use other units.")
    return float(number)


def read_number(digits: str, at: int) -> Number:
    if len(digits) > 400 or len(digits.lower().partition("e")[2]) > 4:
        raise out_of_bounds(at)
    return bounded(int(digits) if digits.isdigit() else Fraction(digits), at)


def plain(value: Any) -> Any:
    """The value as formulas hold it."""
    if is_number(value) and (value.denominator != 1 or abs(value) >= 2**63):
        return float(value)
    return value


def exact(value: Any) -> Ground:
    """The value as grounding holds it: a float becomes the decimal that it prints as."""
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() else Fraction(repr(float(value)))
    return value


def sort_key(value: Ground) -> tuple[Any, ...]:
    """clingo's order: numbers, names, text, then terms with arguments."""
    if isinstance(value, Symbol):
        arguments = value.arguments
        return (3, len(arguments), value.name, *map(sort_key, arguments)) if arguments else (1, value.name)
    if isinstance(value, str):
        return (2, value)
    return (4,) if value == math.inf else (0, value)


def unquote(token: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "t": "\t"}.get(code, code)

    return _ESCAPE.sub(character, token[1:-1])


def quote(text: str, mark: str = '"') -> str:
    def escaped(char: str, only_ascii: bool) -> str:
        if char in (mark, "\\"):
            return "\\" + char
        if char.isprintable() and (char.isascii() or not only_ascii):
            return char
        return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"

    inside = "".join([escaped(char, False) for char in text])
    if not is_normalized("NFC", inside):  # reading would compose its accents, and so change it
        inside = "".join([escaped(char, True) for char in text])
    return mark + inside + mark


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name)) and name not in _KEYWORDS


def write_name(name: str) -> str:
    """A feature's name as a rule spells it."""
    return name if is_identifier(name) else quote(name, "`")


def write_value(value: Any) -> str:
    """A value as a rule spells it."""
    if isinstance(value, Symbol):
        if value.name and not value.arguments:
            return write_name(value.name[:200])
        # Only messages and helpers' names show a term with arguments, so a long one is cut short.
        shown = [part[:60] if isinstance(part, str) else part for part in value.arguments]
        inside = ", ".join(map(write_value, shown)) if value.size <= 12 else "..."
        return f"{value.name[:60]}({inside})"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, bool):
        return str(value).lower()
    if value in (math.inf, -math.inf):
        return "#sup" if value > 0 else "#inf"
    return str(int(value)) if abs(value) < 2**63 and value == int(value) else repr(float(value))
