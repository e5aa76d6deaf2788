"""Compiles and runs a small SigLIP tower, and compares it with NumPy.

tower.py DIR LIMIT 'write-siglip flags' [tile-compile flags]

LIMIT bounds the relative L2 error. Prints the simulated cycles.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

folder, limit, size, flags = Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3], sys.argv[4:]
shutil.rmtree(folder, ignore_errors=True)
writer = Path(__file__).parents[3] / "utils/write-siglip"
package, report, result = folder / "model.ipuexe", folder / "run.json", folder / "result.npy"


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


run(sys.executable, writer, folder, "--lively", *size.split())
run("tile-compile", folder / "model.mlir", "-o", package, *flags)
inputs = [f"--input={path}" for path in sorted(folder.glob("[0-9]*.npy"))]
run("tile-run", package, *inputs, "--output", result, "--calls=2", "--report", report)

expected = np.load(folder / "expected.npy")
error = np.linalg.norm(np.load(result) - expected) / np.linalg.norm(expected)
figures = json.loads(report.read_text())
print(f"{size}: error {error:.4f}", file=sys.stderr)
assert error < limit
assert figures["repeat_patch_words"] == 0
assert figures["unmeasured_cycles"] == 0
print(figures["cycles"])
