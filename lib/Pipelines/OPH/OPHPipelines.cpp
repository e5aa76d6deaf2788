//===- OPHPipelines.cpp - From a law to LLVM ------------------------------===//

#include "tile/Pipelines/OPH/OPHPipelines.h"

#include "tile/Conversion/OPHToLoops/OPHToLoops.h"
#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace tile;

constexpr unsigned defaultLevel = 5;

static void addCleanUp(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

void oph::buildOptimizePipeline(OpPassManager &passes,
                                const SpecializePassOptions &options,
                                bool hasCuts) {
  passes.addPass(createSpecializePass(options));
  passes.addPass(createFuseLayersPass());
  passes.addPass(createGuardPass());
  addCleanUp(passes);
  passes.addPass(createTabulatePass());
  addCleanUp(passes);
  if (hasCuts)
    passes.addPass(createJournalCutsPass());
  passes.addPass(createPackFieldsPass());
}

void oph::buildLowerPipeline(OpPassManager &passes, unsigned level) {
  passes.addPass(createConvertOPHToLoopsPass({level}));
  passes.addPass(createCSEPass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertVectorToLLVMPass());
  passes.addPass(createFinalizeMemRefToLLVMConversionPass());
  passes.addPass(createArithToLLVMConversionPass());
  ConvertFuncToLLVMPassOptions functions;
  functions.useBarePtrCallConv = true;
  passes.addPass(createConvertFuncToLLVMPass(functions));
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
}

void oph::registerLawDialects(DialectRegistry &registry) {
  registry.insert<OPHDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

namespace {

struct LowerOptions : PassPipelineOptions<LowerOptions> {
  Option<unsigned> level{*this, "level",
                         llvm::cl::desc("The level of the mesh"),
                         llvm::cl::init(defaultLevel)};
};

} // namespace

void oph::registerPassesAndPipelines() {
  registerOPHPasses();
  registerOPHToLoopsPasses();
  PassPipelineRegistration<>(
      "oph-optimize", "Fuses and packs a law for a run with default options",
      [](OpPassManager &passes) {
        buildOptimizePipeline(passes, {}, /*hasCuts=*/true);
      });
  PassPipelineRegistration<LowerOptions>(
      "oph-lower-to-llvm", "Lowers an optimized law to the LLVM dialect",
      [](OpPassManager &passes, const LowerOptions &options) {
        buildLowerPipeline(passes, options.level);
      });
}

void oph::registerLawToLLVMIRTranslation() {
  static llvm::cl::opt<unsigned> level(
      "oph-level", llvm::cl::desc("The level of the mesh for --oph-to-llvmir"),
      llvm::cl::init(defaultLevel));
  TranslateFromMLIRRegistration(
      "oph-to-llvmir", "Write the attempt loop of a universe law as LLVM IR",
      [](ModuleOp law, raw_ostream &output) {
        PassManager passes(law.getContext());
        buildOptimizePipeline(passes, {}, /*hasCuts=*/true);
        buildLowerPipeline(passes, level);
        if (failed(passes.run(law)))
          return failure();
        llvm::LLVMContext context;
        std::unique_ptr<llvm::Module> module =
            translateModuleToLLVMIR(law, context);
        if (module)
          output << *module;
        return success(module != nullptr);
      },
      registerLawDialects);
}
