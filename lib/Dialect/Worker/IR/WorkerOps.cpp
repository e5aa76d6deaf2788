//===- WorkerOps.cpp - Kernels, their control and memory ------------------===//

#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Dialect/Worker/IR/Instructions.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

static ParseResult parseBare(OpAsmParser &parser, Type &type) {
  type = RegisterType::parseBare(parser);
  return success(type != nullptr);
}

static void printBare(OpAsmPrinter &printer, Operation *, RegisterType type) {
  type.printBare(printer);
}

static ParseResult parseRules(OpAsmParser &parser, ArrayAttr &rules) {
  SmallVector<Attribute> list;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return success(list.emplace_back(OperandAttr::parse(parser, {})) !=
                       nullptr);
      }))
    return failure();
  rules = parser.getBuilder().getArrayAttr(list);
  return success();
}

static void printRules(OpAsmPrinter &printer, Operation *, ArrayAttr rules) {
  printer << '[';
  llvm::interleaveComma(rules.getAsRange<OperandAttr>(), printer,
                        [&](OperandAttr rule) { rule.print(printer); });
  printer << ']';
}

#define GET_OP_CLASSES
#include "tile/Dialect/Worker/IR/WorkerOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                     StringRef label, int words, ArrayRef<OperandRule> rules,
                     bool overflowToNan) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.label = builder.getStringAttr(label);
  properties.words = builder.getI32IntegerAttr(words);
  properties.rules = builder.getArrayAttr(
      llvm::map_to_vector(rules, [&](const OperandRule &rule) -> Attribute {
        return builder.getAttr<OperandAttr>(rule);
      }));
  if (overflowToNan)
    properties.overflow_to_nan = builder.getUnitAttr();
  state.addRegion()->emplaceBlock();
}

SmallVector<OperandRule, 4> KernelOp::getOperandRules() {
  return llvm::map_to_vector<4>(getRules().getAsRange<OperandAttr>(),
                                std::mem_fn(&OperandAttr::getValue));
}

static bool isAllocatedInteger(Type type) {
  auto registers = dyn_cast<RegisterType>(type);
  return registers && registers.getFile() == File::M &&
         registers.isAllocated() && !registers.isFixed();
}

LogicalResult KernelOp::verify() {
  constexpr int kMostWords = 1 << 12, kMostPadding = 1 << 13;
  int count = getRules().size();
  if (count > tile::abi::kMaxOperands)
    return emitOpError("has more than ")
           << tile::abi::kMaxOperands << " operands";
  if (getWords() > kMostWords)
    return emitOpError("has more than ") << kMostWords << " words";
  for (auto [number, rule] : llvm::enumerate(getOperandRules())) {
    if (!llvm::isPowerOf2_32(rule.alignment) || rule.alignment > kMostPadding ||
        rule.overRead < 0 || rule.overRead > kMostPadding)
      return emitOpError("operand ")
             << number << " must be aligned to a power of two, and neither "
             << "that nor what it over-reads may exceed " << kMostPadding;
    if (rule.apartFrom < -1 || rule.apartFrom >= count ||
        rule.apartFrom == int(number))
      return emitOpError("operand ")
             << number << " must be apart from another of the operands";
  }
  if (!llvm::all_of(getBody()->getArgumentTypes(), isAllocatedInteger))
    return emitOpError("must take numbered m registers");
  return success();
}

LogicalResult RoutineOp::verifyRegions() {
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield ||
      !llvm::all_of(getBody()->getArgumentTypes(), isAllocatedInteger) ||
      !llvm::all_of(yield.getOperandTypes(), isAllocatedInteger))
    return emitOpError("must take and yield numbered m registers");
  return success();
}

static bool isInteger(Value value) {
  RegisterType type = getRegisterType(value);
  return type.getFile() == File::M && type.getWidth() == 1;
}

LogicalResult RunOp::verify() {
  if (!getEntry().getDefiningOp<RoutineOp>() || !isInteger(getEntry()) ||
      !isInteger(getTable()))
    return emitOpError("must take a routine and a table, in m registers");
  return success();
}

/// Checks the number of a word or an operand against the kernel around `op`.
static LogicalResult verifyWord(Operation *op, int64_t word) {
  auto kernel = op->getParentOfType<KernelOp>();
  if (kernel && (word < 0 || word >= kernel.getWords()))
    return op->emitOpError("reads word ")
           << word << ", but the kernel has " << kernel.getWords();
  return success();
}

static LogicalResult verifyOperand(Operation *op, size_t number) {
  auto kernel = op->getParentOfType<KernelOp>();
  if (kernel && number >= kernel.getRules().size())
    return op->emitOpError("names operand ")
           << number << ", but the kernel has " << kernel.getRules().size();
  return success();
}

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

