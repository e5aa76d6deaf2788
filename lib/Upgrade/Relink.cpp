//===- Relink.cpp - Gives an old package its machine code -----------------===//

#include "Relink.h"

#include "CallTranslator.h"
#include "LiftProgram.h"

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/C600/Transforms/Passes.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Support/Error.h"
#include "tile/Support/Parallel.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;
using namespace tile::upgrade;

/// What the calls of the host are derived from.
static Package getBindings(const Package &package) {
  Package bindings{.inputs = package.inputs,
                   .outputs = package.outputs,
                   .weights = package.weights};
  for (Binding &binding : bindings.weights)
    binding.data = {};
  return bindings;
}

namespace {
/// Builds the module that convert-exchange-to-c600 and c600-encode would have.
class ModuleBuilder {
public:
  ModuleBuilder(MLIRContext *context, const KernelTable &kernels,
                const Package &package)
      : compiler(context), translator(kernels, compiler, context),
        builder(UnknownLoc::get(context), context),
        module(translateFromPackage(getBindings(package), builder.getLoc())) {
    builder.setInsertionPointToEnd(module->getBody());
    // The package keeps its debug data, so these only have to exist.
    for (size_t step : llvm::seq(package.debug.steps.size()))
      StepOp::create(builder, step, StepInfo());
  }

  llvm::Error addTile(const TileImage &image);
  FailureOr<Package> link();

private:
  FlatSymbolRefAttr getKernel(const CompiledKernel *kernel);
  FlatSymbolRefAttr getPhase(size_t number);

  KernelCompiler compiler;
  CallTranslator translator;
  ImplicitLocOpBuilder builder;
  OwningOpRef<ModuleOp> module;
  DenseMap<const CompiledKernel *, FlatSymbolRefAttr> kernels;
  SmallVector<FlatSymbolRefAttr> phases;
};
} // namespace

FlatSymbolRefAttr ModuleBuilder::getKernel(const CompiledKernel *kernel) {
  FlatSymbolRefAttr &symbol = kernels[kernel];
  if (!symbol) {
    worker::KernelOp copy = compiler.getSource(kernel).clone();
    copy.setName(kernel->label + "_" + std::to_string(kernels.size() - 1));
    builder.insert(copy);
    symbol = FlatSymbolRefAttr::get(copy.getSymNameAttr());
  }
  return symbol;
}

FlatSymbolRefAttr ModuleBuilder::getPhase(size_t number) {
  while (phases.size() <= number)
    phases.push_back(FlatSymbolRefAttr::get(
        PhaseOp::create(builder, phases.size(), PhaseInfo()).getSymNameAttr()));
  return phases[number];
}

llvm::Error ModuleBuilder::addTile(const TileImage &image) {
  llvm::Expected<LiftedProgram> lifted = liftProgram(image);
  if (!lifted)
    return lifted.takeError();
  auto tile = TileOp::create(builder, image.physicalTile, kEntryPoint);
  auto inTile = ImplicitLocOpBuilder::atBlockEnd(tile.getLoc(), tile.getBody());
  TileMemory memory(image);
  llvm::MapVector<Attribute, uint32_t> symbols;
  std::vector<Command> commands;
  auto add = [&](FlatSymbolRefAttr symbol, Command command) {
    command.symbol = symbols.try_emplace(symbol, symbols.size()).first->second;
    commands.push_back(std::move(command));
  };
  auto addCall = [&](const CompiledKernel *kernel, Command call) {
    add(getKernel(kernel), std::move(call));
  };

  const Command *repeat = nullptr;
  for (const Command &command : lifted->commands) {
    if (command.kind == Command::Kind::Call) {
      if (llvm::Error error =
              translator.translate(command, repeat, memory, addCall))
        return error;
    } else if (command.kind == Command::Kind::Exchange) {
      add(getPhase(command.symbol), command);
      if (Words &row = lifted->rows[command.symbol]; !row.empty())
        EncodedRowOp::create(inTile, getPhase(command.symbol), std::move(row));
    } else {
      repeat = command.kind == Command::Kind::Repeat ? &command : nullptr;
      commands.push_back(command);
    }
  }
  for (llvm::AddressRange range : memory.getAllData())
    SegmentOp::create(inTile, SegmentUse::Data, range.start(), range.size(),
                      Shared<Words>());
  ProgramOp::create(inTile,
                    inTile.getArrayAttr(llvm::to_vector(symbols.keys())),
                    std::move(commands));
  return llvm::Error::success();
}

FailureOr<Package> ModuleBuilder::link() {
  PassManager passes(builder.getContext());
  passes.enableVerifier(false);
  buildKernelPipeline(passes);
  passes.addPass(createPlanHostPass());
  passes.addPass(createLinkPass());
  if (failed(compiler.getStatus()) || failed(verify(*module)) ||
      failed(passes.run(*module)))
    return failure();
  return translateToPackage(*module);
}

llvm::Error upgrade::relink(Package &package, const KernelTable &kernels) {
  DialectRegistry registry;
  registry.insert<C600Dialect, memref::MemRefDialect>();
  KernelCompiler::getDependentDialects(registry);
  auto pool = createThreadPool();
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.setThreadPool(*pool);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  std::string problem;
  context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    if (problem.empty() &&
        diagnostic.getSeverity() == DiagnosticSeverity::Error)
      problem = diagnostic.str();
  });

  // Every call now has a step.
  if (package.debug.steps.empty())
    package.debug.steps.emplace_back();
  ModuleBuilder builder(&context, kernels, package);
  for (const TileImage &image : package.tiles)
    if (llvm::Error error = builder.addTile(image))
      return addContext(std::move(error),
                        "tile " + Twine(toLogical(image.physicalTile)));
  FailureOr<Package> linked = builder.link();
  if (failed(linked))
    return makeError("{0}", problem);
  package.tiles = std::move(linked->tiles);
  package.idleImage = std::move(linked->idleImage);
  package.hostExchange = std::move(linked->hostExchange);
  package.debug.routines = std::move(linked->debug.routines);
  return package.verify();
}
