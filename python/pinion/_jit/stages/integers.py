"""Builds NumPy's integer arithmetic from reals, in which a device holds every number.

A result too large to be exact becomes NaN, which is reported when the host takes it as an integer.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pinion._jit.core.builder import Builder, Field
from pinion._jit.core.graph import Form, Node, Op, Type

OVERFLOWING = {"add", "subtract", "negative", "absolute"}
BITWISE = {"bitwise_and", "bitwise_or", "bitwise_xor"}


class Integers:
    def __init__(self, builder: Builder) -> None:
        self.np = builder.field
        self.exact_bits = 53 if builder.is_double else 24

    def _modulo(self, x: Any, bits: int, low: int = 0) -> Field:
        turns = self.np(
            "floor", self.np("multiply", self.np("subtract", x, float(low)), 2.0**-bits)
        )
        return self.np("subtract", x, self.np("multiply", turns, 2.0**bits))

    def exact(self, x: Field) -> Field:
        return self.np("where", self.np("less", self.np("abs", x), 2.0**self.exact_bits), x, np.nan)

    def wrapped(self, x: Field, type: Type) -> Field:
        """Returns what an integer becomes in a dtype that cannot hold it."""
        bits = 8 * type.dtype.itemsize
        if type.form != Form.PYTHON and bits < self.exact_bits:
            return self._modulo(x, bits, int(np.iinfo(type.dtype).min))
        return self.np("where", self.np("less", x, 0.0), np.nan, x) if type.dtype.kind == "u" else x

    def _product(self, a: Any, b: Any, type: Type) -> Field:
        bits = 8 * type.dtype.itemsize
        if 2 * bits <= self.exact_bits:
            return self.wrapped(self.np("multiply", a, b), type)
        if type.form == Form.PYTHON or bits > self.exact_bits:
            return self.exact(self.np("multiply", a, b))
        # The two halves of a factor each give an exact product.
        half = bits // 2
        low = self._modulo(a, half)
        high = self.np("multiply", self.np("subtract", a, low), 2.0**-half)
        upper = self.np("multiply", self._modulo(self.np("multiply", high, b), half), 2.0**half)
        return self.wrapped(self.np("add", upper, self.np("multiply", low, b)), type)

    def _power(self, base: Field, exponent: Field, node: Node) -> Field:
        known, type = node.operands[1], node.typed
        result: Any = 1.0
        if known.op is Op.CONSTANT and not known.is_grid:
            for bit in bin(int(known.detail))[2:]:
                result = self._product(result, result, type)
                result = self._product(result, base, type) if bit == "1" else result
            return result  # type: ignore[no-any-return]
        # Only the powers of 0 and ±1 have larger exponents and still fit.
        for place in reversed(range(6)):
            result = self._product(result, result, type)
            result = self.np(
                "where", self._bit(exponent, place), self._product(result, base, type), result
            )
        is_small = self.np(
            "logical_and", self.np("less", exponent, 64.0), self.np("greater_equal", exponent, 0.0)
        )
        other = self.np(
            "where",
            self.np("less_equal", self.np("abs", base), 1.0),
            self.np("power", base, exponent),
            np.nan,
        )
        return self.np("where", is_small, result, other)

    def _bit(self, x: Field, place: int) -> Field:
        return self._modulo(self.np("floor", self.np("multiply", x, 2.0**-place)), 1)

    def _and(self, a: Field, b: Field, node: Node) -> Field:
        masks = [
            int(x.detail)
            for x in node.operands
            if x.op is Op.CONSTANT and not x.is_grid and x.detail >= 0
        ]
        if masks:
            other = b if node.operands[0].is_constant(masks[0]) else a
            if masks[0] & (masks[0] + 1) == 0:
                return self._modulo(other, masks[0].bit_length())
        bits = min(8 * node.dtype.itemsize, self.exact_bits + 1)
        total: Any = 0.0
        for place in range(bits):
            if all(mask >> place & 1 for mask in masks):
                weight = (
                    -(2.0**place) if place == bits - 1 and node.dtype.kind == "i" else 2.0**place
                )
                both = self.np("multiply", self._bit(a, place), self._bit(b, place))
                total = self.np("add", total, self.np("multiply", both, weight))
        return total  # type: ignore[no-any-return]

    def _power_of_two(self, exponent: Field, sign: float) -> Field:
        return self.np(
            "power", self.np("rint", self.np("exp2", self.np("minimum", exponent, 64.0))), sign
        )

    def apply(self, name: str, operands: list[Field], node: Node) -> Field:
        """Builds a ufunc whose result is an integer."""
        type, a, b = node.typed, operands[0], operands[-1]
        if name in ("multiply", "square"):
            return self._product(a, b, type)
        if name == "power":
            return self._power(a, b, node)
        if name == "left_shift":
            return self.wrapped(self.exact(self.np("multiply", a, self._power_of_two(b, 1))), type)
        if name == "right_shift":
            return self.np("floor", self.np("multiply", a, self._power_of_two(b, -1)))
        if name == "invert":
            return self.wrapped(self.np("subtract", -1.0, a), type)
        if name in BITWISE:
            both = self._and(self.exact(a), self.exact(b), node)
            surplus = self.np("multiply", both, 1.0 if name == "bitwise_or" else 2.0)
            return (
                both
                if name == "bitwise_and"
                else self.np("subtract", self.np("add", a, b), surplus)
            )
        if name in ("floor_divide", "remainder", "fmod"):
            result = self.np(name, self.exact(a), b)
            result = self.wrapped(result, type) if name == "floor_divide" else result
            return self.np("where", self.np("equal", b, 0.0), 0.0, result)
        if name == "reciprocal":
            return self.np("where", self.np("equal", self.np("abs", a), 1.0), a, 0.0)
        result = self.np(name, *operands)
        return self.wrapped(result, type) if name in OVERFLOWING else result
