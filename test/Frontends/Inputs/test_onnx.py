"""tilestack.compile on ONNX files."""

import sys
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnx.reference
import tilestack
from tilestack import TilestackError

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((2, 3, 8), np.float32)


def parse(text, opset=18, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> {text}')
    for name, shape in weights.items():
        array = RANDOM.standard_normal(shape, np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def compile_model(model, *examples, **keywords):
    onnx.save(model, "model.onnx")
    return tilestack.compile(Path("model.onnx"), *examples, tiles=4, **keywords)


HEADS = """heads (float[batch, length, 8] x, int64[batch, length] mask) => (float y, int64 count) {
    shape = Shape(x)
    first = Constant<value = int64[2] {0, 1}>()
    outer = Gather(shape, first)
    inner = Constant<value = int64[2] {2, -1}>()
    sizes = Concat<axis = 0>(outer, inner)
    product = MatMul(x, w)
    heads = Reshape(product, sizes)
    kept = Cast<to = 1>(mask)
    wide = Unsqueeze<axes = [2, 3]>(kept)
    y = Mul(heads, wide)
    count = ReduceSum<axes = [1], keepdims = 0>(mask)
}"""


class OnnxTest(unittest.TestCase):
    def check(self, model, **inputs):
        expected = onnx.reference.ReferenceEvaluator(model).run(None, inputs)
        results = compile_model(model, inputs)(**inputs)
        for value, reference in zip(model.graph.output, expected, strict=True):
            np.testing.assert_allclose(results[value.name], reference, 1e-4, 1e-5, strict=True)

    def test_examples_fix_the_shapes(self):
        self.check(parse(HEADS, 11, w=(8, 6)), mask=np.array([[1, 1, 0], [1, 0, 0]]), x=X)
        self.assertNotIn("torch", sys.modules)

    def test_shapes_are_checked(self):
        model, mask = parse(HEADS, 11, w=(8, 6)), np.ones((2, 3), int)
        with self.assertRaisesRegex(TypeError, r"'x' has the shape \['batch', 'length', 8\]; give"):
            compile_model(model)
        with self.assertRaisesRegex(ValueError, r"'x' has the shape .*, not \[2, 3, 7\]"):
            compile_model(model, X[..., 1:], mask)
        with self.assertRaisesRegex(TilestackError, "model.onnx: Mul y: .*[Ii]ncompatible"):
            compile_model(model, X, np.ones((2, 4), int))

    def test_old_opset_keeps_its_meaning(self):
        model = parse("old (float[2, 3, 8] x) => (float[2, 3, 8] y) { y = Softmax(x) }", 9)
        expected = np.exp(X) / np.exp(X).sum((1, 2), keepdims=True)
        np.testing.assert_allclose(compile_model(model)(X), expected, 1e-5)

    def test_convolutions_of_bytes(self):
        text = """net (uint8[1, 3, 9, 9] image) => (float scores, uint8 same) {
            x = Cast<to = 1>(image)
            features = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, w, b)
            positive = Relu(features)
            pooled = MaxPool<kernel_shape = [2, 2]>(positive)
            means = GlobalAveragePool(pooled)
            flat = Flatten(means)
            scores = Gemm<transB = 1>(flat, v)
            same = Identity(image)
        }"""
        image = RANDOM.integers(256, size=(1, 3, 9, 9), dtype=np.uint8)
        self.check(parse(text, 13, w=(4, 3, 3, 3), b=4, v=(5, 4)), image=image)

    def test_unsigned_integers(self):
        text = """ops ({0}[1, 1, 4] a, {0}[1, 1, 4] b) => (d, m, n, c, s, t, i) {{
            k = Constant<value_ints = [2]>()
            d = Div(a, b)
            m = Mod(a, b)
            n = Abs(a)
            least = ReduceMin<keepdims = 0>(d)
            c = Clip(a, least)
            s = Sign(a)
            t, i = TopK(a, k)
        }}"""
        a, b = np.uint8([[[[200, 3, 255, 7]]], [[[3, 200, 2, 7]]]])
        self.check(parse(text.format("uint8")), a=a, b=b)
        with self.assertRaisesRegex(TilestackError, "Div d: an unsigned type other than uint8"):
            compile_model(parse(text.format("uint16")))
        pool = parse("pool (uint8[1, 1, 4] x) => (y) { y = MaxPool<kernel_shape = [2]>(x) }")
        self.assertEqual(compile_model(pool)(a).tolist(), [[[200, 255, 255]]])

    def test_unsigned_integers_in_a_loop(self):
        text = """halve (uint8[4] a, uint8[4] b) => (y) <int64 trips = {2}, bool go = {1}> {
            y = Loop(trips, go, a) <body = g (int64 i, bool c, uint8[4] x) => (d, z) {
                d = Identity(c)
                z = Div(x, b)
            }>
        }"""
        with self.assertRaisesRegex(TilestackError, "Div z: its use in a loop that has unsigned"):
            compile_model(parse(text))

    def test_ops_that_are_spelt_out(self):
        text = """block (float[2, 3, 8] x) => (float y, float z) {
            normal = RMSNormalization(x, w)
            again = RMSNormalization(normal, w)
            y = Attention<q_num_heads = 2, kv_num_heads = 2, is_causal = 1>(again, x, x)
            z = LpNormalization(x)
        }"""
        self.check(parse(text, 23, w=8), x=X * np.float32([[1], [0], [1]]))

    def test_branch_on_a_shape(self):
        text = """choice (float[a, b, c] x) => (float y) <int64 limit = {40}> {
            size = Size(x)
            is_large = Greater(size, limit)
            y = If(is_large) <then_branch = large () => (float t) { t = Neg(x) },
                              else_branch = small () => (float e) { e = Abs(x) }>
        }"""
        for x in X, X[:1]:
            self.check(parse(text), x=x)

    def test_external_data(self):
        model = parse("linear (float[2, 3, 8] x) => (float y) { y = MatMul(x, w) }", w=(8, 64))
        expected = X @ onnx.numpy_helper.to_array(model.graph.initializer[0])
        path = Path("a folder", "linear.ONNX")
        path.parent.mkdir()
        onnx.save(model, path, "protobuf", save_as_external_data=True, location="weights.bin")
        np.testing.assert_allclose(tilestack.compile(path, tiles=4)(X), expected, 1e-4, 1e-5)
        path.with_name("weights.bin").unlink()
        with self.assertRaisesRegex(TilestackError, "external data.*weights.bin"):
            tilestack.compile(path)

    def test_refusals_name_the_node(self):
        for node, message in (
            ("com.microsoft.FastGelu(x)", "FastGelu y: an op outside"),
            ("RandomNormalLike(x)", "RandomNormalLike y: a random op"),
            ('Pad<mode = "wrap">(x, pads)', "Pad y: mode=wrap is not supported"),
            ("MatMul(row, x)", "MatMul y: error: torch-mlir cannot lower it"),
            ("NonZero(x)", "dynamic shape"),
        ):
            constants = "<int64[6] pads = {0, 0, 1, 0, 0, 1}, float[3] row = {1, 2, 3}>"
            model = parse(f"bad (float[2, 3, 8] x) => (y) {constants} {{ y = {node} }}", 19)
            with self.subTest(node), self.assertRaisesRegex(TilestackError, message):
                compile_model(model)

    def test_bad_files(self):
        whole = parse(HEADS, 11, w=(8, 6)).SerializeToString()
        for content in b"", whole[:-9], b"version https://git-lfs.github.com/spec/v1\n":
            Path("bad.onnx").write_bytes(content)
            with self.subTest(content[:9]), self.assertRaisesRegex(TilestackError, "bad.onnx"):
                tilestack.compile(Path("bad.onnx"))
        with self.assertRaisesRegex(TypeError, r"pathlib.Path\('bad.onnx'\)"):
            tilestack.compile("bad.onnx")


unittest.main()
