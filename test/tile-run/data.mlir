// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/data.py
// RUN: tile-compile %s --tiles 4 -o m
// RUN: tile-run m --describe | FileCheck %s --check-prefix=DESCRIBE
// DESCRIBE: parameter 0 'w': f16[24, 20]
// DESCRIBE: input 1 'arg1': f16[5, 24]
// DESCRIBE: result 0 '{{.*}}': f16[5, 20]
// DESCRIBE: kernel gemm_f16

// Files as users save them give the same bytes as clean ones.
// RUN: tile-run --input w.npy x.npy --output y.npy m --dump-memory sram
// RUN: %python %S/Inputs/data.py y.npy
// RUN: tile-run m --input "x é.npy" --weights w.npz --output npz.npy --calls 2
// RUN: cmp y.npy npz.npy
// RUN: tile-run m --input - --weights w.safetensors --output - --threads 1 < x.npy > piped.npy
// RUN: cmp y.npy piped.npy
// RUN: wc -c sram | FileCheck %s --check-prefix=DUMP
// DUMP: {{^(638976|1277952|1916928|2555904) }}

// Timing alone gives the same report.
// RUN: tile-run m --random-inputs --report full.json
// RUN: tile-run m --timing-only --report timing.json
// RUN: cmp full.json timing.json

// DEFINE: %{fail} = not tile-run m --output none.npy 2>> errors
// RUN: %{fail} --input w.npy
// RUN: %{fail} --input w.npy --input x.npy --input x.npy
// RUN: %{fail} --input w.npy --input x.npy --output second.npy
// RUN: %{fail} --input w.npy --input transposed.npy
// RUN: %{fail} --input w.npy --input complex.npy
// RUN: %{fail} --input w.npy --input huge.npy
// RUN: %{fail} --input x.npy --weights other.safetensors
// RUN: %{fail} --input x.npy --weights short.safetensors
// RUN: %{fail} --input x.npy --weights odd.safetensors
// RUN: %{fail} --input x.npy --weights cut.safetensors
// RUN: %{fail} --input x.npy --weights w.npy
// RUN: FileCheck %s < errors
// RUN: not test -e none.npy
// CHECK: error: no value was given for 'arg1'
// CHECK: error: 3 inputs were given, but the model takes 2
// CHECK: error: 2 outputs were given, but the model has 1
// CHECK: error: transposed.npy: 'arg1': the model takes f16[5, 24], but was given f64[24, 5]
// CHECK: error: complex.npy: {{.*}} but was given complex<f64>[
// CHECK: error: huge.npy: 'arg1': the value 1000000 at [0, 3] does not fit f16
// CHECK: error: other.safetensors: none of its names is one of the model's
// CHECK: error: short.safetensors: 'w': its offsets do not match its shape
// CHECK: error: odd.safetensors: 'w': the type F4 is not supported
// CHECK: error: cut.safetensors: 'w': the file is truncated
// CHECK: error: w.npy: neither a safetensors file nor an .npz archive

func.func @main(%w: tensor<24x20xf16> {mid.parameter, mid.name = "w"},
                %x: tensor<5x24xf16>) -> tensor<5x20xf16> {
  %zero = arith.constant dense<0.0> : tensor<5x20xf16>
  %y = linalg.matmul ins(%x, %w : tensor<5x24xf16>, tensor<24x20xf16>)
                     outs(%zero : tensor<5x20xf16>) -> tensor<5x20xf16>
  return %y : tensor<5x20xf16>
}
