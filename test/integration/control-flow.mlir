// Loops, branches and the other ops that the frontend rewrites give what NumPy
// gives. Each function has a case of its name in control_flow.py.

// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/control_flow.py %s

// A conditional loop survives being printed at each level.
// RUN: tile-compile %s --entry halve --tiles 4 --emit=exchange -o halve.exchange.mlir
// RUN: tile-opt halve.exchange.mlir | FileCheck %s --check-prefix=EXCHANGE
// RUN: tile-opt halve.exchange.mlir --convert-exchange-to-c600 | tile-opt | FileCheck %s --check-prefix=C600
// EXCHANGE: exchange.repeat 10000 while
// C600: repeat 10000 while 0x

!n = tensor<i32>
!x = tensor<4x8xf32>
!layers = tensor<40x8x8xf32>
!outputs = tensor<40x4x8xf32>

// As JAX writes `lax.scan(..., reverse=True)`, with weights that are inputs.
func.func @reversed_scan(%w: !layers, %x: !x) -> (!x, !outputs) {
  %zero = arith.constant dense<0> : !n
  %blank = arith.constant dense<0.0> : !outputs
  %y:4 = "stablehlo.while"(%w, %zero, %x, %blank) ({
  ^bb0(%all: !layers, %i: !n, %h: !x, %out: !outputs):
    %end = arith.constant 40 : i32
    %empty = tensor.empty() : tensor<i1>
    %more = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
        ins(%i : !n) outs(%empty : tensor<i1>) {
    ^bb0(%a: i32, %unused: i1):
      %b = arith.cmpi slt, %a, %end : i32
      linalg.yield %b : i1
    } -> tensor<i1>
    "stablehlo.return"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%all: !layers, %i: !n, %h: !x, %out: !outputs):
    %c0 = arith.constant 0 : index
    %last = arith.constant 39 : index
    %one = arith.constant 1 : i32
    %zeros = arith.constant dense<0.0> : !x
    %count = tensor.extract %i[] : !n
    %trip = arith.index_cast %count : i32 to index
    %back = arith.subi %last, %trip : index
    %above = arith.maxsi %back, %c0 : index
    %at = arith.minsi %above, %last : index
    %layer = tensor.extract_slice %all[%at, 0, 0] [1, 8, 8] [1, 1, 1] : !layers to tensor<8x8xf32>
    %product = linalg.matmul ins(%h, %layer : !x, tensor<8x8xf32>) outs(%zeros : !x) -> !x
    %next = math.tanh %product : !x
    %filled = tensor.insert_slice %next into %out[%at, 0, 0] [1, 4, 8] [1, 1, 1] : !x into !outputs
    %sum = arith.addi %count, %one : i32
    %j = tensor.from_elements %sum : !n
    "stablehlo.return"(%all, %j, %next, %filled) : (!layers, !n, !x, !outputs) -> ()
  }) : (!layers, !n, !x, !outputs) -> (!layers, !n, !x, !outputs)
  return %y#2, %y#3 : !x, !outputs
}

func.func @long_count(%x: tensor<4xi32>) -> tensor<4xi32> {
  %first = arith.constant -7 : i32
  %end = arith.constant 2000 : i32
  %step = arith.constant 3 : i32
  %y = scf.for %i = %first to %end step %step iter_args(%h = %x) -> tensor<4xi32> : i32 {
    %all = tensor.splat %i : tensor<4xi32>
    %mixed = arith.xori %h, %all : tensor<4xi32>
    %next = arith.addi %mixed, %x : tensor<4xi32>
    scf.yield %next : tensor<4xi32>
  }
  return %y : tensor<4xi32>
}

// Halves `x` until its sum is at most 1.
func.func @halve(%x: !x) -> (!x, !n) {
  %zero = arith.constant dense<0> : !n
  %y:2 = "stablehlo.while"(%x, %zero) ({
  ^bb0(%h: !x, %i: !n):
    %start = arith.constant dense<0.0> : tensor<f32>
    %limit = arith.constant dense<1.0> : tensor<f32>
    %sum = linalg.reduce {arith.addf} ins(%h : !x) outs(%start : tensor<f32>) dimensions = [0, 1]
    %more = arith.cmpf ogt, %sum, %limit : tensor<f32>
    "stablehlo.return"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%h: !x, %i: !n):
    %half = arith.constant dense<0.5> : !x
    %one = arith.constant dense<1> : !n
    %next = arith.mulf %h, %half : !x
    %j = arith.addi %i, %one : !n
    "stablehlo.return"(%next, %j) : (!x, !n) -> ()
  }) : (!x, !n) -> (!x, !n)
  return %y#0, %y#1 : !x, !n
}

