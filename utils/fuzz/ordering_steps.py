"""The steps of a random model that scan, scatter or sort, as PyTorch and JAX write them."""

import math

from linalg_writer import FLOATS, Distribution, Value, join
from random_inputs import EXACT
from window_steps import WindowSteps


class OrderingSteps(WindowSteps):
    def foreign(self, text: str, operands: list[Value], results: list[Value]) -> list[Value]:
        """An op in generic form. `text` is its name, a colon, and what follows its operands."""
        name, _, rest = text.partition(":")
        tag = f"%{len(self.lines)}"
        self.lines.append(
            f'{tag}:{len(results)} = "{name}"({join(v.name for v in operands)}) {rest}'
            f" : ({join(v.type for v in operands)}) -> ({join(v.type for v in results)})"
        )
        return [Value(f"{tag}#{n}", v.shape, v.element) for n, v in enumerate(results)]

    @staticmethod
    def combiner(name: str, element: str) -> str:
        """A region of tm_tensor that combines %a and %b with an arith op, or else gives %a."""
        step = f"%r = arith.{name} %a, %b : {element} " * bool(name)
        end = f'"tm_tensor.yield"({"%r" if name else "%a"}) : ({element}) -> ()'
        return f"({{ ^bb0(%a: {element}, %b: {element}): {step}{end} }})"

    def scan(self, x: Value) -> Value:
        axis, floats = self.axis(x), x.element in FLOATS
        name = self.random.choice(["addf", "maximumf"] if floats else ["addi", "muli", "maxsi"])
        totals = self.filled([n for d, n in enumerate(x.shape) if d != axis], x.element)
        into = self.filled(x.shape, x.element)
        attributes = f"dimension = {axis}, inclusive = true, operandSegmentSizes = array<i32: 1, 2>"
        text = f"tm_tensor.scan:<{{{attributes}}}> {self.combiner(name, x.element)}"
        y = self.foreign(text, [x, into, totals], [into, totals])[0]
        if name == "addf":
            y = self.map(self.scale(y, x.shape[axis] ** -0.5), "%r = math.asinh %x0 : T")
        return y

    def torch_scatter(self, x: Value) -> Value:
        """Of single elements, with repeated indices. The last to come wins, or all are added."""
        count, floats = self.extent(), x.element in FLOATS
        name = self.random.choice(["", "addf", "maximumf"] if floats else ["", "addi", "minsi"])
        if name == "addf":
            count = min(count, 4 * x.size)
        columns = [self.source([count, 1], "i64", Distribution(0, n - 1, 1)) for n in x.shape]
        parts = f"{join(v.name for v in columns)} : ({join(v.type for v in columns)})"
        indices = self.op(f"tensor.concat dim(1) {parts} -> TYPE", [count, x.rank], "i64")
        attributes = (
            f"dimension_map = array<i64: {join(range(x.rank))}>, unique_indices = false, "
            "operandSegmentSizes = array<i32: 2, 1>"
        )
        text = f"tm_tensor.scatter:<{{{attributes}}}> {self.combiner(name, x.element)}"
        return self.foreign(text, [self.source([count], x.element), indices, x], [x])[0]

    def jax_scatter(self, x: Value) -> Value:
        """Of whole slices. Those whose index is out of range are dropped."""
        axis = self.axis(x)
        count = min(self.extent(x.size // x.shape[axis]), 4 * x.shape[axis])
        indices = self.source([count, 1], "i32", Distribution(-1, x.shape[axis], 1))
        updates = self.source([*x.shape[:axis], count, *x.shape[axis + 1 :]], x.element)
        numbers = (
            f"update_window_dims = {[d for d in range(x.rank) if d != axis]}, "
            f"inserted_window_dims = [{axis}], scatter_dims_to_operand_dims = [{axis}], "
            "index_vector_dim = 1"
        )
        one = f"tensor<{x.element}>"
        name = "addf" if x.element in FLOATS else "addi"
        region = (
            f"({{ ^bb0(%a: {one}, %b: {one}): %r = arith.{name} %a, %b : {one} "
            f'"stablehlo.return"(%r) : ({one}) -> () }})'
        )
        attributes = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
        text = f"stablehlo.scatter:<{{{attributes}}}> {region}"
        return self.foreign(text, [x, indices, updates], [x])[0]

    def sort(self, x: Value) -> Value:
        """By keys with many ties, or by `x` itself. Perhaps only the first few are kept."""
        axis = self.axis(x)
        tensors = [self.source(x.shape, self.floats[0], EXACT), x][self.chance(0.4) :]
        key = tensors[0].element
        tests = ["cmpf oge", "cmpf ole"] if key in FLOATS else ["cmpi sge", "cmpi sle"]
        block = join(f"%{side}{n}: {v.element}" for n, v in enumerate(tensors) for side in "ab")
        region = (
            f"({{ ^bb0({block}): %r = arith.{self.random.choice(tests)}, %a0, %b0 : {key} "
            '"tm_tensor.yield"(%r) : (i1) -> () })'
        )
        attributes = f"dimension = {axis}, operandSegmentSizes = array<i32: 0, {len(tensors)}>"
        y = self.foreign(f"tm_tensor.sort:<{{{attributes}}}> {region}", tensors, tensors)[-1]
        sizes = list(y.shape)
        if self.chance(0.5):
            sizes[axis] = self.random.randint(1, math.isqrt(sizes[axis]))
        window = f"{[0] * y.rank} {sizes} {[1] * y.rank}"
        return self.op(
            f"tensor.extract_slice {y.name}{window} : {y.type} to TYPE", sizes, y.element
        )
