// RUN: tile-translate --c600-to-package %s -o %t.ipuexe
// RUN: tile-translate --package-to-c600 %t.ipuexe -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tile-translate --c600-to-package %t.mlir | cmp - %t.ipuexe

// RUN: head -c 200 %t.ipuexe > %t.cut
// RUN: rm -f %t.out
// RUN: not tile-translate --package-to-c600 %t.cut -o %t.out 2>&1 | FileCheck %s --check-prefix=CUT
// RUN: not test -e %t.out
// CUT: error: {{.*}}.cut: {{.*}}truncated

#four = #mid.layout<[[4]], row_major, tiles [0]>

// CHECK:      c600.routine @gelu_0 "gelu_f16"
// CHECK-NEXT: c600.routine @helper{{$}}
c600.routine @gelu_0 "gelu_f16"
c600.routine @helper

// CHECK: c600.binding input "unused" : f32, {{.*}} position 0 {
// CHECK-NEXT: }
c600.binding input "unused" : f32, #mid.view<[4]> -> tensor<4xf32, #four> position 0 {}

// A constant keeps its elements however it is spelled.
// CHECK: "blob" {{.*}} value dense<[1, 2, 3, 4]> : tensor<4xi8>
// CHECK: "alike" {{.*}} value dense<7> : tensor<4xi8>
// CHECK: "mask" {{.*}} value dense<[true, false, false, true]> : tensor<4xi1>
// CHECK: "elided" : f16, #mid.view<[4]> -> tensor<4xf8E4M3FNUZ, #{{[a-z0-9]+}}> fp8_scale -4 fan_in 4 {
c600.binding parameter "blob" : i8, #mid.view<[4]> -> tensor<4xi8, #four>
    value dense_resource<blob> : tensor<4xi8> { 4 bytes from 0 on tile 2 at 0x68000 }
c600.binding parameter "alike" : i8, #mid.view<[4]> -> tensor<4xi8, #four>
    value dense_resource<alike> : tensor<4xi8> { 4 bytes from 0 on tile 2 at 0x68008 }
c600.binding parameter "mask" : i1, #mid.view<[4]> -> tensor<4xi1, #four>
    value dense<[true, false, false, true]> : tensor<4xi1> { 4 bytes from 0 on tile 2 at 0x68010 }
c600.binding parameter "elided" : f16, #mid.view<[4]> -> tensor<4xf8E4M3FNUZ, #four> fp8_scale -4 fan_in 4
    value dense_resource<__elided__> : tensor<4xf16> { 4 bytes from 0 on tile 2 at 0x68018 }

// CHECK:      c600.grid "1x1x1"
// CHECK-NEXT: c600.step 0 "mid.gelu" from "a \22b\22.mlir:1:2" uses ["x", "w"] grids [0] fails "F16 overflow"
// CHECK-NEXT: c600.phase @phase_0 "p" step 0
// CHECK-NEXT: c600.buffer "y" from "" steps 0 to 0 {
// CHECK-NEXT:   32 bytes on tiles 1 to 1 at 0x68000
c600.grid "1x1x1"
c600.step 0 "mid.gelu" from "a \"b\".mlir:1:2" uses ["x", "w"] grids [0] fails "F16 overflow"
c600.phase @p "p" step 0
c600.buffer "y" from "" steps 0 to 0 { 32 bytes on tiles 1 to 1 at 0x68000 }

// Words that are not instructions stay words.
// CHECK:      c600.tile 2 entry 0x4C010 steps [0] status 0x58728 {
// CHECK:        c600.code at 0x4C010 {
// CHECK-NEXT:     "call $m10, 0x4c100" // gelu_0
// CHECK:        c600.code @gelu_0 at 0x4C100 {
// CHECK-NEXT:     "br $m10"
// CHECK:        c600.segment tables at 0x58740 size 4 {
// CHECK:        c600.row at 0x646E0 {
// CHECK-NEXT:     delay 6
// CHECK:        c600.segment rows at 0x646E8 size 4 {
// CHECK-NEXT:     0x000646E0
c600.tile 2 entry 0x4C010 steps [0] status 0x58728 {
  c600.segment runtime at 0x58000 size 1856
  c600.segment data at 0x68000 size 32
  c600.code at 0x4C010 { "call $m10, 0x4C100" }
  c600.code @gelu_0 at 0x4C100 { "br $m10" }
  c600.segment tables at 0x58740 size 4 { 16 }
  c600.row at 0x646E0 { delay 6 return }
  c600.segment rows at 0x646E8 size 4 { 0x646E0 }
}

// The file holds these words once.
// CHECK:      c600.tile 3
// CHECK-NEXT:   c600.code @helper at 0x4C010 {
// CHECK-NEXT:     "br $m10"
c600.tile 3 entry 0x4C010 {
  c600.code @helper at 0x4C010 { "br $m10" }
}

{-#
  dialect_resources: {builtin: {blob: "0x0100000001020304", alike: "0x0100000007070707"}}
#-}
