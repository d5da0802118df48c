"""The few operations on which JAX and PyTorch differ, so that a workload is written once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Array = Any
State = tuple[Array, ...]
"""Scalar planes, in the order in which a workload lists its states."""
Step = Callable[[State], State]


@dataclass(frozen=True)
class Arrays:
    xp: Any
    put: Callable[[Any], Array]
    """Moves a NumPy array to the device, in the precision in use."""
    compile_part: Callable[[Any], Any] | None = None
    """For a step that is too long to compile whole, what compiles a function within it."""

    def pad(self, a: Array, width: int = 1) -> Array:
        if self.xp.__name__ == "torch":
            return self.xp.nn.functional.pad(a, (width, width) * a.ndim)
        return self.xp.pad(a, width)

    def part(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function if self.compile_part is None else self.compile_part(function)

    def repeat(self, count: int, body: Callable[[Array], Array], a: Array) -> Array:
        if self.xp.__name__ == "torch":
            for _ in range(count):
                a = body(a)
            return a
        import jax

        return jax.lax.fori_loop(0, count, lambda _, x: body(x), a, unroll=2)

    def repeat_while(self, holds: Callable[[State], Array], body: Step, s: State) -> State:
        if self.xp.__name__ == "torch":
            while holds(s):
                s = body(s)
            return s
        import jax

        return tuple(jax.lax.while_loop(holds, body, s))

    def scan(
        self, row_after: Callable[[Array, State], Array], rows: State, reverse: bool = False
    ) -> Array:
        """Computes each row from the one before it, starting from 0."""
        last = self.xp.zeros_like(rows[0][0])
        if self.xp.__name__ == "torch":
            found = self.xp.empty_like(rows[0])
            for j in range(len(found))[:: -1 if reverse else 1]:
                found[j] = last = row_after(last, tuple(a[j] for a in rows))
            return found
        import jax

        def body(last: Array, row: State) -> tuple[Array, Array]:
            return (row_after(last, row),) * 2

        return jax.lax.scan(body, last, rows, reverse=reverse, unroll=16)[1]

    def shift(self, a: Array, axis: int, by: int, border: str) -> Array:
        """Moves an array one cell along an axis, or not at all."""
        if by == 0:
            return a
        if border == "cyclic":
            return self.xp.roll(a, by, axis)
        if border == "zero":
            window = [slice(1, -1)] * a.ndim
            window[axis] = slice(0, -2) if by > 0 else slice(2, None)
            return self.pad(a)[tuple(window)]
        cuts = [slice(0, 1), slice(0, -1)] if by > 0 else [slice(1, None), slice(-1, None)]
        return self.xp.concatenate([a[(slice(None),) * axis + (cut,)] for cut in cuts], axis)

    def conv_layer(self, images: Array, filters: Array) -> Array:
        """With a zero border, and without tensor cores."""
        if self.xp.__name__ == "torch":
            return self.xp.nn.functional.conv2d(images, filters, padding=1)
        import jax

        return jax.lax.conv(images, filters, (1, 1), "SAME", precision="highest")

    def laplacian(self, a: Array, border: str) -> Array:
        around = sum(self.shift(a, axis, by, border) for axis in range(a.ndim) for by in (1, -1))
        return around - 2 * a.ndim * a
