//===- Law.cpp - Reads a law and checks that a run can use it -------------===//

#include "tile/Universe/Law.h"

#include "Contract.h"
#include "LawModule.h"
#include "Run/Texts.h"
#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"
#include "tile/Support/File.h"
#include "tile/Support/Utf8.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile::universe;

using tile::oph::Domain;
using tile::oph::FieldOp;

constexpr size_t maxOwnFields = 64;

/// Names become members of archives.
static LogicalResult verifyName(Operation *op, StringRef name) {
  auto isPlain = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (name.empty() || name.size() > 64 || !llvm::all_of(name, isPlain))
    return op->emitOpError("needs a name of 1 to 64 letters, digits and _");
  return success();
}

namespace {

struct NeededField {
  bool isMetBy(FieldOp field) const {
    return field && field.getDomain() == domain &&
           8 * field.getElementBytes() == bits && field.getInCuts() == isInCuts;
  }

  StringRef name;
  Domain domain;
  unsigned bits;
  bool isInCuts = false;
};

} // namespace

/// Returns the fields from which the dataset's arrays are made.
static SmallVector<NeededField> getNeededFields(bool twists) {
  return {{kLoadField, Domain::Ports, 8, /*isInCuts=*/true},
          twists ? NeededField{kOffsetField, Domain::GlueSeams, 8}
                 : NeededField{kLinkField, Domain::Seams, 8},
          twists ? NeededField{kChargeField, Domain::Plaquettes, 8}
                 : NeededField{kClassField, Domain::Faces, 8},
          {kPortDepthField, Domain::Ports, 32},
          {kPlaquetteDepthField, Domain::Plaquettes, 32},
          {kNativeDepthField, Domain::Ports, 32},
          {kTicksField, Domain::Carriers, 32, /*isInCuts=*/true},
          {kCurrentEventsField, Domain::Carriers, 32},
          {kDescentEventsField, Domain::Carriers, 32},
          {kWatchedField, Domain::Carriers, 8}};
}

constexpr NeededField dipoleFields[] = {
    {kLoadField, Domain::Ports, 8},
    {kOffsetField, Domain::GlueSeams, 8},
    {kCurrentField, Domain::Seams, 32},
    {kDrawsField, Domain::Seams, 32},
    {kDescentsField, Domain::Seams, 32},
    {kReleaseField, Domain::Seams, 64},
    {kCurrentEventsField, Domain::Carriers, 32}};

/// Checks that `law` has the dataset's fields, and lists the others.
static LogicalResult verifyFields(ModuleOp law, ArrayRef<NeededField> fields,
                                  std::vector<std::string> &ownFields) {
  DenseSet<StringRef> neededNames;
  for (const NeededField &needed : fields) {
    neededNames.insert(needed.name);
    auto field = law.lookupSymbol<FieldOp>(needed.name);
    if (needed.isMetBy(field))
      continue;
    InFlightDiagnostic error =
        emitError(field ? field.getLoc() : law.getLoc(), "the dataset needs ");
    error << "`oph.field @" << needed.name << " on "
          << stringifyDomain(needed.domain) << " : i" << needed.bits
          << (needed.isInCuts ? " in_cuts`" : "`");
    if (needed.name == kLinkField && law.lookupSymbol(kChargeField))
      error << "; a closed-loop law runs with --twists";
    return error;
  }
  for (FieldOp field : law.getOps<FieldOp>()) {
    if (neededNames.contains(field.getName()))
      continue;
    if (field.getInCuts())
      return field.emitOpError("cannot be in cuts: their files hold only "
                               "@load and @ticks");
    if (ownFields.size() == maxOwnFields)
      return field.emitOpError("is past the limit of ")
             << maxOwnFields << " added fields";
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

/// The files of dipoles have no place for other reports.
static LogicalResult verifyDipoleReports(ModuleOp law) {
  WalkResult result = law.walk([](Operation *op) -> WalkResult {
    auto tally = dyn_cast<tile::oph::TallyOp>(op);
    if (tally ? llvm::is_contained(kDipoleTallies, tally.getName())
              : !isa<tile::oph::EmitOp, tile::oph::JournalOp>(op))
      return success();
    return op->emitOpError("is none of the tallies that dipoles read: ")
           << llvm::join(ArrayRef(kDipoleTallies), ", ");
  });
  return failure(result.wasInterrupted());
}

/// A run leaves out the reports that it does not need, but `verify` and
/// `replay` need others. So the layers must fit together as they stand.
static LogicalResult verifyLayersFuse(ModuleOp law) {
  OwningOpRef<ModuleOp> copy = law.clone();
  PassManager passes(law.getContext());
  passes.addPass(tile::oph::createFuseLayersPass());
  return passes.run(*copy);
}

static std::string print(ModuleOp law) {
  std::string text;
  llvm::raw_string_ostream(text) << law << '\n';
  return text;
}

StringRef Law::getShippedText(bool twists) {
  return twists ? kClosedLoopLawText : kExactLawText;
}

llvm::Expected<Law> Law::check(StringRef name, StringRef source, Use use) {
  source.consume_front("\xEF\xBB\xBF");
  Law law;
  law.name = name;
  law.use = use;
  LawModule module(name, source);
  auto fitsUse = [&](ModuleOp op) {
    if (use == Use::Dipoles)
      return succeeded(verifyFields(op, dipoleFields, law.ownFields)) &&
             succeeded(verifyDipoleReports(op));
    bool twists = use == Use::ClosedLoop;
    return succeeded(
               verifyFields(op, getNeededFields(twists), law.ownFields)) &&
           succeeded(verifyEvents(op, twists)) && succeeded(verifyOtherOps(op));
  };
  if (!module.get() || !fitsUse(module.get()) ||
      failed(verifyLayersFuse(module.get())))
    return module.getError();
  law.printed = print(module.get());
  // A run keeps text, which must be within the limits too.
  if (isBytecode({source, name}))
    return check(name, law.printed, use);
  law.text = repairUtf8(source);
  return law.text == source ? law : check(name, law.text, use);
}

llvm::Expected<Law> Law::parse(StringRef name, StringRef source, bool twists) {
  llvm::Expected<Law> law = check(name, source, getUse(twists));
  if (law)
    law->edited = !law->isSameAs(getShipped(twists));
  return law;
}

llvm::Expected<Law> Law::parseStored(StringRef text, bool twists,
                                     bool isEdited) {
  llvm::Expected<Law> law = check("law.text", text, getUse(twists));
  if (law)
    law->edited = isEdited;
  return law;
}

llvm::Expected<Law> Law::read(StringRef path, bool twists) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  return parse((*file)->getBufferIdentifier(), (*file)->getBuffer(), twists);
}

Law Law::getShipped(bool twists) {
  return llvm::cantFail(check(twists ? "closed-loop.mlir" : "exact.mlir",
                              getShippedText(twists), getUse(twists)));
}

StringRef Law::getDipoleText() { return kDipoleLawText; }

llvm::Expected<Law> Law::parseForDipoles(StringRef name, StringRef source) {
  llvm::Expected<Law> law = check(name, source, Use::Dipoles);
  if (law)
    law->edited = !law->isSameAs(
        llvm::cantFail(check("dipoles.mlir", kDipoleLawText, Use::Dipoles)));
  return law;
}
