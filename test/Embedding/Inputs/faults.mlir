// Squares `table[index + 1]` so many times. Each step can fail.
func.func @square(%table: tensor<4xf16>, %index: tensor<i32>, %trips: tensor<i32>)
    -> tensor<f16> {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %i = tensor.extract %index[] : tensor<i32>
  %n = tensor.extract %trips[] : tensor<i32>
  %is_count = arith.cmpi sge, %n, %zero : i32
  cf.assert %is_count, "trips must not be negative"
  %next = arith.addi %i, %one : i32
  %place = arith.index_cast %next : i32 to index
  %x = tensor.extract %table[%place] : tensor<4xf16>

  %first = tensor.from_elements %x : tensor<f16>
  %last:2 = scf.while (%y = %first, %done = %zero) : (tensor<f16>, i32) -> (tensor<f16>, i32) {
    %goes_on = arith.cmpi slt, %done, %n : i32
    scf.condition(%goes_on) %y, %done : tensor<f16>, i32
  } do {
  ^bb0(%y: tensor<f16>, %done: i32):
    %square = arith.mulf %y, %y : tensor<f16>
    %more = arith.addi %done, %one : i32
    scf.yield %square, %more : tensor<f16>, i32
  }
  return %last#0 : tensor<f16>
}
