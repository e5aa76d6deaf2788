// Entry points share their weights, and each gives upstream's answer in the
// cycles that were predicted for it.

// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/entries.py %s

!w = tensor<32x32xf16>
!b = tensor<32xf16>
!one = tensor<1x32xf16>
!many = tensor<24x32xf16>

func.func private @layer(%x: tensor<?x32xf16>, %w: !w, %b: !b) -> tensor<?x32xf16> {
  %transposed = linalg.transpose ins(%w : !w) outs(%w : !w) permutation = [1, 0]
  %root = math.sqrt %b : !b
  %start = linalg.broadcast ins(%root : !b) outs(%x : tensor<?x32xf16>) dimensions = [0]
  %sum = linalg.matmul ins(%x, %transposed : tensor<?x32xf16>, !w) outs(%start : tensor<?x32xf16>) -> tensor<?x32xf16>
  %y = math.sin %sum : tensor<?x32xf16>
  return %y : tensor<?x32xf16>
}

// Its last layer reads the parameter that the caller gives.
func.func private @layers(%x: tensor<?x32xf16>, %w3: !w) -> tensor<?x32xf16> {
  %w0 = arith.constant dense_resource<w0> : !w
  %w1 = arith.constant dense_resource<w1> : !w
  %w2 = arith.constant dense_resource<w2> : !w
  %b0 = arith.constant dense_resource<b0> : !b
  %b1 = arith.constant dense_resource<b1> : !b
  %b2 = arith.constant dense_resource<b2> : !b
  %b3 = arith.constant dense_resource<b3> : !b
  %h0 = call @layer(%x, %w0, %b0) : (tensor<?x32xf16>, !w, !b) -> tensor<?x32xf16>
  %h1 = call @layer(%h0, %w1, %b1) : (tensor<?x32xf16>, !w, !b) -> tensor<?x32xf16>
  %h2 = call @layer(%h1, %w2, %b2) : (tensor<?x32xf16>, !w, !b) -> tensor<?x32xf16>
  %h3 = call @layer(%h2, %w3, %b3) : (tensor<?x32xf16>, !w, !b) -> tensor<?x32xf16>
  return %h3 : tensor<?x32xf16>
}

func.func @prefill(%x: !many {mid.name = "x"}, %w3: !w {mid.name = "w3", mid.parameter}) -> !many {
  %any = tensor.cast %x : !many to tensor<?x32xf16>
  %h = call @layers(%any, %w3) : (tensor<?x32xf16>, !w) -> tensor<?x32xf16>
  %y = tensor.cast %h : tensor<?x32xf16> to !many
  return %y : !many
}

func.func @step(%w3: !w {mid.name = "w3", mid.parameter}, %x: !one {mid.name = "x"}) -> !one {
  %any = tensor.cast %x : !one to tensor<?x32xf16>
  %h = call @layers(%any, %w3) : (tensor<?x32xf16>, !w) -> tensor<?x32xf16>
  %y = tensor.cast %h : tensor<?x32xf16> to !one
  return %y : !one
}

// An entry point may call another, here in a loop that depends on data.
func.func @generate(%x: !one {mid.name = "x"}, %steps: tensor<i32> {mid.name = "steps"},
                    %w3: !w {mid.name = "w3", mid.parameter}) -> (!one, tensor<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end = tensor.extract %steps[] : tensor<i32>
  %y = scf.for %i = %c0 to %end step %c1 iter_args(%h = %x) -> !one : i32 {
    %next = func.call @step(%w3, %h) : (!w, !one) -> !one
    scf.yield %next : !one
  }
  return %y, %steps : !one, tensor<i32>
}

// The host prepares this one's own parameter, which the others can do without.
func.func @scale(%x: !b {mid.name = "x"}, %variance: !b {mid.name = "variance", mid.parameter}) -> !b {
  %factor = math.rsqrt %variance : !b
  %y = arith.mulf %x, %factor : !b
  return %y : !b
}

// One half of a weight is no use to those who want all of it.
func.func @half(%x: tensor<1x16xf16>, %w3: !w {mid.name = "w3", mid.parameter}) -> !one {
  %zeros = arith.constant dense<0.0> : !one
  %half = tensor.extract_slice %w3[16, 0] [16, 32] [1, 1] : !w to tensor<16x32xf16>
  %y = linalg.matmul ins(%x, %half : tensor<1x16xf16>, tensor<16x32xf16>) outs(%zeros : !one) -> !one
  return %y : !one
}

// A filter lies padded, and with its taps in an order of the grid's own.
func.func private @convolve(%x: tensor<?x24x8x8xf16>, %zeros: tensor<?x24x6x6xf16>) -> tensor<?x24x6x6xf16> {
  %w = arith.constant dense_resource<filter> : tensor<24x24x3x3xf16>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<?x24x8x8xf16>, tensor<24x24x3x3xf16>)
      outs(%zeros : tensor<?x24x6x6xf16>) -> tensor<?x24x6x6xf16>
  return %y : tensor<?x24x6x6xf16>
}

func.func @image(%x: tensor<1x24x8x8xf16>) -> tensor<1x24x6x6xf16> {
  %any = tensor.cast %x : tensor<1x24x8x8xf16> to tensor<?x24x8x8xf16>
  %zeros = arith.constant dense<0.0> : tensor<1x24x6x6xf16>
  %start = tensor.cast %zeros : tensor<1x24x6x6xf16> to tensor<?x24x6x6xf16>
  %h = call @convolve(%any, %start) : (tensor<?x24x8x8xf16>, tensor<?x24x6x6xf16>) -> tensor<?x24x6x6xf16>
  %y = tensor.cast %h : tensor<?x24x6x6xf16> to tensor<1x24x6x6xf16>
  return %y : tensor<1x24x6x6xf16>
}

func.func @images(%x: tensor<5x24x8x8xf16>) -> tensor<5x24x6x6xf16> {
  %any = tensor.cast %x : tensor<5x24x8x8xf16> to tensor<?x24x8x8xf16>
  %zeros = arith.constant dense<0.0> : tensor<5x24x6x6xf16>
  %start = tensor.cast %zeros : tensor<5x24x6x6xf16> to tensor<?x24x6x6xf16>
  %h = call @convolve(%any, %start) : (tensor<?x24x8x8xf16>, tensor<?x24x6x6xf16>) -> tensor<?x24x6x6xf16>
  %y = tensor.cast %h : tensor<?x24x6x6xf16> to tensor<5x24x6x6xf16>
  return %y : tensor<5x24x6x6xf16>
}
