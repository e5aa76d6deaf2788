//===- Backend.cpp - Compiles outlined kernels, and keeps them ------------===//

#include "Backend.h"

#include "tile/CodeGen/KernelCompiler.h"
#include "tile/Conversion/MidToVector/MidToVector.h"
#include "tile/Conversion/VectorToWorker/VectorToWorker.h"
#include "tile/Dialect/Worker/IR/Assembler.h"
#include "tile/Dialect/Worker/Transforms/Legalize.h"
#include "tile/Dialect/Worker/Transforms/Passes.h"

using namespace mlir;
using namespace tile;

static void addKernelPasses(OpPassManager &passes) {
  passes.addPass(createConvertMidToVectorPass());
  passes.addPass(worker::createLegalizeArithmeticPass());
  passes.addPass(createConvertVectorToWorkerPass());
  passes.addPass(worker::createPipelineLoopsPass());
  passes.addPass(worker::createAllocateRegistersPass());
  passes.addPass(worker::createBundlePass());
}

void tile::buildKernelPipeline(OpPassManager &modulePasses) {
  addKernelPasses(modulePasses.nest<worker::KernelOp>());
}

std::unique_ptr<PassManager> Backend::takePasses() {
  std::unique_ptr<PassManager> passes;
  std::lock_guard lock(mutex);
  if (idlePasses.empty()) {
    passes = std::make_unique<PassManager>(
        context, worker::KernelOp::getOperationName());
    // The kernels that a program keeps are compiled again, and verified then.
    // Here the verifier would wait for the thread pool, and meanwhile take on
    // tasks that may need this very kernel.
    passes->enableVerifier(false);
    addKernelPasses(*passes);
  } else {
    passes = std::move(idlePasses.back());
    idlePasses.pop_back();
  }
  return passes;
}

const CompiledKernel *Backend::compile(worker::KernelOp source) {
  OwningOpRef<worker::KernelOp> owner(source), lowered(source.clone());
  std::unique_ptr<PassManager> passes = takePasses();
  FailureOr<CompiledKernel> compiled = failure();
  if (succeeded(passes->run(*lowered)))
    compiled = worker::assemble(*lowered);
  if (failed(compiled)) {
    anyFailed = true;
    emitError(source.getLoc(), "could not compile a kernel for ")
        << source.getLabel();
    return nullptr;
  }

  std::lock_guard lock(mutex);
  idlePasses.push_back(std::move(passes));
  const CompiledKernel *kernel = &kernels.emplace_back(std::move(*compiled));
  sources.try_emplace(kernel, std::move(owner));
  return kernel;
}

worker::KernelOp Backend::getSource(const CompiledKernel *kernel) const {
  std::lock_guard lock(mutex);
  return *sources.at(kernel);
}
