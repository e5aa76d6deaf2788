"""Cases for f64, bf16 and FP8, which tiles compute on integers. All must be exact."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import floats
import integers
import numpy as np
from card import TYPES, Array, Op
from cases import Case, pairs
from floats import F16, F32, I1
from numpy import inf, nan

F64 = TYPES["f64"]
UNARY = "negf", "absf", "floor", "ceil", "trunc", "roundeven", "sqrt", "rsqrt"


def corners() -> Array:
    least, tiny = np.finfo(F64).smallest_subnormal, np.finfo(F64).tiny
    more = np.array([least, 3 * least, tiny - least, 2.0**-537, 2.0**512, 2.0**52 - 0.5, 2.0**970])
    return np.concatenate([floats.corners(F64), more, -more])


def sample(count: int, rng: np.random.Generator) -> Array:
    """Half have few digits, or end in a run of ones: those give ties and exact results."""
    bits = np.frombuffer(rng.bytes(8 * count), np.uint64)
    tail = (np.uint64(1) << rng.integers(0, 53, count).astype(np.uint64)) - np.uint64(1)
    bits = np.choose(rng.integers(0, 4, count), [bits, bits, bits & ~tail, bits | tail])
    fractions = np.frexp(bits.view(F64))[0]
    exponents = [rng.integers(*span, count) for span in ((-4, 60), (-1080, -1010), (-1080, 1025))]
    # The product quiets a signalling NaN.
    return np.asarray(np.ldexp(fractions, np.choose(rng.integers(0, 3, count), exponents)) * 1)


def hidden(x: Array) -> Op:
    """`x` as the result of an op, so that the host cannot do the next conversion."""
    return Op("arith.bitcast", x.dtype, [x.view(f"i{x.itemsize}")])


def arithmetic(count: int, rng: np.random.Generator) -> Iterator[Case]:
    first, second = sample(count, rng), sample(count, rng)
    close = first * rng.choice([-1, 1], count) * (1 + 2 ** rng.uniform(-54, 0, count))
    special = pairs(corners(), corners())
    x = np.concatenate([special[0], first, first, first * second, first * first])
    y = np.concatenate([special[1], second, close, second, first])

    for name, function in floats.UNARY.items():
        if name.split(".")[1] in UNARY:
            yield Case(Op(name, F64, [x]), function(x))
    away = np.trunc(x) + np.copysign(np.abs(x - np.trunc(x)) >= 0.5, x)
    yield Case(Op("math.round", F64, [x]), away)
    for name, of_two in floats.BINARY.items():
        if name not in ("math.powf", "math.atan2"):
            yield Case(Op(name, F64, [x, y]), of_two(x, y), signed_zeros="numf" not in name)
    yield Case(Op("arith.divf", F64, [x, np.array(60.0)]), x / 60)
    yield from floats.compare(x, y)


def comparisons(count: int, rng: np.random.Generator) -> Iterator[Case]:
    """F32 against numbers that lie between its values, or beyond them."""
    numbers = 0.1, -0.1, 0.5, -1e-300, 1e300, nan
    near = np.array(numbers).astype(F32)
    x = np.concatenate([floats.corners(F32), floats.sample(F32, count, rng), near])
    x = np.concatenate([x, np.nextafter(near[:3], F32.type(1)), np.nextafter(near[:3], -1)])
    widened, wide = Op("arith.extf", F64, [x]), x.astype(F64)
    for number in map(np.array, numbers):
        yield Case(Op("arith.cmpf oge,", I1, [widened, number]), wide >= number)
        yield Case(Op("arith.cmpf ugt,", I1, [number, widened]), ~(number <= wide))
        yield Case(Op("arith.cmpf une,", I1, [widened, number]), wide != number)


def conversions(count: int, rng: np.random.Generator) -> Iterator[Case]:
    powers = 2.0 ** np.arange(66)
    edges = np.concatenate([powers, np.nextafter(powers, 0), powers - 0.5, powers + 1])
    x = np.concatenate([corners(), edges, -edges, sample(count, rng)])
    ties = [(2**53 + odd << shift) + k for odd in (1, 3) for shift in range(11) for k in (-1, 0, 1)]
    for width in 1, 8, 32, 64:
        parts = [integers.corners(width), integers.wrap(ties, width)]
        n = np.concatenate([*parts, integers.sample(width, count, rng)])
        for letter in "su":
            values = np.array([float(value) for value in integers.read(n, letter == "s")])
            yield Case(Op(f"arith.{letter}itofp", F64, [n]), values)
            whole = (integers.saturate(value, width, letter == "s") for value in x.tolist())
            yield Case(Op(f"arith.fpto{letter}i", n.dtype, [x]), integers.wrap(whole, width))

    for dtype in F16, F32:
        narrow = np.frombuffer(rng.bytes(count * dtype.itemsize), dtype)
        narrow = np.concatenate([floats.corners(dtype), narrow, narrow * np.finfo(dtype).tiny])
        wide = narrow.astype(F64)
        yield Case(Op("arith.negf", F64, [Op("arith.extf", F64, [hidden(narrow)])]), -wide)
        near = np.concatenate([x, around((wide + np.nextafter(narrow, dtype.type(0))) / 2)])
        rounded = Op("arith.truncf", dtype, [hidden(near)])
        widened, expected = Op("arith.extf", F64, [rounded]), near.astype(dtype).astype(F64)
        yield Case(widened, expected, unrounded=near if dtype == F16 else None)


def around(x: Array) -> Array:
    return np.concatenate([x, *(np.nextafter(x, x.dtype.type(end)) for end in (-inf, inf))])


@dataclass
class Format:
    """A narrow float, from its definition."""

    name: str
    width: int
    fraction_bits: int
    bias: int

    @property
    def has_infinity(self) -> bool:
        return "FN" not in self.name

    @property
    def magnitudes(self) -> Array:
        """By their codes: the finite ones, and the one that would come next."""
        reserved = 2**self.fraction_bits if self.has_infinity else int("UZ" not in self.name)
        codes = np.arange(2 ** (self.width - 1) - reserved + 1)
        field, fraction = np.divmod(codes, 2**self.fraction_bits)
        significand = (field > 0) + fraction / 2**self.fraction_bits
        return np.asarray(np.ldexp(significand, np.maximum(field, 1) - self.bias))

    def decode(self, codes: Array) -> Array:
        sign, code = np.divmod(codes.astype(np.int64) % 2**self.width, 2 ** (self.width - 1))
        values = np.append(self.magnitudes[:-1], [inf if self.has_infinity else nan, nan])
        values = values[np.minimum(code, values.size - 1)] * (-1.0) ** sign
        return np.where(("UZ" in self.name) & (sign == 1) & (code == 0), nan, values)

    def round(self, x: Array) -> Array:
        middles = (self.magnitudes[1:] + self.magnitudes[:-1]) / 2
        below, above = (np.searchsorted(middles, np.abs(x), side) for side in SIDES)
        code = np.where(below % 2 == 0, below, above)
        values = np.append(self.magnitudes[:-1], inf if self.has_infinity else nan)
        nearest = np.where(np.isnan(x), nan, np.copysign(values[code], x))
        return np.asarray(nearest + 0 if "UZ" in self.name else nearest)


SIDES: tuple[Literal["left"], Literal["right"]] = "left", "right"
FORMATS = [
    Format("bf16", 16, 7, 127),
    Format("f8E4M3FN", 8, 3, 7),
    Format("f8E4M3FNUZ", 8, 3, 8),
    Format("f8E4M3B11FNUZ", 8, 3, 11),
    Format("f8E5M2", 8, 2, 15),
    Format("f8E5M2FNUZ", 8, 2, 16),
]


def narrow_floats(count: int, rng: np.random.Generator) -> Iterator[Case]:
    def negated(narrow: Op) -> Op:
        """The host would do a last extension."""
        return Op("arith.negf", F64, [Op("arith.extf", F64, [narrow])])

    for form in FORMATS:
        dtype = TYPES[form.name]
        codes = np.arange(2**form.width).astype(f"i{form.width // 8}")
        codes = codes if form.width == 8 else np.append(codes[::128], rng.choice(codes, count))
        yield Case(negated(Op("arith.bitcast", dtype, [codes])), -form.decode(codes))

        middles = (form.magnitudes[1:] + form.magnitudes[:-1]) / 2
        middles = np.concatenate([middles[:128], middles[-128:]])
        for source in F64, F32, F16:
            if source.itemsize > dtype.itemsize:
                near = around(middles.astype(source))
                x = np.concatenate([floats.corners(source), near, -near])
                rounded = Op("arith.truncf", dtype, [hidden(x)])
                yield Case(negated(rounded), -form.round(x.astype(F64)))
        whole = np.concatenate([middles[-128:].clip(0, 2**52), [2**40 + 2**32]]).astype(np.int64)
        whole = np.concatenate([whole - 1, whole, -whole - 1])
        yield Case(negated(Op("arith.sitofp", dtype, [whole])), -form.round(whole.astype(F64)))
