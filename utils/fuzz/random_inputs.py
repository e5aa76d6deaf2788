"""Draws the shapes, inputs and weights of a random model."""

import math
import random
from collections.abc import Callable, Sequence

import numpy as np
from linalg_writer import FLOATS, Distribution, Shape, Value, Writer

Supplier = Callable[[Shape, str, Distribution], Value]
INTEGERS = ("i8", "i16", "i32", "i64")
BOOLEAN = Distribution(0, 1, 1)
EXACT = Distribution(-2, 2, 0.125)
SMALL_EXTENTS = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16)
LARGE_EXTENTS = (1, 2, 3, 4, 13, 16, 17, 24, 31, 32, 33, 48, 64, 67, 96, 130, 200)
HUGE_EXTENTS = (1, 3, 8, 48, 72, 127, 128, 197, 256, 300, 513, 1100)


def spread(deviation: float, mean: float = 0) -> Distribution:
    return Distribution(mean - deviation * 3**0.5, mean + deviation * 3**0.5)


def bits(element: str) -> int:
    return int(element.lstrip("bfi"))


class RandomInputs(Writer):
    def __init__(self, seed: int, floats: Sequence[str], may_be_large: bool, narrows: bool) -> None:
        """Uses mostly the float types given. `may_be_large` allows products of values in the
        thousands, and `narrows` says that --precision lets f64 run in F32."""
        super().__init__()
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.floats, self.may_be_large, self.narrows = floats, may_be_large, narrows
        self.extents, self.most_elements = self.random.choices(
            [(SMALL_EXTENTS, 1500), (LARGE_EXTENTS, 8000), (HUGE_EXTENTS, 70000)], [9, 10, 1]
        )[0]
        # If set, the extent of a batch: just the tensors that have it are inputs.
        self.batch = 0
        # The tensors so far, which later steps may read again.
        self.values: list[Value] = []
        # Inside layers, this supplies the weights.
        self.layer_weights: Supplier | None = None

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
        if self.batch and (self.batch in shape or kind[0] == "input"):
            kind = ["input" if self.batch in shape else "parameter"]
        if kind[0] in ("input", "parameter") or element == "i1":
            return self.argument(shape, element, data, kind[0] == "parameter")
        if kind[0] == "elided":
            return self.elided_constant(shape, element, data)
        numbers = data.draw(Value("", shape, element), self.numbers)
        return self.constant(numbers, element, kind[0] == "blob")

    def own_parameter(self, shape: Shape, element: str, data: Distribution) -> Value:
        """Of any kind that is no input."""
        if element == "i1" or self.chance(0.5):
            return self.argument(shape, element, data, True)
        if self.chance(0.5):
            return self.elided_constant(shape, element, data)
        numbers = data.draw(Value("", shape, element), self.numbers)
        return self.constant(numbers, element, self.chance(0.5))

    def parameter(self, shape: Shape, element: str, data: Distribution) -> Value:
        return (self.layer_weights or self.own_parameter)(shape, element, data)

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
