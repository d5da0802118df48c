"""Records what traced statements change, so that they can be undone and traced again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

MISSING: Any = object()
# The key under which a list's items are recorded, all together.
ITEMS: Any = object()

Container = dict[Any, Any] | list[Any]
Key = tuple[int, Any]


class Cell(NamedTuple):
    """One entry of a dict, one item of a list, or all the items of a list."""

    container: Any
    key: Any

    @property
    def identity(self) -> Key:
        return id(self.container), self.key

    def get(self) -> Any:
        if self.key is ITEMS:
            return tuple(self.container)
        if isinstance(self.container, list):
            return self.container[self.key]
        return self.container.get(self.key, MISSING)


class Changes(NamedTuple):
    """The new values of some cells, and the identities of the containers that were made."""

    values: dict[Key, tuple[Cell, Any]]
    made: set[int]

    def value_of(self, cell: Cell) -> Any:
        """Returns what a cell has once these changes are made. They must have been undone."""
        if cell.identity in self.values:
            return self.values[cell.identity][1]
        return cell.get()


class Journal:
    def __init__(self) -> None:
        self._entries: list[tuple[Cell, Any]] = []
        self._made: dict[int, object] = {}

    def mark(self) -> int:
        return len(self._entries)

    def note_new(self, container: object) -> None:
        self.set(self._made, id(container), container)

    def set(self, container: Container, key: Any, value: Any) -> None:
        """Assigns to a cell. The value `MISSING` deletes it."""
        recorded = Cell(container, ITEMS if isinstance(container, list) else key)
        self._entries.append((recorded, recorded.get()))
        self._put(Cell(container, key), value)

    def around(self, container: Container, change: Callable[[], Any]) -> Any:
        """Calls a function that may change a list or a dict in any way."""
        if isinstance(container, list):
            self.set(container, ITEMS, tuple(container))
            return change()
        before = dict(container)
        result = change()
        for key in before | container:
            if before.get(key, MISSING) is not container.get(key, MISSING):
                self._entries.append((Cell(container, key), before.get(key, MISSING)))
        return result

    def changes(self, mark: int) -> Changes:
        changes = Changes({}, set())
        for cell, _ in self._entries[mark:]:
            if cell.container is self._made:
                changes.made.add(cell.key)
            changes.values[cell.identity] = (cell, cell.get())
        return changes

    def earlier_values(self, mark: int) -> list[tuple[Cell, Any]]:
        """Returns each cell that has changed since a mark, with the value that it had there."""
        first: dict[Key, tuple[Cell, Any]] = {}
        for cell, value in self._entries[mark:]:
            first.setdefault(cell.identity, (cell, value))
        return list(first.values())

    def undo(self, mark: int) -> None:
        while len(self._entries) > mark:
            self._put(*self._entries.pop())

    def is_own(self, cell: Cell) -> bool:
        """Whether a cell is the journal's own note of a new container."""
        return cell.container is self._made

    @staticmethod
    def _put(cell: Cell, value: Any) -> None:
        if cell.key is ITEMS:
            cell.container[:] = value
        elif value is MISSING:
            cell.container.pop(cell.key, None)
        else:
            cell.container[cell.key] = value
