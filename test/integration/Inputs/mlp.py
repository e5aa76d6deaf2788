"""Compiles and runs MLPs, and compares them with NumPy.

mlp.py DIR ROWSxWIDTHxHIDDEN [tile-compile flags]    one model
mlp.py DIR random COUNT                              random shapes, grids and factor pairs
"""

import json
import random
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
    assert abs(predicted - cycles) <= 0.01 * cycles, predicted


def pick_grid(rng, rows, inner, columns):
    """A feasible grid of at most 27 tiles, by the rules of docs/planner.md."""
    swapped, packed = rng.random() < 0.25, rng.random() < 0.25
    units = [16 if packed else 2, 16][:: -1 if swapped else 1]
    counts, factors = [], []
    for extent, unit in zip([rows, columns], units, strict=True):
        slots = -(-extent // unit)
        counts.append(rng.randint(1, min(3, slots)))
        factors.append(-(-slots // counts[-1]))
    panels = -(-inner // 16)
    blocks = -(-panels // -(-panels // rng.randint(1, 3)))
    a = rng.randint(1, min(blocks, factors[0]))
    b = rng.randint(1, min(blocks // a, factors[1]))
    variants = "+rows-first" * (rng.random() < 0.3) + "+swapped" * swapped + "+packed" * packed
    return f"{counts[0]}x{counts[1]}x{blocks}/{a}x{b}{variants}"


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    if sys.argv[2] != "random":
        check(folder, *map(int, sys.argv[2].split("x")), sys.argv[3:])
        return
    for seed in range(int(sys.argv[3])):
        rng = random.Random(seed)
        rows, width, hidden = rng.randint(1, 70), rng.randint(2, 100), rng.randint(2, 130)
        flags = [f"--tiles={rng.randint(27, 40)}"]
        flags += [f"--grid={pick_grid(rng, rows, width, hidden)}"]
        flags += [f"--grid={pick_grid(rng, rows, hidden, width)}"]
        check(folder, rows, width, hidden, flags + ["--host-replicates-inputs"] * rng.randint(0, 1))


main()
