"""Compiles small functions of mid ops, runs them, and compares them with NumPy."""

import re
import subprocess
from pathlib import Path

import numpy as np
from numpy import inf, nan

TYPES = {"float16": "f16", "float32": "f32", "int32": "i32"}
rng = np.random.default_rng(0)


def get_pipeline():
    """The passes of tile-compile that follow the import."""
    command = ["tile-opt", "--linalg-to-c600-pipeline=tiles=4", "--dump-pass-pipeline"]
    dump = subprocess.run(command, input="", capture_output=True, text=True, check=False).stderr
    passes = re.sub(r"\s*\n\s*", "", dump[dump.index("builtin.module(") : dump.index("\n)") + 2])
    return re.sub(r"convert-linalg-to-mid\{.*?\},", "", passes)


PIPELINE = get_pipeline()


def get_type(values):
    return f"tensor<{'x'.join(map(str, values.shape))}x{TYPES[values.dtype.name]}>"


def run(body, like, *inputs, uses="", grid=None):
    """Argument n is %n of type !tn. The body gives %y of type !y, which is that of `like`."""
    text = f"!y = {get_type(like)}\n"
    text += "".join(f"!t{n} = {get_type(values)}\n" for n, values in enumerate(inputs))
    arguments = ", ".join(f"%{n}: !t{n}" for n in range(len(inputs)))
    text += f"func.func @main({arguments}) -> !y {{\n{body}\nreturn %y : !y\n}}"
    passes = PIPELINE.replace("grids{", f"grids{{grids={grid} ") if grid else PIPELINE
    command = ["tile-opt", f"--pass-pipeline={passes}"]
    compiled = subprocess.check_output(command, input=text, text=True)
    subprocess.run(
        ["tile-translate", "--c600-to-package", "-o=package"], input=compiled, text=True, check=True
    )
    files = [f"in{n}.npy" for n in range(len(inputs))]
    for file, values in zip(files, inputs, strict=True):
        np.save(file, values)
    subprocess.check_output(
        ["tile-run", "package", "--input", *files, "--output=y.npy", "--report=report.json"]
    )
    assert uses in Path("report.json").read_text(), uses
    return np.load("y.npy").astype("f8")


def expect(actual, wanted, absolute=0.0, relative=0.0):
    np.testing.assert_allclose(actual, wanted, rtol=relative, atol=absolute)


def normal(*shape, spread=1.0, centre=0.0):
    return (centre + spread * rng.standard_normal(shape)).astype("f2")


def gelu(x):
    return x / 2 * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3)))


def check_gelu():
    x = np.arange(2**16, dtype="u2").view("f2")
    x = x[np.isfinite(x)]
    expect(run("%y = mid.gelu %0 : !t0 -> !y", x, x), gelu(x.astype("f8")), absolute=0.0021)


def check_fp8_gelu():
    """Through a product with a multiple of the identity, at scales on both sides of 7."""
    for scale in -4, 7, 9:
        x, bias = normal(5, 32, spread=2.0 ** (scale + 4)), normal(1, 32)
        x[0, :2] = 40000, 65504
        weights = np.eye(32, dtype="f2") * np.float16(2.0 ** (scale - 10))
        body = f"""%h = mid.gelu %0, %1 : !t0, !t1 -> !t0
                   %y = mid.gemm %h, %2 fp8_scale {scale} : !t0, !t2 -> !y"""
        y = run(body, x, x, bias, weights, uses="bias_gelu_f8") / 2.0 ** (scale - 10)
        wanted = np.minimum(gelu(x.astype("f8") + bias), 240 * 2.0**scale)
        expect(y, wanted, absolute=0.003 + 2.0 ** (scale - 10), relative=0.07)


def check_add():
    x = np.array([[inf, -inf, inf, 32752, -32752, nan, 1, 2**-24, 3]], "f2")
    y = np.array([[1, 1, -inf, 32752, -32752, 1, 2**-11, 2**-24, -3]], "f2")
    with np.errstate(all="ignore"):
        expect(run("%y = mid.add %0, %1 : !t0, !t1 -> !y", x, x, y), x + y)


def check_softmax(x, scale):
    statistics = f"tensor<{'x'.join(map(str, x.shape[:-1]))}x2xf32>"
    body = f"""%e, %s = mid.softmax_exp %0 scale {scale:e} : !t0 -> !t0, {statistics}
               %y = mid.softmax_divide %e, %s : !t0, {statistics} -> !y"""
    scaled = x.astype("f8") * scale
    weights = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
    wanted = weights / weights.sum(axis=-1, keepdims=True)
    expect(run(body, x, x), wanted, absolute=2e-5, relative=0.01)


def check_softmaxes():
    x = normal(6, 7, 37, spread=2)
    x[0, :, 1:30] = -inf
    x[1, 0] = -65504
    check_softmax(x, 0.3)
    check_softmax(normal(2, 3000), 1)
    # Distances from the maximum that F16 cannot hold, and scales that it cannot.
    far = np.array([[65504, -65504, 0, -inf, 65000]], "f2")
    check_softmax(far, 2**-11)
    check_softmax(far, 1e-5)
    check_softmax(normal(4, 16, spread=1e-5), 1e5)


