//===- InstructionSyntax.cpp - What all instruction ops share -------------===//

#include "InstructionSyntax.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::OperandKind;

static constexpr std::pair<StringLiteral, OperandKind> kBroadcasts[] = {
    {"both", OperandKind::AB},
    {"low", OperandKind::ABL},
    {"high", OperandKind::ABU}};

//===----------------------------------------------------------------------===//
// The property
//===----------------------------------------------------------------------===//

llvm::hash_code worker::hash_value(const Issue &issue) {
  return llvm::hash_combine(issue.form, issue.bundled, issue.invariant,
                            issue.immediates[0], issue.immediates[1]);
}

Attribute Issue::toAttribute(MLIRContext *context) const {
  return DenseI32ArrayAttr::get(
      context, {form, bundled, invariant, immediates[0], immediates[1]});
}

LogicalResult
Issue::fromAttribute(Attribute attribute,
                     llvm::function_ref<InFlightDiagnostic()> emitError) {
  auto fields = dyn_cast<DenseI32ArrayAttr>(attribute);
  if (!fields || fields.size() != 5)
    return emitError() << "expected a form, two flags and two immediates";
  *this = {uint8_t(fields[0]),
           fields[1] != 0,
           fields[2] != 0,
           {fields[3], fields[4]}};
  return success();
}

LogicalResult Issue::read(DialectBytecodeReader &reader) {
  Attribute attribute;
  if (failed(reader.readAttribute(attribute)))
    return failure();
  return fromAttribute(attribute, [&] { return reader.emitError(); });
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

static ParseResult parseBareTypes(OpAsmParser &parser,
                                  SmallVectorImpl<Type> &types) {
  return parser.parseCommaSeparatedList([&] {
    return success(types.emplace_back(RegisterType::parseBare(parser)) !=
                   nullptr);
  });
}

ParseResult worker::parseInstruction(OpAsmParser &parser, OperationState &state,
                                     ipu::Opcode opcode, Issue &issue) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<size_t> positions;
  auto parseArgument = [&]() -> ParseResult {
    Argument &argument = arguments.emplace_back(int64_t{0});
    if (OptionalParseResult number =
            parser.parseOptionalInteger(argument.immediate);
        number.has_value())
      return *number;
    for (auto [name, kind] : kBroadcasts)
      if (!argument.broadcast && succeeded(parser.parseOptionalKeyword(name)))
        argument.broadcast = kind;
    positions.push_back(arguments.size() - 1);
    return parser.parseOperand(operands.emplace_back());
  };
  if (llvm::any_of(ipu::getForms(opcode).front().getOperands(),
                   std::mem_fn(&ipu::Operand::read)) &&
      parser.parseCommaSeparatedList(parseArgument))
    return failure();

  bool invariant = succeeded(parser.parseOptionalKeyword("invariant"));
  bool bundled = succeeded(parser.parseOptionalKeyword("bundled"));
  SmallVector<Type> types;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      (!operands.empty() &&
       (parser.parseColon() || parseBareTypes(parser, types))) ||
      (succeeded(parser.parseOptionalArrow()) &&
       parseBareTypes(parser, state.types)) ||
      parser.resolveOperands(operands, types, location, state.operands))
    return failure();

  for (auto [position, value] : llvm::zip_equal(positions, state.operands))
    arguments[position].value = value;
  std::optional<File> file;
  if (!state.types.empty())
    file = cast<RegisterType>(state.types.front()).getFile();
  std::optional<Issue> found = findForm(opcode, arguments, file);
  if (!found)
    return parser.emitError(location, "has no form with these operands");
  issue = *found;
  issue.invariant = invariant;
  issue.bundled = bundled;
  return success();
}

/// What `op` reads, by its form. It must have enough operands.
static SmallVector<Argument> getArguments(Instruction op) {
  SmallVector<Argument> arguments;
  auto value = op->operand_begin();
  const int32_t *immediate = op.getIssue().immediates.begin();
  for (const ipu::Operand &operand : op.getForm().getOperands()) {
    if (!operand.read)
      continue;
    if (operand.kind == OperandKind::Top)
      arguments.emplace_back(uint32_t(*immediate++));
    else if (!ipu::isRegister(operand.kind))
      arguments.emplace_back(*immediate++);
    else if (llvm::is_contained(llvm::make_second_range(kBroadcasts),
                                operand.kind))
      arguments.emplace_back(operand.kind, *value++);
    else
      arguments.emplace_back(*value++);
  }
  return arguments;
}

void worker::printInstruction(OpAsmPrinter &printer, Operation *op) {
  auto instruction = cast<Instruction>(op);
  StringRef separator = " ";
  for (const Argument &argument : getArguments(instruction)) {
    printer << std::exchange(separator, ", ");
    for (auto [name, kind] : kBroadcasts)
      if (argument.broadcast == kind)
        printer << name << ' ';
    if (argument.value)
      printer << argument.value;
    else
      printer << argument.immediate;
  }
  if (instruction.getIssue().invariant)
    printer << " invariant";
  if (instruction.getIssue().bundled)
    printer << " bundled";
  printer.printOptionalAttrDict(op->getAttrs());

  auto printTypes = [&](StringRef separator, TypeRange types) {
    for (Type type : types) {
      printer << std::exchange(separator, ", ");
      cast<RegisterType>(type).printBare(printer);
    }
  };
  printTypes(" : ", op->getOperandTypes());
  printTypes(" -> ", op->getResultTypes());
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

static bool hasKind(const ipu::Operand &operand, Type type) {
  auto registers = dyn_cast<RegisterType>(type);
  return registers &&
         registers.getFile() ==
             (ipu::isMRegister(operand.kind) ? File::M : File::A) &&
         registers.getWidth() == ipu::getNumRegisters(operand.kind);
}

static bool fitsForm(Instruction op) {
  if (op.getIssue().form >= ipu::getForms(op.getOpcode()).size())
    return false;
  auto select = [&](bool ipu::Operand::*access) {
    return llvm::make_filter_range(
        op.getForm().getOperands(), [=](const ipu::Operand &operand) {
          return operand.*access && ipu::isRegister(operand.kind);
        });
  };
  return llvm::equal(select(&ipu::Operand::read), op->getOperandTypes(),
                     hasKind) &&
         llvm::equal(select(&ipu::Operand::written), op->getResultTypes(),
                     hasKind) &&
         llvm::equal(llvm::make_filter_range(op.getForm().getOperands(),
                                             std::mem_fn(&ipu::Operand::read)),
                     getArguments(op),
                     [](const ipu::Operand &operand, const Argument &argument) {
                       return argument.value ||
                              operand.fits(argument.immediate);
                     });
}

LogicalResult worker::verifyInstruction(Operation *op) {
  auto instruction = cast<Instruction>(op);
  if (!fitsForm(instruction))
    return op->emitOpError("has no form with these operands and results");

  ipu::Context context = instruction.getForm().context;
  if (op->getParentOfType<RoutineOp>()  ? context == ipu::Context::Supervisor
      : op->getParentOfType<LaunchOp>() ? false
                                        : context == ipu::Context::Worker)
    return op->emitOpError("is for ")
           << (context == ipu::Context::Worker ? "workers" : "the supervisor")
           << " only";

  for (OpResult result : op->getResults()) {
    OpOperand *tied = instruction.getTiedOperand(result);
    if (tied && getRegisterType(result).isAllocated() &&
        getRegisterType(tied->get()).isAllocated() &&
        tied->get().getType() != result.getType())
      return op->emitOpError("must return operand ")
             << tied->getOperandNumber() << " in the same register";
  }
  return verifyBundle(op);
}
