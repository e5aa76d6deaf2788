#!/usr/bin/python3
"""Compiles and simulates random models, and compares each with upstream MLIR.

A seed fixes the model, its options and its data. The exit status is 1 if any seed shows a fault.
"""

import argparse
import json
import math
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from random_model import RandomModel
from random_options import pick_grids, pick_mapping, pick_tiles

TOOLS = Path(__file__).resolve().parents[2] / "build" / "bin"
SECONDS_TO_HANG = 300
# By the narrowest type in use. The last two are the defaults of --check. bf16 is computed in F32,
# so its error is one rounding of the result.
TOLERANCES = dict(f32=1e-4, bf16=2**-8, f16=0.01, fp8=0.15)
# Over how many sets of data the error is taken if the first is beyond the tolerance.
POOLED_CALLS = 16
# A model must fit if its inputs and its largest tensor, in F32, take less of each tile than this.
BYTES_THAT_MUST_FIT = 100_000


@dataclass
class Verdict(Exception):
    kind: str
    reason: str = ""
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        return self.kind not in ("agreed", "refused")


def get_reason(errors: str) -> str:
    """The first error, without its place, its names and its numbers."""
    found = re.search(r"error: (.*)|(Assertion .*)|(LLVM ERROR.*)", errors)
    line = found[found.lastindex or 0] if found else errors.strip().partition("\n")[0]
    return re.sub(r'"[^"]*"|-?\b\d[\w.+-]*', "_", line.partition(". ")[0])[:160]


