"""How files mark a value that is not known."""

from typing import Any

IN_ANY_COLUMN = frozenset({"", "?"})
AMONG_NUMBERS = IN_ANY_COLUMN | {"na", "n/a", "nan", "null"}  # among words, "NA" may be North America


def means_unknown(value: Any, marks: frozenset[str] = IN_ANY_COLUMN) -> bool:
    return isinstance(value, str) and value.strip().lower() in marks
