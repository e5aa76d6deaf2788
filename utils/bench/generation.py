#!/usr/bin/env python3
"""Generates 20 greedy tokens after three prompts, in F16, and compares them with PyTorch's in F32.

It needs a Python with Tilestack's extra `text`. Each run takes one model to measure its memory.
"""

import argparse
import contextlib
import resource
import threading
import time
from pathlib import Path
from typing import Any

import tilestack
import torch
from harness import (
    measure_yardstick,
    print_header,
    print_row,
    read_cpu_seconds,
)
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPTS = (
    "The capital of France is",
    "Write a short poem about the sea.",
    "A compiler takes a program that people can read, and turns it into one that a machine can "
    "run. It first parses the text, then checks its types, then improves it in many small steps, "
    "and at last chooses instructions and registers. A simulator runs such instructions without "
    "the machine, and counts the cycles that they would take. In a few words, the difference "
    "between the two is",
)
TOKENS = 20


class MemoryWatch(threading.Thread):
    """Adds the compiler's process to this one. Its own record would start from ours."""

    peak_megabytes = 0.0

    def run(self) -> None:
        while True:
            with contextlib.suppress(OSError):
                lists = Path("/proc/self/task").glob("*/children")
                processes = ["self", *(pid for path in lists for pid in path.read_text().split())]
                pages = sum(int(Path(f"/proc/{p}/statm").read_text().split()[1]) for p in processes)
                self.peak_megabytes = max(self.peak_megabytes, pages * resource.getpagesize() / 1e6)
            time.sleep(0.1)


def encode(tokenizer: Any, text: str) -> list[int]:
    if not tokenizer.chat_template:
        return list(tokenizer(text).input_ids)
    messages = [{"role": "user", "content": text}]
    return list(tokenizer.apply_chat_template(messages, add_generation_prompt=True).input_ids)


def compare(
    model: Any, generator: tilestack.TextGenerator, prompt: list[int], ids: list[int]
) -> str:
    """PyTorch reads our text, so that each token is judged, also after one that differs."""
    logits = model(torch.tensor([prompt + ids[:-1]]), use_cache=False).logits[0, -len(ids) :]
    flips = []
    for index, (ours, row) in enumerate(zip(ids, logits, strict=True)):
        if ours != (theirs := int(row.argmax())):
            generator.generate(prompt, index + 1, end_tokens=[])
            on_card = generator.logits
            flips.append(
                f"token {index + 1} has {row[ours]:.3f} against {row[theirs]:.3f} in PyTorch, "
                f"and {on_card[ours]:.3f} against {on_card[theirs]:.3f} on the card"
            )
    return "; ".join(flips) or f"all {len(ids)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    name = parser.parse_args().model
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(name),
        AutoTokenizer.from_pretrained(name),
    )

    watch = MemoryWatch(daemon=True)
    watch.start()
    start, cpu_start = time.perf_counter(), read_cpu_seconds()
    generator = tilestack.TextGenerator(model, context=512, precision="f16")
    seconds, cpu_seconds = time.perf_counter() - start, read_cpu_seconds() - cpu_start
    assert generator.program.compile_report
    passes = sum(generator.program.compile_report["seconds"].values())
    print(
        f"{name} compiled in {seconds:.0f} s ({cpu_seconds:.0f} CPU s; {passes:.0f} s in passes) "
        f"and {watch.peak_megabytes:,.0f} MB. A yardstick is {measure_yardstick()} s.\n"
    )

    model.float().requires_grad_(False)
    figures = ["Prompt", "Prefill cycles", "Cycles a token", "Host bytes a token"]
    print_header(["Tokens that are PyTorch's"], [*figures, "Prefill, s", "s a token", "CPU s"])
    for prompt in (encode(tokenizer, text) for text in PROMPTS):
        start = time.perf_counter()
        stream = generator.stream(prompt, TOKENS, end_tokens=[])
        ids = [next(stream)]
        middle, cpu_middle = time.perf_counter(), read_cpu_seconds()
        ids += stream
        times = time.perf_counter() - middle, read_cpu_seconds() - cpu_middle
        report = generator.report
        print_row(
            compare(model, generator, prompt, ids),
            len(prompt),
            report["prefill_cycles"],
            round(report["cycles_per_token"]),
            round(report["host_bytes_per_token"]),
            f"{middle - start:.1f}",
            *(f"{total / (TOKENS - 1):.2f}" for total in times),
        )

    print()
    print_header(["Decoding"], ["Cycles a token", "Host bytes a token", "Host steps a token"])
    sampling: dict[str, Any] = {"temperature": 0.8, "top_k": 50, "seed": 0}
    for label, options in ("greedy, in one call", {}), ("from the top 50", sampling):
        generator.generate(encode(tokenizer, PROMPTS[0]), 9, end_tokens=[], **options)
        costs = (generator.report[f"{key}_per_token"] for key in ("cycles", "host_bytes"))
        print_row(label, *map(round, costs), generator.report["host_steps_per_token"])
    print(f"\nThe whole run took at most {watch.peak_megabytes:,.0f} MB.")


if __name__ == "__main__":
    main()
