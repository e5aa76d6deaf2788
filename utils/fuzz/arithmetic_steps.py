"""The steps of a random model that compute on elements and rows."""

import math
from collections.abc import Sequence

from linalg_writer import FLOATS, MINUS_INFINITY, Value
from moving_steps import MovingSteps
from random_inputs import EXACT, INTEGERS, bits, spread

MULTIPLY_ADD = "%p = arith.mulf %x0, %x1 : T; %r = arith.addf %x2, %p : T"


class ArithmeticSteps(MovingSteps):
    def contraction(self, x: Value) -> Value:
        """Over one or two axes, with a batch, and with dimensions in any order."""
        inner = self.random.sample(range(x.rank), 1 + (x.rank > 1 and self.chance(0.2)))
        outer = [d for d in range(x.rank) if d not in inner]
        batch, terms = [d for d in outer if self.chance(0.3)], math.prod(x.shape[d] for d in inner)
        others = max(x.size // terms, terms * math.prod(x.shape[d] for d in batch))
        extents = [*x.shape, self.extent(others)]
        at, kept = [*batch, *inner, x.rank], [*outer, x.rank]
        if self.chance(0.4):
            self.random.shuffle(at)
            self.random.shuffle(kept)
        shape, other_shape = [extents[d] for d in kept], [extents[d] for d in at]
        into = self.like(shape, x.element) if self.chance(0.3) else self.filled(shape, x.element)
        if x.element in FLOATS:
            other, body = self.weights(other_shape, x.element, terms), MULTIPLY_ADD
        else:
            other, body = self.source(other_shape, x.element), MULTIPLY_ADD.replace("f %", "i %")
        return self.generic(x.rank + 1, [(x, range(x.rank)), (other, at)], [(into, kept)], body)

    # Integers and booleans

    def integer_source(self, x: Value) -> Value:
        exact = self.source(x.shape, x.element, EXACT)
        if self.chance(0.4):
            return self.arg_max(exact)
        if self.chance(0.5):
            test = self.random.choice(["oeq", "one", "olt", "oge", "ugt", "ule"])
            other = self.source(x.shape[-1:], x.element, EXACT), [x.rank - 1]
            return self.map(exact, f"%r = arith.cmpf {test}, %x0, %x1 : T", other, element="i1")
        element = self.random.choice(INTEGERS)
        name = self.random.choice(["floor", "ceil", "round", "roundeven", "trunc", "absf"])
        body = f"%w = math.{name} %x0 : T; %r = arith.fptosi %w : T to {element}"
        return self.map(exact, body, element=element)

    def arg_max(self, x: Value) -> Value:
        axis, kept = self.row_axis(x)
        shape = [x.shape[d] for d in kept]
        outputs = [self.filled(shape, x.element, MINUS_INFINITY[x.element])]
        outputs.append(self.filled(shape, "i64"))
        body = (
            f"%i = linalg.index {axis} : index; %n = arith.index_cast %i : index to i64; "
            "%r0 = arith.maximumf %x0, %x1 : T; %more = arith.cmpf ogt, %x0, %x1 : T; "
            "%r = arith.select %more, %n, %x2 : i64"
        )
        return self.generic(x.rank, [(x, range(x.rank))], [(v, kept) for v in outputs], body)

    def integer_work(self, x: Value) -> Value:
        if x.element == "i1":
            return self.binary(x)
        if self.chance(0.15):
            return self.contraction(x)
        if self.chance(0.4):
            return self.binary(x)
        if self.chance(0.2):
            name = self.random.choice(["absi", "ctlz", "cttz", "ctpop"])
            return self.map(x, f"%r = math.{name} %x0 : T")
        names = ["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "shli", "shrsi"]
        name = self.random.choice([*names, "shrui", "muli", "subi"])
        # A constant divisor of a loop index is what views are made from.
        start = f"%i = linalg.index {self.axis(x)} : index; %n = arith.index_cast %i : index to T"
        first = self.random.choice(["%x0", "%n"])
        return self.map(
            x,
            f"{start}; %c = arith.constant {self.random.randint(1, 7)} : T; "
            f"%q = arith.{name} {first}, %c : T; %r = arith.addi %q, %x0 : T",
        )

    def integer_cast(self, x: Value) -> Value:
        element = self.random.choice([name for name in ("i1", *INTEGERS) if name != x.element])
        if element == "i1" and self.chance(0.7):
            test = self.random.choice(["eq", "ne", "slt", "sge", "ult", "ugt"])
            other = self.like(x.shape, x.element), range(x.rank)
            return self.map(x, f"%r = arith.cmpi {test}, %x0, %x1 : T", other, element=element)
        widens = bits(element) > bits(x.element)
        name = self.random.choice(["extsi", "extui"]) if widens else "trunci"
        return self.map(x, f"%r = arith.{name} %x0 : T to {element}", element=element)

    def integer_use(self, x: Value) -> Value:
        element = self.floats[0]
        if x.element == "i1" and self.chance(0.7):
            yes, no = ((self.like(x.shape, element), range(x.rank)) for _ in range(2))
            body = f"%r = arith.select %x0, %x1, %x2 : {element}"
            return self.map(x, body, yes, no, element=element)
        small = "%c = arith.constant 3 : T; %n = arith.remsi %x0, %c : T; %r = arith.sitofp %n"
        body = "%r = arith.uitofp %x0" if x.element == "i1" else small
        return self.map(x, f"{body} : T to {element}", element=element)

    # Elementwise work and rows

    def cast(self, x: Value) -> Value:
        return self.to_float(x, self.random.choice(self.floats))

    def unary(self, x: Value) -> Value:
        one = "%c = arith.constant 1.0 : T"
        bodies = [f"%r = math.{name} %x0 : T" for name in ("tanh", "sin", "erf", "atan", "absf")]
        bodies += [
            "%r = arith.negf %x0 : T",
            "%c = arith.constant 0.0 : T; %r = arith.maximumf %x0, %c : T",
            f"{one}; %a = math.absf %x0 : T; %b = arith.addf %a, %c : T; %r = math.rsqrt %b : T",
            f"{one}; %n = arith.negf %x0 : T; %e = math.exp %n : T; %d = arith.addf %e, %c : T; "
            "%r = arith.divf %x0, %d : T",
        ]
        return self.map(x, self.random.choice(bodies))

    def binary(self, x: Value) -> Value:
        at = self.random.sample(range(x.rank), self.random.randint(0, x.rank))
        if self.chance(0.7):
            at = sorted(at) if self.chance(0.4) else list(range(x.rank))[-self.axis(x) :]
        shape = [x.shape[d] for d in at]
        if x.element not in FLOATS:
            names = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minui"]
            return self.combine(self.random.choice(names), x, self.like(shape, x.element), at)
        name = self.random.choice(["addf", "addf", "addf", "subf", "mulf", "divf", "maximumf"])
        if name in ("addf", "maximumf"):
            return self.combine(name, x, self.like(shape, x.element), at)
        # An earlier value might cancel `x`, square it or be zero.
        return self.combine(name, x, self.source(shape, x.element, spread(0.25, 1)), at)

    def tosa_work(self, x: Value) -> Value:
        axis, shape = self.axis(x), list(x.shape)
        name = self.random.choice(["sigmoid", "reverse", "reduce_max", "add", "maximum"])
        if name in ("add", "maximum"):
            other = self.like([self.random.choice([1, n]) for n in shape], x.element)
            operands = f"{x.name}, {other.name} : ({x.type}, {other.type})"
        else:
            attributes = f"{{axis = {axis} : i32}}" * (name != "sigmoid")
            operands = f"{x.name} {attributes} : ({x.type})"
            shape[axis] = 1 if name == "reduce_max" else shape[axis]
        return self.op(f"tosa.{name} {operands} -> TYPE", shape, x.element)

    def many_operands(self, x: Value) -> Value:
        starts = [self.axis(x) for _ in range(6)]
        others = [(self.source(x.shape[d:], x.element), range(d, x.rank)) for d in starts]
        chain = "; ".join(
            f"%t{n + 1} = math.fma %x{2 * n + 1}, %x{2 * n + 2}, %t{n} : T" for n in range(3)
        )
        return self.map(x, f"%t0 = math.absf %x0 : T; {chain}; %r = math.tanh %t3 : T", *others)

    def mask(self, x: Value, filler: str = "0.25", axes: Sequence[int] = ()) -> Value:
        first, second = axes or (self.axis(x), self.axis(x))
        return self.map(
            x,
            f"%i = linalg.index {first} : index; %j = linalg.index {second} : index; "
            f"%keep = arith.cmpi sle, %i, %j : index; %c = arith.constant {filler} : T; "
            "%r = arith.select %keep, %x0, %c : T",
        )

    def recurrence(self, x: Value) -> Value:
        """A reduction whose order matters, with two accumulators that start at tensors."""
        _, kept = self.row_axis(x)
        outputs = [(self.like([x.shape[d] for d in kept], x.element), kept) for _ in range(2)]
        body = "%c = arith.constant 0.5 : T; %r0 = math.sin %x2 : T; %r = math.fma %x1, %c, %x0 : T"
        return self.generic(x.rank, [(x, range(x.rank))], outputs, body)

    def normalize_exponentials(self, x: Value, axis: int) -> Value:
        if self.chance(0.5):
            into = self.empty(x.shape, x.element)
            return self.named(f"softmax dimension({axis})", [x], into)
        kept = [d for d in range(x.rank) if d != axis]
        wide = self.to_float(x, self.random.choice([x.element, "f32"]))
        top = self.reduce(wide, kept, "maximumf", MINUS_INFINITY[wide.element])
        powers = self.map(self.combine("subf", wide, top, kept), "%r = math.exp %x0 : T")
        return self.to_float(
            self.combine("divf", powers, self.reduce(powers, kept), kept), x.element
        )

    def softmax(self, x: Value) -> Value:
        axis, _ = self.row_axis(x)
        x = self.scale(x, self.random.choice([1, 0.25, -0.5]))
        weights = self.normalize_exponentials(x, axis)
        # The largest weight may be 1 or tiny, and this brings both near 1.
        return self.map(self.scale(weights, min(x.shape[axis], 4096)), "%r = math.log1p %x0 : T")

    def layernorm(self, x: Value) -> Value:
        """Or an RMS norm, or a near miss: over another axis, or with the unbiased variance."""
        axis, kept = self.row_axis(x)
        width, shifts = x.shape[axis], self.chance(0.8) or x.shape[axis] < 4
        if not shifts:
            # Nothing but rounding would be left of a constant row.
            x = self.combine("addf", x, self.source([width], x.element), [axis])
        wide = self.to_float(x, "f32")
        if self.chance(0.7):
            mean = self.scale(self.reduce(wide, kept), 1 / width)
            wide = self.combine("subf", wide, mean, kept)
        squares = self.reduce(self.map(wide, "%r = arith.mulf %x0, %x0 : T"), kept)
        variance = self.scale(squares, 1 / max(1, width - self.chance(0.15)))
        # A row may be constant, and then a small epsilon would magnify its rounding.
        epsilon = self.random.choice([0.1, 0.5])
        root = self.random.choice(
            ["math.sqrt %v : T; %r = arith.divf", "math.rsqrt %v : T; %r = arith.mulf"]
        )
        body = (
            f"%c = arith.constant {epsilon} : T; %v = arith.addf %x1, %c : T; %s = {root} %x0, %s"
        )
        y = self.to_float(self.map(wide, f"{body} : T", (variance, kept)), x.element)
        if self.chance(0.8):
            y = self.combine("mulf", y, self.source([width], x.element, spread(0.2, 1)), [axis])
        if shifts:
            y = self.combine("addf", y, self.source([width], x.element), [axis])
        return y

    def swish(self, x: Value) -> Value:
        """SiLU, quick GELU, or one too steep for F16."""
        return self.map(
            x,
            f"%k = arith.constant {-self.random.choice([1.0, 1.0, 1.702, 2.5])} : T; "
            "%u = arith.mulf %x0, %k : T; %e = math.exp %u : T; %one = arith.constant 1.0 : T; "
            "%d = arith.addf %e, %one : T; %r = arith.divf %x0, %d : T",
        )

    def gelu(self, x: Value) -> Value:
        """With the right constant, or with one that makes it another function."""
        factor = 1 if self.chance(0.8) else 1.5
        erf = (
            f"%c = arith.constant {0.70710678 * factor} : T; %u = arith.mulf %x0, %c : T; "
            "%e = math.erf %u : T"
        )
        tanh = (
            f"%c = arith.constant {0.79788456 * factor} : T; %b = arith.constant 0.044715 : T; "
            "%s = arith.mulf %x0, %x0 : T; %t = arith.mulf %s, %b : T; "
            "%v = math.fma %t, %x0, %x0 : T; %u = arith.mulf %v, %c : T; %e = math.tanh %u : T"
        )
        return self.map(
            x,
            f"{self.random.choice([erf, tanh])}; %half = arith.constant 0.5 : T; "
            "%p = math.fma %e, %half, %half : T; %r = arith.mulf %p, %x0 : T",
        )
