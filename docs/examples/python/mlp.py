"""Compiles the MLP in MLIR, compares it with NumPy, and saves it and its profile."""

from pathlib import Path

import numpy as np
import tilestack

program = tilestack.compile(Path(__file__).parents[1] / "siglip_mlp.mlir")
rng = np.random.default_rng(0)
x, up, down = (rng.standard_normal(info.shape, np.float32) for info in program.inputs)
up /= np.sqrt(len(up))
down /= np.sqrt(len(down))
y = program(x, up, down)

h = x @ up
expected = 0.5 * h * (1 + np.tanh(0.797884583 * (h + 0.044715 * h * h * h))) @ down
error = np.linalg.norm(y - expected) / np.linalg.norm(expected)
print(f"{program.report['cycles']:,} simulated cycles, relative error {error:.4f}")
assert error < 0.01

program.save("mlp.ipuexe")
program.profile("mlp.html")
