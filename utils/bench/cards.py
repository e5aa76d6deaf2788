#!/usr/bin/env python3
"""Compiles a Llama of TinyLlama's size for the cards that it needs, and gives its report.

Its weights are elided. It needs a Python with tilestack, PyTorch and transformers.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import TOOLS, Report, print_header, print_row, run_tool

ADDED = ["cycles", "host_steps", "host_bytes", "parameter_bytes"]


def write_llama(path: Path, layers: int, tokens: int) -> None:
    """Writes a prompt's pass through the model, up to the logits of its last token."""
    import torch
    import transformers
    from tilestack._torch import export

    config = transformers.LlamaConfig(
        vocab_size=32000,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=4,
        max_position_embeddings=2048,
        rms_norm_eps=1e-5,
    )
    with torch.device("meta"):
        model = transformers.LlamaForCausalLM(config)
    ids = torch.zeros(1, tokens, dtype=torch.int64)
    options: dict[str, Any] = {"use_cache": False, "logits_to_keep": 1}
    path.write_bytes(export(model.to_empty(device="cpu"), [ids], options).text)


def ask_for_cards(model: Path, package: Path) -> int:
    """The number that the refusal of one card names."""
    start = time.perf_counter()
    command: list[str | Path] = [TOOLS / "tile-compile", model, "--precision=f16", "-o", package]
    refusal = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    if not (cards := re.search(r"--cards (\d+)", refusal)):
        sys.exit(f"expected to be told a number of cards, but got: {refusal}")
    print(f"One card is refused in {time.perf_counter() - start:.1f} s, for {cards[0]}.")
    return int(cards[1])


def print_report(run: Report) -> None:
    figures = ["Simulated cycles", "Host steps", "Host bytes", "Parameter bytes", "Fullest tile"]
    print_header(["Card"], figures)
    for name, part in [*enumerate(run["cards"]), ("all", run)]:
        print_row(name, *(part[key] for key in [*ADDED, "memory_bytes"]))
    for key in ADDED:
        if run[key] != sum(card[key] for card in run["cards"]):
            sys.exit(f"the cards' {key} do not add up")
    print(f"Estimated call: {run['estimated_call_seconds'] * 1e3:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=22)
    parser.add_argument("--tokens", type=int, default=16)
    parser.add_argument("--write", type=Path, metavar="FILE", help="only write the model")
    options = parser.parse_args()
    if options.write:
        write_llama(options.write, options.layers, options.tokens)
        return
    with tempfile.TemporaryDirectory() as folder:
        model, package = Path(folder, "llama.mlir"), Path(folder, "llama.ipuexe")
        write_llama(model, options.layers, options.tokens)
        cards = f"--cards={ask_for_cards(model, package)}"
        plan, usage = run_tool("tile-compile", model, "--precision=f16", cards, "-o", package)
        print(f"It compiles in {usage.cpu_seconds:.0f} CPU s and {usage.megabytes:,.0f} MB.")
        run, _ = run_tool("tile-run", package, "--timing-only")
    if run["cycles"] != plan["predicted_cycles"]:
        sys.exit("the predicted cycles are not the simulated ones")
    print_report(run)


if __name__ == "__main__":
    main()
