// Reads faults.mlir from standard input.

#include <tile-c/Compiler.h>

#include <stdio.h>
#include <stdlib.h>

static void require(TileError *error) {
  if (error) {
    puts(tileErrorGetMessage(error));
    exit(1);
  }
}

static void show(TileError *error, const float *result) {
  if (error)
    puts(tileErrorGetMessage(error));
  else if (result)
    printf("result %g\n", *result);
  tileErrorDestroy(error);
}

static void call(TileProgram *program, int32_t index, int32_t trips) {
  require(
      tileProgramSetInput(program, 1, &(TileTensor){TileI32, 0, NULL, &index}));
  require(
      tileProgramSetInput(program, 2, &(TileTensor){TileI32, 0, NULL, &trips}));
  show(tileProgramCall(program, false, NULL), NULL);
  float result;
  show(tileProgramGetResult(program, 0, TileF32, &result, sizeof result),
       &result);
}

int main(void) {
  static char text[4096];
  size_t size = fread(text, 1, sizeof text, stdin);
  TileCompileOptions options = tileGetDefaultCompileOptions();
  options.tiles = 2;
  options.maxTrips = -1;
  TileProgram *program = NULL;
  // CHECK: --max-trips must be from 1 to {{[0-9]+}}, not -1
  show(tileCompile(text, size, &options, &program, NULL), NULL);
  options.maxTrips = 5;
  require(tileCompile(text, size, &options, &program, NULL));
  const float table[] = {1, 2, 300, 0.5};
  require(tileProgramSetInput(
      program, 0, &(TileTensor){TileF32, 1, (int64_t[]){4}, table}));

  // CHECK-NEXT: result 2{{$}}
  call(program, 0, 0);
  // A call that fails leaves no results, not even those of the last.
  // CHECK-NEXT: model.mlir:9:{{[0-9]+}}: trips must not be negative
  // CHECK-NEXT: no call has computed the results
  // CHECK-NEXT: result 4{{$}}
  call(program, 0, -1);
  call(program, 0, 1);
  // CHECK-NEXT: model.mlir:12:{{.*}}index
  // CHECK-NEXT: no call has computed the results
  // CHECK-NEXT: result 16{{$}}
  call(program, 3, 0);
  call(program, 0, 2);
  // CHECK-NEXT: model.mlir:20:{{[0-9]+}}: F16 overflow
  // CHECK:      no call has computed the results
  // CHECK-NEXT: result 300{{$}}
  call(program, 1, 1);
  call(program, 1, 0);
  // CHECK-NEXT: model.mlir:15:{{.*}} 5 trips
  // CHECK-NEXT: no call has computed the results
  // CHECK-NEXT: result 0.0625{{$}}
  call(program, 2, 6);
  call(program, 2, 2);
  tileProgramDestroy(program);
  return 0;
}
