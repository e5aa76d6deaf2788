"""Runs the functions of control-flow.mlir, and compares them with NumPy."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from running import run_package

MODEL = sys.argv[1]
rng = np.random.default_rng(0)


def compile_entry(entry, *flags, tiles=8):
    command = ["tile-compile", MODEL, "--entry", entry, f"--tiles={tiles}", "-o", entry, *flags]
    subprocess.run([*command, "--report=compiled.json"], check=True, capture_output=True)
    return json.loads(Path("compiled.json").read_text())


def run(entry, inputs, *flags):
    return run_package(entry, inputs, "--report=report.json", *flags)


def read_report():
    return json.loads(Path("report.json").read_text())


def expect(entry, inputs, *results, tolerance=0):
    files = [f"out{number}.npy" for number in range(len(results))]
    check = ["--check", MODEL, "--entry", entry]
    done = run(entry, inputs, *check, "--output", *files)
    assert done.returncode == 0, done.stderr
    for file, result in zip(files, results, strict=True):
        assert np.load(file).shape == np.shape(result), entry
        np.testing.assert_allclose(np.load(file), result, rtol=0, atol=tolerance, err_msg=entry)


def expect_error(entry, inputs, message):
    done = run(entry, inputs)
    assert done.returncode == 1, done.stderr
    assert message in done.stderr, done.stderr


def numbers(*values):
    return [np.int32(value) for value in values]


def count_steps(n):
    return 0 if n == 1 else 1 + count_steps(3 * n + 1 if n % 2 else n // 2)


x, weights = rng.standard_normal((4, 8), "f4"), rng.standard_normal((40, 8, 8), "f4") / 2.5
h, outputs = x, np.zeros((40, 4, 8))
for layer in reversed(range(40)):
    h = outputs[layer] = np.tanh(h.astype("f8") @ weights[layer])
assert len(compile_entry("reversed_scan")["grids"]) == 1
expect("reversed_scan", [weights, x], h, outputs, tolerance=1e-4)

h = start = np.array([0, 1, -5, 77], "i4")
for counter in range(-7, 2000, 3):
    h = (h ^ counter) + start
compile_entry("long_count")
expect("long_count", [start], h)

for tiles in 1, 7, 1472:
    compiled = compile_entry("halve", tiles=tiles)
    assert "one trip" in compiled["notes"][-1]
    for trips in 0, 9, 1:
        h = np.full((4, 8), 2.0**trips / 32, "f4")
        expect("halve", [h], h / 2**trips, trips)
    assert read_report()["cycles"] == compiled["predicted_cycles"]
    assert "timed for one trip" in run("halve", [], "--timing-only").stderr
    assert read_report()["cycles"] == compiled["predicted_cycles"]

# The last of 47 tiles reaches the host through a tile beyond them.
for tiles in 5, 47:
    Path("mapping.json").write_text(str(list(reversed(range(tiles)))))
    compile_entry("halve", "--tile-mapping=mapping.json", "--save-plan=plan.json", tiles=tiles)
    compile_entry("halve", "--plan=plan.json", tiles=tiles)
    expect("halve", [np.ones((4, 8), "f4")], np.full((4, 8), 1 / 32), 5)

compile_entry("nested")
for count in 0, 1, 8:
    steps = [count_steps(count_steps(n) + 1) for n in range(1, count)]
    expect("nested", numbers(count), sum(steps))

compile_entry("endless")
expect_error("endless", numbers(0), "the loop has not ended after 10000 trips")
compile_entry("endless", "--max-trips=111")
expect("endless", numbers(27), 111)
expect_error("endless", numbers(54), "the loop has not ended after 111 trips")

compile_entry("switch")
expect("switch", numbers(0, 17, 5), 3)
for choice in 2, 3, -1:
    expect("switch", numbers(choice, 17, 0), 17)
expect_error("switch", numbers(0, 17, 0), "by zero")
expect_error("switch", numbers(1, 17, 5), "branch 1")

none = np.zeros((0, 8), "f4")
compile_entry("empty")
expect("empty", [none, x], none, x, np.ones((4, 8)))
compile_entry("all_empty")
expect("all_empty", [none], none)
assert run("all_empty", [], "--random-inputs").returncode == 0

compile_entry("roll")
expect("roll", [x], np.roll(x, -3, axis=1))


def attend(bias):
    weights = np.exp(q.astype("f8") @ k.swapaxes(1, 2) / np.sqrt(8) + bias)
    return weights @ v / np.maximum(weights.sum(axis=2, keepdims=True), 1e-300)


q, k, v = (rng.standard_normal((2, rows, 8), "f4") for rows in (4, 12, 12))
shown, bias = rng.random((2, 4, 12)) < 0.6, rng.standard_normal((1, 4, 12), "f4")
shown[1, 2], bias[0, 3] = False, -np.inf
results = attend(0), attend(np.where(shown, 0, -np.inf)), attend(bias)
for flags, tolerance in ([], 1e-5), (["--precision=f16"], 1e-2):
    compile_entry("attention", *flags)
    expect("attention", [q, k, v, shown, bias], *results, tolerance=tolerance)
