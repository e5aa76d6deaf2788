// A program with state returns only a flag for faults, and a second call names them.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy; numpy.save('d.npy', [1, 2, 3]); numpy.save('zero.npy', [1, 0, 3])"
// RUN: tile-compile %s --tiles 4 --entry main -o m
// DEFINE: %{load} = sed -n 's|^  ipu-stack|%python %S/Inputs/ipu-stack|p' commands | sh -e
// RUN: tile-run m --input d.npy --write-host-files . > commands && %{load}
// RUN: FileCheck %s --check-prefix=COMMANDS < commands
// COMMANDS: --output read_status=read_status.out write_state run read_status
// COMMANDS: tile-run package.ipuexe --read-host-file run.out --read-host-file read_status.out
// RUN: tile-run m --read-host-file run.out --input d.npy --check %s --entry main

// One load serves several runs, which advance the state.
// RUN: tile-run m --host-calls write_state,run,run --host-input write_state=write_state.in \
// RUN:   --host-input run=run.in --host-output run=second.out
// RUN: tile-run m --read-host-file second.out --output card.npy
// RUN: %python -c "import numpy; assert numpy.load('card.npy').tolist() == [600, 150, 66]"

// Each entry point has a call of its own.
// RUN: tile-compile %s --tiles 4 --entry main,peek -o two
// RUN: tile-run two --entry peek --write-host-files . > commands && %{load}
// RUN: grep -q -e '--entry=peek --read-host-file run_peek.out' commands
// RUN: tile-run two --entry peek --read-host-file run_peek.out --check %s

// A loader would cut this name at its "=".
// RUN: sed 's/@peek()/@"a=b"()/' %s > odd.mlir && tile-compile odd.mlir --tiles 4 --entry main,a=b -o odd
// RUN: tile-run odd --entry a=b --write-host-files . > commands && %{load}
// RUN: tile-run odd --entry a=b --read-host-file run1.out --check odd.mlir

// RUN: tile-run m --input zero.npy --write-host-files . > commands && %{load}
// RUN: not tile-run m --read-host-file run.out --output y.npy 2> errors
// RUN: not tile-run m --read-host-file run.out --read-host-file read_status.out --output y.npy 2>> errors
// RUN: FileCheck %s < errors
// CHECK: error: the card flags a fault; give the output file of 'read_status' too
// CHECK: error: {{.*}}host-state.mlir:[[#@LINE + 6]]:{{.*}}zero

ml_program.global private mutable @left(dense<600> : tensor<3xi32>) : tensor<3xi32>

func.func @main(%d: tensor<3xi32>) -> tensor<3xi32> {
  %old = ml_program.global_load @left : tensor<3xi32>
  %new = arith.divsi %old, %d : tensor<3xi32>
  ml_program.global_store @left = %new : tensor<3xi32>
  return %new : tensor<3xi32>
}

func.func @peek() -> tensor<3xi32> {
  %left = ml_program.global_load @left : tensor<3xi32>
  return %left : tensor<3xi32>
}
