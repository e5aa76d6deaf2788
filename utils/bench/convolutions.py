#!/usr/bin/env python3
"""Compiles convolutional models in F16, in a Python that has Tilestack, PyTorch and transformers.

The models are built from their configurations, so nothing is downloaded.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import Any

from harness import print_header, print_row, run_tool

TILES = 1472

RESNET18 = dict(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512])
# Each with its batch of 224 x 224 images, and its architecture and settings in transformers.
MODELS: dict[str, tuple[int, str, dict[str, Any]]] = {
    "resnet18_b4": (4, "resnet", RESNET18),
    "mobilenet_v2_b8": (8, "mobilenet_v2", {}),
    "convnext_tiny_b8": (8, "convnext", {}),
}


def write_model(name: str, folder: Path) -> Path:
    import torch
    from tilestack._torch import export
    from transformers import AutoConfig, AutoModel

    batch, architecture, settings = MODELS[name]
    model = AutoModel.from_config(AutoConfig.for_model(architecture, **settings))
    path = folder / f"{name}.mlir"
    path.write_bytes(export(model, [torch.zeros(batch, 3, 224, 224)], {}).text)
    return path


def compile_model(model: Path, *flags: str | Path) -> Any:
    package = model.with_suffix(".ipuexe")
    return run_tool("tile-compile", model, "--precision=f16", "-o", package, *flags)


def measure_model(model: Path, checks: bool) -> None:
    _, usage = compile_model(model)
    flags: list[str | Path] = ["--random-inputs", "--check", model] if checks else ["--timing-only"]
    report, _ = run_tool("tile-run", model.with_suffix(".ipuexe"), *flags)
    errors = [result["relative_error"] for result in report.get("check") or []]
    print_row(
        model.stem,
        report["cycles"],
        report["cycles"] // MODELS[model.stem][0],
        f"{report['exchange_cycles'] / report['cycles']:.0%}",
        f"{max(errors):.1e}" if errors else "",
        f"{usage.cpu_seconds:.0f}",
    )


def measure_mappings(model: Path) -> None:
    """Shuffling whole pairs of tiles changes only distances, and no load on a lane."""
    mapping = model.with_suffix(".json")
    report, _ = compile_model(model)
    waits = sum((p["horizon"] - p["bound"]) * p["executions"] for p in report["phases"])
    searched, _ = compile_model(model, "--autotune=0.01")
    pairs = random.Random(0).sample(range(TILES // 2), TILES // 2)
    mapping.write_text(json.dumps([2 * pairs[tile // 2] + tile % 2 for tile in range(TILES)]))
    shuffled, _ = compile_model(model, "--tile-mapping", mapping)
    best = min(
        entry["scheduled_cycles"]
        for entry in searched["finalists"]
        if entry["mapped"] and entry["scheduled_cycles"]
    )
    print_row(model.stem, report["predicted_cycles"], best, shuffled["predicted_cycles"], waits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=MODELS, help=", ".join(MODELS))
    parser.add_argument("--check", action="store_true", help="compare with upstream MLIR")
    parser.add_argument("--mappings", action="store_true", help="compare tile mappings instead")
    options = parser.parse_args()
    if options.mappings:
        print_header(["Model"], ["Default", "Best other mapping", "Pairs shuffled", "Above bounds"])
    else:
        figures = ["Simulated cycles", "An image", "Exchange", "Error", "Compile, CPU s"]
        print_header(["Model"], figures)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names:
            model = write_model(name, Path(folder))
            measure_mappings(model) if options.mappings else measure_model(model, options.check)


if __name__ == "__main__":
    main()
