// From .npy files to a loader and back, by the commands that tile-run prints.
// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/data.py
// RUN: %python -c "import numpy; numpy.save('d.npy', numpy.arange(1, 6)); numpy.save('zero.npy', numpy.array([1, 1, 1, 1, 0]))"
// RUN: tile-compile %s --tiles 4 -o m
// RUN: tile-run m --input w.npy x.npy d.npy --output y.npy q.npy --report report.json
// RUN: tile-run m --input w.npy x.npy d.npy --write-host-files "my files" > commands
// RUN: FileCheck %s --check-prefix=COMMANDS --match-full-lines < commands
// COMMANDS: ipu-stack host-run package.ipuexe BOOT.elf c600-init.ipucfg --input initialize=initialize.in --input run=run.in --output run=run.out initialize run
// COMMANDS: tile-run package.ipuexe --read-host-file run.out

// DEFINE: %{folder} = my files
// DEFINE: %{load} = sed -n 's|^  ipu-stack|cd "%t/%{folder}"; %python %S/Inputs/ipu-stack|p' commands | sh -e
// RUN: %{load}
// RUN: tile-run m --read-host-file "my files/run.out" --output card.npy card-q.npy
// RUN: cmp y.npy card.npy && cmp q.npy card-q.npy
// RUN: tile-run m --read-host-file "my files/run.out" --input w.npy x.npy d.npy --check %s

// A call's report has its own transfers, and the loader's has the upload too.
// RUN: tile-run m --host-calls initialize,run,run --host-input "initialize=my files/initialize.in" \
// RUN:   --host-input "run=my files/run.in" --host-output run=again.out --report all.json
// RUN: cmp again.out "my files/run.out"
// RUN: cat report.json all.json | FileCheck %s --check-prefix=REPORT
// REPORT: "cycles": [[#CYCLES:]],
// REPORT: "estimated_call_seconds": 0.000
// REPORT: "host_steps": [[#STEPS:]],
// REPORT: "cycles": [[#CYCLES + CYCLES]],
// REPORT: "host_steps": [[#STEPS + STEPS + 4]],

// A batch in passes has a command and a file for each.
// REDEFINE: %{folder} = passes
// RUN: tile-compile %s --tiles 4 --batch-passes 2 -o two
// RUN: tile-run two --input w.npy x.npy d.npy --write-host-files passes > commands && %{load}
// RUN: tile-run two --read-host-file passes/run.0.out --read-host-file passes/run.1.out \
// RUN:   --input w.npy x.npy d.npy --check %s

// The folder's own package serves for new inputs.
// REDEFINE: %{folder} = fault
// RUN: cp -r "my files" fault
// RUN: tile-run fault/package.ipuexe --input w.npy x.npy zero.npy --write-host-files fault > commands && %{load}

// DEFINE: %{fail} = not tile-run 2>> errors
// DEFINE: %{read} = %{fail} --output none.npy none-q.npy --read-host-file
// RUN: %{read} fault/run.out m
// RUN: tr '\0-\377' '\245' < fault/run.out > junk.out && %{read} junk.out m
// RUN: %{read} fault/run.in m
// RUN: %{read} passes/run.0.out two
// RUN: %{read} missing m
// RUN: %{read} fault/run.out m --report none.json
// RUN: %{fail} m --read-host-file fault/run.out
// RUN: %{fail} m --read-host-file "my files/run.out" --input w.npy x.npy zero.npy --check %s
// RUN: %{fail} m --input w.npy --write-host-files none
// RUN: %{fail} m --random-inputs --write-host-files w.npy
// RUN: %{fail} m --random-inputs --write-host-files none --timing-only
// RUN: cp x.npy fault/run.in && %{fail} m --input w.npy --input fault/run.in --input d.npy --write-host-files fault
// RUN: %{fail} m --host-calls walk
// RUN: %{fail} m --host-calls run
// RUN: %{fail} m --host-calls run --host-input run=fault/initialize.in --host-output run=none.out
// RUN: %{fail} m --host-calls run --host-input fault/run.in
// RUN: %{fail} m --host-calls run --host-input initialize=fault/initialize.in
// RUN: %{fail} m --host-input run=fault/run.in
// RUN: FileCheck %s < errors
// RUN: cmp x.npy fault/run.in && not ls none*
// CHECK: error: {{.*}}host-files.mlir:[[#@LINE + 26]]:{{.*}}zero
// CHECK: error: tile {{[0-3]}} reports a fault that the package does not name: its status holds 0xa5a5a5a5
// CHECK: error: fault/run.in: it has {{[0-9]+}} bytes, but the output file of this package's call 'run' has
// CHECK: error: 1 host files were given, but the package needs 2 of 'run'
// CHECK: error: missing: No such file
// CHECK: error: --report cannot be used with --read-host-file
// CHECK: error: --read-host-file needs --output or --check
// CHECK: error: result 1
// CHECK: error: no value was given for 'arg1'
// CHECK: error: w.npy: not a folder
// CHECK: error: --timing-only cannot be used with --write-host-files
// CHECK: error: 'fault/run.in' is an input, and would be overwritten
// CHECK: error: the package has no call 'walk', but {{.*}}'run'
// CHECK: error: call 'run' has no input file
// CHECK: error: fault/initialize.in: it has {{[0-9]+}} bytes, but the input file
// CHECK: error: expected CALL=FILE, not 'fault/run.in'
// CHECK: error: 'initialize' has a file, but is not called
// CHECK: error: --host-input is only for --host-calls

func.func @main(%w: tensor<24x20xf16> {mid.parameter, mid.name = "w"},
                %x: tensor<5x24xf16>, %d: tensor<5xi32>)
    -> (tensor<5x20xf16>, tensor<5xi32>) {
  %zero = arith.constant dense<0.0> : tensor<5x20xf16>
  %y = linalg.matmul ins(%x, %w : tensor<5x24xf16>, tensor<24x20xf16>)
                     outs(%zero : tensor<5x20xf16>) -> tensor<5x20xf16>
  %hundreds = arith.constant dense<100> : tensor<5xi32>
  %q = arith.divsi %hundreds, %d : tensor<5xi32>
  return %y, %q : tensor<5x20xf16>, tensor<5xi32>
}
