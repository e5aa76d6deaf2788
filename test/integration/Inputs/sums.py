"""Runs each entry of sums.mlir, and compares its result with NumPy's in f64."""

import subprocess
import sys

import numpy as np

random = np.random.default_rng(0)


def draw(shape, mean, spread, kind=np.float16):
    return random.normal(mean, spread, shape).astype(kind)


def softmax(x, axis=-1):
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def rms_norm(x):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-8)


def layers(x):
    gelu = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    normal = (gelu - gelu.mean(-1, keepdims=True)) / np.sqrt(gelu.var(-1, keepdims=True) + 0.25)
    return softmax(0.5 * (normal * x[0] + x[0]))


LARGE_AND_TINY = draw((4, 64), 0, np.array([[3000], [300], [1], [1e-4]]))

# The input, the function and the relative tolerance of each entry.
CASES = {
    "long_mean": (draw((2, 70000), 100, 1), lambda x: x.mean(-1), 1e-3),
    "rms_norm": (LARGE_AND_TINY, rms_norm, 2e-3),
    "vector_norm": (LARGE_AND_TINY, lambda x: np.linalg.norm(x, axis=-1), 1e-3),
    "cubic_norm": (LARGE_AND_TINY, lambda x: np.linalg.norm(x, 3, axis=-1), 1e-3),
    "pool": (draw((1, 1, 4, 4), 4e4, 1e3), lambda x: x.reshape(2, 2, 2, 2).mean((1, 3)), 1e-3),
    "log_sum_exp": (draw((4, 64), 12, 1), lambda x: np.log(np.exp(x).sum(-1)), 1e-3),
    "deviation": (draw((4, 64), 1e4, 0.01, np.float32), lambda x: x.std(-1, ddof=1), 1e-5),
    "long_softmax": (draw(200000, 0, 1, np.float32), softmax, 1e-5),
    "long_columns": (draw((70000, 2), 0, 0.01), lambda x: softmax(x, 0), 1e-2),
    "written_in_mid": (draw((4, 64), 0, 1, np.float32), layers, 2e-3),
}

model = sys.argv[1]
for entry, (x, function, tolerance) in CASES.items():
    np.save("x.npy", x)
    subprocess.run(["tile-compile", model, "--entry", entry, "--tiles=16", "-o", "p"], check=True)
    subprocess.run(["tile-run", "p", "--input", "x.npy", "--output", "y.npy"], check=True)
    expected = function(x.astype(np.float64))
    result = np.load("y.npy").reshape(expected.shape)
    np.testing.assert_allclose(result, expected, rtol=tolerance, err_msg=entry)
