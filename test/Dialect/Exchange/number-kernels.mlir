// RUN: tile-opt %s --exchange-number-kernels | FileCheck %s

// CHECK:      worker.kernel @fill_0 "fill" words 2
// CHECK:      worker.kernel @clear_0 "clear"
// CHECK:      worker.kernel @fill_1 "fill" words 1
// CHECK:      @fill_0({{.*}}) work [1, 2]
// CHECK-NEXT: @clear_0(
// CHECK:      @fill_1({{.*}}) work [1]
worker.kernel @fill_0 "fill" words 1 operands [<written, align 8>] {}
worker.kernel @any "clear" words 1 operands [<written, align 8>] {}
worker.kernel @fill_7 "fill" words 2 operands [<written, align 8>] {}
func.func @main() {
  %y = exchange.buffer temporary { tiles 0: 8 bytes }
  exchange.call {
    tiles 0: @fill_7(%y size 8) work [1, 2]
    tiles 0: @any(%y size 8) work [1]
  }
  exchange.call { tiles 0: @fill_0(%y size 8) work [1] }
  return
}
