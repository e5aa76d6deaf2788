#!/usr/bin/python3
"""Compiles and simulates random models, and compares each with upstream MLIR.

A seed fixes the model, its options and its data. The exit status is 1 if any seed shows a fault.
"""

import argparse
import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from campaign import Trial, Verdict, get_reason, make_parser, run_campaign
from random_model import RandomModel
from random_options import (
    count_padding,
    list_gemms,
    pick_grids,
    pick_mapping,
    pick_tiles,
    share_grids,
    stream_attention,
)

# By the narrowest type in use. The last two are the defaults of --check. The reference rounds
# bf16 too, so its error is about one rounding of the result.
TOLERANCES = dict(f32=1e-4, bf16=2**-8, f16=0.01, fp8=0.15)
# Over how many sets of data the error is taken if the first is beyond the tolerance.
POOLED_CALLS = 16
# A model must fit if its inputs, its largest tensor and its GEMMs' padding, all in F32, take less
# of each tile than this.
BYTES_THAT_MUST_FIT = 100_000


class ModelTrial(Trial):
    def __init__(self, seed: int, folder: Path, options: argparse.Namespace) -> None:
        super().__init__(seed, folder, options)
        rng = self.random
        self.cards = getattr(options, "cards", 1)
        self.precision = rng.choices(["", "f16", "fp8"], [5, 3, 2])[0]
        self.calibrated = self.precision == "fp8" and self.chance(0.3)
        floats = rng.choices(
            [["f32"], ["f16"], ["bf16"], ["f32", "f16"], ["f16", "f32", "bf16"]], [8, 8, 2, 1, 1]
        )[0]
        # One FP8 scale for all GEMMs is the user's word that their operands are small.
        may_be_large = self.precision != "fp8" or self.calibrated
        self.model = RandomModel(seed, floats, may_be_large, bool(self.precision))
        self.narrowest = self.precision or max(floats, key=lambda name: TOLERANCES[name])
        sizes = [self.model.largest_size, *(value.size for value, _ in self.model.inputs.values())]
        self.bytes = 4 * sum(sizes)
        self.tiles = pick_tiles(rng, self.bytes)
        self.source, self.package = folder / "model.mlir", folder / "model.ipuexe"
        self.source.write_text(self.model.text)
        self.call_options: list[str] = []
        self.num_results = len(self.model.results)

    def write_data(self, number: int) -> Path:
        generator = np.random.default_rng([self.seed, number])
        arrays = {name: data.draw(v, generator) for name, (v, data) in self.model.inputs.items()}
        np.savez(path := self.folder / f"data{number}.npz", **arrays)  # type: ignore[arg-type]
        return path

    def pick_options(self) -> tuple[list[str], list[str]]:
        """The options that a saved plan needs again, and those that it replaces."""
        rng, kept, searched = self.random, [f"--tiles={self.tiles}"], []
        importer = f"narrow={bool(self.precision)} tiles={self.tiles}"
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
        passes.insert(0, f"--convert-linalg-to-mid={importer}")
        if self.cards > 1:
            searched.append(f"--cards={self.cards}")
        elif split := self.pick_batch_passes(passes):
            searched.append(split)
        elif not self.calibrated:
            searched += self.pick_grids(passes)
        return kept, searched

    def pick_batch_passes(self, passes: list[str]) -> str | None:
        if not self.model.batch and self.chance(0.7):
            return None
        count = self.random.choice([2, 2, 3, 4, 7])
        split = self.run("tile-opt", self.source, *passes, f"--mid-split-batch=passes={count}")
        return f"--batch-passes={count}" if split.returncode == 0 else None

    def pick_grids(self, passes: list[str]) -> list[str]:
        rng, grids = self.random, []
        if self.chance(0.25):
            grids = pick_grids(rng, self.tiles, self.must_run("tile-opt", self.source, *passes))
        elif self.model.text.count("matmul") > 1 and self.chance(0.5):
            joining = ["--mid-relax-infinities", "--mid-fold-biases"]
            joining += [f"--mid-join-gemms=tiles={self.tiles}"]
            joined = self.must_run("tile-opt", self.source, *passes, *joining)
            grids = share_grids(rng, self.tiles, joined)
        if re.search("softmax|math.exp|attention", self.model.text) and self.chance(0.7):
            raising = [*passes, "--mid-relax-infinities", "--mid-raise-attention"]
            stream_attention(
                rng, self.tiles, self.must_run("tile-opt", self.source, *raising), grids
            )
        return [f"--grid={grid}" for grid in grids]

    def may_refuse(self, errors: str, options: list[str]) -> bool:
        if "--max-row-bytes" in " ".join(options) and re.search("row.* bytes", errors):
            return True
        if "cannot be cut" in errors:
            return True
        if "fit" not in errors:
            return False
        mid = self.must_run("tile-opt", self.source, f"--convert-linalg-to-mid=tiles={self.tiles}")
        padding = 4 * sum(count_padding(*gemm) for gemm in list_gemms(mid))
        return self.bytes + padding > BYTES_THAT_MUST_FIT * self.tiles

    def compile(self) -> Any:
        """Returns the report. A second build must give the same bytes."""
        kept, searched = self.pick_options()
        plan, report = self.folder / "plan.json", self.folder / "compile.json"
        outputs = ["-o", self.package, "--report", report]
        if self.cards == 1:
            outputs += ["--save-plan", plan]
        process = self.run("tile-compile", self.source, *kept, *searched, "--threads=1", *outputs)
        if process.returncode != 0:
            kind = "refused" if self.may_refuse(process.stderr, kept) else "wrongly refused"
            raise Verdict(kind, get_reason(process.stderr), process.stderr)
        if self.chance(0.2) and self.cards == 1:
            again = self.random.choice([[f"--plan={plan}"], [*searched, "--threads=3"]])
            second = self.folder / "second.ipuexe"
            self.must_run("tile-compile", self.source, *kept, *again, "-o", second)
            if second.read_bytes() != self.package.read_bytes():
                raise Verdict("wrong", f"another package with {again[-1].partition('=')[0]}")
        return json.loads(report.read_text())

    def simulate(self, number: int, *options: str) -> tuple[Any, list[tuple[float, float]]]:
        """Returns the report, and each result's relative error and norm. Unequal integers, NaN and
        infinities are faults at once."""
        report = self.folder / "run.json"
        outputs = [self.folder / f"result{n}.npy" for n in range(self.num_results)]
        self.must_run(
            "tile-run",
            *[self.package, "--weights", self.write_data(number), "--check", self.source],
            *["--tolerance=1e30", "--report", report, "--output", *outputs, *options],
            *self.call_options,
        )
        figures = json.loads(report.read_text())
        errors = [float(entry["relative_error"]) for entry in figures["check"]]
        norms = [float(np.linalg.norm(np.nan_to_num(np.load(p).astype("f8")))) for p in outputs]
        return figures, list(zip(errors, norms, strict=True))

    def judge(self) -> Verdict:
        report = self.compile()
        return self.judge_calls(report, report["predicted_cycles"])

    def judge_calls(self, build: Any, predicted: int) -> Verdict:
        calls, threads = self.random.choice([1, 1, 2, 3]), self.random.choice([1, 1, 1, 2])
        calls += 2 * self.model.has_state
        report, results = self.simulate(0, f"--calls={calls}", f"--threads={threads}")
        cycles = report["cycles"]
        is_predictable = not any("trips depend on data" in note for note in build["notes"])
        if is_predictable and cycles != predicted:
            return Verdict("wrong", "predicted cycles", f"{predicted}, but {cycles} simulated")
        uses_fp8 = any(kernel["name"] in ("gemm_f8", "conv_f8") for kernel in report["kernels"])
        narrowest = "f16" if self.narrowest == "fp8" and not uses_fp8 else self.narrowest
        tolerance = TOLERANCES[narrowest]
        if all(error <= tolerance for error, _ in results):
            return Verdict("agreed", narrowest)

        # A result of a few numbers may happen to cancel. Over more data, the first included, that
        # evens out, and a fault does not.
        again = "--threads=1", f"--calls={calls if self.model.has_state else 1}"
        runs = [results, *(self.simulate(n, *again)[1] for n in range(1, POOLED_CALLS))]
        for number, pairs in enumerate(zip(*runs, strict=True)):
            size = math.hypot(*(norm for _, norm in pairs))
            error = math.hypot(*(error * norm for error, norm in pairs)) / size if size else 0
            if error > tolerance or (not size and results[number][0] > tolerance):
                detail = f"result {number}: {error:.2g} over {POOLED_CALLS} calls"
                return Verdict("wrong", f"error beyond the tolerance of {narrowest}", detail)
        return Verdict("agreed", f"{narrowest}, over {POOLED_CALLS} calls")


if __name__ == "__main__":
    parser = make_parser(__doc__, count=5000)
    parser.add_argument("--cards", type=int, default=1, help="cut each model over so many cards")
    run_campaign(ModelTrial, "models", parser.parse_args())
