"""tilestack.compile on PyTorch modules."""

import unittest

import numpy as np
import tilestack
import torch
from torch import nn

torch.manual_seed(0)


class Tagger(nn.Module):
    """Has tied weights, dropout, and tensors that are in no state_dict."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(50, 32)
        self.layer = nn.TransformerEncoderLayer(32, 2, 64, activation="gelu", batch_first=True)
        self.register_buffer("positions", torch.randn(6, 32), persistent=False)
        self.scale = torch.rand(50)

    def forward(self, tokens, padding):
        hidden = self.layer(self.table(tokens) + self.positions, src_key_padding_mask=padding)
        return {"hidden": hidden, "logits": hidden @ self.table.weight.T * self.scale}


class Finder(nn.Module):
    def forward(self, x):
        return x.nonzero()


class Mixer(nn.Module):
    def forward(self, named, pair, factor):
        return named["z"] - named["a"] * pair[0] + pair[1] * factor


class Attender(nn.Module):
    def forward(self, query, key, value, mask=None, causal=False):
        return nn.functional.scaled_dot_product_attention(query, key, value, mask, is_causal=causal)


class TorchTest(unittest.TestCase):
    def assert_near(self, actual, expected, tolerance=0.01):
        expected = expected.detach().float().numpy()
        self.assertLess(np.linalg.norm(actual - expected) / np.linalg.norm(expected), tolerance)

    def test_saved_program_holds_the_weights(self):
        model = Tagger()
        tokens, padding = torch.randint(50, (2, 6)), torch.arange(6) >= torch.tensor([[4], [6]])
        tilestack.compile(model, tokens, padding, precision="f16", tiles=32).save("tagger.ipuexe")
        self.assertTrue(model.training and model.layer.training)

        program = tilestack.load("tagger.ipuexe")
        self.assertEqual([info.name for info in program.inputs], ["tokens", "padding"])
        results = program(tokens.flip(1), padding)
        expected = model.eval()(tokens.flip(1), padding).values()
        for result, reference in zip(results, expected, strict=True):
            self.assert_near(result, reference)

    def test_types_are_kept(self):
        for dtype, tolerance in (torch.float32, 1e-5), (torch.half, 0.01), (torch.bfloat16, 0.02):
            model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU()).to(dtype).eval()
            x = torch.randn(1, 3, 8, 8, dtype=dtype, requires_grad=True)
            with self.subTest(dtype):
                self.assert_near(tilestack.compile(model, x, tiles=8)(x), model(x), tolerance)

    def test_numpy_examples_and_calibration(self):
        model, x = nn.Linear(64, 32), np.random.default_rng(0).standard_normal((8, 64), np.float32)
        program = tilestack.compile(model, x, precision="fp8", calibrate=[x], tiles=8)
        self.assertIsNotNone(program.compile_report["fp8_scales"][0])
        self.assert_near(program(x), model(torch.from_numpy(x)), 0.06)

    def test_attention_is_recognised(self):
        heads = torch.randn(3, 1, 2, 32, 16).unbind()
        shown = torch.rand(32, 32) < 0.5
        shown[3] = False
        for extra in {}, {"causal": True}, {"mask": shown[:1]}, {"mask": shown}:
            with self.subTest(extra):
                # Only what is recognised can be streamed.
                grids = ["2x2x1+streamed", "auto"]
                program = tilestack.compile(
                    Attender(), *heads, **extra, precision="f16", tiles=8, grids=grids
                )
                self.assert_near(program(*heads, **extra), Attender()(*heads, **extra))

    def test_nested_arguments(self):
        z, a, *pair = torch.randn(4, 8)
        arguments = {"z": z, "a": a}, pair, 2.0
        program = tilestack.compile(Mixer(), *arguments, tiles=2)
        self.assert_near(program(*arguments), Mixer()(*arguments), 1e-5)

    def test_function_is_refused(self):
        with self.assertRaisesRegex(TypeError, "torch.nn.Module"):
            tilestack.compile(torch.relu, torch.randn(8))

    def test_refusal_names_the_line(self):
        with self.assertRaisesRegex(tilestack.TilestackError, r"test_torch.py:\d+.*dynamic shape"):
            tilestack.compile(Finder(), torch.randn(8))


unittest.main()
