//===- tile-translate.cpp - Converts between IR and other formats ---------===//

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Pipelines/OPHPipelines.h"

#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"

int main(int argc, char **argv) {
  tile::c600::registerTranslations();
  tile::oph::registerLawToLLVMIRTranslation();
  return mlir::failed(
      mlir::mlirTranslateMain(argc, argv, "Tilestack translation driver\n"));
}
