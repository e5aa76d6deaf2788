// Models that nearly suit a rewrite of windows or weights keep their values.
// RUN: split-file %s %t
// DEFINE: %{model} =
// DEFINE: %{options} =
// DEFINE: %{run} = tile-compile %t/%{model}.mlir --tiles 4 %{options} -o %t/package && \
// DEFINE:   tile-run %t/package --weights %t/%{model}.npz --output %t/%{model}.npy
// RUN: %python %t/numbers_of.py write %t

// REDEFINE: %{model} = shifted
// RUN: %{run}
// REDEFINE: %{model} = lifted
// RUN: %{run}
// REDEFINE: %{model} = scaled
// RUN: %{run}
// REDEFINE: %{model} = normed
// RUN: %{run}
// REDEFINE: %{model} = squares
// REDEFINE: %{options} = --precision=f16
// RUN: %{run}
// REDEFINE: %{model} = masked
// RUN: %{run}
// RUN: sed 's/math.log %keep/arith.divf %less, %keep/' %t/masked.mlir > %t/divided.mlir
// REDEFINE: %{model} = divided
// RUN: %{run}
// RUN: %python %t/numbers_of.py compare %t

//--- numbers_of.py
import sys

import numpy as np

action, folder = sys.argv[1:]
rng = np.random.default_rng(0)


def draw(*shape):
    return rng.integers(-3, 4, shape) / 1


def case(name, expected, *inputs):
    if action == "write":
        np.savez(f"{folder}/{name}.npz", **{f"arg{n}": x for n, x in enumerate(inputs)})
    else:
        np.testing.assert_allclose(np.load(f"{folder}/{name}.npy"), expected, 1e-3, err_msg=name)


def taps(x):
    return np.lib.stride_tricks.sliding_window_view(x, 3, axis=1)


x, w = draw(1, 6, 4), draw(3, 4, 4)
shifted = np.pad(x, [(0, 0), (1, 1), (1, 0)])[..., :-1]
case("shifted", np.einsum("npct,tcf->npf", taps(shifted), w), x, w)
pixel = x[:, :1]
lifted = np.einsum("npct,tcf->npf", taps(np.pad(pixel, [(0, 0), (2, 2), (0, 0)])), w)
case("lifted", lifted[:, :, None], pixel, w[:, None])
case("squares", taps((200 * x) ** 2).sum(-1), 200 * x, np.ones((3, 4)))

x, w, scale = draw(4, 4) * 256, draw(4, 4) / 256, 2.0**-20
case("scaled", x @ w * scale, x, w, np.full(4, scale), np.zeros((4, 4)))
case("normed", x @ w * 2.0**-12 / 128, x, w, np.full(4, 128**2), np.full(4, 2.0**-12))

x, w, v, keep = draw(4, 4), draw(4, 4), draw(4, 4), np.array([1.0, 0, 0, 1])
for name in "masked", "divided":
    case(name, (np.maximum(x @ w, 0) * keep) @ v, x, w, v, keep)

//--- shifted.mlir
// The padding moves the channels, and leaves as many.
func.func @main(%x: tensor<1x6x4xf32>, %w: tensor<3x4x4xf32>) -> tensor<1x6x4xf32> {
  %nothing = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 1, 1] high[0, 1, -1] {
  ^bb0(%n: index, %i: index, %c: index):
    tensor.yield %nothing : f32
  } : tensor<1x6x4xf32> to tensor<1x8x4xf32>
  %zero = arith.constant dense<0.0> : tensor<1x6x4xf32>
  %y = linalg.conv_1d_nwc_wcf ins(%padded, %w : tensor<1x8x4xf32>, tensor<3x4x4xf32>)
      outs(%zero : tensor<1x6x4xf32>) -> tensor<1x6x4xf32>
  return %y : tensor<1x6x4xf32>
}

