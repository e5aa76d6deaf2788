//===- OPHOps.cpp - Verifiers and folders of the oph ops ------------------===//

#include "tile/Dialect/OPH/IR/OPHOps.h"

#include "tile/Dialect/OPH/IR/Federation.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile::oph;

FieldOp tile::oph::getAccessedField(Operation *op) {
  return TypeSwitch<Operation *, FieldOp>(op)
      .Case<ReadOp, WriteOp, AddOp, JournalOp>([](auto access) {
        return SymbolTable::lookupNearestSymbolFrom<FieldOp>(
            access, access.getFieldAttr());
      })
      .Default(nullptr);
}

Value tile::oph::getCondition(Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<WriteOp, TallyOp, EmitOp>(
          [](auto effect) { return effect.getCondition(); })
      .Default(nullptr);
}

FailureOr<LayerOp> tile::oph::getFusedLayer(ModuleOp law) {
  if (!llvm::hasSingleElement(law.getOps<LayerOp>()))
    return emitError(law.getLoc(),
                     "expected one layer; run oph-fuse-layers first");
  return *law.getOps<LayerOp>().begin();
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

unsigned FieldOp::getElementsPerCarrier() {
  switch (getDomain()) {
  case Domain::Ports:
    return kPortsPerCarrier;
  case Domain::Carriers:
    return 1;
  case Domain::Faces:
    return kFacesPerCarrier;
  case Domain::Seams:
    return kSeamsPerCarrier;
  case Domain::Plaquettes:
  case Domain::GlueSeams:
    return 0;
  }
  llvm_unreachable("unknown domain");
}

LogicalResult FieldOp::verify() {
  if (getBound() && !llvm::isIntN(8 * getElementBytes(), *getBound() - 1))
    return emitOpError("has a bound that does not fit ") << getType();
  if (getInCuts() && (isOnPlaquettes() || isOnGlueSeams()))
    return emitOpError("can be in cuts only on ports or carriers");
  if (getBits() && (!getBound() || *getBound() > 1U << *getBits() ||
                    *getBits() * getElementsPerCarrier() > 64))
    return emitOpError("does not fit one word at ")
           << *getBits() << " bits an element";
  if (getOffset().value_or(0) % (getBits() ? 8 : getElementBytes()) ||
      getScreenOffset().value_or(0) % getElementBytes())
    return emitOpError("has a misaligned offset");
  return success();
}

static bool isIntegerArithmetic(Operation &op) {
  auto isInteger = [](Type type) {
    return type.isSignlessInteger() &&
           llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  };
  return isa_and_present<arith::ArithDialect>(op.getDialect()) &&
         llvm::all_of(op.getOperandTypes(), isInteger) &&
         llvm::all_of(op.getResultTypes(), isInteger);
}

LogicalResult LayerOp::verifyRegions() {
  Block *body = getBody();
  if (body->getNumArguments() != 2 || !isa<SiteType>(getSeam().getType()) ||
      !getCoin().getType().isSignlessInteger(8))
    return emitOpError("must take a seam and a coin, as (!oph.site, i8)");

  DenseSet<StringRef> exported;
  for (Operation &op : *body) {
    if (op.getDialect() != (*this)->getDialect() && !isIntegerArithmetic(op))
      return op.emitOpError("is not allowed in a layer, which holds oph ops "
                            "and arith ops on i1, i8, i16, i32 and i64");
    if (isa<EndsOp, FacesOp, CarriersOp, OnScreenOp>(op) &&
        op.getOperand(0) != getSeam())
      return op.emitOpError("must take the layer's seam");
    if (auto offer = dyn_cast<ExportOp>(op))
      if (!exported.insert(offer.getName()).second)
        return offer.emitOpError("repeats the name ") << offer.getNameAttr();
  }
  return success();
}

ExportOp UseOp::findExport(SymbolTableCollection &symbols) {
  if (auto layer =
          symbols.lookupNearestSymbolFrom<LayerOp>(*this, getLayerAttr()))
    for (ExportOp offer : layer.getOps<ExportOp>())
      if (offer.getName() == getName())
        return offer;
  return nullptr;
}

LogicalResult UseOp::verifySymbolUses(SymbolTableCollection &symbols) {
  ExportOp offer = findExport(symbols);
  if (!offer)
    return emitOpError("finds no layer ")
           << getLayerAttr() << " that exports " << getNameAttr();
  if (offer.getValue().getType() == getType())
    return success();
  InFlightDiagnostic error = emitOpError("takes ")
                             << getNameAttr() << " as " << getType();
  error.attachNote(offer.getLoc())
      << "it is exported as " << offer.getValue().getType();
  return error;
}

//===----------------------------------------------------------------------===//
// Options and tables
//===----------------------------------------------------------------------===//

LogicalResult OptionOp::verify() {
  unsigned width = getOption() == RunOption::Kappa ? 64 : 1;
  if (getType().getIntOrFloatBitWidth() != width)
    return emitOpError("must have type i") << width;
  return success();
}

LogicalResult LookupOp::verify() {
  if (getTable().empty())
    return emitOpError("has an empty table");
  unsigned width = getType().getIntOrFloatBitWidth();
  for (int64_t entry : getTable())
    if (!llvm::isIntN(width, entry) && !llvm::isUIntN(width, entry))
      return emitOpError("has the entry ")
             << entry << ", which does not fit " << getType();
  return success();
}

APInt LookupOp::getEntry(uint64_t index) {
  ArrayRef<int64_t> table = getTable();
  return APInt(64, table[std::min<uint64_t>(index, table.size() - 1)])
      .trunc(getType().getIntOrFloatBitWidth());
}

OpFoldResult LookupOp::fold(FoldAdaptor adaptor) {
  if (auto index = dyn_cast_if_present<IntegerAttr>(adaptor.getIndex()))
    return IntegerAttr::get(getType(),
                            getEntry(index.getValue().getZExtValue()));
  if (llvm::all_equal(getTable()))
    return IntegerAttr::get(getType(), getEntry(0));
  return {};
}

void LookupOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                                 SetIntRangeFn setRange) {
  auto range = ConstantIntRanges::constant(getEntry(0));
  for (size_t i = 1; i < getTable().size(); ++i)
    range = range.rangeUnion(ConstantIntRanges::constant(getEntry(i)));
  setRange(getResult(), range);
}

