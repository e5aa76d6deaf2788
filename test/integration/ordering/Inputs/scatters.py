"""Checks scatters against NumPy. The floats are small integers, so their sums are exact."""

from typing import Any

import numpy as np
from models import Model, element, jax_body, tensor, torch_body

random = np.random.default_rng(3)
UFUNCS = {"addf": np.add, "addi": np.add, "subf": np.subtract, "maximumf": np.maximum}


def draw(*shape: int, dtype: str = "float32") -> np.ndarray:
    return random.integers(1, 100, shape).astype(dtype)


def pick(low: int, high: int, *shape: int) -> np.ndarray:
    return random.integers(low, high, shape)


def updated(x: np.ndarray, where: Any, updates: np.ndarray, op: str | None) -> np.ndarray:
    """Without an op, the last update wins, as it does in NumPy."""
    result = x.copy()
    if op:
        UFUNCS[op].at(result, where, updates)
    else:
        result[where] = updates
    return result


def get_step(op: str | None, kind: str, held: str, update: str) -> str:
    if op:
        return f"%r = arith.{op} {held}, {update} : {kind}"
    return f"%r = arith.bitcast {update} : {kind} to {kind}"


def torch_scatter(
    x: np.ndarray, columns: list[np.ndarray | int], updates: np.ndarray, op: str | None, unit: bool
) -> tuple[Model, list[str]]:
    """Each column of indices is an array, or a dimension of the updates to count along."""
    model = Model()
    window = x.shape[len(columns) :]
    space = np.zeros(updates.shape[: updates.ndim - len(window)], "int64")
    parts = []
    for column in columns:
        if isinstance(column, int):
            whole = model.iota(space, column)
        else:
            added = [dim for dim in range(space.ndim) if column.shape[dim] != space.shape[dim]]
            given = model.input(column.squeeze(tuple(added)))
            (whole,) = model.emit(
                f"""linalg.broadcast ins({given} : {model.types[given]})
                    outs({model.empty(space)} : {tensor(space)}) dimensions = {added}""",
                space,
            )
        parts.append(model.reshape(whole, space.reshape(-1, 1)))
    vectors = np.zeros((space.size, len(columns)), "int64")
    (indices,) = model.generic("tensor.concat", parts, "<{dim = 1}>", vectors)
    windows = updates.reshape(space.size, *[1] * (len(columns) * unit), *window)
    kind = element(x)
    dims = ", ".join(map(str, range(len(columns))))
    body = torch_body([kind, kind], get_step(op, kind, "%b", "%a"), kind)
    operands = [model.reshape(model.input(updates), windows), indices, model.input(x)]
    rest = f"<{{dimension_map = array<i64: {dims}>, unique_indices = false}}> {body}"
    return model, model.generic("tm_tensor.scatter", operands, rest, x)


def index_put(x: np.ndarray, rows: np.ndarray, op: str | None) -> None:
    updates = draw(len(rows), *x.shape[1:], dtype=x.dtype.name)
    model, results = torch_scatter(x, [rows], updates, op, unit=True)
    model.expect(results, updated(x, rows, updates, op))


def jax_scatter(
    x: np.ndarray,
    indices: np.ndarray,
    updates: np.ndarray,
    numbers: str,
    op: str | None,
    wanted: np.ndarray,
    known: bool = False,
) -> None:
    model = Model()
    kind = element(x)
    given = model.constant(indices) if known else model.input(indices)
    body = jax_body([kind, kind], get_step(op, kind, "%a", "%b"), kind)
    rest = f"<{{scatter_dimension_numbers = #stablehlo.scatter<{numbers}>}}> {body}"
    operands = [model.input(x), given, model.input(updates)]
    model.expect(model.generic("stablehlo.scatter", operands, rest, x), wanted)


# In order; in one reduction; by the last match; and by sorting.
for slots, count, width in [(5, 1, (4,)), (5, 7, (2, 3)), (9, 500, (3,)), (6001, 6000, (2,))]:
    for op in ("addf", None):
        index_put(draw(slots, *width), pick(-slots, slots, count), op)
index_put(draw(9000, dtype="int64"), pick(0, 50, 4000), "addi")
index_put(draw(10, dtype="float16"), pick(0, 10, 30), "subf")

# torch.scatter, with fewer indices than rows and columns; and a cache.
for x, picked, op in [
    (draw(4, 6), pick(0, 6, 3, 2), None),
    (draw(3, 3000), pick(0, 3000, 3, 4000), "maximumf"),
]:
    updates = draw(*picked.shape)
    model, results = torch_scatter(x, [0, picked], updates, op, unit=False)
    model.expect(results, updated(x, (np.arange(3)[:, None], picked), updates, op))
for positions in [np.array([700]), pick(0, 1000, 20)]:
    cache, updates = draw(1, 4, 1000, 16), draw(1, 4, len(positions), 16)
    columns: list[np.ndarray | int] = [0, 1, positions.reshape(1, 1, -1, 1), 3]
    model, results = torch_scatter(cache, columns, updates, None, unit=True)
    model.expect(results, updated(cache, np.s_[:, :, positions], updates, None))