//--- lifted.mlir
// One padded dimension becomes two axes, and only the first has the padding.
func.func @main(%x: tensor<1x1x4xf32>, %w: tensor<3x1x4x4xf32>) -> tensor<1x3x1x4xf32> {
  %nothing = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 2, 0] high[0, 2, 0] {
  ^bb0(%n: index, %i: index, %c: index):
    tensor.yield %nothing : f32
  } : tensor<1x1x4xf32> to tensor<1x5x4xf32>
  %image = tensor.expand_shape %padded [[0], [1, 2], [3]] output_shape [1, 5, 1, 4]
      : tensor<1x5x4xf32> into tensor<1x5x1x4xf32>
  %zero = arith.constant dense<0.0> : tensor<1x3x1x4xf32>
  %y = linalg.conv_2d_nhwc_hwcf ins(%image, %w : tensor<1x5x1x4xf32>, tensor<3x1x4x4xf32>)
      outs(%zero : tensor<1x3x1x4xf32>) -> tensor<1x3x1x4xf32>
  return %y : tensor<1x3x1x4xf32>
}

//--- squares.mlir
// F16 holds the input, but not its squares.
func.func @main(%x: tensor<1x6x4xf32>, %w: tensor<3x4xf32> {mid.parameter}) -> tensor<1x4x4xf32> {
  %squares = arith.mulf %x, %x : tensor<1x6x4xf32>
  %zero = arith.constant dense<0.0> : tensor<1x4x4xf32>
  %y = linalg.depthwise_conv_1d_nwc_wc ins(%squares, %w : tensor<1x6x4xf32>, tensor<3x4xf32>)
      outs(%zero : tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return %y : tensor<1x4x4xf32>
}

//--- scaled.mlir
// F16 holds the weights, the scale and the branch, but not the scaled weights.
!m = tensor<4x4xf16>
func.func @main(%x: !m, %w: !m {mid.parameter}, %scale: tensor<4xf16> {mid.parameter}, %skip: !m) -> !m {
  %zero = arith.constant dense<0.0> : !m
  %sums = linalg.matmul ins(%x, %w : !m, !m) outs(%zero : !m) -> !m
  %scales = linalg.broadcast ins(%scale : tensor<4xf16>) outs(%zero : !m) dimensions = [0]
  %branch = arith.mulf %sums, %scales : !m
  %y = arith.addf %branch, %skip : !m
  return %y : !m
}

//--- normed.mlir
// The same, with a batch norm's scale.
!m = tensor<4x4xf16>
!row = tensor<4xf16>
func.func @main(%x: !m, %w: !m {mid.parameter}, %variance: !row {mid.parameter}, %gain: !row {mid.parameter}) -> !m {
  %zero = arith.constant dense<0.0> : !m
  %epsilon = arith.constant dense<1.0e-3> : !row
  %sums = linalg.matmul ins(%x, %w : !m, !m) outs(%zero : !m) -> !m
  %safe = arith.addf %variance, %epsilon : !row
  %root = math.sqrt %safe : !row
  %roots = linalg.broadcast ins(%root : !row) outs(%zero : !m) dimensions = [0]
  %gains = linalg.broadcast ins(%gain : !row) outs(%zero : !m) dimensions = [0]
  %normal = arith.divf %sums, %roots : !m
  %y = arith.mulf %normal, %gains : !m
  return %y : !m
}

//--- masked.mlir
// A bias that is computed at upload holds minus infinity, which a ReLU drops.
!m = tensor<4x4xf32>
!row = tensor<4xf32>
func.func @main(%x: !m, %w: !m {mid.parameter}, %v: !m {mid.parameter}, %keep: !row {mid.parameter}) -> !m {
  %zero = arith.constant dense<0.0> : !m
  %one = arith.constant dense<1.0> : !row
  %less = arith.subf %keep, %one : !row
  %bias = math.log %keep : !row
  %biases = linalg.broadcast ins(%bias : !row) outs(%zero : !m) dimensions = [0]
  %sums = linalg.matmul ins(%x, %w : !m, !m) outs(%zero : !m) -> !m
  %biased = arith.addf %sums, %biases : !m
  %hidden = arith.maximumf %biased, %zero : !m
  %y = linalg.matmul ins(%hidden, %v : !m, !m) outs(%zero : !m) -> !m
  return %y : !m
}
