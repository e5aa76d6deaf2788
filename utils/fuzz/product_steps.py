"""The steps of a random model that multiply matrices."""

import math

from arithmetic_steps import ArithmeticSteps
from linalg_writer import MINUS_INFINITY, Value
from random_inputs import spread


class ProductSteps(ArithmeticSteps):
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
        if self.chance(0.4):
            hidden = self.combine("mulf", self.swish(hidden), self.dense(rows, hidden.shape[1]))
            # Layer after layer, such products would magnify their rounding.
            hidden = self.scale(hidden, 0.25)
        else:
            hidden = self.gelu(hidden) if self.chance(0.7) else self.unary(hidden)
        return self.combine("addf", x, self.shaped_as(self.dense(hidden, rows.shape[1]), x))

    def rotate(self, x: Value) -> Value:
        """A rotary embedding of [heads, tokens, features], or the same without its sign."""
        heads, tokens, features = x.shape
        if features % 2:
            return x
        shape = [heads, tokens, features // 2]
        windows = (f"[0, 0, {first}] {shape} [1, 1, 1]" for first in (0, features // 2))
        low, high = (
            self.op(f"tensor.extract_slice {x.name}{window} : {x.type} to TYPE", shape, x.element)
            for window in windows
        )
        high = self.map(high, "%r = arith.negf %x0 : T") if self.chance(0.9) else high
        text = f"tensor.concat dim(2) {high.name}, {low.name} : ({high.type}, {low.type}) -> TYPE"
        straight, turned = (
            self.combine("mulf", part, self.source(x.shape[1:], x.element, spread(0.7)))
            for part in (x, self.op(text, x.shape, x.element))
        )
        return self.combine("addf", straight, turned)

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
        kinds = self.random.choice(["", "", "causal", "keys", "bias", "causal keys", "causal bias"])
        if "bias" in kinds:
            scores = self.combine("addf", scores, self.source(scores.shape[1:], q.element))
        if "keys" in kinds:
            body = (
                "%i = linalg.index 0 : index; %z = arith.constant 0 : index; "
                "%first = arith.cmpi eq, %i, %z : index; %keep = arith.ori %x0, %first : i1; "
                f"%a = arith.constant 0.0 : {q.element}; %b = arith.constant {lowest} : {q.element}"
                f"; %r = arith.select %keep, %a, %b : {q.element}"
            )
            hidden = self.map(self.source(scores.shape[2:], "i1"), body, element=q.element)
            scores = self.combine("addf", scores, hidden)
        if "causal" in kinds:
            scores = self.mask(scores, lowest, (2, 1))
        return self.matmul(self.normalize_exponentials(scores, 2), v)

    def attention(self, x: Value) -> Value:
        """With keys of its own, whose values may be so large that their plain sum overflows F16."""
        q = self.as_rank(x, 3)
        heads, queries, features = q.shape
        keys, size = self.extent(heads * max(queries, features)), 1
        if self.may_be_large and self.chance(0.3):
            size = 8000
        group = self.factor(heads) if self.chance(0.5) else 1
        k = self.source([heads // group, keys, features], x.element)
        shape = [heads // group, keys, self.extent(heads * max(keys, queries))]
        v = self.source(shape, x.element, spread(size, size / 2))
        y = self.attend(q, self.repeat_heads(k, group), self.repeat_heads(v, group))
        return self.scale(y, 1 / size) if size > 1 else y

    def repeat_heads(self, x: Value, group: int) -> Value:
        if group == 1:
            return x
        into = self.empty([x.shape[0], group, *x.shape[1:]], x.element)
        text = f"linalg.broadcast ins({x.name} : {x.type}) outs({into.name} : TYPE)"
        copies = self.op(f"{text} dimensions = [1]", into.shape, x.element)
        return self.reshape(copies, [x.shape[0] * group, *x.shape[1:]])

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
        if self.chance(0.4):
            q, k = self.rotate(q), self.rotate(k)
        mixed = self.transpose(self.attend(q, k, v), [1, 0, 2])
        y = self.dense(self.reshape(mixed, [tokens, heads * features]), width)
        return self.combine("addf", x, self.shaped_as(y, x))
