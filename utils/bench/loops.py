#!/usr/bin/python3
"""Measures the inner loops of generated kernels, in simulated cycles.

Each model is plain linalg, and is built at two sizes. The rate is the difference of a kernel's
cycles over that of its elements, which leaves out what a call costs to start.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from harness import print_header, print_row, run_tool

FP8 = ("--precision=fp8", "--fp8-scale=-4")
TOLERANCE = 1.15


class Model:
    """Writes a function of F16 matrices. A value is its name and its shape."""

    Value = tuple[str, int, int]

    def __init__(self) -> None:
        self.arguments: list[str] = []
        self.lines: list[str] = []

    @staticmethod
    def type(value: Value) -> str:
        return f"tensor<{value[1]}x{value[2]}xf16>"

    def argument(self, rows: int, columns: int, attributes: str = "") -> Value:
        value = f"%arg{len(self.arguments)}", rows, columns
        self.arguments.append(f"{value[0]}: {self.type(value)} {attributes}")
        return value

    def apply(self, op: str, inputs: list[Value], columns: int, body: str = "") -> Value:
        value = f"%v{len(self.lines)}", inputs[0][1], columns
        names, types = ", ".join(x[0] for x in inputs), ", ".join(map(self.type, inputs))
        self.lines.append(
            f"{value[0]}_zero = arith.constant dense<0.0> : {self.type(value)}\n"
            f"{value[0]} = linalg.{op} ins({names} : {types})"
            f" outs({value[0]}_zero : {self.type(value)}) {body} -> {self.type(value)}"
        )
        return value

    def product(self, x: Value, columns: int) -> Value:
        return self.apply("matmul", [x, self.argument(x[2], columns, "{mid.parameter}")], columns)

    def softmax(self, x: Value) -> Value:
        return self.apply("softmax dimension(1)", [x], x[2])

    def gelu(self, x: Value, with_bias: bool) -> Value:
        inputs = [x, self.argument(1, x[2], "{mid.parameter}")] if with_bias else [x]
        same, row = "affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (0, j)>"
        maps = ", ".join([same, row, same] if with_bias else [same, same])
        start = (
            "^bb0(%h: f16, %b: f16, %out: f16): %x = arith.addf %h, %b : f16"
            if with_bias
            else "^bb0(%x: f16, %out: f16):"
        )
        body = f"""{{ {start}
            %half = arith.constant 0.5 : f16
            %one = arith.constant 1.0 : f16
            %root = arith.constant 0.70710678 : f16
            %0 = arith.mulf %x, %root : f16
            %1 = math.erf %0 : f16
            %2 = arith.addf %1, %one : f16
            %3 = arith.mulf %x, %half : f16
            %4 = arith.mulf %3, %2 : f16
            linalg.yield %4 : f16 }}"""
        op = f'generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}'
        return self.apply(op, inputs, x[2], body)

    def text(self, result: Value) -> str:
        head = f"func.func @main({', '.join(self.arguments)}) -> {self.type(result)} {{"
        return "\n".join([head, *self.lines, f"return {result[0]} : {self.type(result)}", "}"])


def gelu(model: Model, size: int) -> Model.Value:
    return model.gelu(model.argument(6, size), with_bias=False)


def bias_gelu(model: Model, size: int) -> Model.Value:
    return model.product(model.gelu(model.argument(6, size), with_bias=True), 16)


def softmax(model: Model, size: int) -> Model.Value:
    return model.softmax(model.product(model.argument(6, 16), size))


def softmax_of_input(model: Model, size: int) -> Model.Value:
    return model.softmax(model.argument(6, size))


def attention(model: Model, size: int) -> Model.Value:
    scores = model.apply("matmul", [model.argument(6, 16), model.argument(16, size)], size)
    return model.apply("matmul", [model.softmax(scores), model.argument(size, 16)], 16)


def reduction(partials: int, model: Model, size: int) -> Model.Value:
    return model.product(model.argument(6, 16 * partials), size)


def cast(model: Model, size: int) -> Model.Value:
    return model.product(model.product(model.argument(6, 16), size), 16)


def copy(model: Model, size: int) -> Model.Value:
    return model.argument(3, size)


def gemm(rows: int, model: Model, size: int) -> Model.Value:
    return model.product(model.argument(rows, size), 16)


@dataclass
class Case:
    title: str
    write: Callable[[Model, int], Model.Value]
    kernel: str
    # The rate of straightforward assembly, and the most that the generated code may take.
    reference: float
    limit: float | None
    flags: tuple[str, ...] = ()
    tiles: int = 1
    # What the rate is counted in, for each unit of size.
    units: float = 6


def near(title: str, write: Callable[[Model, int], Model.Value], kernel: str, rate: float,
         flags: tuple[str, ...] = (), tiles: int = 1) -> Case:  # fmt: skip
    return Case(title, write, kernel, rate, TOLERANCE * rate, flags, tiles)


def panel(name: str, rows: int, grain: int, flags: tuple[str, ...], check: int = 0) -> Case:
    """`check` is what a test for overflow costs, where the sums can overflow."""
    title = f"{name} GEMM of {rows} rows, a panel"
    write, flags = partial(gemm, rows), (*flags, "--grid=1x1x1")
    most = 4 * rows + 114 + check
    return Case(title, write, "gemm", 4 * rows + 116, most, flags, units=1 / grain)


CASES = [
    near("GELU", gelu, "gelu_f16", 2),
    near("Bias and GELU to FP8", bias_gelu, "bias_gelu_f8", 2.25, FP8),
    near("Softmax of a product", softmax, "softmax_f16", 1.625),
    near("The same, to FP8", attention, "softmax_f8", 1.75, FP8),
    Case("Softmax of what may hold −∞", softmax_of_input, "softmax_f16", 1.625, None),
    *(
        near(f"Sum of {p} partials", partial(reduction, p), "reduce_f16", (p + 4) / 8,
             (f"--grid=1x1x{p}/1x1",), tiles=p)
        for p in (2, 6, 15)
    ),
    near("F16 to FP8", cast, "cast_f16_f8", 0.125, FP8),
    near("Copy, a byte", copy, "copy", 0.125),
    panel("F16", 48, 16, (), check=12),
    panel("FP8", 84, 32, FP8, check=12),
    panel("Unchecked FP8", 84, 32, ("--precision=fp8", "--fp8-scale=-6")),
]  # fmt: skip


# The inner loops of osmarks/ipu-stack's kernels, from its fits to timings on a card.
PEER = {
    "GELU": 462 / 96,
    "Bias and GELU to FP8": 1104 / 192,
    "Softmax of a product": 41 / 16,
    "The same, to FP8": 48 / 16,
    **{f"Sum of {p} partials": (2 * p + 9) / 8 for p in (2, 6, 15)},
    "F16 to FP8": 0.25,
    "Copy, a byte": 0.25,
    "F16 GEMM of 48 rows, a panel": 4 * 48 + 160,
    "FP8 GEMM of 84 rows, a panel": 4 * 84 + 160,
}


def count_cycles(case: Case, size: int, folder: Path) -> int:
    model, source, package = Model(), folder / "model.mlir", folder / "model.ipuexe"
    source.write_text(model.text(case.write(model, size)))
    run_tool("tile-compile", source, f"--tiles={case.tiles}", *case.flags, "-o", package)
    report, _ = run_tool("tile-run", package, "--random-inputs", "--check", source)
    found = [kernel for kernel in report["kernels"] if kernel["name"].startswith(case.kernel)]
    if not found:
        sys.exit(f"{case.title}: the build has no kernel {case.kernel}")
    return sum(int(kernel["cycles"]) for kernel in found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, default=harness.TOOLS, help="the folder of the tools")
    parser.add_argument("--sizes", type=int, nargs=2, default=(384, 768), metavar="N")
    options = parser.parse_args()
    harness.TOOLS = options.tools
    small, large = options.sizes

    print_header(["Kernel"], ["Cycles an element", "Straightforward assembly", "Ratio", "Peer"])
    slow = []
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            cycles = [count_cycles(case, size, Path(folder)) for size in (small, large)]
            rate = (cycles[1] - cycles[0]) / ((large - small) * case.units)
            peer = f"{PEER[case.title]:.4g}" if case.title in PEER else ""
            ratio = f"{rate / case.reference:.2f}"
            print_row(case.title, f"{rate:.4g}", f"{case.reference:g}", ratio, peer)
            if case.limit is not None and rate > case.limit:
                slow.append(case.title)
    if slow:
        print("Slower than allowed:", "; ".join(slow), file=sys.stderr)
    return int(bool(slow))


if __name__ == "__main__":
    sys.exit(main())
