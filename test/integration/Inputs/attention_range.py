"""Writes the inputs of attention-range.mlir into a folder."""

import os
import sys

import numpy as np

os.chdir(sys.argv[1])
rng = np.random.default_rng(1)
scores, values = rng.normal(0, 0.3, (8, 512)), rng.uniform(0.5, 1, (512, 8))
np.savez("large_values", arg0=scores, arg1=900 * values)
np.savez("plain_values", arg0=scores, arg1=values - 0.75)
np.savez("small_values", arg0=scores + 30 * np.eye(8, 512), arg1=1e-4 * values)
np.savez("largest_values", arg0=np.eye(8), arg1=scores, arg2=np.full((512, 8), 65504.0))
np.savez("large_product", arg0=400 * np.eye(8), arg1=400 * np.eye(8))

first = np.arange(8) == 0
np.savez("large_hidden_score", arg0=np.tile(np.where(first, 4e4, -4e4), (8, 1)), arg1=-1e9 * first)
