"""Runs the functions of the model that it is given, and compares them with NumPy."""

import subprocess
import sys
import unittest

import numpy as np
from running import run_package

MODEL = sys.argv.pop()
RANDOM = np.random.default_rng(0)
BYTES = RANDOM.integers(0, 2**8, (3, 5), np.uint8)
WORDS = RANDOM.integers(0, 2**32, (3, 5), np.uint32)
X, W = (RANDOM.normal(size=(rows, 10)).view(complex) / 2 for rows in (3, 5))


def setUpModule():
    np.savez("weights.npz", w=W)
    for entry in ("unsigned", "signless", "complex"):
        command = ["tile-compile", MODEL, "--entry", entry, "--tiles=4", "-o", entry]
        subprocess.run(command, check=True)


def run(entry, inputs, *options):
    return run_package(entry, inputs, "--check", MODEL, "--entry", entry, *options)


class NumberKinds(unittest.TestCase):
    def check(self, entry, inputs, expected, *options):
        outputs = [f"out{number}.npy" for number in range(len(expected))]
        done = run(entry, inputs, *options, "--output", *outputs)
        self.assertEqual(done.returncode, 0, done.stderr)
        for path, array in zip(outputs, expected, strict=True):
            tolerance = 0 if array.dtype.kind == "u" else 1e-5
            np.testing.assert_allclose(np.load(path), array, rtol=tolerance)
            self.assertEqual(np.load(path).dtype, array.dtype)

    def test_unsigned(self):
        raised = np.maximum(BYTES, np.uint8(130))
        for inputs in [(BYTES, WORDS), (BYTES.astype(np.int64), WORDS.astype(float))]:
            self.check("unsigned", inputs, [raised, WORDS - WORDS % raised])

    def test_what_is_not_unsigned(self):
        for value, dtype in [(-1, np.int8), (256, np.uint16)]:
            done = run("unsigned", [np.full((3, 5), value, dtype), WORDS])
            self.assertIn(f"the value {value} at [0, 0] does not fit ui8", done.stderr)

    def test_unsigned_for_signless(self):
        self.check("signless", [BYTES], [BYTES.astype(np.float32)])

    def test_complex(self):
        for x in [X, np.asfortranarray(X, ">c8"), X.real]:
            expected = [(np.exp(x @ W) / x).astype(np.complex64), abs(x).astype(np.float32)]
            self.check("complex", [x], expected, "--weights=weights.npz")

    def test_complex_is_not_real(self):
        done = run("signless", [X])
        self.assertIn("the model takes i8[3, 5], but was given complex<f64>[3, 5]", done.stderr)

    def test_random_inputs(self):
        for entry in ("unsigned", "complex"):
            done = run(entry, [], "--random-inputs")
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_kinds_are_described_and_survive_translation(self):
        for entry, text in [("unsigned", "ui32[3, 5]"), ("complex", "complex<f32>[3, 5]")]:
            command = (
                f"tile-translate --package-to-c600 {entry} | tile-translate --c600-to-package"
                " | tile-run - --describe"
            )
            self.assertEqual(subprocess.getoutput(command).count(text), 2)


unittest.main()
