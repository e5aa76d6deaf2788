"""Writes queries, keys and values of two sequences, and masks for their padding."""

import sys
from pathlib import Path

import numpy as np

directory = Path(sys.argv[1])
random = np.random.default_rng(1)
for name in "qkv":
    np.save(directory / f"{name}.npy", random.standard_normal((2, 16, 16), np.float32))
hidden = np.arange(16) >= np.array([[11], [1]])
np.save(directory / "hidden.npy", hidden)
for name, masked, kept in [
    ("lowest", -3.4e38, 0),
    ("infinite", -np.inf, 0),
    ("offset", -2e4, -1e4),
]:
    np.save(directory / f"{name}.npy", np.where(hidden, masked, kept).astype(np.float32))
