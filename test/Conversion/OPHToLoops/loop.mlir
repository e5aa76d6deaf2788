// RUN: tile-opt %s --oph-pack-fields --convert-oph-to-loops=level=0 | FileCheck %s --implicit-check-not=oph.
// RUN: tile-opt %s --oph-pack-fields --oph-lower-to-llvm | FileCheck %s --check-prefix=LLVM \
// RUN:   --implicit-check-not=unrealized_conversion_cast
// RUN: not tile-opt %s --convert-oph-to-loops=level=11 2>&1 | FileCheck %s --check-prefix=LEVEL

// LLVM: llvm.func @run_attempts(%arg0: !llvm.ptr,
// LEVEL: the level must be at most 10

// CHECK: func.func @run_attempts(%{{.*}}: memref<{{[0-9]+}}xi8>, %{{.*}}: memref<{{[0-9]+}}xi8>, %{{.*}}: memref<30x4xi32>,

// One loop lists the attempts on glue seams, and one decodes the others.
// CHECK: scf.for
// CHECK:   arith.cmpi uge, %{{.*}}, %c1200_i32
// CHECK: scf.for
// CHECK:   arith.divui %{{.*}}, %c60_i32

// A run of internal attempts. The carrier is journaled before it is written.
// CHECK: scf.for
// CHECK:   scf.for
// CHECK:     memref.prefetch
// CHECK:     vector.store {{.*}} vector<3xi32>
// CHECK:     memref.store {{.*}} : memref<12xi8>

// The link is read and the table consulted only in the branch that needs them.
// CHECK:     scf.if
// CHECK:       memref.load {{.*}} : memref<30xi16>
// CHECK:       memref.load {{.*}} : memref<2xi16>
// CHECK:       memref.store {{.*}} : memref<30xi16>

// The attempt on a glue seam that ends the run journals two carriers.
// CHECK:   } else {
// CHECK-COUNT-2: vector.store {{.*}} vector<3xi32>
// CHECK:     scf.if
// CHECK:       memref.store {{.*}} : memref<1xi16>

// CHECK-DAG: memref.global "private" constant @{{.*}} : memref<60x8xi8>
// CHECK-DAG: memref.global "private" constant @{{.*}} : memref<2xi16> = dense<[7, 9]>
oph.field @load on ports : i8 in_cuts
oph.field @link on seams : i16
oph.field @band on carriers : i32
oph.layer @attempt(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %x = oph.read @load[%a] : i8
  %link = oph.read @link[%seam] : i16
  %step = oph.lookup %coin in [7, 9] : i8 -> i16
  %next = arith.addi %link, %step : i16
  %rare = arith.cmpi eq, %x, %coin : i8
  %depth = arith.extui %x : i8 to i32
  oph.write @load[%b] = %x : i8
  oph.write @link[%seam] = %next : i16 if %rare
  oph.journal @band at %depth
}
