"""Compiles and runs an MLP, and compares it with NumPy.

mlp.py DIR ROWSxWIDTHxHIDDEN [tile-compile flags]
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[3] / "docs/examples/siglip_mlp.mlir"


def check(folder, rows, width, hidden, flags):
    sizes = {"729": rows, "1152": width, "4304": hidden}
    text = re.sub(r"(729|1152|4304)(?=x)", lambda size: str(sizes[size[0]]), EXAMPLE.read_text())
    (folder / "model.mlir").write_text(text)
    package = folder / "model.ipuexe"
    subprocess.run(
        ["tile-compile", folder / "model.mlir", "-o", package, "--report", folder / "compile.json"]
        + flags,
        check=True,
        stdout=subprocess.DEVNULL,
    )

    rng = np.random.default_rng(rows)
    command = ["tile-run", package, "--output", folder / "y.npy", "--report", folder / "run.json"]
    values = []
    for number, shape in enumerate([(rows, width), (width, hidden), (hidden, width)]):
        value = (rng.standard_normal(shape) * (shape[0] ** -0.5 if number else 1)).astype("f2")
        np.save(folder / f"{number}.npy", value)
        command += ["--input", folder / f"{number}.npy"]
        values.append(value.astype("f4"))
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    h = values[0] @ values[1]
    expected = (h / 2 * (1 + np.tanh(0.797884583 * (h + 0.044715 * h * h * h)))) @ values[2]
    error = np.linalg.norm(np.load(folder / "y.npy") - expected) / np.linalg.norm(expected)
    predicted = json.loads((folder / "compile.json").read_text())["predicted_cycles"]
    cycles = json.loads((folder / "run.json").read_text())["cycles"]
    print(f"{rows}x{width}x{hidden}", *flags, f"error {error:.5f}, {cycles} cycles")
    assert error < 0.01
    assert predicted == cycles, predicted


folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
check(folder, *map(int, sys.argv[2].split("x")), sys.argv[3:])
