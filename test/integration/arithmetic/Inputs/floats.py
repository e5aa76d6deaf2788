"""Cases for the ops on floats, with NumPy in float64 as the judge."""

import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from card import TYPES, Array, Op
from cases import Case, pairs
from numpy import inf, nan

MANUAL = Path(__file__).resolve().parents[4] / "docs/arithmetic.md"
F16, F32, I1 = TYPES["f16"], TYPES["f32"], TYPES["i1"]


def extremum(x: Array, y: Array, sign: int) -> Array:
    """The maximum or minimum that keeps NaN and orders the zeros."""
    wins = (sign * x > sign * y) | ((x == y) & (sign * np.copysign(1, x) > 0))
    return np.where(np.isnan(x) | wins, x, y)


ALGEBRAIC = "floor", "ceil", "trunc", "sqrt", "cbrt"
EXPONENTIAL = "exp", "exp2", "expm1", "log", "log2", "log10", "log1p"
INVERTIBLE = "sin", "cos", "tan", "sinh", "cosh", "tanh"
UNARY: dict[str, Callable[[Array], Array]] = {
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.round": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "math.roundeven": np.rint,
    "math.rsqrt": lambda x: 1 / np.sqrt(x),
    **{f"math.{name}": getattr(np, name) for name in (*ALGEBRAIC, *EXPONENTIAL, *INVERTIBLE)},
    **{f"math.a{name}": getattr(np, f"arc{name}") for name in INVERTIBLE},
    "math.erf": np.vectorize(math.erf),
    "math.erfc": np.vectorize(math.erfc),
}
BINARY: dict[str, Callable[[Array, Array], Array]] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.maximumf": lambda x, y: extremum(x, y, 1),
    "arith.minimumf": lambda x, y: extremum(x, y, -1),
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "math.copysign": np.copysign,
    # Unlike NumPy's own loops, the C library's is right in every corner.
    "math.powf": np.float_power,
    "math.atan2": np.arctan2,
}


def read_accuracies() -> dict[str, dict[np.dtype[np.generic], float]]:
    """The table of the manual: each op's greatest error in each type."""
    rows = re.findall(r"^\| (`.*`) \| ([\d.]+) \| ([\d.]+) \|", MANUAL.read_text(), re.MULTILINE)
    bounds = [
        (name, {F32: float(single), F16: float(half)})
        for names, single, half in rows
        for name in re.findall(r"\w+", names)
    ]
    assert len(dict(bounds)) == len(bounds), "another table of the manual looks like that one"
    return dict(bounds)


ACCURACIES = read_accuracies()


def make_case(name: str, *operands: Array) -> Case:
    # The product quiets a signalling NaN.
    wide = [operand.astype(np.float64) * 1 for operand in operands]
    expected = UNARY[name](*wide) if len(wide) == 1 else BINARY[name](*wide)
    dtype = operands[0].dtype
    ulps = ACCURACIES[name.split(".")[1]][dtype]
    return Case(Op(name, dtype, operands), expected, ulps, signed_zeros="numf" not in name)


def all_halves() -> Array:
    return np.arange(2**16, dtype=np.uint16).view(F16)


def corners(dtype: np.dtype[np.generic]) -> Array:
    limits = np.finfo(dtype.name)
    odd = 2.0 ** (limits.nmant + 1) - 1
    values = [0, limits.tiny, 1 - limits.epsneg, 1, 1 + limits.eps, odd, limits.max, inf, nan]
    positive = np.array([*values, 0.5, 1.5, 2, 2.5, 3, 10], dtype)
    return np.concatenate([positive, -positive])


def sample(dtype: np.dtype[np.generic], count: int, rng: np.random.Generator) -> Array:
    """Floats of all sizes, but mostly of those that models have, and near 1."""
    share = count // 4
    values = np.concatenate(
        [
            np.frombuffer(rng.bytes(share * dtype.itemsize), dtype),
            rng.uniform(-1, 1, share),
            rng.choice([-1, 1], share) * 2 ** rng.uniform(-3, 7, share),
            1 + rng.choice([-1, 1], share) * 2 ** rng.uniform(-24, 0, share),
        ]
    ).astype(dtype)
    values[np.abs(values) < np.finfo(F32).tiny] = 0
    return rng.permutation(values)


def hard_singles() -> Array:
    """Where exp, cosh and erfc leave the range, and floats very near multiples of pi / 2."""
    edges = [88.72283, 88.72284, 89.41598, 89.41599, 87.33654, 127.99999, 128, 9.1, 9.2, 65520]
    turns = [16367173 * 2.0**72, 16367173 * 2.0**73, 10741887 * 2.0**11, 252.89821, 505.79642]
    positive = np.array([*edges, *turns, *np.arange(1, 50) * np.pi / 2], F32)
    return np.concatenate([positive, -positive])


