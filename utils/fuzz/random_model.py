"""Makes a random model, as a chain of steps that each compute one tensor from another.

Rounding must not look like a fault, so every step keeps its floats near 1 and is smooth in them.
What jumps, such as a comparison or an index, reads only numbers that every float type holds.
"""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from linalg_writer import FLOATS, MINUS_INFINITY, Distribution, Shape, Value, Writer, join

Step = Callable[[Value], Value]
Supplier = Callable[[Shape, str, Distribution], Value]
INTEGERS = ("i8", "i16", "i32", "i64")
BOOLEAN = Distribution(0, 1, 1)
EXACT = Distribution(-2, 2, 0.125)
SMALL_EXTENTS = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16)
LARGE_EXTENTS = (1, 2, 3, 4, 13, 16, 17, 24, 31, 32, 33, 48, 64, 67, 96, 130, 200)
HUGE_EXTENTS = (1, 3, 8, 48, 72, 127, 128, 197, 256, 300, 513, 1100)
MULTIPLY_ADD = "%p = arith.mulf %x0, %x1 : T; %r = arith.addf %x2, %p : T"


def spread(deviation: float, mean: float = 0) -> Distribution:
    return Distribution(mean - deviation * 3**0.5, mean + deviation * 3**0.5)


def bits(element: str) -> int:
    return int(element.lstrip("bfi"))


