//===- CompiledLaw.cpp - Compiles a law for this machine ------------------===//

#include "Audit.h"
#include "Contract.h"
#include "LawModule.h"
#include "tile/Conversion/OPHToLoops/OPHToLoops.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"
#include "tile/Pipelines/OPH/OPHPipelines.h"
#include "tile/Support/IR/Jit.h"
#include "tile/Universe/Law.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Process.h"

#include <link.h>
#include <sys/mman.h>

using namespace mlir;
using namespace tile::universe;

static tile::oph::SpecializePassOptions
getSpecialization(const LawSettings &settings) {
  const LawOutputs &outputs = settings.outputs;
  tile::oph::SpecializePassOptions options;
  options.kappa = settings.kappa;
  options.cost.assign(settings.costTable.begin(), settings.costTable.end());
  options.hasRegister = settings.hasRegister;
  std::pair<StringRef, bool> reports[] = {
      {TwistRow::kName, outputs.twists},
      {ReleaseRow::kName, outputs.releases},
      {TapeRow::kName, outputs.tapes},
      {RecordRow::kName, outputs.records},
      {kCurrentEventsField, outputs.series},
      {kDescentEventsField, outputs.series}};
  for (auto [name, isRead] : reports)
    if (!isRead)
      options.unused.push_back(name.str());
  return options;
}

/// Compiling touches about 80 MB of LLVM's and MLIR's code, more than a run of
/// level 5 holds in data. The pages are read-only, so they can leave the
/// process, and come back from their files if they are needed again.
static void releaseCompilerPages() {
  auto release = [](dl_phdr_info *library, size_t, void *) {
    StringRef name = library->dlpi_name;
    if (!name.contains("libLLVM") && !name.contains("libMLIR"))
      return 0;
    uintptr_t page = llvm::sys::Process::getPageSizeEstimate();
    for (const auto &segment :
         ArrayRef(library->dlpi_phdr, library->dlpi_phnum)) {
      uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      uintptr_t first = llvm::alignTo(start, page);
      uintptr_t end = llvm::alignDown(start + segment.p_filesz, page);
      if (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W) && first < end)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives integers.
        madvise(reinterpret_cast<void *>(first), end - first, MADV_DONTNEED);
    }
    return 0;
  };
  dl_iterate_phdr(release, nullptr);
}

llvm::Expected<CompiledLaw> CompiledLaw::compile(const Law &law,
                                                 const Config &config,
                                                 const LawOutputs &outputs) {
  return compile({law.getName().str(),
                  law.getText().str(),
                  {config.getSizes().level, config.kappa, config.costTable,
                   config.hasRegister, outputs, !law.isForDipoles()}});
}

llvm::Expected<CompiledLaw> CompiledLaw::compile(LawRecipe recipe) {
  llvm::scope_exit release([] { releaseCompilerPages(); });
  const LawSettings &settings = recipe.settings;
  LawModule parsed(recipe.name, recipe.text);
  ModuleOp module = parsed.get();
  PassManager fuse(module.getContext()), optimize(module.getContext()),
      lower(module.getContext());
  fuse.addPass(oph::createFuseLayersPass());
  oph::buildOptimizePipeline(optimize, getSpecialization(settings),
                             settings.outputs.cuts);
  oph::buildLowerPipeline(lower, settings.level);

  if (failed(fuse.run(module)))
    return parsed.getError();
  oph::LayerOp layer = *module.getOps<oph::LayerOp>().begin();
  std::string loadWrite = locateLoadWrite(layer);
  // The audit sees the events that this run then leaves out.
  if (settings.isAudited)
    audit(layer, settings.outputs);
  if (failed(optimize.run(module)))
    return parsed.getError();
  auto interface = oph::getLoopInterface(module, Sizes(settings.level));
  if (failed(interface) || failed(lower.run(module)))
    return parsed.getError();

  auto engine = tile::compileToNative(module);
  if (!engine)
    return engine.takeError();
  llvm::Expected<void *> loop = (*engine)->lookup(oph::kLoopName);
  if (!loop)
    return loop.takeError();
  return CompiledLaw{
      std::move(recipe), std::move(loadWrite), std::move(*interface),
      reinterpret_cast<oph::LoopFunction>(*loop), std::move(*engine)};
}
