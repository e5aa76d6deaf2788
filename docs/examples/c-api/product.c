// Compiles a matrix product, saves and loads it, calls it and profiles it. Then
// runs a small universe. It writes its files to the current directory.

#include <tile-c/Compiler.h>
#include <tile-c/Universe.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char model[] =
    "func.func @product(%x: tensor<2x3xf32>, %w: tensor<3x2xf32>)"
    "    -> tensor<2x2xf32> {"
    "  %zero = arith.constant dense<0.0> : tensor<2x2xf32>"
    "  %y = linalg.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x2xf32>)"
    "      outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>"
    "  return %y : tensor<2x2xf32>"
    "}";

static void check(TileError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", tileErrorGetMessage(error));
  tileErrorDestroy(error);
  exit(1);
}

static void compile(const char *path) {
  TileCompileOptions options = tileGetDefaultCompileOptions();
  options.precision = TilePrecisionF16;
  options.parameters = "1";
  options.tiles = 4;
  TileProgram *program = NULL;
  check(tileCompile(model, strlen(model), &options, &program, NULL));
  check(tileProgramSave(program, path));
  tileProgramDestroy(program);
}

static void run(const char *path) {
  TileProgram *program = NULL;
  check(tileProgramLoad(path, &program));

  const float x[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const float w[3][2] = {{1, -1}, {2, 0}, {3, 1}};
  check(tileProgramSetInput(program, 0,
                            &(TileTensor){TileF32, 2, (int64_t[]){2, 3}, x}));
  check(tileProgramSetInput(program, 1,
                            &(TileTensor){TileF32, 2, (int64_t[]){3, 2}, w}));
  char *report = NULL;
  check(tileProgramCall(program, /*timingOnly=*/false, &report));
  float y[2][2];
  check(tileProgramGetResult(program, 0, TileF32, y, sizeof y));
  printf("%g %g\n%g %g\n%s\n", y[0][0], y[0][1], y[1][0], y[1][1], report);
  tileStringDestroy(report);

  check(tileProgramProfile(program, "product.html", NULL, NULL));
  tileProgramDestroy(program);
}

int main(void) {
  compile("product.ipuexe");
  run("product.ipuexe");

  TileUniverseRequest request = {.options = "{\"level\": 2, \"sweeps\": 10}",
                                 .out = "universe"};
  check(tileUniverseRun(&request, NULL));
  check(tileUniverseVerify("universe"));
  puts("The universe is sound.");
  return 0;
}
