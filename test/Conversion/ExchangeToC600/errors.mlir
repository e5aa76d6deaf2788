// RUN: tile-opt %s --split-input-file --convert-exchange-to-c600 --verify-diagnostics

// RUN: %python -c "print('func.func @main() { %%x = exchange.buffer temporary { tiles 0: 98312 bytes } exchange.call {', *(f'tiles 0: fill_zero<bytes {8 * n}> %%x' for n in range(1, 12290)), '} return }')" > %t.mlir
// RUN: not tile-opt %t.mlir --exchange-place --convert-exchange-to-c600 2>&1 | grep -o 'error: .*' | FileCheck %s
// CHECK: takes the program past the limit of 12288 distinct kernels

// expected-error@+1 {{expected a module with exactly one function}}
module {
  func.func @first() { return }
  func.func @second() { return }
}

// -----
// expected-error@+1 {{exchange-place}}
func.func @unplaced() {
  %x = exchange.buffer temporary { tiles 0: 8 bytes }
  return
}
