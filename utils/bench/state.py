#!/usr/bin/env python3
"""Measures an update and a lookup at a computed position, in caches of several sizes."""

import argparse
import tempfile
from pathlib import Path

from harness import print_header, print_row, run_tool

Sizes = tuple[int, ...]
TRIPS = 1000
UPDATE = "%new = tensor.insert_slice %rows into %old[0, 0, %at, 0] SIZES : !rows into !cache"
LOOKUP = "%found = tensor.extract_slice %old[0, 0, %at, 0] SIZES : !cache to !rows"
BODIES = {
    "update": f"""%old = ml_program.global_load @cache : !cache
        {UPDATE}
        ml_program.global_store @cache = %new : !cache
        return %rows : !rows""",
    "lookup": f"""%old = ml_program.global_load @cache : !cache
        {LOOKUP}
        return %found : !rows""",
    "loop": f"""%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %trips = arith.constant {TRIPS} : index
        %zeros = arith.constant dense<0.0> : !cache
        %y:3 = scf.for %i = %c0 to %trips step %c1
            iter_args(%old = %zeros, %at = %start, %last = %rows) -> (!cache, index, !rows) {{
          {LOOKUP}
          {UPDATE}
          %next = arith.xori %at, %c1 : index
          scf.yield %new, %next, %found : !cache, index, !rows
        }}
        return %y#2 : !rows""",
}


def measure(kind: str, sizes: Sizes, positions: int, tiles: int) -> int:
    heads, context, depth = sizes
    text = f"""!cache = tensor<1x{heads}x{context}x{depth}xf16>
      !rows = tensor<1x{heads}x{positions}x{depth}xf16>
      ml_program.global private mutable @cache : !cache
      func.func @main(%rows: !rows, %position: tensor<i32>) -> !rows {{
        %number = tensor.extract %position[] : tensor<i32>
        %{"start" if kind == "loop" else "at"} = arith.index_cast %number : i32 to index
        {BODIES[kind]}
      }}""".replace("SIZES", f"{[1, heads, positions, depth]} [1, 1, 1, 1]")
    with tempfile.TemporaryDirectory() as folder:
        (model := Path(folder, "model.mlir")).write_text(text)
        report, _ = run_tool(
            "tile-compile", model, "-o", Path(folder, "model.ipuexe"), f"--tiles={tiles}"
        )
    return int(report["predicted_cycles"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiles", type=int, default=1472, help="how many to use (1472)")
    parser.add_argument(
        "--cache",
        action="append",
        type=lambda text: tuple(map(int, text.split(","))),
        help="heads,context,depth; may be repeated",
    )
    options = parser.parse_args()
    print_header(["F16 cache"], ["Update", "Update of 64", "Lookup", "A trip of both"])
    for sizes in options.cache or [(3, 512, 64), (8, 4096, 128), (8, 65536, 128)]:
        print_row(
            " × ".join(f"{size:,}" for size in (1, *sizes)),
            measure("update", sizes, 1, options.tiles),
            measure("update", sizes, 64, options.tiles),
            measure("lookup", sizes, 1, options.tiles),
            measure("loop", sizes, 1, options.tiles) // TRIPS,
        )


if __name__ == "__main__":
    main()
