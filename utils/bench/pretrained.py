#!/usr/bin/env python3
"""Times the examples with pretrained models, in a Python that has what they import."""

import runpy
import time
from typing import Any
from unittest import mock

import tilestack
from harness import ROOT, read_cpu_seconds


def compile_and_report(model: Any, *examples: Any, **options: Any) -> tilestack.Program:
    start, cpu_start = time.perf_counter(), read_cpu_seconds()
    program = COMPILE(model, *examples, **options)
    seconds, cpu_seconds = time.perf_counter() - start, read_cpu_seconds() - cpu_start
    assert program.compile_report
    passes = sum(program.compile_report["seconds"].values())
    report = program.report
    print(
        f"{type(model).__name__} in {options['precision']}: compiled in {seconds:.0f} s "
        f"({cpu_seconds:.0f} CPU s; {passes:.0f} s in passes), "
        f"{report['unmeasured_cycles'] / report['cycles']:.1%} unmeasured, "
        f"FP8 scales {program.compile_report['fp8_scales']}"
    )
    return program


COMPILE = tilestack.compile
with mock.patch.object(tilestack, "compile", compile_and_report):
    for example in "minilm.py", "vit.py", "resnet.py":
        runpy.run_path(str(ROOT / "docs/examples/python" / example))
