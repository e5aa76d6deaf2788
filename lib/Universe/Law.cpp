//===- Law.cpp - Reads a law and checks that a run can use it -------------===//

#include "tile/Universe/Law.h"

#include "Contract.h"
#include "LawModule.h"
#include "Texts.h"
#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Pipelines/OPHPipelines.h"
#include "tile/Support/Error.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace tile::universe;

using tile::oph::FieldOp;

// The shipped laws have about 10 KB and 12 fields, and nest 2 deep.
constexpr size_t maxLawBytes = 256 << 10;
constexpr size_t maxFields = 64;
constexpr int maxNesting = 32;

LawModule::LawModule(StringRef name, StringRef text) {
  DialectRegistry registry;
  oph::registerLawDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<oph::OPHDialect>();
  context.printOpOnDiagnostic(false);
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name),
                             {});
  module = parseSourceFile<ModuleOp>(sources, &context);
}

llvm::Error LawModule::getError() const {
  return makeError("the law cannot run:\n{0}", StringRef(messages).rtrim());
}

/// MLIR's parser recurses at each bracket.
static bool nestsTooDeeply(StringRef text) {
  int nesting = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    for (char c : line.split("//").first) {
      nesting += StringRef("([{<").contains(c) - StringRef(")]}>").contains(c);
      nesting = std::max(nesting, 0);
      if (nesting > maxNesting)
        return true;
    }
  }
  return false;
}

/// Names become members of archives.
static LogicalResult verifyName(Operation *op, StringRef name) {
  auto isPlain = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (name.empty() || name.size() > 64 || !llvm::all_of(name, isPlain))
    return op->emitOpError("needs a name of 1 to 64 letters, digits and _");
  return success();
}

static bool hasSameDeclaration(FieldOp field, FieldOp model) {
  return field.getDomain() == model.getDomain() &&
         field.getElementBytes() == model.getElementBytes() &&
         field.getInCuts() == model.getInCuts();
}

/// Checks that `law` has the fields of the shipped law, and lists the others.
static LogicalResult verifyFields(ModuleOp law, ModuleOp shipped,
                                  std::vector<std::string> &ownFields) {
  for (FieldOp model : shipped.getOps<FieldOp>()) {
    auto field = law.lookupSymbol<FieldOp>(model.getName());
    if (field && hasSameDeclaration(field, model))
      continue;
    InFlightDiagnostic error =
        emitError(field ? field.getLoc() : law.getLoc(), "the dataset needs ");
    error << "`oph.field @" << model.getName() << " on "
          << stringifyDomain(model.getDomain()) << " : i"
          << 8 * model.getElementBytes()
          << (model.getInCuts() ? " in_cuts`" : "`");
    if (law.lookupSymbol(kChargeField) && !shipped.lookupSymbol(kChargeField))
      error << "; a closed-loop law runs with --twists";
    return error;
  }
  for (FieldOp field : law.getOps<FieldOp>()) {
    if (shipped.lookupSymbol(field.getName()))
      continue;
    if (field.getInCuts())
      return field.emitOpError("cannot be in cuts: their files hold only "
                               "@load and @ticks");
    if (ownFields.size() == maxFields)
      return field.emitOpError("is past the limit of ")
             << maxFields << " added fields";
    if (failed(verifyName(field, field.getName())))
      return failure();
    ownFields.push_back(field.getName().str());
  }
  return success();
}

static LogicalResult verifyEvents(ModuleOp law, bool twists) {
  SmallVector<std::pair<StringRef, StringRef>> needed = {
      {TwistRow::kName, TwistRow::kColumns},
      {TapeRow::kName, TapeRow::kColumns},
      {RecordRow::kName, RecordRow::kColumns}};
  if (!twists)
    needed.emplace_back(ReleaseRow::kName, ReleaseRow::kColumns);
  DenseSet<StringRef> emitted;
  WalkResult result = law.walk([&](tile::oph::EmitOp op) -> WalkResult {
    std::string columns =
        llvm::join(op.getColumns().getAsValueRange<StringAttr>(), ", ");
    emitted.insert(op.getName());
    for (auto [name, expected] : needed)
      if (name == op.getName())
        return columns == expected
                   ? success()
                   : op.emitOpError("must have the columns ") << expected;
    return op.emitOpError("is none of the events that a run reads: ")
           << llvm::join(llvm::make_first_range(needed), ", ");
  });
  if (result.wasInterrupted())
    return failure();
  for (auto [name, columns] : needed)
    if (!emitted.contains(name))
      return emitError(law.getLoc(), "the dataset needs the event \"")
             << name << "\" with the columns " << columns;
  return success();
}

static LogicalResult verifyOtherOps(ModuleOp law) {
  WalkResult result = law.walk([](Operation *op) -> WalkResult {
    if (isa<tile::oph::JournalOp>(op))
      return op->emitOpError("is the compiler's to make; use oph.depth");
    auto tally = dyn_cast<tile::oph::TallyOp>(op);
    if (tally && llvm::is_contained(kRunColumns, tally.getName()))
      return op->emitOpError("names a column that the run fills itself");
    return tally ? verifyName(op, tally.getName()) : success();
  });
  return failure(result.wasInterrupted());
}

static std::string print(ModuleOp law) {
  std::string text;
  llvm::raw_string_ostream(text) << law;
  return text;
}

StringRef Law::getShippedText(bool twists) {
  return twists ? kClosedLoopLawText : kExactLawText;
}

llvm::Expected<Law> Law::parse(StringRef name, StringRef text, bool twists) {
  if (text.size() > maxLawBytes || nestsTooDeeply(text))
    return makeError("{0}: a law may have {1} bytes and nest {2} deep", name,
                     maxLawBytes, maxNesting);
  Law law;
  law.name = name;
  text.consume_front("\xEF\xBB\xBF");
  law.text = llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);

  LawModule module(name, law.text), shipped("", getShippedText(twists));
  if (!module.get() ||
      failed(verifyFields(module.get(), shipped.get(), law.ownFields)) ||
      failed(verifyEvents(module.get(), twists)) ||
      failed(verifyOtherOps(module.get())))
    return module.getError();
  law.printed = print(module.get());
  law.edited = law.printed != print(shipped.get());
  return law;
}

llvm::Expected<Law> Law::read(StringRef path, bool twists) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return makeError("{0}: {1}", path, file.getError().message());
  return parse(path, (*file)->getBuffer(), twists);
}

Law Law::getShipped(bool twists) {
  return llvm::cantFail(parse(twists ? "closed-loop.mlir" : "exact.mlir",
                              getShippedText(twists), twists));
}
