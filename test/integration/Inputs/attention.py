"""Writes one attention in linalg, compiles and runs it, and compares it with NumPy.

Options that it does not know go to tile-compile. It prints the grids, the cycles, and the kernels
that ran.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np

MINUS_INFINITY = {"f16": "0xFC00", "f32": "0xFF800000"}
# The most rows of each head that are compared.
SAMPLED_ROWS = 256


def parse():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("shape", help="KEY_HEADSxGROUPxQUERIESxKEYSxDEPTHxCOLUMNS")
    parser.add_argument("--type", default="f16")
    parser.add_argument("--sums", help="the type of both products' sums")
    parser.add_argument("--causal", help="the score of a later key: a number, or 'inf'")
    parser.add_argument("--offset", type=int, default=0, help="the last key that query 0 sees")
    parser.add_argument("--padding", type=float, help="what is added to hide a head's first keys")
    parser.add_argument("--blind", action="store_true", help="the padding hides all of head 0")
    parser.add_argument("--boolean", action="store_true", help="a select makes the padding")
    parser.add_argument("--bias", action="store_true")
    parser.add_argument("--steep", action="store_true", help="scores become exp(12 - score)")
    parser.add_argument("--guarded", action="store_true", help="rows of -inf give zeros")
    parser.add_argument("--scores", type=float, default=2, help="their standard deviation")
    parser.add_argument("--values", type=float, default=1, help="their mean and deviation")
    parser.add_argument("--tolerance", type=float, default=0.005)
    return parser.parse_known_args()


def tensor(shape, element):
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


class Model:
    """Tensors have a letter for each dimension: head, group, query, key, depth and column."""

    def __init__(self, extents, element):
        self.extents, self.element = dict(zip("hgqkdc", extents, strict=True)), element
        self.arguments, self.lines, self.tensors = [], [], {}

    def shape(self, dims):
        return [self.extents[dim] for dim in dims]

    def declare(self, name, dims, element):
        self.tensors[name] = dims, element
        return tensor(self.shape(dims), element)

    def argument(self, name, dims):
        kind = self.declare(name, dims, self.element)
        self.arguments.append(f'%{name}: {kind} {{mid.name = "{name}"}}')

    def compute(self, dims, inputs, body, element=None, initial="0.0"):
        """The body reads %a, %b and %c, and %old of the result. T is the model's type."""
        name, element = f"t{len(self.lines)}", element or self.element
        kind = self.declare(name, dims, element)
        operands = [self.tensors[operand] for operand in (*inputs, name)]
        loops = list(dict.fromkeys(dims + "".join(own for own, _ in operands)))
        maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(own)})>" for own, _ in operands]
        kinds = ['"parallel"' if loop in dims else '"reduction"' for loop in loops]
        types = [tensor(self.shape(own), of) for own, of in operands[:-1]]
        names = [*"abc"[: len(inputs)], "old"]
        elements = [f"%{own}: {of}" for own, (_, of) in zip(names, operands, strict=True)]
        self.lines += [
            f"%{name}_0 = arith.constant dense<{initial}> : {kind}",
            f"%{name} = linalg.generic {{indexing_maps = [{', '.join(maps)}],",
            f"iterator_types = [{', '.join(kinds)}]}}",
            f"ins({', '.join('%' + own for own in inputs)} : {', '.join(types)})",
            f"outs(%{name}_0 : {kind}) {{ ^bb0({', '.join(elements)}):",
            *body.replace(" T", f" {self.element}").split("; "),
            f"linalg.yield %r : {element} }} -> {kind}",
        ]
        return name

    def multiply(self, dims, lhs, rhs, sums):
        if sums == self.element:
            body = "%p = arith.mulf %a, %b : T; %r = arith.addf %old, %p : T"
            return self.compute(dims, [lhs, rhs], body)
        body = "%x = arith.extf %a : T to f32; %y = arith.extf %b : T to f32; "
        body += "%p = arith.mulf %x, %y : f32; %r = arith.addf %old, %p : f32"
        wide = self.compute(dims, [lhs, rhs], body, sums)
        return self.compute(dims, [wide], "%r = arith.truncf %a : f32 to T")

    def softmax(self, x, guarded):
        low = MINUS_INFINITY[self.element]
        top = self.compute("hgq", [x], "%r = arith.maximumf %a, %old : T", initial=low)
        power = self.compute("hgqk", [x, top], "%d = arith.subf %a, %b : T; %r = math.exp %d : T")
        total = self.compute("hgq", [power], "%r = arith.addf %a, %old : T")
        weights = self.compute("hgqk", [power, total], "%r = arith.divf %a, %b : T")
        if not guarded:
            return weights
        body = f"%n = arith.constant {low} : T; %e = arith.cmpf oeq, %a, %n : T; "
        blind = self.compute("hgq", [x], body + "%r = arith.andi %e, %old : i1", "i1", "true")
        body = "%z = arith.constant 0.0 : T; %r = arith.select %a, %z, %b : T"
        return self.compute("hgqk", [blind, weights], body)

    def finish(self, result):
        kind = tensor(self.shape("hgqc"), self.element)
        head = f"func.func @main({', '.join(self.arguments)}) -> {kind} {{"
        return "\n".join([head, *self.lines, f"return %{result} : {kind}", "}", ""])


