"""The steps of a random model that move or reduce elements of any type."""

import math

from linalg_writer import FLOATS, MINUS_INFINITY, Distribution, Value, join
from random_inputs import BOOLEAN, RandomInputs


class MovingSteps(RandomInputs):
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
        return self.padded(x, low, high, literal)

    def padded(self, x: Value, low: list[int], high: list[int], literal: str) -> Value:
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
