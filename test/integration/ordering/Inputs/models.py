"""Writes scans, scatters and sorts as torch-mlir and JAX do, and runs them on the card."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

ELEMENTS = {
    "bool": "i1",
    "int8": "i8",
    "int32": "i32",
    "int64": "i64",
    "float16": "f16",
    "float32": "f32",
    "float64": "f64",
}


def element(array: np.ndarray) -> str:
    return ELEMENTS[array.dtype.name]


def tensor(array: np.ndarray) -> str:
    return "tensor<" + "".join(f"{extent}x" for extent in array.shape) + element(array) + ">"


def identity(rank: int) -> str:
    dims = ", ".join(f"d{dim}" for dim in range(rank))
    return f"affine_map<({dims}) -> ({dims})>"


class Model:
    """A function under construction. Each value has an array of its type."""

    def __init__(self) -> None:
        self.inputs: dict[str, np.ndarray] = {}
        self.types: dict[str, str] = {}
        self.lines: list[str] = []

    def input(self, array: np.ndarray) -> str:
        name = f"%arg{len(self.inputs)}"
        self.inputs[name] = array
        self.types[name] = tensor(array)
        return name

    def emit(self, text: str, *like: np.ndarray) -> list[str]:
        names = [f"%v{len(self.types) + number}" for number in range(len(like))]
        self.types.update(zip(names, map(tensor, like), strict=True))
        self.lines.append(f"{', '.join(names)} = {text}")
        return names

    def generic(self, op: str, operands: Sequence[str], rest: str, *like: np.ndarray) -> list[str]:
        taken = ", ".join(self.types[operand] for operand in operands)
        given = ", ".join(map(tensor, like))
        return self.emit(f'"{op}"({", ".join(operands)}) {rest} : ({taken}) -> ({given})', *like)

    def empty(self, like: np.ndarray) -> str:
        return self.emit(f"tensor.empty() : {tensor(like)}", like)[0]

    def constant(self, array: np.ndarray) -> str:
        return self.emit(f"arith.constant dense<{array.tolist()}> : {tensor(array)}", array)[0]

    def iota(self, like: np.ndarray, dim: int) -> str:
        loops = ", ".join(['"parallel"'] * like.ndim)
        text = f"""linalg.generic {{indexing_maps = [{identity(like.ndim)}],
            iterator_types = [{loops}]}} outs({self.empty(like)} : {tensor(like)}) {{
          ^bb0(%out: {element(like)}):
            %index = linalg.index {dim} : index
            %number = arith.index_cast %index : index to {element(like)}
            linalg.yield %number : {element(like)}
          }} -> {tensor(like)}"""
        return self.emit(text, like)[0]

    def reshape(self, value: str, like: np.ndarray) -> str:
        shape = self.constant(np.array(like.shape))
        return self.generic("tensor.reshape", [value, shape], "", like)[0]

    def front(self, value: str, like: np.ndarray) -> str:
        place = f"{[0] * like.ndim} {list(like.shape)} {[1] * like.ndim}"
        text = f"tensor.extract_slice {value}{place} : {self.types[value]} to {tensor(like)}"
        return self.emit(text, like)[0]

    def run(self, results: Sequence[str], *options: str) -> subprocess.CompletedProcess[str]:
        """Compiles the model, and calls it with the options of tile-run."""
        arguments = ", ".join(f"{name}: {self.types[name]}" for name in self.inputs)
        types = ", ".join(self.types[result] for result in results)
        body = "\n".join([*self.lines, f"return {', '.join(results)} : {types}"])
        Path("model.mlir").write_text(f"func.func @main({arguments}) -> ({types}) {{\n{body}\n}}\n")
        compiling = ["tile-compile", "model.mlir", "--tiles=16", "-o", "model.ipuexe"]
        subprocess.run(compiling, check=True, stdout=subprocess.DEVNULL)
        command = ["tile-run", "model.ipuexe", *options]
        for number, array in enumerate(self.inputs.values()):
            np.save(f"in{number}.npy", array)
            command += ["--input", f"in{number}.npy"]
        for number in range(len(results)):
            command += ["--output", f"out{number}.npy"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect(self, results: Sequence[str], *wanted: np.ndarray) -> None:
        """The results must be exact, down to the sign of a zero."""
        # To --check, any NaN is wrong.
        has_nan = any(np.isnan(want).any() for want in wanted)
        done = self.run(results, *([] if has_nan else ["--check", "model.mlir"]))
        assert done.returncode == 0, done.stderr
        for number, want in enumerate(wanted):
            got = np.load(f"out{number}.npy")
            np.testing.assert_array_equal(got, want, strict=True)
            np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(want[want == 0]))

    def expect_failure(self, results: Sequence[str], message: str) -> None:
        done = self.run(results)
        assert done.returncode == 1 and re.search(message, done.stderr), done.stderr


def torch_body(arguments: Sequence[str], steps: str, result: str) -> str:
    """A region whose arguments are %a, %b and so on, and which yields %r."""
    names = ", ".join(f"%{name}: {kind}" for name, kind in zip("abcdef", arguments, strict=False))
    return f'({{ ^bb0({names}):\n {steps}\n "tm_tensor.yield"(%r) : ({result}) -> () }})'


def jax_body(arguments: Sequence[str], steps: str, *results: str) -> str:
    """The same on tensors of rank 0, in a linalg op. Further results are %s and %t."""

    def join(prefix: str, kinds: Sequence[str], letters: str = "abcdef") -> tuple[str, str]:
        names = ", ".join(f"%{prefix}{letter}" for letter in letters[: len(kinds)])
        return names, ", ".join(f"tensor<{kind}>" for kind in kinds)

    pairs = list(zip("abcdef", arguments, strict=False))
    outs = list(zip("rst", results, strict=False))
    maps = ", ".join([identity(0)] * (len(arguments) + len(results)))
    scalars = [f"%{name}: {kind}" for name, kind in pairs]
    scalars += [f"%old_{name}: {kind}" for name, kind in outs]
    given, types = join("whole_", results, "rst")
    return f"""({{ ^bb0({", ".join(f"%in_{name}: tensor<{kind}>" for name, kind in pairs)}):
      {" ".join(f"%out_{name} = tensor.empty() : tensor<{kind}>" for name, kind in outs)}
      {given} = linalg.generic {{indexing_maps = [{maps}], iterator_types = []}}
          ins({" : ".join(join("in_", arguments))})
          outs({" : ".join(join("out_", results, "rst"))}) {{
      ^bb0({", ".join(scalars)}):
        {steps}
        linalg.yield {join("", results, "rst")[0]} : {", ".join(results)}
      }} -> ({types})
      "stablehlo.return"({given}) : ({types}) -> () }})"""
