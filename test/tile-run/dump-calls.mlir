// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: tile-compile %s --tiles 4 -o m
// RUN: tile-run m --random-inputs --dump-calls new/calls --report dumped.json
// RUN: FileCheck %s < new/calls/gemm_f16.json
// CHECK: "note":{{ ?}}"gemm_f16"
// RUN: tile-run --code new/calls/gemm_f16.json | FileCheck %s --check-prefix=REPLAY
// REPLAY: cycles=
// REPLAY-NEXT: OK

// Dumping changes no figure, and threads change no dump.
// RUN: tile-run m --random-inputs --report plain.json
// RUN: cmp dumped.json plain.json
// RUN: tile-run m --random-inputs --dump-calls again --threads 1 --calls 2
// RUN: diff -r new/calls again

// A label cannot lead a file out of its folder.
// RUN: tile-translate m --package-to-c600 | sed 's|"gemm_f16"|"../Gemm"|' \
// RUN:   | tile-translate --c600-to-package -o renamed
// RUN: tile-run renamed --random-inputs --dump-calls safe
// RUN: test -f safe/___gemm.json

func.func @main(%x: tensor<9x40xf16>, %w: tensor<40x24xf16>) -> tensor<9x24xf16> {
  %zero = arith.constant dense<0.0> : tensor<9x24xf16>
  %y = linalg.matmul ins(%x, %w : tensor<9x40xf16>, tensor<40x24xf16>) outs(%zero : tensor<9x24xf16>) -> tensor<9x24xf16>
  return %y : tensor<9x24xf16>
}
