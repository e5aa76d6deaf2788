"""The ops that torch-mlir alone gets wrong or cannot lower agree with PyTorch."""

import unittest
from functools import partial

import numpy as np
import tilestack
import torch
from torch import inf, nan, nn
from torch.nn import functional

torch.manual_seed(0)
# oneDNN multiplies some infinite weights by zeros of its own.
torch.backends.mkldnn.enabled = False
BYTES = torch.tensor([[0, 1, 127, 128], [200, 255, 3, 130]], dtype=torch.uint8)
SPECIALS = torch.tensor([[1, inf, nan, nan], [nan, -2, 5, 0], [-inf] * 4, [3, 7, 7, -inf]])


def plant_infinities(x):
    x.view(-1)[0], x.view(-1)[-9] = inf, -inf
    return x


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

    def test_scalars_wrap_into_an_integer_tensors_type(self):
        def apply(x, far):
            return [
                *(x == -1, x < 300, x > far, x == 2**32 + 3, x // 300, x % -2, x.fmod(300)),
                *(x.maximum(far), x.clamp(max=far), x.clamp(-200, 300), x >> 257, x / 300, x / far),
                *(x.div(300, rounding_mode="trunc"), x.logical_and(far - 44), x + far, x * 300),
            ]

        for dtype in torch.uint8, torch.int8, torch.int32:
            with self.subTest(dtype):
                self.check(apply, BYTES.to(dtype), torch.tensor(300))
        targets = torch.tensor([255, 1], dtype=torch.uint8)
        self.check(functional.cosine_embedding_loss, BYTES // 16, BYTES.flip(1) // 16, targets)

    def test_shifts_beyond_the_width(self):
        x, counts = torch.tensor([[-7, 7, -7, 7, -7, 7], [1, 8, 32, 33, 64, -1]])
        for dtype in torch.uint8, torch.int8, torch.int64:
            with self.subTest(dtype):
                self.check(lambda x, n: [x << n, x >> n, x >> 70], x.to(dtype), counts.to(dtype))

    def test_fmod_by_a_number(self):
        x = torch.tensor([-7, 7, 0, 2**53 + 1, -(2**40) - 2])
        self.check(lambda x: [x.fmod(3), x.int().fmod(-4), x.fmod(2.5), (x / 8).fmod(3)], x)

    def test_remainders_and_floors_of_floats_are_exact(self):
        x = torch.tensor([1, -1, 1e9, 5.5, -3, inf, 2, 0])
        y = torch.tensor([0.1, 0.1, 7, -2, inf, 2, 0, -4])
        self.check(lambda x, y: [x.fmod(y), x % y, x // y, x // 0.1, 1 // y], x, y, rtol=0)

    def test_constants_that_torch_mlir_would_fold(self):
        def apply(x):
            tenth, minus, three = torch.full([], 0.1), torch.full([2], -2), torch.full([], 3)
            return [
                *(tenth < 0, tenth == 0.1, -tenth > -2, minus == -2.0, three > 0.5, -tenth % 2),
                *(minus // three, minus // 2, minus.div(2, rounding_mode="trunc"), minus % 3 + x),
            ]

        self.check(apply, torch.ones(2))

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

    def test_max_pool(self):
        def apply(x):
            cube, ints = x.view(1, 2, 2, 4), (x > 1).to(torch.uint8) * 200
            return [
                functional.max_pool1d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
                functional.max_pool2d(x[None], 2, 1, 1, 2, return_indices=True),
                functional.max_pool2d(x[None], (1, 3), ceil_mode=True, return_indices=True),
                functional.max_pool3d(cube, (1, 2, 2), 1, (0, 1, 1), return_indices=True),
                functional.adaptive_max_pool1d(x, 3, return_indices=True),
                *(functional.max_pool1d(x, 2), functional.max_pool2d(x[None], 3, 2, 1)),
                *(functional.max_pool3d(cube, 2), functional.max_pool2d(ints[None], 2)),
            ]

        self.check(apply, SPECIALS)

    def test_infinity_stays_local_in_interpolation(self):
        def apply(x):
            return [
                functional.interpolate(x[0], 11, mode="linear"),
                functional.interpolate(x[0], scale_factor=1.1, mode="linear"),
                functional.interpolate(x, (7, 4), mode="bilinear", align_corners=True),
                functional.interpolate(x[None], scale_factor=(2, 1.7, 0.6), mode="trilinear"),
            ]

        self.check(apply, plant_infinities(torch.randn(1, 2, 4, 6)), atol=1e-5)

    def test_infinity_stays_local_in_grid_sample(self):
        def apply(x, grid):
            sample = partial(functional.grid_sample, x, grid[..., :2])
            return [
                sample("bilinear", "zeros", False),
                sample("bilinear", "reflection", True),
                sample("nearest", "zeros", True),
                sample("nearest", "reflection", False),
                sample("bicubic", "border", False),
                functional.grid_sample(x[None], grid[None], "bilinear", "border", False),
            ]

        x, grid = plant_infinities(torch.randn(1, 2, 6, 7)), 1.2 * torch.randn(1, 3, 5, 3)
        self.check(apply, x, grid, atol=1e-5)

    def test_where_pytorchs_kernels_disagree_its_formulas_hold(self):
        def apply(x, grid, query, key):
            return [
                functional.grid_sample(x[None, None], grid, align_corners=True),
                torch.var_mean(torch.cat([x[0] * inf, x[1]]))[1],
                functional.instance_norm(x[None], weight=torch.full([2], inf)),
                functional.scaled_dot_product_attention(query, key, query, is_causal=True),
            ]

        x, grid = torch.tensor([[1.0, 2], [4, 8]]), torch.tensor([[[[nan, 1], [inf, 0]]]])
        query, key = torch.ones(1, 1, 2, 1), torch.tensor([[[[1], [nan]]]])
        results = tilestack.compile(Function(apply), x, grid, query, key, tiles=4)(
            x, grid, query, key
        )
        expected = [4, 0], [inf], [-inf, inf] * 2, [nan, nan]
        for result, wanted in zip(results, expected, strict=True):
            np.testing.assert_array_equal(result.flatten(), wanted)

    def test_infinity_stays_local_in_transposed_convolution(self):
        def apply(x, w, bias):
            return [
                functional.conv_transpose1d(x[0], w[:, 0, :2], bias[:2], 5, 1, 4),
                functional.conv_transpose2d(x, w, bias, (2, 1), (1, 2), (1, 0), 2, (3, 2)),
                functional.conv_transpose3d(x[:, :, None], w[:, :, None], None, 2),
            ]

        x, w = torch.randn(2, 4, 4, 5), torch.randn(4, 3, 2, 3)
        self.check(apply, x, plant_infinities(w), torch.randn(6), atol=1e-5)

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

    def test_cond(self):
        linear = nn.Linear(3, 3)

        def apply(x, index):
            def look_up(x):
                inner = torch.cond(x.sum() > 0, torch.relu, torch.neg, (x,))
                return linear(inner)[index], (x > 0).to(torch.uint8) + 200

            def skip(x):
                return x[:1] / 2, torch.full_like(x, 7, dtype=torch.uint8)

            return torch.cond(index < 3, look_up, skip, (x,))

        model, x = Function(apply), torch.tensor([1.0, -2, 4])
        model.linear = linear
        program = tilestack.compile(model, x, torch.tensor([0]), tiles=4)
        # The last index is out of range, but only in the branch that is not taken.
        for arguments in (x, torch.tensor([2])), (-x, torch.tensor([1])), (x, torch.tensor([9])):
            torch.testing.assert_close(
                [*map(torch.from_numpy, program(*arguments))], model(*arguments)
            )

    def test_while_loop(self):
        def apply(x, factor):
            def step(count, x):
                return count + 1, x * factor

            start = torch.zeros((), dtype=torch.long)
            return torch.while_loop(lambda _, x: x.sum() < 100, step, (start, x))

        x, factor = torch.tensor([1.0, 2]), torch.tensor(2.0)
        program = tilestack.compile(Function(apply), x, factor, tiles=4, max_trips=20)
        with self.assertRaisesRegex(tilestack.TilestackError, r"ops.py:\d+.* 20 trips"):
            program(x, factor / 2)
        for start, count in (x, 6), (100 * x, 0):
            trips, result = program(start, factor)
            self.assertEqual((trips, result.tolist()), (count, (start * 2**count).tolist()))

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
