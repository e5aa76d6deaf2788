#!/usr/bin/python3
"""Measures how time and memory grow, at a usual size and at ten times that size."""

import argparse
import json
import random
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness import TOOLS, Usage, measure, print_header, print_row, write_mlp

Steps = Iterator[tuple[str, Usage]]


def tensor(*shape: int) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf16>"


def write_function(folder: Path, arguments: Iterable[str], body: list[str], result: str) -> Path:
    """Writes a model whose result is the value that the last line of `body` defines."""
    path = folder / "model.mlir"
    lines = "\n".join(body)
    path.write_text(
        f"func.func @main({', '.join(arguments)}) -> {result} {{\n"
        f"{lines}\nreturn {body[-1].split()[0]} : {result}\n}}\n"
    )
    return path


def multiply(name: str, left: str, right: str, rows: int, inner: int, columns: int) -> list[str]:
    result = tensor(rows, columns)
    operands = f"{left}, {right} : {tensor(rows, inner)}, {tensor(inner, columns)}"
    return [
        f"{name}_zero = arith.constant dense<0.0> : {result}",
        f"{name} = linalg.matmul ins({operands}) outs({name}_zero : {result}) -> {result}",
    ]


def compile_model(model: Path, *flags: str) -> Usage:
    return measure(TOOLS / "tile-compile", model, "-o", model.with_name("package"), *flags)


def run_package(folder: Path, *flags: str | Path) -> Usage:
    return measure(TOOLS / "tile-run", folder / "package", *flags)


def compile_and_run(model: Path, *flags: str) -> Steps:
    yield "compile", compile_model(model, *flags)
    yield "run", run_package(model.parent, "--random-inputs")
    checking = ["--random-inputs", "--tolerance=inf", "--check", str(model)]
    yield "run and check", run_package(model.parent, *checking)


def scale_ops(folder: Path, count: int) -> Steps:
    """Each op takes the difference of the two values before it, which stays small."""
    kind = tensor(64, 64)
    body = [f"%v{i + 2} = arith.subf %v{i + 1}, %v{i} : {kind}" for i in range(count)]
    model = write_function(folder, [f"%v0: {kind}", f"%v1: {kind}"], body, kind)
    yield from compile_and_run(model, "--tiles=64")


def scale_layers(folder: Path, count: int) -> Steps:
    """GEMMs and activations of random widths, so that none are rolled into a loop."""
    shuffled = random.Random(1)
    widths = [16 * shuffled.randrange(8, 40) for _ in range(count + 1)]
    arguments, body = [f"%x0: {tensor(64, widths[0])}"], []
    for i in range(count):
        arguments.append(f"%w{i}: {tensor(widths[i], widths[i + 1])} {{mid.parameter}}")
        body += multiply(f"%y{i}", f"%x{i}", f"%w{i}", 64, widths[i], widths[i + 1])
        body.append(f"%x{i + 1} = math.tanh %y{i} : {tensor(64, widths[i + 1])}")
    model = write_function(folder, arguments, body, tensor(64, widths[-1]))
    yield from compile_and_run(model, "--tiles=256")


def write_row(number: int, part: str, place: str, rows: int, whole: str) -> str:
    """The next link of a chain of insertions. `place` is the slice in the first dimension."""
    offset, stride = place.split(":")
    target = f"%o{number}[{offset}, 0] [{rows}, 128] [{stride}, 1]"
    types = f"{tensor(rows, 128)} into {whole}"
    return f"%o{number + 1} = tensor.insert_slice {part} into {target} : {types}"


def read_rows(name: str, source: str, offset: int, rows: int, whole: str) -> str:
    place = f"{source}[{offset}, 0] [{rows}, 128] [1, 1]"
    return f"{name} = tensor.extract_slice {place} : {whole} to {tensor(rows, 128)}"