def write_model(model, options, data, scale):
    for name, (dims, _) in data.items():
        model.argument(name, dims)
    sums = options.sums or options.type
    x = model.multiply("hgqk", "queries", "keys", sums)
    x = model.compute("hgqk", [x], f"%s = arith.constant {scale} : T; %r = arith.mulf %a, %s : T")
    if options.steep:
        body = "%n = arith.constant 12.0 : T; %d = arith.subf %n, %a : T; %r = math.exp %d : T"
        x = model.compute("hgqk", [x], body)
    for name in "bias", "padding":
        if name not in data:
            continue
        addend = name
        if name == "padding" and options.boolean:
            body = (
                f"%z = arith.constant 0.0 : T; %n = arith.constant {MINUS_INFINITY[options.type]}"
                " : T; %s = arith.cmpf oeq, %a, %z : T; %r = arith.select %s, %z, %n : T"
            )
            addend = model.compute("hk", [name], body)
        x = model.compute("hgqk", [x, addend], "%r = arith.addf %a, %b : T")
    if options.causal:
        low = MINUS_INFINITY[options.type] if options.causal == "inf" else options.causal
        body = (
            "%q = linalg.index 2 : index; %k = linalg.index 3 : index; "
            f"%o = arith.constant {options.offset} : index; %last = arith.addi %q, %o : index; "
            f"%seen = arith.cmpi sle, %k, %last : index; %n = arith.constant {low} : T; "
            "%r = arith.select %seen, %a, %n : T"
        )
        x = model.compute("hgqk", [x], body)
    return model.finish(model.multiply("hgqc", model.softmax(x, options.guarded), "values", sums))


def draw_data(model, options):
    random = np.random.default_rng(0)
    data = {}

    def draw(name, dims, deviation=1, mean=0):
        data[name] = dims, random.normal(mean, deviation, model.shape(dims))

    draw("queries", "hgqd", options.scores)
    draw("keys", "hkd")
    draw("values", "hkc", options.values, options.values)
    if options.steep:
        # Scores are near 13, but for a hidden one of 0. That overflows, as padding would.
        queries, keys = data["queries"][1], data["keys"][1]
        queries /= 8
        queries[..., :2], keys[..., :2] = (13 * model.extents["d"] ** 0.5, 0), (1, 0)
        if options.causal:
            queries[:, :, 0, 1], keys[:, 1, 1] = -queries[:, :, 0, 0], 1
    if options.bias:
        draw("bias", "gqk")
    if options.padding is not None:
        heads, keys = model.shape("hk")
        hidden = random.integers(0, keys, heads)
        hidden[0] = keys if options.blind else hidden[0]
        data["padding"] = "hk", np.where(np.arange(keys) < hidden[:, None], options.padding, 0)
    kind = {"f16": "f2", "f32": "f4"}[options.type]
    return {name: (dims, array.astype(kind)) for name, (dims, array) in data.items()}


def attend(arrays, rows, options, scale):
    """In F32, so that a large mask rounds the scores away as it does in the model."""
    x = {name: array.astype("f4") for name, array in arrays.items()}
    scores = x["queries"][:, :, rows] @ x["keys"].transpose(0, 2, 1)[:, None] * np.float32(scale)
    if options.steep:
        scores = np.exp(12 - scores)
    if "bias" in x:
        scores += x["bias"][:, rows]
    if "padding" in x:
        scores += x["padding"][:, None, None]
    if options.causal:
        is_late = np.arange(scores.shape[-1]) > rows[:, None] + options.offset
        scores[..., is_late] = -abs(float(options.causal))
    top = scores.max(-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        weights = np.exp(scores - top)
    weights /= weights.sum(-1, keepdims=True)
    if options.guarded:
        weights = np.where(np.isneginf(top), 0, weights)
    return weights @ x["values"][:, None]


def main():
    options, compiling = parse()
    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    model = Model(map(int, options.shape.split("x")), options.type)
    scale = float(np.float16(model.extents["d"] ** -0.5))
    data = draw_data(model, options)
    arrays = {name: array for name, (_, array) in data.items()}
    (folder / "model.mlir").write_text(write_model(model, options, data, scale))
    np.savez(folder / "data.npz", **arrays)

    def run(*command):
        subprocess.run(
            [*command, "--report=report.json"], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        return json.loads((folder / "report.json").read_text())

    print("grids:", *run("tile-compile", "model.mlir", "-o", "model.ipuexe", *compiling)["grids"])
    report = run("tile-run", "model.ipuexe", "--weights", "data.npz", "--output", "y.npy")
    print("cycles:", report["cycles"])
    print("kernels:", *sorted(kernel["name"] for kernel in report["kernels"]))

    queries = model.extents["q"]
    rows = np.unique(np.linspace(0, queries - 1, SAMPLED_ROWS).astype(int))
    got = np.load(folder / "y.npy")[:, :, rows].astype("f4")
    expected = attend(arrays, rows, options, scale)
    assert (np.isnan(got) == np.isnan(expected)).all(), "NaN in other places"
    # Each row counts alone, so that one wrong row cannot hide among the others.
    errors = np.linalg.norm(np.nan_to_num(got - expected), axis=-1)
    worst = errors.max() / (options.values * model.extents["c"] ** 0.5)
    print(f"worst row: {worst:.5f}")
    assert worst <= options.tolerance, "beyond the tolerance"


if __name__ == "__main__":
    main()
