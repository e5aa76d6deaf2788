// RUN: tile-opt %s --exchange-place --exchange-search-mapping --exchange-schedule --exchange-verify -o %t
// RUN: FileCheck %s < %t
// RUN: tile-opt %t --exchange-pick-winner | FileCheck %s --check-prefix=WINNER
// RUN: tile-opt %t --exchange-place | FileCheck %s --check-prefix=DROPPED
// RUN: tile-opt %s --exchange-place --exchange-search-mapping --exchange-schedule=finalists=2 | FileCheck %s --check-prefix=TWO
// RUN: not tile-opt %s --exchange-place --exchange-schedule=max-row-bytes=8 2>&1 | FileCheck %s --check-prefix=BUDGET
// RUN: not tile-opt %s --exchange-place --exchange-pick-winner 2>&1 | FileCheck %s --check-prefix=EARLY

// CHECK-LABEL: func @first()
// CHECK: scheduled <horizon = 4{{...}}, bound = 4000,
// CHECK-LABEL: func @first.mapped()
// CHECK: scheduled <horizon = 2{{...}}, bound = 2000,
// CHECK-SAME: paired
// CHECK-LABEL: func @second()
// CHECK-NOT: scheduled

// TWO-COUNT-3: scheduled
// DROPPED-NOT: scheduled

// WINNER: exchange.finalists = [
// WINNER-SAME: #exchange.finalist<plan = {{[^>]*}}rank = 1{{[^>]*}}>, modelled = 4506, scheduled = 4{{...}}>,
// WINNER-SAME: mapped = true, modelled = 2506, scheduled = 2{{...}}, won = true>,
// WINNER-SAME: modelled = 8506>]
// WINNER-NEXT: func @first.mapped()
// WINNER-NOT: {{func|worker.kernel}}

// BUDGET: schedule.mlir:[[@LINE+7]]:5: error: cannot schedule phase "p":
// EARLY: no function is scheduled; run exchange-schedule

module attributes {mid.tiles = 8} {
  func.func @second() attributes {mid.plan = #mid.plan<rank = 0, cycles = 1, grids = []>} {
    %x = exchange.buffer input { tiles 0: 32000 bytes }
    %y = exchange.buffer output { tiles 5: 32000 bytes }
    exchange.phase "p" { 8000 words from 0 %x to 5 %y }
    return
  }
  func.func @first() attributes {mid.plan = #mid.plan<rank = 1, cycles = 2, grids = []>} {
    %x = exchange.buffer input { tiles 0: 16000 bytes }
    %y = exchange.buffer output { tiles 5, 7: 16000 bytes }
    exchange.phase "p" { 4000 words from 0 %x to 5, 7 %y }
    return
  }
  worker.kernel @unused "unused" words 0 operands [] {}
}
