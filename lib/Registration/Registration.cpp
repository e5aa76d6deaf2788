//===- Registration.cpp - Makes Tilestack known to an MLIR tool -----------===//

#include "tile/Registration/Registration.h"

#include "tile/Conversion/ExchangeToC600/ExchangeToC600.h"
#include "tile/Conversion/LinalgToMid/LinalgToMid.h"
#include "tile/Conversion/MidToExchange/MidToExchange.h"
#include "tile/Conversion/MidToVector/MidToVector.h"
#include "tile/Conversion/VectorToWorker/VectorToWorker.h"
#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/C600/Transforms/Passes.h"
#include "tile/Dialect/Exchange/IR/ExchangeAttributes.h"
#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Dialect/Mid/Transforms/Assertions.h"
#include "tile/Dialect/Mid/Transforms/Batching.h"
#include "tile/Dialect/Mid/Transforms/Calibration.h"
#include "tile/Dialect/Mid/Transforms/FlatPasses.h"
#include "tile/Dialect/Mid/Transforms/FusionPasses.h"
#include "tile/Dialect/Mid/Transforms/ModelPasses.h"
#include "tile/Dialect/Mid/Transforms/Narrowing.h"
#include "tile/Dialect/Mid/Transforms/Ordering.h"
#include "tile/Dialect/Mid/Transforms/Partition.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Dialect/Mid/Transforms/Promotion.h"
#include "tile/Dialect/Mid/Transforms/Raise.h"
#include "tile/Dialect/Mid/Transforms/RecipePasses.h"
#include "tile/Dialect/Mid/Transforms/StatePasses.h"
#include "tile/Dialect/Mid/Transforms/Windows.h"
#include "tile/Dialect/Worker/Transforms/Legalize.h"
#include "tile/Dialect/Worker/Transforms/Passes.h"
#include "tile/Frontend/Passes.h"
#include "tile/Pipelines/CompilePipeline.h"
#include "tile/Pipelines/OPH/OPHPipelines.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

void tile::registerUpstreamDialects(mlir::DialectRegistry &registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
}

void tile::registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<mid::MidDialect>();
  registry.insert<exchange::ExchangeDialect>();
  registry.insert<worker::WorkerDialect>();
  registry.insert<c600::C600Dialect>();
  mid::registerPlanningModels(registry);
  oph::registerLawDialects(registry);
}

void tile::registerPasses() {
  c600::registerC600Passes();
  registerExchangeToC600Passes();
  frontend::registerFrontendPasses();
  registerLinalgToMidPasses();
  mid::registerAssertionsPasses();
  mid::registerCalibrationPasses();
  mid::registerMidBatchingPasses();
  mid::registerMidFlatPasses();
  mid::registerMidFusionPasses();
  mid::registerMidModelPasses();
  mid::registerMidRecipePasses();
  mid::registerMidStatePasses();
  mid::registerOrderingPasses();
  exchange::registerExchangePasses();
  mid::registerNarrowingPasses();
  mid::registerPartitionPasses();
  mid::registerPlanningPasses();
  mid::registerPromotionPasses();
  mid::registerRaisePasses();
  mid::registerWindowsPasses();
  registerMidToExchangePasses();
  registerMidToVectorPasses();
  worker::registerLegalizePasses();
  registerVectorToWorkerPasses();
  worker::registerWorkerPasses();
  registerCompilePipeline();
  oph::registerPassesAndPipelines();
}
