"""The ops that torch-mlir alone gets wrong or cannot lower agree with PyTorch."""

import unittest

import numpy as np
import tilestack
import torch
from torch import inf, nan, nn
from torch.nn import functional

torch.manual_seed(0)
BYTES = torch.tensor([[0, 1, 127, 128], [200, 255, 3, 130]], dtype=torch.uint8)
SPECIALS = torch.tensor([[1, inf, nan, nan], [nan, -2, 5, 0], [-inf] * 4, [3, 7, 7, -inf]])


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *arguments):
        return self.function(*arguments)


class Lookup(nn.Module):
    def __init__(self):
        super().__init__()
        self.token, self.table = nn.Parameter(torch.randn(1, 4)), nn.Embedding(5, 4)
        self.register_buffer("order", torch.tensor([2, 0, 1]))

    def forward(self, ids):
        return [torch.cat([self.token, self.table(ids)])[self.order]]


class OpTest(unittest.TestCase):
    def check(self, function, *examples, rtol=1e-5, atol=1e-6):
        model = function if isinstance(function, nn.Module) else Function(function)
        results = tilestack.compile(model, *examples, tiles=4)(*examples)
        expected = torch.utils._pytree.tree_leaves(model(*examples))
        results = results if len(expected) > 1 else [np.asarray(results)]
        for number, (result, wanted) in enumerate(zip(results, expected, strict=True)):
            with self.subTest(result=number):
                actual = torch.from_numpy(result)
                tolerances = {"rtol": rtol, "atol": atol} if wanted.is_floating_point() else {}
                torch.testing.assert_close(actual, wanted, equal_nan=True, **tolerances)

    def test_uint8(self):
        def apply(x, y):
            return [
                *(x / 255, x * 0.5, x.sqrt(), x + y, x // 3, x % 7, x >> 1, x.abs()),
                *(x > y, x < 200, x.maximum(y), x.clamp(2, 199), x - y.to(torch.int8)),
                *(x.sum(), x.sum(0, dtype=x.dtype), x.amax(1), x.argmin(1), x.cumsum(1), x.sort()),
                *(x**5, torch.full_like(x, 200), torch.linspace(4, 250, 50, dtype=torch.uint8)),
                *(torch.where(x > 1, x, y.float()), torch.cat([x, y.float()])),
            ]

        self.check(apply, BYTES, BYTES.flip(1))

    def test_bool(self):
        x, y = torch.tensor([[False, True, False, True], [False, False, True, True]])
        self.check(lambda x, y: [x + y, x > y, x.maximum(y), x.max(), x.sort()], x, y)

    def test_nan_is_kept(self):
        def apply(x, y):
            return [
                *(x.clamp(0, 4), x.clamp(min=0), x.clamp(max=y), functional.relu6(x)),
                *(x.maximum(y), x.minimum(y), x.fmax(y), x.fmin(y[0])),
                *(x.argmax(), x.argmax(1), x.argmin(0, keepdim=True), x.max(1), x.min(1)),
                *(x.cummax(1), x.cummin(0), x.kthvalue(2).values, x.hypot(y), x.isfinite()),
                *(x.isclose(y), x.reciprocal(), x.all((0, 1))),
                functional.adaptive_max_pool2d(x[None], (3, 2), return_indices=True),
            ]

        self.check(apply, SPECIALS, SPECIALS.T.contiguous())

    def test_rms_norm_has_an_epsilon(self):
        x = torch.randn(3, 8) * torch.tensor([[1], [1e-4], [0]])
        self.check(lambda x, w: functional.rms_norm(x, [8], w), x, torch.randn(8))
        self.check(nn.RMSNorm(8).half(), 300 * x.half(), rtol=2e-3)

    def test_f16_with_numbers_out_of_its_range(self):
        x = torch.tensor([0.25, -0.5, 0]).half()
        self.check(lambda x: [x * 1e5, (x * 6e4) / 1e6, (x * 6e4) * 1e-8], x, rtol=1e-3)

    def test_functions(self):
        def apply(x):
            return [
                functional.gelu(x / 100, approximate="tanh"),
                torch.logspace(-3, 2, 7),
                *(x.logaddexp(x.flip(0)), x.logcumsumexp(0), x.signbit(), x.flip(0).copysign(x)),
            ]

        self.check(apply, torch.tensor([-150, 200, -0.0, 199, 80]))

    def test_scalars_and_empty_tensors(self):
        def apply(x, empty, index):
            return [
                *(x.max(0), x.amin(-1), x.cumsum(0), x.log_softmax(0), x.gather(0, index)),
                *(empty.sum(0), empty.prod(), empty.T @ empty, torch.cat([empty, x.expand(1, 3)])),
                *(empty.repeat(2, 2), torch.stack([empty, empty]), empty[:, :0].inverse()),
            ]

        self.check(apply, torch.tensor(2.5), torch.empty(0, 3), torch.tensor(0))

    def test_moving_elements(self):
        def apply(x, index, mask):
            return [
                x.scatter_add(-1, index, x),
                index.scatter_reduce(1, index, -3 * index, "mean"),
                mask.index_put([index[1, :2]], mask, accumulate=True),
                x.index_put([mask], torch.tensor(7.0)),
                x.index_put([mask], x[0, :3], accumulate=True),
                *(x.roll(7), x.roll((-1, 5), (0, 1)), x.take(index), x.var(0, correction=3)),
            ]

        index = torch.tensor([[2, 0, 2], [1, 1, 1]])
        self.check(apply, torch.randn(2, 3), index, index == 1)

    def test_view_of_attention(self):
        def attend(x):
            heads = x.view(2, 5, 2, 4).transpose(1, 2)
            mixed = functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)
            return mixed.transpose(1, 2).contiguous().view(10, 8)

        self.check(attend, torch.randn(2, 5, 8))

    def test_weights_in_lists(self):
        self.check(Lookup(), torch.tensor([4, 1]))

    def test_fault_names_the_models_line(self):
        model = Function(lambda x, index: x[index])
        program = tilestack.compile(model, torch.ones(4), torch.tensor([1]), tiles=2)
        with self.assertRaisesRegex(tilestack.TilestackError, r"test_torch_ops.py:\d+"):
            program(torch.ones(4), torch.tensor([4]))

    def test_failure_of_the_frontend_names_the_op(self):
        for function, message in (
            (torch.digamma, r"ops.py:\d+: error: torch-mlir cannot lower 'aten.digamma"),
            (torch.linalg.inv, "cannot lower 'aten.linalg_inv"),
            (torch.fft.fft, "cannot lower 'aten.fft_fft"),
            (lambda x: x if x.any() else -x, r"ops.py:\d+: error: in `.*x if x.any\(\)"),
        ):
            with self.subTest(message), self.assertRaisesRegex(tilestack.TilestackError, message):
                tilestack.compile(Function(function), torch.ones(2, 2))


unittest.main()