def write_rnn(folder: Path, count: int) -> Path:
    """Steps that are written out, and that no loop can hold since each is a result."""
    state, whole = tensor(16, 128), tensor(16 * count, 128)
    body = [f"%o0 = tensor.empty() : {whole}"]
    for i in range(count):
        body += [read_rows(f"%x{i}", "%xs", 16 * i, 16, whole)]
        body += multiply(f"%m{i}", f"%h{i}", "%w", 16, 128, 128)
        body += [
            f"%s{i} = arith.addf %m{i}, %x{i} : {state}",
            f"%h{i + 1} = math.tanh %s{i} : {state}",
            write_row(i, f"%h{i + 1}", f"{16 * i}:1", 16, whole),
        ]
    arguments = [f"%h0: {state}", f"%xs: {whole}", f"%w: {tensor(128, 128)} {{mid.parameter}}"]
    return write_function(folder, arguments, body, whole)


def scale_steps(folder: Path, count: int) -> Steps:
    yield "compile", compile_model(write_rnn(folder, count), "--tiles=64")
    yield "time", run_package(folder, "--timing-only")
    yield "run", run_package(folder, "--random-inputs")
    yield "profile", run_package(folder, "--timing-only", "--profile", folder / "profile.html")


def scale_refusal(folder: Path, count: int) -> Steps:
    """The usual size has too much code for a tile, and ten times that too many ops."""
    command = TOOLS / "tile-compile", write_rnn(folder, count), "-o", "/dev/null"
    yield "refuse", measure(*command, status=1)


