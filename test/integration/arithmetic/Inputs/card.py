"""Runs elementwise expressions on the simulated card, many in one model."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

TYPES: dict[str, np.dtype[Any]] = {
    "i1": np.dtype(bool),
    "i8": np.dtype(np.int8),
    "i16": np.dtype(np.int16),
    "i32": np.dtype(np.int32),
    "i64": np.dtype(np.int64),
    "f16": np.dtype(np.float16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    # NumPy lacks these, so they can only be the types of inner ops.
    "bf16": np.dtype([("bf16", np.uint16)]),
    **{
        name: np.dtype([(name, np.uint8)])
        for name in ("f8E4M3FN", "f8E4M3FNUZ", "f8E4M3B11FNUZ", "f8E5M2", "f8E5M2FNUZ")
    },
}
NAMES = {dtype: name for name, dtype in TYPES.items()}
ELEMENTS_PER_TILE = 2500
CASTS = ("ext", "trunci", "truncf", "sitofp", "uitofp", "fpto", "bitcast")


@dataclass(frozen=True, eq=False)
class Op:
    """An op, such as `arith.cmpi slt,`. An operand of rank 0 is a constant."""

    name: str
    dtype: np.dtype[Any]
    operands: Sequence["Op | Array"]

    @property
    def size(self) -> int:
        return max(operand.size for operand in self.operands)

    def __str__(self) -> str:
        operands = (
            str(x) if isinstance(x, Op) or x.ndim == 0 else NAMES[x.dtype] for x in self.operands
        )
        return f"{self.name.rstrip(',')}({', '.join(operands)}) -> {NAMES[self.dtype]}"


def tensor(dtype: np.dtype[Any], size: int) -> str:
    return f"tensor<{size}x{NAMES[dtype]}>"


class Model:
    """The text of a function with the given results, and the inputs that it takes."""

    def __init__(self, results: Sequence[Op]) -> None:
        self.inputs: list[Array] = []
        self.lines: list[str] = []
        self.names: dict[int, str] = {}
        returned = ", ".join(self.emit(result, result.size) for result in results)
        types = ", ".join(tensor(result.dtype, result.size) for result in results)
        arguments = ", ".join(
            f"{self.names[id(x)]}: {tensor(x.dtype, x.size)}" for x in self.inputs
        )
        body = "\n  ".join([*self.lines, f"return {returned} : {types}"])
        self.text = f"func.func @main({arguments}) -> ({types}) {{\n  {body}\n}}\n"

    def define(self, text: str) -> str:
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def emit(self, value: Op | Array, size: int) -> str:
        result = tensor(value.dtype, size)
        if isinstance(value, Op):
            operands = ", ".join(self.emit(operand, size) for operand in value.operands)
            types = tensor(value.operands[-1].dtype, size)
            if value.name.split(".")[1].startswith(CASTS):
                types += f" to {result}"
            if value.name == "arith.select":
                types = f"{tensor(TYPES['i1'], size)}, {types}"
            return self.define(f"{value.name} {operands} : {types}")
        if value.ndim == 0:
            bits = int(value.view(f"u{value.itemsize}"))
            return self.define(f"arith.constant dense<{bits:#x}> : {result}")
        if id(value) not in self.names:
            self.names[id(value)] = f"%arg{len(self.inputs)}"
            self.inputs.append(value)
        return self.names[id(value)]


def run(results: Sequence[Op]) -> list[Array]:
    """Compiles and runs in the current directory."""
    model = Model(results)
    with open("model.mlir", "w") as file:
        file.write(model.text)
    tiles = 8 + max(result.size for result in results) // ELEMENTS_PER_TILE
    subprocess.run(["tile-compile", "model.mlir", f"--tiles={tiles}", "-o", "package"], check=True)
    inputs = [f"in{number}.npy" for number in range(len(model.inputs))]
    for name, values in zip(inputs, model.inputs, strict=True):
        np.save(name, values)
    outputs = [f"out{number}.npy" for number in range(len(results))]
    command = ["tile-run", "package", "--input", *inputs, "--output", *outputs]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return [np.load(name) for name in outputs]
