"""Tensors that are written part by part, and read on the way."""

import json
import random
import subprocess
import unittest
from pathlib import Path

import numpy as np


def kind(array):
    return "tensor<" + "".join(f"{extent}x" for extent in array.shape) + "i32>"


class Model:
    """Writes a function, and computes each of its values with NumPy."""

    def __init__(self):
        self.arguments, self.lines, self.values = [], [], {}

    def argument(self, *shape):
        name = f"%v{len(self.values)}"
        self.values[name] = np.random.default_rng(len(self.values)).integers(
            1 << 20, size=shape, dtype=np.int32
        )
        self.arguments.append(name)
        return name

    def define(self, array, text):
        name = f"%v{len(self.values)}"
        self.values[name] = array
        self.lines.append(f"{name} = {text}")
        return name

    def kind(self, name):
        return kind(self.values[name])

    def locate(self, name, index):
        """`index` has a slice, or a number, for each dimension."""
        shape = self.values[name].shape
        spans = [
            range(n)[i] if isinstance(i, slice) else range(i, i + 1)
            for i, n in zip(index, shape, strict=True)
        ]
        return (
            f"{name}{[x.start for x in spans]} {[len(x) for x in spans]} {[x.step for x in spans]}"
        )

    def read(self, whole, *index):
        part = self.values[whole][index]
        types = f"{self.kind(whole)} to {kind(part)}"
        return self.define(part, f"tensor.extract_slice {self.locate(whole, index)} : {types}")

    def write(self, whole, part, *index):
        array = self.values[whole].copy()
        array[index] = self.values[part]
        types = f"{self.kind(part)} into {kind(array)}"
        text = f"tensor.insert_slice {part} into {self.locate(whole, index)} : {types}"
        return self.define(array, text)

    def concat(self, dim, *parts):
        array = np.concatenate([self.values[x] for x in parts], dim)
        types = f"({', '.join(map(self.kind, parts))}) -> {kind(array)}"
        return self.define(array, f"tensor.concat dim({dim}) {', '.join(parts)} : {types}")

    def add(self, x, y):
        return self.define(self.values[x] + self.values[y], f"arith.addi {x}, {y} : {self.kind(x)}")

    def run(self, *results):
        """Returns the cycles."""
        types = ", ".join(map(self.kind, results))
        head = ", ".join(f"{x}: {self.kind(x)}" for x in self.arguments)
        lines = [f"func.func @main({head}) -> ({types}) {{", *self.lines]
        Path("model.mlir").write_text(
            "\n".join([*lines, f"return {', '.join(results)} : {types} }}"])
        )
        for name in self.arguments:
            np.save(name, self.values[name])
        files = [f"--input={x}.npy" for x in self.arguments]
        files += [f"--output={i}.npy" for i in range(len(results))]
        for command in (
            ["tile-compile", "model.mlir", "--tiles=2", "-o", "package"],
            ["tile-run", "package", *files, "--report=report.json"],
        ):
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for number, name in enumerate(results):
            np.testing.assert_array_equal(np.load(f"{number}.npy"), self.values[name])
        return json.loads(Path("report.json").read_text())["cycles"]


WIDTH = 64


def fill(model, shape, indices):
    whole = model.argument(*shape)
    part = step = model.argument(*model.values[whole][indices[0]].shape)
    for index in indices:
        part = model.add(part, step)
        whole = model.write(whole, part, *index)
    return whole


def overlapping(model, n):
    return fill(model, (n + 1, WIDTH), [np.s_[i : i + 2, :] for i in range(n)])


def strided(model, n):
    return fill(model, (2 * n + 1, WIDTH), [np.s_[i + 1 :: n, :] for i in range(n)])


def shuffled_blocks(model, n):
    blocks = [np.s_[i // 4, i % 4 * WIDTH : (i % 4 + 1) * WIDTH] for i in range(n)]
    return fill(model, (n // 4, 4 * WIDTH), random.Random(0).sample(blocks, n))


def read_between(model, n):
    whole = model.argument(n + 1, WIDTH)
    for i in range(n):
        row = model.add(model.read(whole, i // 2, np.s_[:]), model.read(whole, i, np.s_[:]))
        whole = model.write(whole, row, i + 1, np.s_[:])
    return whole


def through_rows(model, n):
    """As PyTorch exports `x[i, j] = y`."""
    whole, step = model.argument(2, n // 2, WIDTH), model.argument(WIDTH)
    part, all_ = step, np.s_[:]
    for i, j in np.ndindex(2, n // 2):
        part = model.add(part, step)
        row = model.write(model.read(whole, i, all_, all_), part, j, all_)
        whole = model.write(whole, row, i, all_, all_)
    return whole


def concatenations(model, n):
    whole = model.argument(2, WIDTH)
    for i in range(n):
        row = model.add(*(model.read(whole, np.s_[j : j + 1], np.s_[:]) for j in (0, i + 1)))
        whole = model.concat(0, *((whole, row) if i % 3 else (row, whole)))
    return whole


def choose_slice(chance, extent, stride):
    start = chance.randrange(extent)
    return slice(start, chance.randrange(start, extent) + 1, stride)


class Chains(unittest.TestCase):
    def test_cycles_follow_the_length(self):
        for write in (
            overlapping, strided, shuffled_blocks, read_between, through_rows, concatenations
        ):  # fmt: skip
            with self.subTest(write.__name__):
                models = Model(), Model()
                short, long = (x.run(write(x, n)) for x, n in zip(models, (24, 96), strict=True))
                # The tree that joins the parts grows a level deeper.
                self.assertLess(long, 7 * short)

    def test_random_accesses(self):
        for seed in range(8):
            chance, model = random.Random(seed), Model()
            shape = [chance.randrange(1, 9) for _ in range(1 + seed % 3)]
            strides = [chance.choice((1, 1, 2, 3)) for _ in shape]
            whole, source, seen = model.argument(*shape), model.argument(*shape), []
            for _ in range(12):
                index = [choose_slice(chance, *x) for x in zip(shape, strides, strict=True)]
                part = model.add(model.read(whole, *index), model.read(source, *index))
                whole = model.write(whole, part, *index)
                if chance.random() < 0.1:
                    seen.append(whole)
            with self.subTest(seed):
                model.run(*seen, model.add(whole, source))

    def test_rows_and_columns_make_few_ops(self):
        counts = []
        for n in 40, 160:
            model = Model()
            whole = model.argument(n, n)
            for i in range(n):
                whole = model.write(whole, model.read(whole, np.s_[:], n - 1 - i), i, np.s_[:])
            head = f"func.func @main(%v0: {model.kind(whole)}) -> {model.kind(whole)} {{"
            text = "\n".join([head, *model.lines, f"return {whole} : {model.kind(whole)} }}"])
            command = ["tile-opt", "--frontend-join-insertions"]
            counts.append(subprocess.check_output(command, input=text, text=True).count("\n"))
        self.assertLess(counts[1], 7 * counts[0])


unittest.main()
