"""Prints three layers that each update a cache, and saves data for them if given a path."""

import sys

import numpy as np

LAYERS = range(3)
X, W, TURNED = "tensor<10x32xf32>", "tensor<32x32xf32>", "tensor<32x10xf32>"
shapes = {"x": (10, 32)}
lines = [
    f"%zeros = arith.constant dense<0.0> : {X}",
    f"%turned = tensor.empty() : {TURNED}",
]
for n in LAYERS:
    shapes |= {f"cache{n}": (10, 32), f"up{n}": (32, 32), f"down{n}": (32, 32)}
    into = f"outs(%zeros : {X}) -> {X}"
    lines += [
        f"%key{n} = linalg.matmul ins(%{f'y{n - 1}' if n else 'x'}, %up{n} : {X}, {W}) {into}",
        f"%new{n} = linalg.add ins(%key{n}, %cache{n} : {X}, {X}) {into}",
        f"%y{n} = linalg.matmul ins(%new{n}, %down{n} : {X}, {W}) {into}",
        f"%out{n} = linalg.transpose ins(%key{n} : {X}) outs(%turned : {TURNED})",
        "  permutation = [1, 0]",
    ]
results = {"%y2": X} | {f"%new{n}": X for n in LAYERS} | {f"%out{n}": TURNED for n in LAYERS}
arguments = (
    f'%{name}: {X} {{mid.name = "{name}"}}'
    if shape == (10, 32)
    else f'%{name}: {W} {{mid.name = "{name}", mid.parameter}}'
    for name, shape in shapes.items()
)
types = ", ".join(results.values())
print(f"func.func @main({', '.join(arguments)}) -> ({types}) {{", *lines, sep="\n")
print(f"return {', '.join(results)} : {types}\n}}")

for path in sys.argv[1:]:
    rng = np.random.default_rng(0)
    np.savez(path, **{name: rng.normal(size=s) / s[0] ** 0.5 for name, s in shapes.items()})
