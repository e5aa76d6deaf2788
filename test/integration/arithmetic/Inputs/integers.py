"""Cases for the ops on integers, with Python's unbounded integers as the judge."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator

import floats
import numpy as np
from card import TYPES, Array, Op
from cases import Case, pairs

WIDTHS = 1, 8, 16, 32, 64


def width_of(x: Array) -> int:
    return 1 if x.dtype == bool else 8 * x.itemsize


def wrap(values: Iterable[int], width: int) -> Array:
    bits = np.array([value % 2**width for value in values], f"u{max(width // 8, 1)}")
    return bits.view(TYPES[f"i{width}"])


def read(x: Array, signed: bool, size: int = 0) -> list[int]:
    width = width_of(x)
    offset = 2 ** (width - 1) if signed else 0
    values = np.broadcast_to(x, size or x.size).tolist()
    return [(value + offset) % 2**width - offset for value in values]


def divide(a: int, b: int) -> int:
    return b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def power(a: int, b: int) -> int:
    return 0 if b < 0 and abs(a) != 1 else pow(a, abs(b), 2**64)


Meaning = Callable[[int, int], int]
DIVISIONS: dict[str, Meaning] = {
    "arith.div{}i": divide,
    "arith.rem{}i": lambda a, b: a - divide(a, b) * b,
    "arith.ceildiv{}i": lambda a, b: -(-a // b),
}
# Each of these has a signed and an unsigned form.
PAIRED: dict[str, Meaning] = {
    **DIVISIONS,
    "arith.min{}i": min,
    "arith.max{}i": max,
    "arith.shr{}i": lambda a, b: a >> (b if 0 <= b < 64 else 64),
    **{f"arith.cmpi {{}}{name},": getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
}
SIGNED: dict[str, Meaning] = {
    **{name.format("s"): meaning for name, meaning in PAIRED.items()},
    "arith.floordivsi": operator.floordiv,
    "math.ipowi": power,
}
UNSIGNED: dict[str, Meaning] = {
    **{name.format("u"): meaning for name, meaning in PAIRED.items()},
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.shli": lambda a, b: a << min(b, 64),
    "arith.cmpi eq,": operator.eq,
    "arith.cmpi ne,": operator.ne,
}


def apply(name: str, x: Array, y: Array) -> Array:
    a, b = (read(operand, name in SIGNED, x.size) for operand in (x, y))
    return wrap(map((SIGNED | UNSIGNED)[name], a, b), 1 if "cmpi" in name else width_of(x))


def divides(name: str) -> bool:
    """Such an op fails the call if its second operand is zero."""
    return "div" in name or "rem" in name


def without_zeros(y: Array) -> Array:
    return np.where(y == 0, np.ones_like(y), y)


def make_case(name: str, x: Array, y: Array) -> Case:
    expected = apply(name, x, y)
    return Case(Op(name, expected.dtype, [x, y]), expected)


def corners(width: int) -> Array:
    near = {2**bit + step for bit in (1, 5, 6, 24, 31, 32, width - 1) for step in (-1, 0, 1)}
    return np.unique(wrap([0, 7, width, width - 1, *near, *(-value for value in near)], width))


def sample(width: int, count: int, rng: np.random.Generator) -> Array:
    """Integers of every length and of either sign."""
    shifts = rng.integers(64 - width, 64, count)
    return wrap((rng.integers(-(2**63), 2**63, count) >> shifts).tolist(), width)


def operands(width: int, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Corners, random pairs, and pairs whose quotient is whole or all but whole."""
    x, y = pairs(corners(width), corners(width))
    a, b = sample(width, count, rng), sample(width, count, rng)
    multiples = (
        divide(p, q) * q + index % 3 - 1
        for index, (p, q) in enumerate(zip(read(a, True), read(b, True), strict=True))
    )
    return np.concatenate([x, a, wrap(multiples, width)]), np.concatenate([y, b, b])


def arithmetic(width: int, count: int, rng: np.random.Generator) -> Iterator[Case]:
    x, y = operands(width, count, rng)
    for name in SIGNED | UNSIGNED:
        yield make_case(name, x, without_zeros(y) if divides(name) else y)
    condition = rng.random(x.size) < 0.5
    yield Case(Op("arith.select", x.dtype, [condition, x, y]), np.where(condition, x, y))

    counts = {
        "absi": [abs(a) for a in read(x, True)],
        "ctlz": [width - a.bit_length() for a in read(x, False)],
        "cttz": [(a & -a).bit_length() - 1 if a else width for a in read(x, False)],
        "ctpop": [a.bit_count() for a in read(x, False)],
    }
    for name, expected in counts.items():
        yield Case(Op(f"math.{name}", x.dtype, [x]), wrap(expected, width))