class Trial:
    """One seed, whose files are in `folder`."""

    def __init__(self, seed: int, folder: Path, tools: Path) -> None:
        self.seed, self.folder, self.tools = seed, folder, tools
        self.commands: list[str] = []
        self.random = rng = random.Random(f"options {seed}")
        self.precision = rng.choices(["", "f16", "fp8"], [5, 3, 2])[0]
        self.calibrated = self.precision == "fp8" and self.chance(0.3)
        floats = rng.choices(
            [["f32"], ["f16"], ["bf16"], ["f32", "f16"], ["f16", "f32", "bf16"]], [8, 8, 2, 1, 1]
        )[0]
        # One FP8 scale for all GEMMs is the user's word that their operands are small.
        self.model = RandomModel(seed, floats, self.precision != "fp8" or self.calibrated)
        self.narrowest = self.precision or max(floats, key=lambda name: TOLERANCES[name])
        sizes = [self.model.largest_size, *(value.size for value, _ in self.model.inputs.values())]
        self.bytes = 4 * sum(sizes)
        self.tiles = pick_tiles(rng, self.bytes)
        self.source, self.package = folder / "model.mlir", folder / "model.ipuexe"
        self.source.write_text(self.model.text)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def run(self, tool: str, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [str(self.tools / tool), *map(str, arguments)]
        self.commands.append(shlex.join(command))
        try:
            process = subprocess.run(
                command, capture_output=True, text=True, timeout=SECONDS_TO_HANG
            )
        except subprocess.TimeoutExpired:
            raise Verdict("hung", tool) from None
        if process.returncode not in (0, 1):
            raise Verdict("crashed", f"{tool}: {get_reason(process.stderr)}", process.stderr)
        return process

    def must_run(self, tool: str, *arguments: object) -> str:
        process = self.run(tool, *arguments)
        if process.returncode != 0:
            raise Verdict("wrong", f"{tool}: {get_reason(process.stderr)}", process.stderr)
        return process.stdout

    def write_data(self, number: int) -> Path:
        generator = np.random.default_rng([self.seed, number])
        arrays = {name: data.draw(v, generator) for name, (v, data) in self.model.inputs.items()}
        np.savez(path := self.folder / f"data{number}.npz", **arrays)  # type: ignore[arg-type]
        return path

    def pick_options(self) -> tuple[list[str], list[str]]:
        """The options that a saved plan needs again, and those that it replaces."""
        rng, kept, searched = self.random, [f"--tiles={self.tiles}"], []
        importer = f"narrow={bool(self.precision)}"
        passes = ["--mid-form-repeat"]
        if self.precision:
            kept.append(f"--precision={self.precision}")
        if self.calibrated:
            kept += [f"--calibrate={self.write_data(number)}" for number in (0, 1)]
        elif self.precision == "fp8":
            scale = rng.choice([-4, -3, -2])
            kept.append(f"--fp8-scale={scale}")
            passes.append(f"--mid-quantize=scale={scale}")
        if self.chance(0.2):
            count = len(self.model.arguments)
            numbers = ",".join(map(str, rng.sample(range(count), rng.randint(1, count))))
            kept.append(f"--parameters={numbers}")
            importer += f" parameters={numbers}"
        if self.chance(0.3):
            kept.append("--host-replicates-inputs")
        if self.chance(0.1):
            kept.append(f"--max-row-bytes={rng.choice([256, 1024, 4096])}")
        if self.chance(0.15):
            searched.append(f"--exchange-schedule-finalists={rng.randint(2, 5)}")
        if self.chance(0.15):
            searched.append(pick_mapping(rng, self.tiles, self.folder / "mapping.json"))
        if self.chance(0.25) and not self.calibrated:
            passes.insert(0, f"--convert-linalg-to-mid={importer}")
            searched += pick_grids(rng, self.tiles, self.must_run("tile-opt", self.source, *passes))
        return kept, searched

    def may_refuse(self, errors: str, options: list[str]) -> bool:
        if "--max-row-bytes" in " ".join(options) and re.search("row.* bytes", errors):
            return True
        return "fit" in errors and self.bytes > BYTES_THAT_MUST_FIT * self.tiles

    def compile(self) -> int:
        """Returns the predicted cycles. A second build must give the same bytes."""
        kept, searched = self.pick_options()
        plan, report = self.folder / "plan.json", self.folder / "compile.json"
        outputs = ["-o", self.package, "--save-plan", plan, "--report", report]
        process = self.run("tile-compile", self.source, *kept, *searched, "--threads=1", *outputs)
        if process.returncode != 0:
            kind = "refused" if self.may_refuse(process.stderr, kept) else "wrongly refused"
            raise Verdict(kind, get_reason(process.stderr), process.stderr)
        if self.chance(0.2):
            again = self.random.choice([[f"--plan={plan}"], [*searched, "--threads=3"]])
            second = self.folder / "second.ipuexe"
            self.must_run("tile-compile", self.source, *kept, *again, "-o", second)
            if second.read_bytes() != self.package.read_bytes():
                raise Verdict("wrong", f"another package with {again[-1].partition('=')[0]}")
        return int(json.loads(report.read_text())["predicted_cycles"])

    def simulate(self, number: int, *options: str) -> tuple[Any, list[tuple[float, float]]]:
        """Returns the report, and each result's relative error and norm. Unequal integers, NaN and
        infinities are faults at once."""
        report = self.folder / "run.json"
        outputs = [self.folder / f"result{n}.npy" for n in range(len(self.model.results))]
        self.must_run(
            "tile-run",
            *[self.package, "--weights", self.write_data(number), "--check", self.source],
            *["--tolerance=1e30", "--report", report, "--output", *outputs, *options],
        )
        figures = json.loads(report.read_text())
        errors = [float(entry["relative_error"]) for entry in figures["check"]]
        norms = [float(np.linalg.norm(np.nan_to_num(np.load(p).astype("f8")))) for p in outputs]
        return figures, list(zip(errors, norms, strict=True))

    def judge(self) -> Verdict:
        predicted = self.compile()
        calls, threads = self.random.choice([1, 1, 2, 3]), self.random.choice([1, 1, 1, 2])
        report, results = self.simulate(0, f"--calls={calls}", f"--threads={threads}")
        # The prediction only estimates what the supervisors do.
        cycles = report["cycles"]
        if abs(cycles - predicted) > report["supervisor_cycles"] + report["patch_cycles"]:
            return Verdict("wrong", "predicted cycles", f"{predicted}, but {cycles} simulated")
        uses_fp8 = any(kernel["name"] == "gemm_f8" for kernel in report["kernels"])
        narrowest = "f16" if self.narrowest == "fp8" and not uses_fp8 else self.narrowest
        tolerance = TOLERANCES[narrowest]
        if all(error <= tolerance for error, _ in results):
            return Verdict("agreed", narrowest)

        # A result of a few numbers may happen to cancel. Over more data, the first included, that
        # evens out, and a fault does not.
        runs = [results, *(self.simulate(n, "--threads=1")[1] for n in range(1, POOLED_CALLS))]
        for number, pairs in enumerate(zip(*runs, strict=True)):
            size = math.hypot(*(norm for _, norm in pairs))
            error = math.hypot(*(error * norm for error, norm in pairs)) / size if size else 0
            if error > tolerance or (not size and results[number][0] > tolerance):
                detail = f"result {number}: {error:.2g} over {POOLED_CALLS} calls"
                return Verdict("wrong", f"error beyond the tolerance of {narrowest}", detail)
        return Verdict("agreed", f"{narrowest}, over {POOLED_CALLS} calls")


def try_seed(seed: int, options: argparse.Namespace) -> Verdict:
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep / str(seed) if options.keep else Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        trial = Trial(seed, folder, options.tools)
        try:
            verdict = trial.judge()
        except Verdict as early:
            verdict = early
        (folder / "commands").write_text("".join(f"{line}\n" for line in trial.commands))
    if verdict.is_fault:
        detail = "".join(f"  {line[:200]}\n" for line in verdict.detail.splitlines()[:3])
        again = f"utils/fuzz/models.py --first {seed} --count 1 --keep DIR"
        print(f"seed {seed}: {verdict.kind}: {verdict.reason}\n{detail}  {again}", flush=True)
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed (0)")
    parser.add_argument("--count", type=int, default=2100, help="how many seeds (2100)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="one per core by default")
    parser.add_argument("--tools", type=Path, default=TOOLS, help="where tile-compile is")
    parser.add_argument("--keep", type=Path, help="leave each seed's files and commands in here")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(lambda seed: try_seed(seed, options), seeds))
    for (kind, reason), count in sorted(Counter((v.kind, v.reason) for v in verdicts).items()):
        print(f"{count:6} {kind}: {reason}")
    faults = sum(verdict.is_fault for verdict in verdicts)
    agreed = sum(verdict.kind == "agreed" for verdict in verdicts)
    print(f"{len(verdicts)} models: {agreed} agreed, {faults} faults")
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
