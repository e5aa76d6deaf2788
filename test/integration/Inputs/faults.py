"""Calls the functions of faults.mlir with data that is just fine, and with data that is not."""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy import inf, nan

Array = npt.NDArray[Any]

SOURCE = Path(sys.argv[1])
OVERFLOW = "F16 overflow"
rng = np.random.default_rng(0)
np.seterr(all="ignore")


class Function:
    """One function of the source, compiled."""

    def __init__(self, name: str, *options: str) -> None:
        self.name = name
        lines = SOURCE.read_text().splitlines()
        first = next(n for n, line in enumerate(lines) if f"@{name}(" in line)
        body = range(first, lines.index("}", first))
        # A fused body may be blamed on any of its lines.
        self.lines = [n + 1 for n in body if "// FAILS" in lines[n]] or [n + 1 for n in body]
        command = ["tile-compile", str(SOURCE), f"--entry={name}", "--tiles=6", *options]
        command += ["-o", "package", "--report=plan.json"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def call(self, inputs: tuple[Array, ...]) -> subprocess.CompletedProcess[str]:
        Path("result.npy").unlink(missing_ok=True)
        names = [f"in{number}.npy" for number in range(len(inputs))]
        for name, values in zip(names, inputs, strict=True):
            np.save(name, values)
        command = ["tile-run", "package", "--input", *names, "--output", "result.npy"]
        return subprocess.run([*command, "--report=run.json"], capture_output=True, text=True)

    def gives(self, expected: Array, *inputs: Array) -> None:
        done = self.call(inputs)
        assert done.returncode == 0, f"{self.name}: {done.stderr}"
        got = np.load("result.npy").astype("f8")
        np.testing.assert_allclose(got, expected, rtol=4e-3, atol=4e-3, err_msg=self.name)
        predicted = json.loads(Path("plan.json").read_text())["predicted_cycles"]
        assert json.loads(Path("run.json").read_text())["cycles"] == predicted, self.name

    def fails(self, cause: str, *inputs: Array) -> None:
        done = self.call(inputs)
        assert done.returncode == 1 and cause in done.stderr, f"{self.name}: {done.stderr}"
        assert any(f":{line}:" in done.stderr for line in self.lines), done.stderr
        assert not Path("result.npy").exists(), self.name


def changed(values: Array, index: Any, value: Any) -> Array:
    copy = values.copy()
    copy[index] = value
    return copy


def softmax(x: Array) -> Array:
    weights = np.exp(x - x.max(-1, keepdims=True))
    result: Array = weights / weights.sum(-1, keepdims=True)
    return result


def assertions() -> None:
    holds, x = np.ones((7, 13), bool), np.arange(4.0)
    function = Function("assertion")
    function.gives(x, holds, x)
    for index in (0, 0), (3, 5), (6, 12):
        function.fails("all must hold", changed(holds, index, False), x)

    Function("two_assertions").fails("the first", np.array([False]), np.array([False]))

    function, start = Function("in_loop"), np.array([1, -4, 5, -9, 7])
    function.gives(start, start)
    function.fails("it passed zero", changed(start, 4, -1))

    function, whole = Function("mid_in_branch"), np.arange(8).reshape(2, 4)
    every, yes, no = np.ones(4, bool), np.array(True), np.array(False)
    function.gives(whole, whole, ~every, no)
    function.gives(np.ones((2, 4)), whole + 1, every, yes)
    function.fails("all must hold", whole + 1, ~every, yes)
    function.fails("divided by zero", whole, every, yes)

    function, small = Function("product_in_branch"), np.arange(64, dtype="f2").reshape(8, 8) / 8
    function.gives(small @ small, small, yes)
    function.gives(small * 512, small * 512, no)
    function.fails("F16 overflow", small * 512, yes)


def products() -> None:
    a, b = rng.integers(-2, 3, (27, 100)) / 1, rng.integers(-2, 3, (100, 40)) / 1
    # Whole, in parts that only the reduction adds, with few rows for each tile, and transposed.
    for grid in "1x1x1", "1x1x4", "6x1x1", "1x3x2+swapped":
        function = Function("gemm", f"--grid={grid}")
        function.gives(a @ b, a, b)
        for row, column, terms in (0, 0, [0]), (26, 39, [99]), (13, 20, [20, 70]):
            factor = 300 / math.sqrt(len(terms))
            large = changed(a, (row, terms), factor), changed(b, (terms, column), factor)
            function.fails(OVERFLOW, *large)
        # Each operand is large only where the other is zero, so what is read ahead is too.
        left = changed(np.zeros_like(a), np.s_[:, 16:20], 60000)
        right = changed(np.full_like(b, 60000), np.s_[16:20], 0)
        function.gives(left @ right, left, right)
        function.gives(changed(a @ b, 5, nan), changed(a, (5, 50), nan), b)

    # 100 products of 240 * 240 overflow, though no operand can.
    function = Function("gemm", "--precision=fp8", "--fp8-scale=0", "--parameters=1")
    function.gives(a @ b, a, b)
    function.fails(OVERFLOW, np.full_like(a, 240), np.full_like(b, 240))

    function, one = Function("layers"), np.eye(16)
    function.gives(one * 60000, one * 300, one, one, one * 200, one)
    function.fails(OVERFLOW, one * 300, one, one, one * 300, one)


def kernels() -> None:
    x = rng.integers(-300, 300, (7, 13)) / 1
    function = Function("add")
    top, special = changed(x, (6, 12), 65504), changed(x, (0, np.s_[:3]), [inf, -inf, nan])
    function.gives(special + x, special, x)
    function.gives(top, top, changed(x * 0, (6, 12), 15.99))
    for sign in 1, -1:
        function.fails(OVERFLOW, sign * top, changed(x, (6, 12), sign * 16))

    row, turn = np.arange(24.0)[None], np.eye(24)[::-1]
    Function("add_between", "--grid=1x1x1", "--grid=1x1x1").gives(2 * row, row, turn)

    # The cube of such arguments is far beyond F16.
    function, bias = Function("bias_gelu"), np.full((1, 13), 30000.0)
    function.gives(x * 0, -np.abs(x) * 100, -bias)
    function.gives(np.abs(x) * 64 + bias, np.abs(x) * 64, bias)
    function.fails(OVERFLOW, changed(x, (6, 12), 40000), bias)

    function, ones = Function("layernorm"), np.ones((1, 16))
    signs = np.resize([1.0, -1.0], (16, 16))
    function.gives(signs * 60000, signs * 60000, ones * 60000, ones * 0)
    function.fails(OVERFLOW, signs, ones * 60000, changed(ones, (0, 14), 6000))

    function = Function("rms_norm")
    function.gives(signs * 60000, signs * 60000, ones * 60000)
    function.gives(changed(signs, 3, nan), changed(signs, (3, 5), nan), ones)
    function.fails(OVERFLOW, changed(signs, (15, 15), 100), ones * 60000)

    function, one = Function("gated"), np.eye(16)
    function.gives(changed(signs**2 * 255**2, 2, nan), changed(signs * 255, (2, 2), nan), one, one)
    function.fails(OVERFLOW, changed(signs, (15, 14), 256), one, one)
    function.fails(OVERFLOW, signs * 256, one, one * 256)

    function = Function("rotated")
    function.gives(signs * 60000, signs * 200, one, signs**2 * 300)
    for factor in 70000, inf:
        function.fails(OVERFLOW, signs, one, changed(signs, (15, 14), factor))

    scores = rng.integers(-100, -96, (16, 16)) / 1
    for name, operands in ("masked", (np.eye(16),)), ("masked_input", ()):
        function = Function(name)
        for hidden in -65504, -inf:
            mask = np.triu(np.full((16, 16), hidden), 1)
            function.gives(softmax(scores + mask), scores, *operands, mask)
        function.fails(OVERFLOW, -scores, *operands, changed(scores, (9, 9), 65504))


def maps() -> None:
    x = rng.integers(1, 200, (7, 13)) / 1
    function = Function("quotient")
    function.gives(changed(x * 0 + 1, (2, 2), inf), changed(x, (2, 2), inf), x)
    function.fails(OVERFLOW, x, changed(x, (6, 12), 0))

    function = Function("chain")
    function.gives(changed(x * x - x, (1, 1), inf), changed(x, (1, 1), -inf), x)
    function.fails(OVERFLOW, changed(x, (4, 0), 256), changed(x, (4, 0), -1))

    Function("elu").gives(np.where(x > 100, x - 100, np.expm1(x - 100)), x - 100)

    function = Function("narrowed")
    large = changed(x, (3, np.s_[:2]), [1e30, math.sqrt(65519)])
    function.gives(changed(large * large, (3, 0), inf), large)
    function.fails(OVERFLOW, changed(x, (6, 12), math.sqrt(65521)))


def conversions() -> None:
    """An overflow fails the call, whatever type the map's result has."""
    x, y = rng.integers(1, 40, (2, 7, 13)) / 1
    function = Function("widened")
    function.gives(np.log(x.sum(1)), x)
    function.fails(OVERFLOW, changed(x, 6, 6000))

    large = changed(x, (6, 12), 60000), changed(y, (6, 12), 2)
    for name, expected in ("to_integer", x * y), ("compared", x > 1), ("to_double", 2 * x * y):
        function = Function(name)
        function.gives(expected, x, y)
        function.fails(OVERFLOW, *large)
        function.fails(OVERFLOW, -large[0], large[1])
    Function("clamped_to_integer").gives(np.minimum(large[0] * large[1], 127), *large)

    function, fitting = Function("from_double"), changed(x, (0, np.s_[:2]), [65519.99999, -inf])
    function.gives(fitting, fitting)
    for value in 65520, -1e300:
        function.fails(OVERFLOW, changed(x, (6, 12), value))

    Function("rounded_input").gives(changed(x, 3, -inf), changed(x, 3, -1e9))

    # Only the product fits F16. A grid asks for a GEMM all the same.
    x, scales = rng.normal(size=(1, 1, 4, 40)), rng.normal(size=(1, 1, 4))
    sums = np.einsum("abwc,abw->abc", x, scales)[None]
    Function("pooled_product", "--precision=f16").gives(sums, x * 2.0**-50, scales * 2.0**50)
    Function("pooled_product", "--grid=1x1x1").gives(sums, x, scales)


def infinities() -> None:
    """An F16 GEMM would take an infinity for NaN."""
    a, b = np.ones((27, 100)), np.ones((100, 40))
    function = Function("gemm")
    for inputs in (changed(a, (26, 9), inf), b), (a, changed(b, (26, 9), -inf)):
        done = function.call(inputs)
        assert done.returncode == 1 and "at [26, 9] goes into an F16" in done.stderr, done.stderr

    x, one = rng.integers(1, 9, (16, 16)) / 1, np.eye(16)
    function = Function("product_of_logarithms")
    function.gives(changed(np.log(x), 2, nan), changed(x, (2, 5), -1), one)
    function.fails("an infinity on its way", changed(x, (15, 15), 0), one)

    function = Function("product_of_clamped")
    function.gives(changed(x, 2, 0), changed(x, 2, -inf), one)
    function.fails("an infinity on its way", changed(x, (15, 15), inf), one)

    function, at = Function("product_of_gathered"), np.arange(16)[:, None] // 2
    function.gives(x[at[:, 0]], changed(x, 8, inf), at, one)
    function.fails("an infinity on its way", changed(x, (7, 15), -inf), at, one)

    function, windows = Function("product_of_pooled"), rng.integers(1, 9, (16, 16, 3)) / 1
    function.gives(windows[..., :2].max(2), changed(windows, np.s_[..., 2], -inf), one)
    function.fails("an infinity on its way", changed(windows, (15, 15, 1), inf), one)

    function = Function("product_of_clamped_sum")
    function.gives(changed(2 * x, 2, 0), x, changed(x, 2, -inf), one)
    function.fails("an infinity on its way", x, changed(x, (15, 15), inf), one)

    function = Function("product_of_half")
    function.gives(changed(x, 2, inf), np.hstack([one, changed(x, 2, inf)]))
    function.fails("an infinity on its way", np.hstack([changed(one, (15, 15), inf), x]))
    Function("logarithms_in_branch").gives(x * 0, x * 0, np.array(False))


def indices() -> None:
    table, at = np.arange(10.0) * 3, np.array([-2, 7, 0, 3, 5])
    outside = "an index is outside dimension 0 of tensor<10xf32>"
    function = Function("shifted_index")
    function.gives(table[at + 2], table, at)
    for index in -3, 8, 2**32:
        function.fails(outside, table, changed(at, 3, index))

    function, leading = Function("leading_indices"), np.array([9, 0, 4, -1, 10])
    function.gives(table[leading[:3]], table, leading)
    assert "is not an index from 0 to 9" in function.call((table, changed(leading, 2, 10))).stderr

    function = Function("discarded_element")
    function.gives(np.where(at < 0, -1, table[at]), table, at)
    function.fails(outside, table, changed(at, 0, 10))

    function = Function("splat_table")
    function.gives(np.full(5, 2), abs(at))
    assert "is not an index from 0 to 9" in function.call((at,)).stderr

    function, yes, no = Function("slice_in_branch"), np.array(True), np.array(False)
    function.gives(table[5::2], table, np.array(5), yes)
    function.gives(np.zeros(3), table, np.array(6), no)
    for offset in -1, 6:
        function.fails("a slice reaches outside", table, np.array(offset), yes)

    function, x = Function("remainder"), rng.integers(1, 9, (7, 3))
    function.gives(100 % x, x * 0 + 100, x)
    function.fails("divided by zero", x, changed(x, (6, 2), 0))

    x, by = np.arange(12).reshape(3, 4), np.array([0, 1, 50, 0])
    Function("discarded_quotient").gives(np.where(by == 0, x, [0, 100, 2, 0]), x, by)

    steps = np.array([[14, 6, 30, 5], [70, 20, 9, 8], [7, 7, 7, 7]])
    function = Function("division_by_state")
    function.gives(np.array([0, 2, 7]), steps)
    function.fails("divided by zero", changed(steps, (1, 2), 1))
    Function("guarded_step").gives(np.array([2, 1000, 50]), np.diag([500, 0, 20, 0])[:3])
    function = Function("division_in_scan")
    columns = np.array([[2, 3, 1], [8, 3, 5], [12, 9, 10], [1, 18, 4]])
    function.gives(np.array([[2, 3, 1], [4, 1, 5], [3, 9, 2], [0, 2, 2]]), columns)
    function.fails("divided by zero", changed(columns, (2, 2), 4))

    function, held, at = (
        Function("division_in_scatter"),
        np.array([2, 0, 5, 0]),
        np.array([0, 2, 0]),
    )
    function.gives(np.array([3, 0, 4, 0]), held, np.array([14, 20, 21]), at)
    function.fails("divided by zero", held, np.array([1, 20, 21]), at)
    function, divisors = Function("division_in_sort"), np.array([30, 7, 11, 13, 50])
    function.gives(np.array([50, 11, 7, 13, 30]), divisors)
    function.fails("divided by zero", changed(divisors, 4, 0))

    # Its cycles depend on the data, which `gives` would take for a fault.
    function = Function("division_in_loop")
    assert function.call((x[1], by, no)).returncode == 0
    np.testing.assert_array_equal(np.load("result.npy"), x[1])
    function.fails("divided by zero", x[1], changed(by, 0, 1), yes)


for group in assertions, products, kernels, maps, conversions, infinities, indices:
    if len(sys.argv) == 2 or group.__name__ in sys.argv:
        group()
