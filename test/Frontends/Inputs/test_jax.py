"""tilestack.compile on JAX functions."""

import dataclasses
import unittest
from collections import OrderedDict, namedtuple

import jax
import jax.numpy as jnp
import numpy as np
import tilestack

RNG = np.random.default_rng(0)
X = RNG.standard_normal((8, 64), np.float32)
LAYERS = [
    {"weight": RNG.standard_normal((64, 64), np.float32) / 8, "bias": jnp.full(64, number / 4)}
    for number in range(2)
]


def mlp(layers, x):
    for layer in layers:
        x = jax.nn.gelu(x @ layer["weight"] + layer["bias"])
    return x


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Affine:
    slope: jax.Array
    offset: jax.Array
    power: int = dataclasses.field(default=1, metadata={"static": True})


def save_and_load(program):
    program.save("program.ipuexe")
    return tilestack.load("program.ipuexe")


class JaxTest(unittest.TestCase):
    def assert_near(self, actual, expected, tolerance=0.01):
        expected = np.asarray(expected, np.float32)
        self.assertLess(np.linalg.norm(actual - expected) / np.linalg.norm(expected), tolerance)

    def test_tree_of_parameters(self):
        program = tilestack.compile(mlp, LAYERS, X, parameters=[0], precision="f16", tiles=8)
        self.assertEqual(program.inputs[0].name, "layers.0.bias")
        self.assert_near(program(X), mlp(LAYERS, X))
        self.assert_near(program(LAYERS[::-1], X), mlp(LAYERS[::-1], X))

    def test_calibration_sees_the_parameters(self):
        program = tilestack.compile(
            jax.jit(mlp), LAYERS, X, parameters=[0], precision="fp8", calibrate=[X], tiles=8
        )
        self.assertTrue(any(scale is not None for scale in program.compile_report["fp8_scales"]))
        self.assert_near(program(X), mlp(LAYERS, X), 0.1)

    def test_closure_unused_argument_and_several_results(self):
        def classify(x, unused):
            y = mlp(LAYERS, x)
            return jax.nn.softmax(y), y.argmax(-1)

        shape = jax.ShapeDtypeStruct(X.shape, X.dtype)
        tilestack.compile(classify, shape, 0, tiles=8).save("classify.ipuexe")
        shares, classes = tilestack.load("classify.ipuexe")(X, 0)
        self.assert_near(shares, classify(X, 0)[0], 1e-4)
        np.testing.assert_array_equal(classes, classify(X, 0)[1])

    def test_ordered_dictionary(self):
        d = OrderedDict(q=10, k=1)
        program = tilestack.compile(lambda d: d["q"] - d["k"], d, tiles=2)
        for each in program, save_and_load(program):
            for arguments in [d], [{"k": 1, "q": 10}], [10, 1]:
                self.assertEqual(each(*arguments), 9)

    def test_call_with_parameters_stores_them_by_name(self):
        d = OrderedDict(q=10, k=1)
        program = tilestack.compile(lambda d, x: d["q"] * x - d["k"], d, 1, parameters=[0], tiles=2)
        self.assertEqual([program(2), program(OrderedDict(q=7, k=3), 2), program(3)], [19, 11, 18])

    def test_dataclasses_none_and_keywords(self):
        def apply(affine, unused, x, *, shift, negate=False):
            y = affine.slope * x**affine.power + affine.offset - shift
            return -y if negate else y

        affine = Affine(2.0, 5.0, power=2)
        program = tilestack.compile(apply, affine, None, 1.0, shift=0.0, negate=True, tiles=2)
        self.assertEqual(program(affine, None, 3.0, shift=1.0, negate=True), -22)
        self.assertEqual(program(shift=1.0, x=3.0, affine=affine), -22)
        self.assertEqual(save_and_load(program)(affine, None, 3.0, shift=1.0), -22)
        for message, action in (
            ("negate=True, not for False", lambda: program(affine, x=3, shift=1, negate=False)),
            ("compiled for affine=", lambda: program(Affine(2.0, 5.0, 3), x=3, shift=1)),
            ("an array for 'x'", lambda: program(affine, 3.0, None, shift=1.0)),
        ):
            with self.subTest(message), self.assertRaisesRegex(TypeError, message):
                action()

    def test_results_are_flat_and_named(self):
        pair = namedtuple("Pair", "low high")

        def apply(x):
            return {"z": Affine(x + 1, x + 2), "none": None, "a": pair(x - 1, [x * 4])}

        results = tilestack.compile(apply, 0.0, tiles=2)(3.0)
        self.assertEqual(results, (2, 12, 4, 5))
        self.assertEqual(jax.tree.leaves(results), [2, 12, 4, 5])
        self.assertEqual((results["z"].offset, results["a"].high, results["none"]), (5, [12], None))
        self.assertEqual(results.tree, apply(3.0))

    def test_state_is_refused(self):
        total = jax.new_ref(jnp.zeros(4))

        def accumulate(x):
            total[...] += x
            return total[...]

        with self.assertRaisesRegex(tilestack.TilestackError, "keeps nothing between calls"):
            tilestack.compile(accumulate, jnp.ones(4))

    def test_bfloat16(self):
        x = jnp.asarray(X, jnp.bfloat16)
        self.assert_near(tilestack.compile(jnp.tanh, x, tiles=8)(x), jnp.tanh(x))

    def test_ops_that_stay_in_stablehlo(self):
        def apply(x, index):
            return jnp.sort(x), x.at[index].add(1)

        x, index = X[0], np.array([3, 70, 3], np.int32)
        results = tilestack.compile(apply, X[0], index, tiles=2)(x, index)
        np.testing.assert_allclose(results, apply(jnp.asarray(x), index), rtol=1e-6)

    def test_unsupported_op_is_named(self):
        with self.assertRaisesRegex(tilestack.TilestackError, r"test_jax.py:\d+.*'stablehlo.fft'"):
            tilestack.compile(lambda x: jnp.fft.fft(x), X)


unittest.main()
