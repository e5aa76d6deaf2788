//===- Parser.cpp - MLIR text and bytecode, as users save them ------------===//

#include "tile/Support/IR/Parser.h"

#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/IR/TextScanner.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/Encoding.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Config/llvm-config.h"

using namespace mlir;
using namespace tile;

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

/// Of brackets, regions, attributes, types and locations alike.
constexpr size_t kDeepestNesting = 1000;
/// An affine expression nests one deeper with each operator.
constexpr size_t kMostAffineBytes = 4096;
/// Aliases that each use the last one twice would soon fill any memory.
constexpr uint64_t kMostAttributeParts = 1 << 24;

//===----------------------------------------------------------------------===//
// Before parsing
//===----------------------------------------------------------------------===//

static llvm::Error checkNesting(StringRef text) {
  TextScanner scanner(text);
  // Where the affine map or set that is open began, and at which depth.
  std::optional<size_t> affineStart;
  size_t affineDepth = 0;
  for (StringRef token; !(token = scanner.takeToken()).empty();) {
    if (scanner.getDepth() > kDeepestNesting)
      return makeError("line {0}: brackets nest more than {1} deep",
                       scanner.countLines(), kDeepestNesting);
    if (affineStart && scanner.getDepth() <= affineDepth)
      affineStart.reset();
    if (affineStart && scanner.getPosition() - *affineStart > kMostAffineBytes)
      return makeError(
          "line {0}: an affine map or set is longer than {1} bytes",
          scanner.countLines(), kMostAffineBytes);
    if (!affineStart && TextScanner::isAffineKeyword(token)) {
      affineStart = scanner.getPosition();
      affineDepth = scanner.getDepth();
    }
  }
  return llvm::Error::success();
}

/// Bytecode is read in place, and its constants may ask for any alignment.
static Buffer alignToPage(Buffer file) {
  constexpr llvm::Align kPage = llvm::Align::Constant<4096>();
  if (isAddrAligned(kPage, file->getBufferStart()))
    return file;
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      file->getBufferSize(), file->getBufferIdentifier(), kPage);
  if (!copy)
    llvm::report_bad_alloc_error("cannot copy the bytecode");
  llvm::copy(file->getBuffer(), copy->getBufferStart());
  return copy;
}

std::string tile::explainNewerBytecode(llvm::MemoryBufferRef file) {
  // After four bytes of magic come the format's version, which is one byte of
  // 2v + 1 while it is small, and the producer, such as "MLIR23.0.0git".
  StringRef header = file.getBuffer().substr(4, 64);
  if (!isBytecode(file) || header.empty())
    return {};
  bool isNewer = uint8_t(header.front()) / 2U > bytecode::kVersion;
  // Ops change their encoding even while the format keeps its version.
  StringRef producer = header.drop_front();
  if (unsigned major = 0;
      producer.consume_front("MLIR") && !producer.consumeInteger(10, major))
    isNewer |= major > LLVM_VERSION_MAJOR;
  if (!isNewer)
    return {};
  return llvm::formatv("this bytecode is from an MLIR newer than {0}, and may "
                       "not be readable here; export the model as text",
                       LLVM_VERSION_MAJOR);
}

/// ONNX has no magic number, but begins with its version: the tag of field 1 of
/// a protocol buffer, a number and the next tag. A package may begin with the
/// same byte, but its count of segments then goes on with zeros.
static bool isOnnx(const llvm::MemoryBuffer &file) {
  StringRef start = file.getBuffer().take_front(3);
  return start.starts_with("\b") && !start.contains('\0');
}

static llvm::Expected<Buffer> prepareSource(Buffer file) {
  if (isBytecode(*file))
    return alignToPage(std::move(file));
  StringRef text = file->getBuffer(), name = file->getBufferIdentifier();
  if (isOnnx(*file))
    return llvm::createStringError(
        "this looks like an ONNX model, which only Python reads: install "
        "Tilestack's extra 'onnx', and call tilestack.compile(pathlib.Path("
        "FILE), *example_inputs).save(\"model.ipuexe\")");
  // A package, on its way to tile-translate.
  if (text.take_front(sizeof(uint32_t)).contains('\0'))
    return file;
  if (llvm::Error error = checkNesting(text))
    return error;
  if (text.consume_front("\xEF\xBB\xBF"))
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return file;
}

llvm::Expected<Buffer> tile::readSource(StringRef path) {
  llvm::Expected<Buffer> file = readFile(path);
  if (!file)
    return file.takeError();
  file = prepareSource(std::move(*file));
  if (!file)
    return addContext(file.takeError(), path);
  return file;
}