static void buildControl(OpBuilder &builder, OperationState &state, Trips trips,
                         ValueRange inits, Value control) {
  state.addAttribute("trips", builder.getAttr<TripsAttr>(trips));
  state.addOperands(inits);
  if (control)
    state.addOperands(control);
  state.addTypes(inits.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (Value init : inits)
    body.addArgument(init.getType(), init.getLoc());
}

void LoopOp::build(OpBuilder &builder, OperationState &state, Trips trips,
                   ValueRange inits) {
  buildControl(builder, state, trips, inits, {});
}

static void setSegments(OperationState &state) {
  int32_t inits = state.types.size();
  state.getOrAddProperties<WhenOp::Properties>().operandSegmentSizes = {
      inits, int32_t(state.operands.size()) - inits};
}

void WhenOp::build(OpBuilder &builder, OperationState &state, Trips trips,
                   ValueRange inits, Value condition) {
  buildControl(builder, state, trips, inits, condition);
  setSegments(state);
}

void RepeatOp::build(OpBuilder &builder, OperationState &state, Trips trips,
                     ValueRange inits, Value count) {
  buildControl(builder, state, trips, inits, count);
}

/// trips (`by` register `:` type)? (`(` (argument `=` init `:` type),* `)`)?
static ParseResult parseControl(OpAsmParser &parser, OperationState &state) {
  Attribute trips = TripsAttr::parse(parser, {});
  if (!trips)
    return failure();
  state.addAttribute("trips", trips);

  OpAsmParser::UnresolvedOperand control;
  Type controlType;
  if (succeeded(parser.parseOptionalKeyword("by")) &&
      (parser.parseOperand(control) || parser.parseColon() ||
       parseBare(parser, controlType)))
    return failure();

  SmallVector<OpAsmParser::Argument> arguments;
  auto parseInit = [&] {
    OpAsmParser::Argument &argument = arguments.emplace_back();
    OpAsmParser::UnresolvedOperand init;
    if (parser.parseArgument(argument) || parser.parseEqual() ||
        parser.parseOperand(init) || parser.parseColonType(argument.type))
      return ParseResult(failure());
    state.addTypes(argument.type);
    return parser.resolveOperand(init, argument.type, state.operands);
  };
  return failure(parser.parseCommaSeparatedList(
                     AsmParser::Delimiter::OptionalParen, parseInit) ||
                 (controlType && parser.resolveOperand(control, controlType,
                                                       state.operands)) ||
                 parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion(), arguments));
}

static void printControl(OpAsmPrinter &printer, Control op, Value control) {
  printer << ' ';
  op.getTrips().print(printer);
  if (control) {
    printer << " by " << control << " : ";
    getRegisterType(control).printBare(printer);
  }
  if (op->getNumResults() != 0) {
    printer << " (";
    llvm::interleaveComma(op.getBody()->getArguments(), printer,
                          [&](BlockArgument argument) {
                            printer << argument << " = "
                                    << op->getOperand(argument.getArgNumber())
                                    << " : " << argument.getType();
                          });
    printer << ')';
  }
  printer.printOptionalAttrDictWithKeyword(op->getAttrs(),
                                           {"trips", "operandSegmentSizes"});
  printer << ' ';
  printer.printRegion(op->getRegion(0), /*printEntryBlockArgs=*/false);
}

ParseResult LoopOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseControl(parser, state);
}

ParseResult WhenOp::parse(OpAsmParser &parser, OperationState &state) {
  if (parseControl(parser, state))
    return failure();
  setSegments(state);
  return success();
}

ParseResult RepeatOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseControl(parser, state);
}

void LoopOp::print(OpAsmPrinter &printer) { printControl(printer, *this, {}); }

void WhenOp::print(OpAsmPrinter &printer) {
  printControl(printer, *this, getCondition());
}

void RepeatOp::print(OpAsmPrinter &printer) {
  printControl(printer, *this, getCount());
}

static LogicalResult verifyControl(Control op, Value control) {
  auto yield = dyn_cast<YieldOp>(op.getBody()->back());
  TypeRange results = op->getResultTypes();
  if (!yield || yield.getValues().getTypes() != results ||
      OperandRange(op.getInitsMutable()).getTypes() != results ||
      op.getBody()->getArgumentTypes() != results)
    return op->emitOpError("must start with, take, yield and return values of "
                           "the same types");
  if (yield.getCondition() && !isa<LoopOp>(op))
    return yield.emitOpError("can repeat only a worker.loop");
  for (Value tested : {control, Value(yield.getCondition())})
    if (tested && !isInteger(tested))
      return op->emitOpError("must be controlled by an m register");

  Trips trips = op.getTrips().getValue();
  bool compares = llvm::is_contained({Trips::Kind::AtLeast, Trips::Kind::Below},
                                     trips.kind);
  if (compares != isa<WhenOp>(op))
    return op->emitOpError(compares ? "needs a count, not a comparison"
                                    : "needs a comparison, not a count");
  if (trips.kind != Trips::Kind::Constant)
    return verifyWord(op, trips.word);
  if (trips.constant < 1)
    return op->emitOpError("must run at least once");
  return success();
}