class RandomModel(Writer):
    def __init__(self, seed: int, floats: Sequence[str], may_be_large: bool) -> None:
        """Uses only the float types given. `may_be_large` allows values in the hundreds."""
        super().__init__()
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.floats, self.may_be_large = floats, may_be_large
        self.extents, self.most_elements = self.random.choices(
            [(SMALL_EXTENTS, 1500), (LARGE_EXTENTS, 8000), (HUGE_EXTENTS, 70000)], [9, 10, 1]
        )[0]
        # Inside layers, this supplies the weights.
        self.layer_weights: Supplier | None = None

        shape = [self.extent() for _ in range(self.random.randint(1, 4))]
        while math.prod(shape) > self.most_elements:
            shape.pop()
        self.values = [self.argument(tuple(shape), floats[0], spread(1), self.chance(0.05))]
        for _ in range(self.random.randint(1, 9)):
            x = self.random.choice(self.values) if self.chance(0.1) else self.values[-1]
            self.values.append(self.random.choice(self.steps_for(x))(x))
        others = self.random.choices(self.values, k=self.random.randint(0, 3))
        self.results = [self.values[-1], *others]
        self.text = self.finish(self.results)

    def steps_for(self, x: Value) -> list[Step]:
        if x.rank > 5 or x.size > self.most_elements:
            return [self.slice, self.reduction, self.reshaping]
        if x.rank == 0:
            return [self.broadcast]
        moves: list[Step] = [self.rearrange, self.transposition, self.reshaping, self.broadcast]
        moves += [self.slice, self.insert, self.pad, self.concatenate, self.gather, self.reduction]
        moves += [self.moving_window, self.branch, self.scalar_access]
        if x.element not in FLOATS:
            return moves + 3 * [self.integer_work, self.integer_cast, self.integer_use]
        products: list[Step] = [self.contraction, self.matrix_product, self.attention]
        return [
            *moves,
            *self.shape_keeping_steps(),
            *2 * [*products, self.convolution, self.looped_layers, self.written_layers],
            *[self.many_operands, self.recurrence, self.pooling, self.cast, self.integer_source],
            *[self.tosa_work, self.integer_source],
        ]

    def shape_keeping_steps(self) -> list[Step]:
        steps: list[Step] = [self.unary, self.binary, self.binary, self.mask, self.softmax]
        return [*steps, self.layernorm, self.gelu, self.feed_forward, self.self_attention]

    # Choices

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def extent(self, times: int = 1) -> int:
        """One that keeps a tensor of `times` such extents moderate."""
        fitting = [n for n in self.extents if n * times <= 2 * self.most_elements]
        return self.random.choice(fitting or [1])

    def axis(self, x: Value) -> int:
        return self.random.randrange(x.rank)

    def row_axis(self, x: Value) -> tuple[int, list[int]]:
        """Mostly the last axis, and the others."""
        axis = x.rank - 1 if self.chance(0.75) else self.axis(x)
        return axis, [d for d in range(x.rank) if d != axis]

    def factor(self, number: int, most: int = 64) -> int:
        return self.random.choice([n for n in range(1, most + 1) if number % n == 0])

    def window(self, x: Value) -> tuple[str, list[int]]:
        """The offsets, sizes and strides of a slice of `x`, and its shape."""
        offsets, sizes, strides = [], [], [self.random.choice([1, 1, 1, 2, 3]) for _ in x.shape]
        for extent, stride in zip(x.shape, strides, strict=True):
            most = -(-extent // stride)
            sizes.append(most if self.chance(0.4) else self.random.randint(most // 2 or 1, most))
            offsets.append(self.random.randint(0, extent - 1 - (sizes[-1] - 1) * stride))
        return f"{offsets} {sizes} {strides}", sizes

    def source(self, shape: Sequence[int], element: str, data: Distribution | None = None) -> Value:
        """A new input, parameter or constant."""
        if not data and element not in FLOATS:
            limit = 2 ** min(bits(element) - 1, self.random.choice([3, 62]))
            data = BOOLEAN if element == "i1" else Distribution(-limit, limit - 1, 1)
        data = data or spread(1)
        if self.layer_weights:
            return self.layer_weights(tuple(shape), element, data)
        return self.own_source(tuple(shape), element, data)

    def own_source(self, shape: Shape, element: str, data: Distribution) -> Value:
        kind = self.random.choices(
            ["input", "parameter", "elided", "dense", "blob"], [4, 6, 1, 1, 1]
        )
        if kind[0] in ("input", "parameter") or element == "i1":
            return self.argument(shape, element, data, kind[0] == "parameter")
        if kind[0] == "elided":
            return self.elided_constant(shape, element, data)
        numbers = data.draw(Value("", shape, element), self.numbers)
        return self.constant(numbers, element, kind[0] == "blob")

    def like(self, shape: Sequence[int], element: str) -> Value:
        """An earlier value or a new one."""
        known = [v for v in self.values if v.shape == tuple(shape) and v.element == element]
        if known and self.chance(0.6):
            return self.random.choice(known)
        return self.source(shape, element)

    def weights(self, shape: Sequence[int], element: str, terms: int) -> Value:
        return self.source(shape, element, spread(terms**-0.5))

    def as_rank(self, x: Value, rank: int) -> Value:
        shape = [1] * rank + list(x.shape)
        shape = [math.prod(shape[: 1 - rank]), *shape[1 - rank :]]
        return x if x.rank == rank else self.reshape(x, shape)

    def shaped_as(self, x: Value, model: Value) -> Value:
        return x if x.shape == model.shape else self.reshape(x, model.shape)

    # Steps that move elements of any type

    def extract(self, x: Value, axis: int, extent: int, index: str, *inputs: Value) -> Value:
        """Reads `x` at %j along `axis`. The code `index` computes that from %i and `inputs`."""
        shape, every = [*x.shape[:axis], extent, *x.shape[axis + 1 :]], range(x.rank)
        indices = "; ".join(f"%i{d if d != axis else ''} = linalg.index {d} : index" for d in every)
        position = join("%j" if d == axis else f"%i{d}" for d in every)
        body = f"{indices}; {index}; %r = tensor.extract {x.name}[{position}] : {x.type}"
        into = self.empty(shape, x.element)
        return self.generic(x.rank, [(v, [axis]) for v in inputs], [(into, every)], body)

    def rearrange(self, x: Value) -> Value:
        axis = self.axis(x)
        n = x.shape[axis]
        index, extent = self.random.choice(
            [(f"{n - 1} - d0", n), (f"(d0 + 1) mod {n}", n), ("d0 floordiv 2", 2 * n)]
            + [(f"d0 mod {n}", 2 * n + 1)]
        )
        return self.extract(x, axis, extent, f"%j = affine.apply affine_map<(d0) -> ({index})>(%i)")

    def gather(self, x: Value) -> Value:
        axis, element = self.axis(x), self.random.choice(["i32", "i64"])
        extent = self.extent(x.size // x.shape[axis])
        rows = self.source([extent], element, Distribution(0, x.shape[axis] - 1, 1))
        return self.extract(x, axis, extent, "%j = arith.index_cast %x0 : T to index", rows)

    def transposition(self, x: Value) -> Value:
        return self.transpose(x, self.random.sample(range(x.rank), x.rank))

    def reshaping(self, x: Value) -> Value:
        shape: list[int] = []
        for _ in range(self.random.randint(0, 3)):
            shape.append(self.factor(x.size // math.prod(shape)))
        shape.insert(self.random.randint(0, len(shape)), x.size // math.prod(shape))
        return self.reshape(x, shape)

    def broadcast(self, x: Value) -> Value:
        axis = self.random.randint(0, x.rank)
        into = self.empty([*x.shape[:axis], self.extent(x.size), *x.shape[axis:]], x.element)
        text = f"linalg.broadcast ins({x.name} : {x.type}) outs({into.name} : TYPE)"
        return self.op(f"{text} dimensions = [{axis}]", into.shape, x.element)

    def slice(self, x: Value) -> Value:
        window, sizes = self.window(x)
        return self.op(
            f"tensor.extract_slice {x.name}{window} : {x.type} to TYPE", sizes, x.element
        )

    def insert(self, x: Value) -> Value:
        window, sizes = self.window(x)
        part = self.like(sizes, x.element)
        text = f"tensor.insert_slice {part.name} into {x.name}{window} : {part.type} into TYPE"
        return self.op(text, x.shape, x.element)

    def read_scalar(self, element: str, data: Distribution) -> str:
        holder = self.source([], element, data)
        return self.op(f"tensor.extract {holder.name}[] : {holder.type}", (), element).name

    def read_index(self, largest: int) -> str:
        number = self.read_scalar("i32", Distribution(0, largest, 1))
        return self.op(f"arith.index_cast {number} : i32 to index", (), "index").name

    def moving_window(self, x: Value) -> Value:
        """Reads or writes a slice at an offset that only the run knows, as a cache does."""
        axis, sizes, offsets = self.axis(x), list(x.shape), ["0"] * x.rank
        sizes[axis] = self.random.randint(1, x.shape[axis])
        offsets[axis] = self.read_index(x.shape[axis] - sizes[axis])
        window = f"{x.name}[{join(offsets)}] {sizes} {[1] * x.rank}"
        if self.chance(0.5):
            return self.op(f"tensor.extract_slice {window} : {x.type} to TYPE", sizes, x.element)
        part = self.like(sizes, x.element)
        text = f"tensor.insert_slice {part.name} into {window} : {part.type} into TYPE"
        return self.op(text, x.shape, x.element)

    def branch(self, x: Value) -> Value:
        other, condition = self.like(x.shape, x.element), self.read_scalar("i1", BOOLEAN)
        yes, no = (f"{{ scf.yield {value.name} : TYPE }}" for value in (x, other))
        return self.op(f"scf.if {condition} -> (TYPE) {yes} else {no}", x.shape, x.element)

    def scalar_access(self, x: Value) -> Value:
        """Copies one element to another place."""
        source, target = (
            join(
                self.read_index(n - 1)
                if self.chance(0.3)
                else self.scalar(self.random.randrange(n), "index")
                for n in x.shape
            )
            for _ in range(2)
        )
        number = self.op(f"tensor.extract {x.name}[{source}] : {x.type}", (), x.element)
        text = f"tensor.insert {number.name} into {x.name}[{target}] : TYPE"
        return self.op(text, x.shape, x.element)

    def pad(self, x: Value) -> Value:
        low, high = ([self.random.choice([0, 0, 0, 1, 2, 5]) for _ in x.shape] for _ in range(2))
        literal = self.random.choice(["0.0", "-1.5"] if x.element in FLOATS else ["0", "1"])
        block = join(f"%i{d}: index" for d in range(x.rank))
        body = f"^bb0({block}): tensor.yield {self.scalar(literal, x.element)} : {x.element}"
        return self.op(
            f"tensor.pad {x.name} low{low} high{high} {{ {body} }} : {x.type} to TYPE",
            map(sum, zip(low, x.shape, high, strict=True)),
            x.element,
        )

    def concatenate(self, x: Value) -> Value:
        axis, shape, parts = self.axis(x), list(x.shape), [x]
        for _ in range(self.random.randint(1, 2)):
            shape[axis] = self.random.choice([self.extent(x.size // x.shape[axis]), x.shape[axis]])
            parts.insert(self.random.randint(0, len(parts)), self.like(shape, x.element))
        shape[axis] = sum(part.shape[axis] for part in parts)
        names, types = join(part.name for part in parts), join(part.type for part in parts)
        return self.op(f"tensor.concat dim({axis}) {names} : ({types}) -> TYPE", shape, x.element)

    def reduction(self, x: Value) -> Value:
        kept = self.random.sample(range(x.rank), self.random.randint(0, x.rank - 1))
        if x.element not in FLOATS:
            names = ["addi", "muli", "xori", "andi", "ori", "maxsi", "minsi", "maxui", "minui"]
            return self.reduce(x, kept, self.random.choice(names), self.random.choice("01"))
        if self.chance(0.4):
            name, first = self.random.choice(
                [("maximumf", MINUS_INFINITY[x.element]), ("maxnumf", "0.5"), ("minimumf", "1.0")]
            )
            return self.reduce(x, kept, name, first)
        total = self.reduce(self.to_float(x, "f32"), kept, "addf", self.random.choice(["", "1.0"]))
        # The terms may or may not cancel, so neither the root of their count nor the count will do.
        total = self.map(self.scale(total, (total.size / x.size) ** 0.5), "%r = math.asinh %x0 : T")
        return self.to_float(total, x.element)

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
        """Or a near miss: over another axis, with the unbiased variance, or without the mean."""
        axis, kept = self.row_axis(x)
        width, shifts = x.shape[axis], self.chance(0.8) or x.shape[axis] < 4
        if not shifts:
            # Nothing but rounding would be left of a constant row.
            x = self.combine("addf", x, self.source([width], x.element), [axis])
        wide = self.to_float(x, "f32")
        if self.chance(0.85):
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

    # Products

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

    def matrix_product(self, x: Value) -> Value:
        """With `x` on either side or on both, and with either operand transposed."""
        x = self.as_rank(x, self.random.choice([2, 2, 3]))
        batch, b = list(range(x.rank - 2)), x.rank - 2
        own_loop, other_loop = self.random.sample([b, b + 1], 2)
        own_at = batch + self.random.sample([own_loop, b + 2], 2)
        extents = dict(zip(own_at, x.shape, strict=True))
        inner, matrices = extents[b + 2], math.prod(x.shape[:-2])
        if self.chance(0.1) and x.size // inner * extents[own_loop] <= 2 * self.most_elements:
            extents[other_loop] = extents[own_loop]
            other_at = [other_loop if d == own_loop else d for d in own_at]
            x = other = self.map(x, "%r = math.tanh %x0 : T")
        else:
            extents[other_loop] = self.extent(max(x.size // inner, inner * matrices))
            other_at = batch + self.random.sample([other_loop, b + 2], 2)
            other = self.weights([extents[d] for d in other_at], x.element, inner)
        operands = [(x, own_at), (other, other_at)][:: 1 if own_loop == b else -1]
        maps = self.maps(b + 3, [*(at for _, at in operands), range(b + 2)])
        sums = self.random.choice([x.element, "f32"])
        into = self.filled([extents[d] for d in range(b + 2)], sums)
        y = self.named(f"{'batch_' * b}matmul {maps}", [value for value, _ in operands], into)
        y = self.to_float(y, x.element)
        return self.scale(y, 1 / inner) if other is x else y

    def dense(self, x: Value, columns: int) -> Value:
        y = self.matmul(x, self.weights([x.shape[1], columns], x.element, x.shape[1]))
        if self.chance(0.6):
            y = self.combine("addf", y, self.source([columns], x.element, spread(0.3)))
        return y

    def feed_forward(self, x: Value) -> Value:
        rows = self.as_rank(x, 2)
        hidden = self.dense(rows, self.extent(max(rows.shape)))
        hidden = self.gelu(hidden) if self.chance(0.7) else self.unary(hidden)
        return self.combine("addf", x, self.shaped_as(self.dense(hidden, rows.shape[1]), x))

    def attend(self, q: Value, k: Value, v: Value) -> Value:
        """Each operand is [heads, tokens, features]. A mask never hides the first key."""
        scale, before = 0.5 * q.shape[2] ** -0.5, self.random.choice([0, 0, 1, 2])
        k = self.transpose(k, [0, 2, 1])
        if before:
            q = self.scale(q, scale ** (1 / before))
            k = self.scale(k, scale**0.5) if before == 2 else k
        scores = self.matmul(q, k) if before else self.scale(self.matmul(q, k), scale)
        lowest = "-65504.0" if q.element == "f16" else self.random.choice(["-1.0e9", "-3.3e38"])
        lowest = self.random.choice([lowest, MINUS_INFINITY[q.element], "-10000.0"])
        kind = self.random.choice(["none", "none", "causal", "keys", "bias"])
        if kind == "causal":
            scores = self.mask(scores, lowest, (2, 1))
        elif kind == "bias":
            scores = self.combine("addf", scores, self.source(scores.shape[1:], q.element))
        elif kind == "keys":
            body = (
                "%i = linalg.index 0 : index; %z = arith.constant 0 : index; "
                "%first = arith.cmpi eq, %i, %z : index; %keep = arith.ori %x0, %first : i1; "
                f"%a = arith.constant 0.0 : {q.element}; %b = arith.constant {lowest} : {q.element}"
                f"; %r = arith.select %keep, %a, %b : {q.element}"
            )
            hidden = self.map(self.source(scores.shape[2:], "i1"), body, element=q.element)
            scores = self.combine("addf", scores, hidden)
        return self.matmul(self.normalize_exponentials(scores, 2), v)

    def attention(self, x: Value) -> Value:
        """With keys of its own, whose values may be so large that their plain sum overflows F16."""
        q = self.as_rank(x, 3)
        heads, queries, features = q.shape
        keys, size = self.extent(heads * max(queries, features)), 1
        if self.may_be_large and self.chance(0.3):
            size = 8000
        k = self.source([heads, keys, features], x.element)
        shape = [heads, keys, self.extent(heads * max(keys, queries))]
        y = self.attend(q, k, self.source(shape, x.element, spread(size, size / 2)))
        return self.scale(y, 1 / size) if size > 1 else y

    def self_attention(self, x: Value) -> Value:
        rows = self.as_rank(x, 2)
        tokens, width = rows.shape
        if tokens**2 > self.most_elements:
            return self.feed_forward(x)
        heads = self.random.randint(1, max(1, min(4, self.most_elements // tokens**2)))
        features = self.extent(3 * heads * max(tokens, width))
        if self.chance(0.5):
            fused = self.reshape(
                self.dense(rows, 3 * heads * features), [tokens, 3, heads, features]
            )
            fused = self.transpose(fused, [1, 2, 0, 3])
            q, k, v = (self.member(fused, part) for part in range(3))
        else:
            parts = [self.dense(rows, heads * features) for _ in range(3)]
            parts = [self.reshape(part, [tokens, heads, features]) for part in parts]
            q, k, v = (self.transpose(part, [1, 0, 2]) for part in parts)
        mixed = self.transpose(self.attend(q, k, v), [1, 0, 2])
        y = self.dense(self.reshape(mixed, [tokens, heads * features]), width)
        return self.combine("addf", x, self.shaped_as(y, x))

    def slide(self, extents: Sequence[int]) -> tuple[list[int], list[int], str]:
        """A window over `extents`: its taps, the extents of the result, and its attributes."""
        strides, dilations = ([self.random.choice([1, 1, 2, 3]) for _ in extents] for _ in range(2))
        taps, results = [], []
        for extent, stride, dilation in zip(extents, strides, dilations, strict=True):
            taps.append(self.random.randint(1, min(4, (extent - 1) // dilation + 1)))
            results.append((extent - 1 - (taps[-1] - 1) * dilation) // stride + 1)
        kind = f"tensor<{len(extents)}xi64>"
        text = f"{{strides = dense<{strides}> : {kind}, dilations = dense<{dilations}> : {kind}}}"
        return taps, results, text

    def convolution(self, x: Value) -> Value:
        name = self.random.choice(
            [
                "conv_1d_nwc_wcf",
                "conv_2d_nhwc_hwcf",
                "conv_2d_nchw_fchw",
                "depthwise_conv_2d_nhwc_hwc",
            ]
        )
        x = self.as_rank(self.pad(x) if self.chance(0.3) else x, 3 if "1d" in name else 4)
        first = "nchw" in name
        channels = x.shape[1 if first else -1]
        taps, extents, attributes = self.slide(x.shape[2:] if first else x.shape[1:-1])
        terms = channels * math.prod(taps)
        filters = self.extent(max(x.size // channels, terms))
        shape = [filters, channels, *taps] if first else [*taps, channels, filters]
        if "depthwise" in name:
            filters, terms, shape = channels, math.prod(taps), shape[:-1]
        weights = self.weights(shape, x.element, terms)
        shape = [x.shape[0], *([filters, *extents] if first else [*extents, filters])]
        return self.named(f"{name} {attributes}", [x, weights], self.filled(shape, x.element))

    def pooling(self, x: Value) -> Value:
        x, first = self.as_rank(x, 4), self.chance(0.5)
        kind, start = self.random.choice([("sum", ""), ("max", MINUS_INFINITY[x.element])])
        taps, extents, attributes = self.slide(x.shape[2:] if first else x.shape[1:3])
        shape = [*x.shape[:2], *extents] if first else [x.shape[0], *extents, x.shape[3]]
        name = f"pooling_{'nchw' if first else 'nhwc'}_{kind} {attributes}"
        y = self.named(name, [x, self.empty(taps, x.element)], self.filled(shape, x.element, start))
        return self.scale(y, 1 / math.prod(taps)) if kind == "sum" else y

    # Layers

    def layer(self, x: Value, seed: int, weights: Supplier) -> Value:
        """The same seed gives the same work. What the layer computes is not seen outside it."""
        outer = self.random, self.values, self.layer_weights
        self.random, self.values = random.Random(seed), [*self.values, x]
        self.layer_weights = weights
        steps = self.shape_keeping_steps() + 2 * [self.feed_forward]
        if not outer[2]:
            steps.append(self.looped_layers)
        for _ in range(self.random.randint(1, 3)):
            x = self.random.choice(steps)(x)
            self.values.append(x)
        # Residual sums would grow from layer to layer, until a softmax magnified their rounding.
        x = self.map(x, "%r = math.asinh %x0 : T") if self.chance(0.5) else self.layernorm(x)
        self.random, self.values, self.layer_weights = outer
        return x

    def looped_layers(self, x: Value) -> Value:
        count, stacks = self.random.randint(1, 4), []
        carried = [x, self.like(x.shape, x.element)][: self.random.randint(1, 2)]
        with self.loop(count, carried) as counter:

            def weights(shape: Shape, element: str, data: Distribution) -> Value:
                if self.chance(0.2):
                    return self.own_source(shape, element, data)
                members = count + self.chance(0.1)
                stack = self.argument((members, *shape), element, data, not self.chance(0.03))
                if element in FLOATS and stack.size <= self.most_elements:
                    stacks.append(stack)
                return self.member(stack, counter)

            inside = carried[0]
            if len(carried) == 2:
                inside = self.scale(self.combine("addf", inside, carried[1]), 0.5)
            y = self.layer(inside, self.random.getrandbits(32), weights)
            carried[:] = [y, self.random.choice([y, *carried])][: len(carried)]
        if stacks and self.chance(0.3):
            self.values.append(self.random.choice(stacks))
        self.values += carried[1:]
        return carried[0]

    def written_layers(self, x: Value) -> Value:
        """Each weight is shared by all layers, or a slice of one stack, or a tensor of its own."""
        count, seed = self.random.randint(2, 4), self.random.getrandbits(32)
        common: dict[float, Value] = {}

        def weights(index: int, shape: Shape, element: str, data: Distribution) -> Value:
            # Every layer draws the same number at the same place.
            place = self.random.random()
            if place < 0.6:
                return self.argument(shape, element, data, True)
            stacked = place < 0.8
            if place not in common:
                common[place] = self.argument((count,) * stacked + shape, element, data, True)
            return self.member(common[place], index) if stacked else common[place]

        for index in range(count):
            x = self.layer(x, seed, partial(weights, index))
        return x