//===----------------------------------------------------------------------===//
// After parsing
//===----------------------------------------------------------------------===//

namespace {

/// Finds what nests through aliases or in bytecode, and so without brackets.
class NestingChecker {
public:
  /// Returns what is wrong with `op` or the ops in it, or nothing.
  std::string check(Operation *op, size_t depth = 0) {
    if (depth > kDeepestNesting)
      return llvm::formatv("regions nest more than {0} deep", kDeepestNesting);
    Extent extent;
    add(extent, Attribute(op->getLoc()));
    add(extent, Attribute(op->getAttrDictionary()));
    for (Type type : op->getResultTypes())
      add(extent, type);
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        for (BlockArgument argument : block.getArguments()) {
          add(extent, argument.getType());
          add(extent, Attribute(argument.getLoc()));
        }
        for (Operation &nested : block)
          if (std::string problem = check(&nested, depth + 1); !problem.empty())
            return problem;
      }
    if (extent.depth > kDeepestNesting)
      return llvm::formatv("an attribute, type or location of '{0}' nests more "
                           "than {1} deep",
                           op->getName(), kDeepestNesting);
    if (extent.parts > kMostAttributeParts)
      return llvm::formatv("the attributes, types and locations of '{0}' have "
                           "more than {1} parts",
                           op->getName(), kMostAttributeParts);
    return {};
  }

private:
  struct Extent {
    size_t depth = 0;
    uint64_t parts = 1;
  };

  template <typename Element>
  void add(Extent &whole, Element element, size_t level = 0) {
    auto known = extents.find(element.getAsOpaquePointer());
    Extent extent;
    if (known != extents.end()) {
      extent = known->second;
    } else if (level <= kDeepestNesting) {
      auto visit = [&](auto part) { add(extent, part, level + 1); };
      element.walkImmediateSubElements(visit, visit);
      extents[element.getAsOpaquePointer()] = extent;
    }
    whole.depth = std::max(whole.depth, extent.depth + 1);
    whole.parts = llvm::SaturatingAdd(whole.parts, extent.parts);
  }

  DenseMap<const void *, Extent> extents;
};

} // namespace

OwningOpRef<ModuleOp>
tile::parseModule(Buffer file, const std::shared_ptr<llvm::SourceMgr> &sources,
                  MLIRContext &context) {
  Location whole = FileLineColLoc::get(&context, file->getBufferIdentifier(),
                                       /*line=*/0, /*column=*/0);
  auto refuse = [&](StringRef problem) {
    emitError(whole, problem);
    return nullptr;
  };
  if (llvm::Error error = prepareSource(std::move(file)).moveInto(file))
    return refuse(toString(std::move(error)));
  std::string advice = explainNewerBytecode(*file);
  sources->AddNewSourceBuffer(std::move(file), llvm::SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (module) {
    if (std::string problem = NestingChecker().check(*module); !problem.empty())
      return refuse(problem);
    if (succeeded(verify(*module)))
      return module;
  }
  return advice.empty() ? nullptr : refuse(advice);
}

/// The line of a constant may hold megabytes.
static void printBriefly(const llvm::SMDiagnostic &message, void *stream) {
  constexpr size_t kLongestQuote = 1000;

  auto &os = *static_cast<raw_ostream *>(stream);
  if (message.getLineContents().size() <= kLongestQuote)
    return message.print(/*ProgName=*/nullptr, os);
  std::string place =
      llvm::formatv("{0}:{1}:{2}", message.getFilename(), message.getLineNo(),
                    message.getColumnNo() + 1);
  llvm::SMDiagnostic(place, message.getKind(), message.getMessage())
      .print(/*ProgName=*/nullptr, os);
}

DiagnosticPrinter::DiagnosticPrinter(llvm::SourceMgr &sources,
                                     MLIRContext &context, raw_ostream &stream)
    : SourceMgrDiagnosticHandler(sources, &context, stream) {
  sources.setDiagHandler(printBriefly, &stream);
  setHandler([this](Diagnostic &diagnostic) {
    auto place = dyn_cast<FileLineColLoc>(diagnostic.getLocation());
    if (!place || place.getLine() != 0 ||
        diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return emitDiagnostic(diagnostic);
    mgr.PrintMessage(os, llvm::SMDiagnostic(place.getFilename(),
                                            llvm::SourceMgr::DK_Error,
                                            diagnostic.str()));
    for (Diagnostic &note : diagnostic.getNotes())
      emitDiagnostic(note);
  });
}
