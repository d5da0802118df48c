"""The exceptions of the package."""

from __future__ import annotations

import linecache
from typing import NamedTuple

from pinion._native import Error, InputError

__all__ = ["Error", "InputError", "Place", "UnsupportedError"]

Error.__doc__ = "The base class of every failure that Pinion reports."
InputError.__doc__ = "A mistake in a model, an argument, a switch or a file."
Error.__module__ = InputError.__module__ = "pinion"


class Place(NamedTuple):
    """A line of the user's code."""

    file: str
    line: int


class UnsupportedError(Error):
    """`pinion.jit` cannot compile some code. No argument has been changed.

    Attributes:
        reason: What cannot be compiled.
        rewrite: A way to write it that can.
        filename, lineno: Where the code is.
    """

    def __init__(self, reason: str, rewrite: str, place: Place | None = None) -> None:
        super().__init__(reason, rewrite, place)
        self.reason, self.rewrite = reason, rewrite
        self.filename, self.lineno = place or ("", 0)

    def __str__(self) -> str:
        source = linecache.getline(self.filename, self.lineno).strip()
        where = f"{self.filename}:{self.lineno}: " if self.filename else ""
        shown = f"\n    {source}" if source else ""
        return f"{where}{self.reason}{shown}\n{self.rewrite}"
