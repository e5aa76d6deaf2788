// RUN: tile-opt %s --mid-assert-divisors --verify-diagnostics

func.func @divisor_of_both_sides(%x: tensor<8xi32>) -> tensor<8xi32> {
  %y = mid.sort %x along 0 : tensor<8xi32> {
  ^bb0(%a: i32, %b: i32):
    %gap = arith.subi %a, %b : i32
    // expected-error @below {{whether this divides by zero depends on which elements the sort compares}}
    %ratio = arith.divsi %a, %gap : i32
    %first = arith.cmpi slt, %ratio, %b : i32
    mid.yield %first : i1
  }
  return %y : tensor<8xi32>
}
