"""Makes a random model, as a chain of steps that each compute one tensor from another.

Rounding must not look like a fault, so every step leaves its floats near 1 and is smooth in them.
What jumps, such as a comparison or an index, reads only numbers that every float type holds.
"""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial

from linalg_writer import FLOATS, Distribution, Shape, Value
from random_inputs import Supplier, spread
from state_steps import StateSteps

Step = Callable[[Value], Value]


class RandomModel(StateSteps):
    def __init__(self, seed: int, floats: Sequence[str], may_be_large: bool, narrows: bool) -> None:
        super().__init__(seed, floats, may_be_large, narrows)
        shape = [self.extent() for _ in range(self.random.randint(1, 4))]
        while math.prod(shape) > self.most_elements:
            shape.pop()
        if seed % 5 == 0:
            # Few other extents are the same.
            self.batch = self.random.choice([9, 10, 11, 18])
            shape = [self.batch, *(shape[1:] or [self.extent()])]
        self.has_state = seed % 4 == 3 and not self.batch
        self.layer_results: list[Value] = []
        self.values.append(self.argument(tuple(shape), floats[0], spread(1), self.chance(0.05)))
        for _ in range(self.random.randint(1, 9)):
            x = self.random.choice(self.values) if self.chance(0.1) else self.values[-1]
            self.values.append(self.random.choice(self.steps_for(x))(x))
        others = self.random.choices(self.values, k=self.random.randint(0, 3))
        self.results = [self.values[-1], *others, *self.layer_results]
        self.text = self.finish(self.results)

    def steps_for(self, x: Value) -> list[Step]:
        if x.rank > 5 or x.size > self.most_elements:
            return [self.slice, self.reduction, self.reshaping]
        if x.rank == 0:
            return [self.broadcast]
        if self.has_state and self.chance(0.5):
            if x.element in FLOATS and self.chance(0.4):
                return [self.cached_product, self.written_layers, self.looped_layers]
            keeping: list[Step] = [self.remembered, self.cached, self.cached]
            return keeping if x.element == "i1" else [*keeping, self.scattered]
        moves: list[Step] = [self.rearrange, self.transposition, self.reshaping, self.broadcast]
        moves += [self.slice, self.insert, self.pad, self.concatenate, self.gather, self.reduction]
        moves += [self.moving_window, self.branch, self.scalar_access]
        moves += [self.switch, self.join_nothing, self.barrier]
        if x.element != "i1":
            moves += [self.scan, self.torch_scatter, self.jax_scatter, self.sort]
            moves += [self.unsigned] * (x.element not in FLOATS)
        if x.element not in FLOATS:
            return moves + 3 * [self.integer_work, self.integer_cast, self.integer_use]
        if self.batch and self.chance(0.85):
            # These mostly keep the entries of the batch apart.
            steps: list[Step] = [self.unary, self.binary, self.softmax, self.layernorm, self.gelu]
            steps += [self.feed_forward, self.normalized_layer, self.prepared_table]
            return [*steps, self.convolution_block, self.written_layers, self.looped_layers]
        moves += [self.classifier]
        products: list[Step] = [self.contraction, self.matrix_product, self.attention]
        return [
            *moves,
            *self.shape_keeping_steps(),
            *2 * [*products, self.convolution, self.looped_layers, self.written_layers],
            *[self.many_operands, self.recurrence, self.pooling, self.cast, self.integer_source],
            *[self.tosa_work, self.integer_source, self.jax_loop, self.attention_op],
            *[self.doubles, self.rounding, self.complex_product, self.convolution_block],
            *[self.normalized_product, self.normalized_product, self.prepared_table],
            *2 * [self.magnified, self.non_finite, self.fully_masked],
        ]

    def shape_keeping_steps(self) -> list[Step]:
        steps: list[Step] = [self.unary, self.binary, self.binary, self.mask, self.softmax]
        return [*steps, self.layernorm, self.gelu, self.feed_forward, self.self_attention]

    # Layers

    def layer(self, x: Value, seed: int, weights: Supplier, returns: bool = False) -> Value:
        """The same seed gives the same work. What the layer computes is not seen outside it, unless
        it `returns` one tensor from the model, as a decoder's does its cache."""
        outer = self.random, self.values, self.layer_weights
        self.random, self.values = random.Random(seed), [*self.values, x]
        self.layer_weights = weights
        steps = self.shape_keeping_steps() + 2 * [self.feed_forward, self.normalized_layer]
        steps += 4 * self.has_state * [self.cached_product, self.cached_product, self.cached]
        if not outer[2]:
            steps.append(self.looped_layers)
        for _ in range(self.random.randint(1, 3)):
            x = self.random.choice(steps)(x)
            self.values.append(x)
        if returns:
            self.layer_results.append(self.transposition(x) if self.chance(0.5) else x)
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

    def classifier(self, x: Value) -> Value:
        """Layers of which only a few rows are read."""
        y = self.random.choice([self.looped_layers, self.written_layers])(self.as_rank(x, 2))
        stride = self.random.randint(4, 9)
        first = self.random.randrange(min(stride, y.shape[0]))
        shape = [len(range(first, y.shape[0], stride)), y.shape[1]]
        window = f"[{first}, 0] {shape} [{stride}, 1]"
        return self.op(
            f"tensor.extract_slice {y.name}{window} : {y.type} to TYPE", shape, y.element
        )

    def written_layers(self, x: Value) -> Value:
        """Each weight is shared by all layers, or a slice of one stack, or a tensor of its own. It
        may be an input, as a cache is."""
        count, seed = self.random.randint(2, 4), self.random.getrandbits(32)
        common: dict[float, Value] = {}
        has_caches = self.chance(0.4)

        def weights(index: int, shape: Shape, element: str, data: Distribution) -> Value:
            # Every layer draws the same number at the same place.
            place = self.random.random()
            is_parameter = not has_caches or self.chance(0.7)
            if place < 0.6:
                return self.argument(shape, element, data, is_parameter)
            stacked = place < 0.8
            if place not in common:
                whole = (count,) * stacked + shape
                common[place] = self.argument(whole, element, data, is_parameter)
            return self.member(common[place], index) if stacked else common[place]

        for index in range(count):
            x = self.layer(x, seed, partial(weights, index), has_caches)
        return x
