// Narrowed attention stays right under masks that F16 cannot hold.

// DEFINE: %{entry} =
// DEFINE: %{check} = tile-compile %s --entry %{entry} --tiles 4 --precision=f16 -o %t.ipuexe \
// DEFINE:   && tile-run %t.ipuexe --check %s --entry %{entry} --input %t/q.npy %t/k.npy %t/v.npy
// RUN: rm -rf %t && mkdir %t && %python %S/Inputs/masks.py %t

// REDEFINE: %{entry} = keys
// RUN: %{check} %t/lowest.npy
// RUN: %{check} %t/infinite.npy
// RUN: %{check} %t/offset.npy
// REDEFINE: %{entry} = queries_and_keys
// RUN: %{check} %t/hidden.npy

!x = tensor<2x16x16xf32>
!flags = tensor<2x16x16xi1>

func.func private @attend(%q: !x, %k: !x, %v: !x, %mask: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %scale = arith.constant dense<0.25> : !x
  %scores = linalg.batch_matmul ins(%q, %k : !x, !x) outs(%zero : !x) -> !x
  %masked = math.fma %scores, %scale, %mask : !x
  %p = linalg.softmax dimension(2) ins(%masked : !x) outs(%zero : !x) -> !x
  %y = linalg.batch_matmul ins(%p, %v : !x, !x) outs(%zero : !x) -> !x
  return %y : !x
}

func.func @keys(%q: !x, %k: !x, %v: !x, %addend: tensor<2x16xf32>) -> !x {
  %mask = linalg.broadcast ins(%addend : tensor<2x16xf32>) outs(%q : !x) dimensions = [1]
  %y = call @attend(%q, %k, %v, %mask) : (!x, !x, !x, !x) -> !x
  return %y : !x
}

// The row of a hidden query has no key left.
func.func @queries_and_keys(%q: !x, %k: !x, %v: !x, %hidden: tensor<2x16xi1>) -> !x {
  %lowest = arith.constant dense<-3.40282347E+38> : !x
  %zero = arith.constant dense<0.0> : !x
  %empty = tensor.empty() : !flags
  %keys = linalg.broadcast ins(%hidden : tensor<2x16xi1>) outs(%empty : !flags) dimensions = [1]
  %queries = linalg.broadcast ins(%hidden : tensor<2x16xi1>) outs(%empty : !flags) dimensions = [2]
  %either = arith.ori %keys, %queries : !flags
  %mask = arith.select %either, %lowest, %zero : !flags, !x
  %y = call @attend(%q, %k, %v, %mask) : (!x, !x, !x, !x) -> !x
  return %y : !x
}
