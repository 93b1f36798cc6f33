"""Strongly connected components, without recursion."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def components(needs: Mapping[Key, Iterable[Key]], roots: Iterable[Key]) -> Iterator[list[Key]]:
    """The groups of mutually dependent keys that the roots reach, each after those that it needs."""
    index: dict[Key, int] = {}  # a key's place in `open_keys`, or -1 once its group is out
    open_keys: list[Key] = []
    starts: list[int] = []  # where each group that is still open starts
    stack: list[tuple[int, Iterator[Key]]] = [(-1, iter(roots))]
    while stack:
        place, pending = stack[-1]
        for key in pending:
            if key not in index:
                index[key] = len(open_keys)
                starts.append(len(open_keys))
                stack.append((len(open_keys), iter(needs.get(key, ()))))
                open_keys.append(key)
                break
            while index[key] >= 0 and index[key] < starts[-1]:
                starts.pop()
        else:
            stack.pop()
            if starts and starts[-1] == place:
                starts.pop()
                group = open_keys[place:]
                del open_keys[place:]
                index.update(dict.fromkeys(group, -1))
                yield group
