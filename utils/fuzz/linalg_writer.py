"""Writes one function of linalg and tensor ops as text, and describes the data that it takes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]
FLOATS = ("f16", "bf16", "f32")
# NumPy has no bf16, so tile-run rounds that itself.
NUMPY_TYPES = dict(f16="f2", bf16="f4", f32="f4", i1="?", i8="i1", i16="i2", i32="i4", i64="i8")
MINUS_INFINITY = dict(f16="0xFC00", bf16="0xFF80", f32="0xFF800000")


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{n}x' for n in self.shape)}{self.element}>"

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


# A value, and the loop or expression that indexes each of its dimensions.
Operand = tuple[Value, Sequence[int | str]]


@dataclass(frozen=True)
class Distribution:
    """Uniform from `low` to `high`, and in multiples of `step` if that is given."""

    low: float
    high: float
    step: float = 0

    def draw(self, value: Value, generator: np.random.Generator) -> NDArray[Any]:
        if self.step:
            counts = generator.integers(
                int(self.low / self.step), int(self.high / self.step), value.shape, endpoint=True
            )
            return np.asarray(counts * self.step, NUMPY_TYPES[value.element])
        numbers = generator.uniform(self.low, self.high, value.shape)
        return np.asarray(numbers, NUMPY_TYPES[value.element])


def join(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def to_hex(numbers: NDArray[Any], element: str) -> str:
    if element == "bf16":
        numbers = (numbers.view("u4") >> 16).astype("u2")
    return numbers.tobytes().hex()


class Writer:
    """In an op's text, TYPE is its result's type.

    A scalar body is statements between semicolons. Its arguments are %x0, %x1 and so on, T is the
    element type of the first, and its result is %r.
    """

    def __init__(self) -> None:
        self.arguments: list[str] = []
        self.lines: list[str] = []
        self.resources: list[str] = []
        self.globals: list[str] = []
        # What a run must be given, by the name that tile-run knows it by.
        self.inputs: dict[str, tuple[Value, Distribution]] = {}
        self.largest_size = 0

    def argument(self, shape: Shape, element: str, data: Distribution, parameter: bool) -> Value:
        name = f"arg{len(self.arguments)}"
        value = Value(f"%{name}", shape, element)
        self.arguments.append(f"{value.name}: {value.type}{' {mid.parameter}' * parameter}")
        self.inputs[name] = value, data
        self.largest_size = max(self.largest_size, value.size)
        return value

    def elided_constant(self, shape: Shape, element: str, data: Distribution) -> Value:
        name = f"elided{len(self.lines)}"
        value = self.op(f"arith.constant dense_resource<{name}> : TYPE", shape, element)
        self.inputs[name] = value, data
        return value

    def constant(self, numbers: NDArray[Any], element: str, as_resource: bool) -> Value:
        attribute = f'dense<"0x{to_hex(numbers, element)}">'
        if as_resource:
            name = f"blob{len(self.lines)}"
            self.resources.append(f'{name}: "0x08000000{to_hex(numbers, element)}"')
            attribute = f"dense_resource<{name}>"
        return self.op(f"arith.constant {attribute} : TYPE", numbers.shape, element)

    def op(self, text: str, shape: Iterable[int], element: str) -> Value:
        value = Value(f"%{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{value.name} = {text.replace('TYPE', value.type)}")
        self.largest_size = max(self.largest_size, value.size)
        return value

    def scalar(self, literal: object, element: str) -> str:
        return self.op(f"arith.constant {literal} : {element}", (), element).name

    def empty(self, shape: Iterable[int], element: str) -> Value:
        return self.op("tensor.empty() : TYPE", shape, element)

    def filled(self, shape: Iterable[int], element: str, literal: str = "") -> Value:
        scalar = self.scalar(literal or ("0.0" if element in FLOATS else "0"), element)
        into = self.empty(shape, element)
        text = f"linalg.fill ins({scalar} : {element}) outs({into.name} : TYPE) -> TYPE"
        return self.op(text, into.shape, element)

    def named(self, name: str, inputs: Sequence[Value], into: Value) -> Value:
        ins = f"{join(v.name for v in inputs)} : {join(v.type for v in inputs)}"
        text = f"linalg.{name} ins({ins}) outs({into.name} : TYPE) -> TYPE"
        return self.op(text, into.shape, into.element)

    @staticmethod
    def maps(loops: int, indices: Iterable[Sequence[int | str]]) -> str:
        def spell(at: Iterable[int | str]) -> str:
            return join(f"d{d}" if isinstance(d, int) else d for d in at)

        listed = join(f"affine_map<({spell(range(loops))}) -> ({spell(at)})>" for at in indices)
        return f"indexing_maps = [{listed}]"

    def generic(
        self, loops: int, inputs: Sequence[Operand], outputs: Sequence[Operand], body: str
    ) -> Value:
        """Gives the last result. The body yields %r, after %r0 if there are two outputs."""
        operands, last = [*inputs, *outputs], outputs[-1][0]
        kinds = join('"parallel"' if d in outputs[0][1] else '"reduction"' for d in range(loops))
        ins, outs = (
            f" {word}({join(v.name for v, _ in group)} : {join(v.type for v, _ in group)})"
            * bool(group)
            for word, group in (("ins", inputs), ("outs", outputs))
        )
        block = join(f"%x{n}: {v.element}" for n, (v, _) in enumerate(operands))
        yielded = f"{join(['%r0', '%r'][-len(outputs) :])} : {join(v.element for v, _ in outputs)}"
        statements = f"{body}; linalg.yield {yielded}".replace(" T", f" {operands[0][0].element}")
        name = f"%{len(self.lines)}"
        self.lines += [
            f"{name}:{len(outputs)} = linalg.generic {{{self.maps(loops, (o[1] for o in operands))}"
            f", iterator_types = [{kinds}]}}{ins}{outs} {{",
            f"^bb0({block}):",
            *(f"  {statement}" for statement in statements.split("; ")),
            f"}} -> ({join(v.type for v, _ in outputs)})",
        ]
        return Value(f"{name}#{len(outputs) - 1}", last.shape, last.element)

    def map(self, x: Value, body: str, *others: Operand, element: str = "") -> Value:
        every = range(x.rank)
        into = self.empty(x.shape, element or x.element)
        return self.generic(x.rank, [(x, every), *others], [(into, every)], body)

    def combine(self, name: str, x: Value, other: Value, at: Sequence[int] | None = None) -> Value:
        """Without `at`, `other` has the last dimensions of `x`."""
        at = range(x.rank - other.rank, x.rank) if at is None else at
        return self.map(x, f"%r = arith.{name} %x0, %x1 : T", (other, at))

    def scale(self, x: Value, factor: float) -> Value:
        return self.map(x, f"%c = arith.constant {factor:.8e} : T; %r = arith.mulf %x0, %c : T")

    def to_float(self, x: Value, element: str) -> Value:
        if x.element == element:
            return x
        if "f32" not in (x.element, element):
            x = self.to_float(x, "f32")
        name = "extf" if element == "f32" else "truncf"
        return self.map(x, f"%r = arith.{name} %x0 : T to {element}", element=element)

    def reduce(self, x: Value, kept: Sequence[int], name: str = "addf", first: str = "") -> Value:
        into = self.filled([x.shape[d] for d in kept], x.element, first)
        body = f"%r = arith.{name} %x0, %x1 : T"
        return self.generic(x.rank, [(x, range(x.rank))], [(into, kept)], body)

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        extents = self.op(f"arith.constant dense<{list(shape)}> : TYPE", [len(shape)], "i64")
        text = f"tensor.reshape {x.name}({extents.name}) : ({x.type}, {extents.type}) -> TYPE"
        return self.op(text, shape, x.element)

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        into = self.empty([x.shape[d] for d in order], x.element)
        text = f"linalg.transpose ins({x.name} : {x.type}) outs({into.name} : TYPE)"
        return self.op(f"{text} permutation = {list(order)}", into.shape, x.element)

    def member(self, stack: Value, index: object) -> Value:
        rest = stack.shape[1:]
        window = f"[{index}{', 0' * len(rest)}] {[1, *rest]} {[1] * stack.rank}"
        text = f"tensor.extract_slice {stack.name}{window} : {stack.type} to TYPE"
        return self.op(text, rest, stack.element)

    def matmul(self, a: Value, b: Value) -> Value:
        into = self.filled([*a.shape[:-1], b.shape[-1]], a.element)
        return self.named("matmul" if a.rank == 2 else "batch_matmul", [a, b], into)

    @contextmanager
    def loop(self, count: int, carried: list[Value]) -> Iterator[str]:
        """Gives the counter. `carried` comes to hold the body's arguments, which the body must
        replace by their next values, and at last the loop's results."""
        first, end, step = (self.scalar(n, "index") for n in (0, count, 1))
        tag, types = len(self.lines), join(value.type for value in carried)
        initial = join(f"%h{tag}_{n} = {value.name}" for n, value in enumerate(carried))
        self.lines.append(
            f"%{tag}:{len(carried)} = scf.for %n{tag} = {first} to {end} step {step}"
            f" iter_args({initial}) -> ({types}) {{"
        )
        carried[:] = [Value(f"%h{tag}_{n}", v.shape, v.element) for n, v in enumerate(carried)]
        yield f"%n{tag}"
        self.lines += [f"scf.yield {join(value.name for value in carried)} : {types}", "}"]
        carried[:] = [Value(f"%{tag}#{n}", v.shape, v.element) for n, v in enumerate(carried)]

    def finish(self, results: Sequence[Value]) -> str:
        types = join(value.type for value in results)
        lines = [*self.lines, f"return {join(value.name for value in results)} : {types}"]
        body = "".join(f"  {line}\n" for line in lines)
        return "".join(f"{line}\n" for line in self.globals) + (
            f"func.func @main({join(self.arguments)}) -> ({types}) {{\n{body}}}\n"
            f"{{-# dialect_resources: {{builtin: {{{join(self.resources)}}}}} #-}}\n"
        )
