// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo '{"f16": [3, 7, 11, 15]}' > own.json
// RUN: echo '{"about": "", "amp_flags": {"f16": [3, 7, 11, 15], "f8": [12, 13, 14, 15]}}' > isa.json
// RUN: tile-compile %s --tiles 2 -o assumed
// RUN: tile-compile %s --tiles 2 -o own --amp-flags own.json
// RUN: tile-compile %s --tiles 2 -o same --amp-flags isa.json && cmp own same
// RUN: tile-translate --package-to-c600 own -o own.mlir && FileCheck %s < own.mlir
// CHECK:     c600.amp_flags f16 [3, 7, 11, 15] f8 [12, 13, 14, 15] f32 [24, 25,
// CHECK-NOT: f16v4hihov4amp {{[^"]*}}, 12"
// CHECK:     f16v4hihov4amp {{[^"]*}}, 3"
// CHECK-NOT: f16v4hihov4amp {{[^"]*}}, 12"

// Results and cycles stay.
// RUN: tile-run assumed --random-inputs --output assumed.npy --report assumed.report
// RUN: tile-run own --random-inputs --check %s --output own.npy --report own.report --dump-calls calls
// RUN: cmp assumed.npy own.npy
// RUN: grep '"cycles"' assumed.report > cycles && grep '"cycles"' own.report | cmp - cycles
// RUN: tile-run --code calls/gemm_f16.json --amp-flags own.json
// RUN: not tile-run --code calls/gemm_f16.json | FileCheck %s --check-prefix=REFUSED

// A package can be given other flags, and the simulator goes by those that it records.
// RUN: tile-opt own.mlir --c600-set-amp-flags=f16=12,13,14,15 | tile-translate --c600-to-package -o back
// RUN: cmp assumed back
// RUN: grep -v c600.amp_flags own.mlir > unrecorded.mlir
// RUN: tile-translate --c600-to-package unrecorded.mlir -o unrecorded
// RUN: not tile-run unrecorded --random-inputs 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: [operand] {{.*}}AMP flags 3 are not in amp_flags

// DEFINE: %{refuse} = not tile-compile %s -o none --amp-flags - 2>> errors
// RUN: echo '{"f16": [1, 2, 3]}' | %{refuse}
// RUN: echo '{"f8": [1, 2, 3, 3]}' | %{refuse}
// RUN: echo '{"f32": [0, 1, 2, 3, 4, 5, 6, 64]}' | %{refuse}
// RUN: echo '{"f16": [0, 1, 2, 3.5]}' | %{refuse}
// RUN: echo '{"fp8": [0, 1, 2, 3]}' | %{refuse}
// RUN: echo '[0, 1, 2, 3]' | %{refuse}
// RUN: echo '{"f16":' | %{refuse}
// RUN: %{refuse} --emit=kernels < own.json
// RUN: not tile-run own --amp-flags own.json 2>> errors
// RUN: not tile-opt unrecorded.mlir --c600-set-amp-flags=f16=0,1,2,3 2>> errors
// RUN: not tile-opt own.mlir --c600-set-amp-flags=f8=0,1 2>> errors
// RUN: sed 's/f16 \[3, 7,/f16 [3, 3,/' own.mlir | not tile-opt 2>> errors
// RUN: sed '/c600.amp_flags/p' own.mlir | not tile-opt 2>> errors
// RUN: tile-compile %s --tiles 2 --emit=exchange -o - \
// RUN:   | not tile-opt --convert-exchange-to-c600 --c600-set-amp-flags=f16=0,1,2,3 2>> errors
// RUN: FileCheck %s --check-prefix=ERRORS < errors
// ERRORS: the AMP flags of f16 must be 4 different numbers from 0 to 63
// ERRORS: the AMP flags of f8 must be 4 different numbers
// ERRORS: the AMP flags of f32 must be 8 different numbers
// ERRORS: the AMP flags of f16 must be 4 different numbers
// ERRORS: "fp8" is none of "f16", "f8" and "f32"
// ERRORS: expected an object with "f16", "f8" or "f32"
// ERRORS: parse error at line 2
// ERRORS: --amp-flags applies to linked code
// ERRORS: --amp-flags is only for --code
// ERRORS: 'c600.code' op has 'f16v4hihov4amp {{.*}}', whose flags are those of no phase
// ERRORS: error: the AMP flags of f8 must be 4 different numbers
// ERRORS: 'c600.amp_flags' op the AMP flags of f16 must be
// ERRORS: 'c600.amp_flags' op must be the only one in its module
// ERRORS: 'c600.tile' op is not linked; run c600-link first

func.func @main(%x: tensor<24x64xf16>, %w: tensor<64x32xf16> {mid.parameter}) -> tensor<24x32xf16> {
  %zero = arith.constant dense<0.0> : tensor<24x32xf16>
  %y = linalg.matmul ins(%x, %w : tensor<24x64xf16>, tensor<64x32xf16>)
                     outs(%zero : tensor<24x32xf16>) -> tensor<24x32xf16>
  return %y : tensor<24x32xf16>
}
