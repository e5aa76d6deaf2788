#!/usr/bin/python3
"""Measures the planner: the SigLIP MLP, default plans beside autotuned ones, and batch passes."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from harness import measure_yardstick, print_header, print_row, run_tool, write_mlp

REPLICATE = "--host-replicates-inputs"

# What it stands for, GEMM or MLP, its three sizes, and the tiles.
SHAPES = [
    ("square", "gemm", (2048, 2048, 2048), 1472),
    ("skinny", "gemm", (128, 4096, 4096), 1472),
    ("tall", "gemm", (8192, 512, 1024), 1472),
    ("one row", "gemm", (1, 4096, 4096), 1472),
    ("odd", "gemm", (1001, 777, 1333), 1472),
    ("odd", "mlp", (577, 1024, 4096), 1472),
    ("tiny", "mlp", (37, 50, 70), 1472),
    ("few tiles", "mlp", (256, 512, 1024), 24),
    ("nearly full", "gemm", (1280, 1536, 2048), 64),
    ("nearly full", "mlp", (192, 2048, 3072), 64),
]
# MLPs whose rows crowd a sixteenth of the card.
BATCHES = [(4096, 512, 2048), (1024, 1024, 4096)]


def write_gemm(path: Path, rows: int, inner: int, columns: int) -> Path:
    lhs, rhs = f"tensor<{rows}x{inner}xf16>", f"tensor<{inner}x{columns}xf16>"
    result = f"tensor<{rows}x{columns}xf16>"
    path.write_text(f"""
func.func @gemm(%x: {lhs}, %w: {rhs} {{mid.parameter}}) -> {result} {{
  %zero = arith.constant dense<0.0> : {result}
  %y = linalg.matmul ins(%x, %w : {lhs}, {rhs}) outs(%zero : {result}) -> {result}
  return %y : {result}
}}""")
    return path


def measure_mlp(folder: Path) -> None:
    model, package = write_mlp(folder / "mlp.mlir", 729, 1152, 4304), folder / "mlp.ipuexe"
    yardstick = measure_yardstick()
    print_header(
        ["MLP", "Grids"], ["Simulated cycles", "Compile s", "Yardsticks", "Run s", "Error"]
    )
    for name, flags in [("inputs replicated", [REPLICATE]), ("input arrives once", [])]:
        plan, compiling = run_tool("tile-compile", model, "-o", package, *flags)
        run, running = run_tool("tile-run", package, "--random-inputs")
        checked, _ = run_tool("tile-run", package, "--random-inputs", "--check", model)
        ratio = f"{compiling.seconds / yardstick:.1f}" if yardstick else "-"
        print_row(
            name,
            " ".join(plan["grids"]),
            run["cycles"],
            f"{compiling.seconds:.1f}",
            ratio,
            f"{running.seconds:.1f}",
            f"{checked['check'][0]['relative_error']:.4f}",
        )


def measure_shapes(folder: Path, seconds: float, only: list[int] | None) -> None:
    print()
    cycles = ["Estimated", "Predicted", "Simulated", "Autotuned"]
    print_header(["Shape"], ["Tiles", "Bytes a tile", *cycles, "Plans", "Gap"])
    package = folder / "model.ipuexe"
    for name, kind, sizes, tiles in [SHAPES[i] for i in only] if only else SHAPES:
        model = (write_gemm if kind == "gemm" else write_mlp)(folder / "model.mlir", *sizes)
        flags = ["-o", str(package), f"--tiles={tiles}"]
        plan, _ = run_tool("tile-compile", model, *flags)
        run, _ = run_tool("tile-run", package, "--timing-only")
        search, _ = run_tool("tile-compile", model, *flags, f"--autotune={seconds}")
        best = run_tool("tile-run", package, "--timing-only")[0]["cycles"]
        estimate = next(f["estimated_cycles"] for f in plan["finalists"] if f["won"])
        tried = {tuple(f["grids"]) for f in search["finalists"] if f["scheduled_cycles"]}
        print_row(
            f"{name} {kind} {'x'.join(map(str, sizes))}",
            tiles,
            run["memory_bytes"],
            estimate,
            plan["predicted_cycles"],
            run["cycles"],
            best,
            len(tried),
            f"{run['cycles'] / best - 1:.1%}",
        )


def measure_batches(folder: Path) -> None:
    print()
    counts = [1, 2, 4, 8]
    print_header(["MLP"], [*(f"{count} pass" + "es" * (count > 1) for count in counts), "Chosen"])
    package = folder / "model.ipuexe"
    for sizes in BATCHES:
        model = write_mlp(folder / "model.mlir", *sizes)
        flags = ["-o", str(package), "--tiles=92"]
        cells: list[object] = []
        for count in counts:
            try:
                run_tool("tile-compile", model, *flags, f"--batch-passes={count}")
                cells.append(run_tool("tile-run", package, "--timing-only")[0]["cycles"])
            except subprocess.CalledProcessError:
                cells.append("refused")
        chosen = run_tool("tile-compile", model, *flags)[0]["batch_passes"]
        print_row("x".join(map(str, sizes)), *cells, chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part", nargs="?", choices=["mlp", "shapes", "batches"], help="default: all"
    )
    parser.add_argument("--autotune", type=float, default=20, help="seconds for each shape")
    parser.add_argument("--shapes", type=int, nargs="+", help="only those at these positions")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.part in (None, "mlp"):
            measure_mlp(Path(folder))
        if options.part in (None, "shapes"):
            measure_shapes(Path(folder), options.autotune, options.shapes)
        if options.part in (None, "batches"):
            measure_batches(Path(folder))


if __name__ == "__main__":
    main()
