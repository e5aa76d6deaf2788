"""Compares the package of docs/examples/mlir-project with NumPy."""

import subprocess
import sys

import numpy as np

rng = np.random.default_rng(0)
x, w = rng.standard_normal((16, 64)), rng.standard_normal((64, 32)) / 8
np.save("x.npy", x)
np.save("w.npy", w)
command = ["tile-run", sys.argv[1], "--input", "x.npy", "w.npy", "--output", "y.npy"]
subprocess.run(command, check=True)
h = x @ w
expected = 0.5 * h * (1 + np.tanh(0.797884583 * (h + 0.044715 * h**3)))
np.testing.assert_allclose(np.load("y.npy"), expected, atol=0.01)
