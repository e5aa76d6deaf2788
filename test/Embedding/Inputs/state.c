#include <tile-c/Compiler.h>

#include <stdio.h>
#include <stdlib.h>

static const char kModel[] =
    "ml_program.global private mutable @n(dense<5> : tensor<i32>) : "
    "tensor<i32>\n"
    "func.func @divide() {\n"
    "  %n = ml_program.global_load @n : tensor<i32>\n"
    "  %all = arith.constant dense<100> : tensor<i32>\n"
    "  %next = arith.divsi %all, %n : tensor<i32>\n"
    "  ml_program.global_store @n = %next : tensor<i32>\n"
    "  return\n"
    "}";

static bool succeeds(TileError *error) {
  if (error)
    puts(tileErrorGetMessage(error));
  tileErrorDestroy(error);
  return !error;
}

static void show(TileProgram *program, size_t index) {
  int64_t n = 0;
  if (succeeds(tileProgramGetState(program, index, TileI64, &n, sizeof n)))
    printf("n is %d\n", (int)n);
}

int main(void) {
  TileCompileOptions options = tileGetDefaultCompileOptions();
  options.tiles = 2;
  TileProgram *program = NULL;
  TileTensorInfo info;
  if (!succeeds(
          tileCompile(kModel, sizeof kModel - 1, &options, &program, NULL)) ||
      !succeeds(tileProgramDescribeState(program, 0, &info)))
    return 1;
  // CHECK: 1 state, n, of rank 0
  printf("%zu state, %s, of rank %zu\n", tileProgramGetNumStates(program),
         info.name, info.rank);
  // CHECK-NEXT: index 1 is out of range
  show(program, 1);

  // CHECK-NEXT: n is 20
  succeeds(tileProgramCall(program, false, NULL));
  succeeds(tileProgramCall(program, true, NULL));
  show(program, 0);

  // CHECK-NEXT: divided by zero
  // CHECK-NEXT: state 'n' was lost in a call that failed
  int32_t zero = 0;
  succeeds(
      tileProgramSetState(program, 0, &(TileTensor){TileI32, 0, NULL, &zero}));
  succeeds(tileProgramCall(program, false, NULL));
  show(program, 0);

  // CHECK-NEXT: n is 5
  tileProgramResetState(program);
  show(program, 0);
  tileProgramDestroy(program);
  return 0;
}
