//===- LawModule.cpp - Parses a law within limits -------------------------===//

#include "LawModule.h"

#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Pipelines/OPH/OPHPipelines.h"
#include "tile/Support/Error.h"
#include "tile/Support/Failures.h"
#include "tile/Support/IR/TextScanner.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace mlir;
using namespace tile::universe;

// The shipped laws have about 10 KB and 160 ops, and nest 2 deep.
constexpr size_t maxBytes = 1 << 20;
constexpr size_t maxBytesWithAliases = 8 << 20;
constexpr size_t maxNesting = 32;
constexpr size_t maxOps = 4096;

namespace {

/// Measures text as if each alias were written out where it is used.
class ExpandedSize {
public:
  size_t get() const { return total; }

  /// `isOutermost` says that the token is in no brackets.
  void add(StringRef token, bool isOutermost) {
    if (token == "=" && isOutermost && isAlias(previous)) {
      defined = previous;
      sizes[defined] = 0;
    }
    previous = token;
    // No alias uses itself, so its definition is over by then.
    if (token == defined)
      defined = {};
    size_t size = token.size() + sizes.lookup(token);
    total += size;
    if (!defined.empty())
      sizes[defined] += size;
  }

private:
  static bool isAlias(StringRef token) {
    return token.starts_with("#") || token.starts_with("!");
  }

  DenseMap<StringRef, size_t> sizes;
  StringRef previous, defined;
  size_t total = 0;
};

} // namespace

/// MLIR recurses at each bracket and at each operator of an affine expression,
/// and its diagnostics write aliases out. This bounds all three before it sees
/// the text.
static llvm::Error checkText(StringRef text) {
  tile::TextScanner scanner(text);
  ExpandedSize size;
  for (StringRef token; !(token = scanner.takeToken()).empty();) {
    if (tile::TextScanner::isAffineKeyword(token))
      return tile::makeError("a law cannot hold an {0}", token);
    if (scanner.getDepth() > maxNesting)
      return tile::makeError("a law may nest {0} deep", maxNesting);
    size.add(token, scanner.getDepth() == 0);
    if (size.get() > maxBytesWithAliases)
      return tile::makeError(
          "a law may have {0} MiB once its aliases are written out",
          maxBytesWithAliases >> 20);
  }
  return llvm::Error::success();
}

static llvm::Error checkSource(llvm::MemoryBufferRef source) {
  if (source.getBufferSize() > maxBytes)
    return tile::makeError("a law may have {0} MiB", maxBytes >> 20);
  return isBytecode(source) ? llvm::Error::success()
                            : checkText(source.getBuffer());
}

static bool isPlainType(Type type) {
  return isa<IntegerType, IndexType, FloatType, tile::oph::SiteType>(type);
}

static bool isPlainAttribute(Attribute attribute) {
  if (auto list = dyn_cast<ArrayAttr>(attribute))
    return llvm::all_of(list, llvm::IsaPred<StringAttr>);
  if (auto type = dyn_cast<TypeAttr>(attribute))
    return isPlainType(type.getValue());
  if (auto typed = dyn_cast<TypedAttr>(attribute))
    return isPlainType(typed.getType()) || isa<NoneType>(typed.getType());
  return isa<UnitAttr, FlatSymbolRefAttr, DenseArrayAttr>(attribute) ||
         !isa<BuiltinDialect>(attribute.getDialect());
}

/// Bytecode shares attributes and types as aliases do. Those of a law have no
/// parts to share, so any other is refused before a verifier can print it.
static LogicalResult verifyIsPlain(Operation *op) {
  bool isPlain = llvm::all_of(op->getResultTypes(), isPlainType);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      isPlain &= llvm::all_of(block.getArgumentTypes(), isPlainType);
  for (NamedAttribute attribute : op->getAttrDictionary())
    isPlain &= isPlainAttribute(attribute.getValue());
  if (isPlain)
    return success();
  return op->emitOpError("has a type or an attribute that no law can use");
}

static LogicalResult verifyWithinLimits(ModuleOp law) {
  size_t ops = 0;
  WalkResult result =
      law.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (++ops > maxOps)
          return op->emitOpError("is past a law's limit of ")
                 << maxOps << " ops";
        return verifyIsPlain(op);
      });
  return failure(result.wasInterrupted() || failed(verify(law)));
}

static MLIRContext createContext() {
  tile::requireRoomForMlir();
  return MLIRContext(MLIRContext::Threading::DISABLED);
}

LawModule::LawModule(StringRef name, StringRef source)
    : context(createContext()) {
  if (llvm::Error error = checkSource({source, name})) {
    stream << name << ": " << error;
    llvm::consumeError(std::move(error));
    return;
  }
  DialectRegistry registry;
  oph::registerLawDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<oph::OPHDialect>();
  context.printOpOnDiagnostic(false);
  // A diagnostic would quote any file that a location in the law names.
  sources.setVirtualFileSystem(
      llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>());
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(source, name),
                             {});
  module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (module && failed(verifyWithinLimits(*module)))
    module = nullptr;
}

llvm::Error LawModule::getError() const {
  return makeError("the law cannot run:\n{0}", StringRef(messages).rtrim());
}