def scale_insertions(folder: Path, count: int) -> Steps:
    """Each link writes two rows."""
    part, whole = tensor(2, 128), tensor(2 * count, 128)
    for name in ("overlapping", "strided", "read between"):
        body = []
        for i in range(count):
            body += [
                read_rows(f"%r{i}", f"%o{i if name == 'read between' else 0}", i // 2, 2, whole),
                f"%h{i + 1} = arith.addf %h{i}, %r{i} : {part}",
                write_row(i, f"%h{i + 1}", f"{i}:{count if name == 'strided' else 1}", 2, whole),
            ]
        model = write_function(folder, [f"%h0: {part}", f"%o0: {whole}"], body, whole)
        yield f"compile, {name}", compile_model(model, "--tiles=8")


def scale_arguments(folder: Path, count: int) -> Steps:
    kind = tensor(16, 64)
    arguments = [f"%v0: {kind}"] + [f"%w{i}: {kind} {{mid.parameter}}" for i in range(count)]
    body = [f"%v{i + 1} = arith.addf %v{i}, %w{i} : {kind}" for i in range(count)]
    yield from compile_and_run(write_function(folder, arguments, body, kind), "--tiles=64")


def scale_weights(folder: Path, megabytes: int) -> Steps:
    """One GEMM, whose weights are in a file, and then in the model's text."""
    inner, columns = 4000, megabytes * 125
    row = struct.pack(f"<{columns}e", *(i % 61 / 1000 for i in range(columns)))
    entry = {"dtype": "F16", "shape": [inner, columns], "data_offsets": [0, inner * len(row)]}
    header = json.dumps({"w": entry}).encode()
    weights = folder / "weights.safetensors"
    with weights.open("wb") as file:
        file.writelines([struct.pack("<Q", len(header)), header, *[row] * inner])

    body = [f"%w = arith.constant dense_resource<w> : {tensor(inner, columns)}"]
    body += multiply("%y", "%x", "%w", 4, inner, columns)
    model = write_function(folder, [f"%x: {tensor(4, inner)}"], body, tensor(4, columns))
    compile_model(model)
    yield "run with a file", run_package(folder, "--random-inputs", "--weights", weights)
    with model.open("a") as text:
        text.write('{-# dialect_resources: {builtin: {w: "0x02000000')
        text.writelines([row.hex()] * inner)
        text.write('"}} #-}\n')
    yield "compile as constants", compile_model(model)


def scale_transfers(folder: Path, count: int) -> Steps:
    """One phase of short messages between random tiles."""
    tiles, words = 1472, 16
    chosen = random.Random(1)
    problem, rows = folder / "problem.json", folder / "rows.json"
    # One at a time, as a child's peak memory counts that of this process.
    with problem.open("w") as file:
        file.write(f'{{"tiles": {tiles}, "phases": [{{"name": "random", "transfers": [')
        for i in range(count):
            receiver, offset = i % tiles, 4 * words * (i // tiles)
            transfer = {
                "source": (receiver + chosen.randrange(1, tiles)) % tiles,
                "source_addresses": [0x68000 + offset],
                "words": words,
                "destinations": [[receiver, 0x90000 + offset]],
            }
            file.write(("," if i else "") + json.dumps(transfer))
        file.write("]}]}")
    yield "schedule", measure(TOOLS / "tile-compile", problem, "--emit=rows-json", "-o", rows)
    yield "judge", measure(TOOLS / "tile-run", rows, "--problem", problem)


def scale_calls(folder: Path, count: int) -> Steps:
    compile_model(write_mlp(folder / "model.mlir", 96, 256, 512), "--tiles=64")
    yield "run", run_package(folder, "--random-inputs", f"--calls={count}")


def scale_profile(folder: Path, trips: int) -> Steps:
    """A loop over stacked weights, with every step of every iteration in the profile."""
    state, square, stack = tensor(128, 256), tensor(256, 256), tensor(trips, 256, 256)
    loop = [
        f"%y = scf.for %i = %first to %end step %one iter_args(%s = %x) -> {state} {{",
        f"%w = tensor.extract_slice %ws[%i, 0, 0] [1, 256, 256] [1, 1, 1] : {stack} to {square}",
        *multiply("%t", "%s", "%w", 128, 256, 256),
        f"scf.yield %t : {state} }}",
    ]
    bounds = {"first": 0, "one": 1, "end": trips}
    body = [f"%{name} = arith.constant {value} : index" for name, value in bounds.items()]
    arguments = [f"%x: {state}", f"%ws: {stack} {{mid.parameter}}"]
    model = write_function(folder, arguments, [*body, "\n".join(loop)], state)
    yield "compile", compile_model(model, "--tiles=256")
    for kind in ("html", "capnp"):
        profile = ["--profile", str(folder / f"profile.{kind}"), "--profile-limit=100000000"]
        yield f"profile as .{kind}", run_package(folder, "--timing-only", *profile)


# What each axis counts, its usual size, and how to measure it.
AXES: dict[str, tuple[str, int, Callable[[Path, int], Steps]]] = {
    "ops": ("ops", 600, scale_ops),
    "layers": ("distinct layers", 24, scale_layers),
    "steps": ("steps of an RNN", 50, scale_steps),
    "refusal": ("steps of an RNN", 3000, scale_refusal),
    "insertions": ("insertions", 60, scale_insertions),
    "arguments": ("arguments", 400, scale_arguments),
    "weights": ("MB of weights", 40, scale_weights),
    "transfers": ("transfers in a phase", 30_000, scale_transfers),
    "calls": ("calls", 20, scale_calls),
    "profile": ("iterations", 27, scale_profile),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axes", nargs="*", help=f"any of {', '.join(AXES)}; by default all")
    parser.add_argument("--keep", type=Path, help="leave the files in this folder")
    arguments = parser.parse_args()
    if unknown := set(arguments.axes) - set(AXES):
        parser.error(f"there is no axis {unknown.pop()}")
    growth = ["At 10 ×", "Ratio"]
    print_header(["Usual size", "Step"], ["CPU s", *growth, "Peak MB", *growth])
    with tempfile.TemporaryDirectory() as scratch:
        for axis in arguments.axes or AXES:
            unit, usual, scale = AXES[axis]
            folder = (arguments.keep or Path(scratch)) / axis
            folder.mkdir(parents=True, exist_ok=True)
            small, large = (dict(scale(folder, size)) for size in (usual, 10 * usual))
            for step in small:
                a, b = small[step], large[step]
                print_row(
                    f"{usual:,} {unit}",
                    step,
                    f"{a.cpu_seconds:.2f}",
                    f"{b.cpu_seconds:.2f}",
                    f"{b.cpu_seconds / a.cpu_seconds:.1f}",
                    round(a.megabytes),
                    round(b.megabytes),
                    f"{b.megabytes / a.megabytes:.1f}",
                )


if __name__ == "__main__":
    main()
