//===- IRTargets.cpp - The targets that need MLIR -------------------------===//

#include "Fuzz.h"

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Dialect/Worker/IR/Assembler.h"
#include "tile/Pipelines/Compiler.h"
#include "tile/Registration/ModelContext.h"
#include "tile/Registration/Registration.h"
#include "tile/Support/Error.h"
#include "tile/Support/IR/Parser.h"
#include "tile/Target/ISA/AmpFlagsJson.h"
#include "tile/Target/ISA/Listing.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tile;
using namespace tile::fuzz;

namespace {
/// A fresh context, so that an input does alone what it did among others. It
/// has only the upstream dialects that ours are mixed with.
class Session {
public:
  Session() : context(MLIRContext::Threading::DISABLED) {
    DialectRegistry registry;
    registry
        .insert<arith::ArithDialect, func::FuncDialect, math::MathDialect>();
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { message = diagnostic.str(); });
  }

  OwningOpRef<ModuleOp> parse(StringRef source) {
    return parseModule(llvm::MemoryBuffer::getMemBufferCopy(source),
                       std::make_shared<llvm::SourceMgr>(), context);
  }
  llvm::Error getError() const { return makeError("{0}", message); }

  MLIRContext context;
  std::string message;
};
} // namespace

static std::string print(ModuleOp module, OpPrintingFlags flags = {}) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, flags.assumeVerified());
  return text;
}

llvm::Error fuzz::fuzzSyntax(StringRef input) {
  Session session;
  OwningOpRef<ModuleOp> module = session.parse(input);
  if (!module)
    return session.getError();

  std::string custom = print(*module), bytecode;
  llvm::raw_string_ostream os(bytecode);
  require(succeeded(writeBytecodeToFile(*module, os)), "it has no bytecode");
  for (const std::string &form :
       {custom, print(*module, OpPrintingFlags().printGenericOpForm()),
        bytecode}) {
    OwningOpRef<ModuleOp> again = session.parse(form);
    require(bool(again), "what was printed is refused: " + session.message);
    // A context renames a resource that it has already.
    require(print(*again) == custom || input.contains("dense_resource"),
            "printing and parsing changed it");
  }
  return llvm::Error::success();
}

static llvm::Error runModule(ModuleOp module, const Session &session) {
  FailureOr<Package> package = c600::translateToPackage(module);
  if (failed(package))
    return session.getError();
  return runPackage(std::move(*package));
}

/// Runs the pipeline on the first line of `input` on the whole of it.
static llvm::Expected<OwningOpRef<ModuleOp>> runPasses(StringRef input,
                                                       Session &session) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    registerCanonicalizerPass();
    registerPasses();
  });
  PassManager passes(&session.context);
  StringRef pipeline = input.split('\n').first;
  if (!pipeline.consume_front("// ") ||
      failed(parsePassPipeline(pipeline, passes, llvm::nulls())))
    return makeError("the first line is not a pipeline");
  OwningOpRef<ModuleOp> module = session.parse(input);
  if (!module)
    discardInput();
  if (!module || failed(passes.run(*module)))
    return session.getError();
  return module;
}

llvm::Error fuzz::fuzzPasses(StringRef input) {
  Session session;
  auto module = runPasses(input, session);
  if (!module || !(*module)->getOps<LLVM::LLVMFuncOp>().empty())
    return module.takeError();
  return runModule(**module, session);
}

llvm::Error fuzz::fuzzKernel(StringRef input) {
  Session session;
  auto module = runPasses(input, session);
  if (!module)
    return module.takeError();
  for (auto kernel : (*module)->getOps<worker::KernelOp>()) {
    FailureOr<CompiledKernel> compiled = worker::assemble(kernel);
    if (failed(compiled))
      return session.getError();
    ipu::getListing(compiled->code);
    for (uint32_t word : compiled->code) {
      std::string text = ipu::disassemble(word);
      auto again = llvm::expectedToOptional(ipu::parse(text));
      require(again && ipu::disassemble(*again) == text,
              "the assembler wrote no instruction: " + text);
    }
  }
  return llvm::Error::success();
}

llvm::Error fuzz::fuzzPackage(StringRef input) {
  llvm::Expected<Package> package = readFoldedPackage(input);
  if (!package)
    return package.takeError();
  Session session;
  OwningOpRef<ModuleOp> module =
      c600::translateFromPackage(*package, UnknownLoc::get(&session.context));
  if (module && succeeded(verify(*module)))
    print(*module);
  return runPackage(std::move(*package));
}

/// Compiles the fixtures' model, for as many tiles as the seeds are.
static llvm::Error compileFixture(CompileOptions &options) {
  constexpr int kTiles = 4;
  static ModelContext shared;
  static OwningOpRef<ModuleOp> model =
      parseSourceFile<ModuleOp>(getFixture("model.mlir"), &shared.get());
  require(bool(model), "the fixtures have no model");

  std::string message;
  ScopedDiagnosticHandler handler(&shared.get(), [&](Diagnostic &diagnostic) {
    message = diagnostic.str();
  });
  options.plan.planner.tiles = kTiles;
  OwningOpRef<ModuleOp> module = model->clone();
  if (failed(compile(*module, options)))
    return makeError("{0}", message);

  // No choice in these files may lead to a program that breaks a rule.
  FailureOr<Package> package = c600::translateToPackage(*module);
  require(succeeded(package), message);
  message = toString(runPackage(std::move(*package)));
  require(message.empty(), message);
  return llvm::Error::success();
}

llvm::Error fuzz::fuzzPlan(StringRef input) {
  CompileOptions options;
  if (llvm::Error error = readSavedPlan(writeScratch("plan.json", input))
                              .moveInto(options.savedPlan))
    return error;
  return compileFixture(options);
}

llvm::Error fuzz::fuzzMapping(StringRef input) {
  auto mapping = readTileMapping(writeScratch("mapping.json", input));
  if (!mapping)
    return mapping.takeError();
  CompileOptions options;
  options.plan.exchange.mapping.assign(mapping->begin(), mapping->end());
  return compileFixture(options);
}

llvm::Error fuzz::fuzzAmpFlags(StringRef input) {
  CompileOptions options;
  if (llvm::Error error = parseAmpFlags(input).moveInto(options.ampFlags))
    return error;
  return compileFixture(options);
}
