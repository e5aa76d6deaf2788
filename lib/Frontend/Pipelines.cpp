//===- Pipelines.cpp - The order of the frontend's passes -----------------===//

#include "tile/Frontend/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tile;

void frontend::buildTranslationPipeline(OpPassManager &passes) {
  passes.addPass(createSpellOutConversionsPass());
  passes.addPass(createLowerStablehloPass());
  passes.addPass(createRefineShapesPass());
  passes.addPass(createLowerAttentionPass());
  passes.addPass(createDecomposeAggregatesPass());
  passes.addPass(createEraseSignednessPass());
  passes.addPass(createSplitComplexPass());
}

void frontend::buildFrontendPipeline(OpPassManager &passes,
                                     const UnrollLoopsPassOptions &loops) {
  // Any later pass may fold.
  passes.addPass(createAssertIndicesPass({.onlyFoldable = true}));
  passes.addPass(createLowerTosaPass());
  buildTranslationPipeline(passes);
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createUnrollLoopsPass(loops));
  passes.addPass(createAssertIndicesPass());
  passes.addPass(createFlattenBranchesPass());
  // Sizes may have depended on a counter, or come out of a branch.
  passes.addPass(createRefineShapesPass());
  passes.addPass(createDropEmptyTensorsPass());
  passes.addPass(createJoinInsertionsPass());
  passes.addPass(createCanonicalizerPass());
  // Canonicalization would undo the forms that this gives.
  passes.addPass(createShapeLoopsPass());
  passes.addPass(createExpandMathPass());
}
