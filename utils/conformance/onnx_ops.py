#!/usr/bin/env python3
"""Runs the cases that ONNX publishes for its ops, and lists those that are refused or wrong."""

import argparse
import re
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tilestack
from onnx.backend.test.case.node import collect_testcases

# Each repeats another case, or is of a kind that a program does not have.
SKIPPED = re.compile("expanded|training|sequence|optional|string|FLOAT8|FLOAT4|INT4|INT2|^test_ai_")


def is_plain(values: list[Any]) -> bool:
    return all(isinstance(x, np.ndarray | np.generic) and x.dtype.kind in "biuf" for x in values)


def compile_case(model: onnx.ModelProto, inputs: list[Any], path: Path) -> tuple[Any, list[Any]]:
    """The cases give sizes and axes as inputs, where a real model has constants."""
    varying = inputs[:1]
    for value, array in zip(model.graph.input[1:], inputs[1:], strict=True):
        if array.ndim <= 1 and array.size <= 10:
            model.graph.initializer.append(
                onnx.numpy_helper.from_array(np.array(array), value.name)
            )
        else:
            varying.append(array)
    onnx.save(model, path)
    return tilestack.compile(path, *varying, tiles=1), varying


def judge(case: Any, path: Path) -> tuple[str, str]:
    inputs, expected = case.data_sets[0]
    try:
        program, varying = compile_case(case.model, inputs, path)
        results = program(*varying).tree.values()
    except tilestack.TilestackError as error:
        return "refused", str(error).partition("\n")[0].removeprefix(str(path.parent))
    for result, reference in zip(results, expected, strict=True):
        tolerance = {2: 1e-2}.get(reference.itemsize, 1e-3) * (reference.dtype.kind == "f")
        if (result.shape, result.dtype) != (reference.shape, reference.dtype):
            return "wrong", f"{result.dtype}{result.shape} for {reference.dtype}{reference.shape}"
        if not np.allclose(result, reference, tolerance, tolerance / 10, equal_nan=True):
            return "wrong", f"{np.ravel(result)[:6]} for {np.ravel(reference)[:6]}"
    return "right", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the names of the cases to run")
    pattern = re.compile(parser.parse_args().pattern)
    warnings.simplefilter("ignore")
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in collect_testcases():
            inputs, expected = case.data_sets[0]
            is_chosen = pattern.search(case.name) and not SKIPPED.search(case.name)
            if is_chosen and is_plain([*inputs, *expected]):
                verdict, detail = judge(case, Path(folder, "case.onnx"))
                counts[verdict] += 1
                if detail:
                    print(verdict, case.name, detail, flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
    sys.exit(counts["wrong"] > 0)


if __name__ == "__main__":
    main()
