"""Checks scans against NumPy. The floats are small integers, so their sums are exact."""

from collections.abc import Callable

import numpy as np
from models import Model, element, identity, tensor, torch_body

random = np.random.default_rng(1)


def draw(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    return random.integers(-4, 6, shape).astype(dtype)


def torch_scan(
    x: np.ndarray, dim: int, op: str, wanted: np.ndarray, starts: np.ndarray | None = None
) -> None:
    model = Model()
    last = wanted.take(-1, dim)
    kind = element(x)
    operands = [
        model.input(x),
        model.empty(x),
        model.empty(last) if starts is None else model.input(starts),
    ]
    inclusive = "true" if starts is None else "false"
    body = torch_body([kind, kind], f"%r = arith.{op} %a, %b : {kind}", kind)
    rest = f"<{{dimension = {dim} : i64, inclusive = {inclusive}}}> {body}"
    model.expect(model.generic("tm_tensor.scan", operands, rest, x, last), wanted, last)


def jax_scan(
    x: np.ndarray, dim: int, steps: str, neutral: str, reverse: bool
) -> tuple[Model, list[str]]:
    model = Model()
    kind, length = element(x), x.shape[dim]
    padding = [(length - 1) * (axis == dim) for axis in range(x.ndim)]
    low, high = ([0] * x.ndim, padding) if reverse else (padding, [0] * x.ndim)
    padded = np.pad(x, list(zip(low, high, strict=True)))
    model.lines.append(f"%neutral = arith.constant {neutral} : {kind}")
    indices = ", ".join(f"%i{axis}: index" for axis in range(x.ndim))
    (source,) = model.emit(
        f"""tensor.pad {model.input(x)} low{low} high{high} {{
        ^bb0({indices}): tensor.yield %neutral : {kind} }} : {tensor(x)} to {tensor(padded)}""",
        padded,
    )
    (start,) = model.emit(f"tensor.splat %neutral : {tensor(x)}", x)
    window = np.zeros(length, "float32")
    loops, own = identity(x.ndim + 1).split(" -> ")[0], [f"d{axis}" for axis in range(x.ndim)]
    slid = [f"{name} + d{x.ndim}" if name == own[dim] else name for name in own]
    maps = ", ".join(f"{loops} -> ({', '.join(read)})>" for read in (slid, [f"d{x.ndim}"], own))
    iterators = ", ".join(['"parallel"'] * x.ndim + ['"reduction"'])
    text = f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}
        ins({source}, {model.empty(window)} : {tensor(padded)}, {tensor(window)})
        outs({start} : {tensor(x)}) {{
      ^bb0(%b: {kind}, %unused: f32, %a: {kind}):
        {steps}
        linalg.yield %r : {kind}
      }} -> {tensor(x)}"""
    return model, model.emit(text, x)


def backwards(scan: Callable[..., np.ndarray], x: np.ndarray, dim: int) -> np.ndarray:
    return np.flip(scan(np.flip(x, dim), dim), dim)


# One block, several, several levels, and a line of one.
for shape, dim, dtype in [
    ((3, 7), 1, "int64"),
    ((2, 301, 3), 1, "int32"),
    ((1001, 5), 0, "float32"),
    ((40_003,), 0, "float32"),
    ((4, 1), 1, "float32"),
]:
    x = draw(shape, dtype)
    torch_scan(x, dim, "addf" if dtype == "float32" else "addi", x.cumsum(dim, dtype=dtype))

x = random.choice([-1, 1, 3], (2, 500))
torch_scan(x, 1, "muli", x.cumprod(1))

# In F16 the total would stop at 2,048.
x = np.ones(5000, "float16")
torch_scan(x, 0, "addf", x.cumsum(dtype="float32").astype("float16"))

x, starts = draw((5, 9), "int32"), draw((9,), "int32")
torch_scan(x, 0, "addi", np.vstack([starts, x[:-1]]).cumsum(0, dtype="int32"), starts)

# A difference is not associative.
x = draw((2, 300), "int32")
torch_scan(x, 1, "subi", np.subtract.accumulate(x, 1, dtype="int32"))

# As written, the windows would take 1.6 GB.
x = draw((20_000,), "int32")
model, results = jax_scan(x, 0, "%r = arith.addi %a, %b : i32", "0", reverse=False)
model.expect(results, x.cumsum(dtype="int32"))

x = random.standard_normal((700, 3), "float32")
x[100, 1] = np.nan
model, results = jax_scan(x, 0, "%r = arith.maximumf %a, %b : f32", "0xFF800000", reverse=True)
model.expect(results, backwards(np.maximum.accumulate, x, 0))

LOG_ADD_EXP = """
    %larger = arith.maximumf %a, %b : f32
    %gap = arith.subf %a, %b : f32
    %undefined = arith.cmpf une, %gap, %gap : f32
    %sum = arith.addf %a, %b : f32
    %size = math.absf %gap : f32
    %below = arith.negf %size : f32
    %ratio = math.exp %below : f32
    %extra = math.log1p %ratio : f32
    %total = arith.addf %larger, %extra : f32
    %r = arith.select %undefined, %sum, %total : f32"""
x = 100 * random.standard_normal((2, 600), "float32")
model, results = jax_scan(x, 1, LOG_ADD_EXP, "0xFF800000", reverse=False)
model.expect(results)
np.testing.assert_allclose(np.load("out0.npy"), np.logaddexp.accumulate(x, 1), rtol=1e-5)
