"""Writes a random linalg function, the same for the same seed."""

import argparse
import math
import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    element: str = "f32"

    @property
    def type(self):
        return f"tensor<{''.join(f'{n}x' for n in self.shape)}{self.element}>"


def dims(indices):
    return [f"d{d}" for d in indices]


def join(items):
    return ", ".join(map(str, items))


class Writer:
    """Appends ops to one function. In a body, %x0, %x1... are the block's arguments."""

    def __init__(self):
        self.arguments, self.lines = [], []

    def argument(self, shape, element="f32", parameter=False):
        value = Value(f"%arg{len(self.arguments)}", tuple(shape), element)
        self.arguments.append(f"{value.name}: {value.type}{' {mid.parameter}' * parameter}")
        return value

    def op(self, text, shape=(), element="f32"):
        value = Value(f"%{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{value.name} = {text.replace('TYPE', value.type)}")
        return value

    def filled(self, shape, literal="0.0", element="f32"):
        scalar = self.op(f"arith.constant {literal} : {element}")
        into = self.op("tensor.empty() : TYPE", shape, element)
        return self.op(
            f"linalg.fill ins({scalar.name} : {element}) outs({into.name} : TYPE) -> TYPE",
            shape,
            element,
        )

    def generic(self, loops, inputs, outputs, body):
        """Each operand comes with its index expressions. Gives the last result."""
        operands = inputs + outputs
        maps = join(
            f"affine_map<({join(dims(range(loops)))}) -> ({join(at)})>" for _, at in operands
        )
        kinds = join(
            '"parallel"' if d in outputs[0][1] else '"reduction"' for d in dims(range(loops))
        )
        ins, outs = (
            f"({join(v.name for v, _ in o)} : {join(v.type for v, _ in o)})"
            for o in (inputs, outputs)
        )
        block = join(f"%x{n}: {v.element}" for n, (v, _) in enumerate(operands))
        name, last = f"%{len(self.lines)}", outputs[-1][0]
        self.lines.append(
            f"{name}:{len(outputs)} = linalg.generic "
            f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins{ins} outs{outs} {{\n^bb0({block}):\n  {body.replace('; ', chr(10) + '  ')}\n"
            f"}} -> ({join(v.type for v, _ in outputs)})"
        )
        return Value(f"{name}#{len(outputs) - 1}", last.shape, last.element)

    def map(self, x, others, body):
        """Computes %r. Each other operand comes with the dimensions of `x` that it has."""
        every = dims(range(len(x.shape)))
        inputs = [(x, every)] + [(value, dims(at)) for value, at in others]
        return self.generic(
            len(every), inputs, [(self.filled(x.shape), every)], f"{body}; linalg.yield %r : f32"
        )

    def reduce(self, x, kept, combine="addf", initial="0.0"):
        into = self.filled([x.shape[d] for d in kept], initial)
        rank = len(x.shape)
        body = f"%r = arith.{combine} %x0, %x1 : f32; linalg.yield %r : f32"
        return self.generic(rank, [(x, dims(range(rank)))], [(into, dims(kept))], body)

    def scale(self, x, factor):
        return self.map(
            x, [], f"%c = arith.constant {factor:e} : f32; %r = arith.mulf %x0, %c : f32"
        )

    def reshape(self, x, shape):
        extents = self.op(f"arith.constant dense<{list(shape)}> : TYPE", [len(shape)], "i64")
        return self.op(
            f"tensor.reshape {x.name}({extents.name}) : ({x.type}, {extents.type}) -> TYPE", shape
        )


MULTIPLY_ADD = (
    "%p = arith.mulf %x0, %x1 : f32; %r = arith.addf %x2, %p : f32; linalg.yield %r : f32"
)


class Steps(Writer):
    """Each `step_` method makes one tensor, of values near 1, from another."""

    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.values = [self.argument(self.extent() for _ in range(self.random.randint(1, 4)))]

    def extent(self):
        return self.random.choice([1, 2, 3, 4, 5, 6, 8, 12])

    def axis(self, x):
        return self.random.randrange(len(x.shape))

    def others(self, x, axis):
        return [d for d in range(len(x.shape)) if d != axis]

    def like(self, shape):
        known = [value for value in self.values if value.shape == tuple(shape)]
        if known and self.random.random() < 0.7:
            return self.random.choice(known)
        return self.argument(shape, parameter=self.random.random() < 0.5)

    def window(self, x):
        """The offsets, sizes and strides of a slice of `x`."""
        strides = [self.random.choice([1, 1, 2, 3]) for _ in x.shape]
        sizes = [
            self.random.randint((n + s - 1) // s // 2 or 1, (n + s - 1) // s)
            for n, s in zip(x.shape, strides, strict=True)
        ]
        offsets = [
            self.random.randint(0, n - 1 - (m - 1) * s)
            for n, m, s in zip(x.shape, sizes, strides, strict=True)
        ]
        return f"{offsets} {sizes} {strides}", sizes

    def step_unary(self, x):
        return self.map(
            x, [], f"%r = {self.random.choice(['math.tanh', 'math.cos', 'arith.negf'])} %x0 : f32"
        )

    def step_binary(self, x):
        at = self.random.sample(range(len(x.shape)), self.random.randint(0, len(x.shape)))
        if self.random.random() < 0.7:
            at.sort()
        name = self.random.choice(["addf", "addf", "subf", "mulf", "maximumf"])
        return self.map(
            x, [(self.like([x.shape[d] for d in at]), at)], f"%r = arith.{name} %x0, %x1 : f32"
        )

    def step_many_operands(self, x):
        others = [
            (self.argument(x.shape[d:]), range(d, len(x.shape)))
            for d in (self.axis(x) for _ in range(6))
        ]
        chain = "; ".join(
            f"%t{n + 1} = math.fma %x{2 * n + 1}, %x{2 * n + 2}, %t{n} : f32" for n in range(3)
        )
        return self.map(x, others, f"%t0 = math.absf %x0 : f32; {chain}; %r = math.tanh %t3 : f32")

    def step_mask(self, x):
        return self.map(
            x,
            [],
            f"%i = linalg.index {self.axis(x)} : index; %j = linalg.index {self.axis(x)} : index; "
            "%keep = arith.cmpi sle, %i, %j : index; %c = arith.constant 0.25 : f32; "
            "%r = arith.select %keep, %x0, %c : f32",
        )

    def step_rearrange(self, x):
        """Transposes, and may also reverse, rotate or stretch one dimension."""
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        at, shape, d = dims(range(len(order))), list(x.shape), self.axis(x)
        at[d], shape[d] = self.random.choice(
            [
                (f"d{d}", shape[d]),
                (f"{shape[d] - 1} - d{d}", shape[d]),
                (f"(d{d} + 1) mod {shape[d]}", shape[d]),
                (f"d{d} floordiv 2", 2 * shape[d]),
            ]
        )
        into = self.filled([shape[d] for d in order])
        indices = "; ".join(
            [f"%i{d} = linalg.index {d} : index" for d in range(len(at))]
            + [f"%j = affine.apply affine_map<(d{d}) -> ({at[d]})>(%i{d})"]
        )
        position = join("%j" if other == d else f"%i{other}" for other in range(len(at)))
        body = (
            f"{indices}; %r = tensor.extract {x.name}[{position}] : {x.type}; linalg.yield %r : f32"
        )
        return self.generic(len(at), [(into, dims(order))], [(into, dims(order))], body)

    def step_reshape(self, x):
        shape, left = [], math.prod(x.shape)
        for _ in range(self.random.randint(0, 3)):
            shape.append(
                self.random.choice([n for n in range(1, min(left, 16) + 1) if left % n == 0])
            )
            left //= shape[-1]
        return self.reshape(x, [*shape, left])

    def step_slice(self, x):
        window, sizes = self.window(x)
        return self.op(f"tensor.extract_slice {x.name}{window} : {x.type} to TYPE", sizes)

    def step_insert(self, x):
        window, sizes = self.window(x)
        part = self.like(sizes)
        return self.op(
            f"tensor.insert_slice {part.name} into {x.name}{window} : {part.type} into TYPE",
            x.shape,
        )

    def step_pad(self, x):
        low, high = ([self.random.choice([0, 0, 1, 2]) for _ in x.shape] for _ in range(2))
        filler = self.op(f"arith.constant {self.random.choice([0.0, -1.5])} : f32")
        block = join(f"%i{d}: index" for d in range(len(low)))
        return self.op(
            f"tensor.pad {x.name} low{low} high{high} "
            f"{{ ^bb0({block}): tensor.yield {filler.name} : f32 }}"
            f" : {x.type} to TYPE",
            map(sum, zip(low, x.shape, high, strict=True)),
        )

    def step_concatenate(self, x):
        axis, shape = self.axis(x), list(x.shape)
        shape[axis] = self.extent()
        other = self.like(shape)
        shape[axis] += x.shape[axis]
        return self.op(
            f"tensor.concat dim({axis}) {other.name}, {x.name} : ({other.type}, {x.type}) -> TYPE",
            shape,
        )

    def step_gather(self, x):
        axis, shape = self.axis(x), list(x.shape)
        shape[axis] = self.extent()
        rows = self.argument([shape[axis]], self.random.choice(["i32", "i64"]))
        indices = "; ".join(
            f"%i{d} = arith.index_cast %x0 : {rows.element} to index"
            if d == axis
            else f"%i{d} = linalg.index {d} : index"
            for d in range(len(shape))
        )
        position = join(f"%i{d}" for d in range(len(shape)))
        body = (
            f"{indices}; %r = tensor.extract {x.name}[{position}] : {x.type}; linalg.yield %r : f32"
        )
        return self.generic(
            len(shape),
            [(rows, dims([axis]))],
            [(self.filled(shape), dims(range(len(shape))))],
            body,
        )

    def step_reduce(self, x):
        kept = self.random.sample(range(len(x.shape)), self.random.randint(1, len(x.shape)))
        return self.reduce(
            x, kept, *self.random.choice([("addf", "1.0"), ("maximumf", "0xFF800000")])
        )

    def step_recurrence(self, x):
        """A reduction whose order matters, with two accumulators that start at tensors."""
        kept = self.others(x, self.axis(x)) or [0]
        outputs = [(self.like([x.shape[d] for d in kept]), dims(kept)) for _ in range(2)]
        body = (
            "%a = math.sin %x2 : f32; %b = arith.addf %x1, %x0 : f32; "
            "linalg.yield %a, %b : f32, f32"
        )
        return self.generic(len(x.shape), [(x, dims(range(len(x.shape))))], outputs, body)

    def step_contract(self, x):
        rank, inner = len(x.shape), self.axis(x)
        batch = [d for d in self.others(x, inner) if self.random.random() < 0.3]
        extents = [*x.shape, self.extent()]
        at, kept = [*batch, inner, rank], [*self.others(x, inner), rank]
        if self.random.random() < 0.4:
            self.random.shuffle(at)
            self.random.shuffle(kept)
        shape = [extents[d] for d in kept]
        into = self.like(shape) if self.random.random() < 0.3 else self.filled(shape)
        inputs = [(x, dims(range(rank))), (self.like([extents[d] for d in at]), dims(at))]
        return self.generic(rank + 1, inputs, [(into, dims(kept))], MULTIPLY_ADD)

    def step_convolve(self, x):
        if len(x.shape) < 2:
            return x
        x = self.reshape(x, [math.prod(x.shape[:-2]), *x.shape[-2:]])
        batch, length, channels = x.shape
        taps, stride, filters = (
            self.random.randint(1, min(length, 3)),
            self.random.randint(1, 2),
            self.extent(),
        )
        weights = self.like([taps, channels, filters])
        into = self.filled([batch, (length - taps) // stride + 1, filters])
        return self.op(
            f"linalg.conv_1d_nwc_wcf {{strides = dense<{stride}> : tensor<1xi64>}}"
            f" ins({x.name}, {weights.name} : {x.type}, {weights.type}) "
            f"outs({into.name} : TYPE) -> TYPE",
            into.shape,
        )

    def step_softmax(self, x):
        axis, into = self.random.choice([self.axis(x), len(x.shape) - 1]), self.filled(x.shape)
        x = self.scale(x, self.random.choice([1, 0.25, -0.5]))
        return self.op(
            f"linalg.softmax dimension({axis}) ins({x.name} : TYPE) "
            f"outs({into.name} : TYPE) -> TYPE",
            x.shape,
        )

    def step_layernorm(self, x):
        """Over any axis, with any epsilon, and sometimes with the unbiased variance."""
        axis = self.random.choice([self.axis(x), len(x.shape) - 1])
        kept, width = self.others(x, axis), x.shape[axis]
        if width < 4:
            return x
        mean = self.scale(self.reduce(x, kept), 1 / width)
        centred = self.map(x, [(mean, kept)], "%r = arith.subf %x0, %x1 : f32")
        squares = self.reduce(self.map(centred, [], "%r = arith.mulf %x0, %x0 : f32"), kept)
        variance = self.scale(squares, 1 / (width - self.random.choice([0, 0, 1])))
        return self.map(
            centred,
            [(variance, kept), (self.like([width]), [axis]), (self.like([width]), [axis])],
            f"%c = arith.constant {self.random.choice([0.05, 0.5])} : f32; "
            "%v = arith.addf %x1, %c : f32; "
            "%s = math.sqrt %v : f32; %n = arith.divf %x0, %s : f32; "
            "%r = math.fma %n, %x2, %x3 : f32",
        )

    def step_gelu(self, x):
        """With the right constant, or with one that makes it another function."""
        return self.map(
            x,
            [],
            f"%c = arith.constant {self.random.choice([0.70710678, 0.70710678, 1.0])} : f32; "
            "%half = arith.constant 0.5 : f32; %u = arith.mulf %x0, %c : f32; "
            "%e = math.erf %u : f32; "
            "%p = math.fma %e, %half, %half : f32; %r = arith.mulf %p, %x0 : f32",
        )

    def step_loop(self, x):
        count = self.random.randint(1, 3)
        x = self.reshape(x, [math.prod(x.shape[:-1]), x.shape[-1]])
        width = x.shape[-1]
        if width > 64:
            return x
        stack = self.argument([count, width, width], parameter=self.random.random() < 0.7)
        first, end, step = (self.op(f"arith.constant {n} : index").name for n in (0, count, 1))
        result = self.op(
            f"scf.for %i = {first} to {end} step {step} iter_args(%h = {x.name}) -> (TYPE) {{",
            x.shape,
        )
        weights = self.op(
            f"tensor.extract_slice {stack.name}[%i, 0, 0] [1, {width}, {width}] [1, 1, 1] "
            f": {stack.type} to TYPE",
            [width, width],
        )
        inputs = [(Value("%h", x.shape), dims([0, 2])), (weights, dims([2, 1]))]
        product = self.generic(3, inputs, [(self.filled(x.shape), dims([0, 1]))], MULTIPLY_ADD)
        self.lines.append(f"scf.yield {self.step_unary(product).name} : {x.type} }}")
        return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--steps", type=int, default=8)
    options = parser.parse_args()
    graph = Steps(options.seed)
    steps = [getattr(graph, name) for name in dir(graph) if name.startswith("step_")]
    for _ in range(options.steps):
        x = graph.values[-1]
        grown = len(x.shape) > 4 or math.prod(x.shape) > 2000
        graph.values.append((graph.step_reduce if grown else graph.random.choice(steps))(x))
    results = [graph.values[-1], graph.random.choice(graph.values)]
    types = join(value.type for value in results)
    print(f"func.func @main({join(graph.arguments)}) -> ({types}) {{")
    print("\n".join(graph.lines))
    print(f"return {join(value.name for value in results)} : {types}\n}}")


if __name__ == "__main__":
    main()
