#!/usr/bin/env python3
"""Compiles models of three more families in F16, from Python and from the command line.

Needs a Python that has Tilestack, PyTorch and transformers. The weights are random.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import tilestack
import torch
import transformers
from convolutions import compile_model
from harness import (
    Report,
    Usage,
    print_breakdown,
    print_header,
    print_row,
    read_cpu_seconds,
    read_peak_megabytes,
    run_tool,
)
from tilestack._torch import export
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode
from zoo import PEAK


def convolve_twice(channels: int, width: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in channels, width:
        convolution = nn.Conv2d(inputs, width, 3, padding=1, bias=False)
        # With the default weights, the deep levels would hardly reach the result.
        nn.init.kaiming_normal_(convolution.weight)
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU()]
    return nn.Sequential(*layers)


def unet_level(channels: int, widths: list[int], mode: str) -> nn.Module:
    first = convolve_twice(channels, widths[0])
    if len(widths) == 1:
        return first
    below = unet_level(widths[0], widths[1:], mode)
    skip = Skip(nn.MaxPool2d(2), below, nn.Upsample(scale_factor=2, mode=mode))
    return nn.Sequential(first, skip, convolve_twice(widths[0] + widths[1], widths[0]))


class Skip(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return torch.cat([input, super().forward(input)], 1)


def unet(mode: str) -> tuple[Any, Tensor]:
    model = nn.Sequential(unet_level(3, [32, 64, 128, 256, 512], mode), nn.Conv2d(32, 2, 1))
    return model, torch.randn(2, 3, 256, 256)


def swin() -> tuple[Any, Tensor]:
    return transformers.SwinModel(transformers.SwinConfig()), torch.randn(4, 3, 224, 224)


def t5() -> tuple[Any, Tensor]:
    config = transformers.T5Config()
    return transformers.T5EncoderModel(config), torch.randint(config.vocab_size, (8, 256))


MODELS: dict[str, Callable[[], tuple[Any, Tensor]]] = {
    "unet_nearest_b2": lambda: unet("nearest"),
    "unet_bilinear_b2": lambda: unet("bilinear"),
    "swin_tiny_b4": swin,
    "t5_small_encoder_b8": t5,
}


@dataclass
class Outcome:
    run: Report
    compilation: Usage
    result: Any


def build(name: str) -> tuple[Any, Tensor]:
    torch.manual_seed(0)
    model, example = MODELS[name]()
    return model.eval(), example


def get_first(results: Any) -> Any:
    return np.asarray(results if hasattr(results, "shape") else results[0], np.float64)


def use_python(name: str) -> Outcome:
    model, example = build(name)
    start, cpu_start = time.perf_counter(), read_cpu_seconds()
    program = tilestack.compile(model, example, precision="f16")
    megabytes = read_peak_megabytes()
    usage = Usage(time.perf_counter() - start, read_cpu_seconds() - cpu_start, megabytes)
    result = get_first(program(example))
    return Outcome(program.report, usage, result)


def write_files(name: str, folder: Path) -> tuple[int, list[Any]]:
    """Returns the model's FLOPs and results, from PyTorch."""
    model, example = build(name)
    source = export(model, [example], {})
    (folder / "model.mlir").write_bytes(source.text)
    weights = {key: value.clone().contiguous() for key, value in source.constants.items()}
    safetensors.torch.save_file(weights, folder / "weights.safetensors")
    np.save(folder / "x.npy", example.numpy())
    # The counter misses the attention that PyTorch fuses for the CPU.
    unfused = nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH)
    with torch.no_grad(), unfused, FlopCounterMode(display=False) as counter:
        results = model(example)
    results = [results] if isinstance(results, Tensor) else results.values()
    return counter.get_total_flops(), [result.numpy() for result in results]


def use_tools(folder: Path, count: int) -> Outcome:
    _, usage = compile_model(folder / "model.mlir")
    outputs = [folder / f"y{index}.npy" for index in range(count)]
    flags = "--input", folder / "x.npy", "--weights", folder / "weights.safetensors", "--output"
    run, _ = run_tool("tile-run", folder / "model.ipuexe", *flags, *outputs)
    return Outcome(run, usage, get_first(np.load(outputs[0])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=MODELS, help=", ".join(MODELS))
    parser.add_argument("--breakdown", action="store_true", help="by kernel and phase")
    options = parser.parse_args()
    figures = ["Simulated cycles", "Of peak", "Compile, CPU s", "MB", "Relative L2 error"]
    print_header(["Model", "From"], figures)
    for name in options.names:
        # A process's peak memory counts that of its parent, so this one holds no model.
        with (
            multiprocessing.get_context("spawn").Pool(1) as pool,
            tempfile.TemporaryDirectory() as folder,
        ):
            outcomes = {"Python": pool.apply(use_python, [name])}
            flops, expected = pool.apply(write_files, [name, Path(folder)])
            outcomes["tools"] = use_tools(Path(folder), len(expected))
        for way, outcome in outcomes.items():
            error = np.linalg.norm(outcome.result - expected[0]) / np.linalg.norm(expected[0])
            cycles, usage = outcome.run["cycles"], outcome.compilation
            costs = f"{usage.cpu_seconds:.0f}", round(usage.megabytes)
            print_row(name, way, cycles, f"{flops / PEAK / cycles:.1%}", *costs, f"{error:.1e}")
        if options.breakdown:
            print_breakdown(outcomes["tools"].run)


if __name__ == "__main__":
    main()
