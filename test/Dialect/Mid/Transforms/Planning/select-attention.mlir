// RUN: tile-opt %s --mid-select-attention='tiles=4 grids=auto,1x1x1' | FileCheck %s --check-prefix=SEPARATE
// RUN: tile-opt %s --mid-select-attention='tiles=4 grids=2x2x2+swapped+streamed' -o %t
// RUN: FileCheck %s --check-prefix=INTERLEAVED < %t
// RUN: tile-opt %t --mid-select-grids='tiles=4 grids=2x2x2+swapped+streamed' | tile-opt \
// RUN:   | FileCheck %s --check-prefix=PLANNED
// RUN: tile-opt %s --mid-select-attention=tiles=4 --remarks-filter-analyse=mid-select-attention 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PRICED

!q = tensor<1x128x16xf16>
!k = tensor<1x16x128xf16>

// SEPARATE: %[[S:.*]] = mid.gemm {{.*}} -> tensor<128x128xf16>
// SEPARATE: mid.map -> tensor<128x128xf16>
// SEPARATE: mid.add {{.*}}masking
// SEPARATE: mid.softmax_exp {{.*}} scale 2.500000e-01
// SEPARATE: mid.gemm {{.*}} fp8_scale -4 {{.*}} -> tensor<128x16xf16>
// SEPARATE: mid.softmax_divide

// Each tile gets a panel from the first half of the queries and one from the second.
// INTERLEAVED: %[[Q:.*]] = mid.view %arg0
// INTERLEAVED: %[[Y:.*]] = mid.attention %[[Q]], {{.*}} causal [4, 2, 16] strided<[16, 64, 1]>
// INTERLEAVED: mid.view %[[Y]]

// PLANNED: grids = ["2x2x2+swapped+streamed", "2x2x2+swapped+streamed"]
// PLANNED: mid.quantize
// PLANNED: mid.partial_attention {{.*}} causal [4, 2, 16] strided<[16, 64, 1]>
// PLANNED: mid.partial_attention {{.*}} causal [4, 2, 16] strided<[16, 64, 1], offset: -64>
// PLANNED-SAME: mid.gemm_numbers = array<i64: 0, 1>
// PLANNED: mid.join_attention
// PLANNED: mid.merge_attention

// PRICED: [Analysis] attention {{.*}}separate={{[0-9]+}}, streamed={{[0-9]+}}
func.func @main(%q: !q, %k: !k, %v: !q) -> !q {
  %y = mid.attention %q, %k, %v scale 0.25 fp8_scale -4 causal [128] strided<[1]> : !q, !k, !q -> !q
  return %y : !q
}
