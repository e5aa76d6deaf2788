"""Prints a decoder whose layers each have a key and a value cache, which PyTorch's scatter writes.

The argument is `step` for one token, `inside` for a loop over tokens that loads and stores the
caches in its body, or `carried` for one that carries them.
`sample FILE` writes its arguments instead.
"""

import sys

import numpy as np

LAYERS, HEADS, SLOTS, DEPTH = 4, 2, 48, 16
WIDTH = HEADS * DEPTH
CACHE, ROW = f"tensor<1x{HEADS}x{SLOTS}x{DEPTH}xf32>", f"tensor<1x{WIDTH}xf32>"
WEIGHTS = f"tensor<{WIDTH}x{WIDTH}xf32>"
NAMES = [f"{kind}{layer}" for layer in range(LAYERS) for kind in "kv"]
CACHES = ", ".join([CACHE] * len(NAMES))


def listed(prefix):
    return ", ".join(f"%{prefix}{name}" for name in NAMES)


def load(prefix):
    return "\n".join(f"%{prefix}{n} = ml_program.global_load @{n} : {CACHE}" for n in NAMES)


def store(prefix):
    return "\n".join(f"ml_program.global_store @{n} = %{prefix}{n} : {CACHE}" for n in NAMES)


def head(row):
    return f"""%zeros = arith.constant dense<0.0> : !row
  %logits = linalg.matmul ins({row}, %head : !row, !w) outs(%zeros : !row) -> !row
  return %logits : !row"""


def step():
    """From %h0 and the caches %old..., to %h{LAYERS} and %new..."""
    text = """%at = ml_program.global_load @at : tensor<i64>
      %one = arith.constant dense<1> : tensor<i64>
      %next = arith.addi %at, %one : tensor<i64>
      ml_program.global_store @at = %next : tensor<i64>"""
    for n in range(LAYERS):
        text += f"""
      %h{n + 1}, %newk{n}, %newv{n}
          = func.call @layer(%h{n}, %at, %oldk{n}, %oldv{n}, %wk{n}, %wv{n}, %wo{n})
          : (!row, tensor<i64>, !cache, !cache, !w, !w, !w) -> (!row, !cache, !cache)"""
    return text


if sys.argv[1] == "sample":
    draw = np.random.default_rng(0).standard_normal
    arguments = [draw((1, WIDTH)), *draw((1 + 3 * LAYERS, WIDTH, WIDTH)) / WIDTH**0.5]
    np.savez(sys.argv[2], **{f"arg{n}": array for n, array in enumerate(arguments)})
    sys.exit()

for name in NAMES:
    print(f"ml_program.global private mutable @{name}(dense<0.0> : {CACHE}) : {CACHE}")
