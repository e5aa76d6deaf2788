// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s

// CHECK: oph.field @load on ports : i8 in_cuts
// CHECK: oph.field @class on faces : i8 below 6 {bits = 3 : i32, offset = 16 : i32}
oph.field @load on ports : i8 in_cuts
oph.field @class on faces : i8 below 6 {bits = 3 : i32, offset = 16 : i32}
oph.field @link on glue_seams : i16
oph.field @ticks on carriers : i32
oph.field @mark on carriers : i8

// CHECK: oph.layer @state(%[[SEAM:.*]]: !oph.site, %[[COIN:.*]]: i8) {
oph.layer @state(%seam: !oph.site, %coin: i8) {
  // CHECK: %[[A:.*]], %[[B:.*]] = oph.ends %[[SEAM]]
  // CHECK: oph.faces %[[SEAM]]
  // CHECK: oph.carriers %[[SEAM]]
  // CHECK: %[[GLUE:.*]] = oph.on_screen %[[SEAM]]
  %a, %b = oph.ends %seam
  %plus, %minus = oph.faces %seam
  %first, %second = oph.carriers %seam
  %glue = oph.on_screen %seam
  // CHECK: %[[X:.*]]:2 = oph.read @load[%[[A]], %[[B]]] : i8
  // CHECK: oph.write @load[%[[A]], %[[B]]] = %[[X]]#1, %[[X]]#0 : i8
  // CHECK: oph.write @class[%{{.*}}] = %[[COIN]] : i8 if %[[GLUE]]
  // CHECK: oph.export "left" = %[[X]]#0 : i8
  %xa, %xb = oph.read @load[%a, %b] : i8
  %link = oph.read @link[%seam] : i16
  %mark = oph.read @mark[%first] : i8
  oph.write @load[%a, %b] = %xb, %xa : i8
  oph.write @class[%plus] = %coin : i8 if %glue
  oph.export "left" = %xa : i8
}

oph.layer @reports(%seam: !oph.site, %coin: i8) {
  // CHECK: %[[X:.*]] = oph.use "left" from @state : i8
  // CHECK: oph.option kappa : i64
  // CHECK: %[[ON:.*]] = oph.recording
  // CHECK: %[[COST:.*]] = oph.cost %[[X]]
  // CHECK: oph.lookup %[[X]] in [3, -1] : i8 -> i32
  %x = oph.use "left" from @state : i8
  %kappa = oph.option kappa : i64
  %on = oph.recording
  %cost = oph.cost %x
  %entry = oph.lookup %x in [3, -1] : i8 -> i32
  // CHECK: oph.add @ticks += %[[COST]] : i32
  // CHECK: oph.tally "sum" += %[[X]] : i8 if %[[ON]]
  // CHECK: oph.emit "row"(x = %[[X]] : i8, cost = %[[COST]] : i32) if %[[ON]]
  // CHECK: oph.require %[[ON]], "must record"
  // CHECK: oph.depth %[[COST]]
  // CHECK: oph.journal @ticks at %[[COST]]
  oph.add @ticks += %cost : i32
  oph.tally "sum" += %x : i8 if %on
  oph.emit "row"(x = %x : i8, cost = %cost : i32) if %on
  oph.require %on, "must record"
  oph.depth %cost
  oph.journal @ticks at %cost
}
