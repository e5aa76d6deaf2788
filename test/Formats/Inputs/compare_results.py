"""Runs the stored package NAME, and compares each result with what its own release computed."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

name = sys.argv[1]
source = Path(f"{name}.exchange.mlir").read_text()
stored = np.load(f"{name}.results.npz")
outputs = [f"{name}.{result}.npy" for result in stored]
command = ["tile-run", f"{name}.ipuexe", "--weights", f"{name}.inputs.npz", "--output", *outputs]
subprocess.run([*command, "--calls=2"], check=True, stdout=subprocess.DEVNULL)

faults = []
for (result, expected), path in zip(stored.items(), outputs, strict=True):
    actual = np.load(path)
    if expected.dtype.kind == "f":
        # Intermediate values round differently, so FP8 may be one step off.
        step = 1 / 8 if re.search(f'"{result}".*f8E4M3FNUZ', source) else 1 / 256
        largest = np.abs(expected[np.isfinite(expected)]).max()
        agrees = np.isclose(actual, expected, rtol=step, atol=min(largest, 128) / 1024)
    else:
        agrees = actual == expected
    if (wrong := np.flatnonzero(~agrees)[:8]).size:
        faults.append(f"{result} at {wrong} is {actual[wrong]}, not {expected[wrong]}")
sys.exit("\n".join(faults) or None)