print(f"""ml_program.global private mutable @at : tensor<i64>
!row = {ROW}
!cache = {CACHE}
!w = {WEIGHTS}
!heads = tensor<{HEADS}x1x{DEPTH}xf32>
!matrices = tensor<{HEADS}x{SLOTS}x{DEPTH}xf32>
!scores = tensor<{HEADS}x1x{SLOTS}xf32>
!column = tensor<{HEADS}x1xi64>
func.func private @write(%x: !row, %w: !w, %at: tensor<i64>, %cache: !cache) -> !cache {{
  %zeros = arith.constant dense<0.0> : !row
  %y = linalg.matmul ins(%x, %w : !row, !w) outs(%zeros : !row) -> !row
  %shape = arith.constant dense<[{HEADS}, 1, 1, 1, {DEPTH}]> : tensor<5xi64>
  %rows = tensor.reshape %y(%shape) : (!row, tensor<5xi64>) -> tensor<{HEADS}x1x1x1x{DEPTH}xf32>
  %batch = arith.constant dense<0> : !column
  %heads = tensor.generate {{
  ^bb0(%head: index, %unit: index):
    %number = arith.index_cast %head : index to i64
    tensor.yield %number : i64
  }} : !column
  %slot = linalg.broadcast ins(%at : tensor<i64>) outs(%batch : !column) dimensions = [0, 1]
  %indices = tensor.concat dim(1) %batch, %heads, %slot
      : (!column, !column, !column) -> tensor<{HEADS}x3xi64>
  %new = "tm_tensor.scatter"(%rows, %indices, %cache) <{{dimension_map = array<i64: 0, 1, 2>,
      operandSegmentSizes = array<i32: 2, 1>, unique_indices = false}}> ({{
  ^bb0(%update: f32, %old: f32):
    "tm_tensor.yield"(%update) : (f32) -> ()
  }}) : (tensor<{HEADS}x1x1x1x{DEPTH}xf32>, tensor<{HEADS}x3xi64>, !cache) -> !cache
  return %new : !cache
}}
func.func private @layer(%x: !row, %at: tensor<i64>, %k: !cache, %v: !cache, %wk: !w, %wv: !w,
    %wo: !w) -> (!row, !cache, !cache) {{
  %newk = call @write(%x, %wk, %at, %k) : (!row, !w, tensor<i64>, !cache) -> !cache
  %newv = call @write(%x, %wv, %at, %v) : (!row, !w, tensor<i64>, !cache) -> !cache
  %keys = tensor.collapse_shape %newk [[0, 1], [2], [3]] : !cache into !matrices
  %values = tensor.collapse_shape %newv [[0, 1], [2], [3]] : !cache into !matrices
  %split = arith.constant dense<[{HEADS}, 1, {DEPTH}]> : tensor<3xi64>
  %q = tensor.reshape %x(%split) : (!row, tensor<3xi64>) -> !heads
  %none = arith.constant dense<0.0> : !scores
  %scores = linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>,
      affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%q, %keys : !heads, !matrices) outs(%none : !scores) -> !scores
  %weights = linalg.softmax dimension(2) ins(%scores : !scores) outs(%none : !scores) -> !scores
  %empty = arith.constant dense<0.0> : !heads
  %mixed = linalg.batch_matmul ins(%weights, %values : !scores, !matrices)
      outs(%empty : !heads) -> !heads
  %joined = arith.constant dense<[1, {WIDTH}]> : tensor<2xi64>
  %y = tensor.reshape %mixed(%joined) : (!heads, tensor<2xi64>) -> !row
  %zeros = arith.constant dense<0.0> : !row
  %projected = linalg.matmul ins(%y, %wo : !row, !w) outs(%zeros : !row) -> !row
  %sum = arith.addf %x, %projected : !row
  %z = math.tanh %sum : !row
  return %z, %newk, %newv : !row, !cache, !cache
}}""")
weights = ", ".join(f"%w{kind}{n}: !w {{mid.parameter}}" for n in range(LAYERS) for kind in "kvo")
bounds = """%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tokens = arith.constant 12 : index"""
mode = sys.argv[1]
if mode == "step":
    body = f"""%h0 = math.tanh %x : !row
  {load("old")}\n{step()}\n{store("new")}
  {head(f"%h{LAYERS}")}"""
elif mode == "inside":
    body = f"""{bounds}
  %y = scf.for %i = %c0 to %tokens step %c1 iter_args(%h0 = %x) -> !row {{
    {load("old")}\n{step()}\n{store("new")}
    scf.yield %h{LAYERS} : !row
  }}
  {head("%y")}"""
else:
    starts = ", ".join(f"%old{name} = %first{name}" for name in NAMES)
    body = f"""{bounds}\n{load("first")}
  %y, {listed("last")} = scf.for %i = %c0 to %tokens step %c1 iter_args(%h0 = %x, {starts})
      -> (!row, {CACHES}) {{
    {step()}
    scf.yield %h{LAYERS}, {listed("new")} : !row, {CACHES}
  }}
  {store("last")}
  {head("%y")}"""
print(f"func.func @main(%x: !row, %head: !w, {weights}) -> !row {{\n{body}\n}}")
