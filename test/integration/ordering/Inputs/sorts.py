"""Checks sorts and top-k against NumPy's stable sorts, on data with many ties."""

import numpy as np
from models import Model, element, jax_body, torch_body

random = np.random.default_rng(2)


def draw(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    if dtype.startswith("int"):
        limits = np.iinfo(dtype)
        return random.choice(np.array([limits.min, limits.max, *range(-40, 40)], dtype), shape)
    special = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]
    return random.choice(np.array([*special, *random.standard_normal(60)], dtype), shape)


def argsort(x: np.ndarray, dim: int, descending: bool) -> np.ndarray:
    """NaN is the greatest, as in PyTorch."""
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return np.argsort(-ranks if descending else ranks, dim, kind="stable")


def torch_sort(x: np.ndarray, dim: int, comparison: str, count: int | None = None) -> None:
    model = Model()
    kind = element(x)
    keys = x.view("uint8") if " u" in comparison else x
    order = argsort(keys, dim, descending=comparison.endswith("ge"))
    body = torch_body([kind, kind, "i64", "i64"], f"%r = arith.{comparison}, %a, %b : {kind}", "i1")
    operands = [model.input(x), model.iota(order, dim)]
    results = model.generic("tm_tensor.sort", operands, f"<{{dimension = {dim}}}> {body}", x, order)
    order = order.take(range(count or x.shape[dim]), dim)
    wanted = [np.take_along_axis(x, order, dim), order]
    results = [model.front(*pair) for pair in zip(results, wanted, strict=True)]
    model.expect(results, *wanted)
    if x.size < 200:
        model.expect(results[1:], order)


# By ranks.
torch_sort(draw((3, 17, 2), "float32"), 1, "cmpf ole")
torch_sort(draw((33, 3), "float16"), 0, "cmpf oge")
torch_sort(draw((2, 40), "float64"), 1, "cmpf oge", 5)
torch_sort(draw((50,), "int64"), 0, "cmpi sge")
torch_sort(draw((50,), "int8"), 0, "cmpi ule")
torch_sort(draw((5, 1), "int32"), 1, "cmpi sle")
# By a network, of one word, of two and of two tensors.
torch_sort(draw((4096,), "float16"), 0, "cmpf ole")
torch_sort(draw((40, 500), "float32"), 1, "cmpf oge")
torch_sort(draw((4000,), "int64"), 0, "cmpi sle")
# By the minima of blocks.
torch_sort(draw((20_011,), "float32"), 0, "cmpf oge", 50)
torch_sort(random.standard_normal((3001, 3), "float32"), 0, "cmpf ole", 9)
torch_sort(np.arange(5000, dtype="int32"), 0, "cmpi sge", 20)
# One minimum after another.
torch_sort(draw((2, 3000), "float16"), 1, "cmpf oge", 1)
torch_sort(draw((400, 64), "int32"), 1, "cmpi sle", 7)

# kthvalue is the only source of this op.
model = Model()
x = random.integers(0, 9, (20, 3)).astype("float32")
order = np.argsort(x, 0, kind="stable")[:4].astype("int32")
least = np.take_along_axis(x, order, 0)
operands = [model.input(x), model.empty(least), model.empty(order)]
rest = "<{dimension = 0}> " + torch_body(["f32"] * 2, "%r = arith.cmpf olt, %a, %b : f32", "i1")
model.expect(model.generic("tm_tensor.topk", operands, rest, least, order), least, order)

# JAX compares the bits of floats, which puts -0 first. The other operand only follows.
TOTAL_ORDER = " ".join(
    f"""%bits_{x} = arith.bitcast %{x} : f32 to i32
        %sign_{x} = arith.cmpi slt, %bits_{x}, %zero : i32
        %flipped_{x} = arith.xori %bits_{x}, %largest : i32
        %key_{x} = arith.select %sign_{x}, %flipped_{x}, %bits_{x} : i32"""
    for x in "ab"
)
model = Model()
model.lines += ["%zero = arith.constant 0 : i32", "%largest = arith.constant 0x7FFFFFFF : i32"]
x = random.choice(np.array([-np.inf, -2, -0.0, 0.0, 1, np.nan], "float32"), (4, 30))
flags = random.random(x.shape) < 0.5
order = np.lexsort([~np.signbit(x), x])
steps = TOTAL_ORDER + " %r = arith.cmpi sgt, %key_b, %key_a : i32"
body = jax_body(["f32", "f32", "i1", "i1"], steps, "i1")
results = model.generic("stablehlo.sort", [model.input(x), model.input(flags)], body, x, flags)
model.expect(results, *(np.take_along_axis(each, order, 1) for each in (x, flags)))

TWO_KEYS = """
    %less = arith.cmpi slt, %a, %b : i32
    %same = arith.cmpi eq, %a, %b : i32
    %next = arith.cmpi slt, %c, %d : i8
    %tied = arith.andi %same, %next : i1
    %r = arith.ori %less, %tied : i1"""
for shape in [(2, 25), (3500,)]:
    model = Model()
    columns = [draw(shape, "int32"), draw(shape, "int8"), random.standard_normal(shape, "float32")]
    order = np.lexsort(columns[1::-1])
    body = jax_body(["i32", "i32", "i8", "i8", "f32", "f32"], TWO_KEYS, "i1")
    results = model.generic("stablehlo.sort", list(map(model.input, columns)), body, *columns)
    model.expect(results, *(np.take_along_axis(column, order, -1) for column in columns))
