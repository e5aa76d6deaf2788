#!/usr/bin/env python3
"""Sets simulated cycles beside those measured on a real C600.

Prints its tables in docs/figures.md. The card's figures are osmarks/ipu-stack's,
collected in a measurements.json that is not part of this project.
"""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from harness import ROOT, SHARED, TOOLS, measure, print_header, print_row, run_tool

LEAST_FACTOR = 1.06
# The plans were timed with a GELU that could overflow. At their 2,208 elements a
# tile, the safe one takes 10,956 cycles instead of 8,718.
SLOWER_GELU = 10_956 - 8_718

Record = dict[str, Any]

# Each of the card's kernels in our spelling, with the price sets in which it was
# the kernel that we price.
KERNELS = {
    "gemm": ("BTD", "gemm_{type}<rows {R}, inner {K}, columns {C}, standard_weights {standard}>"),
    "gemm_packed_output": (
        "TD",
        "gemm_f16<rows {R}, inner {K}, columns {C}, standard_weights {standard}, packed_block {R}>",
    ),
    "reduce": ("BD", "reduce_f16<partials {partials}, elements {n}>"),
    "gelu": ("C", "gelu_f16<elements {n}>"),
    "bias_gelu": ("C", "bias_gelu_f16<rows {rows}, width {width}>"),
    "gelu_fp8_out": ("C", "gelu_f8<rows {rows}, width {width}>"),
    "bias_gelu_fp8_out": ("C", "bias_gelu_f8<rows {rows}, width {width}>"),
    "add": ("C", "add_f16<rows 1, width {n}>"),
    "layernorm": ("C", "layernorm_f16<rows {rows}, width {width}, epsilon 1e-6>"),
    "add_layernorm": ("C", "add_layernorm_f16<rows {rows}, width {width}, epsilon 1e-6>"),
    "layernorm_moments": ("C", "moments_f16<rows {rows}, width {width}>"),
    "layernorm_apply": (
        "C",
        "apply_layernorm_f16<rows {rows}, width {width}, parts {parts}, epsilon 1e-6>",
    ),
    "softmax": ("CTD", "softmax_f16<rows {rows}, keys {keys}, padded_keys {padded}, scale 1>"),
    "attention_merge": (
        "T",
        "merge_attention<rows {rows}, values {values}, first {first:d}, last {last:d}>",
    ),
    "cast_f16_fp8_linear": ("CT", "cast_f16_f8<elements {n}, apart {separate_elements:d}>"),
    "cast_f16_fp8_panel": ("CT", "cast_panels_f8<rows {R}, columns {C}>"),
    "pack_weight": ("T", "pack_weight_f16<rows {R}, columns {C}>"),
    "pack_left": ("T", "pack_left_f16<rows {R}, columns {C}>"),
    "fill_zero": ("A", "fill_zero<bytes {bytes}>"),
}


def get_price(kernel: str) -> int:
    return int(subprocess.check_output([TOOLS / "tile-run", "--price", kernel]).split()[0])


def spell(timing: Record) -> str | None:
    """Returns our kernel for a timing, unless it is of a loop that we never run."""
    price_sets, spelling = KERNELS.get(timing["kernel"], ("", ""))
    shape = timing["shape"]
    misaligned = shape.get("width", 0) % 4 != 0 or "alignment" in shape
    slower_schedule = shape.get("split") is False and shape["keys"] >= 128
    if timing["price_set"] not in price_sets or misaligned or slower_schedule:
        return None
    return spelling.format(
        type="f8" if shape.get("precision") == "fp8" else "f16",
        standard=int(shape.get("weights") == "standard"),
        **shape,
    )


def compare_kernels(timings: list[Record]) -> float:
    """Prints each kernel's worst timing, and returns the worst ratio of all."""
    rows: dict[str, list[tuple[float, str, int, int]]] = defaultdict(list)
    for timing in timings:
        if kernel := spell(timing):
            ours = get_price(kernel)
            name, arguments = kernel.rstrip(">").split("<")
            rows[name].append((timing["cycles"] / ours, arguments, timing["cycles"], ours))
    print_header(["Kernel", "Timings", "Card / ours", "Worst case"], ["Card", "Ours"])
    for name, found in rows.items():
        ratio, arguments, card, ours = max(found)
        sizes = ", ".join(a for a in arguments.split(", ") if not a.endswith((" 0", "1e-6")))
        span = f"{min(found)[0]:.3f} to {ratio:.3f}" if len(found) > 1 else f"{ratio:.3f}"
        print_row(f"`{name}`", len(found), span, sizes, card, ours)
    return max(max(found)[0] for found in rows.values())


def simulate_compute(grids: tuple[str, ...]) -> int:
    """Returns the MLP's simulated cycles outside the horizons of its phases."""
    with tempfile.TemporaryDirectory() as directory:
        package = Path(directory, "mlp.ipuexe")
        model = ROOT / "docs/examples/siglip_mlp.mlir"
        pins = [f"--grid={grid}" for grid in grids]
        measure(TOOLS / "tile-compile", model, "--host-replicates-inputs", *pins, "-o", package)
        report, _ = run_tool("tile-run", package, "--timing-only")
    return int(report["cycles"] - report["exchange_cycles"])


def compare_plans(plans: list[Record]) -> float:
    """Prints the MLP plans whose horizons are all known, and returns the worst ratio."""
    print_header(
        ["Plan", "Grids"], ["Card", "Its horizons", "Its compute", "Ours", "Compute", "Whole"]
    )
    worst = 0.0
    for plan in plans:
        horizons = plan.get("exchange_horizons", [None])
        if plan["price_set"] != "B" or plan["plan_known"] != "grids" or None in horizons:
            continue
        grids = tuple(
            "/".join("x".join(map(str, plan[gemm][key])) for key in ("grid", "result_factors"))
            for gemm in ("up", "down")
        )
        exchange = sum(horizons)
        card = plan["cycles"] + SLOWER_GELU - exchange
        ours = simulate_compute(grids)
        worst = max(worst, card / ours)
        ratios = f"{card / ours:.3f}", f"{(card + exchange) / (ours + exchange):.3f}"
        print_row(plan["id"], ", ".join(grids), plan["cycles"], exchange, card, ours, *ratios)
    return worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--measurements",
        type=Path,
        default=SHARED / "c600/measurements.json",
        help="the card's timings",
    )
    options = parser.parse_args()
    if not options.measurements.is_file():
        parser.error(f"the card's timings are not at {options.measurements}")
    measurements = json.loads(options.measurements.read_text())
    kernels = compare_kernels(measurements["kernels"])
    print()
    plans = compare_plans(measurements["whole_plans"])
    factor = max(LEAST_FACTOR, kernels, plans)
    print(f"\nMultiply simulated cycles by {factor:.3f} to set them beside a card's.")


if __name__ == "__main__":
    main()
