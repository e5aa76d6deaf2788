"""Runs the functions of types.mlir, and compares their results with NumPy's."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy import inf, nan
from running import run_package

sys.path.append(str(Path(__file__).parents[1] / "arithmetic/Inputs"))
from card import Array
from emulated import FORMATS

SOURCE = Path(sys.argv[1]).read_text()
MODEL = Path("model.mlir")
BF16, E4M3FN, E4M3FNUZ, _, E5M2, _ = FORMATS
RNG = np.random.default_rng(0)


def compile_entry(entry: str, *flags: str) -> subprocess.CompletedProcess[str]:
    command = ["tile-compile", str(MODEL), f"--entry={entry}", "--tiles=6", "-o=package", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run(inputs: Sequence[Array], *flags: str) -> subprocess.CompletedProcess[str]:
    return run_package("package", inputs, *flags)


def check_flags(entry: str) -> list[str]:
    return [f"--check={MODEL}", f"--entry={entry}"]


def expect(
    entry: str, inputs: Sequence[Array], results: Sequence[Array], *flags: str, rtol: float = 0
) -> None:
    print(entry, *flags, flush=True)
    compiled = compile_entry(entry, *flags)
    assert compiled.returncode == 0, compiled.stderr
    outputs = [f"--output=out{number}.npy" for number in range(len(results))]
    # --check fails on any NaN.
    has_nan = any(np.isnan(result).any() for result in results)
    check = [] if has_nan else [*check_flags(entry), f"--tolerance={rtol}"]
    ran = run(inputs, *outputs, *check)
    assert ran.returncode == 0, ran.stderr
    for number, result in enumerate(results):
        got = np.load(f"out{number}.npy")
        if rtol:
            np.testing.assert_allclose(got, result, rtol)
        else:
            np.testing.assert_array_equal(got, result)


def whole(*shape: int) -> Array:
    """Too long for F32, but their sums and products are exact in f64, in any order."""
    return RNG.integers(2**22, 2**23, shape) * 2.0**-10


def doubles() -> None:
    x, y = np.array([1e9, 1e15, -1e300, 0.1, 3]), np.array([1, 0.3, 1e290, 1e-12, 1e-9])
    expect("cancel", [x, y], [(x + y - x) * [0.1, 0.2, 0.3, 1e-30, 1e30]])
    # The squares of these errors overflow f64, and --check must still measure them.
    x, y = np.full(5, 1e200), np.full(5, 1e190)
    MODEL.write_text(SOURCE.replace("arith.subf %sum, %x", "arith.subf %sum, %y"))
    assert "error, 1.00e+00, is above" in run([x, y], *check_flags("cancel")).stderr
    MODEL.write_text(SOURCE)

    x = whole(3, 1001) + 2**30
    expect("reduce", [x], [x.sum(1), x.max(1)])
    a, b = whole(2, 7, 33), whole(2, 33, 5)
    expect("multiply", [a, b], [a @ b + 1])
    expect("multiply", [a, b], [a @ b + 1], "--precision=f32", rtol=1e-6)
    table, ids = RNG.normal(size=(50, 3)), RNG.integers(0, 50, 9, np.int32)
    expect("gather", [table, ids], [table[ids]])
    x = np.array([0.1, 1 + 2**-11 + 2**-40, 1e300, -1e300, 1e-40, -inf])
    expect("edges", [x], [x.astype("f4"), x.astype("f4"), np.abs(x).clip(0, 2).astype("f2")])

    # The squares of the first row overflow F32, and so does the sum of the second.
    x = np.array([[5e19, *[0] * 7], [3e38] * 8, RNG.normal(size=8)], "f4") * [[0.9], [1], [1]]
    x = x.astype("f4")
    expect("variance", [x], [x.astype("f8").var(1)], rtol=1e-6)

    assert "--precision=f32" in compile_entry("exponential").stderr
    x = RNG.normal(size=4)
    expect("exponential", [x], [np.exp(x)], "--precision=f32", rtol=1e-6)


def roundings() -> None:
    x = RNG.normal(0, 100, 37).astype("f4")
    rest = x - BF16.round(x)
    expect("split", [x], [rest, rest - E5M2.round(rest)])
    assert compile_entry("unrounded").returncode == 0
    assert "relative L2 error" in run([x], *check_flags("split")).stderr

    x, w = RNG.normal(size=(8, 16)).astype("f4"), RNG.integers(-7, 8, (16, 16)) / 8
    expect("quantized", [x, w], [E4M3FN.round(E4M3FN.round(x) @ w) @ w])

    a, b = BF16.round(RNG.normal(0, 100, (4, 8))), BF16.round(RNG.normal(size=(4, 8)))
    total, product = BF16.round(a + b), BF16.round(a * b)
    sums = BF16.round(BF16.round(a.sum(1)) - a[:, 0])
    expect("steps", [a.astype("f4"), b.astype("f4")], [total - a, product, total == a, sums])

    codes, others = RNG.integers(0, 90, (2, 5, 7), np.int8)
    x, y = E4M3FNUZ.decode(codes), (E4M3FNUZ.decode(others) * 1.01).astype("f4")
    y[0, 0], others[0, 0] = 1000, -128
    expect("bytes", [x, y], [x.T, codes, others, E4M3FNUZ.round(x * x)])


def casts() -> None:
    x = np.array([200.7, -1.5, -300, 1000, 3e9, -inf, nan, 0.3], "f4")
    least, most = -(2**31), 2**31 - 1
    torch = [
        [-56, -1, -44, -24, 0, 0, 0, 0],
        [200, -1, -300, 1000, least, least, least, 0],
        [0x75, 0x3C, 0x79, 0x7E, 0x7E, 0x7E, 0x7F, 0x2A],
        [0, 0, 0, 0, 0, 0, 0, 1],
    ]
    jax = [
        [127, -1, -128, 127, 127, -128, 0, 0],
        [200, -1, -300, 1000, most, least, 0, 0],
        [0x75, 0x3C, 0x79, 0x7F, 0x7F, 0x7F, 0x7F, 0x2A],
        [0, 0, 0, 0, 0, 0, 0, 0],
    ]
    expect("casts", [x], list(np.array(torch)))
    aliases, first, functions = SOURCE.partition("func.func")
    marks = "{mhlo.num_replicas = 1 : i32}"
    MODEL.write_text(f"{aliases}module attributes {marks} {{{first}{functions}}}")
    expect("casts", [x], list(np.array(jax)))


def divisions() -> None:
    a = np.array([1700000039, -1700000041, 2**62 + 1, 7, -7, 0])
    b = np.array([60, 60, 3, -2, -2, 5])
    seconds = np.array([1700000039, -1700000041, 2**31 - 1, 59, -1, 0], "i4")
    days = np.array([100001, 69999, 2057, 6, 7, 0], "i4")
    for flags in [], ["--precision=f32"], ["--precision=f16"]:
        expect("floor_divide", [a, b], [a // b], *flags)
        expect("divide_in_steps", [seconds, days], [seconds // 60, days // 7], *flags)


np.seterr(all="ignore")
for part in doubles, roundings, casts, divisions:
    MODEL.write_text(SOURCE)
    part()