// The steps in which `start` reaches 1. From 0 it never does.
func.func private @collatz(%start: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %y:2 = scf.while (%n = %start, %steps = %c0) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %n, %c1 : i32
    scf.condition(%more) %n, %steps : i32, i32
  } do {
  ^bb0(%n: i32, %steps: i32):
    %odd = arith.trunci %n : i32 to i1
    %next = scf.if %odd -> i32 {
      %thrice = arith.muli %n, %c3 : i32
      %up = arith.addi %thrice, %c1 : i32
      scf.yield %up : i32
    } else {
      %down = arith.shrsi %n, %c1 : i32
      scf.yield %down : i32
    }
    %counted = arith.addi %steps, %c1 : i32
    scf.yield %next, %counted : i32, i32
  }
  return %y#1 : i32
}

// Two loops in a loop, one of them in a branch that keeps it from 0.
func.func @nested(%count: !n) -> !n {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end = tensor.extract %count[] : !n
  %total = scf.for %i = %c0 to %end step %c1 iter_args(%sum = %c0) -> i32 : i32 {
    %positive = arith.cmpi sgt, %i, %c0 : i32
    %steps = scf.if %positive -> i32 {
      %some = func.call @collatz(%i) : (i32) -> i32
      scf.yield %some : i32
    } else {
      scf.yield %c0 : i32
    }
    %start = arith.addi %steps, %c1 : i32
    %again = func.call @collatz(%start) : (i32) -> i32
    %next = arith.addi %sum, %again : i32
    scf.yield %next : i32
  }
  %y = tensor.from_elements %total : !n
  return %y : !n
}

func.func @endless(%start: !n) -> !n {
  %n = tensor.extract %start[] : !n
  %steps = call @collatz(%n) : (i32) -> i32
  %y = tensor.from_elements %steps : !n
  return %y : !n
}

func.func @switch(%choice: !n, %a: !n, %b: !n) -> !n {
  %y = "stablehlo.case"(%choice) ({
    %quotient = arith.divsi %a, %b : !n
    "stablehlo.return"(%quotient) : (!n) -> ()
  }, {
    %never = arith.constant false
    cf.assert %never, "branch 1"
    "stablehlo.return"(%b) : (!n) -> ()
  }, {
    %held = "stablehlo.optimization_barrier"(%a) : (!n) -> !n
    "stablehlo.return"(%held) : (!n) -> ()
  }) : (!n) -> !n
  return %y : !n
}

!none = tensor<0x8xf32>

func.func @empty(%none: !none, %x: !x) -> (!none, !x, !x) {
  %nothing = math.exp %none : !none
  %joined = tensor.concat dim(0) %nothing, %x : (!none, !x) -> !x
  %left = tensor.extract_slice %x[0, 0] [4, 0] [1, 1] : !x to tensor<4x0xf32>
  %ones = arith.constant dense<1.0> : !x
  %product = linalg.matmul ins(%left, %nothing : tensor<4x0xf32>, !none) outs(%ones : !x) -> !x
  return %nothing, %joined, %product : !none, !x, !x
}

func.func @all_empty(%none: !none) -> !none {
  return %none : !none
}

func.func @roll(%x: !x) -> tensor<4x?xf32> {
  %head = tensor.extract_slice %x[0, 0] [4, 3] [1, 1] : !x to tensor<4x3xf32>
  %tail = tensor.extract_slice %x[0, 3] [4, 5] [1, 1] : !x to tensor<4x5xf32>
  %a = tensor.cast %head : tensor<4x3xf32> to tensor<4x?xf32>
  %b = tensor.cast %tail : tensor<4x5xf32> to tensor<4x?xf32>
  %y = tensor.concat dim(1) %b, %a : (tensor<4x?xf32>, tensor<4x?xf32>) -> tensor<4x?xf32>
  return %y : tensor<4x?xf32>
}

!q = tensor<2x4x8xf32>
!k = tensor<2x12x8xf32>

func.func @attention(%q: !q, %k: !k, %v: !k, %shown: tensor<2x4x12xi1>, %bias: tensor<1x4x12xf32>) -> (!q, !q, !q) {
  %plain = "tm_tensor.attention"(%q, %k, %v, %q) : (!q, !k, !k, !q) -> !q
  %masked = "tm_tensor.attention"(%q, %k, %v, %shown, %q) : (!q, !k, !k, tensor<2x4x12xi1>, !q) -> !q
  %biased = "tm_tensor.attention"(%q, %k, %v, %bias, %q) : (!q, !k, !k, tensor<1x4x12xf32>, !q) -> !q
  return %plain, %masked, %biased : !q, !q, !q
}
