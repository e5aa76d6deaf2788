"""Writes operands whose partial sums pass F16's range and then cancel, or checks their product."""

import sys

import numpy as np

if sys.argv[1] == "write":
    random = np.random.default_rng(0)
    a, b = random.integers(-3, 4, (27, 180)), random.integers(-3, 4, (180, 40))
    a[:, :40], a[:, -40:] = 100, -100
    b[:40] = b[-40:] = random.integers(100, 200, (40, 40))
    np.save("a.npy", a.astype(np.float16))
    np.save("b.npy", b.astype(np.float16))
    b[-40:] = 0
    np.save("large.npy", b.astype(np.float16))
else:
    # Every sum is a whole number that F32 holds, and the last one F16 too.
    exact = np.load("a.npy").astype(np.int64) @ np.load("b.npy").astype(np.int64)
    np.testing.assert_array_equal(np.load("y.npy"), abs(exact))