def unary(dtype: np.dtype[np.generic], count: int, rng: np.random.Generator) -> Iterator[Case]:
    x = all_halves()
    if dtype == F32:
        x = np.concatenate([corners(F32), hard_singles(), sample(F32, count, rng)])
    for name in UNARY:
        yield make_case(name, x)


def compare(x: Array, y: Array) -> Iterator[Case]:
    unordered = np.isnan(x) | np.isnan(y)
    outcomes = {"eq": x == y, "ne": (x < y) | (x > y), "lt": x < y}
    outcomes |= {"le": x <= y, "gt": x > y, "ge": x >= y}
    predicates = {"ord": ~unordered, "uno": unordered}
    for name, holds in outcomes.items():
        predicates |= {f"o{name}": holds, f"u{name}": holds | unordered}
    for name, holds in predicates.items():
        yield Case(Op(f"arith.cmpf {name},", I1, [x, y]), holds)


def binary(dtype: np.dtype[np.generic], count: int, rng: np.random.Generator) -> Iterator[Case]:
    x, y = (
        np.concatenate([special, sample(dtype, count, rng)])
        for special in pairs(corners(dtype), corners(dtype))
    )
    for name in BINARY:
        yield make_case(name, x, y)
    yield from compare(x, y)

    # Powers that span the whole range, which is where an error in the logarithm shows.
    base, reach = np.abs(x), np.finfo(dtype.name).maxexp
    exponent = (rng.uniform(-reach, reach, x.size) / np.log2(base)).astype(dtype)
    yield make_case("math.powf", base, exponent)
    for constant in 2, 4, -1, -2, 0.5, -0.5, 1.7:
        yield make_case("math.powf", x, np.array(constant, dtype))
    # A square that overflows stays finite here, so that the cube counts as an overflow.
    square = np.where(np.isinf(x * x), x.astype(np.float64) ** 2, x * x)
    cube = Op("math.powf", dtype, [x, np.array(3, dtype)])
    yield Case(cube, square * x, ACCURACIES["mulf"][dtype])
    yield make_case("math.powf", np.array(10000, dtype), y)
    for name in "arith.maximumf", "arith.minimumf", "arith.maxnumf":
        for constant in 0.0, -0.0:
            yield make_case(name, x, np.array(constant, dtype))


def halves(count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Conversions of F16, and chains that must keep its infinities and its explicit roundings."""
    x = all_halves()
    wide = x.astype(np.float64)
    yield Case(Op("arith.extf", F32, [x]), wide)
    yield Case(Op("arith.bitcast", TYPES["i16"], [x]), x.view(np.int16))
    yield Case(Op("arith.bitcast", F16, [x.view(np.int16)]), wide)

    ties = ((wide + np.roll(wide, 1)) / 2)[rng.integers(0, x.size, count)].astype(F32)
    overflows = np.array([65519.996, 65520, -65519.996, -65520, 131040], F32)
    single = np.concatenate([corners(F32), overflows, ties, sample(F32, count, rng)])
    # An argument that is only truncated would be narrowed by the host.
    narrowed = Op("arith.truncf", F16, [Op("math.copysign", F32, [np.abs(single), single])])
    rounded = single.astype(F16)
    yield Case(narrowed, rounded, unrounded=single)
    yield Case(Op("arith.extf", F32, [narrowed]), rounded, unrounded=single)

    # Every F16 against one that takes it to the brink of overflow, and against constants.
    brink = {"addf": 65520 - wide, "subf": wide + 65520, "mulf": 65520 / wide}
    for name, other in brink.items():
        for y in other.astype(F16), *(np.array(constant, F16) for constant in (0, 1, -16, inf)):
            yield make_case(f"arith.{name}", x, y)

    square = Op("arith.mulf", F16, [x, x])
    yield Case(Op("arith.cmpf oeq,", I1, [square, x * x]), ~np.isnan(x), unrounded=wide**2)
    yield Case(Op("math.floor", F16, [square]), np.floor(x * x), unrounded=wide**2)
    bell = Op("math.exp", F16, [Op("arith.negf", F16, [square])])
    yield Case(bell, np.exp(-(wide**2)), 0.51)
    doubled = Op("math.tanh", F16, [Op("arith.addf", F16, [x, x])])
    scaled = Op("arith.mulf", F16, [doubled, np.array(4, F16)])
    yield Case(scaled, np.tanh(2 * wide).astype(F16) * 4, unrounded=2 * wide)
    for name in "math.sin", "math.cos":
        widened = Op(name, F32, [Op("arith.extf", F32, [x])])
        yield Case(widened, UNARY[name](wide), ACCURACIES[name.split(".")[1]][F32])
