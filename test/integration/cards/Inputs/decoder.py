"""Runs decoder.mlir on three cards, beside NumPy."""

import sys
import unittest
from pathlib import Path

import numpy as np
import tilestack

RNG = np.random.default_rng(0)
WEIGHTS = {f"w{n}": (RNG.standard_normal((32, 32)) / 6).astype(np.float16) for n in range(3)}
MANY, LARGE = RNG.standard_normal((8, 32)).astype(np.float16), np.full((1, 32), 9)

compiled = tilestack.compile(
    Path(sys.argv[1]), entry=["step", "encode", "peek"], cards=3, tiles=4, weights=WEIGHTS
)
compiled.save("decoder.ipuexe")
program = tilestack.load("decoder.ipuexe", WEIGHTS)
step, encode, peek = (program.entries[name] for name in ["step", "encode", "peek"])

caches = np.zeros((3, 256, 32))
for position in range(4):
    row = MANY[position : position + 1]
    np.testing.assert_array_equal(step(row, position, LARGE), 1)
    for cache, weight in zip(caches, WEIGHTS.values(), strict=True):
        cache[position] = row.astype(float) @ weight
        row = np.tanh(row + cache.sum(0) / 4)
    np.testing.assert_allclose(peek(np.full((1, 32), 2)), 2 * row, atol=1e-2)
    product = MANY.astype(float) @ WEIGHTS["w0"] @ WEIGHTS["w1"] @ WEIGHTS["w2"]
    np.testing.assert_allclose(encode(MANY), product, atol=2e-2)
for number, cache in enumerate(caches):
    np.testing.assert_allclose(program.state[f"cache{number}"], cache, atol=1e-2)

# Each weight and each cache is on one card, and only rows pass between them.
assert [card["card"] for card in peek.report["cards"]] == [2]
assert len(encode.report["cards"]) == 3
for card in step.report["cards"]:
    assert WEIGHTS["w0"].nbytes <= card["parameter_bytes"] < 2 * WEIGHTS["w0"].nbytes, card
    assert card["host_bytes"] < caches[0].size * 2, card["host_bytes"]
predicted = {e["name"]: e["predicted_cycles"] for e in compiled.compile_report["entries"]}
assert predicted == {name: entry.report["cycles"] for name, entry in program.entries.items()}

# A fault on the last card loses the state of all, as it would on one card.
refuses = unittest.TestCase().assertRaisesRegex
with refuses(tilestack.TilestackError, "card 2: .*zero"):
    step(MANY[:1], 4, 0 * LARGE)
with refuses(tilestack.TilestackError, "lost"):
    program.state["cache0"]
program.reset_state()
step(MANY[:1], 0, LARGE)
np.testing.assert_allclose(program.state["cache2"][0], caches[2, 0], atol=1e-2)
np.testing.assert_array_equal(program.state["cache0"][1:], 0)
