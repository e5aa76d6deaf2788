#!/usr/bin/python3
"""Measures what booting and host calls cost the simulator."""

import tempfile
from pathlib import Path

from harness import ROOT, TOOLS, Usage, measure, print_header, print_row, run_tool

# Each tile has 256 elements, and computes next to nothing.
WITHOUT_STATE = """
func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %empty = tensor.empty() : !all
  %all = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>],
                         iterator_types = ["parallel"]}
      ins(%x : tensor<i32>) outs(%empty : !all) {
  ^bb0(%value: i32, %unused: i32):
    %index = linalg.index 0 : index
    %place = arith.index_cast %index : index to i32
    %mixed = arith.xori %value, %place : i32
    linalg.yield %mixed : i32
  } -> !all
  %sum = linalg.reduce {arith.addi} ins(%all : !all) outs(%x : tensor<i32>) dimensions = [0]
  return %sum : tensor<i32>
}"""
WITH_STATE = """
ml_program.global private mutable @kept(dense<1> : !all) : !all
func.func @main() {
  %old = ml_program.global_load @kept : !all
  %new = arith.addi %old, %old : !all
  ml_program.global_store @kept = %new : !all
  return
}"""


def show(name: str, steps: int, moved: int, cpu_seconds: float, usage: Usage) -> None:
    print_row(name, steps, moved, f"{cpu_seconds * 1e3:,.0f}", round(usage.megabytes))


def measure_upload(folder: Path) -> None:
    """SigLIP's weights. With few tokens, the call that follows is short."""
    measure(ROOT / "utils/write-siglip", folder, "--tokens=16", "--no-data")
    package, files = folder / "siglip.ipuexe", folder / "files"
    flags = "--precision=fp8", "--fp8-scale=-4"
    run_tool("tile-compile", folder / "model.mlir", *flags, "-o", package)
    measure(TOOLS / "tile-run", package, "--random-inputs", "--write-host-files", files)
    upload = "--host-calls=initialize", f"--host-input=initialize={files / 'initialize.in'}"
    report, alone = run_tool("tile-run", package, *upload)
    _, whole = run_tool("tile-run", package, "--random-inputs")
    steps, moved = report["host_steps"], report["host_bytes"]
    show("Loading, booting and uploading SigLIP", steps, moved, alone.cpu_seconds, whole)


def measure_calls(folder: Path, name: str, text: str, tiles: int) -> None:
    calls = 100
    model, package = folder / "model.mlir", folder / "model.ipuexe"
    model.write_text(f"!all = tensor<{256 * tiles}xi32>{text}")
    run_tool("tile-compile", model, f"--tiles={tiles}", "-o", package)
    report, one = run_tool("tile-run", package, "--random-inputs")
    _, more = run_tool("tile-run", package, "--random-inputs", f"--calls={1 + calls}")
    steps, moved = report["host_steps"], report["host_bytes"]
    if tiles == 4:
        show(f"All of `tile-run`, {name}", steps, moved, one.cpu_seconds, one)
    else:
        show(f"A call, {name}", steps, moved, (more.cpu_seconds - one.cpu_seconds) / calls, more)


def main() -> None:
    print_header(["Work"], ["Host steps", "Host bytes", "CPU ms", "MB"])
    with tempfile.TemporaryDirectory() as name:
        measure_calls(Path(name), "on 4 tiles", WITHOUT_STATE, 4)
        measure_calls(Path(name), "on all tiles", WITHOUT_STATE, 1472)
        measure_calls(Path(name), "on all tiles, with state", WITH_STATE, 1472)
        measure_upload(Path(name))


if __name__ == "__main__":
    main()
