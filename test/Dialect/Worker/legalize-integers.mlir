// Integers become i32s, with no more work than their ranges need.
// test/integration/arithmetic checks the numbers.

// RUN: tile-opt %s --worker-legalize-arithmetic \
// RUN:   | FileCheck %s --implicit-check-not=i8 --implicit-check-not=i64

// CHECK-LABEL: @bytes
// CHECK: %[[X:.*]], %{{.*}} = worker.load
// CHECK: %[[LARGER:.*]] = arith.cmpi ugt, %[[X]]
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %[[X]], %[[X]]
// CHECK-NEXT: %[[Y:.*]] = arith.select %[[LARGER]], %[[SUM]], %[[X]]
// CHECK-NEXT: worker.store %[[Y]]
worker.kernel @bytes "bytes" words 1 operands [<read, written, align 4>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %ones = arith.constant dense<1> : vector<4xi32>
    %limit = arith.trunci %ones : vector<4xi32> to vector<4xi8>
    %start = worker.address 0
    %words, %next = worker.load %start, %one, %one operand 0 bytes 4 granule 4 : vector<4xi32>
    %x = arith.trunci %words : vector<4xi32> to vector<4xi8>
    %larger = arith.cmpi ugt, %x, %limit : vector<4xi8>
    %sum = arith.addi %x, %x : vector<4xi8>
    %y = arith.select %larger, %sum, %x : vector<4xi1>, vector<4xi8>
    %wide = arith.extui %y : vector<4xi8> to vector<4xi32>
    %end = worker.store %wide, %start, %one, %one operand 0 bytes 4 granule 4 : vector<4xi32>
  }
}

// CHECK-LABEL: @carried
// CHECK: worker.loop <4> (%{{.*}} : i32, %{{.*}} : i32, %{{.*}} : i32)
// CHECK: worker.when
// CHECK: worker.yield {{.*}} : i32, i32{{$}}
// CHECK: worker.yield {{.*}} : i32, i32, i32{{$}}
worker.kernel @carried "carried" words 1 operands [<written, align 4>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %seed = arith.constant 0x100000003 : i64
    %false = arith.constant false
    %last:2 = worker.loop <4> (%x = %seed : i64, %seen = %false : i1) {
      %next = worker.when <word 0 at_least 0> (%y = %x : i64) {
        %square = arith.muli %y, %y : i64
        worker.yield %square : i64
      }
      %less = arith.cmpi slt, %next, %x : i64
      %any = arith.ori %seen, %less : i1
      worker.yield %next, %any : i64, i1
    }
    %flag = arith.extui %last#1 : i1 to i32
    %start = worker.address 0
    %end = worker.store %flag, %start, %one, %one operand 0 bytes 4 granule 4 : i32
  }
}

// CHECK-LABEL: @joined
// CHECK-NEXT: return %arg1, %arg0
func.func @joined(%low: i32, %high: i32) -> (i32, i32) {
  %c32 = arith.constant 32 : i64
  %0 = arith.extui %low : i32 to i64
  %1 = arith.extui %high : i32 to i64
  %2 = arith.shli %1, %c32 : i64
  %whole = arith.ori %0, %2 : i64
  %3 = arith.shrui %whole, %c32 : i64
  %top = arith.trunci %3 : i64 to i32
  %bottom = arith.trunci %whole : i64 to i32
  return %top, %bottom : i32, i32
}

// CHECK-LABEL: @index
// CHECK-NEXT: arith.cmpi sle, %arg1, %arg0 : i32
// CHECK-NEXT: arith.constant 768 : i32
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi
// CHECK-NEXT: return
func.func @index(%i: i32, %j: i32) -> (i1, i32) {
  %row = arith.extsi %i : i32 to i64
  %column = arith.extsi %j : i32 to i64
  %visible = arith.cmpi sle, %column, %row : i64
  %width = arith.constant 768 : i64
  %start = arith.muli %row, %width : i64
  %position = arith.addi %start, %column : i64
  %offset = arith.trunci %position : i64 to i32
  return %visible, %offset : i1, i32
}

// CHECK-LABEL: @lanes
// CHECK: vector.from_elements %arg0, %arg1 : vector<2xi32>
// CHECK: vector.extract %{{.*}}[1] : i32 from vector<2xi32>
func.func @lanes(%a: i32, %b: i32) -> i32 {
  %x = arith.extsi %a : i32 to i64
  %y = arith.extsi %b : i32 to i64
  %pair = vector.from_elements %x, %y : vector<2xi64>
  %weights = arith.constant dense<[3, 5]> : vector<2xi64>
  %products = arith.muli %pair, %weights : vector<2xi64>
  %second = vector.extract %products[1] : i64 from vector<2xi64>
  %low = arith.trunci %second : i64 to i32
  return %low : i32
}

// CHECK-LABEL: @long_shift
// CHECK-DAG: %[[SHORT:.*]] = arith.cmpi ult, %arg1, %c32
// CHECK-DAG: %[[COUNT:.*]] = arith.andi %arg1, %c31
// CHECK-DAG: %[[SHIFTED:.*]] = arith.shli %arg0, %[[COUNT]]
// CHECK: arith.select %[[SHORT]], %[[SHIFTED]], %c0
func.func @long_shift(%x: i32, %count: i32) -> i32 {
  %y = arith.shli %x, %count : i32
  return %y : i32
}

// CHECK-LABEL: @short_shift
// CHECK-NEXT: arith.constant 7
// CHECK-NEXT: arith.andi
// CHECK-NEXT: arith.shli
// CHECK-NEXT: return
func.func @short_shift(%x: i32, %n: i32) -> i32 {
  %seven = arith.constant 7 : i32
  %count = arith.andi %n, %seven : i32
  %y = arith.shli %x, %count : i32
  return %y : i32
}

// CHECK-LABEL: @constant_divisor
// CHECK-NOT: f32
// CHECK: return
func.func @constant_divisor(%i: i32) -> i32 {
  %x = arith.extsi %i : i32 to i64
  %twelve = arith.constant 12 : i64
  %quotient = arith.floordivsi %x, %twelve : i64
  %remainder = arith.remsi %x, %twelve : i64
  %sum = arith.addi %quotient, %remainder : i64
  %low = arith.trunci %sum : i64 to i32
  return %low : i32
}

// CHECK-LABEL: @zero_divisor
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT: return %[[ZERO]]
func.func @zero_divisor(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %quotient = arith.divsi %x, %zero : i32
  return %quotient : i32
}

// CHECK-LABEL: @half_bits
// CHECK-NEXT: arith.bitcast %arg0 : f16 to i16
// CHECK-NEXT: arith.extui %{{.*}} : i16 to i32
// CHECK-NEXT: arith.addi {{.*}} : i32
// CHECK-NEXT: arith.trunci %{{.*}} : i32 to i16
// CHECK-NEXT: arith.bitcast %{{.*}} : i16 to f16
// CHECK-NEXT: return
func.func @half_bits(%x: f16) -> f16 {
  %bits = arith.bitcast %x : f16 to i16
  %doubled = arith.addi %bits, %bits : i16
  %y = arith.bitcast %doubled : i16 to f16
  return %y : f16
}
