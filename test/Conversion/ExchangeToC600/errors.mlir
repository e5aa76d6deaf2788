// RUN: tile-opt %s --split-input-file --convert-exchange-to-c600 --verify-diagnostics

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
