// Loops stay loops inside one another, and give upstream's answer. Without data,
// they take the cycles that were predicted.

// DEFINE: %{entry} =
// DEFINE: %{run} = tile-compile %s --entry %{entry} --tiles 5 -o %t.ipuexe --report %t.json \
// DEFINE:   && tile-run %t.ipuexe --random-inputs --check %s --entry %{entry} --tolerance 1e-4 \
// DEFINE:   && tile-run %t.ipuexe --timing-only --report %t.run.json \
// DEFINE:   && %python -c "import json; a, b = (json.load(open(f)) for f in ('%t.json', '%t.run.json')); assert a['predicted_cycles'] == b['cycles']" \
// DEFINE:   && tile-compile %s --entry %{entry} --tiles 5 --emit=exchange -o - | FileCheck %s --check-prefix=%{entry}

!x = tensor<96x16xf32>
!w = tensor<16x16xf32>

func.func private @layer(%x: !x, %w: !w) -> !x {
  %sum = linalg.matmul ins(%x, %w : !x, !w) outs(%x : !x) -> !x
  %y = math.tanh %sum : !x
  return %y : !x
}

// Both loops have members, and the inner one reads the outer one's.
// REDEFINE: %{entry} = members
// RUN: %{run}
// RUN: tile-compile %s --entry members,layers --tiles 8 --emit=exchange-json -o %t.problem.json
// RUN: tile-compile %s --entry members,layers --tiles 8 --emit=rows-json -o %t.rows.json
// RUN: grep -q m6 %t.rows.json && tile-run %t.rows.json --problem %t.problem.json
// members-DAG: parameter members 3
// members-DAG: parameter members 4
// members:     exchange.repeat 3 {
// members:     exchange.repeat 4 {
func.func @members(%x: !x, %outer: tensor<3x16x16xf32> {mid.parameter},
                   %inner: tensor<4x16x16xf32> {mid.parameter}) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %u = tensor.extract_slice %outer[%i, 0, 0] [1, 16, 16] [1, 1, 1] : tensor<3x16x16xf32> to !w
    %z = scf.for %j = %c0 to %c4 step %c1 iter_args(%g = %h) -> !x {
      %v = tensor.extract_slice %inner[%j, 0, 0] [1, 16, 16] [1, 1, 1] : tensor<4x16x16xf32> to !w
      %a = func.call @layer(%g, %u) : (!x, !w) -> !x
      %b = func.call @layer(%a, %v) : (!x, !w) -> !x
      // The outer value must outlast the inner loop.
      %next = arith.subf %b, %h : !x
      scf.yield %next : !x
    }
    %last = func.call @layer(%z, %u) : (!x, !w) -> !x
    scf.yield %last : !x
  }
  return %y : !x
}

// Layers that are written out in a loop roll up there.
// REDEFINE: %{entry} = layers
// RUN: %{run}
// layers: parameter members 3
// layers: exchange.repeat 10000 while
// layers: exchange.repeat 3 {
func.func @layers(%x: !x, %n: tensor<i32>, %a: !w {mid.parameter}, %b: !w {mid.parameter},
                  %c: !w {mid.parameter}) -> !x {
  %first = arith.constant -2 : i32
  %one = arith.constant 1 : i32
  %end = tensor.extract %n[] : tensor<i32>
  %y = scf.for %i = %first to %end step %one iter_args(%h = %x) -> !x : i32 {
    %0 = func.call @layer(%h, %a) : (!x, !w) -> !x
    %1 = func.call @layer(%0, %b) : (!x, !w) -> !x
    %2 = func.call @layer(%1, %c) : (!x, !w) -> !x
    scf.yield %2 : !x
  }
  return %y : !x
}

// Counted loops and others take turns, five deep. Some make no trip.
// REDEFINE: %{entry} = deep
// RUN: %{run}
// deep: exchange.repeat 2 {
// deep: exchange.repeat 10000 while
// deep: exchange.repeat 10000 while
// deep: exchange.repeat 3 {
// deep: exchange.repeat 10000 while
func.func @deep(%x: tensor<8xi32>, %n: tensor<i32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %threes = arith.constant dense<3> : tensor<8xi32>
  %given = tensor.extract %n[] : tensor<i32>
  %end = arith.addi %given, %c3 : i32
  %y = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %x) -> tensor<8xi32> : i32 {
    %p = scf.for %j = %c0 to %end step %c1 iter_args(%b = %a) -> tensor<8xi32> : i32 {
      %q = scf.for %k = %c0 to %j step %c1 iter_args(%c = %b) -> tensor<8xi32> : i32 {
        %r = scf.for %l = %c0 to %c3 step %c1 iter_args(%d = %c) -> tensor<8xi32> : i32 {
          %s = scf.for %m = %k to %j step %c1 iter_args(%e = %d) -> tensor<8xi32> : i32 {
            %counter = tensor.splat %m : tensor<8xi32>
            %tripled = arith.muli %e, %threes : tensor<8xi32>
            %sum = arith.addi %tripled, %counter : tensor<8xi32>
            scf.yield %sum : tensor<8xi32>
          }
          %mixed = arith.xori %s, %a : tensor<8xi32>
          scf.yield %mixed : tensor<8xi32>
        }
        scf.yield %r : tensor<8xi32>
      }
      %more = arith.addi %q, %b : tensor<8xi32>
      scf.yield %more : tensor<8xi32>
    }
    scf.yield %p : tensor<8xi32>
  }
  return %y : tensor<8xi32>
}
