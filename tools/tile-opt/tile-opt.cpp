//===- tile-opt.cpp - Runs passes on IR, as mlir-opt does -----------------===//

#include "tile/Pipelines/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  tile::registerUpstreamDialects(registry);
  tile::registerDialects(registry);
  mlir::registerAllPasses();
  tile::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Tilestack optimizer driver\n", registry));
}
