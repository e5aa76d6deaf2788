"""Writes the inputs of masks.mlir, or compares a result with NumPy's.

usage: masks.py write | masks.py MASK [guarded] [causal] [replaced] [half] [fp8]

Of the three sequences, one keeps 11 keys, one keeps 1, and one keeps none.
"""

import sys

import numpy as np

HIDDEN = np.arange(16) >= np.array([[11], [1], [0]])
MASKS = {
    "lowest": np.where(HIDDEN, -3.4e38, 0),
    "billion": np.where(HIDDEN, -1e9, 0),
    "infinite": np.where(HIDDEN, -np.inf, 0),
    "offset": np.where(HIDDEN, -2e4, -1e4),
    "graded": np.where(HIDDEN, np.resize([-1e9, -3.4e38, -np.inf], 16), 0),
    "coarse": np.where(HIDDEN, -1e7, 0),
    "half": np.where(HIDDEN, -65504, 0),
}

random = np.random.default_rng(1)
q, k, v = random.standard_normal((3, 3, 16, 16), np.float32)
if sys.argv[1] == "write":
    for name, values in {"q": q, "k": k, "v": v, **MASKS}.items():
        np.save(f"{name}.npy", values.astype(np.float32))
    np.savez("sample.npz", q, k, v, MASKS["infinite"].astype(np.float32))
    sys.exit()

kind = np.float16 if "half" in sys.argv else np.float32
mask = MASKS[sys.argv[1]].astype(kind)[:, None, :]
scores = (q @ k / 4).astype(kind)
scores = np.where(mask < 0, mask.min(), scores) if "replaced" in sys.argv else scores + mask
if "causal" in sys.argv:
    scores = np.where(np.tri(16, dtype=bool), scores, -np.inf)
with np.errstate(invalid="ignore"):
    weights = np.exp(scores - scores.max(-1, keepdims=True), dtype=np.float32)
weights /= weights.sum(-1, keepdims=True)
if "guarded" in sys.argv:
    weights[np.isneginf(scores).all(-1)] = 0
tolerance = 0.2 if "fp8" in sys.argv else 0.01
np.testing.assert_allclose(np.load("y.npy"), weights @ v, atol=tolerance, equal_nan=True)
