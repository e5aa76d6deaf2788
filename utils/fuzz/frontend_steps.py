"""The steps of a random model in the control flow and the types that frontends leave."""

from linalg_writer import MINUS_INFINITY, Distribution, Value
from ordering_steps import OrderingSteps
from random_inputs import spread


class FrontendSteps(OrderingSteps):
    def barrier(self, x: Value) -> Value:
        return self.foreign("stablehlo.optimization_barrier:", [x], [x])[0]

    def switch(self, x: Value) -> Value:
        """An index out of range picks the last branch."""
        choices = [x, *(self.like(x.shape, x.element) for _ in range(2))]
        regions = ", ".join(
            f'{{ "stablehlo.return"({v.name}) : ({v.type}) -> () }}' for v in choices
        )
        index = self.source([], "i32", Distribution(-1, 3, 1))
        return self.foreign(f"stablehlo.case:({regions})", [index], [x])[0]

    def jax_loop(self, x: Value) -> Value:
        """It counts to a constant, or to a number that only the run knows."""
        counter, tag = "tensor<i32>", len(self.lines)
        first = self.op("arith.constant dense<0> : TYPE", [], "i32")
        end = self.op(f"arith.constant dense<{self.random.randint(0, 5)}> : TYPE", [], "i32")
        if self.chance(0.5) and not self.layer_weights:
            end = self.source([], "i32", Distribution(0, 4, 1))
        addend = self.like(x.shape, x.element)
        block = f"^bb0(%n{tag}: {counter}, %h{tag}: {x.type}):"
        regions = (
            f"({{ {block} %go = arith.cmpi slt, %n{tag}, {end.name} : {counter} "
            '"stablehlo.return"(%go) : (tensor<i1>) -> () }, '
            f"{{ {block} %one = arith.constant dense<1> : {counter} "
            f"%next = arith.addi %n{tag}, %one : {counter} "
            f"%sum = arith.addf %h{tag}, {addend.name} : {x.type} %y = math.sin %sum : {x.type} "
            f'"stablehlo.return"(%next, %y) : ({counter}, {x.type}) -> () }})'
        )
        return self.foreign(f"stablehlo.while:{regions}", [first, x], [first, x])[1]

    def join_nothing(self, x: Value) -> Value:
        """Through an empty tensor, or through a shape that is dynamic on paper."""
        if self.chance(0.5):
            loose = f"tensor<{'?x' * x.rank}{x.element}>"
            hidden = self.op(f"tensor.cast {x.name} : TYPE to {loose}", x.shape, x.element)
            parts = f"{hidden.name} : ({loose})"
        else:
            nothing = self.empty([0, *x.shape[1:]], x.element)
            parts = f"{nothing.name}, {x.name} : ({nothing.type}, {x.type})"
        return self.op(f"tensor.concat dim(0) {parts} -> TYPE", x.shape, x.element)

    def attention_op(self, x: Value) -> Value:
        q = self.scale(self.as_rank(x, 3), 0.5)
        heads, queries, features = q.shape
        keys = self.extent(heads * max(queries, features))
        operands = [q, *(self.source([heads, keys, features], x.element) for _ in range(2))]
        if self.chance(0.5):
            mask = self.source([heads, queries, keys], x.element)
            operands.append(self.mask(mask, MINUS_INFINITY[x.element], (2, 1)))
        into = self.empty(q.shape, x.element)
        text = f"tm_tensor.attention:<{{operandSegmentSizes = array<i32: {len(operands)}, 1>}}>"
        return self.foreign(text, [*operands, into], [into])[0]

    def add_from_f32(self, x: Value, body: str, *data: Distribution) -> Value:
        """Adds what `body` computes, in F32, from new tensors."""
        first, *others = (self.source(x.shape, "f32", numbers) for numbers in data)
        y = self.map(first, body, *((other, range(x.rank)) for other in others))
        return self.combine("addf", x, self.to_float(y, x.element))

    def doubles(self, x: Value) -> Value:
        """Cancels an offset so large that F32 would keep nothing."""
        name = self.random.choice(["addf", "subf", "mulf", "divf"])
        offset = 1 if self.narrows else 1e9
        body = (
            "%a = arith.extf %x0 : T to f64; %b = arith.extf %x1 : T to f64; "
            f"%c = arith.constant {offset:.1e} : f64; %y = arith.{name} %a, %b : f64; "
            "%u = arith.addf %y, %c : f64; %v = arith.subf %u, %c : f64; "
            "%r = arith.truncf %v : f64 to T"
        )
        return self.add_from_f32(x, body, spread(1), spread(0.25, 1))

    def rounding(self, x: Value) -> Value:
        """Magnifies what an explicit rounding loses."""
        kind, gain = self.random.choice(
            [("bf16", 256), ("f16", 2048), ("f8E4M3FN", 16), ("f8E5M2", 8), ("f8E4M3FNUZ", 16)]
        )
        body = (
            f"%n = arith.truncf %x0 : T to {kind}; %w = arith.extf %n : {kind} to T; "
            f"%c = arith.constant {gain}.0 : T; %d = arith.subf %x0, %w : T; "
            "%r = arith.mulf %d, %c : T"
        )
        return self.add_from_f32(x, body, spread(1))

    def complex_product(self, x: Value) -> Value:
        kind = "complex<f32>"
        body = (
            f"%a = complex.create %x0, %x1 : {kind}; %b = complex.create %x2, %x0 : {kind}; "
            f"%p = complex.mul %a, %b : {kind}; "
            f"%r = complex.{self.random.choice(['re', 'im', 'abs'])} %p : {kind}"
        )
        return self.add_from_f32(x, body, *3 * [spread(0.7)])

    def unsigned(self, x: Value) -> Value:
        """Through an unsigned type, and a check that always holds."""
        kind = f"u{x.element}"
        cast = "builtin.unrealized_conversion_cast"
        there = self.op(f"{cast} {x.name} : {x.type} to TYPE", x.shape, kind)
        back = self.op(f"{cast} {there.name} : {there.type} to TYPE", x.shape, x.element)
        body = (
            '%ok = arith.cmpi sgt, %x1, %x2 : T; cf.assert %ok, "order"; '
            "%r = arith.divui %x0, %x1 : T"
        )
        ranges = Distribution(1, 9, 1), Distribution(-9, 0, 1)
        return self.map(
            back, body, *((self.source(x.shape, x.element, r), range(x.rank)) for r in ranges)
        )
