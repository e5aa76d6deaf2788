#!/usr/bin/env python3
"""Compiles each file of ../shared/frontends, and checks it against upstream MLIR.

An independent interpreter replays the longest call of each kernel.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from harness import SHARED, measure, print_header, print_row, run_tool

# F32 weights do not fit the card; or, the values do not fit F16.
ONLY_F16 = {"torch_gpt2"}
NEVER_F16 = {"torch_mlp_bf16"}


def strip_harness(text: str) -> str:
    """Removes the timing and printing that the authors of the TOSA files added."""
    # A kernel that prints its result returns it instead, and needs no caller.
    printed = re.search(r"%\w+ = tensor\.cast (%\w+) : (tensor<\w+>) to tensor<\*", text)
    if printed:
        value, kind = printed.groups()
        text = f"{text[: printed.start()]}return {value} : {kind}\n}}\n"
        text = re.sub(r"(func\.func @kernel\(.*\)) \{", rf"\1 -> {kind} {{", text)
    timing = re.compile(r"@rtclock|@record_timing|llvm\.mlir\.|%t_end")
    return "".join(line for line in text.splitlines(keepends=True) if not timing.search(line))


def measure_model(model: Path, narrow: bool) -> None:
    package = model.with_suffix(".ipuexe")
    _, usage = run_tool("tile-compile", model, "-o", package, *["--precision=f16"] * narrow)
    report, _ = run_tool("tile-run", package, "--timing-only")
    with tempfile.TemporaryDirectory() as calls:
        flags = ("--random-inputs", "--check", model, "--dump-calls", calls)
        checked, _ = run_tool("tile-run", package, *flags)
        measure(SHARED / "c600/check-calls", calls)
    error = max(result["relative_error"] for result in checked["check"])
    print_row(
        model.stem,
        "f16" if narrow else "kept",
        report["cycles"],
        f"{report['unmeasured_cycles'] / report['cycles']:.0%}",
        f"{error:.1e}",
        f"{usage.cpu_seconds:.1f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these models, such as torch_bert")
    parser.add_argument("--strip", type=Path, metavar="FILE", help="print FILE without its harness")
    options = parser.parse_args()
    if options.strip:
        sys.stdout.write(strip_harness(options.strip.read_text()))
        return
    sources = sorted((SHARED / "frontends").glob("*.mlir"))
    sources = [source for source in sources if not options.names or source.stem in options.names]
    if not sources:
        sys.exit(f"found no such model in {SHARED / 'frontends'}")

    print_header(
        ["Model", "Types"],
        ["Simulated cycles", "Unmeasured", "Relative L2 error", "Compile, CPU s"],
    )
    with tempfile.TemporaryDirectory() as directory:
        for source in sources:
            model = Path(directory, source.name)
            model.write_text(strip_harness(source.read_text()))
            if source.stem not in ONLY_F16:
                measure_model(model, narrow=False)
            if source.stem not in NEVER_F16:
                measure_model(model, narrow=True)


if __name__ == "__main__":
    main()
