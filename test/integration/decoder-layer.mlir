// The parts of a decoder layer agree with upstream MLIR, on shared grids of every kind.

// DEFINE: %{options} =
// DEFINE: %{compile} = tile-compile %s --tiles 24 -o %t.ipuexe %{options}
// DEFINE: %{check} = %{compile} > /dev/null && tile-run %t.ipuexe --random-inputs --check %s

// REDEFINE: %{options} = --precision=f16 --save-plan %t.json
// RUN: %{check} && cp %t.ipuexe %t.first
// RUN: tile-run %t.ipuexe --describe | FileCheck %s
// CHECK: rms_norm_f16
// REDEFINE: %{options} = --precision=f16 --plan %t.json
// RUN: %{compile} && cmp %t.ipuexe %t.first

// REDEFINE: %{options} = --precision=f16 --grid 2x6x2+abreast --grid auto --grid auto --grid 3x2x4/2x2+zipped
// RUN: %{check}
// REDEFINE: %{options} = --precision=f16 --grid 2x2x1+rows-first+zipped --grid auto --grid auto --grid 2x5x2+swapped+abreast
// RUN: %{check}
// REDEFINE: %{options} = --precision=fp8 --fp8-scale=-4 --grid 2x4x2+rows-first+abreast --grid auto --grid auto --grid 1x7x2+swapped+zipped
// RUN: %{check}
// REDEFINE: %{options} = --grid 1x3x4+abreast
// RUN: %{check}

// REDEFINE: %{options} = --precision=f16
// RUN: not %{compile} --grid 1x2x1+abreast 2>&1 | FileCheck %s --check-prefix=FEW
// RUN: not %{compile} --grid 1x3x1+zipped 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: not %{compile} --grid 1x3x1+abreast+zipped 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: not %{compile} --grid 1x1x1+zipped --grid 2x1x1+zipped 2>&1 | FileCheck %s --check-prefix=TWO
// RUN: not %{compile} --grid 1x1x1+zipped --grid 1x1x1 2>&1 | FileCheck %s --check-prefix=ALONE
// FEW: 3 products abreast need as many partitions of columns
// MANY: 24 columns make at most 2 partitions
// BOTH: a shared grid is either abreast or zipped, and not packed
// TWO: GEMMs that run as one have one grid, not 1x1x1+zipped and 2x1x1+zipped
// ALONE: only products of one operand with several parameters can share a grid

!x = tensor<37x64xf32>
!kv = tensor<37x24xf32>
!hidden = tensor<37x72xf32>
!heads = tensor<37x4x16xf32>
!halves = tensor<37x4x8xf32>

func.func private @rms_norm(%x: !x, %row: tensor<64xf32>) -> !x {
  %zero = arith.constant dense<0.0> : tensor<37xf32>
  %squares = arith.mulf %x, %x : !x
  %sums = linalg.reduce { arith.addf } ins(%squares : !x) outs(%zero : tensor<37xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : tensor<37xf32>) outs(%x : !x) dimensions = [1]
  %scale = linalg.broadcast ins(%row : tensor<64xf32>) outs(%x : !x) dimensions = [0]
  %width = arith.constant dense<64.0> : !x
  %epsilon = arith.constant dense<1.0e-5> : !x
  %mean = arith.divf %spread, %width : !x
  %guarded = arith.addf %mean, %epsilon : !x
  %factor = math.rsqrt %guarded : !x
  %normal = arith.mulf %x, %factor : !x
  %y = arith.mulf %scale, %normal : !x
  return %y : !x
}

func.func private @rotate(%x: !x, %cosines: tensor<37x16xf32>, %sines: tensor<37x16xf32>) -> !x {
  %heads = tensor.expand_shape %x [[0], [1, 2]] output_shape [37, 4, 16] : !x into !heads
  %low = tensor.extract_slice %heads[0, 0, 0] [37, 4, 8] [1, 1, 1] : !heads to !halves
  %high = tensor.extract_slice %heads[0, 0, 8] [37, 4, 8] [1, 1, 1] : !heads to !halves
  %negated = arith.negf %high : !halves
  %turned = tensor.concat dim(2) %negated, %low : (!halves, !halves) -> !heads
  %cos = linalg.broadcast ins(%cosines : tensor<37x16xf32>) outs(%heads : !heads) dimensions = [1]
  %sin = linalg.broadcast ins(%sines : tensor<37x16xf32>) outs(%heads : !heads) dimensions = [1]
  %0 = arith.mulf %heads, %cos : !heads
  %1 = arith.mulf %turned, %sin : !heads
  %2 = arith.addf %0, %1 : !heads
  %y = tensor.collapse_shape %2 [[0], [1, 2]] : !heads into !x
  return %y : !x
}

func.func @layer(%a: !x, %b: !x, %cosines: tensor<37x16xf32>, %sines: tensor<37x16xf32>,
    %row: tensor<64xf32> {mid.parameter}, %wq: tensor<64x64xf32> {mid.parameter},
    %wk: tensor<64x24xf32> {mid.parameter}, %wv: tensor<64x24xf32> {mid.parameter},
    %bias: tensor<24xf32> {mid.parameter}, %wg: tensor<64x72xf32> {mid.parameter},
    %wu: tensor<64x72xf32> {mid.parameter}, %wd: tensor<72x64xf32> {mid.parameter},
    %wo: tensor<24x64xf32> {mid.parameter}) -> (!x, !x) {
  %zero = arith.constant dense<0.0> : !x
  %zero_kv = arith.constant dense<0.0> : !kv
  %zero_hidden = arith.constant dense<0.0> : !hidden
  %x = arith.addf %a, %b : !x
  %normal = call @rms_norm(%x, %row) : (!x, tensor<64xf32>) -> !x
  %q = linalg.matmul ins(%normal, %wq : !x, tensor<64x64xf32>) outs(%zero : !x) -> !x
  %k = linalg.matmul ins(%normal, %wk : !x, tensor<64x24xf32>) outs(%zero_kv : !kv) -> !kv
  %v = linalg.matmul ins(%normal, %wv : !x, tensor<64x24xf32>) outs(%zero_kv : !kv) -> !kv
  %biases = linalg.broadcast ins(%bias : tensor<24xf32>) outs(%v : !kv) dimensions = [0]
  %biased = arith.addf %v, %biases : !kv
  %mixed = arith.mulf %k, %biased : !kv
  %turned = call @rotate(%q, %cosines, %sines) : (!x, tensor<37x16xf32>, tensor<37x16xf32>) -> !x

  %gate = linalg.matmul ins(%turned, %wg : !x, tensor<64x72xf32>) outs(%zero_hidden : !hidden) -> !hidden
  %one = arith.constant dense<1.0> : !hidden
  %negated = arith.negf %gate : !hidden
  %power = math.exp %negated : !hidden
  %divisor = arith.addf %power, %one : !hidden
  %open = arith.divf %gate, %divisor : !hidden
  %up = linalg.matmul ins(%turned, %wu : !x, tensor<64x72xf32>) outs(%zero_hidden : !hidden) -> !hidden
  %hidden = arith.mulf %open, %up : !hidden
  %down = linalg.matmul ins(%hidden, %wd : !hidden, tensor<72x64xf32>) outs(%zero : !x) -> !x
  %out = linalg.matmul ins(%mixed, %wo : !kv, tensor<24x64xf32>) outs(%zero : !x) -> !x
  return %down, %out : !x, !x
}
