//===- Law.cpp - Reads a law and checks that a run can use it -------------===//

#include "tile/Universe/Law.h"

#include "Contract.h"
#include "LawModule.h"
#include "Texts.h"
#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Pipelines/OPHPipelines.h"
#include "tile/Support/Error.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace tile::universe;

using tile::oph::FieldOp;

// The shipped laws have about 10 KB and 12 fields, and nest 2 deep.
constexpr size_t maxLawBytes = 256 << 10;
constexpr size_t maxFields = 64;
constexpr size_t maxNesting = 32;
constexpr size_t maxAliases = 64;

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

/// Removes and returns a comment, a string, an arrow, a word or one character.
static StringRef takeToken(StringRef &text) {
  auto isInWord = [](char c) {
    return llvm::isAlnum(c) || StringRef("_$.").contains(c);
  };
  size_t size = 1;
  if (text.starts_with("//")) {
    size = text.find_first_of("\r\n");
  } else if (text.starts_with("->")) {
    size = 2;
  } else if (text.front() == '"') {
    while (size < text.size() && text[size] != '"')
      size += text[size] == '\\' ? 2 : 1;
    ++size;
  } else if (isInWord(text.front()) ||
             StringRef("%@#!").contains(text.front())) {
    size = text.find_if_not(isInWord, 1);
  }
  StringRef token = text.take_front(size);
  text = text.drop_front(token.size());
  return token;
}

/// MLIR recurses at each bracket, through each alias, and at each operator of
/// an affine expression. This bounds all three before it sees the text.
static llvm::Error checkLimits(StringRef name, StringRef text) {
  constexpr StringLiteral openers = "([{<", closers = ")]}>";
  bool isTooLong = text.size() > maxLawBytes, followsAlias = false;
  std::string awaited;
  size_t aliases = 0;
  while (!isTooLong && !text.empty() && awaited.size() <= maxNesting) {
    StringRef token = takeToken(text);
    if (token.starts_with("//") || llvm::isSpace(token.front()))
      continue;
    if (token == "affine_map" || token == "affine_set")
      return tile::makeError("{0}: a law cannot hold an {1}", name, token);
    if (openers.contains(token.front()))
      awaited.push_back(closers[openers.find(token.front())]);
    else if (awaited.ends_with(token.front()))
      awaited.pop_back();
    if (!awaited.empty())
      continue;
    if (token == "=" && std::exchange(followsAlias, false))
      ++aliases;
    followsAlias |= token.starts_with("#") || token.starts_with("!");
  }
  if (isTooLong || awaited.size() > maxNesting || aliases > maxAliases)
    return tile::makeError(
        "{0}: a law may have {1} bytes and nest {2} deep, with {3} aliases",
        name, maxLawBytes, maxNesting, maxAliases);
  return llvm::Error::success();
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

/// `verify` and `replay` record sweeps that the run did not, so nothing but the
/// records may depend on that.
static LogicalResult verifyRecording(Operation *recording) {
  llvm::SetVector<Operation *> reached;
  reached.insert(recording);
  for (size_t i = 0; i < reached.size(); ++i) {
    Operation *op = reached[i];
    auto emit = dyn_cast<tile::oph::EmitOp>(op);
    if (op->getNumResults() == 0 &&
        (!emit || emit.getName() != RecordRow::kName))
      return op->emitOpError("depends on oph.recording, which only the event "
                             "\"record\" may");
    for (Operation *user : op->getUsers())
      reached.insert(user);
  }
  return success();
}

static LogicalResult verifyOtherOps(ModuleOp law) {
  WalkResult result = law.walk([](Operation *op) -> WalkResult {
    if (isa<tile::oph::JournalOp>(op))
      return op->emitOpError("is the compiler's to make; use oph.depth");
    if (isa<tile::oph::RecordingOp>(op))
      return verifyRecording(op);
    auto field = op->getAttrOfType<FlatSymbolRefAttr>("field");
    bool isRead = isa<tile::oph::ReadOp>(op);
    if (field && (isRead ? field.getValue() == kCurrentEventsField ||
                               field.getValue() == kDescentEventsField
                         : field.getValue() == kWatchedField))
      return op->emitOpError(isRead ? "cannot read " : "cannot change ")
             << field << ", which the run sets and checkpoints do not hold";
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
  if (llvm::Error error = checkLimits(name, text))
    return error;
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
