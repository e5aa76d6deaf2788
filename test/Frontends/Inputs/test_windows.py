"""Convolutions and poolings of PyTorch and JAX reach their own kernels, and are right."""

import unittest
from functools import partial

import numpy as np
import tilestack
import torch
from jax import lax
from torch import nn

torch.manual_seed(0)
RNG = np.random.default_rng(0)


class WindowTest(unittest.TestCase):
    def compare(self, kernel, model, inputs, expected):
        with self.subTest(model=model):
            program = tilestack.compile(model, *inputs, tiles=8)
            np.testing.assert_allclose(program(*inputs), expected, atol=1e-4)
            names = [entry["name"] for entry in program.report["kernels"]]
            self.assertTrue(any(name.startswith(kernel) for name in names), names)

    def test_torch(self):
        for kernel, layer, shape in [
            ("conv_f32", nn.Conv1d(6, 10, 5, 2, 3, 2), (2, 6, 40)),
            ("conv_f32", nn.Conv2d(12, 18, 3, (1, 2), 1, groups=3), (2, 12, 9, 10)),
            ("conv_f32", nn.Conv3d(4, 6, (2, 3, 3), padding=1), (1, 4, 4, 5, 6)),
            ("conv_f32", nn.Conv2d(4, 8, 3, groups=4), (1, 4, 7, 7)),
            ("conv_depthwise", nn.Conv1d(8, 8, 4, padding=3, groups=8), (2, 8, 20)),
            ("conv_depthwise", nn.Conv2d(8, 8, 5, 2, 2, groups=8), (2, 8, 9, 9)),
            ("conv_depthwise", nn.Conv3d(4, 4, 3, (2, 1, 2), 2, (2, 1, 1), 4), (2, 4, 6, 5, 6)),
            ("gemm_f32", nn.ConvTranspose1d(4, 4, 4, 2, 1, groups=4), (2, 4, 7)),
            ("gemm_f32", nn.ConvTranspose2d(4, 4, 3, 2, 1, groups=4), (1, 4, 5, 5)),
            ("conv_f32", nn.ConvTranspose1d(8, 4, 8, 4, 2), (1, 8, 12)),
            ("conv_f32", nn.ConvTranspose2d(6, 4, 3, 2, 1, 1, groups=2), (2, 6, 5, 6)),
            ("conv_f32", nn.ConvTranspose2d(4, 4, (5, 3), (2, 1), (4, 2), (1, 0)), (1, 4, 7, 8)),
            ("gemm_f32", nn.ConvTranspose2d(4, 3, (2, 5), (3, 2), (2, 0), (2, 1)), (1, 4, 5, 5)),
            ("gemm_f32", nn.ConvTranspose2d(4, 4, 2, 3, 1, 2), (1, 4, 5, 5)),
            ("gemm_f32", nn.ConvTranspose2d(4, 4, 3, 2, dilation=2), (1, 4, 5, 5)),
            ("conv_f32", nn.ConvTranspose3d(4, 2, 4, 2, 1), (1, 4, 3, 3, 4)),
            ("pool_max", nn.MaxPool1d(3, 2, 1), (2, 4, 15)),
            ("pool_max", nn.MaxPool2d(3, 2, ceil_mode=True), (1, 6, 8, 10)),
            ("pool_max", nn.MaxPool3d(2), (1, 4, 4, 6, 6)),
            ("pool_sum", nn.AvgPool2d(3, 2, 1), (2, 6, 9, 9)),
        ]:
            x = torch.randn(shape)
            self.compare(kernel, layer, [x], layer(x).detach())

    def test_resampling(self):
        for gathers, layer in [
            (False, nn.Upsample(scale_factor=(2, 3))),
            (True, nn.Upsample(size=(19, 31))),
            (True, nn.Upsample(scale_factor=2, mode="bilinear")),
            (True, nn.ReflectionPad2d((1, 2, 3, 1))),
        ]:
            with self.subTest(layer=layer):
                model = nn.Sequential(nn.Conv2d(8, 12, 3), nn.ReLU(), layer, nn.Conv2d(12, 4, 3))
                x = torch.randn(2, 8, 15, 16)
                program = tilestack.compile(model, x, tiles=8)
                np.testing.assert_allclose(program(x), model(x).detach(), atol=1e-4)
                names = [entry["name"] for entry in program.report["kernels"]]
                self.assertEqual("gather" in names, gathers, names)

    def test_jax(self):
        def convolution(layouts, strides, padding="SAME", **options):
            options |= dict(window_strides=strides, padding=padding, dimension_numbers=layouts)
            return partial(lax.conv_general_dilated, **options)

        def pooling(start, combine, window, strides):
            return lambda x: lax.reduce_window(x, start, combine, window, strides, "SAME")

        last, first = ("NHWC", "HWIO", "NHWC"), ("NCHW", "OIHW", "NCHW")
        spread = dict(padding=[(2, 2), (1, 2)], lhs_dilation=(2, 2))
        for kernel, function, *shapes in [
            (
                "conv_f32",
                convolution(last, (2, 1), rhs_dilation=(1, 2)),
                (2, 9, 9, 5),
                (3, 3, 5, 7),
            ),
            ("conv_f32", convolution(first, (1, 1)), (2, 5, 8, 9), (7, 5, 3, 2)),
            (
                "conv_f32",
                convolution(last, (1, 1), feature_group_count=2),
                (1, 7, 7, 6),
                (3, 3, 3, 8),
            ),
            (
                "conv_depthwise",
                convolution(last, (2, 2), feature_group_count=6),
                (2, 9, 9, 6),
                (3, 3, 1, 6),
            ),
            ("conv_f32", convolution(last, (1, 1), **spread), (1, 5, 6, 4), (4, 4, 4, 3)),
            ("conv_f32", convolution(("NWC", "WIO", "NWC"), (3,)), (2, 30, 8), (5, 8, 6)),
            ("pool_max", pooling(-np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1)), (2, 9, 8, 4)),
            ("pool_sum", pooling(0.0, lax.add, (1, 1, 2, 3), (1, 1, 2, 1)), (2, 4, 8, 7)),
        ]:
            inputs = [RNG.standard_normal(shape, np.float32) for shape in shapes]
            self.compare(kernel, function, inputs, function(*inputs))


unittest.main()
