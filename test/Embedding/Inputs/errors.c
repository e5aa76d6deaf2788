#include <tile-c/Compiler.h>
#include <tile-c/Universe.h>

#include <stdio.h>
#include <string.h>

static const char model[] =
    "func.func @add(%x: tensor<2xi32>) -> tensor<2xi32> {\n"
    "  %c = arith.constant dense_resource<offsets> : tensor<2xi32>\n"
    "  %y = arith.addi %x, %c : tensor<2xi32>\n"
    "  return %y : tensor<2xi32>\n"
    "}\n";
static const int64_t two[] = {2};

static void show(TileError *error) {
  puts(error ? tileErrorGetMessage(error) : "success");
  tileErrorDestroy(error);
}

static TileProgram *compile(const char *text, TileCompileOptions options) {
  TileProgram *program = NULL;
  options.tiles = 2;
  show(tileCompile(text, strlen(text), &options, &program, NULL));
  return program;
}

static TileProgram *checkCompiler(void) {
  TileCompileOptions options = tileGetDefaultCompileOptions();
  options.sourceName = "bad.mlir";
  // CHECK: bad.mlir:1:1: error: custom op 'nonsense' is unknown
  compile("nonsense", options);

  options.precision = (TilePrecision)7;
  // CHECK: 7 is not a precision
  compile(model, options);
  options.precision = TilePrecisionFp8Calibrated;
  // CHECK-NEXT: error: {{.*}}sample
  compile(model, options);

  options = tileGetDefaultCompileOptions();
  options.autotuneSeconds = -1;
  // CHECK: --autotune must be from 0 to 1000000, not -1
  compile(model, options);
  options.autotuneSeconds = 1;
  options.plan = "absent.json";
  // CHECK-NEXT: absent.json{{.*}}No such file
  compile(model, options);

  const int8_t offsets[] = {10, -20};
  TileConstant constant = {"offsets", {TileI8, 0, NULL, offsets}};
  options = tileGetDefaultCompileOptions();
  options.constants = &constant;
  options.numConstants = 1;
  // CHECK-NEXT: 'offsets': the model takes i32[2], but was given i8[]
  compile(model, options);
  constant.value = (TileTensor){TileI8, 1, two, offsets};
  // CHECK-NEXT: success
  return compile(model, options);
}

static void checkProgram(TileProgram *program) {
  // The constant is part of the package, and so no input.
  // CHECK-NEXT: 1 input, 1 result
  printf("%zu input, %zu result\n", tileProgramGetNumInputs(program),
         tileProgramGetNumResults(program));
  // CHECK-NEXT: 0 entry points, no name
  printf("%zu entry points, %s name\n", tileProgramGetNumEntries(program),
         tileProgramGetEntryName(program, 0) ? "a" : "no");
  // CHECK-NEXT: the model was compiled with only one entry point
  show(tileProgramSelectEntry(program, "add"));
  TileTensorInfo info;
  // CHECK-NEXT: index 1 is out of range: there are 1
  show(tileProgramDescribeResult(program, 1, &info));
  // CHECK-NEXT: 'arg0' has not been set
  show(tileProgramCall(program, false, NULL));
  int64_t y[2];
  // CHECK-NEXT: no call has computed the results
  show(tileProgramGetResult(program, 0, TileI64, y, sizeof y));

  const uint8_t x[] = {200, 1};
  // CHECK-NEXT: 99 is not an element type
  show(tileProgramSetInput(program, 0,
                           &(TileTensor){(TileElementType)99, 1, two, x}));
  // CHECK-NEXT: no tensor can be ui8[-2]
  show(tileProgramSetInput(program, 0,
                           &(TileTensor){TileU8, 1, (int64_t[]){-2}, x}));
  // CHECK-NEXT: success
  show(tileProgramSetInput(program, 0, &(TileTensor){TileU8, 1, two, x}));
  // CHECK-NEXT: success
  show(tileProgramCall(program, false, NULL));
  // CHECK-NEXT: i32[2] takes 8 bytes, not 16
  show(tileProgramGetResult(program, 0, TileI32, y, sizeof y));
  // CHECK-NEXT: success
  show(tileProgramGetResult(program, 0, TileI64, y, sizeof y));
  // CHECK-NEXT: 210 -19
  printf("%d %d\n", (int)y[0], (int)y[1]);

  // CHECK-NEXT: missing/add.ipuexe{{.*}}No such file
  show(tileProgramSave(program, "missing/add.ipuexe"));
  // CHECK-NEXT: missing/add.ipuexe{{.*}}No such file
  show(tileCheckOutputPath("missing/add.ipuexe"));
  // CHECK-NEXT: success
  show(tileCheckOutputPath("add.ipuexe"));
  // CHECK-NEXT: .html
  show(tileProgramProfile(program, "profile.txt", NULL, NULL));
  tileProgramDestroy(program);
  // CHECK-NEXT: missing.ipuexe{{.*}}No such file
  show(tileProgramLoad("missing.ipuexe", &program));
}

static void checkUniverse(void) {
  TileUniverseRequest request = {.options = "[]", .out = "stopped"};
  // CHECK-NEXT: the options must be a JSON object
  show(tileUniverseRun(&request, NULL));

  TileStop *stop = tileStopCreate();
  tileStopRequest(stop);
  request.options = "{\"level\": 1, \"sweeps\": 5}";
  request.stop = stop;
  char *result = NULL;
  // CHECK-NEXT: success
  show(tileUniverseRun(&request, &result));
  // CHECK-NEXT: "finished":false
  puts(result);
  tileStringDestroy(result);
  tileStopDestroy(stop);

  // CHECK-NEXT: success
  show(tileUniverseRun(&(TileUniverseRequest){.resume = "stopped"}, &result));
  // CHECK-NEXT: "finished":true,"sweeps":5
  puts(result);
  tileStringDestroy(result);
}

static void checkBatches(void) {
  TileStop *stop = tileStopCreate();
  tileStopRequest(stop);
  TileUniverseRequest request = {
      .options = "{\"level\": 0, \"backgrounds\": [\"1/2\"], \"charges\": [1], "
                 "\"separations\": [1, 2], \"sweeps\": 5}",
      .out = "matrix",
      .stop = stop};
  char *result = NULL;
  // CHECK-NEXT: success
  show(tileUniverseRunDipoles(&request, &result));
  // CHECK-NEXT: "finished":false,"runs":0
  puts(result);
  tileStringDestroy(result);
  tileStopDestroy(stop);

  request = (TileUniverseRequest){.resume = "matrix"};
  // CHECK-NEXT: matrix holds no ensemble to resume
  show(tileUniverseRunEnsemble(&request, NULL));
  // CHECK-NEXT: success
  show(tileUniverseRunDipoles(&request, &result));
  // CHECK-NEXT: "finished":true,"runs":3
  puts(result);
  tileStringDestroy(result);
}

int main(void) {
  checkProgram(checkCompiler());
  checkUniverse();
  checkBatches();
  return 0;
}
