"""Runs mid.conv and mid.pool on small integers, which every type holds and sums exactly."""

import itertools
import json
import math
import subprocess
from pathlib import Path

import numpy as np
from numpy import inf, nan

rng = np.random.default_rng(0)
np.seterr(all="ignore")


def spell(shape, element):
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


class Window:
    """Slides over images [batch, spatial..., channels]. A number stands for all axes."""

    def __init__(self, images, taps, strides=1, dilations=1, padding=0):
        self.images = images
        self.taps, self.strides, self.dilations, self.padding = (
            np.broadcast_to(numbers, len(images) - 2)
            for numbers in (taps, strides, dilations, padding)
        )
        spans = np.array(images[1:-1]) + 2 * self.padding - (self.taps - 1) * self.dilations
        self.outputs = (spans - 1) // self.strides + 1
        self.text = " ".join(
            f"{name} {getattr(self, name).tolist()}" for name in ("strides", "dilations", "padding")
        )

    def read(self, x, outside=0):
        """[taps, batch, outputs..., channels]"""
        x = np.pad(x, [(0, 0), *((p, p) for p in self.padding), (0, 0)], constant_values=outside)
        taps = []
        for tap in itertools.product(*map(range, self.taps)):
            axes = zip(tap * self.dilations, self.outputs, self.strides, strict=True)
            taps.append(x[:, *(slice(at, at + (n - 1) * s + 1, s) for at, n, s in axes)])
        return np.stack(taps)


def draw(shape):
    return rng.integers(-2, 3, shape) / 1


def build(op, operands, result, *options):
    arguments = [f"%x: {operands[0]}", *(f"%w: {w} {{mid.parameter}}" for w in operands[1:])]
    Path("model.mlir").write_text(
        f"func.func @main({', '.join(arguments)}) -> {result} {{\n"
        f"  %y = {op} : {', '.join(operands)} -> {result}\n  return %y : {result}\n}}\n"
    )
    command = ["tile-compile", "model.mlir", "--tiles=12", "--threads=1", *options]
    command += ["-o", "package", "--report=plan.json"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def call(*inputs):
    np.savez("inputs.npz", **{f"arg{n}": values for n, values in enumerate(inputs)})
    command = ["tile-run", "package", "--weights=inputs.npz", "--output=y.npy", "--report=run.json"]
    return subprocess.run([*command, "--threads=1"], capture_output=True, text=True)


def check(kernel, expected, *inputs):
    done, model = call(*inputs), Path("model.mlir").read_text()
    assert done.returncode == 0, model + done.stderr
    np.testing.assert_array_equal(np.load("y.npy"), expected, err_msg=model)
    report = json.loads(Path("run.json").read_text())
    assert report["cycles"] == json.loads(Path("plan.json").read_text())["predicted_cycles"], model
    assert kernel in [entry["name"] for entry in report["kernels"]], model


def convolve(window, x, w):
    taps, groups = window.read(x), x.shape[-1] // w.shape[-2]
    taps = taps.reshape(len(taps), -1, groups, w.shape[-2])
    w = w.reshape(len(taps), w.shape[-2], groups, -1)
    return np.einsum("trgc,tcgf->rgf", taps, w).reshape(taps.shape[1], -1)


def build_convolution(window, columns, groups, kind, *options):
    element, sums = dict(f8=("f16", "f16"), f16_f32=("f16", "f32")).get(kind, (kind, kind))
    weights = [*window.taps, window.images[-1] // groups, columns]
    op = f"mid.conv %x, %w outputs {window.outputs.tolist()} {window.text}"
    result = spell([window.images[0] * math.prod(window.outputs), columns], sums)
    operands = [spell(window.images, element), spell(weights, element)]
    build(op + " fp8_scale -2" * (kind == "f8"), operands, result, *options)
    return draw(window.images), draw(weights)


def convolutions():
    for window, columns, groups, grid in [
        (Window([2, 9, 7, 40], 3, padding=1), 24, 1, "3x2x2"),
        (Window([1, 18, 17, 3], 7, strides=2, padding=3), 16, 1, "4x1x1+rows-first"),
        (Window([1, 11, 12, 70], [3, 2], [1, 3], [2, 1], [2, 0]), 5, 1, "1x1x1"),
        (Window([3, 50, 24], 5, strides=2, dilations=3, padding=4), 18, 3, "auto"),
        (Window([1, 5, 6, 7, 8], [2, 3, 3], [1, 2, 1], padding=1), 32, 8, "auto"),
    ]:
        for kind in "f16", "f32", "f8", "f16_f32":
            x, w = build_convolution(window, columns, groups, kind, f"--grid={grid}")
            check(f"conv_{kind}", convolve(window, x, w), x, w)
            # A NaN reaches the windows that it lies in, and an infinity of F32 stays one.
            x.flat[x.size // 2] = inf if kind == "f32" else nan
            if kind != "f8":
                check(f"conv_{kind}", convolve(window, x, w), x, w)


def overflow():
    window = Window([2, 6, 6, 32], 3)
    for grid in "1x1x1", "2x1x2":
        x, w = build_convolution(window, 16, 1, "f16", f"--grid={grid}")
        x[1, 5, 5, 31] = w[2, 2, 31, 15] = 300
        assert "F16 overflow" in call(x, w).stderr
        x[0, 0, 0, 0] = inf
        assert "goes into an F16" in call(x, w).stderr


def poolings():
    for window in (
        Window([2, 9, 10, 20], 3, strides=2, padding=1),
        Window([1, 40, 3], 4, dilations=2, padding=3),
        Window([1, 4, 5, 6, 34], [2, 3, 2], strides=[2, 1, 2]),
    ):
        for element in "f16", "f32":
            x, w = draw(window.images) - 3, draw([*window.taps, window.images[-1]])
            images, weights = spell(x.shape, element), spell(w.shape, element)
            shape = [x.shape[0], *window.outputs, x.shape[-1]]
            text = f"taps {window.taps.tolist()} {window.text}"

            build(f"mid.pool %x, %w {text}", [images, weights], spell(shape, element))
            sums = np.einsum("t...c,tc->...c", window.read(x), w.reshape(-1, x.shape[-1]))
            check(f"conv_depthwise_{element}", sums, x, w)
            if element == "f16":
                assert "F16 overflow" in call(x * 0 + 200, w * 0 + 200).stderr

            x.flat[[0, 7, x.size // 2, -1]] = -inf, inf, nan, -inf
            build(f"mid.pool %x {text}", [images], spell(shape, "f32"))
            check(f"pool_sum_{element}", window.read(x).sum(0), x)
            build(f"mid.pool maximum %x {text}", [images], spell(shape, element))
            check(f"pool_max_{element}", window.read(x, -inf).max(0), x)


convolutions()
overflow()
poolings()