# Two computed indices, and a diagonal.
x, rows, cells, updates = draw(5, 4, 2), pick(0, 5, 30), pick(0, 4, 30), draw(30, 2)
model, results = torch_scatter(x, [rows, cells], updates, "addf", unit=True)
model.expect(results, updated(x, (rows, cells), updates, "addf"))
x, updates = draw(6, 7), draw(6)
model, results = torch_scatter(x, [0, 0], updates, None, unit=True)
model.expect(results, updated(x, (range(6), range(6)), updates, None))

for wrong, unit in [(5, True), (-6, True), (2**32, False), (-1, False)]:
    model, results = torch_scatter(draw(5), [np.array([1, wrong])], draw(2), None, unit)
    model.expect_failure(
        results, "index is out of range" if unit else "is not an index from 0 to 4"
    )

# StableHLO drops what lies outside.
ROWS = """update_window_dims = [1], inserted_window_dims = [0],
          scatter_dims_to_operand_dims = [0], index_vector_dim = 1"""
for slots, count in [(4, 8), (7000, 5000)]:
    x, rows, updates = draw(slots, 3), pick(-2, slots + 2, count), draw(count, 3)
    rows[0] = 2**32
    kept = (rows >= 0) & (rows < slots)
    jax_scatter(x, rows, updates, ROWS, "addf", updated(x, rows[kept], updates[kept], "addf"))

# Overlapping windows, whose own dimensions come first. Those that stick out are dropped whole.
x, starts, updates = draw(6, 8), pick(-1, 7, 2, 12), draw(2, 3, 12)
wanted = x.copy()
for (column, row), window in zip(starts.T, updates.transpose(2, 0, 1), strict=True):
    if 0 <= row <= 4 and 0 <= column <= 5:
        wanted[row : row + 2, column : column + 3] = window
numbers = "update_window_dims = [0, 1], scatter_dims_to_operand_dims = [1, 0]"
jax_scatter(x, starts.astype("int32"), updates, numbers, None, wanted)

x, picked, updates = draw(10, 3), pick(0, 10, 7, 3, 1), draw(7, 3)
numbers = """inserted_window_dims = [0], input_batching_dims = [1], index_vector_dim = 2,
             scatter_indices_batching_dims = [1], scatter_dims_to_operand_dims = [0]"""
jax_scatter(
    x, picked, updates, numbers, "subf", updated(x, (picked[..., 0], range(3)), updates, "subf")
)

# Known indices, with a window that is narrower than the rows.
for rows in map(np.array, [[3], [1, 4, 7], [6, 4, 2], [5, 0, 5]]):
    x, updates = draw(9, 5), draw(len(rows), 4)
    wanted = updated(x, np.s_[rows, :4], updates, "addf")
    jax_scatter(x, rows[:, None], updates, ROWS, "addf", wanted, known=True)

# x.at[...] has index vectors without entries.
for x, numbers in [(draw(2, 3), "update_window_dims = [0, 1]"), (draw(), "")]:
    jax_scatter(x, np.zeros(0, "int32"), x, numbers, "addf", np.array(x + x))

# Several tensors, under a body for which the order matters.
DIGITS = """
    %shifted = arith.addi %a, %a : i32
    %r = arith.addi %shifted, %c : i32
    %s = arith.addf %b, %d : f32"""
model = Model()
codes, sums, rows = draw(6, 2, dtype="int32"), draw(6, 2), pick(0, 6, 70)
digits, terms = draw(70, 2, dtype="int32"), draw(70, 2)
wanted = codes.copy()
for row, digit in zip(rows, digits, strict=True):
    wanted[row] = 2 * wanted[row] + digit
body = jax_body(["i32", "f32"] * 2, DIGITS, "i32", "f32")
rest = f"<{{scatter_dimension_numbers = #stablehlo.scatter<{ROWS}>}}> {body}"
operands = list(map(model.input, [codes, sums, rows, digits, terms]))
results = model.generic("stablehlo.scatter", operands, rest, codes, sums)
model.expect(results, wanted, updated(sums, rows, terms, "addf"))

model = Model()
x, picked, updates = draw(3, 6), np.array([[4], [1]]), draw(2, 3)
operands = [model.input(updates), model.input(x), model.input(picked)]
results = model.generic("tensor.scatter", operands, "<{scatter_dims = array<i64: 1>, unique}>", x)
model.expect(results, updated(x, np.s_[:, [4, 1]], updates.T, None))

# The gradient of a maximum over windows that overlap, and that leave a row out.
model = Model()
x, updates = draw(8, 5) % 4, draw(3, 4)
wanted = np.zeros_like(x)
for (row, column), update in np.ndenumerate(updates):
    place = np.s_[2 * row : 2 * row + 3, column : column + 2]
    wanted[place][np.unravel_index(x[place].argmax(), (3, 2))] += update
keeps = jax_body(["f32"] * 2, "%r = arith.cmpf oge, %a, %b : f32", "i1")
adds = jax_body(["f32"] * 2, get_step("addf", "f32", "%a", "%b"), "f32")
rest = f"""<{{window_dimensions = array<i64: 3, 2>, window_strides = array<i64: 2, 1>}}>
           {keeps[:-1]}, {adds[1:]}"""
operands = [model.input(x), model.input(updates), model.constant(np.zeros((), "float32"))]
model.expect(model.generic("stablehlo.select_and_scatter", operands, rest, x), wanted)