LogicalResult LoopOp::verifyRegions() { return verifyControl(*this, {}); }

LogicalResult WhenOp::verifyRegions() {
  return verifyControl(*this, getCondition());
}

LogicalResult RepeatOp::verifyRegions() {
  if (failed(verifyControl(*this, getCount())))
    return failure();
  if (!(*this)->getParentOfType<RoutineOp>())
    return emitOpError("is for workers only");
  int bundles = 0;
  for (Operation &op : *getBody()) {
    auto instruction = dyn_cast<Instruction>(op);
    if (isa<Control, RunOp>(op) ||
        (instruction && (instruction.getForm().klass != ipu::Class::Plain ||
                         !instruction.getForm().coissue)))
      return op.emitOpError("cannot be in the body of a worker.rpt");
    bundles += isIssued(&op) && !isBundled(&op);
  }
  if (bundles < 1 || bundles > ipu::kMaxRepeatBundles)
    return emitOpError("must hold from 1 to ")
           << ipu::kMaxRepeatBundles << " bundles";
  return success();
}

//===----------------------------------------------------------------------===//
// Before instructions are selected
//===----------------------------------------------------------------------===//

LogicalResult AddressOp::verify() { return verifyOperand(*this, getNumber()); }

LogicalResult WordOp::verify() { return verifyWord(*this, getNumber()); }

template <typename Op>
static LogicalResult verifyAccess(Op op, int64_t largestGranule) {
  Type type = op.getValue().getType(), element = getElementTypeOrSelf(type);
  int64_t lanes = type == element ? 1 : cast<VectorType>(type).getNumElements();
  int64_t natural = element.getIntOrFloatBitWidth() / 8;
  int64_t bytes = op.getBytes(), granule = op.getGranule(),
          size = bytes / lanes;
  if (!llvm::isPowerOf2_64(bytes) || size == 0 ||
      (element.isInteger() ? size > natural : size != natural))
    return op.emitOpError("cannot keep ")
           << type << " in " << bytes << " bytes";
  if (!llvm::isPowerOf2_64(granule) || granule < size ||
      granule > std::min(bytes, largestGranule))
    return op.emitOpError("needs a granule that is a power of two from ")
           << size << " to " << std::min(bytes, largestGranule);
  return verifyOperand(op, op.getNumber());
}

LogicalResult LoadOp::verify() { return verifyAccess(*this, 16); }

LogicalResult StoreOp::verify() { return verifyAccess(*this, 8); }

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

LogicalResult FixedOp::verify() {
  bool isKeptBySupervisor = isInteger(getResult()) &&
                            getType().getNumber() >= tile::abi::kLinkRegister &&
                            !(*this)->getParentOfType<RoutineOp>();
  if (!getType().isFixed() && !isKeptBySupervisor)
    return emitOpError("must name a read-only register");
  return success();
}

static LogicalResult verifyHalves(Operation *op, RegisterType whole,
                                  RegisterType low, RegisterType high) {
  if (low.getVirtual() != high.getVirtual() ||
      low.getFile() != whole.getFile() ||
      2 * low.getWidth() != whole.getWidth())
    return op->emitOpError("needs two halves of the whole");
  if (whole.isAllocated() && low.isAllocated() && high.isAllocated() &&
      !low.isFixed() && !high.isFixed() &&
      (low.getNumber() != whole.getNumber() ||
       high.getNumber() != low.getNumber() + low.getWidth()))
    return op->emitOpError("needs its halves in the registers of the whole");
  return success();
}

LogicalResult JoinOp::verify() {
  return verifyHalves(*this, getType(), getLow().getType(),
                      getHigh().getType());
}

LogicalResult SplitOp::verify() {
  return verifyHalves(*this, getWhole().getType(), getLow().getType(),
                      getHigh().getType());
}

OpFoldResult JoinOp::fold(FoldAdaptor) {
  auto split = getLow().getDefiningOp<SplitOp>();
  if (split && split.getLow() == getLow() && split.getHigh() == getHigh() &&
      split.getWhole().getType() == getType())
    return split.getWhole();
  return {};
}

LogicalResult SplitOp::fold(FoldAdaptor,
                            SmallVectorImpl<OpFoldResult> &results) {
  auto join = getWhole().getDefiningOp<JoinOp>();
  if (!join || join.getOperandTypes() != getResultTypes())
    return failure();
  results.assign({join.getLow(), join.getHigh()});
  return success();
}

LogicalResult MoveOp::verify() {
  if (!getMoveOpcode(getSource().getType(), getType()))
    return emitOpError("cannot be done by one instruction");
  return verifyBundle(*this);
}
