//===- Pipelines.cpp - The order of the frontend's passes -----------------===//

#include "tile/Frontend/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tile;

void frontend::buildTranslationPipeline(OpPassManager &passes) {
  passes.addPass(createDecomposeAggregatesPass());
  passes.addPass(createEraseSignednessPass());
  passes.addPass(createSplitComplexPass());
}

void frontend::buildFrontendPipeline(OpPassManager &passes) {
  passes.addPass(createLowerTosaPass());
  buildTranslationPipeline(passes);
  // Besides removing dead ops, this makes shapes static where they can be.
  passes.addPass(createCanonicalizerPass());
}
