// What each kind of check adds to a kernel. test/integration/faults.mlir runs them.

// RUN: tile-opt %s --worker-legalize-arithmetic | FileCheck %s
// RUN: tile-opt %s --worker-legalize-arithmetic --convert-vector-to-worker \
// RUN:   | FileCheck %s --check-prefix=CODE

!h = vector<4xf16>

// CHECK-LABEL: @flag "add" {{.*}} checks overflow_flag
// CHECK-NOT:   worker.fault

// CODE-LABEL: @flag
// CODE:       worker.f16v4clamp
// CODE:       worker.st64step
// CODE:       %[[ADDRESS:.*]] = worker.setzi 362264
// CODE:       %[[CALLER:.*]] = worker.ld32 %[[ADDRESS]]
// CODE-NEXT:  %[[FLAGS:.*]] = worker.uget 0
// CODE-NEXT:  %[[OFFSET:.*]] = worker.move %[[FLAGS]]
// CODE-NEXT:  worker.stm32 %[[CALLER]], %[[ADDRESS]], %[[OFFSET]]
// CODE:       worker.st32 {{.*}}, 14 : m<10>, m<11>, m<15>
// CODE-NEXT:  worker.run
worker.kernel @flag "add" words 0 operands [<read, written>] checks overflow_flag {
  worker.launch {
    %one = arith.constant 1 : i32
    %low = arith.constant dense<-1.0> : !h
    %high = arith.constant dense<2.0> : !h
    %at = worker.address 0
    %x, %next = worker.load %at, %one, %one operand 0 bytes 8 granule 8 : !h
    %sum = arith.addf %x, %x fastmath<ninf> : !h
    %y = math.clampf %sum to [%low, %high] fastmath<nnan> : !h
    %after = worker.store %y, %at, %one, %one operand 0 bytes 8 granule 8 : !h
  }
}

// No overflow shows through a tanh.
// CHECK-LABEL: @values
// CHECK:       %[[SIZE:.*]] = math.absf
// CHECK:       %[[OVER:.*]] = arith.cmpf ogt, %[[SIZE]]
// CHECK-NEXT:  worker.fault %[[OVER]] : vector<4xi1>
// CHECK-NEXT:  worker.store
// CHECK-NOT:   worker.fault

// CODE-LABEL: @values
// CODE:       %[[OFFSET:.*]] = worker.shl %{{.*}}, 2
// CODE:       worker.stm32 %{{.*}}, %{{.*}}, %[[OFFSET]]
worker.kernel @values "map" words 0 operands [<read, written>] checks overflow {
  worker.launch {
    %one = arith.constant 1 : i32
    %at = worker.address 0
    %x, %next = worker.load %at, %one, %one operand 0 bytes 8 granule 8 : !h
    %square = arith.mulf %x, %x : !h
    %second = worker.store %square, %at, %one, %one operand 0 bytes 8 granule 8 : !h
    %gate = math.tanh %square : !h
    %after = worker.store %gate, %second, %one, %one operand 0 bytes 8 granule 8 : !h
  }
}

// CHECK-LABEL: @truth
// CHECK:       %[[FALSE:.*]] = arith.cmpi eq
// CHECK-NEXT:  worker.fault %[[FALSE]] : i1

// CODE-LABEL: @truth
// CODE:       %[[OFFSET:.*]] = worker.shl %{{.*}}, 3
// CODE:       worker.stm32 %{{.*}}, %{{.*}}, %[[OFFSET]]
worker.kernel @truth "assert" words 1 operands [<written>] checks truth {
  worker.launch {
    %one = arith.constant 1 : i32
    %at = worker.address 0
    %holds = worker.word 0 : i32
    %after = worker.store %holds, %at, %one, %one operand 0 bytes 4 granule 4 : i32
  }
}
