#!/usr/bin/python3
"""Measures SigLIP towers in FP8, and the MLP and attention workloads, in simulated cycles."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import ROOT, SHARED, TOOLS, measure, print_breakdown, run_tool, write_mlp

F16 = ["--host-replicates-inputs"]
FP8 = [*F16, "--precision=fp8", "--fp8-scale=-4"]

# The flags of utils/write-siglip, or None for the MLP, and those of tile-compile.
WORKLOADS = {
    "batch-1": ("", FP8),
    "batch-2": ("--batch=2", FP8),
    "batch-4": ("--batch=4", FP8),
    "unrolled": ("--unrolled", FP8),
    "base": ("--layers=12 --tokens=196 --patch=768 --width=768 --hidden=3072 --heads=12", FP8),
    "large": ("--layers=24 --tokens=576 --patch=768 --width=1024 --hidden=4096", FP8),
    "attention": ("--attention-only", F16),
    "attention-fp8": ("--attention-only", FP8),
    "mlp-fp8": (None, FP8),
}


def check_values(folder: Path, package: Path, size: str) -> None:
    """Runs one package on both kinds of weights. A second call must give the same bytes."""
    for name, flags, calls in [("default", [], 1), ("lively", ["--lively"], 2)]:
        measure(ROOT / "utils/write-siglip", folder, *size.split(), *flags)
        inputs = [f"--input={path}" for path in sorted(folder.glob("[0-9]*.npy"))]
        output = folder / "result.npy"
        _, usage = run_tool("tile-run", package, *inputs, "--output", output, f"--calls={calls}")
        got, expected = np.load(output).astype(np.float32), np.load(folder / "expected.npy")
        norms = np.linalg.norm(got, axis=-1) * np.linalg.norm(expected, axis=-1)
        cosine = ((got * expected).sum(-1) / norms).min()
        print(
            f"  {name} weights: least cosine {cosine:.5f}, {calls} calls in {usage.seconds:.0f} s"
        )


def check_rows(model: Path, package: Path, flags: list[str]) -> None:
    problem, rows = model.with_name("problem.json"), model.with_name("rows.json")
    measure(TOOLS / "tile-compile", model, *flags, "--emit=exchange-json", "-o", problem)
    measure(TOOLS / "tile-translate", package, "--package-to-rows-json", "-o", rows)
    verdict = subprocess.check_output([SHARED / "c600/check-rows", problem, rows], text=True)
    print("  check-rows:", verdict.splitlines()[-1])


def measure_workload(folder: Path, name: str, options: argparse.Namespace) -> None:
    size, flags = WORKLOADS[name]
    model, package = folder / "model.mlir", folder / "model.ipuexe"
    if size is None:
        write_mlp(model, 729, 1152, 4304)
    else:
        measure(ROOT / "utils/write-siglip", folder, *size.split(), "--no-data")
    try:
        plan, usage = run_tool("tile-compile", model, *flags, "-o", package)
    except subprocess.CalledProcessError:
        print(f"{name}: refused, for the reason above")
        return
    run, _ = run_tool("tile-run", package, "--timing-only")
    print(
        f"{name}: {run['cycles']:,} simulated cycles, {run['unmeasured_cycles']:,} unmeasured\n"
        f"  compiled in {usage.seconds:.1f} s and {usage.megabytes:.0f} MB\n"
        f"  {run['memory_bytes']:,} bytes a tile, {run['exchange_bytes']:,} in rows;"
        f" {run['parameter_bytes']:,} of parameters; {run['repeat_patch_words']} repeat patches\n"
        f"  grids {' '.join(plan['grids'])}",
        flush=True,
    )
    if options.breakdown:
        print_breakdown(run)
    if options.values and size is not None:
        check_values(folder, package, size)
    if options.check_rows:
        check_rows(model, package, flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"default: all of {', '.join(WORKLOADS)}")
    parser.add_argument("--breakdown", action="store_true", help="by kernel and phase")
    parser.add_argument("--values", action="store_true", help="compare the results with F32")
    parser.add_argument("--check-rows", action="store_true", help="needs ../shared")
    options = parser.parse_args()
    for name in options.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            measure_workload(Path(folder), name, options)


if __name__ == "__main__":
    main()
