"""What an expression should give, and how far a result is from that."""

from dataclasses import dataclass, replace

import numpy as np
from card import Array, Op

# The hardware flushes subnormals, also on the way to a result a little above them.
MAY_FLUSH = 2.0**-124
# The least magnitude that overflows F16.
HALF_OVERFLOW = 65520


def take(value: Op | Array, points: Array) -> Op | Array:
    if isinstance(value, Op):
        return replace(value, operands=[take(operand, points) for operand in value.operands])
    return value[points] if value.ndim else value


@dataclass
class Case:
    op: Op
    expected: Array
    """Integers of the result's type, or floats that are not yet rounded to it."""
    ulps: float = 0
    signed_zeros: bool = True
    unrounded: Array | None = None
    """What is rounded to F16 on the way, if that is not `expected`."""

    def without_overflow(self) -> "Case":
        """An overflow of F16 would fail the call, so those points repeat another."""
        size = np.abs((self.expected if self.unrounded is None else self.unrounded).astype(float))
        overflows = (size >= HALF_OVERFLOW) & (size < np.inf)
        rounds = self.op.dtype == np.float16 or self.unrounded is not None
        if not rounds or not overflows.any():
            return self
        points = np.where(overflows, overflows.argmin(), np.arange(size.size))
        op = replace(self.op, operands=[take(operand, points) for operand in self.op.operands])
        return replace(self, op=op, expected=self.expected[points])

    def errors(self, got: Array) -> Array:
        """In units of the last place. Infinite for a wrong integer, NaN, infinity or sign,
        and for any error in f64."""
        if got.dtype.kind != "f":
            return np.where(got == self.expected, 0, np.inf)
        exact, value = self.expected.astype(np.float64), got.astype(np.float64)
        if got.dtype == np.float64:
            same_sign = (np.signbit(value) == np.signbit(exact)) | (not self.signed_zeros)
            both_nan = np.isnan(value) & np.isnan(exact)
            return np.where(((value == exact) & same_sign) | both_nan, 0, np.inf)
        limits = np.finfo(got.dtype)
        # Infinity is the number after the largest, unless it is the exact result.
        end = 2.0**limits.maxexp
        near, clipped = exact.clip(-end, end), value.clip(-end, end)
        binade = np.frexp(np.abs(near).clip(float(limits.tiny), float(limits.max)))[1]
        errors: Array = np.abs(clipped - near) / 2.0 ** (binade - limits.nmant - 1)

        errors[(value == 0) & (np.abs(exact) < MAY_FLUSH)] = 0
        errors[(np.isinf(exact) | (exact == 0)) & (value != exact)] = np.inf
        wrong_sign = np.signbit(value) != np.signbit(exact)
        errors[wrong_sign & ((exact != 0) | self.signed_zeros)] = np.inf
        either = np.isnan(value) | np.isnan(exact)
        errors[either] = np.where(np.isnan(value) & np.isnan(exact), 0, np.inf)[either]
        return errors


def pairs(first: Array, second: Array) -> tuple[Array, Array]:
    """Each of the first with each of the second."""
    return np.repeat(first, second.size), np.tile(second, first.size)