def check_layernorm():
    """A large mean must not swamp the variance. One long row is cut into parts."""
    for rows, width in (29, 36), (1, 8192):
        x = normal(rows, width, spread=2, centre=1000) + np.linspace(0, 8, width).astype("f2")
        scale, shift = normal(1, width), normal(1, width)
        body = "%y = mid.layernorm %0, %1, %2 epsilon 0.5 : !t0, !t1, !t2 -> !y"
        centred = x.astype("f8") - x.astype("f8").mean(axis=1, keepdims=True)
        wanted = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 0.5) * scale + shift
        expect(run(body, x, x, scale, shift), wanted, absolute=4e-3, relative=2e-3)


def check_layernorm_ranges():
    """Rows whose distances from the mean pass F16's range, are subnormal, or are all zero."""
    for width in 96, 4096:
        x = np.stack([np.full(width, -40000), rng.integers(-9, 10, width) * 2.0**-24])
        x = np.concatenate([x, np.full((1, width), 1234), normal(1, width, centre=2000)])
        x[0, ::7] = 65504
        x, ones = x.astype("f2"), np.ones((1, width), "f2")
        centred = x.astype("f8") - x.astype("f8").mean(axis=1, keepdims=True)
        for epsilon in 1e-14, 1e-8:
            wanted = centred / np.sqrt(centred.var(axis=1, keepdims=True) + epsilon) + 1
            norm = f"mid.layernorm %0, %1, %1 epsilon {epsilon:e} : !t0, !t1, !t1 -> !t0"
            expect(run(f"%y = {norm}", x, x, ones), wanted, absolute=1e-3, relative=2e-3)
            # Through a product that picks the first columns.
            body = f"%n = {norm}\n%y = mid.gemm %n, %2 fp8_scale -4 : !t0, !t2 -> !y"
            y = run(body, x[:, :32], x, ones, np.eye(width, 32, dtype="f2"))
            expect(y, wanted[:, :32], absolute=2e-3, relative=0.07)


def check_gather():
    """Blocks of the table lie on several tiles, whose results are joined bit for bit."""
    table = normal(30000, 8)
    table[[0, -1]] = inf, -inf, -0.0, nan, 1, 2, 3, 4
    indices = np.array([[0], [29999], [-1], [30000], [-(2**31)], [15000]], "i4")
    wanted = table[indices[:, 0] % 30000]
    wanted[2:5] = 0
    expect(run("%y = mid.gather %0, %1 : !t0, !t1 -> !y", wanted, table, indices), wanted)


def check_gemm():
    """Small whole numbers make every order of addition exact."""
    for dtype, grids in ("f2", ["2x1x2+packed", "1x2x1+swapped+packed"]), ("f4", ["1x2x2+swapped"]):
        a, b = (rng.integers(-3, 4, shape).astype(dtype) for shape in [(37, 50), (50, 45)])
        for grid in grids:
            expect(run("%y = mid.gemm %0, %1 : !t0, !t1 -> !y", a @ b, a, b, grid=grid), a @ b)


def check_epilogues():
    """Whole numbers again. A bias starts the sums or joins them, as does the residual."""
    body = """%h = mid.gemm %0, %1, %2 : !t0, !t1, !t2 -> !y
              %y = mid.add %3, %h {finite} : !y, !y -> !y"""
    for rows, columns in (37, 45), (40, 96), (1, 64), (9, 1):
        shapes = [(rows, 70), (70, columns), (1, columns), (rows, columns)]
        a, b, bias, rest = (rng.integers(-3, 4, shape).astype("f2") for shape in shapes)
        grids = {"1x1x3": "reduce_add", "1x1x2+swapped": "", "1x1x1": ""}
        if rows > 16:
            grids |= {"2x1x2/1x2": "reduce_add", "2x1x2+packed": ""}
        if rows > 1:
            grids["4x1x1"] = ""
        for grid, uses in grids.items():
            y = run(body, rest, a, b, bias, rest, uses=uses, grid=grid)
            expect(y, a @ b + bias + rest)


def check_norm_of_product():
    """A layernorm can run on the panels that a GEMM leaves."""
    body = """%h = mid.gemm %0, %1 : !t0, !t1 -> !y
              %y = mid.layernorm %h, %2, %3 epsilon 0.5 : !y, !t2, !t3 -> !y"""
    a, b = (rng.integers(-3, 4, shape).astype("f2") for shape in [(48, 32), (32, 256)])
    scale, shift = normal(1, 256), normal(1, 256)
    centred = (a @ b).astype("f8") - (a @ b).astype("f8").mean(axis=1, keepdims=True)
    wanted = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 0.5) * scale + shift
    for grid in "4x1x1", "2x2x1":
        y = run(body, a @ b, a, b, scale, shift, grid=grid)
        expect(y, wanted, absolute=4e-3, relative=2e-3)


check_gelu()
check_fp8_gelu()
check_add()
check_softmaxes()
check_layernorm()
check_layernorm_ranges()
check_gather()
check_gemm()
check_epilogues()
check_norm_of_product()
