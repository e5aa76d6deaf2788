// State and entry points across cards, from Python.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %install --component Python --prefix site > /dev/null
// RUN: %preload env PYTHONPATH=%t/site %python %S/Inputs/decoder.py %s

!w = tensor<32x32xf16>
!row = tensor<1x32xf16>
!many = tensor<8x32xf16>
!cache = tensor<256x32xf16>

ml_program.global private mutable @cache0(dense<0.0> : !cache) : !cache
ml_program.global private mutable @cache1(dense<0.0> : !cache) : !cache
ml_program.global private mutable @cache2(dense<0.0> : !cache) : !cache
ml_program.global private mutable @last(dense<0.0> : !row) : !row

// Writes a row of the cache, and adds the sum of all rows to it.
func.func private @layer(%x: !row, %w: !w, %cache: !cache, %at: index) -> (!row, !cache) {
  %zero = arith.constant dense<0.0> : !row
  %product = linalg.matmul ins(%x, %w : !row, !w) outs(%zero : !row) -> !row
  %next = tensor.insert_slice %product into %cache[%at, 0] [1, 32] [1, 1] : !row into !cache
  %weights = arith.constant dense<0.25> : tensor<1x256xf16>
  %sum = linalg.matmul ins(%weights, %next : tensor<1x256xf16>, !cache) outs(%x : !row) -> !row
  %y = math.tanh %sum : !row
  return %y, %next : !row, !cache
}

func.func @step(%x: !row {mid.name = "x"}, %position: tensor<i32> {mid.name = "position"},
                %divisor: tensor<1x32xi32> {mid.name = "divisor"},
                %w1: !w {mid.name = "w1", mid.parameter}) -> tensor<1x32xi32> {
  %w0 = arith.constant dense_resource<w0> : !w
  %w2 = arith.constant dense_resource<w2> : !w
  %number = tensor.extract %position[] : tensor<i32>
  %at = arith.index_cast %number : i32 to index
  %old0 = ml_program.global_load @cache0 : !cache
  %old1 = ml_program.global_load @cache1 : !cache
  %old2 = ml_program.global_load @cache2 : !cache
  %h0, %new0 = call @layer(%x, %w0, %old0, %at) : (!row, !w, !cache, index) -> (!row, !cache)
  %h1, %new1 = call @layer(%h0, %w1, %old1, %at) : (!row, !w, !cache, index) -> (!row, !cache)
  %h2, %new2 = call @layer(%h1, %w2, %old2, %at) : (!row, !w, !cache, index) -> (!row, !cache)
  ml_program.global_store @cache0 = %new0 : !cache
  ml_program.global_store @cache1 = %new1 : !cache
  ml_program.global_store @cache2 = %new2 : !cache
  ml_program.global_store @last = %h2 : !row
  // This can fail on the last card.
  %whole = arith.fptosi %h2 : !row to tensor<1x32xi32>
  %sum = arith.addi %whole, %divisor : tensor<1x32xi32>
  %quotient = arith.divsi %divisor, %sum : tensor<1x32xi32>
  return %quotient : tensor<1x32xi32>
}

// The same weights, for many rows and without state.
func.func @encode(%w1: !w {mid.name = "w1", mid.parameter}, %x: !many {mid.name = "x"}) -> !many {
  %w0 = arith.constant dense_resource<w0> : !w
  %w2 = arith.constant dense_resource<w2> : !w
  %zero = arith.constant dense<0.0> : !many
  %h0 = linalg.matmul ins(%x, %w0 : !many, !w) outs(%zero : !many) -> !many
  %h1 = linalg.matmul ins(%h0, %w1 : !many, !w) outs(%zero : !many) -> !many
  %h2 = linalg.matmul ins(%h1, %w2 : !many, !w) outs(%zero : !many) -> !many
  return %h2 : !many
}

// Only the last card has a part in this one.
func.func @peek(%scale: !row {mid.name = "scale"}) -> !row {
  %last = ml_program.global_load @last : !row
  %y = arith.mulf %last, %scale : !row
  return %y : !row
}