//===----------------------------------------------------------------------===//
// State
//===----------------------------------------------------------------------===//

/// Returns whether `site` can index `field`.
static bool isSiteOf(FieldOp field, Value site) {
  Operation *source = site.getDefiningOp();
  if (!source)
    return field.isOnGlueSeams();
  if (isa<FacesOp>(source))
    return field.isOnPlaquettes();
  return field.getDomain() ==
         (isa<EndsOp>(source) ? Domain::Ports : Domain::Carriers);
}

static InFlightDiagnostic emitAccessError(Operation *op, FieldOp field) {
  InFlightDiagnostic error = op->emitOpError();
  error.attachNote(field.getLoc())
      << "the field is an " << field.getType() << " on "
      << stringifyDomain(field.getDomain());
  return error;
}

/// Checks that `op` names a field of the given types, and returns it.
static FailureOr<FieldOp> verifyField(Operation *op, TypeRange types) {
  FieldOp field = getAccessedField(op);
  if (!field)
    return op->emitOpError("finds no field ") << op->getAttr("field");
  if (llvm::any_of(types, [&](Type type) { return type != field.getType(); }))
    return emitAccessError(op, field) << "has another type than its field";
  return field;
}

static FailureOr<FieldOp> verifyAccess(Operation *op, ValueRange sites,
                                       ValueRange values) {
  if (sites.empty() || sites.size() != values.size())
    return op->emitOpError("needs one value for each of one or more sites");
  FailureOr<FieldOp> field = verifyField(op, values.getTypes());
  if (succeeded(field) &&
      !llvm::all_of(sites, [&](Value site) { return isSiteOf(*field, site); }))
    return emitAccessError(op, *field) << "has a site of the wrong kind";
  return field;
}

static LogicalResult verifyCounter(Operation *op, Value amount) {
  FailureOr<FieldOp> field = verifyField(op, amount.getType());
  if (succeeded(field) &&
      (field->getDomain() != Domain::Carriers || field->getBound()))
    return emitAccessError(op, *field)
           << "needs an unbounded field on carriers";
  return field;
}

LogicalResult ReadOp::verifySymbolUses(SymbolTableCollection &) {
  return verifyAccess(*this, getSites(), getValues());
}

void ReadOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                               SetIntRangeFn setRange) {
  FieldOp field = getAccessedField(*this);
  unsigned width = 8 * field.getElementBytes();
  auto range = ConstantIntRanges::maxRange(width);
  if (std::optional<uint32_t> bound = field.getBound())
    range = ConstantIntRanges::fromUnsigned(APInt(width, 0),
                                            APInt(width, *bound - 1));
  for (Value value : getValues())
    setRange(value, range);
}

LogicalResult WriteOp::verifySymbolUses(SymbolTableCollection &) {
  FailureOr<FieldOp> field = verifyAccess(*this, getSites(), getValues());
  if (succeeded(field) && field->getDomain() == Domain::Carriers)
    return emitOpError("cannot write on carriers, whose attempts depth does "
                       "not order; use oph.add");
  return field;
}

LogicalResult AddOp::verifySymbolUses(SymbolTableCollection &) {
  return verifyCounter(*this, getAmount());
}

LogicalResult JournalOp::verifySymbolUses(SymbolTableCollection &) {
  return verifyCounter(*this, getDepth());
}

//===----------------------------------------------------------------------===//
// Effects
//===----------------------------------------------------------------------===//

/// Drops a condition that is always true.
template <typename Op>
static LogicalResult dropTrueCondition(Op op, PatternRewriter &rewriter) {
  if (!op.getCondition() || !matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getConditionMutable().clear(); });
  return success();
}

LogicalResult WriteOp::canonicalize(WriteOp op, PatternRewriter &rewriter) {
  if (!op.getCondition() || !matchPattern(op.getCondition(), m_Zero()))
    return dropTrueCondition(op, rewriter);
  rewriter.eraseOp(op);
  return success();
}

// A tally or an event that never fires stays, as the run looks for its name.
LogicalResult TallyOp::canonicalize(TallyOp op, PatternRewriter &rewriter) {
  return dropTrueCondition(op, rewriter);
}

LogicalResult EmitOp::canonicalize(EmitOp op, PatternRewriter &rewriter) {
  return dropTrueCondition(op, rewriter);
}

LogicalResult EmitOp::verify() {
  if (getColumns().size() != getValues().size() ||
      DenseSet<Attribute>(llvm::from_range, getColumns()).size() !=
          getValues().size())
    return emitOpError("needs a name of its own for each value");
  return success();
}

LogicalResult RequireOp::canonicalize(RequireOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getHolds(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}
