import json
import os
import subprocess
import unittest
from pathlib import Path

COMPILE = ["tile-compile", "model.mlir", "--tiles=2", "-o", "package"]
TRANSPOSE = "linalg.transpose ins({x} : {kind}) outs({x} : {kind}) permutation = [1, 0]"
PRODUCT = "mid.gemm {x}, %w : {kind}, tensor<128x128xf16> -> {kind}"


def write_steps(count, rows, step):
    """Each step reads the two before it, and some the first instead."""
    kind = f"tensor<{rows}x128xf16>"
    lines = [f"func.func @main(%v0: {kind}, %v1: {kind}, %w: tensor<128x128xf16>) -> {kind} {{"]
    for i in range(count):
        other = f"%v{i if i.bit_count() % 2 else 0}"
        lines += [
            f"%t{i} = {step.format(x=f'%v{i + 1}', kind=kind)}",
            f"%v{i + 2} = arith.maximumf %t{i}, {other} : {kind}",
        ]
    Path("model.mlir").write_text("\n".join([*lines, f"return %v{count + 1} : {kind} }}"]))


def get_peak_bytes(*flags):
    command = ["tile-run", "package", "--threads=1", "--report=report.json", *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return 1024 * usage.ru_maxrss


class LongPrograms(unittest.TestCase):
    def test_tiles_that_sit_out_take_no_memory(self):
        modes = ["--timing-only"], ["--random-inputs"], ["--timing-only", "--profile=profile.html"]
        peaks, phases = [], []
        for count in 10, 300:
            write_steps(count, 128, TRANSPOSE)
            subprocess.run(COMPILE, check=True, stdout=subprocess.DEVNULL)
            peaks.append([get_peak_bytes(*mode) for mode in modes])
            phases.append(len(json.loads(Path("report.json").read_text())["phases"]))
        self.assertGreater(phases[1], 250)
        for short, long in zip(*peaks, strict=True):
            self.assertLess(long - short, 120 * 1472 * phases[1])

    def test_too_many_products_are_refused_before_planning(self):
        # A call for each; only a phase to sit out; a call and a phase.
        for count, rows, needed in (7400, 16, 148_000), (12_300, 1, 147_600), (3000, 16, 132_000):
            write_steps(count, rows, PRODUCT)
            done = subprocess.run(
                ["tile-compile", "model.mlir", "--emit=mid", "-o", "/dev/null"],
                capture_output=True,
                text=True,
            )
            self.assertIn(f"its {count} products needs at least {needed} bytes", done.stderr)
            self.assertEqual(done.returncode, 1)


unittest.main()