def shortcuts(count: int, rng: np.random.Generator) -> Iterator[Case]:
    """The cheaper code for a constant operand, and for operands that were only extended."""
    for width in 16, 32, 64:
        x = operands(width, count, rng)[0]
        for name, constants in {
            "arith.divui": (7, 14, 768, -3),
            "arith.remsi": (10, -16),
            "arith.floordivsi": (-7, 12, 64),
            "arith.shrsi": (5, 33),
            "math.ipowi": (3,),
        }.items():
            for constant in constants:
                yield make_case(name, x, wrap([constant], width).reshape(()))

    first, second = operands(32, count, rng)
    narrow = first, without_zeros(second)
    for signed in True, False:
        extended = [
            Op("arith.extsi" if signed else "arith.extui", TYPES["i64"], [x]) for x in narrow
        ]
        x, y = (wrap(read(x, signed), 64) for x in narrow)
        for op in "addi", "muli", "floordivsi", "remui", "shrui", "maxsi", "cmpi ult,", "cmpi sle,":
            expected = apply(f"arith.{op}", x, y)
            yield Case(Op(f"arith.{op}", expected.dtype, extended), expected)
        twelve = np.array(12, np.int64)
        for name in "arith.floordivsi", "arith.remsi":
            yield Case(Op(name, x.dtype, [extended[0], twelve]), apply(name, x, twelve))


def expressions(count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Random trees of ops. Their extensions and constants give ranges, on which code is dropped."""
    size = min(count, 500)
    inputs = {
        width: [
            np.where(rng.random(size) < 0.5, rng.choice(corners(width), size), random)
            for random in (sample(width, size, rng), sample(width, size, rng))
        ]
        for width in WIDTHS
    }
    # A power alone would fill much of a tile's code.
    names = [name for name in SIGNED | UNSIGNED if "ipowi" not in name]

    def grow(width: int, depth: int) -> tuple[Op | Array, Array]:
        if depth == 0:
            leaf = inputs[width][rng.integers(2)]
            return leaf, leaf
        if rng.random() < 0.4:
            other = rng.choice([other for other in WIDTHS if other != width]).item()
            source, values = grow(other, depth - 1)
            signed = rng.random() < 0.5
            name = "arith.trunci" if other > width else "arith.extsi" if signed else "arith.extui"
            return Op(name, TYPES[f"i{width}"], [source]), wrap(read(values, signed), width)
        name = rng.choice([name for name in names if ("cmpi" in name) == (width == 1)]).item()
        width = rng.choice(WIDTHS).item() if width == 1 else width
        left, x = grow(width, depth - 1)
        constant = np.array(rng.choice(corners(width)))
        right, y = grow(width, depth - 1) if rng.random() < 0.4 else (constant, constant)
        if divides(name) and not y.all():
            one = np.ones((), y.dtype)
            right, y = Op("arith.ori", y.dtype, [right, one]) if y.ndim else one, y | one
        values = apply(name, x, y)
        return Op(name, values.dtype, [left, right]), values

    for _ in range(max(count // 40, 1)):
        tree, values = grow(rng.choice([32, 64]).item(), 4)
        assert isinstance(tree, Op)
        yield Case(tree, values)


def round_to_odd(value: int) -> float:
    """A float64 that rounds to narrower floats as the integer itself does."""
    dropped = max(abs(value).bit_length() - 53, 0)
    kept, lost = divmod(abs(value), 2**dropped)
    return math.copysign(math.ldexp(kept | bool(lost), dropped), value)


def saturate(value: float, width: int, signed: bool) -> int:
    low, high = (-(2 ** (width - 1)), 2 ** (width - 1) - 1) if signed else (0, 2**width - 1)
    return 0 if math.isnan(value) else int(min(max(value, low), high))


def conversions(count: int, rng: np.random.Generator) -> Iterator[Case]:
    powers = np.float32(2) ** np.arange(66, dtype=np.float32)
    edges = np.concatenate([powers, np.nextafter(powers, 0), powers - 0.5, powers * 1.2345])
    singles = [floats.corners(floats.F32), edges, -edges, floats.sample(floats.F32, count, rng)]
    reals = [np.concatenate(singles).astype(dtype) for dtype in (floats.F32, floats.F16)]
    ties = [(2**24 + odd << shift) + k for odd in (1, 3) for shift in range(40) for k in (-1, 0, 1)]

    for width in WIDTHS:
        x = np.concatenate([corners(width), wrap(ties, width), sample(width, count, rng)])
        for letter in "su":
            values = read(x, letter == "s")
            for other in WIDTHS:
                if other > width or (other < width and letter == "s"):
                    name = f"arith.ext{letter}i" if other > width else "arith.trunci"
                    yield Case(Op(name, TYPES[f"i{other}"], [x]), wrap(values, other))
            for real in reals:
                odd = np.array([round_to_odd(value) for value in values])
                converted = Op(f"arith.{letter}itofp", real.dtype, [x])
                yield Case(converted, odd.astype(real.dtype), unrounded=odd)
                whole = (saturate(value, width, letter == "s") for value in real.tolist())
                yield Case(Op(f"arith.fpto{letter}i", x.dtype, [real]), wrap(whole, width))
