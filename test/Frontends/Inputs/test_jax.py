"""tilestack.compile on JAX functions."""

import unittest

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

    def test_bfloat16(self):
        x = jnp.asarray(X, jnp.bfloat16)
        self.assert_near(tilestack.compile(jnp.tanh, x, tiles=8)(x), jnp.tanh(x))

    def test_unsupported_op_is_named(self):
        with self.assertRaisesRegex(tilestack.TilestackError, "unsupported op 'stablehlo.sort'"):
            tilestack.compile(jnp.sort, X)


unittest.main()
