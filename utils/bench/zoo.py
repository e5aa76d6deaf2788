#!/usr/bin/python3
"""Compiles whole exported models with --precision=f16, and gives their simulated cycles."""

import argparse
import json
import lzma
import sys
import tempfile
from pathlib import Path

from harness import SHARED, measure_yardstick, print_breakdown, print_header, print_row, run_tool

ZOO = SHARED / "models" / "zoo"
# F16 FLOPs a cycle, of 1,472 tiles.
PEAK = 188_416


def measure_model(source: Path, flops: int, yardstick: float, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, package = Path(folder, "model.mlir"), Path(folder, "model.ipuexe")
        model.write_bytes(lzma.decompress(source.read_bytes()))
        plan, usage = run_tool("tile-compile", model, "--precision=f16", "-o", package)
        flags = ["--random-inputs", "--check", str(model)] if options.check else ["--timing-only"]
        run, _ = run_tool("tile-run", package, *flags)
    if run["cycles"] != plan["predicted_cycles"]:
        sys.exit(f"{source.name}: the predicted cycles are not the simulated ones")
    errors = [result["relative_error"] for result in run.get("check", [])]
    print_row(
        source.name.removesuffix(".mlir.xz"),
        run["cycles"],
        f"{flops / PEAK / run['cycles']:.1%}",
        f"{usage.cpu_seconds / yardstick:.1f}",
        round(usage.megabytes),
        f"{max(errors):.1e}" if errors else "",
    )
    if options.breakdown:
        print_breakdown(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these models, such as vit_b16_b8")
    parser.add_argument("--check", action="store_true", help="compare the results with F32")
    parser.add_argument("--breakdown", action="store_true", help="by kernel and phase")
    options = parser.parse_args()
    sources = {path.name.removesuffix(".mlir.xz"): path for path in sorted(ZOO.glob("*.mlir.xz"))}
    yardstick = measure_yardstick()
    if not sources or not yardstick or not set(options.names) <= set(sources):
        sys.exit(f"found no such model in {ZOO}")

    counts = json.loads((ZOO / "today.json").read_text())
    figures = ["Simulated cycles", "Of peak", "Compile, yardsticks", "MB", "Relative L2 error"]
    print_header(["Model"], figures)
    for name in options.names or sources:
        measure_model(sources[name], counts[name]["flops"], yardstick, options)


if __name__ == "__main__":
    main()
