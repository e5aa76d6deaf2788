"""Runs the functions of corners.mlir, and compares them with NumPy."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy import inf, nan
from running import run_package

MODEL = sys.argv[1]
rng = np.random.default_rng(0)


def array(dtype, *values):
    return np.array(values, dtype)


def run(entry, inputs, *flags, precision=()):
    compiling = ["tile-compile", MODEL, "--entry", entry, "--tiles=8", "-o", "package", *precision]
    printed = subprocess.check_output(compiling, stderr=subprocess.STDOUT, text=True)
    assert ("f64 is computed in F32" in printed) == ("--precision=f32" in precision)
    return run_package("package", inputs, "--report=report.json", *flags)


def expect(entry, inputs, results, *flags, tolerance=0, precision=()):
    files = [f"out{number}.npy" for number in range(len(results))]
    done = run(entry, inputs, *flags, "--output", *files, precision=precision)
    assert done.returncode == 0, done.stderr
    for file, result in zip(files, results, strict=True):
        got = np.load(file).astype("f8")
        np.testing.assert_allclose(got, result, rtol=0, atol=tolerance, err_msg=entry)


x, start = rng.standard_normal((4, 100), "f4"), array("f4", nan, nan, 9, -9)
x[0], x[1, ::2], x[3] = nan, nan, nan
top = np.fmax.reduce(x, axis=1)
results = np.fmax(top, start), np.fmax(top, -inf), np.fmax(start, -inf), np.fmin(start, inf)
expect("skip_nan", [x, start], results)

x, y, n = array("f2", 300, -1, 2, 3), array("f2", -60000, 0, 0, 1), [2049, 2**24 + 1, 2**24, -3]
results = [30000, 1, 4, 10], [inf, -inf, inf, inf], [-1, -1, 1, -1]
expect("half_range", [x, y, array("i4", *n)], results)
lowest = [[0, 1, 1, 1], [np.finfo("f8").min] * 4]
expect("lowest_double", [array("f8", -inf, -1e308, 0, 1)], lowest)
expect("lowest_double", [array("f8", -inf, -3e38, 0, 1)], lowest, precision=["--precision=f32"])
expect("unsigned_loop", [array("i4", 0, 1, 2, 3)], [[700, 701, 702, 703]])

inputs = array("f4", -1, 0.25, 1, 2), array("i4", -8, 5, 6, 400)
check = "--check", MODEL, "--entry", "clamp_and_rescale"
expect("clamp_and_rescale", inputs, [[0, 0.25, 1, 1], [-2, 1, 2, 100]], *check)

table = rng.standard_normal((3, 256), "f4")
pairs, codes = array("i4", [0, 255], [2, 49], [1, 3], [2, 0]), array("u1", 200, 255, 0, 128)
maybe = array("i4", -100, -1, 7, -100)
result = np.where(maybe < 0, table[pairs[:, 0], pairs[:, 1]] + table[0, codes], table[1, maybe])
expect("indices", [table, pairs, codes.view("i1"), maybe], [result])

table, ids = rng.standard_normal((10, 64), "f4"), rng.integers(0, 10, 200, "i4")
expect("scan", [table, ids], [table[ids].cumsum(axis=0)[::-1]])
# Rewriting the whole result in each step would take several times as long.
assert json.loads(Path("report.json").read_text())["cycles"] < 200 * 10_000
ids[150] = 10
assert "10 at [150] is not an index from 0 to 9" in run("scan", [table, ids]).stderr

x = np.arange(16, dtype="f4")
expect("overlap", [x, array("f4", -1, -2)], [[*[-1] * 8, -2, *x[9:]]])

a, b, c = (rng.standard_normal((3, width)).astype("f2") for width in (1, 5, 1))
expect("many_parts", [a, b, c], [np.hstack([a, b, c, c, b, a, b, a, c, a, b, c])])

# Early queries see only padding, or only the keys that a linear bias favours least.
scores, visible = rng.standard_normal((64, 64)).astype("f2"), np.tri(64, dtype=bool)
for bias in np.where(np.arange(64) < 5, -1e5, 0), 4.1 * np.arange(64):
    both = np.where(visible, scores, -inf).astype("f4") + bias.astype("f4")
    weights = np.exp(both - both.max(axis=1, keepdims=True))
    result = weights / weights.sum(axis=1, keepdims=True)
    expect("two_masks", [scores, visible, bias.astype("f4")], [result], tolerance=2e-3)

for value in nan, inf:
    mask = np.where(np.arange(64) == 2, value, 0).astype("f2")
    expect("key_mask", [scores, mask], [np.full((64, 64), nan)])

a, b = array("f2", 60000, 2048, 1, 0), array("f2", 5504, 1, 1, 0)
total = a.astype("f4") + b
results = total, total, [65504, 2048, 2, 0], [4096] * 4
expect("wide_sums", [a[:, None], b, np.ones((4, 4096), "f2")], results)
x = np.diag(np.tile(array("f4", 300, 3), 8))
expect("rounded_result", [x / 2], [(x * x / 4).astype("f2")])
assert "F16 overflow" in run("rounded_result", [x]).stderr

x, weights = np.eye(16, dtype="f4"), rng.standard_normal((4, 16, 16), "f4") / 4
rounded = weights.astype("f2").astype("f8")
expect("rounded_layers", [x, *weights], [np.linalg.multi_dot(rounded)], tolerance=1e-6)
expect("rounded_loop", [x, weights], [np.linalg.multi_dot(rounded)], tolerance=1e-6)
expect("rounded_slices", [x, weights], [np.linalg.multi_dot(rounded[1:])], tolerance=1e-6)

# An overflow must show, rather than saturate into a likely number.
assert "F16 overflow" in run("large_operand", [x], precision=["--precision=f16"]).stderr

expect("parity", [array("f4", 2, 4), array("i4", 2, 7, -1, 0)], [[-inf, 0.5, 0.25, 0.25, 0.5]])

inputs = array("f4", 8, 8, 0, 9), array("?", 1, 0, 0, 1)
expect("masked_gelu", inputs, [[8, 0, 0, 9]], precision=["--precision=f16"])
expect("guarded_gelu", [array("f2", nan, 8, 0, -9)], [[0, 8, 0, 0]])
expect("constant_bits", [np.zeros(4, "f2")], [np.full(4, 1.5, "f4").view("i4")])

a, b = np.arange(6, dtype="f4").reshape(2, 3), np.arange(12, dtype="f4").reshape(3, 4)
expect("transposed_result", [a, b], [(a @ b).T])

# Ten tenths make 1 only once their sum is rounded to F16.
x = np.repeat(array("f2", 0.1, 0.05, 0.2, 0.1)[:, None], 10, axis=1)
expect("compared_sum", [x], [[1, 0, 0, 1], [0, 1, 0, 0]])

x = rng.standard_normal((4, 8), "f4")
x[:, 4:] = 1e6
expect("rounded_part", [x], [x[:, :4].astype("f2")])

a, b = rng.standard_normal((2, 16, 16), "f4")
products = (a[:, :, None] * b).astype("f2")
expect("rounded_products", [a, b], [products.sum(axis=1, dtype="f8")], tolerance=1e-5)
