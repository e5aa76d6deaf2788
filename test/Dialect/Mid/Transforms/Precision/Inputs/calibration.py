"""Writes the samples and weights of the calibration tests."""

import numpy as np

random = np.random.default_rng(1)


def normal(*shape):
    return random.normal(size=shape)


# Inputs far beyond the 15 that a scale of -4 reaches.
np.savez("large.npz", x=40 * normal(16, 64))
np.savez("positional.npz", 40 * normal(16, 64))
np.save("x.npy", 40 * normal(16, 64))
np.savez("small.npz", x=normal(16, 64) / 100)
np.savez("nan.npz", x=np.full((16, 64), np.nan))
np.savez("huge.npz", x=np.full((16, 64), 1e5))
np.savez("narrow.npz", x=normal(16, 63))
np.savez("weights.npz", first=normal(64, 64) / 8, second=normal(64, 64) / 80)
# No one scale suits both these activations and these weights.
np.savez("tiny.npz", first=normal(64, 64) / 8, second=normal(64, 64) / 50_000)
